"""The value of plain arithmetic, as in `$((GPUS * NODES))`."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable

from willraise.launch.shell.state import ShellState

# Within these tokens, and on whole numbers that aren't negative, Python's grammar is the shell's.
_PLAIN = re.compile(r"(?!.*(\+\+|--|\*\*|//))[\w ()+*/%-]{1,200}", re.ASCII)
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}|\$?\b([A-Za-z_]\w*)")
_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
}


def value_of(expression: str, state: ShellState) -> int | None:
    """None unless it has only `+ - * / %` on known numbers."""

    def number(match: re.Match[str]) -> str:
        variable = state.variables.get(match[1] or match[2])
        text = variable.elements[0].text if variable and len(variable.elements) == 1 else ""
        return text if _NUMBER.fullmatch(text) else "?"

    text = _VARIABLE.sub(number, expression)
    try:
        return _value(ast.parse(text, mode="eval").body) if _PLAIN.fullmatch(text) else None
    except (SyntaxError, ZeroDivisionError):
        return None


def _value(node: ast.expr) -> int | None:
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        left, right = _value(node.left), _value(node.right)
        result = -1 if left is None or right is None else _OPERATORS[type(node.op)](left, right)
        return result if 0 <= result < 2**63 else None
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None
