"""From plain JSON or YAML values to typed API objects."""

from collections.abc import Iterator
from typing import Any

import msgspec

from kuberoom.errors import InputError
from kuberoom.findings.fact import Fact
from kuberoom.formats import autoscaler_status
from kuberoom.formats.mistakes import check_top_keys
from kuberoom.formats.settings import located_cause
from kuberoom.kube.build.catalog import located
from kuberoom.kube.rules.manifest_validation import check_manifest, check_selector
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.pod import Metadata
from kuberoom.model.workload import Origin, WorkloadKey

_QUANTITY_MAPS = {"requests", "limits"}
_KINDS_IN_LOWER_CASE = {name.lower(): kind for name, kind in schema.KINDS.items()}


def is_list(value: Any) -> bool:
    if not isinstance(value, dict) or "items" not in value:
        return False
    return str(value.get("kind", "List")).endswith("List")


def is_kubernetes(value: Any) -> bool:
    """Whether this is meant as an object or a list of them, rather than some other data."""
    if is_list(value):
        return "kind" in value or "apiVersion" in value
    if not isinstance(value, dict):
        return False
    return isinstance(value.get("kind"), str) or ("apiVersion" in value and "metadata" in value)


def item_kind(envelope: dict[str, Any]) -> str:
    """The kind that a typed list, such as a PodList, gives to items that state none."""
    return str(envelope.get("kind", "")).removesuffix("List")


def check_complete(envelope: dict[str, Any], origin: Origin) -> None:
    metadata = envelope.get("metadata")
    if isinstance(metadata, dict) and metadata.get("continue"):
        raise InputError(f"{origin}: this is one page of a longer list (metadata.continue is set)")


def objects_in(
    value: Any, origin: Origin, default_kind: str = "", facts: list[Fact] | None = None
) -> Iterator[schema.Object]:
    """The objects in a document: one object, a list of any sort, or a bare array.

    With `facts`, they are checked as manifests, and what is not refused outright is added to it.
    """
    if is_list(value):
        check_complete(value, origin)
        items = value["items"] or []
        if not isinstance(items, list):
            raise InputError(f"{origin}: items: expected a list of objects")
        yield from objects_in(items, origin, item_kind(value), facts)
    elif isinstance(value, list):
        for item in value:
            if item is not None:
                yield from objects_in(item, origin, default_kind, facts)
    elif facts is None or not isinstance(value, dict):
        yield _typed(value, origin, default_kind)
    else:
        yield _checked(value, origin, default_kind, facts)


def _checked(
    value: dict[str, Any], origin: Origin, default_kind: str, facts: list[Fact]
) -> schema.Object:
    kind, metadata = kind_of(value, default_kind), value.get("metadata")
    names = metadata if isinstance(metadata, dict) else {}
    key = WorkloadKey(kind, str(names.get("namespace") or ""), str(names.get("name") or ""))
    with located(origin, key):
        facts += check_manifest(value, kind, f"{origin}: {key}")
    item = _typed(value, origin, default_kind)
    if isinstance(item, schema.Controller):
        with located(origin, key):
            check_selector(item, value)
    return item


def kind_of(value: dict[str, Any], default: str) -> str:
    """The stated kind, else the default, else what the shape shows."""
    if kind := value.get("kind") or default:
        return kind if isinstance(kind, str) else ""
    status, spec = value.get("status"), value.get("spec")
    if isinstance(status, dict) and "allocatable" in status:
        return "Node"
    return "Pod" if isinstance(spec, dict) and "containers" in spec else ""


def _typed(value: Any, origin: Origin, default_kind: str) -> schema.Object:
    kind = kind_of(value, default_kind) if isinstance(value, dict) else ""
    if not kind:
        check_top_keys(value, origin)
        raise InputError(f"{origin}: not a Kubernetes object: it has no kind")
    api_version = str(value.get("apiVersion") or "")
    if kind == "Status" and value.get("status") == "Failure":
        raise InputError(f"{origin}: this is the API server's error: {value.get('message')}")
    if kind == "ConfigMap" and _lenient_metadata(value).name == autoscaler_status.NAME:
        return autoscaler_status.read_status(value)
    wanted = schema.KINDS.get(kind)
    meant = None if wanted else _KINDS_IN_LOWER_CASE.get(kind.strip().lower())
    if meant and schema.belongs(meant, api_version):
        raise InputError(f"{origin}: kind: there is no {kind!r}; write {meant.__name__}")
    if wanted is None or not schema.belongs(wanted, api_version):
        return schema.Other(api_version, kind, _lenient_metadata(value), value)
    try:
        return convert(value, wanted)
    except InputError as error:
        metadata = _lenient_metadata(value)
        key = WorkloadKey(kind, metadata.namespace, metadata.name)
        raise InputError(f"{origin}: {key}: {_with_quantity_name(str(error), value)}") from None


def convert(value: Any, wanted: type[schema.Decoded]) -> schema.Decoded:
    """A typed object or part of one. As in Kubernetes, a null field is an absent one."""
    try:
        return msgspec.convert(value, wanted)
    except msgspec.ValidationError:
        pass
    try:
        return msgspec.convert(_without_nulls(value), wanted)
    except msgspec.ValidationError as error:
        raise InputError(located_cause(error)) from None


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    if not isinstance(value, dict):
        return value
    return {
        key: item if key in _QUANTITY_MAPS and isinstance(item, dict) else _without_nulls(item)
        for key, item in value.items()
        if item is not None
    }


def _with_quantity_name(message: str, value: Any) -> str:
    """msgspec writes a mapping's key as `[...]`; find the key whose value is at fault."""
    path, found, cause = message.partition("[...]: ")
    value = _without_nulls(value)
    try:
        for step in path.replace("[", ".").replace("]", "").split(".") if found else ():
            value = value[int(step) if step.isdigit() else step]
    except (LookupError, TypeError):
        return message
    legal = (str, int, float, type(None)) if "float" in cause.partition("got")[0] else (str,)
    for key, item in value.items() if found else ():
        if type(item) not in legal:
            # The value is not shown, since an annotation's may be secret.
            expected = "a quantity" if int in legal else "text; put it in quotes"
            return f"{path}.{key}: the value is not {expected}"
    return message


def _lenient_metadata(value: dict[str, Any]) -> Metadata:
    """Odd labels on a kind that makes no pods are not our concern."""
    metadata = value.get("metadata")
    if not isinstance(metadata, dict):
        return Metadata()
    try:
        return convert(metadata, Metadata)
    except InputError:
        name, namespace = (str(metadata.get(field) or "") for field in ("name", "namespace"))
        return Metadata(name=name, namespace=namespace)
