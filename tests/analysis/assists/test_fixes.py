"""Fixes that are derived from a guard, with no catalog entry."""

import pytest

from support.fixing import dedent, fixed, fixes_of, opened, titles
from willraise.analysis.assists.trials import Trials


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('brew("Green")', ['Use "green"*!', 'Use "oolong"', 'Use "black"']),
        ('brew("blak")', ['Use "black"*', 'Use "oolong"', 'Use "green"']),
        ('brew("mate")', ['Use "green"', 'Use "black"', 'Use "oolong"']),
        ("brew(minutes=0)", ["Use 1*", "Remove minutes"]),
        ("brew(minutes=-5)", ["Use 1*", "Remove minutes"]),
        ("brew(minutes=60)", ["Use 9*", "Remove minutes"]),
        ('brew(minutes="5")', ["Use 5*", "Remove minutes"]),
        ("brew(strength=80)", ["Use 0.8*", "Use 1", "Remove strength"]),
        ("brew(strength=1.5)", ["Use 1.0*", "Remove strength"]),
        ("brew(strength=0.0)", ["Use 0.01*", "Remove strength"]),
        ("brew(minuts=2)", ["Rename minuts to minutes*", "Remove minuts"]),
        ("brew(Minutes=2)", ["Rename Minutes to minutes*!", "Remove Minutes"]),
        ("brew(mins=2)", ["Rename mins to minutes*", "Remove mins"]),
        ("brew(sugar=2)", ["Remove sugar"]),
        ("brew(minuts=20)", ["Remove minuts"]),
    ],
)
def test_the_fixes_in_order(call, expected):
    assert titles(call) == expected


@pytest.mark.parametrize(
    ("keyword", "title"),
    [
        ("lid", "Rename lid to use_lid*"),
        ("milk", "Rename milk to no_milk"),
        ("use_ce", "Rename use_ce to use_spice"),
    ],
)
def test_a_keyword_that_lacks_a_word(keyword, title):
    library = "def pour(use_lid=True, no_milk=True, use_spice=True): ..."
    source = f"from pot import pour\npour({keyword}=False)"
    assert titles(source, {"pot.py": library})[0] == title


def test_a_multiple_is_the_nearest_one():
    assert fixed("brew(cups=7)") == "brew(cups=8)"


def test_either_of_two_conflicting_options_can_go():
    assert titles("brew(milk=True, lemon=True)")[:2] == ["Remove lemon*", "Remove milk"]


def test_a_value_that_another_check_refuses_is_not_offered():
    library = """
        def pour(kind, iced=False):
            if kind not in ("green", "black"):
                raise ValueError("no such tea")
            if iced and kind == "green":
                raise ValueError("not iced")
    """
    source = 'from pot import pour\npour("Green", iced=True)'
    assert titles(source, {"pot.py": library}) == ['Use "black"']


def test_other_findings_may_remain():
    with opened('brew("Green", minutes=0)\nbrew("Black")\n') as project:
        findings = project.workspace.check(project.document).findings
    assert [f.fixes[0].title for f in findings] == ['Use "green"', "Use 1", 'Use "black"']


def test_a_fix_that_breaks_later_code_is_not_offered():
    library = """
        def pick(kind):
            if kind not in ("green", "black"):
                raise ValueError("no such tea")
            return kind

        def add_milk(kind):
            if kind == "green":
                raise ValueError("not with green tea")
    """
    source = 'from pot import pick, add_milk\nadd_milk(pick("Green"))'
    assert titles(source, {"pot.py": library}) == ['Use "black"']


def test_fixes_asked_for_later_are_the_same():
    with opened('brew("Green")') as project:
        (bare,) = project.workspace.check(project.document, fixes=False).findings
        (whole,) = project.workspace.check(project.document).findings
        assert bare.fixes == ()
        assert project.workspace.fixes(project.document, bare) == whole.fixes != ()
    assert bare.accepted == ('"green"', '"black"', '"oolong"')


@pytest.mark.parametrize(
    ("body", "accepted"),
    [
        ('if x == "a": return\nelif x == "b": return\nraise ValueError', ('"a"', '"b"')),
        ('{"a": 1, "b": 2}[x]', ('"a"', '"b"')),
        ('assert x.lower() in ["a", "b"]', ('"a"', '"b"')),
        ('if x == "old": raise ValueError\nassert x in ("a",)', ('"a"',)),
        ('if x in ("Z", "y"): raise ValueError', ()),
        ('if x == "auto": return\nif not x.startswith("a"): raise ValueError', ()),
    ],
)
def test_accepted_values_are_those_of_the_failing_choice(body, accepted):
    library = "def pick(x):\n    " + body.replace("\n", "\n    ")
    with opened('from pot import pick\npick("Z")', {"pot.py": library}) as project:
        (finding,) = project.workspace.check(project.document, fixes=False).findings
    assert finding.accepted == accepted


