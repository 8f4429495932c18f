"""PyTorch's floating-point dtypes, which a checkpoint's is compared with."""

from __future__ import annotations

from willraise.models.declaring import member_of
from willraise.models.toolkit import (
    Arguments,
    Const,
    Instance,
    Run,
    Unknown,
    Value,
    model_class,
    model_table,
    module_files,
    unknown_of,
)

_NAMES = {"float16": ("half",), "bfloat16": (), "float32": ("float",), "float64": ("double",)}
_MEMBERS = ("itemsize", "is_floating_point", "is_complex", "is_signed", "to_real", "to_complex")

DTYPE = model_class(
    "torch.dtype", {name: Unknown(why="compiled") for name in (*_MEMBERS, "abbr")}, complete=True
)
DTYPE.is_compiled = True
_DTYPES = {name: Instance(None, DTYPE) for name in _NAMES}


def named(name: str) -> Value:
    """`getattr(torch, name)`, for the name of a dtype."""
    return _DTYPES.get(name) or module_files.external(f"torch.{name}", native=True)


@member_of(DTYPE, "__repr__", "__str__")
def _text(run: Run, arguments: Arguments) -> Value:
    name = next((name for name, dtype in _DTYPES.items() if dtype is arguments.get(0)), None)
    return Const(f"torch.{name}") if name else unknown_of(str)


model_table.attribute(DTYPE, "torch.dtype")
for _name, _dtype in _DTYPES.items():
    _dtype.published = True
    model_table.attribute(_dtype, *(f"torch.{each}" for each in (_name, *_NAMES[_name])))
