"""What placement cannot see or does not model, which keeps a pass from being certain."""

from collections import defaultdict
from collections.abc import Iterator, Set

from kuberoom.findings import unknowns as facts
from kuberoom.findings.fact import Fact
from kuberoom.findings.node_limits import MayLandOnOtherSystem
from kuberoom.kube.build.findings import unknown_request_reasons
from kuberoom.model.cluster import Release, Snapshot, UnknownReason
from kuberoom.model.constraints import NAMESPACE_NAME
from kuberoom.model.report import Finding
from kuberoom.model.scenarios import MOVING_PODS, SCENARIOS
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.scenarios.volumes import immediate_volumes
from kuberoom.simulator.state.nodes import STORAGE, has_unknown_storage
from kuberoom.simulator.state.setup import Member, Setup

# What Helm calls a release that it renders without a name.
_UNNAMED_RELEASE = "release-name-"


def placement_unknowns(setup: Setup) -> Iterator[UnknownReason]:
    unsized = any(map(has_unknown_storage, setup.table.nodes))
    scaled = {member.workload.key for member in setup.members if member.workload.autoscaler}
    users: dict[tuple[str, ...], list[str]] = {}
    for member in setup.members:
        workload, key, scenarios = member.workload, member.workload.key, _scenarios(member)
        for feature in workload.pod.not_modelled:
            yield _reason(facts.NotModelled(key, feature), scenarios, _held_on(setup, member))
        if not setup.policies.namespace_labels and _selects_namespaces(workload):
            yield _reason(facts.NamespaceLabelsUnknown(key), scenarios)
        if strays := _nodes_of_other_system(setup, member):
            system = workload.pod.constraints.operating_system
            yield _reason(MayLandOnOtherSystem(key, system, strays), scenarios)
        if _has_knative_autoscaler(workload, scaled):
            yield _reason(facts.KnativeCeilingUnknown(key), ("autoscale",))
        if member.judged and not member.running:
            found = unknown_request_reasons([workload])
            yield from (UnknownReason(unknown.finding, scenarios) for unknown in found)
        if unsized and workload.pod.requests.amount(STORAGE):
            users.setdefault(scenarios, []).append(key.name)
        if member.judged and member.current.volumes:
            yield from (_reason(fact, scenarios) for fact in immediate_volumes(setup, member))
        if workload.resident and (claims := _claims_without_volumes(setup, member)):
            placing = any(group.pods for group in member.missing)
            unseen = facts.VolumeUnknown(key, claims)
            yield _reason(unseen, scenarios if placing else MOVING_PODS, _held_on(setup, member))
    if not setup.is_release and any(node.approximate for node in setup.table.nodes):
        yield _reason(facts.StrategiesUnknown(), ("rollout",))
    for scenarios, names in users.items():
        yield _reason(facts.StorageUnknown(tuple(names)), scenarios)


def _reason(
    fact: Fact, scenarios: tuple[str, ...], nodes: frozenset[str] | None = None
) -> UnknownReason:
    return UnknownReason(fact.finding(), scenarios, nodes)


def _held_on(setup: Setup, member: Member) -> frozenset[str] | None:
    """The nodes of its pods, unless some are yet to be placed."""
    if any(group.pods for group in member.missing):
        return None
    return frozenset(setup.table.nodes[n].name for one in member.running for n in setup.placed[one])


def lacks_controllers(snapshot: Snapshot) -> bool:
    """A dump that lacks the controllers of its pods cannot vouch that it has no autoscalers."""
    workloads = snapshot.workloads
    if snapshot.identity.server or not all(workload.from_pods for workload in workloads):
        return False
    scalable = any(workload.behaviour in {"deployment", "statefulset"} for workload in workloads)
    return scalable or any(node.approximate for node in snapshot.nodes)


