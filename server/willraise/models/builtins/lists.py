"""The methods of lists and tuples."""

from __future__ import annotations

from willraise.models.builtins import iterators
from willraise.models.builtins.wrappers import container_method
from willraise.models.toolkit import (
    CONTENT,
    NONE,
    Arguments,
    Const,
    Items,
    Many,
    Maybe,
    Run,
    Seq,
    Value,
    comparisons,
    containers,
    error,
    forgetting,
    is_exact,
    iteration,
    join_all,
    model_table,
    plain,
    strings,
    subscripts,
    unknown_of,
)


@container_method(list, "append")
def _append(run: Run, box: Seq, item: Value, /) -> Value:
    forgetting.enlist(run, box, item)
    return _replace(run, box, (*box.items, item))


@container_method(list, "extend")
def _extend(run: Run, box: Seq, iterable: Value, /) -> Value:
    items = iteration.elements(run, iterable)
    if iteration.is_unordered(iterable):
        box.shuffled = True
    return _replace(run, box, box.items + items)


@container_method(list, "__iadd__")
def _add_in_place(run: Run, box: Seq, iterable: Value, /) -> Value:
    _extend(run, box, iterable)
    return box


@container_method(list, "__imul__")
def _repeat_in_place(run: Run, box: Seq, count: Value, /) -> Value:
    _replace(run, box, _some(box.items))
    return box


@container_method(list, "insert")
def _insert(run: Run, box: Seq, index: Value, item: Value, /) -> Value:
    items = box.items
    position = index.value if type(index) is Const else None
    if isinstance(position, int) and (is_exact(items) or position == 0):
        return _replace(run, box, (*items[:position], item, *items[position:]))
    run.doubts += 1
    box.shuffled = True
    return _replace(run, box, (*items, item))


@container_method(list, "pop")
def _pop(run: Run, box: Seq, index: Value | None = None, /) -> Value:
    if not box.items:
        raise error(run, IndexError, "pop from empty list", box.deps)
    index = index or Const(-1)
    items = box.items
    item = subscripts.get_item(run, box, index)
    position = index.value if type(index) is Const else None
    if isinstance(position, int) and not box.shuffled:
        before, after = items[:position], items[position + 1 :] if position != -1 else ()
        if is_exact(items[: position + 1] if position >= 0 else items[position:]):
            _replace(run, box, before + after)
            return item
    _replace(run, box, _optional(items))
    return item


@container_method(list, "remove")
def _remove(run: Run, box: Seq, item: Value, /) -> Value:
    position = _position(run, box, item, "list.remove(x): x not in list")
    if position is not None:
        return _replace(run, box, box.items[:position] + box.items[position + 1 :])
    kept = (
        old if comparisons.equal(run, item, plain(old)) is False else _optional((old,))[0]
        for old in box.items
    )
    return _replace(run, box, tuple(kept))


@container_method((list, tuple), "index")
def _index(run: Run, box: Seq, item: Value, /) -> Value:
    text = strings.shown(strings.to_repr(run, item))
    message = f"{text} is not in list" if box.kind is list else "tuple.index(x): x not in tuple"
    position = _position(run, box, item, message)
    if position is None or box.shuffled:
        return unknown_of(int, item.deps)
    return Const(position, item.deps)


@container_method((list, tuple), "count")
def _count(run: Run, box: Seq, item: Value, /) -> Value:
    outcomes = [(comparisons.equal(run, item, plain(old)), old) for old in box.items]
    deps = item.deps | containers.deep_deps(box, 1)
    if any(same is None or (same and not is_exact((old,))) for same, old in outcomes):
        return unknown_of(int, deps)
    return Const(sum(bool(same) for same, _ in outcomes), deps)


@container_method(list, "copy")
def _copy(run: Run, box: Seq, /) -> Value:
    copy = Seq(run.state, list, box.items, box.deps)
    copy.shuffled = box.shuffled
    return copy


@container_method(list, "clear")
def _clear(run: Run, box: Seq, /) -> Value:
    return _replace(run, box, ())


@container_method(list, "reverse")
def _reverse(run: Run, box: Seq, /) -> Value:
    return _replace(run, box, box.items[::-1])


@container_method(list, "sort")
def _sort(
    run: Run, box: Seq, /, *, key: Value | None = None, reverse: Value | None = None
) -> Value:
    ordered = iterators.sort(run, box, key=key, reverse=reverse)
    assert type(ordered) is Seq
    box.shuffled = box.shuffled or ordered.shuffled
    return _replace(run, box, ordered.items)


def _replace(run: Run, box: Seq, items: Items) -> Value:
    run.state.write(box, CONTENT, containers.bounded(items))
    return NONE


def _optional(items: Items) -> Items:
    return tuple(item if type(item) in (Maybe, Many) else Maybe(item) for item in items)


def _some(items: Items) -> Items:
    return (Many(join_all(map(plain, items))),) if items else ()


def _position(run: Run, box: Seq, item: Value, complaint: str) -> int | None:
    """Where an item first is; None if that isn't known. Raises if it is nowhere."""
    run.compared(item, "in", box)
    sure = True
    for position, old in enumerate(box.items):
        same = comparisons.equal(run, item, plain(old))
        sure = sure and is_exact((old,))
        if same is not False:
            if same and sure:
                return position
            run.doubts += 1
            return None
    raise error(run, ValueError, complaint, item.deps | box.deps)


@model_table.method(range, "count", "index")
def _search_range(run: Run, arguments: Arguments) -> Value:
    """The host walks the whole range for anything but an integer."""
    run.doubts += 1
    return unknown_of(int, arguments.deps)
