"""What placement cannot see or does not model, which keeps a pass from being certain."""

from collections import defaultdict
from collections.abc import Iterator, Set

from kuberoom.kube.build.findings import unknown_request_reasons
from kuberoom.model.cluster import SCENARIOS, Release, Snapshot, UnknownReason
from kuberoom.model.report import Finding, some
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.simulator.state.nodes import STORAGE, has_unknown_storage
from kuberoom.simulator.state.pod_classes import NAMESPACE_NAME
from kuberoom.simulator.state.setup import Member, Setup

# What Helm calls a release that it renders without a name.
_UNNAMED_RELEASE = "release-name-"


def placement_unknowns(setup: Setup) -> Iterator[UnknownReason]:
    unsized = any(map(has_unknown_storage, setup.table.nodes))
    scaled = {member.workload.key for member in setup.members if member.workload.autoscaler}
    users: dict[tuple[str, ...], list[str]] = {}
    for member in setup.members:
        workload, scenarios = member.workload, _scenarios(member)
        for reason in workload.pod.not_modelled:
            message = f"We cannot tell where it goes: {reason}."
            remedy = "Judge the other workloads without it, and try this one on a cluster."
            yield UnknownReason(
                Finding("not-modelled", "warning", str(workload), message, remedy), scenarios
            )
        if not setup.policies.namespace_labels and _selects_namespaces(workload):
            message = "Its pod affinity selects namespaces by label, and none is in the input."
            remedy = "Add namespaces to the dump, or grant the right to list them."
            yield UnknownReason(
                Finding("not-modelled", "warning", str(workload), message, remedy), scenarios
            )
        if _scales_unseen(workload, scaled):
            message = "Knative scales it out, and its ceiling is not in the input."
            remedy = "Give its Knative Service, with a max-scale annotation, as SOURCE."
            finding = Finding("not-modelled", "warning", str(workload), message, remedy)
            yield UnknownReason(finding, ("autoscale",))
        if member.judged and not member.running:
            yield from (
                UnknownReason(unknown.finding, scenarios)
                for unknown in unknown_request_reasons([workload])
            )
        if unsized and workload.pod.requests.amount(STORAGE):
            users.setdefault(scenarios, []).append(workload.key.name)
        if workload.resident and (unseen := _unseen_volumes(setup, member)):
            placing = any(group.pods for group in member.missing)
            yield UnknownReason(
                _volume_finding(workload, unseen), scenarios if placing else ("node-loss",)
            )
    if not setup.is_release and any(node.approximate for node in setup.table.nodes):
        message = "Describe text does not say which pods have a controller, or how it upgrades."
        remedy = "Add pods, deployments, statefulsets and daemonsets to the dump."
        yield UnknownReason(
            Finding("unknown-strategy", "warning", "cluster", message, remedy), ("rollout",)
        )
    for scenarios, names in users.items():
        message = f"The nodes' {STORAGE} is not given, and is requested by {some(names)}."
        remedy = f"Add it to --node, as in {STORAGE}=50Gi."
        yield UnknownReason(
            Finding("unknown-storage", "warning", "nodes", message, remedy), scenarios
        )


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
        message = "The input lacks its pods' controllers, so it may lack autoscalers and jobs too."
        remedy = "Add deployments, statefulsets, jobs, cronjobs and hpa to the dump."
        finding = Finding("events-not-listed", "warning", "cluster", message, remedy)
        yield UnknownReason(finding, ("autoscale", "jobs"))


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
            yield Finding(
                "second-install",
                "info",
                str(workload),
                f"It is judged as new, beside {some(map(str, twins))}.",
                "To judge an upgrade, give the -n and --release that it was installed with.",
            )
            return


def _scenarios(member: Member) -> tuple[str, ...]:
    """The scenarios that place pods of this workload."""
    workload = member.workload
    if workload.hook:
        upgrades = any(phase.endswith("upgrade") for phase in workload.hook.phases)
        return ("rollout",) if upgrades and member.judged else ()
    if workload.batch:
        return ("jobs",) if workload.replicas else ()
    if any(group.pods for group in member.missing):
        return SCENARIOS
    takes_part = {
        "rollout": member.judged and bool(member.running) and workload.strategy.type != "OnDelete",
        "autoscale": workload.autoscaler is not None,
        "node-loss": bool(member.running) and workload.behaviour != "daemonset",
    }
    return tuple(name for name, applies in takes_part.items() if applies)


def _scales_unseen(workload: Workload, scaled: Set[WorkloadKey]) -> bool:
    """A Knative revision has no autoscaler object; only its Service says how far it goes."""
    labels, key = workload.pod_labels, workload.key
    service = WorkloadKey("Service", key.namespace, labels.get("serving.knative.dev/service", ""))
    return "serving.knative.dev/revision" in labels and scaled.isdisjoint({key, service})


def _selects_namespaces(workload: Workload) -> bool:
    terms = (*workload.pod.constraints.affinity, *workload.pod.constraints.anti_affinity)
    return any(r.key != NAMESPACE_NAME for term in terms for r in term.namespace_selector or ())


def _unseen_volumes(setup: Setup, member: Member) -> list[str]:
    """Claims that are bound, or in use, and whose volumes' node affinity is not in the input."""
    policies, namespace = setup.policies, member.workload.key.namespace
    in_use = {name for pod_class in member.running for name in pod_class.claims}
    wanted = {name for group in member.missing for name in group.pod_class.claims}
    unseen = []
    for name in sorted(in_use | wanted):
        claim = policies.claims.get((namespace, name))
        volume = claim.volume if claim else ""
        if (volume or name in in_use) and volume not in policies.volumes:
            unseen.append(name)
    return unseen


def _volume_finding(workload: Workload, claims: list[str]) -> Finding:
    return Finding(
        "unknown-volume",
        "warning",
        str(workload),
        f"The volume behind {some(claims)} is not in the input, and may tie it to some nodes.",
        "Add persistentvolumeclaims and persistentvolumes to the dump.",
    )
