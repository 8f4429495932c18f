"""The compiled core of NumPy 2, on a 64-bit machine.

It never imports NumPy, whose Python source is read like any other.
"""

from willraise.models.declaring import harmless
from willraise.models.libraries.numpy import (
    attributes,
    combining,
    creation,
    dispatch,
    dtypes,
    indexing,
    positions,
    random,
    reductions,
    reshaping,
    sorting,
    ufuncs,
)
from willraise.models.toolkit import Effect, model_table

__all__ = [
    "attributes",
    "combining",
    "creation",
    "dispatch",
    "dtypes",
    "indexing",
    "positions",
    "random",
    "reductions",
    "reshaping",
    "sorting",
    "ufuncs",
]

model_table.CLONERS.add("_internal.clone_module")
harmless(Effect.READS, "numpy", "testing")
