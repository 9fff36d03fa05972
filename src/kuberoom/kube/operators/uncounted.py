"""Whether a resource that has no rule probably makes pods."""

from typing import Any

from kuberoom.model.resources import is_resource_name

_TEMPLATES = {"podTemplate", "podTemplateSpec", "podSpec", "jobTemplate"}
_COUNTS = ("replicas", "replicaCount", "instances", "clusterSize")


def sign_of_pods(body: dict[str, Any]) -> str | None:
    """What in the resource speaks of pods, if anything."""
    waiting: list[tuple[str, Any]] = [
        (key, value) for key, value in body.items() if key not in {"metadata", "status"}
    ]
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
    return None
