"""A node has one price. This divides it among its cores, memory and GPUs."""

from collections.abc import Mapping

from kuberoom.model.cluster import Node
from kuberoom.model.prices import PriceSettings
from kuberoom.model.resources import Resources
from kuberoom.quantity import GI

# Assumed where the settings give no rates.
_GIB_PER_CORE = 8
_CORES_PER_GPU = 30

Rates = Mapping[str, float]
"""Money an hour for one millicore, byte or device."""


def weights(size: Resources, settings: PriceSettings) -> dict[str, float]:
    """What one unit of each priced resource in `size` counts for."""
    core, gib = settings.core_hour or 0, settings.gib_hour or 0
    if not (core or gib):
        core, gib = 1, 1 / _GIB_PER_CORE
        gpu: float = _CORES_PER_GPU
    else:
        gpu = core * _CORES_PER_GPU if settings.gpu_hour is None else settings.gpu_hour
    gpus = {name: gpu for name in size if name.endswith("/gpu")}
    return {"cpu": core / 1000, "memory": gib / GI, **gpus}


def node_rates(node: Node, price: float, requested: Resources, settings: PriceSettings) -> Rates:
    """All that is allocatable costs `price`. Pods that request more than that share it."""
    parts = {n: each * node.size.amount(n) for n, each in weights(node.size, settings).items()}
    whole = sum(parts.values())
    offered = Resources.peak([node.allocatable, requested])
    return {
        name: price * part / whole / offered[name]
        for name, part in parts.items()
        if part > 0 and offered.amount(name) > 0
    }


def worth(requests: Resources, rates: Rates) -> float:
    return sum(rate * requests.amount(name) for name, rate in rates.items())
