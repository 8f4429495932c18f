"""The GPUs that Kubernetes, Compose and SkyPilot are asked for."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from willraise.base.machines import AMD, NVIDIA, Wanted
from willraise.launch.formats.yaml_nodes import Node
from willraise.launch.gpus import (
    AMD_DEVICE,
    CONTAINER_VARIABLE,
    ELSEWHERE,
    NVIDIA_DEVICE,
    count_of,
    count_of_devices,
    of_card,
)

_RESOURCES = {"nvidia.com/gpu": NVIDIA, "amd.com/gpu": AMD}
_CARD_LABELS = (
    *("nvidia.com/gpu.product", "amd.com/gpu.product-name", "cloud.google.com/gke-accelerator"),
    *("karpenter.k8s.aws/instance-gpu-name", "k8s.amazonaws.com/accelerator", "accelerator"),
    *("gpu.nvidia.com/class", "gpu.nvidia.com/model", "skypilot.co/accelerator", "gpu", "gpu-type"),
)
_HARDWARE_LABEL = re.compile(r"instance-(?:type|family)|gpu\.(?:family|memory|compute)")
_NO_GPU = re.compile(r"tpu|inferentia|trainium|gaudi", re.IGNORECASE)
_REQUIRED = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")


def of_container(container: Node, pod: Node | None) -> Wanted:
    """Its limit, and the card of the nodes that its pod may be put on."""
    amounts = _at(container, "resources", "requests") | _at(container, "resources", "limits")
    resource = next((name for name in _RESOURCES if name in amounts), None)
    names = set(_selected(pod)) if pod else set()
    name = next(iter(names)) if len(names) == 1 else None
    is_unbound = _may_be_true(container.under("securityContext").get("privileged")) or any(
        each.text_of("name") == CONTAINER_VARIABLE for each in container.listed("env")
    )
    count = count_of(amounts[resource].text) if resource and not is_unbound else None
    # A slice of a GPU, or another kind of accelerator, is a resource with a vendor's prefix.
    has_devices = "claims" in container.under("resources") or any("/" in each for each in amounts)
    labels = pod.under("nodeSelector") if pod else {}
    picks_nodes = len(names) > 1 or any(map(_HARDWARE_LABEL.search, labels))
    is_vague = picks_nodes or (has_devices and count is None)
    return Wanted(count, name, _RESOURCES.get(resource or ""), is_vague)


def of_service(layers: Sequence[Node]) -> Wanted:
    """That of a Compose service, whose lists of devices add up."""
    files = [e.text or e.text_of("source") or "" for each in layers for e in each.listed("devices")]
    if any(each.startswith(AMD_DEVICE) for each in files):
        return Wanted(vendor=AMD)
    reserved = (_at(each, "deploy", "resources", "reservations").get("devices") for each in layers)
    devices = [
        device
        for listing in reserved
        for device in (listing.items if listing else ())
        if device.text_of("driver") == "nvidia"
        or any(each.text == "gpu" for each in device.listed("capabilities"))
    ]
    devices += (device for layer in layers for device in layer.listed("gpus"))
    if len(devices) != 1:
        return Wanted()
    listed = [each.text or "" for each in devices[0].listed("device_ids")]
    count = count_of_devices(listed) if listed else count_of(devices[0].text_of("count"))
    has_more = any(map(_is_unbound, layers)) or any(NVIDIA_DEVICE in each for each in files)
    vendor = NVIDIA if devices[0].text_of("driver") == "nvidia" else None
    return Wanted(None if has_more else count, vendor=vendor)


def of_task(root: Node) -> Wanted:
    """That of each node of a SkyPilot task. A choice states its largest count, and no card."""
    resources = root.under("resources")
    listings = (resources[key] for key in ("any_of", "ordered") if key in resources)
    ways = [resources | each.fields for listing in listings for each in listing.items]
    asked = [each.get("accelerators") for each in ways or [resources]]
    if not any(asked):
        return ELSEWHERE if ways or "instance_type" in resources else Wanted()
    texts = [text for each in asked for text in (_accelerators(each) if each else [""])]
    choices = [Wanted() if _NO_GPU.match(text) else of_card(text) for text in texts]
    counts, names = [each.gpus or 0 for each in choices], {each.name for each in choices}
    count = max(counts) if all(counts) else None
    return Wanted(count, names.pop() if len(names) == 1 else None, is_elsewhere=True)


def _accelerators(node: Node) -> list[str]:
    """Each choice of `A100:8`, `[A100:8, L4]`, `{A100:8, L4}` or `{A100: 8}`."""
    pairs = [f"{e.name}" if e.is_null else f"{e.name}:{e.text}" for e in node.entries]
    return pairs or [each.text or "" for each in node.items or [node]]


def _is_unbound(service: Node) -> bool:
    """Whether it may see GPUs that it hasn't reserved."""
    listed = ((each.text or "").partition("=")[0] for each in service.listed("environment"))
    variables = {*listed, *service.under("environment")}
    return _may_be_true(service.fields.get("privileged")) or CONTAINER_VARIABLE in variables


def _may_be_true(flag: Node | None) -> bool:
    return flag is not None and (flag.text or "").lower() != "false"


def _selected(pod: Node) -> Iterator[str]:
    for label, value in pod.under("nodeSelector").items():
        if label in _CARD_LABELS and value.text and value.text not in ("true", "on"):
            yield value.text
    terms = _at(pod, *_REQUIRED).get("nodeSelectorTerms")
    for term in terms.items if terms else ():
        tests = (
            each for each in term.listed("matchExpressions") if each.text_of("operator") == "In"
        )
        own = [each for each in tests if each.text_of("key") in _CARD_LABELS]
        yield from (value.text or "" for each in own for value in each.listed("values"))
        # Terms are alternatives, so one that names no card allows any.
        yield from [""] * (not own and len(terms.items if terms else ()) > 1)


def _at(node: Node, *keys: str) -> dict[str, Node]:
    fields = node.fields
    for key in keys:
        fields = fields[key].fields if key in fields else {}
    return fields
