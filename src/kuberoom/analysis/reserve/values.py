"""A reservation as kubelet settings: its own keys, the keys it must carry along, and drift."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kuberoom.kube.kubelet.allocatable import SIGNALS
from kuberoom.kube.kubelet.config import Values
from kuberoom.model.resources import Resources
from kuberoom.quantity import InvalidQuantity, format_quantity, parse_nanos

_ENFORCED = "enforceNodeAllocatable"


def kubelet_values(
    kube_reserved: Resources, system_reserved: Resources, eviction_hard: Resources
) -> dict[str, Any]:
    """Only the keys given. A stated zero is written, so that it replaces an earlier value."""
    maps = {
        "kubeReserved": _quantities(kube_reserved),
        "systemReserved": _quantities(system_reserved),
        "evictionHard": {SIGNALS[name]: q for name, q in _quantities(eviction_hard).items()},
    }
    return {field: quantities for field, quantities in maps.items() if quantities}


def _quantities(amounts: Resources) -> dict[str, str]:
    return {name: format_quantity(name, amounts[name]) for name in sorted(amounts)}


def carried(own: Values, existing: Values, platform: Values, replaced: Iterable[str]) -> Values:
    """Our values, plus the keys that would be lost where a form replaces a whole map.

    A file's own reservations stand in for the platform's, while its thresholds only add to them.
    """
    values = dict(own)
    for field in replaced:
        if field in own:
            stated: Mapping[str, str] = existing.get(field) or {}
            inherited = platform.get(field, {}) if field == "evictionHard" or not stated else {}
            values[field] = {**own[field], **inherited, **stated} | own[field]
    if _ENFORCED in own:
        values[_ENFORCED] = _with_other_owners(own[_ENFORCED], existing.get(_ENFORCED) or [])
    return values


def _with_other_owners(ours: list[str], existing: list[str]) -> list[str]:
    """Enforcing kube-reserved keeps a system-reserved that is there, and the reverse."""
    owners = {"none", *(value.split("-")[0] for value in ours)}
    return ours + [value for value in existing if value.split("-")[0] not in owners]


def differences(wanted: Values, found: Values) -> Iterator[tuple[str, str, str | None]]:
    """Each wanted key that is missing or has another value: its name, and the two values."""
    for field, value in wanted.items():
        other = found.get(field)
        if isinstance(value, Mapping):
            for key, text in value.items():
                if not _same_quantity(text, (other or {}).get(key)):
                    yield f"{field}.{key}", text, (other or {}).get(key)
        elif isinstance(value, list):
            if sorted(value) != sorted(other or ()):
                yield field, ",".join(value), None if other is None else ",".join(other)
        elif value != other:
            yield field, value, other


def _same_quantity(wanted: str, found: object) -> bool:
    if not isinstance(found, str):
        return False
    try:
        return parse_nanos(wanted) == parse_nanos(found)
    except InvalidQuantity:
        return wanted == found