def dump_unknowns(snapshot: Snapshot) -> Iterator[UnknownReason]:
    """What a dump leaves out, where the cluster itself is the question."""
    if snapshot.coverage.pods_left_out:
        yield from (UnknownReason(f) for f in snapshot.findings if f.code == "pods-not-listed")
    elif lacks_controllers(snapshot):
        yield _reason(facts.ControllersNotListed(), ("autoscale", "jobs"))


def second_install_findings(snapshot: Snapshot, release: Release) -> Iterator[Finding]:
    """A release rendered under another name or namespace is added beside the one that runs."""
    wanted = {key for w in release.workloads for key in (w.key, w.alias) if key}
    present = {key for w in snapshot.workloads for key in (w.key, w.alias) if key}
    by_name = defaultdict(list)
    for key in sorted(present - wanted):
        by_name[key.kind, key.name].append(key)
    for workload in release.workloads:
        key = workload.key
        if not workload.resident or not present.isdisjoint({key, workload.alias}):
            continue
        twins = by_name.get((key.kind, key.name), [])
        if not twins and key.name.startswith(_UNNAMED_RELEASE):
            rest = key.name.removeprefix(_UNNAMED_RELEASE)
            twins = [
                twin
                for (kind, name), keys in by_name.items()
                if kind == key.kind and f"-{name}".endswith(f"-{rest}")
                for twin in keys
            ]
        if twins:
            yield facts.SecondInstall(key, tuple(twins)).finding()
            return


def _scenarios(member: Member) -> tuple[str, ...]:
    """The scenarios that place pods of this workload."""
    workload = member.workload
    if workload.hook:
        return ("rollout",) if workload.hook.runs_at("upgrade") and member.judged else ()
    if workload.batch:
        return ("jobs",) if workload.replicas else ()
    if any(group.pods for group in member.missing):
        return SCENARIOS
    takes_part = {
        "rollout": member.judged and bool(member.running) and workload.strategy.type != "OnDelete",
        "autoscale": workload.autoscaler is not None,
        **dict.fromkeys(MOVING_PODS, bool(member.running) and workload.behaviour != "daemonset"),
    }
    return tuple(name for name, applies in takes_part.items() if applies)


def _nodes_of_other_system(setup: Setup, member: Member) -> tuple[str, ...]:
    """Those that the scheduler may choose for the pod, and whose kubelets would reject it."""
    table, pod_class = setup.table, member.current
    if not pod_class.shape.constraints.operating_system:
        return ()
    wrong = table.eligible(pod_class) & ~table.of_its_system(pod_class.shape.constraints)
    wrong &= setup.cleared.fits(pod_class)
    return tuple(table.nodes[node].name for node in wrong.nonzero()[0].tolist())


def _has_knative_autoscaler(workload: Workload, scaled: Set[WorkloadKey]) -> bool:
    """A Knative revision has no autoscaler object; only its Service says how far it goes."""
    labels, key = workload.pod_labels, workload.key
    service = WorkloadKey("Service", key.namespace, labels.get("serving.knative.dev/service", ""))
    return "serving.knative.dev/revision" in labels and scaled.isdisjoint({key, service})


def _selects_namespaces(workload: Workload) -> bool:
    terms = (*workload.pod.constraints.affinity, *workload.pod.constraints.anti_affinity)
    return any(r.key != NAMESPACE_NAME for term in terms for r in term.namespace_selector or ())


def _claims_without_volumes(setup: Setup, member: Member) -> tuple[str, ...]:
    """Claims that are bound, or in use, and whose volumes' node affinity is not in the input."""
    storage, namespace = setup.policies.storage, member.workload.key.namespace
    in_use = {name for pod_class in member.running for name in pod_class.claims}
    wanted = {name for group in member.missing for name in group.pod_class.claims}
    found = []
    for name in sorted(in_use | wanted):
        claim = storage.claims.get((namespace, name))
        volume = claim.volume if claim else ""
        if (volume or name in in_use) and volume not in storage.volumes:
            found.append(name)
    return tuple(found)
