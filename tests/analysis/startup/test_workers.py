"""What fails after the configuration: in a model's constructor, on the GPUs, in memory."""

import json

import pytest

from support.workers import header, model, project

SERVE = "acme serve ./model"
ENGINE = "import acme\n\nengine = acme.Engine('./model'{})\n"


def messages(found):
    return [each.message.partition(" (assuming")[0] for each in found]


def test_a_size_that_the_heads_refuse_is_a_warning_with_one_that_works(tmp_path):
    own = project(tmp_path)
    assert own.marked(f"{SERVE} --size 3") == [("warning", "conflict", "3")]
    assert own.fixed(f"{SERVE} --size 7") == f"{SERVE} --size 4"
    assert own.fixed(ENGINE.format(", size=7"), "a.py") == ENGINE.format(", size=4")
    assert own.check(f"{SERVE} --size 4") == ()


@pytest.mark.parametrize("index", [0, 4, 7])
def test_one_layer_of_each_kind_is_built(tmp_path, index):
    widths = [1022 if each == index else 1024 for each in range(8)]
    (found,) = project(tmp_path, model(widths=widths)).check(f"{SERVE} --size 4")
    assert found.message.startswith("1022 is not divisible by 4")
    assert "the model is built on a GPU, each layer by itself" in found.assumptions


def test_a_division_by_zero_counts_past_a_test_of_a_modules_class(tmp_path):
    (found,) = project(tmp_path, model(groups=2)).check(f"{SERVE} --size 4")
    assert found.exception == "ZeroDivisionError"


def test_an_error_that_no_raise_states_is_not_reported(tmp_path):
    assert project(tmp_path, model(windows=None)).check(SERVE) == ()


def test_a_model_with_no_files_gives_nothing(tmp_path):
    assert project(tmp_path).check("acme serve org/other --size 3") == ()


@pytest.mark.parametrize(
    ("before", "fails"),
    [
        ("", False),
        ("CUDA_VISIBLE_DEVICES=0,1 ", True),
        ("CUDA_VISIBLE_DEVICES=0,1,2,3 ", False),
        ("CUDA_VISIBLE_DEVICES=all ", False),
        ("CUDA_VISIBLE_DEVICES=$DEVICES ", False),
        ("#SBATCH --gres=gpu:2\n", True),
    ],
)
def test_ranks_are_counted_only_against_stated_gpus(tmp_path, before, fails):
    found = project(tmp_path).check(f"{before}{SERVE} --size 4")
    assert messages(found) == ["too few GPUs"] * fails
    assert all("it runs on 2 NVIDIA GPUs" in each.assumptions for each in found)


def test_the_message_shows_the_sum_and_the_fix_is_a_length_that_fits(tmp_path):
    own = project(tmp_path, gpu="A100-40GB")
    assert messages(own.check(f"{SERVE} --length 8192")) == [
        "the weights take at least 8 GiB on each GPU and 8,192 tokens of KV cache 16 GiB:"
        " 24 GiB, but 50% of 40 GiB is 20 GiB"
    ]
    assert own.fixed(f"{SERVE} --length 8192") == f"{SERVE} --length 4096"
    assert own.check(f"{SERVE} --length 6144") == ()
    assert own.check(f"{SERVE} --length 8192 --size 2") == ()


def test_a_failure_in_the_workers_does_not_hold_back_the_fix_of_an_earlier_one(tmp_path):
    own, call = project(tmp_path, gpu="T4"), ENGINE.format(", rnak=8")
    assert own.fixed(f"{SERVE} --rnak 8") == f"{SERVE} --rank 8"
    assert own.fixed(call, "a.py") == call.replace("rnak", "rank")
    assert "16 GiB" in own.check(call.replace("rnak", "rank"), "a.py")[0].message


def test_memory_needs_a_card(tmp_path):
    assert project(tmp_path, gpu="4").check(f"{SERVE} --length 999999") == ()


def test_a_sliding_layer_keeps_only_its_window(tmp_path):
    own = project(tmp_path, model(windows=[128, None] * 4), gpu="A100-40GB")
    assert own.check(f"{SERVE} --length 8192") == ()
    assert "KV cache 16.12 GiB" in own.check(f"{SERVE} --length 16384")[0].message


