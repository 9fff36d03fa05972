"""The largest job that fits."""

from collections.abc import Sequence

from msgspec.structs import replace

from kuberoom.analysis.envelope.cluster import cluster_envelope, without_replaced_pods
from kuberoom.analysis.envelope.overhead import Overhead, choose_overhead, release_derivation
from kuberoom.analysis.envelope.preflight import preflight
from kuberoom.analysis.envelope.waterfall import EnvelopeReport, Job, Notes
from kuberoom.analysis.vm.settings import Anchor, EnvelopeSettings
from kuberoom.errors import InputError
from kuberoom.formats.settings import load_settings
from kuberoom.kube.build.findings import request_findings
from kuberoom.kube.build.listing import EVERYTHING, NODES_AND_PODS
from kuberoom.load.cluster import load_cluster, require_nodes
from kuberoom.load.inputs import Cluster, HelmOptions, PathLike, as_paths
from kuberoom.load.machines import load_platform, parse_size, parse_vm, with_topology_flags
from kuberoom.load.release import load_release
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.resources import Resources, parse_pairs, parse_resources
from kuberoom.scenarios.peaks import steady_load, total_requests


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
    wanted_nodes: int | None = None,
    vm_reserve: str | int | None = None,
    records: PathLike | Sequence[PathLike] = (),
    platform: str | None = None,
    helm: HelmOptions | None = None,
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
    """
    cluster, settings = cluster or Cluster(), load_settings(config)
    settings = with_topology_flags(settings, wanted_nodes, vm_reserve)
    job = _job(settings.envelope, floor, whole_cpus)
    declared = None
    if overhead is not None:
        declared = parse_resources(overhead, "--overhead", required=("cpu", "memory"))
    extras = _extras(control_plane, as_paths(add_ons))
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
    release = None
    if as_paths(sources):
        release = load_release(sources, helm, namespace, snapshot, settings)
    charged = choose_overhead(
        settings.envelope,
        declared=declared,
        release=None if release is None else total_requests(steady_load(release.workloads)),
        extras=extras,
        cluster_has_pods=not snapshot.coverage.pods_left_out and not (vm or cluster.nodes),
    )
    notes = _notes(snapshot, release, charged, explain)
    if vm is not None:
        reserved = load_platform(records, platform, settings, config, required=True)
        notes = notes.plus(reserved.findings, reserved.explanations)
        return preflight(vm, settings.topology, reserved.daemons, charged, job, notes)
    if release is not None:
        snapshot = without_replaced_pods(snapshot, release)
    return cluster_envelope(snapshot, charged, job, anchor or settings.envelope.anchor, notes)


def _job(settings: EnvelopeSettings, floor: str | None, whole_cpus: bool | None) -> Job:
    stated = parse_size({} if floor is None else floor, "--floor")
    whole = settings.with_flags(whole_cpus=whole_cpus).whole_cpus
    return Job(Resources({**settings.floor, **stated}), whole)


def _extras(control_plane: str | None, add_ons: Sequence[str]) -> dict[str, Resources]:
    extras = {}
    if control_plane is not None:
        extras["control plane"] = parse_size(control_plane, "--control-plane")
    for number, text in enumerate(add_ons, 1):
        pairs = parse_pairs(text, "--add-on")
        label = f"add-on {pairs.pop('name', number)}"
        if label in extras:
            raise InputError(f"--add-on: {label} is given twice")
        extras[label] = parse_size(pairs, "--add-on")
    return extras


def _notes(snapshot: Snapshot, release: Release | None, overhead: Overhead, explain: bool) -> Notes:
    """Pods that could not be listed matter only where their requests are the overhead."""
    unread = snapshot.coverage.refused & ({"nodes", "pods"} if overhead.requests else {"nodes"})
    unknowns = [unknown.finding for unknown in snapshot.unknowns if "steady" in unknown.scenarios]
    notes = Notes(
        unknowns=tuple(unknowns) if unread else (),
        findings=(*overhead.findings, *unknowns, *snapshot.findings),
        explanations=() if explain else None,
    )
    if release is None:
        return notes
    uncounted = tuple(
        unknown.finding for unknown in release.unknowns if "steady" in unknown.scenarios
    )
    notes = replace(notes, unknowns=notes.unknowns + uncounted)
    resident = [workload for workload in release.workloads if workload.resident]
    findings = [*release.findings, *request_findings(resident)]
    return notes.plus(findings, [release_derivation(release)])
