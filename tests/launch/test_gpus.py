"""What each tool's notation says of the GPUs that a command gets."""

import pytest

from support.commands import all_commands
from willraise.base.documents import Language
from willraise.base.machines import AMD, NVIDIA, Wanted
from willraise.launch.gpus import ELSEWHERE

SERVE = "acme serve m"


def wanted(text: str, language: Language = Language.SHELL) -> Wanted:
    (command,) = all_commands(text, language)
    return command.gpus


def job(options: str, command: str = SERVE) -> str:
    header = "".join(f"#SBATCH {each}\n" for each in options.split(";"))
    return f"#!/bin/bash\n# A job.\n\n{header}{command}\n"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--gres=gpu:4  # on each node;--nodes=2", Wanted(4)),
        ("--gres gpu:a100:2,scratch:10G", Wanted(2, "a100")),
        ("--gres=gpu", Wanted(1)),
        ("--gres=gpu:h100", Wanted(1, "h100")),
        ("--gres=gpu:1;--gres=gpu:2", Wanted(2)),
        ("-N 2 -G8", Wanted(8)),
        ("--gpus=h100:8", Wanted(8, "h100")),
        ("--gpus-per-node=4;--gpus=8", Wanted(4)),
        ("--gpus=8;--gres=gpu:2", Wanted(8)),
        ("--gpus-per-task=2;--ntasks-per-node=2;-n 8", Wanted(4)),
        ("--gpus-per-task=a100:2", Wanted(None, "a100", is_elsewhere=True)),
        ("--gres=gpu:2;--exclusive", ELSEWHERE),
        ("--gres=gpu:2;--exclusive=user", Wanted(2)),
        ("--gres=gpu:a100:1,gpu:v100:1", ELSEWHERE),
        ("--gres=gpu:$N", ELSEWHERE),
        ("--gres=gpu:{{ count }}", ELSEWHERE),
        ("--gres=gpu:NUM_GPUS", ELSEWHERE),
        ("--gres=shard:2", ELSEWHERE),
        ("--gres=gpu:1;hetjob;--gres=gpu:8", ELSEWHERE),
        ("--gres=scratch:10G;--time=1:00:00", Wanted()),
    ],
)
def test_a_job_header(options: str, expected: Wanted) -> None:
    assert wanted(job(options)) == expected


@pytest.mark.parametrize("lines", ["##SBATCH -G 1", "# SBATCH -G 1", "set -e\n#SBATCH -G 1"])
def test_what_slurm_passes_over(lines: str) -> None:
    assert wanted(f"{lines}\n{SERVE}\n") == Wanted()


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"srun {SERVE}", Wanted(4, "a100")),
        (f"srun --gres=gpu:2 bash -c '{SERVE}'", Wanted(2, "a100")),
        (f"srun --gpus-per-task=1 {SERVE}", Wanted(4, "a100")),
        (f"apptainer exec --nv image.sif {SERVE}", Wanted(4, "a100")),
        (f"sbatch -G 8 --wrap '{SERVE}'", Wanted(8)),
        ("docker run --gpus all acme/server m", Wanted(None, "a100", NVIDIA, True)),
        (f"docker exec box {SERVE}", Wanted(None, "a100", None, True)),
        (f"ssh node {SERVE}", ELSEWHERE),
        (f"ray job submit -- {SERVE}", ELSEWHERE),
    ],
)
def test_a_command_in_a_job(command: str, expected: Wanted) -> None:
    assert wanted(job("--gres=gpu:a100:4", command)) == expected


def test_slurm_sets_the_visible_devices_itself() -> None:
    (command,) = all_commands(f"CUDA_VISIBLE_DEVICES=0 A=1 srun --gres=gpu:4 {SERVE}")
    assert (command.gpus, list(command.environment)) == (Wanted(4), ["A"])


@pytest.mark.parametrize(
    ("options", "count", "vendor"),
    [
        ("--gpus 2", 2, NVIDIA),
        ("--gpus=count=2,capabilities=compute", 2, NVIDIA),
        ("""--gpus '"device=0,1,5"'""", 3, NVIDIA),
        ("""--gpus '"device=0,1","capabilities=compute,utility"'""", 2, NVIDIA),
        ("--gpus device=GPU-3a23c669-1f69", 1, NVIDIA),
        ("--gpus device=0 --gpus device=1", 2, NVIDIA),
        ("--device nvidia.com/gpu=0 --device nvidia.com/gpu=1", 2, NVIDIA),
        ("--gpus all", None, NVIDIA),
        ("--gpus 1 --device nvidia.com/gpu=all", None, NVIDIA),
        ('--gpus "device=0,$MORE"', None, NVIDIA),
        ("--gpus device=0:1", None, NVIDIA),
        ("--gpus 1 --privileged", None, NVIDIA),
        ("--gpus 1 -e NVIDIA_VISIBLE_DEVICES=all", None, NVIDIA),
        ("--device=/dev/kfd --device=/dev/dri --gpus 1", None, AMD),
        ("--rm", None, None),
    ],
)
def test_a_container(options: str, count: int | None, vendor: str | None) -> None:
    assert wanted(f"docker run {options} acme/server m") == Wanted(count, vendor=vendor)


