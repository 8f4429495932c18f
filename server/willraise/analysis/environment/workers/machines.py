"""The machine that a run is on, as the catalog's programs see it."""

from __future__ import annotations

from willraise.base.machines import AMD, NVIDIA, Machine
from willraise.engine.values.arguments import Arguments
from willraise.engine.values.builtin_classes import model_class
from willraise.engine.values.kinds import Const, Instance, Value, string_of
from willraise.engine.values.notes import MACHINE
from willraise.engine.values.origins import NO_DEPS, Assumption, Deps
from willraise.engine.values.run import Run
from willraise.launch.gpus import count_of_devices

_VISIBLE = {"CUDA_VISIBLE_DEVICES": None, "HIP_VISIBLE_DEVICES": AMD, "ROCR_VISIBLE_DEVICES": AMD}
_MACHINE = model_class("willraise.Machine", complete=True)


def stated(run: Run) -> Machine:
    """What is said of it, with no more GPUs than the program's variables leave visible."""
    if run.strict:
        return Machine()
    machine, entries = run.notes.get(MACHINE), run.environ.entries
    for name in (name for name in _VISIBLE if name in entries and entries[name].certain):
        devices = string_of(entries[name].value) or ""
        if "MIG-" in devices or devices.startswith("-1"):
            return Machine()
        if visible := count_of_devices([devices]):
            count = min(visible, machine.gpus or visible)
            machine = machine._replace(gpus=count, vendor=machine.vendor or _VISIBLE[name])
    return machine


def assumed(run: Run) -> Deps:
    """What an answer about it rests on."""
    known = stated(run)
    return (run.assume(Assumption(f"it runs on {known}")) if known else None) or NO_DEPS


def machine(run: Run, arguments: Arguments) -> Value:
    """`machine()`: its `count`, `vendor`, `name`, `capability` and `memory`, or None for each."""
    known, result = stated(run), Instance(run.state, _MACHINE)
    card, deps = known.card, assumed(run)
    facts = {
        "count": known.gpus,
        "vendor": known.vendor or NVIDIA if known else None,
        "name": card and card.name,
        "capability": card and card.capability[0] * 10 + card.capability[1],
        "memory": card and card.memory,
    }
    result.slots.update({name: Const(value, deps) for name, value in facts.items()})
    return result
