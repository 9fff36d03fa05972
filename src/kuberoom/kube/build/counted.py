"""The objects that quotas count, other than pods."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.build.storage import read_claim
from kuberoom.kube.rules.object_quota import (
    REPLICA_SETS,
    claim_charge,
    count_charge,
    service_charge,
)
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.pod import Metadata
from kuberoom.model.policies import Counted
from kuberoom.model.resources import NOTHING, Resources
from kuberoom.model.storage import Storage

_FIRST_REPLICA_SET = Resources({REPLICA_SETS: 1})


def counted_objects(
    catalog: Catalog, storage: Storage, *, applied: bool
) -> dict[str, Collection[Counted]]:
    """By namespace. Of objects to be `applied`, those that a controller makes are left to it."""
    found = defaultdict(list)
    for namespace, metadata, item in _all(catalog, storage):
        made_later = metadata.owner_references and item.kind != "PersistentVolumeClaim"
        if not (applied and (made_later or _is_passing(metadata))):
            found[namespace].append(item)
    return dict(found)


def _is_passing(metadata: Metadata) -> bool:
    """Helm's hooks come and go, and its tests are not installed at all."""
    return "helm.sh/hook" in metadata.annotations


def _all(catalog: Catalog, storage: Storage) -> Iterator[tuple[str, Metadata, Counted]]:
    one_of = cache(count_charge)
    for _, key, item in catalog.of(schema.ApiObject):
        if isinstance(item, schema.PersistentVolumeClaim):
            charge = claim_charge(read_claim(item.metadata, item.spec), storage)
        elif isinstance(item, schema.Service):
            charge = service_charge(item.spec)
        else:
            charge = one_of(item.groups[0], key.kind)
        if item.namespaced:
            first = _FIRST_REPLICA_SET if key.kind == "Deployment" else NOTHING
            yield key.namespace, item.metadata, Counted(key.kind, key.name, charge, first)
    for (group, key), (_, other) in catalog.others.items():
        kind = f"{key.kind}.{group}" if group else key.kind
        yield key.namespace, other.metadata, Counted(kind, key.name, one_of(group, key.kind))
