import os

import pytest

from support.layouts import SITE, lay_out, place_of, project


def empty(*names):
    return dict.fromkeys(names, "")


def test_packages_modules_and_compiled_files(tmp_path):
    names = ["lib/__init__.py", "lib.py", "lib/sub/deep.py", "lib/_C.abi3.so", "lib/old.pyc"]
    names += ["lib/both.py", "lib/both.cpython-312-x86_64-linux-gnu.so", "lib/typed.pyi"]
    sources = project(tmp_path, empty(*(f"{SITE}/{name}" for name in names)))
    assert place_of(sources, "lib") == f"{SITE}/lib/__init__.py"
    assert place_of(sources, "lib.sub") == "namespace"
    assert place_of(sources, "lib.sub.deep") == f"{SITE}/lib/sub/deep.py"
    assert place_of(sources, "lib._C") == place_of(sources, "lib.old") == "compiled"
    assert place_of(sources, "lib.both") == f"{SITE}/lib/both.py"
    for absent in ("lib.typed", "Lib", "lib.", ".lib", "", "lib.both.x", "lib/both", "a." * 5000):
        assert sources.find(absent) is None
    assert not sources.find("lib").first_party


def test_the_standard_library(tmp_path):
    sources = project(tmp_path, empty("sys.py", f"{SITE}/json.py"))
    assert place_of(sources, "sys", "main.py") == place_of(sources, "math") == "compiled"
    assert sources.find("json").stdlib
    assert sources.find("os.path").path.name == "posixpath.py"
    assert sources.find("collections.abc").stdlib


def test_each_script_sees_its_own_folder_then_the_root_and_src(tmp_path):
    files = empty("a/helper.py", "b/helper.py", "shared.py", "src/app/__init__.py")
    sources = project(tmp_path, files | empty(f"{SITE}/lib.py"))
    assert place_of(sources, "helper", "a/main.py") == "a/helper.py"
    assert place_of(sources, "helper", "b/main.py") == "b/helper.py"
    assert place_of(sources, "shared", "a/main.py") == "shared.py"
    assert place_of(sources, "app", "a/main.py") == "src/app/__init__.py"
    assert place_of(sources, "helper", f"{SITE}/lib.py") is None
    assert place_of(sources, "shared", f"{SITE}/lib.py") is None


def test_a_module_in_a_package_does_not_shadow_a_library(tmp_path):
    files = empty("app/__init__.py", "app/json.py", "app/lib.py", "app/near.py", f"{SITE}/lib.py")
    sources = project(tmp_path, files)
    importer = sources.identify(tmp_path / "app/main.py")
    assert sources.find("json", importer).stdlib
    assert place_of(sources, "lib", "app/main.py") == f"{SITE}/lib.py"
    assert place_of(sources, "near", "app/main.py") is None


def test_a_plain_folder_does_not_hide_a_library(tmp_path):
    sources = project(tmp_path, empty("lib/run.sh", f"{SITE}/lib/__init__.py"))
    assert place_of(sources, "lib", "main.py") == f"{SITE}/lib/__init__.py"


def test_a_namespace_package_has_portions_with_different_owners(tmp_path):
    sources = project(tmp_path, empty("space/mine.py", f"{SITE}/space/theirs.py"))
    importer = sources.identify(tmp_path / "main.py")
    assert sources.find("space.mine", importer).first_party
    assert not sources.find("space.theirs", importer).first_party


@pytest.mark.parametrize(
    ("file", "name", "first_party"),
    [
        ("main.py", "main", True),
        ("my scripts/run.v2.py", "run_v2", True),
        ("src/app/__init__.py", "app", True),
        ("python/fork/srt/args.py", "fork.srt.args", True),
        (f"{SITE}/lib/sub/a.py", "lib.sub.a", False),
    ],
)
def test_a_file_is_the_module_that_its_name_finds(tmp_path, file, name, first_party):
    sources = project(tmp_path, empty(file, "python/fork/__init__.py", f"{SITE}/lib/__init__.py"))
    module = sources.identify(tmp_path / file)
    assert (module.name, module.first_party) == (name, first_party)
    if name != "run_v2":
        assert sources.find(name, module) == module


def test_a_root_inside_a_package(tmp_path):
    lay_out(tmp_path, empty("app/__init__.py", "app/sub/__init__.py", "app/other.py"))
    sources = project(tmp_path / "app/sub", {})
    module = sources.identify(tmp_path / "app/sub/a.py")
    assert module.name == "app.sub.a"
    assert sources.find("app.other", module).path == tmp_path / "app/other.py"


def test_path_files_add_folders(tmp_path):
    outside = lay_out(tmp_path / "outside", empty("lib/__init__.py", "examples/near.py"))
    root = tmp_path / "root"
    lines = f"# comment\r\nimport os\r\n{outside}\r\n../../../../code\r\nmissing\r\n"
    sources = project(root, {f"{SITE}/a.pth": lines, "code/app.py": ""})
    assert not sources.find("lib").first_party
    assert sources.find("app").first_party
    example = sources.identify(outside / "examples/demo.py")
    assert sources.find("near", example).path == outside / "examples/near.py"


