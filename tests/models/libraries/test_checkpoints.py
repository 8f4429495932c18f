"""What a library sees of a checkpoint on disk, with a small stand-in for transformers."""

import json
import logging
import os
import sys
import textwrap

import pytest

from support.launches import Project
from support.snippets import no_internal_failure
from willraise.analysis.workspace import Workspace
from willraise.base.documents import Document
from willraise.project.settings import Settings

LIBRARIES = {
    "transformers/__init__.py": "",
    "transformers/configuration_utils.py": """
        class PreTrainedConfig:
            model_type: str = ""
            architectures: list | None = None
            def __post_init__(self, **kwargs):
                self._name_or_path = ""
    """,
    "transformers/models/auto/configuration_auto.py": 'NAMES = [("tiny", "TinyConfig")]',
    "transformers/models/tiny/configuration_tiny.py": """
        from ...configuration_utils import PreTrainedConfig
        class TinyConfig(PreTrainedConfig):
            model_type = "tiny"
            attribute_map = {"num_attention_heads": "n_head"}
            n_head: int = 4
            n_positions: int = 512
            kv_heads: int | None = None
            def __post_init__(self, **kwargs):
                if self.kv_heads is None:
                    self.kv_heads = self.n_head
                super().__post_init__(**kwargs)
    """,
    "serving.py": """
        import json, os
        from safetensors import safe_open
        from transformers import AutoConfig, GenerationConfig
        def split(model, parts, name="num_attention_heads"):
            heads = getattr(AutoConfig.from_pretrained(model), name, 1)
            if heads % parts:
                raise ValueError(f"{heads} can't be split in {parts}")
        def load(model, trust):
            AutoConfig.from_pretrained(model, trust_remote_code=trust)
        def need(model, name):
            if not os.path.isfile(os.path.join(model, name)):
                raise FileNotFoundError(name)
        def sample(model, top_k):
            if top_k > GenerationConfig.from_pretrained(model).top_k:
                raise ValueError("too many")
        def shard(path, parts):
            with safe_open(path, "pt") as file:
                if file.get_slice("weight").get_shape()[0] % parts:
                    raise ValueError("uneven")
    """,
}
TINY = '{\n  "model_type": "tiny",\n  "n_head": 12\n}\n'


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Checks one call of the library, in a project with these files."""
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))

    def run(call, files):
        placed = {f"site/{name}": textwrap.dedent(text) for name, text in LIBRARIES.items()}
        for name, content in (placed | {f"project/{k}": v for k, v in files.items()}).items():
            path = tmp_path / os.path.normpath(name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        settings = Settings(
            python=sys.executable, extra_search_paths=(tmp_path / "site",), cache=False
        )
        root = tmp_path / "project"
        root.mkdir(exist_ok=True)
        document = Document(root / "main.py", f"from serving import *\n{call}\n")
        with no_internal_failure():
            return Workspace(root, settings).check(document, fixes=False).findings

    return run


def test_a_conflict_is_a_warning_that_quotes_the_file(check):
    (finding,) = check('split("./model", 8)', {"model/config.json": TINY})
    assert finding.severity == "warning"
    assert finding.message == (
        "12 can't be split in 8 (config.json line 3 has 12)"
        " (assuming that the checkpoint on disk is the one used)"
    )
    assert (finding.span.line, finding.span.column) == (2, 18)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("n_head", 6, 8), ("kv_heads", 6, 8), ("n_positions", 256, 3), ("not_in_the_class", 1, 2)],
)
def test_the_installed_class_fills_in_the_rest(check, name, good, bad):
    files = {"model/config.json": TINY}
    assert not check(f'split("./model", {good}, "{name}")', files)
    assert check(f'split("./model", {bad}, "{name}")', files)


def test_an_unknown_class_has_the_files_values_and_perhaps_more(check):
    files = {"model/config.json": TINY.replace("tiny", "custom")}
    assert check('split("./model", 8, "n_head")', files)
    assert not check('split("./model", 8, "n_positions")', files)


def test_an_absent_folder_is_unknown(check):
    assert not check('split("./model", 7)\nneed("./model", "vocab.txt")', {})


def test_a_checkpoint_can_lack_a_file_but_another_folder_cannot(check):
    files = {"model/config.json": TINY, "data/config.json": '{"rows": 3}'}
    assert check('need("./model", "vocab.txt")', files)
    assert not check('need("./model", "config.json")\nneed("./data", "vocab.txt")', files)


def test_a_file_that_the_program_writes_is_unknown(check):
    call = 'open("model/vocab.txt", "w").close()\nneed("./model", "vocab.txt")'
    assert not check(call, {"model/config.json": TINY})


@pytest.mark.parametrize(
    "content",
    [TINY[:-3], TINY + " " * 2_000_000, TINY.encode() + b"\xff"],
    ids=["cut", "huge", "binary"],
)
def test_a_bad_file_is_unknown_and_logged(check, caplog, content):
    with caplog.at_level(logging.INFO, "willraise"):
        assert not check('split("./model", 8)', {"model/config.json": content})
    assert "config.json is taken as unknown" in caplog.text


def test_deep_nesting_is_unknown(check):
    assert not check('split("./model", 8)', {"model/config.json": "[" * 100_000})


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(
    "target", [None, "/dev/zero", "config.json"], ids=["pipe", "device", "loop"]
)
def test_a_config_json_that_is_no_file_is_not_opened(check, tmp_path, target):
    path = tmp_path / "project/model/config.json"
    path.parent.mkdir(parents=True)
    if target is None:
        os.mkfifo(path)
    else:
        path.symlink_to(target)
    assert not check('split("./model", 8)\nopen("model/config.json").read()', {})


def test_a_model_id_is_found_in_the_cache(check):
    folder, commit = "../hub/models--acme--tiny", "a1" * 20
    files = {f"{folder}/refs/main": commit, f"{folder}/snapshots/{commit}/config.json": TINY}
    (finding,) = check('split("acme/tiny", 8)\nsplit("acme/other", 8)', files)
    assert "Hugging Face cache" in finding.message


NEEDY = """
    import os
    from huggingface_hub import try_to_load_from_cache
    from transformers import GenerationConfig
    NAME = "generation_config.json"
    def exists(model, _):
        assert os.path.isfile(os.path.join(model, NAME))
    def cached(model, _):
        assert isinstance(try_to_load_from_cache(model, NAME), str)
    def loads(model, beams):
        try:
            most = GenerationConfig.from_pretrained(model).num_beams
        except OSError:
            most = 1
        assert beams <= most
    def listed(model, _):
        assert NAME in os.listdir(model)
