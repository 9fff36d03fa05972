"""Removing the free text that the partial schema would otherwise let through."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import fields, force_setattr

from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.pod import Metadata

# What a support bundle has in place of an address or a password.
HIDDEN = "***HIDDEN***"

_WHOLE_OBJECT = "kubectl.kubernetes.io/last-applied-configuration"
# Whole keys, not prefixes: injectors keep environment values and templates in their other keys.
_HARMLESS = re.compile(
    r"""
    helm\.sh/hook(-weight|-delete-policy)?
    | meta\.helm\.sh/release-(name|namespace)
    | kubernetes\.io/config\.mirror
    | argocd\.argoproj\.io/(hook|hook-delete-policy|sync-wave)
    | sidecar\.istio\.io/(inject|nativeSidecar|proxy(CPU|Memory)(Limit)?)
    | linkerd\.io/inject | config\.linkerd\.io/proxy-(cpu|memory)-(request|limit)
    | dapr\.io/(enabled|sidecar-(cpu|memory)-(request|limit))
    | vault\.hashicorp\.com/agent-(inject|(requests|limits)-(cpu|mem))
    | consul\.hashicorp\.com/connect-inject
    | kuma\.io/sidecar-injection
    | sidecar\.opentelemetry\.io/inject
    | autoscaling\.keda\.sh/paused(-replicas)?
    | autoscaling\.knative\.dev/(min|max)(-s|S)cale
    | cluster-autoscaler\.kubernetes\.io/safe-to-evict
    | karpenter\.sh/do-not-disrupt
    | scheduler\.alpha\.kubernetes\.io/node-selector | openshift\.io/node-selector
    | container\.apparmor\.security\.beta\.kubernetes\.io/.+
    | storageclass(\.beta)?\.kubernetes\.io/is-default-class
    | volume\.beta\.kubernetes\.io/storage-class
    | ([^/]+/)?(owners?|team|squad)
    """,
    re.VERBOSE,
)


def is_harmless(annotation: str) -> bool:
    return bool(_HARMLESS.fullmatch(annotation))


def redact(objects: Iterable[schema.Object], annotations: Collection[str] = ()) -> None:
    """Keep only harmless annotations and those named. It works in place, on objects just read."""

    @cache
    def is_kept(key: str) -> bool:
        return key != _WHOLE_OBJECT and (key in annotations or is_harmless(key))

    for item in objects:
        for metadata in _metadata_in(item):
            if metadata.annotations:
                kept = {key: text for key, text in metadata.annotations.items() if is_kept(key)}
                force_setattr(metadata, "annotations", kept)
        for condition in item.status.conditions if isinstance(item, schema.Pod) else ():
            if condition.message and condition.type != "PodScheduled":
                force_setattr(condition, "message", "")
        if isinstance(item, schema.ScaledObject):
            measured = tuple(t for t in item.spec.triggers if t.type in {"cpu", "memory"})
            force_setattr(item.spec, "triggers", measured)


def _metadata_in(value: Any) -> Iterator[Metadata]:
    if isinstance(value, Metadata):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _metadata_in(part)
    elif value is not None:
        for name in _fields_with_metadata(value.__class__):
            yield from _metadata_in(getattr(value, name))


@cache
def _fields_with_metadata(kind: type[Struct]) -> tuple[str, ...]:
    """Found from the types, so that a field added to the schema cannot be overlooked."""
    return tuple(field.name for field in fields(kind) if _holds_metadata(field.type))


def _holds_metadata(kind: Any) -> bool:
    if isinstance(kind, type) and issubclass(kind, Struct):
        return kind is Metadata or bool(_fields_with_metadata(kind))
    return any(map(_holds_metadata, get_args(kind)))