def reserving(device: str) -> str:
    devices = f"[{{capabilities: [gpu], {device}}}]"
    return f"deploy: {{resources: {{reservations: {{devices: {devices} }} }} }}"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (reserving("driver: nvidia, count: 2"), Wanted(2, vendor=NVIDIA)),
        (reserving("device_ids: ['0', '3']"), Wanted(2)),
        (reserving("device_ids: ['0,1,2']"), Wanted(3)),
        (reserving("driver: nvidia"), Wanted(vendor=NVIDIA)),
        (reserving("count: all"), Wanted()),
        (reserving("count: '${N:-1}'"), Wanted()),
        (reserving("device_ids: ['${IDS:-0}']"), Wanted()),
        (reserving("driver: cdi, device_ids: [nvidia.com/gpu=all]"), Wanted()),
        (reserving("count: 1") + ", privileged: true", Wanted()),
        (reserving("count: 1") + ", environment: [NVIDIA_VISIBLE_DEVICES=all]", Wanted()),
        ("gpus: [{driver: nvidia, count: 2}]", Wanted(2, vendor=NVIDIA)),
        ("gpus: all", Wanted()),
        ("devices: [/dev/kfd, /dev/dri]", Wanted(vendor=AMD)),
    ],
)
def test_a_compose_service(fields: str, expected: Wanted) -> None:
    text = f"services:\n  a: {{image: acme/server, command: m, {fields} }}\n"
    assert wanted(text, Language.YAML) == expected


TWO = "resources: {limits: {nvidia.com/gpu: 2} }"


def affinity(*terms: str) -> str:
    listed = ", ".join(f"{{matchExpressions: [{{operator: In, {each} }}] }}" for each in terms)
    required = f"requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{listed}] }}"
    return f"affinity: {{nodeAffinity: {{{required} }} }}"


@pytest.mark.parametrize(
    ("container", "pod", "expected"),
    [
        (TWO, "", Wanted(2, None, NVIDIA)),
        ("resources: {requests: {amd.com/gpu: '8'} }", "", Wanted(8, None, AMD)),
        (TWO, "nodeSelector: {nvidia.com/gpu.product: Tesla-T4}", Wanted(2, "Tesla-T4", NVIDIA)),
        (TWO, affinity("key: accelerator, values: [l4]"), Wanted(2, "l4", NVIDIA)),
        (TWO, affinity("key: accelerator, values: [l4, t4]"), Wanted(2, None, NVIDIA, True)),
        (
            TWO,
            affinity("key: accelerator, values: [t4]", "key: zone, values: [a]"),
            Wanted(2, None, NVIDIA, True),
        ),
        (
            TWO,
            "nodeSelector: {node.kubernetes.io/instance-type: p5}",
            Wanted(2, None, NVIDIA, True),
        ),
        (TWO + ", securityContext: {privileged: true}", "", Wanted(None, None, NVIDIA, True)),
        (TWO + ", securityContext: {privileged: false}", "", Wanted(2, None, NVIDIA)),
        (TWO + ", env: [{name: NVIDIA_VISIBLE_DEVICES}]", "", Wanted(None, None, NVIDIA, True)),
        (TWO.replace("2", "'{{ .Values.n }}'"), "", Wanted(None, None, NVIDIA, True)),
        ("resources: {limits: {nvidia.com/mig-1g.10gb: 1} }", "", ELSEWHERE),
        ("resources: {limits: {nvidia.com/gpu.shared: 1} }", "", ELSEWHERE),
        ("resources: {limits: {google.com/tpu: 4} }", "", ELSEWHERE),
        ("resources: {claims: [{name: gpus}] }", "", ELSEWHERE),
        ("resources: {limits: {cpu: 2} }", "", Wanted()),
    ],
)
def test_a_pod(container: str, pod: str, expected: Wanted) -> None:
    containers = f"containers: [{{image: acme/server, args: [m], {container} }}]"
    assert wanted(f"kind: Pod\nspec:\n  {containers}\n  {pod}\n", Language.YAML) == expected


@pytest.mark.parametrize(
    ("resources", "count", "name"),
    [
        ("accelerators: A100-80GB:4", 4, "A100-80GB"),
        ("accelerators: L4", 1, "L4"),
        ("accelerators: {H100: 8}", 8, "H100"),
        ("accelerators: {A100:4, H100:2}", 4, None),
        ("accelerators: [L4, 'L4:2']", 2, "L4"),
        ("any_of: [{accelerators: 'T4:1'}, {accelerators: 'L4:8'}]", 8, None),
        ("accelerators: L4:2\n  ordered: [{infra: aws}, {infra: gcp}]", 2, "L4"),
        ("any_of: [{accelerators: 'T4:1'}, {instance_type: p5.48xlarge}]", None, None),
        ("accelerators: L4:0.5", None, "L4"),
        ("accelerators: ${GPUS}", None, None),
        ("accelerators: tpu-v6e-8", None, None),
        ("instance_type: p5.48xlarge", None, None),
    ],
)
def test_each_node_of_a_skypilot_task(resources: str, count: int | None, name: str | None) -> None:
    text = f"num_nodes: 2\nresources:\n  {resources}\nrun: {SERVE}\n"
    assert wanted(text, Language.YAML) == Wanted(count, name, is_elsewhere=True)
