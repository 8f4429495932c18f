import pytest

from willraise.engine.interpreter import calls


@pytest.fixture
def entered(monkeypatch):
    """The names of the functions that are evaluated, as they are."""
    names, enter = [], calls.enter

    def noting(run, frame):
        names.append(frame.function.qualname)
        return enter(run, frame)

    monkeypatch.setattr(calls, "enter", noting)
    return names
