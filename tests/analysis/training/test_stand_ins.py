"""The means by which the catalog stands in for a library's loaders, on a small library."""

import textwrap

import pytest

from support.launches import Project

LIBRARY = """\
HOOKS = {}


def add_hook(name, hook):
    HOOKS[name] = hook


def hooked(value):
    for hook in HOOKS.values():
        value = hook(value)
    return value


class Net:
    def __init__(self, path):
        self.weights = open(path).read()

    def run(self, steps):
        if steps > self.limit:
            raise ValueError("too many steps")

    def look(self, table):
        globals()[self.weights](table)


def load(path, limit=8):
    return Net(path)


def tune(**options):
    return globals()[input()](options)


def slow(size):
    turns = []
    # questions
    if size < 0:
        raise ValueError("negative")


def as_slow(size):
    slow(size)
""".replace("    # questions\n", "    if input():\n        turns = [turns]\n" * 100)
SIZES = """\
def check(rows, steps):
    if not isinstance(rows, list) and steps <= 0:
        raise ValueError("steps are needed")
"""
ASSUMPTIONS = """\
package = "kit"
in-full = ["kit.slo*"]
readers = ["kit.Net.look"]

[[stand-in]]
functions = ["kit.load"]
call = "nets.load"

[[stand-in]]
functions = ["kit.tune"]
call = "nets.tune"

[[empty]]
tables = ["kit.HOOKS"]
assuming = "there is no hook"
"""
PROGRAM = """\
def load(path, limit=8):
    if surely(path == "any"):
        return blank(some_subclass(need("kit.Net")), lacks, limit=limit)
    return blank(need("kit.Net"), lacks, limit=limit)


def tune(**options):
    if surely("temperature" not in options):
        suggesting(("top_k", "temperature"), binds, lambda: None, **options)


def lacks(net, name):
    return not assigns("kit", name)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    files = {
        "site/kit/__init__.py": LIBRARY,
        "catalog/kit/assumptions.toml": ASSUMPTIONS,
        "catalog/kit/nets.py": PROGRAM,
    }
    return Project(tmp_path_factory.mktemp("kit"), files)


@pytest.fixture
def found(project):
    def findings(source):
        text = "import kit\n" + textwrap.dedent(source)
        return [(each.severity, each.exception) for each in project.check(text, "main.py")]

    return findings


def test_a_program_gets_the_arguments_and_makes_the_object(found):
    assert found('kit.load("a", limit=2).run(3)') == [("error", "ValueError")]
    assert found('kit.load("a").run(3)') == []


def test_the_real_signature_still_holds(found):
    assert found('kit.load("a", limt=2)') == [("error", "TypeError")]


def test_a_program_can_say_which_keywords_may_be_meant(project):
    text = "import kit\nkit.tune(temprature=1)\n"
    assert project.fixed(text, "main.py") == text.replace("temprature", "temperature")


def test_such_an_object_lacks_only_what_nothing_assigns(found):
    assert found('kit.load("a").wieghts') == [("error", "AttributeError")]
    assert found('kit.load("a").weights') == []
    assert found('net = kit.load("a")\nimport other\nother.wrap(net)\nnet.extra') == []


def test_some_subclass_has_no_known_name_and_is_no_builtin(found):
    assert found('[0][type(kit.load("a")).__name__ == "Net"]') == [("error", "IndexError")]
    assert found('[0][type(kit.load("any")).__name__ == "Net"]') == []
    assert found('[0][not isinstance(kit.load("any"), str)]') == [("error", "IndexError")]


def test_only_the_named_functions_are_followed_in_full(found):
    assert found("kit.slow(-1)") == [("error", "ValueError")]
    assert found("kit.as_slow(-1)") == []


def test_on_a_page_an_ellipsis_stands_for_any_argument(tmp_path):
    project = Project(tmp_path, {"site/vllm/sizes.py": SIZES})
    page = "```python\nfrom vllm.sizes import check\ncheck({}, 0)\n```\n"
    assert len(project.check(page.format("None"), "a.md")) == 1
    assert project.check(page.format("..."), "a.md") == ()


def test_a_table_that_is_taken_to_be_empty_gives_a_warning(found):
    assert found("kit.hooked([1])[1]") == [("warning", "IndexError")]


def test_a_reader_leaves_a_callbacks_variables_known(found):
    source = """
        import other
        net, sizes = kit.load("a"), [1]
        other.later(lambda: net.look(sizes))
        sizes[1]
    """
    assert found(source) == [("error", "IndexError")]


@pytest.mark.parametrize("call", ["absent.load", "nets", "../nets.load"])
def test_a_call_must_name_a_program_beside_the_file(tmp_path, call):
    text = ASSUMPTIONS.replace("nets.load", call)
    files = {"catalog/kit/assumptions.toml": text, "catalog/kit/nets.py": PROGRAM}
    (problem,) = Project(tmp_path, files).workspace.catalog.problems
    assert problem.message.startswith("`call` must be PROGRAM.FUNCTION")


def test_a_checkouts_class_may_be_the_one_that_a_library_asks_for(tmp_path):
    library = "from parts import Part\ndef use(part):\n    assert isinstance(part, Part)\n"
    files = {"site/user/__init__.py": library}
    files |= {f"{home}/parts/__init__.py": "class Part: ...\n" for home in ("site", "project")}
    project, text = Project(tmp_path, files), "import parts, user\nuser.use({})\n"
    assert len(project.check(text.format("1"), "main.py")) == 1
    assert project.check(text.format("parts.Part()"), "main.py") == ()


@pytest.mark.parametrize(("line", "count"), [("", 0), ('patchers = ["kit.hooks"]', 1)])
def test_a_hook_that_only_patches_hides_no_missing_module(tmp_path, line, count):
    files = {
        "site/kit/__init__.py": "import kit.hooks\n",
        "site/kit/hooks.py": "import sys\nclass Finder: ...\nsys.meta_path.insert(0, Finder())\n",
        "catalog/kit/assumptions.toml": f'package = "kit"\n{line}\n',
    }
    assert len(Project(tmp_path, files).check("import kit.gone\n", "main.py")) == count


def test_a_checkout_of_such_a_library_reads_all_that_it_imports(tmp_path):
    files = {
        "site/sizes/__init__.py": SIZES,
        "project/kit/__init__.py": "",
        "catalog/kit/assumptions.toml": 'package = "kit"\nunfollowed = ["sizes"]\nin-full = []\n',
    }
    found = Project(tmp_path, files).check("import sizes\nsizes.check(1, 0)\n", "kit/use.py")
    assert [each.exception for each in found] == ["ValueError"]
