"""What the recorded releases say where no source is present, and how they are stored."""

import pytest

from support.catalogs import check, verdicts
from support.command_line import write
from willraise.catalog import Catalog
from willraise.catalog.facts import Flag
from willraise.catalog.history import History, Interface, encoded, history_path, read_history
from willraise.catalog.tables import BadFileError
from willraise.launch.misspellings import meant_by

LATEST = "docker run vllm/vllm-openai:latest m"


def test_a_history_gives_back_each_release(tmp_path):
    def release(*choices, keywords=("a",)):
        flags = {Flag(("--mode", "-m"), "mode", None, None, choices)} if choices else set()
        return Interface(frozenset(flags), frozenset({"--n"}), {"acme.E": frozenset(keywords)})

    releases = {"1.0": release("x"), "1.1": release(), "2.0": release("x", "y", keywords="ab")}
    (tmp_path / "releases.json").write_text(encoded(History.of(releases)))
    history = read_history(tmp_path / "releases.json")
    assert {version: history.interface(version) for version in releases} == releases
    assert history.described(history.accepting("--mo")) == "1.0, 2.0"
    assert history.described(history.releases) == "1.0 to 2.0"


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1, "releases": []}'])
def test_a_damaged_history_is_named(tmp_path, text):
    (tmp_path / "releases.json").write_text(text)
    with pytest.raises(BadFileError, match=r"releases\.json"):
        read_history(tmp_path / "releases.json")


@pytest.mark.parametrize(("name", "first"), [("vllm", "0.8.0"), ("sglang", "0.4.0")])
def test_the_shipped_histories_are_as_the_command_writes_them(name, first):
    catalog = Catalog.load(())
    history = catalog.history(name)
    assert history.releases[0] == first
    assert all(len(history.interface(each).flags) > 50 for each in history.releases)
    assert encoded(history) == history_path(catalog.libraries[name]).read_text()


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("--max-modl-len", "--max-model-len"),
        ("--max-model-lenght", "--max-model-len"),
        ("--maxmodel-len", "--max-model-len"),
        ("--max-model-lem", "--max-model-len"),
        ("--dp-size", None),
        ("--gpu-cores", None),
        ("--fp4-mode", None),
        ("--max-draft-len", None),
    ],
)
def test_a_slip_is_told_from_another_name(name, meant):
    assert meant_by(name, ["--max-model-len", "--tp-size", "--fp8-mode", "--cpu-cores"]) == meant


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{LATEST} --max-modl-len 8", [("warning", "--max-modl-len")]),
        (f"{LATEST} --flag-of-a-fork 8", [("hint", "--flag-of-a-fork")]),
        (f"{LATEST} --max-model-len 8", []),
        ("docker run vllm/vllm-openai:v0.9.2 --model m --swap-space 4", []),
        ("docker run vllm/vllm-openai:v0.9.2 --model m --runner x", [("warning", "--runner")]),
        (
            "own-wrapper --max-num-seqs 8 --enforce-eagre --max-model-len 8",
            [("warning", "--enforce-eagre")],
        ),
        ("WHY='--max-num-seqs must exceed --tensor-parallel-size'  # vllm", []),
        ("own-wrapper --log-level 1 --api-key k --enforce-eagre --our-own 1", []),
    ],
)
def test_flags_with_no_source(bare_project, text, expected):
    found = verdicts(bare_project, text, "run.sh")
    assert [(severity, marked) for severity, _, marked in found] == expected


KEYWORDS = (
    "engine:\n  max_model_len: 8\n  max_num_seqs: 2\n  enforce_eagre: true\n  block_size: 16\n"
)


def test_a_mapping_of_a_library_s_keywords_is_recognised(bare_project):
    (finding,) = check(bare_project, KEYWORDS, "job.yaml")
    assert (finding["severity"], finding["text"]) == ("warning", "enforce_eagre")
    assert "these options are handed to vllm.EngineArgs" in finding["assumptions"]


def test_a_name_that_the_project_s_own_code_reads_is_no_slip(bare_project):
    write(bare_project, {"job.py": "def start(options):\n    return options['enforce_eagre']\n"})
    assert check(bare_project, KEYWORDS, "job.yaml") == []


@pytest.mark.parametrize(
    "text",
    [
        "class O:\n    max_model_len: int = 8\n    max_num_seqs: int = 2\n    SLIP: int = 1\n",
        "o = {}\no['max_model_len'] = 8\no['max_num_seqs'] = 2\no.setdefault('SLIP', 1)\n",
        "options = dict(max_model_len=8, max_num_seqs=2, SLIP=1)\n",
    ],
)
def test_keywords_in_python_are_recognised(bare_project, text):
    found = verdicts(bare_project, "# For vLLM.\n" + text.replace("SLIP", "cpu_ofload_gb"))
    assert [(severity, marked.strip("'")) for severity, _, marked in found] == [
        ("warning", "cpu_ofload_gb")
    ]


def test_a_test_s_loose_options_may_be_wrong_on_purpose(bare_project):
    text = "WRONG = ['--max-num-seqs', '8', '--enforce-eagre', '--max-model-len', '8']\n"
    assert [len(check(bare_project, text, name)) for name in ("a.py", "test_a.py")] == [1, 0]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("FLAGS = '--max-num-seqs many --enforce-eager'", 1),
        ("NOTE = '--max-num-seqs needs --enforce-eager to be set'", 0),
        ("NOTE = '--max-num-seqs needs --max-model-len=8.'", 0),
        ("assert input(), '--max-num-seqs or --enforce-eager'", 0),
        ("ANOTHER_SERVER = ['--max-num-seqs', 'many']", 0),
    ],
)
def test_a_message_about_flags_is_no_list(bare_project, text, count):
    assert len(check(bare_project, f"{text}  # vllm\n")) == count
