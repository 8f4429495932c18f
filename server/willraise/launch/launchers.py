"""A program that starts a command once for each GPU, and its own options."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from willraise.launch.commands import Word


class Family(Enum):
    """The launchers that differ in their options."""

    TORCHRUN = auto()
    TORCH_LAUNCH = auto()
    ACCELERATE = auto()
    DEEPSPEED = auto()


_OF_TORCH = ("nproc_per_node", "nnodes", "node_rank", "master_addr", "master_port")
_USUAL = {
    Family.TORCHRUN: (*_OF_TORCH, "standalone"),
    Family.TORCH_LAUNCH: (*_OF_TORCH, "use_env"),
    Family.ACCELERATE: (
        "config_file",
        "num_processes",
        "num_machines",
        "multi_gpu",
        "mixed_precision",
    ),
    Family.DEEPSPEED: ("num_gpus", "num_nodes", "hostfile", "include", "master_port"),
}


@dataclass(frozen=True, slots=True)
class Launcher:
    family: Family
    words: tuple[Word, ...]
    """Its whole command, with the script's words."""
    head: int
    script: int
    """Its own options lie between these two positions."""
    environment: Mapping[str, Word | None]
    rank: Word | None = None
    """What it puts before the script's arguments."""
    rank_switch: str = ""
    """The flag that stops that."""

    @property
    def usual_options(self) -> tuple[str, ...]:
        """Those of its own that are most often written after the script, where it doesn't look."""
        return _USUAL[self.family]

    @property
    def is_open(self) -> bool:
        """Whether it may have options that aren't written out."""
        pairs = pairwise(self.words[self.head - 1 : self.script])
        return any(
            word.many or (word.may_be_options and not re.fullmatch(r"--?[\w-]+", before.text))
            for before, word in pairs
        )

    def option(self, name: str) -> str | None:
        """The last value of one of its own flags, however that is spelt. A switch has its name."""
        own, wanted = self.words[self.head : self.script], name.lstrip("-").replace("-", "_")
        found = None
        for word, after in zip(own, (*own[1:], None), strict=False):
            flag, sign, value = word.text.partition("=")
            short = flag.removeprefix("--").replace("-", "_")
            if flag.startswith("--") and len(short) > 3 and wanted.startswith(short):
                has_value = after is not None and not after.text.startswith("-")
                found = value if sign else after.text if after and has_value else wanted
        return found