@pytest.mark.parametrize(
    ("hook", "code"),
    [
        ("__editable___lib_1_0_finder", "MAPPING: dict[str, str] = {{'lib': '{0}/code'}}"),
        ("__editable___lib_1_0_finder", "MAPPING = {{'lib': '{0}/code', 'x': f()}}"),
        ("_editable_impl_lib", "F.install()\nF.map_module('lib', '{0}/code/__init__.py')"),
        ("_lib_editable", "install({{'lib': '{0}/code/__init__.py'}}, {{}}, None)"),
    ],
)
def test_editable_import_hooks_are_read(tmp_path, hook, code):
    outside = lay_out(tmp_path / "outside", empty("code/__init__.py", "code/a.py"))
    files = {
        f"{SITE}/lib.pth": f"import {hook}; x()",
        f"{SITE}/{hook}.py": code.format(outside.as_posix()),
    }
    sources = project(tmp_path / "root", files)
    module = sources.find("lib.a")
    assert module.path == outside / "code/a.py"
    assert sources.identify(module.path) == module


def test_an_editable_hook_may_place_a_package_in_a_namespace(tmp_path):
    hook = f"MAPPING = {{'space.lib': '{tmp_path.as_posix()}/code/space/lib'}}"
    files = {f"{SITE}/a.pth": "import __editable___a", f"{SITE}/__editable___a.py": hook}
    sources = project(tmp_path, files | empty("code/space/lib/__init__.py"))
    assert place_of(sources, "space") == "namespace"
    assert place_of(sources, "space.lib") == "code/space/lib/__init__.py"


def test_extra_paths_and_pythonpath_come_before_what_is_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "more"))
    files = empty("fork/a.py", "more/a.py", "more/b.py", f"{SITE}/a.py", f"{SITE}/b.py")
    sources = project(tmp_path, files, extra_search_paths=[tmp_path / "fork"])
    assert place_of(sources, "a", "main.py") == "fork/a.py"
    assert not sources.find("a").first_party
    assert place_of(sources, "b") == "more/b.py"


def test_link_loops_and_fifos_are_not_modules(tmp_path):
    sources = project(tmp_path, empty("app/__init__.py"))
    (tmp_path / "loop.py").symlink_to("loop.py")
    (tmp_path / "app/again").symlink_to(".")
    os.mkfifo(tmp_path / "pipe.py")
    assert place_of(sources, "loop", "main.py") is None
    assert place_of(sources, "pipe", "main.py") is None
    assert sources.parse(tmp_path / "pipe.py") is None
    assert place_of(sources, "app.again", "main.py") == "app/again/__init__.py"


def test_new_files_are_found_after_a_refresh_and_unsaved_ones_at_once(tmp_path):
    sources = project(tmp_path, {})
    assert place_of(sources, "saved", "main.py") is None
    lay_out(tmp_path, empty("saved.py"))
    assert tmp_path in sources.refresh()
    assert place_of(sources, "saved", "main.py") == "saved.py"
    sources.files.set_text(tmp_path / "unsaved.py", "")
    assert place_of(sources, "unsaved", "main.py") == "unsaved.py"
    sources.files.set_text(tmp_path / "unsaved.py", None)
    assert place_of(sources, "unsaved", "main.py") is None


def test_a_neighbour_that_wraps_a_missing_library_is_not_that_library(tmp_path):
    files = {"app/__init__.py": "", "app/store.py": "def connect():\n    import store\n"}
    sources = project(tmp_path, files)
    assert place_of(sources, "store", "app/store.py") is None
    assert place_of(sources, "store", "app/main.py") is None


def test_a_file_in_what_may_be_a_namespace_package_hides_no_library_for_sure(tmp_path):
    sources = project(tmp_path, empty("plugins/random.py", "plugins/play.py", "plugins/own.py"))
    assert place_of(sources, "random", "plugins/play.py") == "compiled"
    assert place_of(sources, "own", "plugins/play.py") == "plugins/own.py"


def test_a_folder_in_a_package_that_is_none_itself_may_come_first(tmp_path):
    names = ("tests/conftest.py", "tests/slow/__init__.py", "tests/slow/net/conftest.py")
    sources = project(tmp_path, empty(*names))
    assert place_of(sources, "conftest", "tests/slow/net/test_it.py") == "compiled"


def test_a_package_hides_a_library_for_sure_only_at_the_top_of_a_project(tmp_path):
    names = ("demos/lib/__init__.py", "part/lib/__init__.py", "part/setup.py", f"{SITE}/lib.py")
    sources = project(tmp_path, empty(*names))
    assert place_of(sources, "lib", "demos/lib/main.py") == "compiled"
    assert place_of(sources, "lib", "part/lib/main.py") == "part/lib/__init__.py"