@pytest.mark.parametrize(
    "source",
    [
        "KIND = 'Green'  # the usual\nbrew(KIND)\n",
        "A = r'''Green'''\nB = A\nbrew(kind=B)\n",
        'options = {"kind": "Green"}\nbrew(**options)\n',
        'options = {}\noptions["kind"] = "Green"\nbrew(**options)\n',
        'options = dict(kind="Green", cups=8)\nprint(options["cups"])\nbrew(options["kind"])\n',
        'def make(kind="Green"):\n    brew(kind)\nmake()\n',
        'def make(kind):\n    brew(kind)\nmake("Green")\nmake("black")\n',
        'for kind in ["black", "Green"]:\n    print(kind)\n    brew(kind)\n',
        'KINDS = ["black", "Green"]\nprint(KINDS)\nfor kind in KINDS:\n    brew(kind)\n',
        'kind = "Green" if True else None\nbrew(kind)\n',
        'print("é☕"); brew(\r\n    "Green",  # é\r\n)\r\n',
    ],
)
def test_the_value_changes_where_it_is_written(source):
    assert fixed(source) == source.replace("Green", "green")


@pytest.mark.parametrize(
    ("source", "last_line"),
    [
        ("KIND = 'Green'\nprint(KIND)\nbrew(KIND)", "brew('green')"),
        ('A = "Green"\nB = A\nprint(B)\nbrew(kind=B)', 'brew(kind="green")'),
        ('o = {"kind": "Green"}\nprint(o)\nbrew(**o)', 'brew(**{**o, "kind": "green"})'),
        ('def f(k="Green"):\n    print(k)\n    brew(k)\nf()', 'f(k="green")'),
        ('H = "Mint"\nprint(H)\nbrew(extras={"herb": H})', 'brew(extras={"herb": "mint"})'),
        ('KIND = "green"\nbrew(KIND.upper())', 'brew("green")'),
        ("A = 5\nB = 5\nbrew(minutes=A - B)", "brew(minutes=1)"),
    ],
)
def test_a_shared_or_computed_value_changes_at_the_call(source, last_line):
    assert fixed(source) == source.rpartition("\n")[0] + "\n" + last_line


@pytest.mark.parametrize(
    "source", ["for n in range(3):\n    brew(minutes=n)", "[brew(minutes=n - 1) for n in (1, 2)]"]
)
def test_a_loops_variable_is_not_replaced_by_a_literal(source):
    assert titles(source) == []


def test_a_key_that_is_looked_up_changes_case():
    source = "prices = {'green': 1}\nprices['Green']"
    assert fixed(source) == source.replace("Green", "green")


def test_a_wrappers_default_is_blamed_before_what_was_passed():
    source = "def make(kind, minutes=0):\n    brew(kind, minutes)\nmake('black')"
    assert fixed(source) == source.replace("=0", "=1")


def test_a_value_in_another_file_changes_there():
    source = "from order import KIND\nbrew(KIND)\n"
    assert fixed(source, {"order.py": "KIND = 'Green'\n"}, "order.py") == "KIND = 'green'\n"


def test_a_value_that_a_third_file_reads_changes_at_the_call():
    files = {"order.py": "KIND = 'Green'\n", "menu.py": "import order\nprint(order.KIND)\n"}
    source = "from order import KIND\nbrew(KIND)\n"
    assert fixed(source, files) == 'from order import KIND\nbrew("green")\n'


def test_trying_a_fix_in_another_file_keeps_its_unsaved_text():
    with opened("from order import KIND\nbrew(KIND)\n", {"order.py": ""}) as project:
        other = project.document.path.with_name("order.py")
        project.workspace.set_text(other, "\nKIND = 'Green'\n")
        for _ in range(2):
            (finding,) = project.workspace.check(project.document).findings
            assert [(e.span.path, e.span.line) for e in finding.fixes[0].edits] == [(other, 2)]
        project.workspace.set_text(other, None)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("o = {'minuts': 2}\nbrew(**o)\n", "o = {'minutes': 2}\nbrew(**o)\n"),
        ("o = {'sugar': 2, 'cups': 4}\nbrew(**o)\n", "o = {'cups': 4}\nbrew(**o)\n"),
        ("o = {}\no['sugar'] = 2\nbrew(**o)\n", "o = {}\nbrew(**o)\n"),
        ("o = {}\no.update(sugar=2)\nbrew(**o)\n", "o = {}\nbrew(**o)\n"),
        ("brew(extras={'herbs': 'sage'})", "brew(extras={'herb': 'sage'})"),
        ("def f(**k):\n    brew(**k)\nf(minuts=2)", "def f(**k):\n    brew(**k)\nf(minutes=2)"),
    ],
)
def test_a_key_changes_where_it_is_written(source, expected):
    assert fixed(source, preferred="sugar" not in source) == expected


def test_a_key_of_a_shared_dict_is_never_changed_without_asking():
    assert not any(fix.safe for fix in fixes_of("o = {'Cups': 4}\nprint(o)\nbrew(**o)"))


