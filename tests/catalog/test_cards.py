"""The cards' names, the `gpu` setting, and the machine that the two make with a file."""

import pytest

import willraise as api
from support.command_line import willraise, write
from support.hub import PROJECT
from willraise.analysis.files import documents_in, open_workspace
from willraise.base.errors import WillraiseError
from willraise.base.machines import AMD, GIB, NVIDIA, Wanted
from willraise.catalog import Catalog
from willraise.project.discovery import Projects

CARDS = Catalog.load().cards
OWN = 'format = 1\ngpus = [{ name = "Z9", vendor = "AMD", memory = 1.5, capability = "9.4" }]\n'


@pytest.mark.parametrize(
    ("spelling", "name", "memory", "capability"),
    [
        ("a100", "A100", 80, (8, 0)),
        ("NVIDIA-A100-SXM4-40GB", "A100", 40, (8, 0)),
        ("A100 40 GB", "A100", 40, (8, 0)),
        ("a100_3g.20gb", "A100", 20, (8, 0)),
        ("NVIDIA-A100-SXM4-40GB-MIG-1g.5gb", "A100", 5, (8, 0)),
        ("Tesla-T4-SHARED", "T4", 16, (7, 5)),
        ("A10G", "A10G", 24, (8, 6)),
        ("H100", "H100", 96, (9, 0)),
        ("nvidia-h100-mega-80gb", "H100", 80, (9, 0)),
        ("NVIDIA GeForce RTX 4090", "RTX 4090", 24, (8, 9)),
        ("AMD_Instinct_MI300X_OAM", "MI300X", 192, (9, 4)),
    ],
)
def test_the_usual_spellings(spelling, name, memory, capability):
    card = CARDS.find(spelling)
    assert (card.name, card.memory / GIB, card.capability) == (name, memory, capability)


@pytest.mark.parametrize("name", ["tesla", "rtx6000", "a100l", "RTX 3080 Laptop GPU", "80GB", ""])
def test_a_name_that_is_only_like_a_card_is_none(name):
    assert CARDS.find(name) is None


@pytest.mark.parametrize(
    ("setting", "machine"),
    [
        ("A100-80GB:4", "4 A100 GPUs (80 GiB each)"),
        (" t4 : 1 ", "one T4 GPU (16 GiB)"),
        ("L4", "L4 GPUs (24 GiB each)"),
        ("4090", "RTX 4090 GPUs (24 GiB each)"),
        ("4", "4 NVIDIA GPUs"),
        (":4", "4 NVIDIA GPUs"),
        ("amd:8", "8 AMD GPUs"),
    ],
)
def test_either_part_of_the_setting_may_be_left_out(setting, machine):
    assert str(CARDS.machine(setting)) == machine


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        (Wanted(), (4, "T4", NVIDIA)),
        (Wanted(2), (2, "T4", NVIDIA)),
        (Wanted(vendor=NVIDIA), (4, "T4", NVIDIA)),
        (Wanted(None, "l4"), (None, "L4", NVIDIA)),
        (Wanted(2, "t400"), (2, None, None)),
        (Wanted(vendor=AMD), (None, None, AMD)),
        (Wanted(is_elsewhere=True), (None, None, None)),
    ],
)
def test_the_setting_fills_in_unless_the_file_means_another_machine(wanted, expected):
    count, card, vendor = CARDS.machine_for(wanted, CARDS.machine("T4:4"))
    assert (count, card and card.name, vendor) == expected


def machine_of(path, **settings):
    workspace = open_workspace(Projects(path.parent, settings).of_folder(path.parent))
    (document,) = documents_in(path)
    (target,) = workspace.checkers_for(document).launches.targets(document)
    return target.machine


def test_this_machine_says_nothing(project, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    write(project, {**PROJECT, "run.sh": "acme serve m\n"})
    assert not machine_of(project / "run.sh")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.sh", "#SBATCH --gres=gpu:t4:2\nacme serve m\n"),
        ("task.yaml", "resources:\n  accelerators: T4:2\nrun: acme serve m\n"),
    ],
)
def test_a_file_saved_on_windows(project, name, text):
    write(project, {**PROJECT, name: "\ufeff" + text.replace("\n", "\r\n")})
    assert str(machine_of(project / name)) == "2 T4 GPUs (16 GiB each)"


def test_a_card_of_the_users_own(project):
    write(project, {**PROJECT, "own/gpus.toml": OWN, "run.sh": "acme serve m\n"})
    assert str(machine_of(project / "run.sh", gpu="z9:2")) == "2 Z9 GPUs (1.5 GiB each)"
    write(project, {"own/gpus.toml": OWN.replace("1.5", '"1.5"')})
    with pytest.raises(WillraiseError, match=r"gpus\.toml:.*memory.* must be a number of GiB"):
        machine_of(project / "run.sh", gpu="z9:2")


@pytest.mark.parametrize("command", ["check", "coverage"])
@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ("MI3000X-192GB:4", "unknown card 'MI3000X-192GB'; did you mean 'MI300X'?"),
        ("L40X", "unknown card 'L40X'; did you mean 'L40'?"),
        ("A100:0", "must be a card, a number of them, or both"),
        ("A100:four", "must be a card, a number of them, or both"),
    ],
)
def test_a_wrong_option_is_named_once(project, command, value, problem):
    result = willraise(command, "--gpu", value)
    assert (result.status, result.stderr.count(problem)) == (2, 1)


def test_a_wrong_setting_in_the_api(project):
    with pytest.raises(WillraiseError, match='gpu must be a string such as "A100-80GB:4"'):
        api.check_text("", settings={"gpu": ["A100"]})
    assert api.check_text("", settings={"gpu": 4}).findings == ()
