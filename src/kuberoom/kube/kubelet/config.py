"""The kubelet settings that decide allocatable, and the order in which the kubelet loads them."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec import Struct, field

from kuberoom.model.report import Basis

HEADER = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
MEMORY_SIGNAL = "memory.available"
DISK_SIGNAL = "nodefs.available"
DEFAULT_MAX_PODS = 110
DEFAULT_EVICTION_HARD = {
    MEMORY_SIGNAL: "100Mi",
    DISK_SIGNAL: "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}
RESERVING_MAPS = ("kubeReserved", "systemReserved", "evictionHard")

Values = Mapping[str, Any]
"""Fields of a KubeletConfiguration, under the kubelet's own names."""


class NumaReservation(Struct, frozen=True):
    limits: dict[str, str | int | float] = {}


class KubeletConfig(Struct, frozen=True, rename="camel"):
    """What the kubelet ends up with. Quantities stay text, since a threshold may be a share."""

    kube_reserved: dict[str, str] = {}
    system_reserved: dict[str, str] = {}
    eviction_hard: dict[str, str] = {}
    eviction_soft: dict[str, str] = {}
    eviction_soft_grace_period: dict[str, str] = {}
    merge_default_eviction_settings: bool = False
    reserved_system_cpus: str = field(default="", name="reservedSystemCPUs")
    reserved_memory: tuple[NumaReservation, ...] = ()
    max_pods: int = DEFAULT_MAX_PODS
    pods_per_core: int = 0
    enforce_node_allocatable: tuple[str, ...] = ("pods",)
    kube_reserved_cgroup: str = ""
    system_reserved_cgroup: str = ""
    cgroups_per_qos: bool = field(default=True, name="cgroupsPerQOS")
    cgroup_root: str = ""
    cgroup_driver: str = "cgroupfs"
    cpu_manager_policy: str = "none"
    memory_manager_policy: str = "None"
    local_storage_capacity_isolation: bool = True
    # The kubelet has this only as a flag.
    allocatable_ignores_eviction: bool = False

    @classmethod
    def of(cls, values: Values) -> "KubeletConfig":
        """Raises msgspec's ValidationError for a field of the wrong type."""
        return msgspec.convert(merge_patch({}, values), cls)

    def reserving_maps(self) -> dict[str, dict[str, str]]:
        maps = (self.kube_reserved, self.system_reserved, self.eviction_hard)
        return dict(zip(RESERVING_MAPS, maps, strict=True))


FIELDS = tuple(known.encode_name for known in msgspec.structs.fields(KubeletConfig))


class Layer(Struct, frozen=True):
    """One file, or the flags. `refusals` say why the kubelet would not load it."""

    origin: str
    values: Values
    basis: Basis = "declared"
    refusals: tuple[str, ...] = ()


class Loaded(Struct, frozen=True):
    """The merged settings, and the layers in the order in which they were applied."""

    config: KubeletConfig
    layers: tuple[Layer, ...]
    has_main_file: bool = True

    def setter(self, name: str, key: str | None = None) -> Layer | None:
        """The last layer that states this field, or this key of it."""
        for layer in reversed(self.layers):
            value = layer.values.get(name)
            if value is not None and (key is None or value.get(key) is not None):
                return layer
        return None


DEFAULTS = Layer("the kubelet's defaults", {"evictionHard": DEFAULT_EVICTION_HARD}, "assumed")


def merge_patch(target: Values, patch: Values) -> dict[str, Any]:
    """RFC 7386: maps merge by key, anything else replaces, and null deletes."""
    merged = dict(target)
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, Mapping):
            below = merged.get(key)
            merged[key] = merge_patch(below if isinstance(below, Mapping) else {}, value)
        else:
            merged[key] = value
    return merged


def gets_default_thresholds(main: Values) -> bool:
    """Only the `--config` file brings the defaults in, and one key of its own drops them all."""
    return main.get("evictionHard") is None or main.get("mergeDefaultEvictionSettings") is True


def load_config(
    main: Layer | None, drop_ins: Iterable[Layer] = (), flags: Layer | None = None
) -> Loaded:
    """Apply `--config`, each drop-in as a merge patch, then flags, which replace whole maps."""
    layers: list[Layer] = []
    if main is not None:
        stated = msgspec.structs.replace(main, values=merge_patch({}, main.values))
        layers += [DEFAULTS, stated] if gets_default_thresholds(main.values) else [stated]
    values: dict[str, Any] = {}
    for layer in layers:
        values = merge_patch(values, layer.values)
    for layer in drop_ins:
        # The settings so far pass through JSON, which loses an empty list to its default.
        values = merge_patch({k: v for k, v in values.items() if v != []}, layer.values)
        layers.append(layer)
    if not values.get("maxPods"):
        values["maxPods"] = DEFAULT_MAX_PODS
    if flags is not None:
        values |= flags.values
        layers.append(flags)
    return Loaded(KubeletConfig.of(values), tuple(layers), main is not None)
