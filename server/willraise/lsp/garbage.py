"""Collects garbage in pauses that are too short to notice.

Reading a library makes a million lasting objects, and a full collection visits them all. So what
has lasted is set aside, and looked at again only when the user has stopped or memory has grown.
"""

from __future__ import annotations

import gc
import sys

_THRESHOLDS = (20_000, 1, 1_000_000_000)
"""The oldest generation is never collected of Python's own accord."""
_ROUNDS = 1
"""How many collections of the middle generation make one of the oldest due."""
_OVERDUE_ROUNDS = 4
_LASTING_BLOCKS = 20_000
"""What may survive a collection without being set aside. Visiting it takes a few milliseconds."""
_SMALL_BLOCKS = 1_500_000
"""About 240 MB. Below it, what was set aside is reviewed only when the user has stopped."""
_GROWTH = 1.4
_IDLE_GROWTH = 1.05


class Collector:
    """Takes over the collection of old objects. It is called between jobs."""

    def __init__(self) -> None:
        gc.set_threshold(*_THRESHOLDS)
        self._set_aside = self._after_review = sys.getallocatedblocks()

    def is_due(self, is_idle: bool) -> bool:
        """Whether enough has been made since the last collection to call for another."""
        return gc.get_count()[2] >= _ROUNDS or self._needs_review(is_idle)

    def is_overdue(self) -> bool:
        """Whether a collection can't wait for a pause any longer."""
        return gc.get_count()[2] >= _OVERDUE_ROUNDS

    def collect(self, is_idle: bool) -> None:
        """Collects recent objects, and those that were set aside if there are enough more."""
        is_review = self._needs_review(is_idle)
        if is_review:
            gc.unfreeze()
        gc.collect()
        blocks = sys.getallocatedblocks()
        if is_review or blocks > self._set_aside + _LASTING_BLOCKS:
            gc.freeze()
            self._set_aside = blocks
        if is_review:
            self._after_review = blocks

    def _needs_review(self, is_idle: bool) -> bool:
        if is_idle:
            return self._set_aside > self._after_review * _IDLE_GROWTH
        return self._set_aside > max(self._after_review * _GROWTH, _SMALL_BLOCKS)
