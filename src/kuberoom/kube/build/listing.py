"""A cluster's objects as they were listed, and the part of them that one question looks at."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Identity

MOST_SHARING_KUBELETS = 8
_INSTANCE_TYPE = "node.kubernetes.io/instance-type"


class Resource(NamedTuple):
    """A kind as the API server serves it. `versions` are tried in order."""

    kind: type[schema.ApiObject]
    versions: tuple[str, ...] = ("v1",)

    @property
    def group(self) -> str:
        return self.kind.groups[0]


RESOURCES = {
    "pods": Resource(schema.Pod),
    "nodes": Resource(schema.Node),
    "replicasets": Resource(schema.ReplicaSet),
    "deployments": Resource(schema.Deployment),
    "statefulsets": Resource(schema.StatefulSet),
    "daemonsets": Resource(schema.DaemonSet),
    "replicationcontrollers": Resource(schema.ReplicationController),
    "jobs": Resource(schema.Job),
    "cronjobs": Resource(schema.CronJob, ("v1", "v1beta1")),
    "horizontalpodautoscalers": Resource(schema.HorizontalPodAutoscaler, ("v2", "v1")),
    "scaledobjects": Resource(schema.ScaledObject, ("v1alpha1",)),
    "limitranges": Resource(schema.LimitRange),
    "resourcequotas": Resource(schema.ResourceQuota),
    "persistentvolumeclaims": Resource(schema.PersistentVolumeClaim),
    "persistentvolumes": Resource(schema.PersistentVolume),
    "namespaces": Resource(schema.Namespace),
    "runtimeclasses": Resource(schema.RuntimeClass),
    "priorityclasses": Resource(schema.PriorityClass),
    "poddisruptionbudgets": Resource(schema.PodDisruptionBudget),
}
_NAMES: dict[type, str] = {resource.kind: name for name, resource in RESOURCES.items()}


class Scope(Struct, frozen=True):
    """What a question needs of a cluster.

    `namespaces` are read besides the one that the user named. Kubelets that share a machine are
    always asked for a reading; `kubelets` is how many in all to ask for a reading and settings.
    """

    resources: tuple[str, ...] = tuple(RESOURCES)
    namespaces: tuple[str, ...] = ()
    kubelets: int = 0

    def namespaces_of(self, resource: str, named: str | None) -> tuple[str, ...] | None:
        """None means all. Pods of every namespace take room, whichever one is asked about."""
        if not named or resource == "pods" or not RESOURCES[resource].kind.namespaced:
            return None
        return tuple(sorted({named, *self.namespaces}))


EVERYTHING = Scope()
WITH_KUBELETS = Scope(kubelets=20)
NODES_AND_PODS = Scope(("pods", "nodes"))
ADMISSION = Scope(("nodes", "limitranges", "namespaces", "runtimeclasses", "priorityclasses"))


class MissingList(Struct, frozen=True, rename="camel"):
    """A resource that was listed in only these namespaces, or not at all."""

    resource: str
    cause: Literal["forbidden", "not-served", "not-asked"]
    read_in: tuple[str, ...] = ()


class Listing(Struct, frozen=True):
    """`from_server` vouches that whatever is neither here nor `unread` does not exist.

    `selector` picks the nodes that questions are about.
    """

    objects: list[schema.Object]
    from_server: bool = False
    identity: Identity = Identity()
    unread: tuple[MissingList, ...] = ()
    selector: str = ""
    usage: bytes | None = None

    def __iter__(self) -> Iterator[schema.Object]:
        return iter(self.objects)


def narrowed(listing: Listing, scope: Scope, namespace: str | None) -> Listing:
    """What a live read with this scope would have listed, so that a replay answers the same."""
    if not listing.from_server:
        return listing
    wanted = {name: scope.namespaces_of(name, namespace) for name in scope.resources}
    nodes = [item for item in listing if isinstance(item, schema.Node)]
    sample = kubelets_to_ask(nodes, scope)
    asked = {schema.KubeletReading: sample, schema.KubeletSettings: sample[: scope.kubelets]}

    def is_needed(item: schema.Object) -> bool:
        if isinstance(item, schema.KubeletReading | schema.KubeletSettings):
            return item.metadata.name in asked[type(item)]
        if not isinstance(item, schema.ApiObject):
            return True
        namespaces = wanted.get(_NAMES[type(item)], ())
        return namespaces is None or item.metadata.namespace in namespaces

    def is_missed(unread: MissingList) -> bool:
        namespaces = wanted.get(unread.resource, ())
        return namespaces is None or not set(namespaces) <= set(unread.read_in)

    return replace(
        listing,
        objects=list(filter(is_needed, listing)),
        unread=tuple(filter(is_missed, listing.unread)),
    )


def kubelets_to_ask(nodes: Iterable[schema.Node], scope: Scope) -> list[str]:
    """A bounded number of ready nodes: those that share a boot ID, then one of each size in turn.

    A smaller sample is the start of a larger one, so a snapshot holds what each command asks for.
    """
    ready = {
        node.metadata.name: node
        for node in nodes
        if all(c.status == "True" for c in node.status.conditions if c.type == "Ready")
    }
    boots = {name: ready[name].status.node_info.boot_id for name in sorted(ready)}
    counts = Counter(filter(None, boots.values()))
    sharing = [name for name, boot in boots.items() if counts[boot] > 1][:MOST_SHARING_KUBELETS]
    sizes: Counter[object] = Counter()
    turns = {}
    for name in (name for name in boots if name not in sharing):
        node = ready[name]
        size = node.metadata.labels.get(_INSTANCE_TYPE), node.status.capacity.get("cpu")
        sizes[size] += 1
        turns[name] = sizes[size]
    return sharing + sorted(turns, key=turns.__getitem__)[: max(0, scope.kubelets - len(sharing))]


def in_stable_order(objects: Iterable[schema.Object]) -> list[schema.Object]:
    def place(item: schema.Object) -> tuple[str, str, str]:
        named = item.node if isinstance(item, schema.DescribedNode) else item
        return named.kind, named.metadata.namespace, named.metadata.name

    return sorted(objects, key=place)
