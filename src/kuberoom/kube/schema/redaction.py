"""Removing the free text that the partial schema would otherwise let through."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from operator import attrgetter
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import fields, replace

from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.pod import Metadata

# What a support bundle has in place of an address or a password.
HIDDEN = "***HIDDEN***"

_MESSAGE = attrgetter("message")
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


def redacted(
    objects: Iterable[schema.Object], annotations: Collection[str] = ()
) -> Iterator[schema.Object]:
    """Each with only its harmless annotations and those named. The originals stay as they are."""

    @cache
    def is_kept(key: str) -> bool:
        return key != _WHOLE_OBJECT and (key in annotations or is_harmless(key))

    for item in objects:
        yield _without_text(_without_annotations(item, is_kept))


def _without_text(item: schema.Object) -> schema.Object:
    if type(item) is schema.Pod:
        if any(map(_MESSAGE, item.status.conditions)):
            conditions = tuple(
                c if c.type == "PodScheduled" else replace(c, message="")
                for c in item.status.conditions
            )
            return replace(item, status=replace(item.status, conditions=conditions))
    elif type(item) is schema.ScaledObject:
        measured = tuple(t for t in item.spec.triggers if t.type in {"cpu", "memory"})
        return replace(item, spec=replace(item.spec, triggers=measured))
    return item


def _without_annotations(value: Any, is_kept: Callable[[str], bool]) -> Any:
    """A part that loses nothing is the same object, so that a default is still left unwritten."""
    if type(value) is Metadata:
        if all(map(is_kept, value.annotations)):
            return value
        kept = {key: text for key, text in value.annotations.items() if is_kept(key)}
        return replace(value, annotations=kept)
    if type(value) is tuple:
        parts = tuple([_without_annotations(part, is_kept) for part in value])
        return value if parts == value else parts
    for name in _fields_with_metadata(value.__class__):
        if (old := getattr(value, name)) and (new := _without_annotations(old, is_kept)) is not old:
            value = replace(value, **{name: new})
    return value


@cache
def _fields_with_metadata(kind: type[Struct]) -> tuple[str, ...]:
    """Found from the types, so that a field added to the schema cannot be overlooked."""
    return tuple(field.name for field in fields(kind) if _holds_metadata(field.type))


def _holds_metadata(kind: Any) -> bool:
    if isinstance(kind, type) and issubclass(kind, Struct):
        return kind is Metadata or bool(_fields_with_metadata(kind))
    return any(map(_holds_metadata, get_args(kind)))
