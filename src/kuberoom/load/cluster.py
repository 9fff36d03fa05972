"""Loading the cluster that a question is about."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kuberoom.analysis.vm.shared import shared_machines
from kuberoom.errors import InputError
from kuberoom.formats.files import display_name
from kuberoom.formats.folders import read_objects
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.build.listing import EVERYTHING, WITH_KUBELETS, Listing, Scope
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.kube.schema.redaction import is_harmless, redacted
from kuberoom.load.assembly import READING, assembled
from kuberoom.load.collector import collector_paused
from kuberoom.load.declared_nodes import declared_cluster
from kuberoom.load.inputs import Cluster, as_paths
from kuberoom.load.machines import parse_vm
from kuberoom.load.pools import selected_pools, with_pool_settings
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Origin

_SNAPSHOTS_KEPT = 4


class _Contents:
    """What was read of a cluster, and the last few snapshots that were made of it."""

    def __init__(self, of: Cluster, batches: list[ObjectsFrom], annotations: Iterable[str]) -> None:
        self.source, self.batches, self.annotations = _source(of), batches, set(annotations)
        self._has_server = any(isinstance(b.objects, Listing) and b.objects.asked for b in batches)
        self._assembled = functools.lru_cache(_SNAPSHOTS_KEPT)(
            functools.partial(assembled, batches)
        )

    def assembled(self, namespace: str | None, scope: Scope) -> tuple[Snapshot, Listing]:
        """Questions whose scopes come to the same share one snapshot."""
        if not self._has_server:
            scope = EVERYTHING
        return self._assembled(namespace, scope if namespace else replace(scope, namespaces=()))


@dataclasses.dataclass(frozen=True, kw_only=True)
class LoadedCluster(Cluster):
    """A cluster with its objects. A copy with another `selector` or `vm` shares them."""

    contents: _Contents = dataclasses.field(repr=False)

    @property
    def is_named(self) -> bool:
        return True


def kept_in_memory(
    cluster: Cluster, namespace: str | None, settings: Settings, progress: Progress
) -> Cluster:
    """The cluster, read afresh and in full, for `load_cluster` and `record_cluster` to draw on."""
    check_flags(cluster)
    if cluster.nodes:
        return cluster
    with collector_paused():
        batches = _in_lists(_batches(cluster, namespace, settings, progress, WITH_KUBELETS))
        if cluster.is_live:
            cluster = _pinned(cluster, batches[0])
        contents = _Contents(cluster, batches, named_annotations(settings))
        contents.assembled(namespace, EVERYTHING)  # Bad input is refused now, not at each question.
    named = {field.name: getattr(cluster, field.name) for field in dataclasses.fields(Cluster)}
    return LoadedCluster(**named, contents=contents)


def load_cluster(
    cluster: Cluster,
    namespace: str | None = None,
    *,
    settings: Settings,
    progress: Progress = silent,
    scope: Scope = EVERYTHING,
) -> Snapshot:
    """The cluster from files, from flags or live. Objects with no namespace are in `namespace`.

    Live or from a snapshot, only `scope` is looked at, and of all kinds that have a namespace,
    except pods and their disruption budgets, only those in `namespace` and the scope's own.
    """
    check_flags(cluster)
    with collector_paused():
        if cluster.nodes:
            snapshot, saved = declared_cluster(cluster.nodes), Listing([])
        elif contents := _contents(cluster, settings):
            snapshot, saved = contents.assembled(namespace, scope)
        else:
            batches = _batches(cluster, namespace, settings, progress, scope)
            snapshot, saved = assembled(batches, namespace, scope, progress)
    return as_asked(snapshot, saved, cluster, settings)


def as_asked(snapshot: Snapshot, saved: Listing, cluster: Cluster, settings: Settings) -> Snapshot:
    """With the pools of the settings, on the machine of `--vm`, and with only the chosen nodes."""
    snapshot = with_pool_settings(snapshot, settings.pool)
    snapshot = shared_machines(snapshot, _vm(cluster), settings.topology)
    return _selected(snapshot, selector_of(cluster, saved))


def require_nodes(snapshot: Snapshot, cluster: Cluster) -> None:
    """For questions that mean nothing without nodes. Nodes that may not be listed are a gap."""
    if snapshot.nodes or "nodes" in snapshot.coverage.refused:
        return
    where = ", ".join(map(display_name, as_paths(cluster.paths)))
    if snapshot.identity.server:
        raise InputError(f"{where or snapshot.identity.server}: the cluster has no nodes")
    raise InputError(f"{where}: there are no nodes in it; add `kubectl get nodes -o json`")


def _source(cluster: Cluster) -> tuple[object, ...]:
    access = cluster.kubeconfig, cluster.context, cluster.as_user, tuple(cluster.as_groups)
    return as_paths(cluster.paths), tuple(cluster.nodes), access


def _contents(cluster: Cluster, settings: Settings) -> _Contents | None:
    """None if it was not loaded, or is a copy that now names another cluster or user."""
    if not isinstance(cluster, LoadedCluster) or cluster.contents.source != _source(cluster):
        return None
    dropped = set(named_annotations(settings)) - cluster.contents.annotations
    if cluster.is_live and (needed := sorted(key for key in dropped if not is_harmless(key))):
        raise InputError(
            f"the settings name the annotation {needed[0]}, which was not kept when the cluster "
            "was loaded; give load_cluster the same config"
        )
    return cluster.contents


def _pinned(cluster: Cluster, batch: ObjectsFrom) -> Cluster:
    """Its Prometheus and kubelets must be those of the context that was read."""
    from kuberoom.clients.kubernetes.kubeconfig import IN_CLUSTER

    assert isinstance(batch.objects, Listing)
    context = batch.objects.identity.context
    return cluster if context == IN_CLUSTER else dataclasses.replace(cluster, context=context)


def _in_lists(batches: Iterable[ObjectsFrom]) -> list[ObjectsFrom]:
    return [
        ObjectsFrom(origin, objects if isinstance(objects, Listing) else list(objects), notes)
        for origin, objects, notes, _ in batches
    ]


def check_flags(cluster: Cluster) -> None:
    """Refuse wrong flags before any long read."""
    if sum(map(bool, (cluster.paths, cluster.nodes, cluster.kubeconfig or cluster.context))) > 1:
        raise InputError("name one cluster: --cluster, --node, or --kubeconfig and --context")
    parse_selector(cluster.selector or "")
    _vm(cluster)


def _vm(cluster: Cluster) -> Resources | None:
    return None if cluster.vm is None else parse_vm(cluster.vm)


def named_annotations(settings: Settings) -> tuple[str, ...]:
    """The annotations that settings refer to, which a snapshot must therefore keep."""
    selectors = [
        text
        for sidecar in settings.footprint.sidecar
        for text in (sidecar.pod_selector, sidecar.namespace_selector)
    ]
    keys = (requirement.key for text in selectors for requirement in parse_selector(text))
    return (*keys, *settings.review.owner_keys)


def read_batches(
    cluster: Cluster, namespace: str | None, settings: Settings, progress: Progress, scope: Scope
) -> Iterable[ObjectsFrom]:
    """What a loaded cluster holds, or else a fresh read."""
    if contents := _contents(cluster, settings):
        return contents.batches
    return _batches(cluster, namespace, settings, progress, scope)


def _batches(
    cluster: Cluster, namespace: str | None, settings: Settings, progress: Progress, scope: Scope
) -> Iterator[ObjectsFrom]:
    if cluster.paths:
        progress(READING, 0, None)
        yield from _from_files(as_paths(cluster.paths))
        return
    from kuberoom.clients.kubernetes import connect
    from kuberoom.clients.kubernetes.survey import survey

    with connect(cluster) as connection:
        listing = survey(connection, scope, namespace, progress)
    # A live answer must not rest on anything that its replay would lack.
    objects = list(redacted(listing, named_annotations(settings)))
    listing = replace(listing, objects=objects)
    yield ObjectsFrom(Origin(f"context {connection.context}"), listing)


def _from_files(paths: list[str]) -> Iterator[ObjectsFrom]:
    """A batch is good only until the next is asked for."""
    for path in dict.fromkeys(paths):
        found = False
        for batch in read_objects(path, dump=True):
            found = found or not batch.notes
            yield batch
            if isinstance(batch.objects, list):
                # Freeing them while they are in the CPU's cache takes half the time.
                batch.objects.clear()
        if not found:
            raise InputError(f"{display_name(path)}: it holds no Kubernetes objects")


def selector_of(cluster: Cluster, saved: Listing) -> str:
    return ",".join(dict.fromkeys(filter(None, (saved.selector, cluster.selector))))


def _selected(snapshot: Snapshot, labels: str) -> Snapshot:
    selector = parse_selector(labels)
    chosen = tuple(node for node in snapshot.nodes if matches(selector, node.labels))
    if snapshot.nodes and not chosen:
        raise InputError(f"no node has the labels {labels}")
    return replace(snapshot, nodes=chosen, pools=selected_pools(snapshot, labels))
