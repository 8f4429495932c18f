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
        ({"requirements.txt": "# café\nmy-lib==1.2  # “why”\n".encode("cp1252")}, "1.2"),
        ({"environment.yml": "# café\ndependencies: [pip: [my-lib==4]]".encode("cp1252")}, "4"),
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


def uv_lock(*entries):
    return "".join(
        f'[[package]]\nname = "my-lib"\nversion = "{v}"\n{rest}\n\n' for v, rest in entries
    )


def poetry(value):
    return {"pyproject.toml": f"[tool.poetry.dependencies]\nmy-lib = {value}"}


def required(*lines):
    return {"requirements.txt": "\n".join(lines)}


VERSIONS = ("0.8.4", "0.8.5", "0.9", "1.0", "2.0")
ANY = " ".join(VERSIONS)


@pytest.mark.parametrize(
    ("files", "allowed"),
    [
        (required("my-lib"), ANY),
        (required("my-lib<0.9"), "0.8.4 0.8.5"),
        (required("my-lib ~= 0.8.5"), "0.8.5"),
        (required("my-lib (>=0.8, !=0.8.5, \\", "  <1)"), "0.8.4 0.9"),
        (required("my-lib==0.8.*"), "0.8.4 0.8.5"),
        (required("my-lib==0.9+cpu"), "0.9"),
        (required("my-lib==${VERSION}"), ANY),
        (required("my-lib>=0.9", "-c c.txt") | {"c.txt": "my-lib<2"}, "0.9 1.0"),
        (required("my-lib==1.0") | {"requirements-old.txt": "my-lib==0.9"}, "1.0"),
        ({"requirements-a.txt": "my-lib==1.0", "requirements-b.txt": "my-lib==0.9"}, "0.9 1.0"),
        ({"requirements-a.txt": "my-lib==1.0", "requirements-b.txt": "my-lib>=0.9"}, "1.0"),
        (
            required("my-lib==1.0; python_version<'3.12'", "my-lib==2.0; python_version>='3.12'"),
            "2.0",
        ),
        (
            required("my-lib==1.0; sys_platform=='darwin'", "my-lib<0.9; os_name=='posix'"),
            "0.8.4 0.8.5",
        ),
        (required("my-lib==1.0; sys_platform=='darwin'", "my-lib"), ANY),
        (required("my-lib[a] @ git+https://example.org/a/b@v1.0"), ""),
        (required("-e git+https://example.org/a/b#egg=my_lib"), ""),
        (required("git+ssh://git@example.org/a/my-lib.git@fix/one"), ""),
        (required("https://example.org/w/my_lib-1.0-py3-none-any.whl"), ""),
        (required("my_lib-1.0-py3-none-any.whl"), ""),
        (required("my-lib==1.0", "-e ./third_party/my-lib/python[all]"), ""),
        (required("my-lib==1.0", "-e .", "--index-url https://example.org/a/my-lib"), "1.0"),
        (poetry("'^0.8.4'"), "0.8.4 0.8.5"),
        (required("my-lib=0.9=pypi_0"), "0.9"),
        (required("https://example.org/a/my-lib/archive/refs/tags/v1.0.zip"), ""),
        (poetry("'~1'"), "1.0"),
        (poetry("'>= 0.8.5 < 1 || 2.*'"), "0.8.5 0.9 2.0"),
        (poetry("'*'"), ANY),
        (
            poetry("[{version = '1.0', python = '<3.12'}, {version = '2.0', python = '^3.12'}]"),
            "2.0",
        ),
        (poetry("{git = 'https://example.org/a/b'}"), ""),
        ({"pyproject.toml": "[tool.poetry.group.gpu.dependencies]\nmy-lib = '^1'"}, "1.0"),
        (required("my-lib==1.0") | {"pyproject.toml": "tool.uv.sources.my-lib.path = 'a'"}, ""),
        (required("my-lib==1.0") | {"pyproject.toml": "tool.uv.sources.my-lib.index = 'a'"}, "1.0"),
        ({"Pipfile": "[packages]\nmy-lib = '<0.9'"}, "0.8.4 0.8.5"),
        ({"setup.cfg": "[options]\ninstall_requires =\n  a\n  my-lib>1"}, "2.0"),
        ({"setup.py": "NEEDS = ['my-lib>1']\nsetup(install_requires=NEEDS)"}, "2.0"),
        ({"environment.yml": "dependencies:\n- conda-forge::my-lib=0.8"}, "0.8.4 0.8.5"),
        ({"environment.yml": "dependencies:\n- my-lib >=1,<2"}, "1.0"),
        ({"uv.lock": uv_lock(("1.0", ""), ("2.0", ""))}, "1.0 2.0"),
        (
            {
                "uv.lock": uv_lock(
                    ("0.9", "resolution-markers = [\n\"sys_platform != 'linux'\",\n]"),
                    ("1.0", "resolution-markers = [\"python_full_version < '3.12'\"]"),
                    ("2.0", "resolution-markers = [\"python_full_version >= '3.12'\"]"),
                )
            },
            "2.0",
        ),
        ({"uv.lock": uv_lock(("1.0", 'source = { git = "https://example.org/a/b" }'))}, ""),
        ({"uv.lock": uv_lock(("1.0", 'source = { editable = "a" }'))}, ""),
        ({"poetry.lock": uv_lock(("1.0", '[package.source]\ntype = "legacy"\nurl = "a"'))}, "1.0"),
        ({"poetry.lock": uv_lock(("1.0", '[package.source]\ntype = "git"\nurl = "a"'))}, ""),
        ({"pylock.toml": '[[packages]]\nname = "my-lib"\ndirectory = { path = "a" }'}, ""),
    ],
)
def test_the_releases_that_are_left_open(tmp_path, files, allowed):
    wanted = project(tmp_path, files).wanted("my-lib")
    assert " ".join(filter(wanted.allows, VERSIONS)) == allowed


@pytest.mark.parametrize(
    "files",
    [
        required("my-lib==1.0; sys_platform == 'win32'"),
        {"uv.lock": uv_lock(("1.0", ""), ("2.0", ""))},
    ],
)
def test_a_version_that_only_some_installs_get_is_no_pin(tmp_path, files):
    assert project(tmp_path, files).pinned("my-lib") is None
