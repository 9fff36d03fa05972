"""What kubectl or the API server would refuse in a manifest, whatever the cluster holds."""

from collections.abc import Mapping
from typing import Any

from kuberoom.errors import InputError
from kuberoom.findings.fact import Fact
from kuberoom.findings.manifests import NewerField, RemovedApi, StrayField
from kuberoom.kube.operators.uncounted import sign_of_pods
from kuberoom.kube.rules.api_versions import SERVED, removed_in
from kuberoom.kube.rules.constraints import read_selector
from kuberoom.kube.rules.field_names import did_you_mean, misspelling_of, mistake, nearest
from kuberoom.kube.rules.selectors import equal_to, matches
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.field_classes import Field, field_types

_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_QUOTA_NAMES = (
    *(f"{side}{name}" for side in ("", "requests.", "limits.") for name in _COMPUTE),
    *("requests.storage", "pods", "replicationcontrollers", "resourcequotas", "secrets"),
    *("configmaps", "persistentvolumeclaims"),
    *("services", "services.nodeports", "services.loadbalancers"),
)
_RANGES = ("default", "defaultRequest", "max", "maxLimitRequestRatio", "min")
# The maps whose keys are resources, and those that need no domain.
_RESOURCE_NAMES: Mapping[str, Mapping[str, tuple[str, ...]]] = {
    "ResourceQuotaSpec": {"hard": _QUOTA_NAMES},
    "LimitRangeItem": dict.fromkeys(_RANGES, (*_COMPUTE, "storage")),
}
_RESTARTS = {"Pod": (), "Job": ("OnFailure", "Never"), "CronJob": ("OnFailure", "Never")}


def check_manifest(body: dict[str, Any], kind: str, place: str) -> list[Fact]:
    """Raises for what would change a figure or is surely refused, and returns the rest."""
    api_version = str(body.get("apiVersion") or "")
    if release := removed_in(api_version, kind):
        return [RemovedApi(place, api_version, release, next(iter(SERVED.get(kind, ())), ""))]
    if not (root := _root_type(body, api_version, kind)):
        return []
    walk = _Walk(kind, place)
    walk.visit(body, root, "")
    return walk.facts


def check_selector(controller: schema.Controller, body: dict[str, Any]) -> None:
    spec = controller.spec
    try:
        selector = read_selector(spec.selector)
    except InputError as error:
        raise InputError(f"spec.selector.{error}") from None
    if isinstance(controller, schema.ReplicationController) and spec.selector:
        # Its selector is a plain map of labels.
        selector = equal_to({k: str(v) for k, v in body["spec"]["selector"].items()})
    if selector and not matches(selector, spec.template.metadata.labels):
        raise InputError(
            "spec.selector: it does not match spec.template.metadata.labels, so the API server "
            "refuses it"
        )


def _root_type(body: dict[str, Any], api_version: str, kind: str) -> str:
    """The table's entry for the object, or "" if it is of another kind."""
    versions = SERVED.get(kind, {})
    if api_version in versions or not api_version:
        return versions.get(api_version) or next(iter(versions.values()), "")
    group = schema.api_group(api_version)
    # A custom resource's group always has a dot, and it may reuse any built-in kind's name.
    if "." in group:
        return ""
    if versions:
        raise InputError(f"apiVersion: there is no {kind} in {api_version}; write {max(versions)}")
    meant = misspelling_of(kind, SERVED)
    # Any other unknown kind with pods makes the verdict unknown, and the settings can ignore it.
    if meant and (meant.lower() == kind.lower() or not sign_of_pods(body)):
        raise InputError(f"kind: there is no {kind} in {api_version}{did_you_mean(meant)}")
    return ""


class _Walk:
    """Holds one object against the table of fields. A null is absent, and a status is ignored."""

    def __init__(self, kind: str, place: str) -> None:
        self.facts: list[Fact] = []
        self._kind, self._place, self._types = kind, place, field_types()
        # The steps to the object in hand. They become a path only for a message.
        self._steps: list[tuple[str, object, str]] = []

    def visit(self, value: dict[str, Any], type_name: str, key: str, label: object = None) -> None:
        fields = self._types[type_name]
        self._steps.append((key, label, type_name))
        for name, item in value.items():
            field = fields.get(name)
            if field is None:
                if item is not None:
                    self._unknown(name, fields)
            elif field.type:
                if item and name != "status":
                    self._descend(name, item, field)
            elif field.values and item and item not in field.values:
                self._check_enum(name, item, field.values)
        if type_name in _RESOURCE_NAMES:
            self._check_resource_names(value, _RESOURCE_NAMES[type_name])
        elif type_name == "PodSpec" and (policy := value.get("restartPolicy")):
            self._check_enum("restartPolicy", policy, _RESTARTS.get(self._kind, ("Always",)))
        self._steps.pop()

    def _descend(self, name: str, item: Any, field: Field) -> None:
        if not isinstance(item, list if field.is_list else dict):
            raise self._error(name, f"it must be a {'list' if field.is_list else 'mapping'}")
        if isinstance(item, dict):
            self.visit(item, field.type, name)
            return
        for index, entry in enumerate(item):
            if isinstance(entry, dict):
                self.visit(entry, field.type, name, entry.get("name") or index)

    def _check_enum(self, name: str, item: object, values: tuple[str, ...]) -> None:
        for given in item if isinstance(item, list) else [item]:
            # A LimitRange's type may be an extension's, with a domain.
            if values and given not in values and "/" not in str(given):
                raise self._error(name, f"{given!r} is not one of {', '.join(values)}")

    def _check_resource_names(
        self, value: dict[str, Any], maps: Mapping[str, tuple[str, ...]]
    ) -> None:
        for key, names in maps.items():
            for name in value[key] if isinstance(value.get(key), dict) else ():
                pages = name.startswith(("hugepages-", "requests.hugepages-"))
                if name not in names and not pages and "/" not in name:
                    hint = did_you_mean(nearest(name, names))
                    raise self._error(key, f"`{name}` is no resource that can be limited{hint}")

    def _unknown(self, name: str, fields: Mapping[str, Field]) -> None:
        within = self._paths()
        found, path = mistake(name, within), within[-1][0]
        if found is None:
            hint = did_you_mean(nearest(name, fields))
            self.facts.append(NewerField(self._place, path, name, hint))
        elif found.matters:
            raise self._error("", f"unknown field `{name}`{found.hint}")
        else:
            self.facts.append(StrayField(self._place, path, name, found.hint))

    def _paths(self) -> list[tuple[str, str]]:
        path, found = "", []
        for key, label, type_name in self._steps:
            path = f"{path}.{key}".strip(".") + ("" if label is None else f"[{label}]")
            found.append((path, type_name))
        return found

    def _error(self, name: str, cause: str) -> InputError:
        path = f"{self._paths()[-1][0]}.{name}".strip(".")
        return InputError(f"{path}: {cause}" if path else cause)
