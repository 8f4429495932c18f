"""The GPUs that Kubernetes, Compose and SkyPilot are asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from willraise.base.machines import AMD, NVIDIA, Wanted
from willraise.launch.formats.yaml_nodes import Node
from willraise.launch.gpus import ELSEWHERE, count_of

_RESOURCES = {"nvidia.com/gpu": NVIDIA, "amd.com/gpu": AMD}
_CARD_LABELS = (
    *("nvidia.com/gpu.product", "amd.com/gpu.product-name", "cloud.google.com/gke-accelerator"),
    *("karpenter.k8s.aws/instance-gpu-name", "k8s.amazonaws.com/accelerator", "accelerator"),
    *("gpu.nvidia.com/class", "gpu.nvidia.com/model", "skypilot.co/accelerator", "gpu", "gpu-type"),
)
_REQUIRED = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")


def of_container(container: Node, pod: Node | None) -> Wanted:
    """Its limit, and the card of the nodes that its pod may be put on."""
    amounts = _at(container, "resources", "requests") | _at(container, "resources", "limits")
    resource = next((name for name in _RESOURCES if name in amounts), None)
    names = set(_selected(pod)) if pod else set()
    count = count_of(amounts[resource].text) if resource else None
    name = next(iter(names)) if len(names) == 1 else None
    is_vague = len(names) > 1 or (resource is not None and count is None)
    return Wanted(count, name, _RESOURCES.get(resource or ""), is_vague)


def of_service(layers: Sequence[Node]) -> Wanted:
    """That of a Compose service, whose lists of devices add up."""
    reserved = (_at(each, "deploy", "resources", "reservations").get("devices") for each in layers)
    devices = [
        device
        for listing in reserved
        for device in (listing.items if listing else ())
        if any(each.text == "gpu" for each in device.listed("capabilities"))
    ]
    devices += (device for layer in layers for device in layer.listed("gpus"))
    if len(devices) != 1:
        return Wanted()
    listed = [each.word().value or "," for each in devices[0].listed("device_ids")]
    is_plain = not any("," in each or "$" in each or each == "all" for each in listed)
    count = len(listed) if listed and is_plain else count_of(devices[0].text_of("count"))
    return Wanted(count, vendor=NVIDIA if devices[0].text_of("driver") == "nvidia" else None)


def of_task(root: Node) -> Wanted:
    """That of a SkyPilot task. One that leaves a choice states nothing."""
    resources = root.under("resources")
    asked = resources.get("accelerators")
    if asked is None:
        return ELSEWHERE if "any_of" in resources or "ordered" in resources else Wanted()
    choices = [each.text for each in asked.items] if asked.is_list else [asked.text]
    choices = [f"{e.name}:{e.text or 1}".removesuffix(":null") for e in asked.entries] or choices
    if len(choices) != 1 or not choices[0] or "any_of" in resources or "ordered" in resources:
        return ELSEWHERE
    name, _, count = choices[0].partition(":")
    return Wanted(count_of(count.partition(":")[0] or "1"), name, is_elsewhere=True)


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
