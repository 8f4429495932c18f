"""`attrs` writes its classes' methods with `exec`, so nothing is known of their instances."""

from __future__ import annotations

from willraise.models.members import decorator, leave_unknown
from willraise.models.toolkit import (
    OPEN,
    TRUE,
    Arguments,
    Class,
    Run,
    Unknown,
    Value,
    construction,
    model_table,
)
from willraise.models.typing.hints import body_annotations


def _define(run: Run, cls: Value, options: Arguments) -> Value:
    if type(cls) is not Class:
        return Unknown(why="an attrs class")
    cls.construct = construction.opaque_constructor
    run.state.write(cls, OPEN, TRUE)
    for name in ("__init__", *body_annotations(cls)):
        run.state.write(cls, name, Unknown(why="rewritten by attrs"))
    return cls


for _package in ("attr", "attrs"):
    for _name in ("s", "attrs", "attributes", "dataclass", "define", "frozen", "mutable"):
        model_table.attribute(decorator("attrs.define", _define), f"{_package}.{_name}")
    for _name in ("ib", "attrib", "attr", "field", "Factory", "make_class"):
        leave_unknown(f"{_package}.{_name}")
    for _name in ("fields", "fields_dict", "has", "asdict", "astuple", "evolve", "validate"):
        leave_unknown(f"{_package}.{_name}")
