import pytest

from support.layouts import SITE, project

INSTALLED = {f"{SITE}/my_lib/__init__.py": "", f"{SITE}/My_Lib-1.0.dist-info/RECORD": ""}


@pytest.mark.parametrize(
    ("files", "version"),
    [
        (INSTALLED, "1.0"),
        ({f"{SITE}/my_lib-1.0.dist-info/METADATA": "Name: x\r\nVersion: 1.0+cpu\r\n"}, "1.0+cpu"),
        ({f"{SITE}/my_lib.egg-info/PKG-INFO": "Version: 2.0\n"}, "2.0"),
        ({f"{SITE}/my_lib_extras-1.0.dist-info/RECORD": ""}, None),
    ],
)
def test_the_installed_version(tmp_path, files, version):
    assert project(tmp_path, files).version("my-lib") == version


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"fork/my_lib/_version.py": "__version__ = version = '3.1.dev2'\n"}, "3.1.dev2"),
        ({"fork/pyproject.toml": "[project]\nname = 'my-lib'\nversion = '3.2'\n"}, "3.2"),
        ({"fork/my_lib/version.py": "__version__ = '0.0.0.dev0'\n"}, None),
        ({}, None),
    ],
)
def test_a_checkout_never_takes_the_version_of_the_copy_that_it_hides(tmp_path, files, version):
    files = INSTALLED | {"fork/my_lib/__init__.py": ""} | files
    sources = project(tmp_path, files, extra_search_paths=[tmp_path / "fork"])
    assert sources.version("my-lib") == version


@pytest.mark.parametrize(
    ("files", "version"),
    [
        ({"requirements.txt": "other\nMy_Lib[all] == 1.2 ; os_name == 'posix'  # why\n"}, "1.2"),
        ({"requirements.txt": "my-lib==1.2 \\\r\n  --hash=sha256:00\r\n"}, "1.2"),
        ({"requirements.txt": "my-lib==1.2\n".encode("utf-16")}, "1.2"),
        ({"requirements.txt": "-r a/b.txt", "a/b.txt": "-r ../requirements.txt\nmy-lib==3"}, "3"),
        ({"requirements/gpu.txt": "my-lib==0.5.post1"}, "0.5.post1"),
        ({"environment.yml": "dependencies:\n  - pip:\n    - my-lib==4.0\n"}, "4.0"),
        ({"pyproject.toml": "[project]\ndependencies = ['my-lib==5']"}, "5"),
        ({"pyproject.toml": "[dependency-groups]\ngpu = [{x = 1}, 'my-lib==5']"}, "5"),
        ({"pyproject.toml": "[tool.poetry.dependencies]\nmy-lib = {version = '6.1'}"}, "6.1"),
        ({"Pipfile.lock": '{"default": {"my-lib": {"version": "==7"}}}'}, "7"),
        (
            {
                "uv.lock": '[[package]]\nname = "my-lib"\nversion = "8"',
                "requirements.txt": "my-lib==1",
            },
            "8",
        ),
        ({"requirements.txt": "my-lib>=1.2\nmy-lib==1.*\n# my-lib==1\nmy-lib-extras==1"}, None),
        ({"pyproject.toml": "[tool.poetry.dependencies]\nmy-lib = '^6.1'"}, None),
        ({"pyproject.toml": "[project", "Pipfile.lock": "[" * 100_000}, None),
    ],
)
def test_the_pinned_version(tmp_path, files, version):
    assert project(tmp_path, files).pinned("my.lib") == version
