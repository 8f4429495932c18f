"""The functions of the builtins and the standard library that change none of their arguments."""

from __future__ import annotations

from willraise.models.declaring import harmless
from willraise.models.toolkit import Effect

harmless(Effect.LOOKS, "builtins", "isinstance issubclass callable id")
harmless(Effect.LOOKS, "inspect", "isclass isfunction ismodule ismethod iscoroutinefunction")
harmless(Effect.LOOKS, "inspect", "isgeneratorfunction isasyncgenfunction")
harmless(Effect.LOOKS, "dataclasses", "is_dataclass")

harmless(
    Effect.READS,
    "builtins",
    "len repr format hash print str int float bool complex bytes range slice abs round divmod pow"
    " chr ord bin hex oct ascii dir any all open exit input object",
)
harmless(Effect.READS, "", "math cmath time os posixpath glob re regex textwrap fnmatch shlex")
harmless(
    Effect.READS,
    "",
    "logging.debug logging.getLogger Logger warnings pathlib datetime decimal fractions gettext",
)
harmless(Effect.READS, "", "packaging hashlib _hashlib platform uuid importlib.metadata str bytes")
harmless(Effect.READS, "importlib", "import_module util.find_spec")
harmless(Effect.READS, "json", "dumps loads")
harmless(Effect.READS, "pickle", "dumps")
harmless(Effect.READS, "copy", "deepcopy")
harmless(Effect.READS, "dataclasses", "fields asdict astuple")
harmless(Effect.READS, "inspect", "signature getmro")
harmless(Effect.READS, "typing", "get_origin get_args get_type_hints")
harmless(Effect.READS, "operator", "eq ne lt le gt ge index")
harmless(Effect.READS, "sys", "exit getsizeof getrefcount")

harmless(
    Effect.TAKES_ITEMS,
    "builtins",
    "list tuple set frozenset dict sorted reversed enumerate zip iter next min max sum",
)
harmless(Effect.TAKES_ITEMS, "collections", "OrderedDict deque")
harmless(Effect.TAKES_ITEMS, "itertools", "chain product zip_longest islice pairwise")
harmless(Effect.TAKES_ITEMS, "random", "choice choices sample")

harmless(Effect.WRAPS, "inspect", "getattr_static unwrap")
harmless(Effect.WRAPS, "typing", "cast final")
harmless(Effect.WRAPS, "copy", "copy")
harmless(Effect.WRAPS, "dataclasses", "replace")
harmless(Effect.WRAPS, "builtins", "property staticmethod classmethod")
harmless(Effect.WRAPS, "contextlib", "nullcontext suppress")
harmless(Effect.WRAPS, "types", "MappingProxyType")
