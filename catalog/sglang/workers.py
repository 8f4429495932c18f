"""What SGLang's first scheduler does before it computes. willraise evaluates this file only."""

# ruff: noqa: F821

GIB = 2**30


class OutOfMemoryError(RuntimeError):
    pass


def start(worker, server_args):
    view = maybe("sglang.srt.arg_groups.overrides.resolving_view")
    settings = view(server_args) if view else server_args
    if machine().count and surely(not getattr(settings, "use_ray", False)):
        find_gpus(worker, settings, machine().count)
    is_own = surely(settings.model_impl in ("auto", "sglang"))
    if not (is_own and on_disk(f"{settings.model_path}/config.json")):
        return
    config_of = maybe("sglang.srt.arg_groups.model_override_base.model_config_of")
    config = config_of(server_args) if config_of else server_args.get_model_config()
    if not surely(config.hf_config.model_type != "ordinary"):
        return
    cls = beside("classes").class_of(config)
    heads, size = getattr(config.hf_text_config, "num_attention_heads", 0), settings.tp_size
    worker.offer(tp_size=[n for n in range(size - 1, 0, -1) if heads % n == 0][:4])
    model = beside("layers").build(worker, settings, config, cls)
    check = maybe(
        "sglang.srt.model_executor.model_runner_components.moe_ep_setup"
        ".check_quantized_moe_compatibility"
    )
    if check and hasattr(config.hf_config, "quantization_config"):
        sizes = {"moe_ep_size": settings.ep_size, "moe_dp_size": settings.moe_dp_size}
        check(model_config=config, tp_size=size, **sizes)
    if machine().memory:
        check_memory(worker, settings, model)


def find_gpus(worker, settings, count):
    """Each rank on a node takes the GPU of its number."""
    copies = 1 if getattr(settings, "enable_dp_attention", False) else settings.dp_size
    ranks = settings.tp_size * settings.pp_size // settings.nnodes * copies
    last = settings.base_gpu_id + ranks - 1
    worker.offer(
        dp_size=[count // settings.tp_size or None] if copies > 1 else [],
        tp_size=[count * settings.nnodes // copies // settings.pp_size or None],
    )
    if last >= count:
        raise RuntimeError(
            f"CUDA error: invalid device ordinal ({ranks} ranks on this node need GPU {last},"
            f" and the last is {count - 1})"
        )
    worker.offer()


def check_memory(worker, settings, model):
    """SGLang starts with any room for its KV cache, so only the weights count."""
    is_plain = surely(settings.offload_group_size <= 0 and not settings.kt_weight_path)
    offloaded = settings.cpu_offload_gb * GIB if is_plain else unknown()
    total = worker.add_up(model, settings.mem_fraction_static, 0, offloaded)
    if total is None:
        return
    size, most = settings.tp_size, (machine().count or 8) * settings.nnodes
    worker.offer(tp_size=[size * n for n in (2, 4, 8) if size * n <= most])
    if not total.fits_the_card:
        raise OutOfMemoryError(f"Out of GPU memory: {total.text}")
    if not total.weights_fit:
        raise ValueError(f"Loaded weights leave no GPU memory for the KV cache: {total.text}")
