"""What is known of a library's workers once their program has ended."""

from __future__ import annotations

from typing import NamedTuple

from willraise.base.machines import GIB
from willraise.catalog.remedies import Action, FixRule

_SHORTEST = 1024
_RESERVE = 2 * GIB
"""What a suggested length leaves for activations and CUDA graphs, with a tenth of the rest."""


class Budget(NamedTuple):
    """The bytes on one GPU. What the model needs is never more than it really is."""

    weights: int
    per_token: tuple[tuple[int | None, int], ...]
    """The bytes of cache for a token, by the most tokens that those layers keep."""
    length: int
    """The tokens of one request, or 0 if the library starts without room for one."""
    memory: int
    share: float
    card: str

    @property
    def allowed(self) -> int:
        return int(self.memory * self.share)

    def cache(self, length: int | None = None) -> int:
        tokens = length or self.length
        return sum(size * min(tokens, window or tokens) for window, size in self.per_token)

    @property
    def fits(self) -> bool:
        return self.weights + self.cache() <= self.allowed

    def fitting_length(self) -> int | None:
        """The longest power of two that leaves a reserve."""
        room = (self.allowed - self.weights - _RESERVE) * 0.9
        lengths = (_SHORTEST << shift for shift in range(self.length.bit_length()))
        return max((n for n in lengths if n < self.length and self.cache(n) <= room), default=None)

    def __str__(self) -> str:
        needed = f"the weights take at least {gibibytes(self.weights)} on each GPU"
        if self.weights <= self.allowed and self.cache():
            total = gibibytes(self.weights + self.cache())
            needed += f" and {self.length:,} tokens of KV cache {gibibytes(self.cache())}: {total}"
        share = f"{self.share:.0%} of " * (self.share < 1)
        allowed = f" is {gibibytes(self.allowed)}" * (self.share < 1) or " is all there is"
        return f"{needed}, but {share}{gibibytes(self.memory)}{allowed}"


def gibibytes(size: int) -> str:
    return f"{size / GIB:,.2f}".rstrip("0").rstrip(".") + " GiB"


class Startup(NamedTuple):
    budget: Budget | None = None
    offers: tuple[tuple[str, object], ...] = ()
    """Options, each with a value that may mend the failure."""
    settings: tuple[tuple[str, object], ...] = ()
    """Those that later calls are checked against."""


def startup_of(ending: object) -> Startup | None:
    """That of a raise or of `Finished`, if it comes from the workers."""
    startup = getattr(ending, "startup", None)
    return startup if isinstance(startup, Startup) else None


def offered_rules(ending: object) -> list[FixRule]:
    """What a raise in the workers offers, as an entry would list it."""
    startup = startup_of(ending)
    return [
        FixRule(Action.REPLACE_VALUE, option=option, values=(value,), preferred=True)
        for option, value in (startup.offers if startup else ())
    ]