@pytest.mark.parametrize(
    ("name", "text", "line", "column"),
    [("run.sh", SERVE, 1, 7), ("run.sh", SERVE, 1, 15), ("a.py", ENGINE.format(""), 3, 25)],
)
def test_a_hover_shows_the_budget_even_when_it_fits(tmp_path, name, text, line, column):
    own = project(tmp_path, gpu="A100-40GB")
    shown = own.workspace.hover(own.document(text, name), line, column).markdown
    assert "| Weights, at least | 8 GiB |" in shown
    assert "| KV cache for 4,096 tokens, at least | 8 GiB |" in shown
    assert "| Left, at most | 4 GiB |" in shown


def test_stored_tensors_need_a_place(tmp_path):
    own = project(tmp_path)
    (own.root / "model/model.safetensors").write_bytes(header("layers.0.w", "vision.w"))
    (found,) = own.check(ENGINE.format(""), "a.py")
    assert messages([found]) == ["no place for vision.w"]
    assert [each for each in found.written if each.span.path.suffix == ".safetensors"] == []


def test_a_later_call_is_checked_against_the_one_engine_before_it(tmp_path):
    own, later = project(tmp_path), "acme.adapter(64)\n"
    assert messages(own.check(ENGINE.format("") + later, "a.py")) == ["rank 64 is above 16"]
    assert own.check(ENGINE.format(", rank=64") + later, "a.py") == ()
    assert own.check(ENGINE.format("") + ENGINE.format(", rank=64") + later, "a.py") == ()
    assert own.check(f"import acme\n{later}", "a.py") == ()


def test_an_unknown_architecture_names_the_releases_that_have_it(tmp_path):
    history = {"format": 1, "releases": ["1.2.0", "1.3.0", "1.4.0"], "flags": []}
    history |= {"other-flags": {}, "keywords": {}, "architectures": {"1.3.0 to 1.4.0": ["New"]}}
    entry = """+++
format = 1
code = "acme-architecture"
title = "Unknown architecture"
library = "acme"
kind = "invalid-value"
exception = "ValueError"
messages = ["is not supported"]
names-releases = true
+++
"""
    files = {"catalog/acme/releases.json": json.dumps(history), "catalog/acme/new.md": entry}
    own = project(tmp_path, model(architectures=["New"]) | files)
    for text, name in ((SERVE, "run.sh"), (ENGINE.format(""), "a.py")):
        assert ". Acme has New in 1.3.0 to 1.4.0." in own.check(text, name)[0].message


@pytest.mark.parametrize(
    ("mounts", "is_read"),
    [
        ('-v "$PWD/model:/m/a"', True),
        ("-v $(pwd)/model:/m/a:ro", True),
        ("-v .:/m/b -v ./model:/m/a", True),
        ("--mount type=bind,src=./model,dst=/m/a", True),
        ("", False),
        ("-v model:/m/a", False),
        ('-v "$OTHER/model:/m/a"', False),
        ("-v ./model:/m/ab", False),
        ("-v ./model:/m/a -v cache:/m", True),
    ],
)
def test_a_container_reads_the_folders_that_are_mounted(tmp_path, mounts, is_read):
    found = project(tmp_path).check(f"docker run {mounts} acme/server:1.2.0 /m/a --size 3")
    assert len(found) == is_read


@pytest.mark.parametrize(("volume", "is_read"), [(".:/m", True), ("${D:-.}:/m", False)])
def test_so_does_a_compose_service(tmp_path, volume, is_read):
    service = "image: acme/server:1.2.0\n    command: /m/model --size 3"
    text = f"services:\n  a:\n    {service}\n    volumes: ['{volume}']\n"
    assert len(project(tmp_path).check(text, "compose.yaml")) == is_read


@pytest.mark.parametrize(
    ("expression", "fails"),
    [
        ("N + 1", True),
        ("$N * ${N} - 1", True),
        ("(N + 5) / 2", True),
        ("N * 2", False),
        ("M + 1", False),
        ("N + 010 - 7", False),
        ("N++ + 1", False),
        ("(1 - N) / 2 + 4", False),
        ("N / 0", False),
    ],
)
def test_plain_shell_arithmetic_is_worked_out(tmp_path, expression, fails):
    assert len(project(tmp_path).check(f"N=2\n{SERVE} --size $(({expression}))")) == fails
