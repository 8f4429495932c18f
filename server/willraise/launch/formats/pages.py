"""The commands in the shell and YAML blocks of a page of documentation."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import pairwise

from willraise.base.blocks import Block, fenced_blocks, indented_blocks
from willraise.base.text import Text
from willraise.launch.formats.transcripts import SHELL_LANGUAGES, read_block, read_prose
from willraise.launch.mapped import Mapped
from willraise.launch.shell.collector import Shell

ReadYaml = Callable[[Mapped], None]

_YAML_LANGUAGES = ("yaml", "yml")


def read_page(file: Text, is_markdown: bool, shell: Shell, read_yaml: ReadYaml) -> None:
    """Adds those of a file."""
    bounds = [*file.starts, len(file.text)]
    lines = [file.text[start:end] for start, end in pairwise(bounds)]

    def line(index: int) -> Mapped:
        return Mapped.of_file(file, bounds[index], bounds[index + 1])

    blocks = fenced_blocks(lines) if is_markdown else indented_blocks(lines)
    _read_blocks(blocks, line, shell, read_yaml)


def read_text(text: Mapped, shell: Shell, read_yaml: ReadYaml, *, is_guess: bool = False) -> None:
    """Adds those of a string, which may be a page, or prose with commands in it."""
    lines = text.lines()
    texts = [line.text for line in lines]
    blocks = list(fenced_blocks(texts)) or list(indented_blocks(texts))
    _read_blocks(() if is_guess else blocks, lines.__getitem__, shell, read_yaml)
    inside = {index for block in blocks for index in block.content if not is_guess}
    prose = Mapped.join(line for index, line in enumerate(lines) if index not in inside)
    read_prose(prose, shell, is_guess=is_guess)


def _read_blocks(
    blocks: Iterable[Block], line: Callable[[int], Mapped], shell: Shell, read_yaml: ReadYaml
) -> None:
    for block in blocks:
        if block.language in SHELL_LANGUAGES:
            read_block(block.language, _content(block, map(line, block.content)), shell)
        elif block.language in _YAML_LANGUAGES:
            read_yaml(Mapped.join(_content(block, map(line, block.content))))


def _content(block: Block, lines: Iterable[Mapped]) -> list[Mapped]:
    return [line[block.margin_of(line.text) :] for line in lines]


def looks_like_yaml(text: str) -> bool:
    """Whether the first line that counts starts with a key."""
    lines = (
        line
        for line in text.splitlines()
        if line.strip() and not line.lstrip().startswith(("#", "---"))
    )
    key, colon, _ = next(lines, "").partition(":")
    return bool(colon) and key.strip().replace("-", "_").isidentifier() and "```" not in text
