"""Generated classes and calls: the engine must give the real value or the real exception."""

import random

import pytest

from support.snippets import execute, findings_of, project, result_of
from willraise.engine.values import host

CASES = 60
NAMES = "abcd"
IMPORTS = """
import dataclasses, enum, msgspec, pydantic
from dataclasses import InitVar, dataclass, field
from typing import ClassVar, NamedTuple
"""
PLAIN_FIELDS = ["{}: int", "{}: int = 1", "{}: int = 2", "{}: ClassVar[int] = 3"]
DATACLASS_FIELDS = [
    *PLAIN_FIELDS,
    "{}: list = field(default_factory=list)",
    "{}: int = field(default=4, kw_only=True)",
    "{}: int = field(default=5, init=False)",
]
KINDS = {
    "dataclass": (["@dataclass", "@dataclass(kw_only=True)"], "", DATACLASS_FIELDS),
    "pydantic dataclass": (
        ["@pydantic.dataclasses.dataclass", "@pydantic.dataclasses.dataclass(kw_only=True)"],
        "",
        [*DATACLASS_FIELDS, "{}: int = pydantic.Field(default=6, le=7)"],
    ),
    "model": (
        [""],
        "pydantic.BaseModel",
        [*PLAIN_FIELDS, "{}: int = pydantic.Field(le=7)", "{}: int = pydantic.Field(1, alias='e')"],
    ),
    "struct": ([""], "msgspec.Struct", [*PLAIN_FIELDS[:3], "{}: list = []"]),
    "named tuple": ([""], "NamedTuple", PLAIN_FIELDS[:3]),
}
ENUM_BASES = ["enum.Enum", "enum.IntEnum", "enum.Flag", "enum.StrEnum", "str, enum.Enum"]
ENUM_VALUES = ["enum.auto()", "enum.auto()", "1", "2", "4", "'a'", "'b'"]
ENUM_USES = [
    *("Subject({}).name", "Subject[{}].value", "Subject.a == {}", "{} in list(Subject)"),
    *("[(m.name, m.value, str(m)) for m in Subject]", "list(Subject.__members__)"),
]


def some_record(generator, kind):
    decorators, root, fields = KINDS[kind]
    classes, declared = [], set()
    for name, base in (("Base", root), ("Subject", "Base")):
        own = generator.sample(NAMES, generator.randint(1, 2))
        declared.update(own)
        body = "".join(f"    {generator.choice(fields).format(field)}\n" for field in own)
        classes.append(f"{generator.choice(decorators)}\nclass {name}({base}):\n{body}")
    args = [str(generator.randint(6, 8)) for _ in range(generator.choice([0, 0, 1, 2, 3]))]
    keywords = generator.sample([*sorted(declared), "e"], generator.randint(0, 2))
    args += [f"{name}={generator.randint(6, 8)}" for name in keywords]
    shown = ", ".join(f"made.{name}" for name in sorted(declared))
    return "".join(classes), f"made = Subject({', '.join(args)})\nresult = [{shown}]"


def some_enum(generator):
    body = "".join(f"    {name} = {generator.choice(ENUM_VALUES)}\n" for name in "abc")
    use = generator.choice(ENUM_USES).format(generator.choice(ENUM_VALUES[2:]))
    return f"class Subject({generator.choice(ENUM_BASES)}):\n{body}", f"result = {use}"


def is_valid(definitions):
    try:
        with project(IMPORTS + definitions) as opened:
            execute(opened.document)
    except (TypeError, ValueError, NameError):
        return False
    return True


def judge(definitions, use):
    """Asserts that the engine agrees with the real thing, and returns whether it was decisive."""
    source, files = "from library import Subject\n" + use, {"library.py": IMPORTS + definitions}
    with project(source, files) as opened:
        predicted = [finding.exception for finding in findings_of(opened)]
        try:
            real = execute(opened.document)["result"]
        except Exception as error:
            assert not predicted or type(error).__name__ in predicted, definitions + use
            return bool(predicted)
    assert not predicted, definitions + use
    value = result_of(source, files)
    assert value is host.NotKnown or repr(value) == repr(real), definitions + use
    return value is not host.NotKnown


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [*KINDS, "enum"])
def test_generated_classes(kind):
    generator = random.Random(0)
    cases = (
        some_enum(generator) if kind == "enum" else some_record(generator, kind)
        for _ in range(CASES)
    )
    decisive = [judge(*case) for case in cases if is_valid(case[0])]
    assert sum(decisive) >= 0.7 * len(decisive) > 0
