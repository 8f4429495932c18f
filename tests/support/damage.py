"""Damages texts, for the tests in which no input may cause an internal failure."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator

NOISE = [*"\\'\"`$%(){}[]<>|&;#=*+-.,: \t\n\r\0é😀\x1b", "", "9" * 5000, "-1", "{}", "+++", "```"]
SCALE = int(os.environ.get("WILLRAISE_TEST_SEEDS", "3"))


def damaged(text: str, per_seed: int) -> Iterator[str]:
    """Copies with characters replaced, lines moved, and sometimes the end torn off."""
    generator = random.Random(0)
    for _ in range(per_seed * SCALE):
        copy = text
        for _ in range(generator.randint(1, 3)):
            start = generator.randrange(len(copy) + 1)
            noise = generator.choice(NOISE)
            if generator.random() < 0.25:
                start = copy.rfind("\n", 0, start) + 1
                noise = generator.choice(text.splitlines(keepends=True))
            copy = copy[:start] + noise + copy[start + generator.choice([0, 0, 1, 3, 20]) :]
        yield copy[: generator.randrange(len(copy) + 1)] if generator.random() < 0.15 else copy
