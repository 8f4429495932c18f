"""`willraise models`, with a hub of the test's own."""

import json
import os
import signal
import subprocess
import sys

import pytest
from huggingface_hub import constants

from support.command_line import notebook, places, willraise, write
from support.hub import HEADER, PROJECT, Hub, config
from willraise.sources.disk.cache import cache_folder
from willraise.sources.disk.hub_models import store_folder

TOKEN = "hf_hunter2"
COMMAND = [sys.executable, "-m", "willraise"]


@pytest.fixture
def hub(project, monkeypatch):
    write(project, PROJECT)
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        # The client reads its variables once, as it is imported.
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(project / "no-token"))
        yield server


def stored(folder=None):
    folder = folder or store_folder()
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def snapshot():
    (folder,) = store_folder().glob("*/snapshots/*")
    return stored(folder)


def test_the_stored_format(hub):
    left_out = dict.fromkeys(("tokenizer.json", "pytorch_model.bin", "runs/scores.json"), b"{}")
    commit = hub.publish("Org/Tiny", {"1_Pooling/config.json": b"{}", **left_out})
    result = willraise("models", "add", "Org/Tiny")
    assert (result.status, result.stderr) == (0, "Fetching Org/Tiny\n")
    assert result.stdout == f"Added Org/Tiny at {commit[:7]} (3 files, 0 kB)\n"
    files = stored(store_folder() / "models--org--tiny")
    manifest = {"name": "Org/Tiny", "commit": commit, "files": 3, "size": 116}
    assert json.loads(files.pop("model.json")) == manifest
    tree = {"format_version": 1, "files": {name: {} for name in hub.models["org/tiny"]}}
    assert json.loads(files.pop(f"trees/{commit}.json")) == tree
    assert files == {
        "refs/main": commit.encode(),
        f"snapshots/{commit}/config.json": config(12),
        f"snapshots/{commit}/1_Pooling/config.json": b"{}",
        f"snapshots/{commit}/model.safetensors": HEADER,
    }
    assert b"weights " not in hub.sent


def test_no_weights_are_kept_from_a_mirror_that_ignores_ranges(hub):
    hub.publish("org/tiny")
    hub.has_ranges = False
    willraise("models", "add", "org/tiny")
    assert snapshot()["model.safetensors"] == HEADER


def test_checks_follow_the_store_and_never_ask_the_hub(hub, project):
    write(project, {"run.sh": "acme serve ORG/tiny --size 8\n"})
    hub.publish("org/other")
    hub.publish("org/tiny", heads=12)
    assert (places(), hub.requests) == ([], [])
    willraise("models", "add", "org/other")
    assert places() == []
    willraise("models", "add", "org/tiny")
    hub.requests.clear()
    (finding,) = willraise("check", "--output-format", "json").json
    assert (finding["severity"], hub.requests) == ("warning", [])
    assert "as `models add` fetched it" in finding["message"]
    hub.publish("org/tiny", heads=16)
    willraise("models", "add", "org/tiny")
    assert places() == []
    hub.publish("org/tiny", heads=12)
    willraise("models", "add", "org/tiny")
    assert len(places()) == 1
    willraise("models", "remove", "org/tiny")
    assert places() == []


def test_a_check_does_not_load_the_client(hub, project):
    write(project, {"run.sh": "acme serve org/tiny\n"})
    code = "import sys, willraise; willraise.check_path('.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "huggingface_hub" not in loaded


def test_with_no_id_it_takes_those_that_the_project_names(hub, project):
    files = {
        "run.sh": "M=org/a\nacme serve $M --adapters one=org/b org/c\n",
        "main.py": 'import acme\nNAME = "org/d"\nacme.load(NAME)\nprint("org/no")\n',
        "book.ipynb": notebook('import acme\nacme.load(model="org/e")'),
        "paths.sh": "acme serve ./m\nacme serve /srv/m\nacme serve site/m\nacme serve models/m\n",
    }
    write(project, files)
    for name in "abcde":
        hub.publish(f"org/{name}")
    result = willraise("models", "add")
    assert result.status == 0, result.stderr
    assert [line.split()[1] for line in result.stdout.splitlines()] == [*hub.models]


def test_a_project_that_names_none_is_told_so(hub):
    result = willraise("models", "add")
    assert (result.status, hub.requests) == (0, [])
    assert result.stderr.startswith("The project names no model")


def test_coverage_names_the_models_that_it_lacks(hub, project):
    write(project, {"run.sh": "acme serve org/tiny\n"})
    result = willraise("coverage", "run.sh")
    assert result.stdout == "run.sh:1:6: checked acme serve (without the files of org/tiny)\n"
    assert "not here: org/tiny. Run `willraise models add`." in result.stderr
    (listed,) = willraise("coverage", "run.sh", "--output-format", "json").json
    assert listed["missing_models"] == ["org/tiny"]
    hub.publish("org/tiny")
    willraise("models", "add")
    assert willraise("coverage", "run.sh").stdout == "run.sh:1:6: checked acme serve\n"


