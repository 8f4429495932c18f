"""The GPUs that a program is said to run on. Whatever isn't said is None."""

from __future__ import annotations

from typing import NamedTuple

GIB = 1 << 30
NVIDIA, AMD = "NVIDIA", "AMD"


class Card(NamedTuple):
    """A kind of GPU."""

    name: str
    vendor: str
    memory: int
    """In bytes. It is never less than the card has."""
    capability: tuple[int, int]


class Machine(NamedTuple):
    """One node."""

    gpus: int | None = None
    card: Card | None = None
    vendor: str | None = None

    def __bool__(self) -> bool:
        return self.gpus is not None or self.card is not None

    def __str__(self) -> str:
        """Such as "4 A100 GPUs (80 GiB each)"."""
        kind = self.card.name if self.card else self.vendor or NVIDIA
        size = f"{self.card.memory / GIB:g} GiB" if self.card else ""
        if self.gpus == 1:
            return f"one {kind} GPU" + f" ({size})" * bool(size)
        return f"{self.gpus or ''} {kind} GPUs".lstrip() + f" ({size} each)" * bool(size)


class Wanted(NamedTuple):
    """What a file asks of its scheduler or its container engine."""

    gpus: int | None = None
    name: str | None = None
    """The card, in that tool's spelling."""
    vendor: str | None = None
    is_elsewhere: bool = False
    """Whether the command leaves the machine that the file and the settings speak of."""

    def within(self, outer: Wanted) -> Wanted:
        """What a step gets, in a job that has asked for `outer`."""
        counts = [each.gpus for each in (self, outer) if each.gpus is not None]
        return Wanted(
            min(counts, default=None),
            self.name or outer.name,
            self.vendor or outer.vendor,
            outer.is_elsewhere or (self.is_elsewhere and outer.gpus is None),
        )
