"""A mistake in a configuration file is marked on its key, whoever reads the file."""

import random

import pytest

from support.command_line import places, willraise, write
from support.training import training, with_settings
from willraise.base.documents import Document, language_of
from willraise.base.text import Text

SCRIPT = """\
import yaml
from transformers.plans import Plan

def main():
    with open("own.yaml") as file:
        Plan(**yaml.load(file, Loader=yaml.SafeLoader))
"""
FILES = {
    "run.sh": "python train.py a.yaml\npython train.py a.json\n",
    "own.py": SCRIPT,
    **dict.fromkeys(("a.yaml", "own.yaml", "unread.yaml"), "batch_size: 2\n"),
    "a.json": "{}",
}
WRONG = "batch_size: 2\nlerning_rate: 1\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return training(tmp_path_factory.mktemp("configs"), FILES)


def opened(project, name, text):
    path = project.root / name
    project.workspace.set_text(path, text)
    return Document(path, text, language_of(path, text))


def check(project, name, text):
    return project.workspace.check(opened(project, name, text)).findings


@pytest.mark.parametrize("name", ["a.yaml", "own.yaml"])
@pytest.mark.parametrize(
    ("before", "key", "after"),
    [
        (WRONG, "lerning_rate", "batch_size: 2\nlearning_rate: 1\n"),
        ("interval: steps  # often\n", "interval", "look_every: steps  # often\n"),
        ("look_every: step\n", "look_every", "look_every: steps\n"),
        ("look_every: no\n", "look_every", 'look_every: "no"\n'),
        ("{lerning_rate: 1}", "lerning_rate", "{learning_rate: 1}"),
        ("<<: {lerning_rate: 1}\n", "lerning_rate", "<<: {learning_rate: 1}\n"),
    ],
)
def test_it_is_marked_and_fixed_in_the_file(project, name, before, key, after):
    (finding,) = check(project, name, before)
    text = Text(project.root / name, before)
    assert text.slice(finding.span) == key
    assert finding.written[0].span.path.name == ("run.sh" if name == "a.yaml" else "own.py")
    assert text.apply(finding.automatic_fix(unsafe=True).edits) == after
    assert check(project, name, after) == ()


def test_a_file_saved_on_windows(project):
    before = "\ufeff" + WRONG.replace("\n", "\r\n")
    opened(project, "a.yaml", before)
    (finding,) = project.check("python train.py a.yaml")
    assert Text(project.root / "a.yaml", before[1:]).slice(finding.setting) == "lerning_rate"


def test_json(project):
    before = '{\n  "batch_size": 2,\n  "lerning_rate": 1\n}\n'
    (finding,) = check(project, "a.json", before)
    results = [Text(project.root / "a.json", before).apply(fix.edits) for fix in finding.fixes]
    assert results == [before.replace("lern", "learn"), '{\n  "batch_size": 2\n}\n']


def test_a_list_in_place_of_the_mapping(project):
    before = "- batch_size: 2\n- keep_best: false\n"
    (finding,) = check(project, "a.yaml", before)
    fixed = Text(project.root / "a.yaml", before).apply(finding.fixes[0].edits)
    assert fixed == "batch_size: 2\nkeep_best: false\n"


def test_every_unknown_key_is_marked(project):
    found = check(project, "a.yaml", "turbo:\n  on: 1\nbatch_size: 2\ninterval: steps\n")
    assert [each.span.line for each in found] == [1, 4]


ONCE = """\
import sys

from transformers.hf_argparser import HfArgumentParser
from transformers.plans import Plan, train_once

(plan,) = HfArgumentParser([Plan]).parse_yaml_file(sys.argv[1])
train_once(plan)
"""


def test_a_later_mistake_in_another_key_does_not_stand_in_the_way_of_a_fix(tmp_path):
    before = "lerning_rate: 1\nlook_every: epoch\n"
    own = training(tmp_path, {"run.sh": "python once.py a.yaml", "once.py": ONCE, "a.yaml": before})
    (finding,) = check(own, "a.yaml", before)
    after = Text(own.root / "a.yaml", before).apply(finding.automatic_fix(unsafe=True).edits)
    assert after == before.replace("lerning", "learning")
    assert [each.span.line for each in check(own, "a.yaml", after)] == [2]


def test_a_file_that_nothing_reads_is_left_alone(project):
    assert check(project, "unread.yaml", WRONG) == ()


def test_a_fix_is_found_when_the_editor_asks_later(project):
    document = opened(project, "a.yaml", WRONG)
    (finding,) = project.workspace.check(document, fixes=False).findings
    assert project.workspace.fixes(document, finding)[0].title == "Use learning_rate"


@pytest.mark.parametrize("name", ["a.yaml", "own.yaml"])
def test_hover(project, name):
    document = opened(project, name, "learning_rate: 1\ninterval: steps\n")
    assert "Default: 0.1\n\nThe size of a step." in project.workspace.hover(document, 1, 3).plain
    assert "It is now look_every." in project.workspace.hover(document, 2, 3).plain


