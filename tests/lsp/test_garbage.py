import gc
import weakref

import pytest

from willraise.lsp import garbage


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collector():
    thresholds = gc.get_threshold()
    yield garbage.Collector()
    gc.unfreeze()
    gc.set_threshold(*thresholds)


def test_recent_garbage_is_collected(collector):
    recent = weakref.ref(Cycle())
    collector.collect(is_idle=False)
    assert recent() is None


def test_what_was_set_aside_is_collected_once_the_user_has_stopped(collector, monkeypatch):
    monkeypatch.setattr(garbage, "_LASTING_BLOCKS", -(10**9))
    monkeypatch.setattr(garbage, "_SMALL_BLOCKS", 10**12)
    monkeypatch.setattr(garbage, "_IDLE_GROWTH", 0)
    cycle = Cycle()
    lasting = weakref.ref(cycle)
    collector.collect(is_idle=False)
    del cycle
    collector.collect(is_idle=False)
    assert lasting() is not None
    collector.collect(is_idle=True)
    assert lasting() is None
