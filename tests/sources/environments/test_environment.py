import os
import shutil
from pathlib import Path

import pytest

from support.layouts import SITE, lay_out, place_of, project
from willraise.base.errors import WillraiseError
from willraise.sources import Sources


def installation(prefix, version="3.12"):
    library = f"lib/python{version}"
    files = [f"bin/python{version}", f"{library}/os.py", f"{library}/site-packages/system.py"]
    lay_out(prefix, dict.fromkeys(files, ""))
    (prefix / "bin/python3").symlink_to(f"python{version}")
    return prefix


def venv(prefix, base, config=""):
    lay_out(
        prefix,
        {
            "pyvenv.cfg": f"home = {base}/bin\nversion = 3.12.1\n{config}",
            "lib/python3.12/site-packages/own.py": "",
        },
    )
    (prefix / "bin").mkdir()
    (prefix / "bin/python").symlink_to(base / "bin/python3")
    return prefix


@pytest.mark.parametrize("named", ["env", "env/", "env/bin/python"])
def test_a_venv_has_its_own_packages_and_its_bases_standard_library(tmp_path, named):
    venv(tmp_path / "env", installation(tmp_path / "base"))
    sources = Sources(tmp_path, named)
    assert sources.environment.prefix == tmp_path / "env"
    assert sources.environment.python_version == (3, 12)
    assert place_of(sources, "os") == "base/lib/python3.12/os.py"
    assert place_of(sources, "own") == "env/lib/python3.12/site-packages/own.py"
    assert place_of(sources, "system") is None


def test_a_venv_may_include_the_system_packages(tmp_path):
    venv(tmp_path / "env", installation(tmp_path / "base"), "include-system-site-packages = true")
    found = place_of(Sources(tmp_path, "env"), "system")
    assert found == "base/lib/python3.12/site-packages/system.py"


def test_a_venv_whose_base_is_gone_uses_our_own_standard_library(tmp_path):
    venv(tmp_path / "env", tmp_path / "gone")
    sources = Sources(tmp_path, "env/bin/python")
    assert sources.environment.python_version == (3, 12)
    assert sources.find("os").path == Path(os.__file__)
    assert sources.find("own") is not None


def test_the_order_is_virtual_env_conda_project_path(tmp_path, monkeypatch):
    base = installation(tmp_path / "base")
    monkeypatch.setenv("PATH", str(base / "bin"))
    assert Sources(tmp_path).environment.prefix == base
    venv(tmp_path / ".venv", base)
    assert Sources(tmp_path).environment.prefix == tmp_path / ".venv"
    monkeypatch.setenv("CONDA_PREFIX", str(installation(tmp_path / "conda", "3.10")))
    assert Sources(tmp_path).environment.python_version == (3, 10)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "deleted"))
    assert Sources(tmp_path).environment.prefix == tmp_path / "conda"
    monkeypatch.setenv("VIRTUAL_ENV", str(venv(tmp_path / "active", base)))
    assert Sources(tmp_path).environment.prefix == tmp_path / "active"
    assert Sources(tmp_path, "python3").environment.prefix == base


def test_condas_base_gives_way_to_the_projects_environment(tmp_path, monkeypatch):
    base = installation(tmp_path / "conda")
    (base / "condabin").mkdir()
    monkeypatch.setenv("CONDA_PREFIX", str(base))
    assert Sources(tmp_path).environment.prefix == base
    venv(tmp_path / ".venv", base)
    assert Sources(tmp_path).environment.prefix == tmp_path / ".venv"


