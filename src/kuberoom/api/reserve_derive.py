"""`derive_reservation`."""

from collections.abc import Sequence

from kuberoom.analysis.reserve.derive import Reservation, Reservations
from kuberoom.analysis.reserve.derive_report import DeriveReport, platform_reservation, verdict_of
from kuberoom.analysis.reserve.enforcement import (
    enforced_cgroups,
    enforcement_findings,
    enforcement_values,
)
from kuberoom.analysis.reserve.platform_match import platform_mismatches
from kuberoom.analysis.reserve.record import Evidence
from kuberoom.analysis.reserve.safety import NodeSafety, check_nodes
from kuberoom.analysis.reserve.settings import NodeType, ReserveSettings
from kuberoom.analysis.reserve.values import kubelet_values
from kuberoom.clients import cgroups
from kuberoom.errors import InputError
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.kube.kubelet.config import Values
from kuberoom.load.emission import chosen_target, emission
from kuberoom.load.inputs import Cluster, PathLike, as_paths
from kuberoom.load.prometheus import Prometheus
from kuberoom.load.reservations import load_reservations
from kuberoom.model.cluster import Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Finding, by_severity, some


def derive_reservation(
    records: PathLike | Sequence[PathLike] = (),
    *,
    platform: str | None = None,
    node_type: NodeType | None = None,
    cluster: Cluster | None = None,
    prometheus: Prometheus | None = None,
    emit: str | None = None,
    write: PathLike | None = None,
    check: bool = False,
    kube_cgroup: str | None = None,
    system_cgroup: str | None = None,
    enforce_cpu_only: bool = False,
    cgroup_root: PathLike | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> DeriveReport:
    """What each platform's kubelet must reserve, from records or sample CSV.

    The history in `prometheus` counts too. With neither, the records listed in the settings are
    used, or else the history in the cluster's snapshot. `platform` labels CSV and history, and
    picks that platform. With a `cluster`, the report says if the reservation is safe to apply now.

    `emit` names a form: drop-in, flags, k3s, k3d, kind, kubeadm, talos, talos-1.14 or nodeadm.
    `write` sets the values in that file unless the verdict is "fail"; `check` only compares it.
    `kube_cgroup` and `system_cgroup` turn on enforcement, and `cgroup_root` shows that they exist.
    """
    settings = load_settings(config)
    enforcing = settings.reserve.with_flags(
        kube_cgroup=kube_cgroup or None,
        system_cgroup=system_cgroup or None,
        enforce_cpu_only=enforce_cpu_only or None,
    )
    target = chosen_target(emit, write, check)
    paths, snapshot = as_paths(records), _snapshot(cluster, settings, progress)
    history: list[Evidence] = []
    stored = snapshot is not None and snapshot.usage and not (paths or settings.reserve.has_records)
    if stored or (prometheus is not None and prometheus.is_named):
        from kuberoom.load.node_history import history_evidence

        history = history_evidence(prometheus, cluster, snapshot, settings, platform)
    derived = load_reservations(
        paths, settings, config, platform=platform, node_type=node_type, more=history
    )
    chosen = _chosen(derived, needed=bool(target or cluster))
    findings = [*derived.findings, *_enforcement(enforcing, cgroup_root)]
    nodes: tuple[NodeSafety, ...] = ()
    emitted = None
    if chosen is not None:
        own = kubelet_values(chosen.kube_reserved, chosen.system_reserved, chosen.eviction_hard)
        own |= enforcement_values(chosen, enforcing)
        output = emission(chosen, own, target) if target else None
        if cluster is not None and snapshot is not None:
            nodes, found = _safety(cluster, snapshot, output.whole if output else own, progress)
            findings += [*found, *platform_mismatches(chosen, snapshot.nodes)]
        if output is not None:
            findings += [*output.notes(), *(output.drift() if check else ())]
            emitted = output.deliver(write, hold=check or verdict_of(findings) == "fail")
            findings += output.replaced() if emitted.written else ()
    reservations = derived.platforms.values()
    return DeriveReport(
        verdict=verdict_of(findings),
        findings=by_severity(findings),
        explanations=tuple(d for r in reservations for d in r.derivations()) if explain else (),
        platforms={r.platform: platform_reservation(r) for r in reservations},
        unmeasured=derived.unmeasured,
        nodes=nodes,
        emitted=emitted,
    )


def _chosen(derived: Reservations, *, needed: bool) -> Reservation | None:
    """The one platform that a file or a cluster is about."""
    names = derived.names
    if not names:
        raise InputError(
            "nothing to derive from: give records from `kuberoom reserve measure` or sample CSV, "
            "list them as records under [reserve] in kuberoom.toml, or name a Prometheus"
        )
    if needed and len(names) > 1:
        raise InputError(f"there are several platforms ({some(names)}); choose with --platform")
    return derived.platforms.get(names[0]) if needed else None


def _enforcement(settings: ReserveSettings, root: PathLike | None) -> list[Finding]:
    wanted = enforced_cgroups(settings).values()
    if not wanted and (root is not None or settings.enforce_cpu_only):
        raise InputError("nothing is enforced: give --kube-cgroup or --system-cgroup")
    missing = None
    if root is not None:
        missing = {
            name: cgroups.missing_folders(cgroups.cgroup_root(root), name) for name in wanted
        }
    return list(enforcement_findings(settings, missing))


def _snapshot(cluster: Cluster | None, settings: Settings, progress: Progress) -> Snapshot | None:
    if cluster is None:
        return None
    from kuberoom.kube.build.listing import NODES_AND_PODS, WITH_KUBELETS
    from kuberoom.load.cluster import load_cluster, require_nodes

    scope = NODES_AND_PODS if cluster.is_live else WITH_KUBELETS
    snapshot = load_cluster(cluster, settings=settings, progress=progress, scope=scope)
    require_nodes(snapshot, cluster)
    return snapshot


def _safety(
    cluster: Cluster, snapshot: Snapshot, values: Values, progress: Progress
) -> tuple[tuple[NodeSafety, ...], list[Finding]]:
    from kuberoom.load.kubelets import with_configz

    reserving = [n for n in snapshot.nodes if n.capacity and n.capacity != n.allocatable]
    kubelets = with_configz(cluster, reserving, len(snapshot.nodes), progress)
    return check_nodes(snapshot, values, {k.node.name: k.configz for k in kubelets if k.configz})