def test_a_model_that_cannot_be_had_gets_a_line_and_the_others_go_on(hub):
    for name in ("org/gated", "org/tiny"):
        hub.publish(name)
    hub.publish("org/busy", {"params.json": b"{}"})
    hub.gated["org/gated"], hub.broken["params.json"] = TOKEN, 500
    result = willraise("models", "add", "org/gated", "org/none", "org/busy", "../up", "org/tiny")
    log_in = "set HF_TOKEN or run `hf auth login`"
    assert [line for line in result.stderr.splitlines() if not line.startswith("Fetching")] == [
        f"willraise: org/gated: it is gated; ask for access on its page, and {log_in}",
        "willraise: org/none: the hub has no such model, or it is private;"
        f" for a private one, {log_in}",
        "willraise: org/busy: the hub answered with status 500",
        "willraise: '../up' is not a model's id, such as organization/model",
    ]
    assert (result.status, os.listdir(store_folder())) == (2, ["models--org--tiny"])


def test_offline_mode_asks_nothing(hub, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = subprocess.run([*COMMAND, "models", "add", "org/a"], capture_output=True, text=True)
    assert result.stderr == "willraise: org/a: the hub isn't asked while HF_HUB_OFFLINE is set\n"
    assert (result.returncode, hub.requests) == (2, [])


def test_the_token_goes_to_the_hub_alone(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    hub.publish("org/tiny")
    hub.publish("org/other")
    hub.gated = {"org/tiny": TOKEN, "org/other": "another"}
    with Hub() as storage:
        hub.storage, storage.models = storage, hub.models
        result = willraise("models", "add", "org/tiny", "org/other")
    assert snapshot()["model.safetensors"] == HEADER
    assert {token for _, token in storage.requests} == {None}
    assert TOKEN not in f"{result.stdout} {result.stderr} {stored(cache_folder())}"


def test_a_token_that_is_no_header_is_not_printed(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", f"{TOKEN}\N{EN DASH}")
    result = willraise("models", "add", "org/tiny")
    assert (result.status, len(result.stderr.splitlines())) == (2, 1)
    assert TOKEN not in result.stderr


def test_no_name_from_the_hub_leads_out_of_the_model(hub, tmp_path):
    names = ["../../../../../config.json", f"{tmp_path}/config.json", "..\\a.json", "C:a.json"]
    hub.publish("org/tiny", dict.fromkeys(names, b"{}"))
    hub.publish("org/other")
    hub.commits["org/other"] = "../../../.."
    result = willraise("models", "add", "org/tiny", "org/other")
    assert "org/other: the hub names no revision of it" in result.stderr
    assert sorted(snapshot()) == ["config.json", "model.safetensors"]
    assert len(list(tmp_path.rglob("config.json"))) == 1


def test_a_file_over_the_limit_or_with_no_header_is_left_out(hub, monkeypatch):
    monkeypatch.setattr("willraise.sources.fetch.hub.MAX_FILE", 100)
    odd = {"big.json": b" " * 101, "a.safetensors": b"version https", "b.safetensors": HEADER[:20]}
    hub.publish("org/tiny", odd)
    assert willraise("models", "add", "org/tiny").status == 0
    assert sorted(snapshot()) == ["config.json", "model.safetensors"]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("hub.MAX_FILES", "more than 1 files"), ("models.MAX_MODEL", "its small files are over")],
)
def test_a_model_over_a_limit_is_refused(hub, monkeypatch, limit, cause):
    monkeypatch.setattr(f"willraise.sources.fetch.{limit}", 1)
    hub.publish("org/tiny")
    assert cause in willraise("models", "add", "org/tiny").stderr
    assert stored() == {}


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_an_interruption_leaves_the_earlier_revision(hub, name, status):
    hub.publish("org/tiny", heads=12)
    willraise("models", "add", "org/tiny")
    before = stored()
    hub.publish("org/tiny", heads=16)
    hub.open.clear()
    # A shell that starts the tests in the background has them ignore SIGINT.
    with subprocess.Popen(
        [*COMMAND, "models", "add", "org/tiny"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert hub.waited.wait(60)
        process.send_signal(getattr(signal, name))
    assert (process.returncode, stored()) == (status, before)


@pytest.mark.parametrize("lost", ["snapshots/*/config.json", "refs/main", "model.json"])
def test_a_model_is_fetched_again_only_if_it_has_lost_a_file(hub, lost):
    hub.publish("org/tiny")
    willraise("models", "add", "org/tiny")
    whole = stored()
    assert willraise("models", "add", "org/tiny").stdout.startswith("Already have org/tiny")
    next(store_folder().glob(f"*/{lost}")).unlink()
    assert willraise("models", "add", "org/tiny").stdout.startswith("Added org/tiny")
    assert stored() == whole


def test_list_and_remove(hub):
    assert willraise("models", "list").stderr.startswith("No models have been fetched")
    commit = hub.publish("org/a")
    hub.publish("org/b")
    willraise("models", "add", "org/b", "Org/A")
    (store_folder() / "models--org--b/model.json").write_text("{")
    described = f"Org/A at {commit[:7]} (2 files, 0 kB)"
    assert willraise("models", "list").stdout == f"{described}\n"
    result = willraise("models", "remove", "..", "org/a", "org/b")
    assert result.stdout == f"Removed {described}\nRemoved org/b\n"
    assert (result.status, result.stderr) == (2, "willraise: .. has not been fetched\n")
    assert os.listdir(store_folder()) == []
