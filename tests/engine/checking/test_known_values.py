"""Values that stay known on their way to a library."""

import textwrap

import pytest

from support.installed import check_with
from support.snippets import check, execute, findings_of, project

ENGINE = """
class Engine:
    def __init__(self, size=1, mode="fast"):
        for _ in range(150):
            for _ in range(150):
                self.size = size
    def run(self, steps):
        pass
"""


def with_engine(source, then):
    check(ENGINE + textwrap.dedent(source), then=then)


def test_a_dict_that_was_just_put_on_self():
    source = """
        class Runner:
            def __init__(self, extra):
                self.options = {"sise": 2}
                self.options.update(extra)
                Engine(**self.options)  # raises: TypeError
    """
    with_engine(source, then="Runner({})")


def test_a_dict_on_self_that_another_method_changes():
    source = """
        class Runner:
            def __init__(self, extra):
                self.options = {"sise": 2}
                extra(self)
                Engine(**self.options)
            def repair(self):
                self.options.pop("sise")
    """
    with_engine(source, then="Runner(Runner.repair)")


@pytest.mark.parametrize("options", ["{'sise': 2, **extra}", "{**extra, 'sise': 2}"])
def test_a_bad_key_among_unknown_ones(options):
    with_engine(f"def work(extra):\n    Engine(**{options})  # raises: TypeError", then="work({})")


def test_a_key_that_is_added_under_an_unknown_condition():
    source = """
        def work(flag):
            options = {"size": 2}
            if flag:
                options["mood"] = 1
            Engine(**options)
    """
    with project(ENGINE + textwrap.dedent(source)) as opened:
        [finding] = findings_of(opened)
        assert finding.severity == "warning"
        assert '"mood"' in opened.document.text.splitlines()[finding.span.line - 1]
        with pytest.raises(TypeError, match="mood"):
            execute(opened.document)["work"](True)


def test_a_global_engine_that_a_function_uses(tmp_path):
    program = """
        import kit
        engine = kit.Engine()
        def work():
            engine.run(step=1)  # raises: TypeError
    """
    check_with(tmp_path, ENGINE, program, then="work()")


def test_an_import_with_a_stand_in_as_its_fallback(tmp_path):
    program = """
        import importlib.util, os
        from unittest.mock import Mock
        if importlib.util.find_spec(os.name[:0] + "kit"):
            from kit import Engine
        else:
            Engine = Mock()
        def work():
            Engine(sise=2)  # raises: TypeError
    """
    check_with(tmp_path, ENGINE, program, then="work()")
