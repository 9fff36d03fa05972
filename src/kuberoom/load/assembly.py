"""From the objects that were read of a cluster, whatever their source, to a snapshot."""

import itertools
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from kuberoom.errors import InputError
from kuberoom.kube.autoscalers.pools import with_autoscaled_pools
from kuberoom.kube.build.assemble import assemble_snapshot
from kuberoom.kube.build.capabilities import with_dumped_apis
from kuberoom.kube.build.catalog import Catalog, ObjectsFrom
from kuberoom.kube.build.coverage import input_coverage, with_missing
from kuberoom.kube.build.listing import Listing, Scope, narrowed
from kuberoom.kube.schema import objects as schema
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.workload import Origin

Objects = Iterable[schema.Object]

READING = "Reading the cluster (objects)"
_OBJECTS_IN_STEP = 1000


def assembled(
    batches: Iterable[ObjectsFrom],
    namespace: str | None,
    scope: Scope,
    progress: Progress = silent,
    through: Callable[[Objects], Objects] = iter,
) -> tuple[Snapshot, Listing]:
    """The snapshot, and the listing among the batches or else an empty one, less its objects.

    Every object that is read goes `through` that function, whether or not it is in the scope.
    """
    numbers = itertools.count(1)

    def counted(objects: Objects) -> Objects:
        for item, number in zip(objects, numbers, strict=False):
            if not number % _OBJECTS_IN_STEP:
                progress(READING, number, None)
            yield item

    catalog = Catalog(namespace=namespace)
    saved, seen = _add_all(catalog, batches, scope, namespace, lambda some: through(counted(some)))
    coverage = input_coverage(catalog, seen, scope, namespace)
    snapshot = assemble_snapshot(catalog, coverage, from_dumps=not saved.asked)
    saved = replace(saved, identity=with_dumped_apis(saved.identity, catalog))
    snapshot = with_autoscaled_pools(snapshot, catalog)
    snapshot = replace(snapshot, identity=saved.identity, usage=saved.usage)
    total = next(numbers) - 1
    progress(READING, total, total)
    return with_missing(snapshot, catalog, seen.missing), saved


def _add_all(
    catalog: Catalog,
    batches: Iterable[ObjectsFrom],
    scope: Scope,
    namespace: str | None,
    through: Callable[[Objects], Objects],
) -> tuple[Listing, Listing]:
    """Returns the listing as saved and as narrowed, without the objects, which may be many."""
    saved = seen = Listing([])
    first: Origin | None = None
    for origin, objects, notes, _ in batches:
        if not isinstance(objects, Listing):
            catalog.add(ObjectsFrom(origin, through(objects), notes))
        elif first and objects != saved:
            raise InputError(f"{first} and {origin} are different snapshots; name one of them")
        else:
            first, saved = origin, objects
            seen = narrowed(replace(saved, objects=through(saved)), scope, namespace)
            catalog.add(ObjectsFrom(origin, seen))
    return replace(saved, objects=()), replace(seen, objects=())
