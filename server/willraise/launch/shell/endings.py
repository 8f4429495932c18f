"""The ways in which a shell statement can end, each with its state."""

from __future__ import annotations

from dataclasses import dataclass, field

from willraise.launch.shell.state import ShellState, Variable, join


@dataclass(frozen=True, slots=True)
class Paths:
    """The states in which a statement ends with success and with failure. None if it can't."""

    passed: ShellState | None
    failed: ShellState | None

    @classmethod
    def of(cls, state: ShellState | None, result: bool | None = None) -> Paths:
        return cls(None if result is False else state, None if result else state)

    def either(self) -> ShellState | None:
        return self.passed if self.passed is self.failed else join([self.passed, self.failed])


@dataclass(slots=True)
class Jumps:
    """The states that left through `return`, `break` and `continue`."""

    states: dict[str, list[ShellState | None]] = field(default_factory=dict)
    shadowed: dict[str, Variable | None] | None = None


def copy_of(state: ShellState | None) -> ShellState | None:
    return state.copy() if state else None


def differs(variable: Variable, state: ShellState, name: str) -> bool:
    return name not in state.variables or state.variables[name].texts != variable.texts


def restore(state: ShellState, shadowed: dict[str, Variable | None]) -> None:
    for name, variable in shadowed.items():
        if variable is None:
            state.variables.pop(name, None)
        else:
            state.variables[name] = variable
