"""Lists that a question wanted and did not get."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.report import some

_WANTED = "how many pods they want"
_PINNED = "which pods their volumes pin to a node"
_UNKNOWN_WITHOUT = {
    "nodes": "what room there is",
    "pods": "how much room is taken",
    "deployments": f"{_WANTED}, and how they roll out",
    "statefulsets": f"{_WANTED}, and how they roll out",
    "daemonsets": "where they want pods, and how they roll out",
    "replicasets": _WANTED,
    "replicationcontrollers": _WANTED,
    "jobs": "what they will start, and for how long",
    "cronjobs": "what they will start",
    "horizontalpodautoscalers": "how far workloads scale out",
    "scaledobjects": "how far workloads scale out",
    "limitranges": "which defaults and bounds new pods get",
    "resourcequotas": "whether a quota refuses new pods",
    "persistentvolumeclaims": _PINNED,
    "persistentvolumes": _PINNED,
    "namespaces": "which pods a namespaceSelector means",
    "runtimeclasses": "the overhead of new pods",
    "priorityclasses": "which quota new pods count against",
}


class ListMissing(Fact, frozen=True):
    """`read_in` are the namespaces where it was read. It `matters` if a verdict depends on it."""

    resource: str
    read_in: tuple[str, ...]
    matters: bool

    def _words(self, cause: str, remedy: str) -> Words:
        beyond = f" outside {some(self.read_in)}" if self.read_in else ""
        if self.resource not in _UNKNOWN_WITHOUT:
            effect = "so they were not checked"
        elif self.matters:
            effect = f"so it is unknown {_UNKNOWN_WITHOUT[self.resource]}"
        else:
            effect = "but nothing that was read depends on them"
        return Words(self.resource, f"{cause.format(self.resource + beyond)}, {effect}.", remedy)


class ListForbidden(ListMissing, frozen=True):
    code = "forbidden"

    group: str
    one_namespace_suffices: bool

    def words(self) -> Words:
        rule = f'{{apiGroups: ["{self.group}"], resources: ["{self.resource}"], verbs: ["list"]}}'
        role = "a ClusterRole"
        if self.one_namespace_suffices:
            role += ", or in one namespace's Role and name it with -n"
        return self._words("Listing {} is forbidden", f"Grant the rule {rule} in {role}.")


class ListNotServed(ListMissing, frozen=True):
    code = "not-listed"

    def words(self) -> Words:
        return self._words(
            "The server answers 404 for {}",
            "Check that the context's server is a Kubernetes API server.",
        )


class NamespaceNotSaved(ListMissing, frozen=True):
    code = "not-listed"

    def words(self) -> Words:
        return self._words(
            "The snapshot holds no {}", "Name its namespace with -n, or take a snapshot without -n."
        )
