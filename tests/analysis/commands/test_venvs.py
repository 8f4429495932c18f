"""Commands that name another environment than the one which the project is checked against."""

import sys
from collections.abc import Iterator

import pytest

from support.launches import LIBRARY, Project

OLD_LIBRARY = LIBRARY.replace('"--eager"', '"--turbo"')
COMMAND = "acme serve m --turbo"


def environment(folder: str) -> dict[str, str]:
    site = f"{folder}/lib/python3.11/site-packages"
    return {
        f"{folder}/pyvenv.cfg": "version = 3.11.0\n",
        f"{folder}/bin/acme": "",
        f"{site}/acme/__init__.py": OLD_LIBRARY,
        f"{site}/acme-0.9.0.dist-info/METADATA": "Name: acme\nVersion: 0.9.0\n",
    }


@pytest.fixture(scope="module")
def acme(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Project]:
    folder = tmp_path_factory.mktemp("venvs")
    files = {
        **environment("project/old"),
        **environment("home/miniconda3/envs/past"),
        "home/miniconda3/envs/past/conda-meta/history": "",
        "project/bare/pyvenv.cfg": "version = 3.11.0\n",
        "project/bare/bin/python": "",
        "project/tools/other": "",
        "project/fork/acme/__init__.py": "",
        "home/.bashrc": "export PATH=/absent/bin:$PATH\n",
        "project/app/pyproject.toml": '[project]\nname = "app"\ndependencies = ["acme>=1"]\n',
        "project/legacy/pyproject.toml": '[project]\nname = "app"\ndependencies = ["acme<1"]\n',
        "project/pins/old.txt": "acme==0.9.0  # Why.\n",
        "project/pins/nested.txt": "-r old.txt\n",
        "project/pins/fork.txt": "-e ./fork\n",
        "project/pins/loop.txt": "-r loop.txt\nother==1\nacme>=1,<2\n",
        "project/pins/same.txt": "acme==1.2.0\n",
        "project/env/old.sh": "source old/bin/activate\n",
        "project/env/nested.sh": '. "$(dirname "$0")/env/old.sh"\n',
        "project/env/path.sh": "export PATH=old/bin:$PATH\n",
        "project/env/absent.sh": "conda activate absent\nreturn 0\n",
        "project/env/install.sh": "pip install -r pins/old.txt\n",
        "project/env/plain.sh": "export A=1\nsource env/plain.sh\n",
        "project/train.py": "import argparse\nargparse.ArgumentParser().parse_args()\n",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(folder / "home"))
        yield Project(folder, files)


@pytest.mark.parametrize(
    "start",
    [
        "old/bin/acme serve",
        "./old/bin/python -m acme",
        "source old/bin/activate\nacme serve",
        "cd old; . bin/activate; cd /absent; nohup acme serve",
        "source old/bin/activate; tmux new acme serve",
        "~/miniconda3/envs/past/bin/acme serve",
        'source "$HOME/miniconda3/envs/past/bin/activate"; acme serve',
        "PATH=~/miniconda3/envs/past/bin:$PATH acme serve",
        "export PATH=tools:old/bin:$PATH\nacme serve",
        "conda activate past\nacme serve",
        "source activate past\nacme serve",
        "conda run -n past acme serve",
        "source env/old.sh; acme serve",
        ". env/nested.sh; acme serve",
        "source env/path.sh; acme serve",
        "source env/absent.sh; source old/bin/activate; acme serve",
        "source old/bin/activate; python3.11 -m acme",
        "UV_PROJECT_ENVIRONMENT=old uv run acme serve",
        "micromamba run -p old acme serve",
    ],
)
def test_one_that_is_on_disk_is_read(acme: Project, start: str) -> None:
    assert acme.marked(f"{start} m --turbo") == []
    assert acme.marked(f"{start} m --eager") == [("error", "unknown-argument", "--eager")]


