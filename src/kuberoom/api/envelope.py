"""The largest job that fits."""

from collections.abc import Sequence

from kuberoom.analysis.envelope.cluster import cluster_envelope, without_replaced_pods
from kuberoom.analysis.envelope.overhead import (
    choose_overhead,
    input_notes,
    largest_footprint,
)
from kuberoom.analysis.envelope.preflight import preflight
from kuberoom.analysis.envelope.waterfall import EnvelopeReport, JobSize
from kuberoom.analysis.vm.settings import Anchor
from kuberoom.errors import InputError
from kuberoom.formats.settings import load_settings
from kuberoom.kube.build.listing import EVERYTHING, NODES_AND_PODS
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.collector import collector_paused
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths
from kuberoom.load.machines import load_platform, parse_size, parse_vm, with_topology_flags
from kuberoom.load.overhead import load_releases, parse_extras
from kuberoom.load.release import check_standard_input
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.resources import Resources, parse_resources


@collector_paused()
def compute_envelope(
    sources: PathLike | Sequence[PathLike] = (),
    *,
    cluster: Cluster | None = None,
    overhead: str | None = None,
    control_plane: str | None = None,
    add_ons: Sequence[str] = (),
    floor: str | None = None,
    anchor: Anchor | None = None,
    whole_cpus: bool | None = None,
    whole_gib: bool | None = None,
    wanted_nodes: int | None = None,
    vm_reserve: str | int | None = None,
    records: PathLike | Sequence[PathLike] = (),
    platform: str | None = None,
    helm: HelmOptions | None = None,
    profiles: PathLike | Sequence[PathLike] = (),
    namespace: str | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> EnvelopeReport:
    """The largest single pod: one node's allocatable minus the overhead, rounded down.

    The overhead is `overhead`; or `sources` plus `control_plane` and `add_ons`; or what the
    cluster already requests. Sizes are written like "cpu=1,memory=3Gi". `Cluster(vm=...)` alone
    contacts no cluster: it is the preflight for that machine, divided among up to `wanted_nodes`,
    each under the reservation of `platform` from `records` or those in the settings.

    `profiles` are globs of Helm values files, each rendered on its own; the job fits beside any.
    """
    cluster, settings = cluster or Cluster(), load_settings(config)
    check_standard_input(as_paths(sources), cluster)
    settings = with_topology_flags(settings, wanted_nodes, vm_reserve)
    stated = parse_size({} if floor is None else floor, "--floor")
    least = Resources({**settings.envelope.floor, **stated}) if stated else None
    job = JobSize.of(
        settings.envelope.with_flags(floor=least, whole_cpus=whole_cpus, whole_gib=whole_gib)
    )
    declared = None
    if overhead is not None:
        declared = parse_resources(overhead, "--overhead", required=("cpu", "memory"))
    extras = parse_extras(control_plane, as_paths(add_ons))
    vm = None if cluster.vm is None or cluster.is_named else parse_vm(cluster.vm)
    if declared is not None and extras:
        raise InputError("--overhead is the whole of it; leave out --control-plane and --add-on")
    if vm is None and (as_paths(records) or platform or wanted_nodes):
        raise InputError("--record, --platform and --nodes need --vm, with no cluster named")
    if anchor not in {None, "largest", "every"}:
        raise InputError(f"--anchor: {anchor!r} is neither largest nor every")

    snapshot = Snapshot()
    if vm is None:
        scope = EVERYTHING if as_paths(sources) else NODES_AND_PODS
        snapshot = load_cluster(
            cluster, namespace, settings=settings, progress=progress, scope=scope
        )
        require_nodes(snapshot, cluster)
    releases = load_releases(
        sources, profiles, helm, namespace, snapshot, settings, "envelope", progress
    )
    charged = choose_overhead(
        settings.envelope,
        declared=declared,
        release=largest_footprint(releases.values()),
        extras=extras,
        cluster_has_pods=not snapshot.coverage.pods_left_out and not (vm or cluster.nodes),
    )
    notes = input_notes(snapshot, releases, charged, explain)
    if vm is not None:
        reserved = load_platform(records, platform, settings, config, required=True)
        notes = notes.plus(reserved.findings, reserved.explanations)
        return preflight(vm, settings.topology, reserved.daemons, charged, job, notes)
    if releases:
        snapshot = without_replaced_pods(snapshot, releases.values())
    return cluster_envelope(snapshot, charged, job, anchor or settings.envelope.anchor, notes)