"""


@pytest.mark.parametrize("call", ["exists", "cached", "loads", "listed"])
@pytest.mark.parametrize(
    ("record", "is_absent"),
    [
        ({}, False),
        ({".no_exist/{}/generation_config.json": ""}, True),
        ({".no_exist/other/generation_config.json": ""}, False),
        ({"trees/{}.json": '{"format_version": 1, "files": {"config.json": {}}}'}, True),
        (
            {"trees/{}.json": '{"format_version": 1, "files": {"generation_config.json": {}}}'},
            False,
        ),
        ({"trees/{}.json": "["}, False),
    ],
)
def test_a_file_is_absent_from_a_cached_model_only_if_the_cache_says_so(
    check, call, record, is_absent
):
    commit = "a1" * 20
    cached = {"refs/main": commit, "snapshots/{}/config.json": TINY, **record}
    files = {f"../hub/models--acme--tiny/{k.format(commit)}": text for k, text in cached.items()}
    files["../site/needy.py"] = textwrap.dedent(NEEDY)
    found = check(f'import needy; needy.{call}("acme/tiny", 2)', files)
    assert len(found) == (is_absent and call != "listed")


def test_the_generation_settings(check):
    files = {"model/config.json": TINY, "model/generation_config.json": '{"top_k": 20}'}
    (finding,) = check('sample("./model", 20)\nsample("./model", 21)', files)
    assert finding.span.line == 3


def test_a_tensors_shape_comes_from_the_header(check):
    header = json.dumps({"weight": {"dtype": "F16", "shape": [6, 2]}}).encode()
    weights = len(header).to_bytes(8, "little") + header + bytes(2_000_000)
    files = {
        "model/config.json": TINY,
        "model/a.safetensors": weights,
        "model/b.safetensors": b"\xff" * 9,
    }
    tries = (("a", 3), ("b", 4), ("a", 4))
    calls = "\n".join(f'shard("model/{name}.safetensors", {parts})' for name, parts in tries)
    assert [finding.span.line for finding in check(calls, files)] == [4]


REFUSING = {
    "../site/transformers/models/auto/configuration_auto.py": textwrap.dedent("""
        NAMES = [("tiny", "TinyConfig")]
        def load(pretrained_model_name_or_path, config_dict):
            if "model_type" in config_dict:
                raise ValueError(
                    f"{config_dict['model_type']}: does not recognize this architecture"
                )
            raise ValueError(f"{pretrained_model_name_or_path}: Should have a `model_type` key")
    """),
    "../site/transformers/dynamic_module_utils.py": textwrap.dedent("""
        def resolve(model_name):
            raise ValueError(f"{model_name}: pass `trust_remote_code=True`")
    """),
}
CUSTOM = {**REFUSING, "model/config.json": TINY.replace("tiny", "custom")}


def test_a_model_type_with_no_class_is_refused_in_the_installed_words(check):
    (finding,) = check('split("./model", 1)', CUSTOM)
    assert finding.message.startswith("custom: does not recognize this architecture")
    assert "no plugin registers 'custom'" in finding.assumptions
    assert finding.site.path.name == "configuration_auto.py"
    assert not check('split("./model", 1)', {**REFUSING, "model/config.json": TINY})


@pytest.mark.parametrize(
    "before",
    ["import my_models", "AutoConfig.register(input(), object)", 'class C: model_type = "custom"'],
)
def test_a_model_type_that_may_be_registered_is_not_refused(check, before):
    assert not check(f'{before}\nsplit("./model", 1)', CUSTOM)


@pytest.mark.parametrize(
    "files", [{"model/config.json": '{"architectures": []}'}, {"model/adapter_config.json": "{}"}]
)
def test_a_checkpoint_with_no_model_type_is_refused(check, files):
    (finding,) = check('split("./model", 1)', REFUSING | files)
    assert finding.message.startswith("./model: Should have a `model_type` key")


def test_a_folder_that_the_program_completes_is_unknown(check):
    call = 'def merge(model): model.save_pretrained("./model")\nsplit("./model", 1)'
    assert not check(call, {**REFUSING, "model/adapter_config.json": "{}"})


def test_remote_code_is_refused_only_if_it_is_not_trusted(check):
    remote = '{"model_type": "custom", "auto_map": {"AutoConfig": "code.Config"}}'
    calls = (f'load("./model", {trust})' for trust in (True, None, False))
    (finding,) = check("\n".join(calls), {**REFUSING, "model/config.json": remote})
    assert finding.span.line == 4


def test_a_class_can_hand_the_files_values_to_a_section_by_its_signature(check):
    source = """
        import inspect
        from huggingface_hub.dataclasses import strict
        from ...configuration_utils import PreTrainedConfig
        @strict
        class Text(PreTrainedConfig):
            n_head: int = 4
        class TinyConfig(PreTrainedConfig):
            def __post_init__(self, **kwargs):
                names = inspect.signature(Text.__init__).parameters
                self.text_config = Text(**{k: kwargs.pop(k) for k in names if k in kwargs})
                self.heads = self.text_config.n_head
                super().__post_init__(**kwargs)
    """
    path = "../site/transformers/models/tiny/configuration_tiny.py"
    files = {path: textwrap.dedent(source), "model/config.json": TINY}
    (finding,) = check('split("./model", 6, "heads")\nsplit("./model", 8, "heads")', files)
    assert finding.message.startswith("12 can't be split in 8")


def test_a_checkpoints_dtype_is_compared_with_torchs(check):
    library = """
        import torch
        from transformers import AutoConfig
        def need(model, name):
            wanted = {"half": torch.half, "brain": torch.bfloat16}[name]
            if AutoConfig.from_pretrained(model).dtype != wanted:
                raise ValueError(f"not {wanted}")
    """
    files = {
        "../site/kinds.py": textwrap.dedent(library),
        "model/config.json": '{"model_type": "tiny", "dtype": "float16"}',
    }
    call = 'import kinds\nkinds.need("./model", "half")\nkinds.need("./model", "brain")'
    (finding,) = check(call, files)
    assert (finding.span.line, finding.message[:18]) == (4, "not torch.bfloat16")


def test_a_catalog_can_say_that_an_unknown_method_changes_nothing(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/pots.py").write_text(
        "def fill(device, cups):\n    if device.clamp(cups) > 4:\n        raise OSError\n"
    )
    (tmp_path / "entries").mkdir()
    (tmp_path / "entries/assumptions.toml").write_text(
        'package = "pots"\n[[unchanged]]\nmethods = ["clamp"]\nassuming = "no device clamps"\n'
    )
    (tmp_path / "project").mkdir()
    text = "import pots\ndef main(device):\n    pots.fill(device, 5)\n"

    def assumptions(*catalogs):
        settings = Settings(
            python=sys.executable,
            extra_search_paths=(tmp_path / "site",),
            catalog_paths=catalogs,
            cache=False,
        )
        workspace = Workspace(tmp_path / "project", settings)
        found = workspace.check(Document(tmp_path / "project/main.py", text), fixes=False)
        return [finding.assumptions for finding in found.findings]

    assert assumptions() == []
    assert assumptions(tmp_path / "entries") == [("no device clamps",)]


def test_the_installed_check_of_rope_scaling_is_run(check):
    mixin = """
        class RotaryEmbeddingConfigMixin:
            def validate_rope(self):
                if "factor" not in self.rope_parameters:
                    raise KeyError("no factor")
    """
    base = textwrap.dedent(LIBRARIES["transformers/configuration_utils.py"])
    library = {
        "../site/transformers/modeling_rope_utils.py": textwrap.dedent(mixin),
        "../site/transformers/configuration_utils.py": f"{base}# RotaryEmbeddingConfigMixin\n",
    }

    def found(**parameters):
        config = json.dumps({"model_type": "tiny", "rope_parameters": parameters})
        findings = check('split("./model", 1)', {**library, "model/config.json": config})
        return [finding.exception for finding in findings]

    assert found(rope_type="yarn") == ["KeyError"]
    assert found(rope_type="yarn", factor=2) == found(rope_type="default") == []


def test_a_class_that_a_library_leaves_unfollowed_may_be_the_configurations(tmp_path):
    library = (
        "from transformers import AutoConfig, TinyConfig\n"
        "def load(model, parts):\n"
        "    config = AutoConfig.from_pretrained(model)\n"
        "    if not isinstance(config, TinyConfig):\n"
        "        raise ValueError(f'unsupported: {model}')\n"
        "    if config.n_head % parts:\n"
        "        raise ValueError('uneven')\n"
    )
    files = {f"site/{name}": textwrap.dedent(text) for name, text in LIBRARIES.items()}
    files["site/acme/loading.py"], files["project/model/config.json"] = library, TINY
    files["catalog/assumptions.toml"] = 'package = "acme"\nunfollowed = ["transformers"]\n'
    own, text = Project(tmp_path, files), "from acme.loading import load\nload('model', {})\n"
    assert own.check(text.format(4), "a.py") == ()
    assert own.check(text.format(5), "a.py")[0].message.startswith("uneven")