def test_with_no_python_at_all_the_standard_library_is_still_read(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    sources = Sources(tmp_path)
    assert sources.environment.site_packages == ()
    assert sources.find("json").stdlib


def test_debian_has_dist_packages_after_the_users_own(tmp_path):
    user = Path.home() / ".local/lib/python3.11/site-packages"
    lay_out(user, {"first.py": ""})
    usr = installation(tmp_path / "usr", "3.11")
    local, apt = "local/lib/python3.11/dist-packages", "lib/python3/dist-packages"
    lay_out(usr, {f"{local}/a.py": "", f"{apt}/a.py": "", "lib/python3.13/os.py": ""})
    sites = Sources(tmp_path, "usr/bin/python3").environment.site_packages
    assert sites[:3] == (user, usr / local, usr / apt)


def test_the_windows_layout(tmp_path):
    files = ["Python/python.exe", "Python/python313.dll", "Python/Lib/os.py", "Python/DLLs/x.pyd"]
    files += ["env/Scripts/python.exe", "env/Lib/site-packages/own.py"]
    lay_out(
        tmp_path, dict.fromkeys(files, "") | {"env/pyvenv.cfg": f"home = {tmp_path}/Python\r\n"}
    )
    sources = Sources(tmp_path, "env/Scripts/python.exe")
    assert sources.environment.python_version == (3, 13)
    assert place_of(sources, "os") == "Python/Lib/os.py"
    assert place_of(sources, "own") == "env/Lib/site-packages/own.py"
    assert place_of(sources, "x") == "compiled"


def test_a_pyenv_shim_leads_to_the_chosen_version(tmp_path, monkeypatch):
    pyenv = lay_out(tmp_path / "pyenv", {"shims/python3": "", "version": "3.10.4\n"})
    for release in ("3.10.4", "3.12.2", "3.12.10"):
        installation(pyenv / "versions" / release, release.rpartition(".")[0])
    monkeypatch.setenv("PATH", str(pyenv / "shims"))
    assert Sources(tmp_path).environment.prefix.name == "3.10.4"
    lay_out(tmp_path, {".python-version": "3.12\n"})
    assert Sources(tmp_path).environment.prefix.name == "3.12.10"
    monkeypatch.setenv("PYENV_VERSION", "3.12.2")
    assert Sources(tmp_path).environment.prefix.name == "3.12.2"
    monkeypatch.setenv("PYENV_VERSION", "system")
    monkeypatch.setenv("PATH", f"{pyenv}/shims{os.pathsep}{installation(tmp_path / 'usr')}/bin")
    assert Sources(tmp_path).environment.prefix.name == "usr"


@pytest.mark.parametrize(
    ("named", "cause"),
    [
        ("missing", "the Python environment missing does not exist"),
        ("nul\0", "does not exist"),
        ("folder", "folder is not a Python environment"),
        ("folder/notes.txt", "folder/notes.txt is not a Python 3 interpreter"),
        ("folder/python2.7", "folder/python2.7 is not a Python 3 interpreter"),
    ],
)
def test_a_wrong_python_is_one_line(tmp_path, named, cause):
    lay_out(tmp_path, {"folder/notes.txt": "", "folder/python2.7": ""})
    with pytest.raises(WillraiseError, match=cause) as error:
        Sources(tmp_path, named)
    assert "\n" not in str(error.value)


def test_nothing_in_the_environment_is_run(tmp_path):
    trap = f"import pathlib; pathlib.Path({str(tmp_path / 'ran')!r}).touch()\n"
    interpreter = f"#!/bin/sh\ntouch {tmp_path / 'ran'}\n"
    files = {f"{SITE}/{name}": trap for name in ("a.pth", "sitecustomize.py", "lib/__init__.py")}
    project(tmp_path, {**files, ".venv/bin/python": interpreter})
    (tmp_path / ".venv/bin/python").chmod(0o755)
    sources = Sources(tmp_path, ".venv/bin/python")
    assert sources.parse_outline(sources.find("lib").path).tree.body
    assert not (tmp_path / "ran").exists()


def test_a_deleted_environment_has_no_packages(tmp_path):
    sources = project(tmp_path, {f"{SITE}/lib.py": ""}, python=".venv")
    assert sources.find("lib")
    shutil.rmtree(tmp_path / ".venv")
    assert sources.refresh()
    assert sources.find("lib") is None


def test_a_venv_that_is_made_later_is_taken_up(tmp_path):
    sources = Sources(tmp_path)
    assert sources.find("brand_new") is None
    project(tmp_path, {f"{SITE}/brand_new.py": ""})
    sources.refresh()
    assert place_of(sources, "brand_new") == f"{SITE}/brand_new.py"
