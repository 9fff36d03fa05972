"""A cluster's objects as they were listed, and the part of them that one question looks at."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.kube.rules.pools import INSTANCE_TYPE
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Identity

MOST_SHARING_KUBELETS = 8
_NAMES: dict[type, str] = {kind: name for name, kind in schema.RESOURCES.items()}


class Scope(Struct, frozen=True):
    """What a question needs of a cluster.

    `namespaces` are read besides the one that the user named. Kubelets that share a machine are
    always asked for a reading; `kubelets` is how many in all to ask for a reading and settings.
    """

    resources: tuple[str, ...] = tuple(schema.RESOURCES)
    namespaces: tuple[str, ...] = ()
    kubelets: int = 0

    def namespaces_of(self, resource: str, named: str | None) -> tuple[str, ...] | None:
        """None means all."""
        kind = schema.RESOURCES[resource]
        if not named or kind.every_namespace or not kind.namespaced:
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
    """`asked` are the resources that a server was asked for; a dump has none. Of those, whatever
    is neither here nor `missing` does not exist.

    `selector` picks the nodes that questions are about. `dropped_fields` has, for a kind, the paths
    that we read and that an older snapshot did not keep.
    """

    objects: Iterable[schema.Object]
    asked: frozenset[str] = frozenset()
    identity: Identity = Identity()
    missing: tuple[MissingList, ...] = ()
    selector: str = ""
    usage: bytes | None = None
    dropped_fields: Mapping[str, frozenset[str]] = {}

    def __iter__(self) -> Iterator[schema.Object]:
        return iter(self.objects)


def narrowed(listing: Listing, scope: Scope, namespace: str | None) -> Listing:
    """What a live read with this scope would have listed, so that a replay answers the same.

    Its objects can be gone through only once.
    """
    if not listing.asked:
        return listing
    wanted = {name: scope.namespaces_of(name, namespace) for name in scope.resources}

    def is_needed(item: schema.Object) -> bool:
        if isinstance(item, schema.ApiObject) and (name := _NAMES.get(type(item))):
            namespaces = wanted.get(name, ())
            return namespaces is None or item.metadata.namespace in namespaces
        return "nodepools" in wanted or not isinstance(item, schema.AutoscalerStatus)

    def is_missed(entry: MissingList) -> bool:
        namespaces = wanted.get(entry.resource, ())
        return namespaces is None or not set(namespaces) <= set(entry.read_in)

    return replace(
        listing,
        objects=filter(is_needed, _with_sampled_kubelets(listing, scope)),
        asked=listing.asked.intersection(scope.resources),
        missing=tuple(filter(is_missed, listing.missing)),
    )


def _with_sampled_kubelets(listing: Listing, scope: Scope) -> Iterator[schema.Object]:
    nodes, replies = [], []
    for item in listing:
        if type(item) is schema.KubeletReading or type(item) is schema.KubeletSettings:
            replies.append(item)
            continue
        if type(item) is schema.Node:
            nodes.append(item)
        yield item
    sample = kubelets_to_ask(nodes, scope)
    asked = {schema.KubeletReading: sample, schema.KubeletSettings: sample[: scope.kubelets]}
    yield from (reply for reply in replies if reply.metadata.name in asked[type(reply)])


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
        size = node.metadata.labels.get(INSTANCE_TYPE), node.status.capacity.get("cpu")
        sizes[size] += 1
        turns[name] = sizes[size]
    return sharing + sorted(turns, key=turns.__getitem__)[: max(0, scope.kubelets - len(sharing))]


def in_stable_order(objects: Iterable[schema.Object]) -> list[schema.Object]:
    def place(item: schema.Object) -> tuple[str, str, str]:
        named = item.node if isinstance(item, schema.DescribedNode) else item
        return named.kind, named.metadata.namespace, named.metadata.name

    return sorted(objects, key=place)
