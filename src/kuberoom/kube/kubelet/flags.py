"""The kubelet's command-line flags as configuration fields, and back."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from kuberoom.errors import InputError
from kuberoom.kube.kubelet.config import Values

_Shape = Literal["=", "<", "list", "count", "switch", "text"]

FLAGS: Mapping[str, tuple[str, _Shape]] = {
    "kube-reserved": ("kubeReserved", "="),
    "system-reserved": ("systemReserved", "="),
    "eviction-hard": ("evictionHard", "<"),
    "eviction-soft": ("evictionSoft", "<"),
    "eviction-soft-grace-period": ("evictionSoftGracePeriod", "="),
    "reserved-cpus": ("reservedSystemCPUs", "text"),
    "max-pods": ("maxPods", "count"),
    "pods-per-core": ("podsPerCore", "count"),
    "enforce-node-allocatable": ("enforceNodeAllocatable", "list"),
    "kube-reserved-cgroup": ("kubeReservedCgroup", "text"),
    "system-reserved-cgroup": ("systemReservedCgroup", "text"),
    "cgroups-per-qos": ("cgroupsPerQOS", "switch"),
    "cgroup-root": ("cgroupRoot", "text"),
    "cgroup-driver": ("cgroupDriver", "text"),
    "cpu-manager-policy": ("cpuManagerPolicy", "text"),
    "local-storage-capacity-isolation": ("localStorageCapacityIsolation", "switch"),
    "experimental-allocatable-ignore-eviction": ("allocatableIgnoresEviction", "switch"),
}
_SWITCHES = {"": True, "1": True, "t": True, "true": True, "0": False, "f": False, "false": False}


def split_flag(argument: str) -> tuple[str, str]:
    """The name and value of `--name=value`, `--name value`, or `name=value` as k3s writes it."""
    name, value, *_ = *re.split(r"[=\s]", argument.strip().lstrip("-"), maxsplit=1), ""
    return name.replace("_", "-"), value.strip()


def flag_values(arguments: Iterable[str]) -> dict[str, Any]:
    """The fields that these flags set. A repeated map or list flag adds to its earlier self."""
    values: dict[str, Any] = {}
    for argument in arguments:
        name, text = split_flag(argument)
        if name not in FLAGS:
            continue
        field, shape = FLAGS[name]
        if not text and "=" not in argument and shape != "switch":
            raise InputError(f"--{name} has no value; write it as --{name}=VALUE")
        if shape in {"=", "<"}:
            values[field] = values.get(field, {}) | dict(_pairs(name, text, shape))
        elif shape == "list":
            values[field] = values.get(field, []) + [part for part in text.split(",") if part]
        else:
            values[field] = _scalar(name, text, shape)
    return values


def _pairs(name: str, text: str, separator: str) -> Iterator[tuple[str, str]]:
    example = "memory.available<100Mi" if separator == "<" else "cpu=100m,memory=1Gi"
    for part in filter(None, text.split(",")):
        key, found, value = part.partition(separator)
        if not found:
            raise InputError(f"--{name}: {part!r} has no {separator!r}; write it like {example}")
        yield key.strip(), value.strip()


def _scalar(name: str, text: str, shape: _Shape) -> object:
    if shape == "count":
        if not re.fullmatch(r"[-+]?[0-9]{1,9}", text):
            raise InputError(f"--{name}: {text!r} is not a whole number")
        return int(text)
    if shape == "switch":
        if text.lower() not in _SWITCHES:
            raise InputError(f"--{name}: {text!r} is neither true nor false")
        return _SWITCHES[text.lower()]
    return text


def as_flags(values: Values) -> dict[str, str]:
    """The value of each flag, by name, that would set these fields."""
    flags = {}
    for name, (field, shape) in FLAGS.items():
        if field not in values:
            continue
        value = values[field]
        if shape in {"=", "<"}:
            flags[name] = ",".join(f"{key}{shape}{text}" for key, text in value.items())
        else:
            flags[name] = ",".join(value) if shape == "list" else str(value)
    return flags
