"""All that a model may use of the engine. Models import from here, and from no engine module.

A model is a function `(run, arguments) -> Value`. It writes only through `run.state.write`, gives
an error the deps of the value to blame, and answers `Unknown` rather than guess. If the real thing
might raise where the model doesn't, it adds one to `run.doubts`.

To                            Use
register a model              `model_table`, `model_class`, `Builtin`, `Property`
read its arguments            `Arguments`, `binding`, `spreading`, `string_of`, `is_none`, `plain`
make a value                  `Const`, `Unknown`, `unknown_of`, `boolean`, `containers`, `tables`
compute on known values       `host`, within `MAX_ITEMS` and `MAX_SIZE`, minding `pythons`
test a number, not read it    `watches`, `Const.kind`
keep something for the run    `Note`, `FOLDERS`
work something out once       `Fact`, `fact`
raise                         `error`; `Stop` gives up the user's whole operation
say what a result rests on    `with_deps`, `deps_of`, `Written`, `Assumption`
go both ways                  `branching`, `conditions`, `join`, `handlers`, `Catch`
do what the program would     `calls`, `attributes`, `storing`, `subscripts`, `operators`,
                              `comparisons`, `iteration`, `generators`, `strings`
make or ask about a class     `classes`, `construction`, `metaclasses`, `inheritance`, `class_of`
give up on a call             `skipping`, `forgetting`, `stale_iterators`
read a library                `module_files`, `modules`, `sharing`, `registries`, `forced`
run source                    `snippets`, `statements`, `expressions`
inspect source                `nodes_in`, `identities`, `picking`, `mutations`, `FileText`
say that nothing is changed   `Effect`

The classes of value are described in `engine.values.kinds`.
"""

from willraise.base.facts import Fact, fact
from willraise.engine.effects import forgetting, skipping
from willraise.engine.interpreter import (
    calls,
    conditions,
    expressions,
    generators,
    handlers,
    snippets,
    spreading,
    statements,
)
from willraise.engine.loading import modules, registries, sharing
from willraise.engine.objects import (
    attributes,
    classes,
    comparisons,
    construction,
    inheritance,
    iteration,
    metaclasses,
    operators,
    storing,
    strings,
    subscripts,
    tables,
)
from willraise.engine.syntax import identities, mutations, picking
from willraise.engine.syntax.file_text import FileText
from willraise.engine.syntax.nodes import (
    DEFINITIONS,
    MUTATORS,
    body_nodes,
    is_generator,
    last_name,
    nodes_in,
    statements_in,
)
from willraise.engine.values import (
    binding,
    branching,
    containers,
    host,
    model_table,
    module_files,
    pythons,
    stale_iterators,
    watches,
)
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import (
    OBJECT,
    TYPE,
    UNION_TYPE,
    boolean,
    class_of,
    foreign_class,
    has_unknown_bases,
    host_class,
    model_class,
    unknown_of,
)
from willraise.engine.values.frames import Frame, Guard
from willraise.engine.values.joins import is_vague, join, join_all, join_slot
from willraise.engine.values.kinds import (
    CONTENT,
    FALSE,
    NONE,
    NOT_IMPLEMENTED,
    OPEN,
    OTHER_KEYS,
    TRUE,
    VOLATILE,
    Bound,
    Box,
    Builtin,
    Class,
    ClassMethod,
    Const,
    Deferred,
    Entries,
    Entry,
    Failing,
    Function,
    Instance,
    Items,
    Iterator,
    Many,
    Maybe,
    Model,
    Module,
    Property,
    Seq,
    StaticMethod,
    Super,
    Table,
    TypeForm,
    Union,
    Unknown,
    Value,
    deps_of,
    forced,
    is_exact,
    is_none,
    plain,
    string_of,
    with_deps,
)
from willraise.engine.values.model_table import Effect
from willraise.engine.values.notes import FOLDERS, Note
from willraise.engine.values.origins import (
    DEFAULTED,
    NO_DEPS,
    Assumption,
    Deps,
    Written,
    assumptions,
)
from willraise.engine.values.raising import Raised, error
from willraise.engine.values.run import (
    BRANCH_CALL_STEPS,
    MAX_ITEMS,
    MAX_SIZE,
    Catch,
    Finished,
    Program,
    Run,
    Stop,
)
from willraise.engine.values.state import Delta

__all__ = [
    "BRANCH_CALL_STEPS",
    "CONTENT",
    "DEFAULTED",
    "DEFINITIONS",
    "FALSE",
    "FOLDERS",
    "MAX_ITEMS",
    "MAX_SIZE",
    "MUTATORS",
    "NONE",
    "NOT_IMPLEMENTED",
    "NO_DEPS",
    "OBJECT",
    "OPEN",
    "OTHER_KEYS",
    "TRUE",
    "TYPE",
    "UNION_TYPE",
    "VOLATILE",
    "Arguments",
    "Assumption",
    "Bound",
    "Box",
    "Builtin",
    "Catch",
    "Class",
    "ClassMethod",
    "Const",
    "Deferred",
    "Delta",
    "Deps",
    "Effect",
    "Entries",
    "Entry",
    "Fact",
    "Failing",
    "FileText",
    "Finished",
    "Frame",
    "Function",
    "Guard",
    "Instance",
    "Items",
    "Iterator",
    "Many",
    "Maybe",
    "Model",
    "Module",
    "Note",
    "Program",
    "Property",
    "Raised",
    "Run",
    "Seq",
    "StaticMethod",
    "Stop",
    "Super",
    "Table",
    "TypeForm",
    "Union",
    "Unknown",
    "Value",
    "Written",
    "assumptions",
    "attributes",
    "binding",
    "body_nodes",
    "boolean",
    "branching",
    "calls",
    "class_of",
    "classes",
    "comparisons",
    "conditions",
    "construction",
    "containers",
    "deps_of",
    "error",
    "expressions",
    "fact",
    "forced",
    "foreign_class",
    "forgetting",
    "generators",
    "handlers",
    "has_unknown_bases",
    "host",
    "host_class",
    "identities",
    "inheritance",
    "is_exact",
    "is_generator",
    "is_none",
    "is_vague",
    "iteration",
    "join",
    "join_all",
    "join_slot",
    "last_name",
    "metaclasses",
    "model_class",
    "model_table",
    "module_files",
    "modules",
    "mutations",
    "nodes_in",
    "operators",
    "picking",
    "plain",
    "pythons",
    "registries",
    "sharing",
    "skipping",
    "snippets",
    "spreading",
    "stale_iterators",
    "statements",
    "statements_in",
    "storing",
    "string_of",
    "strings",
    "subscripts",
    "tables",
    "unknown_of",
    "watches",
    "with_deps",
]
