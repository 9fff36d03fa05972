"""Whether a resource that has no rule probably makes pods."""

import re
from typing import Any

from kuberoom.model.resources import is_resource_name

_TEMPLATES = {"podTemplate", "podTemplateSpec", "podSpec", "jobTemplate"}
_COUNTS = ("replicas", "replicaCount", "instances", "clusterSize")
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_SIZED = {"cpu", "cpus", "vcpu", "vcpus", "cores", "millicores", "memory", "mem", "ram", "heap"}
# A key with one of these words holds a share or a trigger, not a size.
_NO_SIZE = {"utilization", "percent", "percentage", "threshold", "ratio", "target", "weight"}
_AMOUNT = re.compile(r"(?i)(?=.*[1-9])[0-9]*\.?[0-9]+ ?(?:[kmgt]i?b?|b|cores?|v?cpus?)?")
_IN_TEXT = re.compile(r"(?i)(?:-Xmx|\b(?:cpus?|memory)=)[0-9]")


def sign_of_pods(body: dict[str, Any]) -> str | None:
    """What in the resource speaks of pods, if anything."""
    body = {key: value for key, value in body.items() if key not in {"metadata", "status"}}
    waiting = list(body.items())
    while waiting:
        path, value = waiting.pop()
        field = path.rpartition(".")[2]
        if isinstance(value, list):
            if field == "containers" and any(isinstance(item, dict) for item in value):
                return f"it has containers at {path}"
            waiting += ((f"{path}[]", item) for item in value if isinstance(item, dict | list))
        elif isinstance(value, dict):
            if field in _TEMPLATES and value:
                return f"it has a pod template at {path}"
            if field in {"requests", "limits"} and any(map(is_resource_name, value)):
                return f"it has {field} at {path}"
            if field == "resources" and {"cpu", "memory"} & value.keys():
                return f"it has resources at {path}"
            for count in _COUNTS:
                if type(value.get(count)) is int and value[count] > 0:
                    return f"it has {path}.{count}"
            waiting += ((f"{path}.{k}", v) for k, v in value.items() if isinstance(v, dict | list))
    return _stated_size(body)


def _stated_size(body: dict[str, Any]) -> str | None:
    """An amount whose key, or the one above it, speaks of CPU or memory in any spelling."""
    waiting: list[tuple[tuple[str, ...], Any]] = [((), body)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict):
            waiting += (((*path, str(key)), item) for key, item in value.items())
            if "name" in value and "value" in value:
                waiting.append(((*path, str(value["name"])), value["value"]))
        elif isinstance(value, list):
            waiting += ((path, item) for item in value)
        elif _IN_TEXT.search(text := str(value)) or (_AMOUNT.fullmatch(text) and _is_sized(path)):
            return f"it states a size at {'.'.join(path)}"
    return None


def _is_sized(path: tuple[str, ...]) -> bool:
    words = {word.lower() for key in path[-2:] for word in _WORD.findall(key)}
    return bool(words & _SIZED) and not words & _NO_SIZE
