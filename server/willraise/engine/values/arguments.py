"""The arguments of one call."""

from __future__ import annotations

from willraise.engine.values.kinds import Items, Maybe, Value, deps_of, plain
from willraise.engine.values.origins import NO_DEPS, Deps


class Arguments:
    """Positional and keyword arguments. A keyword's value is a `Maybe` if it may be absent."""

    more: Items = ()
    """What follows `args` when the number of positional arguments isn't known."""
    more_keywords = False
    """Whether there may be keywords that we don't know."""

    def __init__(
        self,
        args: list[Value],
        keywords: dict[str, Value] | None = None,
        key_deps: dict[str, Deps] | None = None,
    ) -> None:
        self.args = args
        self.keywords = {} if keywords is None else keywords
        self.key_deps = {} if key_deps is None else key_deps
        """Where each keyword's name was written."""

    @property
    def exact(self) -> bool:
        """Whether it is known which arguments there are."""
        if self.more or self.more_keywords:
            return False
        return not self.keywords or Maybe not in map(type, self.keywords.values())

    @property
    def deps(self) -> Deps:
        """What the arguments rest on."""
        return deps_of(self.values())

    def get(self, position: int | None, name: str | None = None) -> Value | None:
        """The argument given at this position or by this name."""
        if position is not None and position < len(self.args):
            return self.args[position]
        return self.keywords.get(name) if name else None

    def values(self) -> list[Value]:
        """Every value that may be passed."""
        if not self.keywords and not self.more:
            return self.args[:]
        return [*self.args, *map(plain, self.keywords.values()), *map(plain, self.more)]

    def name_deps(self, keyword: str) -> Deps:
        """Where a keyword's name was written."""
        return self.key_deps.get(keyword, NO_DEPS)

    def with_args(self, args: list[Value]) -> Arguments:
        """The same keywords with other positional arguments."""
        changed = Arguments(args, self.keywords, self.key_deps)
        if self.more:
            changed.more = self.more
        if self.more_keywords:
            changed.more_keywords = True
        return changed

    def after(self, receiver: Value) -> Arguments:
        """The same with a receiver in front."""
        return self.with_args([receiver, *self.args])
