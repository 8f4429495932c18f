"""How vLLM loads a LoRA adapter. willraise evaluates this file, and never runs it."""

# ruff: noqa: F821

from types import SimpleNamespace

RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
PASSED_OVER = (".experts", "mtp.", "base_layer")
SAME_NAMES = "the model's modules have the names that transformers gives them"


def check(worker, folder, max_lora_rank, model_type):
    if not on_disk(f"{folder}/adapter_config.json"):
        return
    helper = need("vllm.lora.peft_helper.PEFTHelper").from_local_dir(folder, None)
    if worker and surely(helper.r > max_lora_rank):
        worker.offer(max_lora_rank=[rank for rank in RANKS if rank >= helper.r][:1])
    helper.validate_legal(SimpleNamespace(max_lora_rank=max_lora_rank))
    if worker:
        worker.offer()
    if surely(model_type and maybe(f"transformers.models.{model_type}")):
        check_targets(folder, model_type, helper.modules_to_save or ())


def check_targets(folder, model_type, saved):
    """A module can't be there if the model's source doesn't have its name at all."""
    parse = need("vllm.lora.utils.parse_fine_tuned_lora_name")
    names = tensor_names(folder, "adapter_model", -3, None)
    names = [name for name in names if not any(part in name for part in PASSED_OVER)]
    targets = [parse(name)[0].rpartition(".")[2] for name in names if ".lora_A." in name]
    source = f"transformers.models.{model_type}"
    absent = [name for name in targets if name not in saved and modules_naming(source, name) == []]
    if absent and assuming(SAME_NAMES):
        raise ValueError(
            f"While loading LoRA, expected target modules in a {model_type} model but received"
            f" {absent}"
        )