@pytest.mark.parametrize(
    "before",
    [
        "/absent/bin/",
        "$VENV/bin/",
        "~/env/bin/",
        "source /absent/bin/activate; ",
        "source bare/bin/activate; ",
        "if a; then source old/bin/activate; fi; ",
        "use() { conda activate absent; }; use; ",
        "conda run --name absent ",
        "uv run --with acme==0.9.0 ",
        "uv run --project ../other ",
        "uvx ",
        "pixi run -e old ",
        "module load acme/0.9; ",
        "workon old; ",
        "pip install -r pins/old.txt; ",
        "uv pip sync pins/nested.txt; ",
        "pip install --requirement=pins/fork.txt; ",
        "pip install -r absent.txt; ",
        "pip install acme==1.2.0; pip install -r pins/old.txt; ",
        "cd clone; pip install -e .; ",
        "pip install --no-cache-dir './fork[all]'; ",
        "pip install legacy/; ",
        "pip install dist/acme-0.9.0-py3-none-any.whl; ",
        "pip install dist/*.whl; ",
        "pip install https://example.org/us/acme/archive/main.zip; ",
        "source env/absent.sh; ",
        "source env/install.sh; ",
        "#SBATCH --container-image=other\n",
        "export UV_PROJECT_ENVIRONMENT=/absent; uv run ",
        "PATH=/absent/bin:$PATH; ",
        "PATH=$VENV:$PATH ",
        "PYTHONPATH=fork ",
        "bare/bin/pip install acme==1.2.0; ",
        "docker run --entrypoint env acme/server:v1.2.0 /opt/old/bin/",
    ],
)
def test_one_that_is_not_has_an_unknown_version(acme: Project, before: str) -> None:
    assert acme.marked(before + COMMAND) == [("hint", "unknown-argument", "--turbo")]
    (finding,) = acme.check(f"{before}acme serve m --dtype HALF", fixes=True)
    assert finding.severity == "warning"
    assert [(fix.preferred, fix.safe) for fix in finding.fixes[:1]] == [(True, False)]


@pytest.mark.parametrize(
    "before",
    [
        "source old/bin/activate; deactivate; ",
        "(source old/bin/activate); ",
        "PATH=$PATH:/absent/bin; ",
        'export PATH="tools:${PATH}"; ',
        "PYTHONPATH=.:$PYTHONPATH ",
        "uv run --frozen ",
        "pip install -r pins/loop.txt; ",
        "pip install -r pins/same.txt; ",
        "pip install -r pins/old.txt; pip install acme==1.2.0; ",
        "pip install -e app; ",
        "pip install other==$V dist/other-1.0-py3-none-any.whl -i https://a.org/acme/simple; ",
        "pip install git+https://example.org/acme/other.git; ",
        "source env/plain.sh; source absent.sh; source ~/.bashrc; ",
        "##SBATCH --container-image=other\n",
        "uv run --with acme==1.2.0 ",
        "conda activate absent; pip install acme==1.2.0; ",
    ],
)
def test_what_leaves_the_version_known(acme: Project, before: str) -> None:
    assert acme.marked(before + COMMAND) == [("error", "unknown-argument", "--turbo")]


def test_an_interpreter_of_another_version_has_other_libraries(acme: Project) -> None:
    own = f"python3.{sys.version_info.minor}"
    assert acme.marked(f"{own} -m acme m --turbo") == [("error", "unknown-argument", "--turbo")]
    assert acme.marked("python3.6 -m acme m --turbo") == [("hint", "unknown-argument", "--turbo")]


def test_a_script_has_its_own_parser_in_any_environment(acme: Project) -> None:
    text = "conda activate absent\npython train.py --turbo"
    assert acme.marked(text) == [("error", "unknown-argument", "--turbo")]


def test_a_subprocess_names_one_too(acme: Project) -> None:
    text = "import subprocess\nsubprocess.run(['old/bin/acme', 'serve', 'm', '--turbo'])\n"
    assert acme.marked(text, "a.py") == []


def test_a_page_stays_in_the_environment_that_an_earlier_block_activates(acme: Project) -> None:
    text = f"```sh\nsource old/bin/activate\n```\n\n```sh\n{COMMAND}\n```\n"
    assert acme.marked(text, "README.md") == []
