"""From a rule and a resource to the built-in controller that would run the same pods."""

from collections.abc import Iterator, Sequence
from typing import Any

from kuberoom.errors import InputError
from kuberoom.kube.operators.expressions import Scope, evaluate, holds
from kuberoom.kube.operators.settings import ContainerRule, Count, KindRule, Variant

Plain = dict[str, Any]

_MAIN = "main"
_MOST_REPLICAS = 2**31 - 1


class Unknowable(Exception):  # noqa: N818
    """The resource makes pods, but the input does not show how many or how large."""


def read_count(value: Count, scope: Scope) -> int:
    found = evaluate(value, scope)
    if found is None:
        raise Unknowable(f"it does not set {value}")
    return as_count(found, str(value).partition(" ")[0].lstrip("."))


def as_count(found: object, field: str) -> int:
    """Annotations hold their numbers as text."""
    if isinstance(found, str) and found.isascii() and found.isdecimal() and len(found) <= 10:
        found = int(found)
    if type(found) is not int or not 0 <= found <= _MOST_REPLICAS:
        raise InputError(f"{field}: {found!r} is not a count of pods")
    return found


def controller_spec(
    rule: KindRule, variants: Sequence[Variant], scope: Scope, replicas: int
) -> Plain:
    """A `spec` that reads as a Deployment's, a StatefulSet's, a DaemonSet's or a Job's."""
    template = _table(rule.template, scope)
    spec = as_mapping(template.get("spec"), "spec")
    strategy = _table(rule.strategy, scope)
    for layer in (rule.pod, *(variant.pod for variant in variants)):
        # A custom resource's `resources` are its main container's, never the pod's.
        fields = {k: v for k, v in _table(layer, scope).items() if k != "resources"}
        spec = merged(spec, fields)
    for variant in variants:
        strategy = _table(variant.strategy, scope) or strategy
        spec = _with_node_requirements(spec, evaluate(variant.node_requirements, scope))
    spec = _with_containers(spec, rule, scope)
    if not spec["containers"]:
        raise Unknowable("its pod template is not in the input")
    labels = {"labels": operator_labels(rule, variants, scope)}
    metadata = merged(as_mapping(template.get("metadata"), "metadata"), labels)
    return {
        "replicas": replicas,
        "parallelism": replicas,
        "strategy": strategy,
        "updateStrategy": strategy,
        "template": {"metadata": metadata, "spec": spec},
    }


def _with_node_requirements(spec: Plain, requirements: list[Any]) -> Plain:
    """A node need only meet one term, so each term gets them."""
    if not requirements:
        return spec
    field = "requiredDuringSchedulingIgnoredDuringExecution"
    affinity = as_mapping(spec.get("affinity"), "affinity")
    nodes = as_mapping(affinity.get("nodeAffinity"), "nodeAffinity")
    stated = as_mapping(nodes.get(field), field).get("nodeSelectorTerms") or [{}]
    added = {"matchExpressions": requirements}
    terms = [merged(as_mapping(term, "nodeSelectorTerms"), added) for term in stated]
    nodes = nodes | {field: {"nodeSelectorTerms": terms}}
    return spec | {"affinity": affinity | {"nodeAffinity": nodes}}


def operator_labels(rule: KindRule, variants: Sequence[Variant], scope: Scope) -> dict[str, str]:
    layers = evaluate([rule.labels, *(variant.labels for variant in variants)], scope)
    return {name: str(value) for labels in layers for name, value in labels.items()}


def _table(value: Any, scope: Scope) -> Plain:
    return as_mapping(evaluate(value, scope), str(value).lstrip("."))


def as_mapping(value: Any, field: str) -> Plain:
    if not isinstance(value, dict | None):
        raise InputError(f"{field}: expected a mapping, got {str(value)[:40]!r}")
    return value or {}


def merged(base: Plain, over: Plain) -> Plain:
    """Mappings merge by key, and lists are joined."""
    both = dict(base)
    for key, value in over.items():
        known = both.get(key)
        if isinstance(known, dict) and isinstance(value, dict):
            both[key] = merged(known, value)
        elif isinstance(known, list) and isinstance(value, list):
            both[key] = known + value
        elif value is not None:
            both[key] = value
    return both


def flattened(table: Plain, prefix: str = "") -> Plain:
    """Nested mappings as one, with dotted keys."""
    flat: Plain = {}
    for key, value in table.items():
        name = f"{prefix}{key}"
        flat |= flattened(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def _with_containers(spec: Plain, rule: KindRule, scope: Scope) -> Plain:
    """The operator's containers come first. One that the resource names too takes its values."""
    added = [container for container in rule.container if holds(container.when, scope)]
    if rule.is_sized:
        sizes: Plain = {name: getattr(rule, name) for name in ("requests", "limits", "resources")}
        added.insert(0, ContainerRule(name=_MAIN, **sizes))
    filled = dict(spec)
    for field, roles in (("containers", {"app"}), ("initContainers", {"init", "sidecar"})):
        stated = list(_named(spec.get(field), field))
        made = [_container(c, scope, stated) for c in added if c.role in roles]
        names = {container["name"] for container in made}
        filled[field] = made + [c for c in stated if c["name"] not in names]
    return filled


def _named(containers: Any, field: str) -> Iterator[Plain]:
    """Knative lets containers go unnamed."""
    if not isinstance(containers, list | None):
        raise InputError(f"{field}: expected a list")
    for index, entry in enumerate(containers or ()):
        container = as_mapping(entry, field)
        yield container | {"name": str(container.get("name") or f"container-{index}")}


def _container(rule: ContainerRule, scope: Scope, stated: Sequence[Plain]) -> Plain:
    name = str(evaluate(rule.name, scope) or _MAIN)
    own = next((container for container in stated if container["name"] == name), {})
    defaults = evaluate({"requests": rule.requests, "limits": rule.limits}, scope)
    resources = merged(defaults, _table(rule.resources, scope))
    resources = merged(resources, as_mapping(own.get("resources"), f"{name}.resources"))
    resources = merged(resources, _table(rule.overrides, scope))
    if not any(resources.values()):
        resources = _table(rule.fallback, scope)
    restart = {"restartPolicy": "Always"} if rule.role == "sidecar" else {}
    return restart | own | {"name": name, "resources": resources}
