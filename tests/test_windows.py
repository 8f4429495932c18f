"""What differs on Windows, simulated. `.ci/windows` runs all the tests under Wine."""

import errno
import io
import json
import ntpath
import os
import subprocess
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import pygls.uris

from support.command_line import write
from willraise.cli import windows
from willraise.cli.running import processors
from willraise.lsp import uris

WINDOWS = SimpleNamespace(platform="win32")
WITHOUT_UNIX = """\
import multiprocessing.connection, os, shutil, subprocess, sys, tempfile, threading

for name in ("fork", "chown", "fchown", "fchmod", "getuid", "geteuid", "sched_getaffinity",
             "listxattr", "O_NONBLOCK", "O_NOFOLLOW"):
    vars(os).pop(name, None)
shutil._copyxattr = lambda *_, **__: None
sys.modules.update(dict.fromkeys(("fcntl", "resource", "pwd", "grp")))
set_size = threading.stack_size

def stack_size(size=0):
    if size >= 256 * 1024 * 1024:
        raise ValueError(f"size not valid: {size} bytes")
    return set_size(size)

threading.stack_size = stack_size
if __name__ == "__main__":
    from willraise.cli.running import processors

    processors.can_fork = lambda: False
    from willraise.cli import main

    main()
"""


def test_files_are_checked_and_fixed_in_workers_without_what_only_unix_has(project, tmp_path):
    bad = 'from paints import paint\r\npaint("RED")\r\npaint("green")\r\n'
    write(project, {f"a{number}.py": bad for number in range(13)})
    write(tmp_path, {"start.py": WITHOUT_UNIX})
    options = ["check", "--fix", "--jobs", "2", "--output-format", "json"]
    done = subprocess.run([sys.executable, tmp_path / "start.py", *options], capture_output=True)
    assert done.returncode == 1, done.stderr
    assert [each["line"] for each in json.loads(done.stdout)] == [3] * 13
    assert (project / "a0.py").read_bytes() == bad.replace("RED", "red").encode()


def test_a_pipe_gets_utf_8_and_lf():
    stream = io.TextIOWrapper(pipe := io.BytesIO(), "cp1252", "backslashreplace", "\r\n")
    windows.prepare(stream)
    print("é→\udcff", file=stream, flush=True)
    assert pipe.getvalue() == "é→\\udcff\n".encode()


def test_a_closed_pipe_is_told_from_a_bad_file_name(monkeypatch):
    monkeypatch.setattr(windows, "sys", WINDOWS)
    assert windows.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument"))
    assert not windows.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?.py"))


def test_there_are_no_more_workers_than_can_be_waited_for(monkeypatch):
    monkeypatch.setattr(processors, "sys", WINDOWS)
    assert processors.most_children() < 64


def test_a_file_is_the_same_however_its_drive_is_spelt(monkeypatch):
    monkeypatch.setattr(pygls.uris, "IS_WIN", True)
    monkeypatch.setattr(uris, "os", SimpleNamespace(path=ntpath, sep="\\"))
    monkeypatch.setattr(uris, "Path", PureWindowsPath)
    path = PureWindowsPath(r"C:\Users\Me\a b.py")
    spellings = ["file:///c%3A/Users/Me/a%20b.py", "file:///C:/users/me/a%20b.py"]
    assert {uris.identity(uri) for uri in spellings} == {uris.key_of(path)}
    assert os.fspath(uris.path_of(spellings[0])) == str(path)
    assert os.fspath(uris.path_of("file://host/share/a.py")) == r"\\host\share\a.py"