def test_a_guard_in_the_same_file_is_left_alone():
    source = """
        def check(size):
            if size not in (2, 4):
                raise ValueError("bad size")
        check(3)
    """
    assert fixed(source) == dedent(source).replace("check(3)", "check(4)")


SHOP = {
    "shop/__init__.py": "",
    "shop/tools.py": "def kettle(): ...\ndef strainer(): ...\n",
    "shop/ware/__init__.py": "",
    "shop/ware/china.py": "class Teapot: ...\n",
}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from shop.tools import ketle\nketle()\n", "from shop.tools import kettle\nkettle()\n"),
        ("from shop.tools import ketle as k\n", "from shop.tools import kettle as k\n"),
        (
            "from shop.tools import ketle\nkettle = 1\n",
            "from shop.tools import kettle as ketle\nkettle = 1\n",
        ),
        ("from shop.tools import Teapot  # pot\n", "from shop.ware.china import Teapot  # pot\n"),
        (
            "if True:\n    from shop.tools import kettle, Teapot\n",
            "if True:\n    from shop.ware.china import Teapot\n    from shop.tools import kettle\n",
        ),
    ],
)
def test_an_import_is_respelt_or_follows_the_name(source, expected):
    assert fixed(source, SHOP) == expected


def test_the_same_mistake_in_another_function_does_not_hide_a_bad_fix():
    source = "def a():\n    brew(minuts=20)\ndef b():\n    brew(minutes=20)\na()\nb()\n"
    assert titles(source) == ["Remove minuts"]


SHAPES = """
    import json

    class Order:
        def __init__(self, cups=1):
            self.cups = cups

        def verify(self):
            assert self.cups > 0

    def place(*, table, names=(), notes="{}", **more):
        if not isinstance(names, (list, tuple)):
            raise ValueError("names must be a list")
        json.loads(notes)
        if "tip" in more:
            raise ValueError("tip was removed")
"""


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("place(3, names=[])", "place(table=3, names=[])"),
        ("place(table=3, names='Ann')", "place(table=3, names=['Ann'])"),
        ("place(table=3, notes={'a': 1})", "place(table=3, notes=json.dumps({'a': 1}))"),
        ("place(table=3, tip=2)", "place(table=3)"),
        ("N = 0\no = Order(N)\nprint(o)\no.verify()", "N = 1\no = Order(N)\nprint(o)\no.verify()"),
    ],
)
def test_an_argument_of_the_wrong_shape_or_in_an_object(source, expected):
    assert fixed(f"from cafe import Order, place\n{source}", {"cafe.py": SHAPES}).endswith(expected)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            'ModelSlimW4A4MXFP4MoEScheme(cfg, weight_prefix="W13")',
            ['Use "w13"*', 'Use "w2"'],
        ),
        (
            "QuantizationConfigArgs(moe='nvfp4_weight_only')",
            ["Move the shorthand to linear, which it covers*", 'Use "fp8_per_tensor_static"'],
        ),
        (
            "from vllm import LLM\nLLM('m', quantization_config={'moe': 'nvfp4_weight_only'})",
            [
                "Move the shorthand to linear, which it covers*",
                'Use "fp8_per_tensor_static"',
                "Use the shorthand at the top level, as the quantization method",
            ],
        ),
        (
            "QuantizationConfigArgs(moe='some_linear_only_shorthand')",
            ['Use "fp8_per_tensor_static"*'],
        ),
        (
            "QuantizationConfigArgs(moe='fp8_static_tensor_sym')",
            ['Use "fp8_per_tensor_static"*'],
        ),
        ("fused_gather_attn_decode_dsv4(..., split_k=3)", ["Remove split_k*", "Use 4", "Use 2"]),
    ],
)
def test_the_catalogs_remedies_with_no_library(source, expected):
    assert titles(source)[: len(expected)] == expected


def test_a_key_that_only_the_message_names_is_changed_and_not_the_whole_dict():
    library = """
        def pour(options):
            if "mode" not in options:
                raise ValueError("'modes' is not known; use one of 'mode', 'cups'")
    """
    source = "from pot import pour\npour(options={'modes': 3})"
    assert fixed(source, {"pot.py": library}) == source.replace("modes", "mode")


def test_many_findings_get_the_fixes_that_each_gets_alone_for_few_more_evaluations(monkeypatch):
    mistakes = ['brew("Green")', "brew(minuts=3)", "brew(strength=50)", 'brew("blak", cups=4)']
    runs, after = [], Trials.after
    monkeypatch.setattr(Trials, "after", lambda *given: runs.append(1) or after(*given))
    alone = [[fix.title for fix in fixes_of(f"{each}\n")] for each in mistakes]
    assert all(alone)
    one_by_one, runs[:] = len(runs), []
    with opened("\n".join(mistakes * 10) + "\n") as project:
        findings = project.workspace.check(project.document).findings
    assert [[fix.title for fix in each.fixes] for each in findings] == alone * 10
    assert len(runs) <= one_by_one