@pytest.mark.parametrize(
    ("name", "text", "offered"),
    [
        ("a.yaml", "look_every: |", ['"no"', "steps", "epoch"]),
        ("a.yaml", "look_every: 's|'", ["no", "steps", "epoch"]),
        ("a.yaml", "keep_best: t|", ["true", "false"]),
        (
            "a.yaml",
            "batch_size: 1\nkeep_best: no\nl|",
            ["learning_rate: ", "look_every: ", "run_name: "],
        ),
        ("a.yaml", "run_name:\n  l|", []),
        (
            "own.yaml",
            "batch_size: 1\nkeep_best: no\nrun_name: a\nl|",
            ["learning_rate: ", "look_every: "],
        ),
        ("a.json", '{\n "look_every": |\n}', ['"no"', '"steps"', '"epoch"']),
        ("unread.yaml", "l|", []),
    ],
)
def test_completion(project, name, text, offered):
    document = opened(project, name, text.replace("|", ""))
    position = Text(document.path, text).position(text.index("|"))
    assert [each.text for each in project.workspace.complete(document, *position)] == offered


def test_damaged_files_are_no_fault(project):
    generator = random.Random(7)
    whole = (
        "a: &a {turbo: [1, {b: c}]}\n<<: *a\nlook_every: >\n  step\n? [x]\n: - 1\nkeep_best: *a\n"
    )
    for _ in range(60):
        lines = generator.sample(whole.splitlines(True), generator.randint(1, 5))
        text = "".join(lines if generator.random() < 0.5 else sorted(lines, key=whole.index))
        cut = generator.randrange(len(text))
        document = opened(project, "a.yaml", text[:cut] + text[cut + generator.randint(0, 2) :])
        assert project.workspace.check(document).internal_failures == 0
        project.workspace.hover(document, 1, 1)
        project.workspace.complete(document, 1, 1)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    wrong = {"a.yaml": WRONG, "own.yaml": WRONG, "a.json": '{"turbo": 1}'}
    files = {**FILES, **wrong, "again.sh": "python train.py a.yaml\n"}
    monkeypatch.chdir(with_settings(training(tmp_path, files)))
    return tmp_path / "project"


def test_one_cause_is_shown_once_where_the_user_looks(folder):
    assert sorted(places()) == ["a.json:1:2", "a.yaml:2:1", "own.yaml:2:1"]
    assert willraise("check", "--output-format", "concise").stdout.count("a.yaml:2:1") == 1
    assert places("run.sh") == ["run.sh:1:17", "run.sh:2:17"]
    assert places("a.yaml", "again.sh") == places("a.yaml") == ["a.yaml:2:1"]
    assert places("a.json") == ["a.json:1:2"]


def test_the_reader_is_drawn_without_its_secrets(folder):
    write(folder, {"again.sh": "HF_TOKEN=q7Zr2mVx9Lp python train.py a.yaml\n"})
    shown = willraise("check", "a.yaml", "again.sh").stdout
    assert "HF_TOKEN=*********** python train.py a.yaml" in shown


def test_a_comment_on_the_key_holds_for_the_readers(folder):
    write(folder, {"a.yaml": WRONG.rstrip() + "  # willraise: ignore\n"})
    assert places("again.sh") == places("a.yaml") == []
    assert sorted(places()) == ["a.json:1:2", "own.yaml:2:1"]


def test_a_baseline_holds_however_the_file_is_checked(folder):
    willraise("check", "--baseline", "known.json", "--update-baseline")
    for paths in ([], ["a.yaml"], ["own.yaml"], ["run.sh"]):
        assert places("--baseline", "known.json", *paths) == []


def test_fixing_a_project_edits_each_file_once(folder):
    willraise("check", "--fix", "--unsafe-fixes")
    fixed = WRONG.replace("lern", "learn")
    assert [(folder / name).read_text() for name in ("a.yaml", "own.yaml")] == [fixed, fixed]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no mapping"),
        ("run_name: a\nbatch_size 2\nkeep_best: true\n", "from line 2 of a.yaml"),
        ("run_name: @NAME@\n", None),
        ("{% if large %}\nbatch_size: 2\n", None),
    ],
)
def test_a_file_with_no_key_to_blame_is_reported_on_the_command(project, text, said):
    opened(project, "a.yaml", text)
    messages = [each.message for each in project.check("python train.py a.yaml")]
    assert [said in each for each in messages] == [True] * (said is not None)


@pytest.mark.parametrize(
    ("earlier", "is_read"),
    [
        ("sed -i 's/lern/learn/' a.yaml", False),
        ("yq -i 'del(.lerning_rate)' ./a.yaml", False),
        ("cat > a.yaml <<END\nbatch_size: 2\nEND", False),
        ("cat <<END > a.yaml\nbatch_size: 2\nEND", False),
        ('F=a.yaml; envsubst < template > "$F"', False),
        ("echo 'batch_size: 2' | tee a.yaml", False),
        ("cp own.yaml a.yaml", False),
        ("cp a.yaml own.yaml", True),
        ("sed 's/lern/learn/' a.yaml > own.yaml", True),
        ("cat < a.yaml", True),
    ],
)
def test_a_file_that_the_script_writes_first_is_unknown(project, earlier, is_read):
    opened(project, "a.yaml", WRONG)
    assert len(project.check(f"{earlier}\npython train.py a.yaml")) == is_read
    assert len(project.check(f"python train.py a.yaml\n{earlier}")) == 1
