"""A fault of the checker's own is counted, and never passes for a clean result."""

from support.command_line import willraise, write


def test_the_summary_counts_an_internal_failure(tmp_path, monkeypatch):
    def broken(*arguments):
        raise ZeroDivisionError

    monkeypatch.setattr("willraise.engine.objects.operators.unary", broken)
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"main.py": "size = 1\n~size\n"})
    summary = willraise("check", "--jobs", "1").stderr
    assert "only in part, after 1 internal failure" in summary
    assert "Found nothing" not in summary
