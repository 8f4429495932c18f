"""Quick ways through two loops that layered settings are read with, each many times a check.

Both walk a list of tables in which many entries are there only on some paths.
"""

from __future__ import annotations

import ast

from willraise.engine.objects import tables
from willraise.engine.values.frames import Frame
from willraise.engine.values.kinds import (
    CONTENT,
    OTHER_KEYS,
    Const,
    Items,
    Maybe,
    Seq,
    Table,
    Value,
)
from willraise.engine.values.run import Run

_MIN_ITEMS = 8


def shortened(run: Run, node: ast.For | ast.AsyncFor, frame: Frame, items: Items) -> Items:
    """The items that still need a pass of their own.

    The last one always does, since it leaves the loop's variables as they are afterwards.
    """
    if len(items) < _MIN_ITEMS or len(node.body) > 1 or not isinstance(node.target, ast.Tuple):
        return items
    targets = [getattr(part, "id", "") for part in node.target.elts]
    match node.body[0]:
        case ast.If(
            ast.Compare(ast.Name(key), [ast.In()], [ast.Name(table)]), [ast.Return()], []
        ) if table in targets and key not in targets:
            return _without_misses(frame.slots.get(key), items, targets, targets.index(table))
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Name(total), "update"), [ast.Name(table)], [])
        ) if table in targets and total not in targets:
            return _merged(run, frame.slots.get(total), items, targets, targets.index(table))
    return items


def _without_misses(key: Value | None, items: Items, targets: list[str], position: int) -> Items:
    """`for _, table in items: if key in table: return ...` does nothing on a miss."""
    if type(key) is not Const or type(key.value) is not str:
        return items
    text, count, kept = key.value, len(targets), []
    for item in items[:-1]:
        row = item.value if type(item) is Maybe else item
        if type(row) is Seq and len(parts := row.slots[CONTENT]) == count:
            table = parts[position]
            if type(table) is Table:
                entries = table.slots[CONTENT]
                if text not in entries and OTHER_KEYS not in entries:
                    continue
        kept.append(item)
    return (*kept, items[-1])


def _merged(
    run: Run, total: Value | None, items: Items, targets: list[str], position: int
) -> Items:
    """`for _, table in items: total.update(table)`, with no branch for an uncertain item."""
    if type(total) is not Table or total.kind is not dict:
        return items
    entries = dict(total.entries)
    for item in items[:-1]:
        row = item.value if type(item) is Maybe else item
        table = row.items[position] if type(row) is Seq and len(row.items) == len(targets) else None
        if type(table) is not Table or table.kind is not dict or OTHER_KEYS in table.entries:
            return items
        for entry in table.entries.values():
            tables.put(run, entries, entry.key, entry.value, entry.certain and row is item)
    run.step(len(items) // 4)
    run.state.write(total, CONTENT, entries)
    return items[-1:]
