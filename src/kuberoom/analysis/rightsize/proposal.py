"""From workloads and their usage to a proposal: advice, changed workloads, and patches."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from kuberoom.analysis.rightsize.advice import Adviser, Case
from kuberoom.analysis.rightsize.autoscaling import (
    autoscaler_findings,
    held_at_triggers,
    moved_targets,
    retargeted,
)
from kuberoom.analysis.rightsize.cases import cases_of, match_usage
from kuberoom.analysis.rightsize.findings import container_findings, eviction_risk, unused_decisions
from kuberoom.analysis.rightsize.patches import patches_for, why_unpatchable
from kuberoom.analysis.rightsize.policies import chosen_policy
from kuberoom.analysis.rightsize.report import ContainerAdvice, Patch, TargetAdvice
from kuberoom.analysis.rightsize.settings import RESOURCES, RightsizeSettings
from kuberoom.analysis.rightsize.usage import ContainerUsage, Usage
from kuberoom.findings.proposal import (
    InitRequestKept,
    InjectedContainers,
    NoPatch,
    ProposalRefused,
    QosChange,
)
from kuberoom.findings.rightsize import EvictionRisk, SeriesUnmatched, UsageOfOthers
from kuberoom.kube.rules.labels_shown import shown_labels
from kuberoom.kube.rules.pod_resources import (
    deciding_init_containers,
    with_containers,
    with_injected,
)
from kuberoom.kube.rules.references import named_workloads
from kuberoom.kube.rules.validation import refusals
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.pod import Container, PodShape, exact_amounts
from kuberoom.model.policies import Policies
from kuberoom.model.progress import Progress, silent, tracked
from kuberoom.model.report import Derivation, Finding, by_severity
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload


class Change(Struct, frozen=True):
    """A workload as it is and as proposed, with its new pod shape and autoscaler targets.

    It holds only what the API server would accept. `patches` go together, and are empty where
    the change has to be made by hand.
    """

    current: Workload
    proposed: Workload
    containers: tuple[ContainerAdvice, ...]
    patches: tuple[Patch, ...]

    @property
    def targets(self) -> list[TargetAdvice]:
        return [advice for _, advice in moved_targets(self.current, self.proposed)]


class Proposal(Struct, frozen=True):
    """`workloads` are all that were sized, as they are now."""

    policy: str
    workloads: tuple[Workload, ...]
    containers: tuple[ContainerAdvice, ...]
    changes: tuple[Change, ...]
    findings: tuple[Finding, ...]
    explanations: tuple[Derivation, ...]

    @property
    def risks(self) -> list[Finding]:
        """What an answer that builds on these requests must say too."""
        return [finding for finding in self.findings if finding.code == EvictionRisk.code]

    def applied_to(self, workloads: Iterable[Workload]) -> tuple[Workload, ...]:
        """The same workloads, each with its proposed requests if it has any."""
        proposed = {change.current.key: change.proposed for change in self.changes}
        return tuple(proposed.get(workload.key, workload) for workload in workloads)

    @property
    def has_advice(self) -> bool:
        return any(a is not None for c in self.containers for a in c.proposed.values())


def propose(
    snapshot: Snapshot,
    usage: Usage,
    settings: RightsizeSettings,
    *,
    release: Release | None = None,
    namespace: str | None = None,
    names: str | Sequence[str] = (),
    labels: Sequence[str] = (),
    explain: bool = False,
    progress: Progress = silent,
) -> Proposal:
    """Size the release's workloads, or with none the cluster's; with `names`, only those."""
    adviser = Adviser(chosen_policy(settings), settings, usage.window)
    workloads = _installed(release, snapshot) if release else snapshot.workloads
    policies = (release or snapshot).policies
    only = "" if release else namespace or usage.namespace
    chosen = [workload for workload in workloads if only in {"", workload.key.namespace}]
    found, unmatched = match_usage(
        chosen, (c for c in usage.containers if not only or c.namespace in {"", only})
    )
    groups = [list(cases_of(workload, found, policies)) for workload in chosen]
    strays = [Case(c) for c in (_still_there(unmatched, chosen) if workloads else unmatched)]
    every_case = [case for cases in (*groups, strays) for case in cases]
    if names:
        asked = named_workloads(names, chosen)
        groups, strays = [g for g, w in zip(groups, chosen, strict=True) if w.key in asked], []
    findings = [*usage.findings, *(_unmatched(strays) if workloads else ())]
    if chosen and not found and not strays:
        findings += _about_others(usage)
    sized: list[tuple[Case, ContainerAdvice]] = []
    changes = []
    for cases in chain(tracked(groups, "Sizing workloads", progress), [strays]):
        advised = held_at_triggers(adviser, [(case, adviser.advise(case)) for case in cases])
        sized += advised
        findings += (f for pair in advised for f in container_findings(adviser, *pair))
        if cases and (workload := cases[0].workload):
            change, cautions = _change(workload, advised, policies)
            changes += [change] if change else []
            findings += cautions
    findings += eviction_risk(adviser, sized)
    findings += unused_decisions(settings, every_case)
    return Proposal(
        adviser.policy.name,
        tuple(chosen),
        tuple(
            replace(a, labels=shown_labels(case.workload, policies, labels)) for case, a in sized
        ),
        tuple(changes),
        by_severity(findings),
        tuple(adviser.explain(*pair) for pair in sized) if explain else (),
    )


def _installed(release: Release, snapshot: Snapshot) -> list[Workload]:
    """The manifests' workloads, with the pods, sidecars and autoscalers that the cluster adds."""
    running = {workload.alias or workload.key: workload for workload in snapshot.workloads}

    def joined(workload: Workload) -> Workload:
        if (twin := running.get(workload.key)) is None:
            return workload
        return replace(
            workload,
            pod=with_injected(workload.pod, (c for c in twin.pod.containers if c.injected)),
            pods=twin.pods,
            autoscaler=workload.autoscaler or twin.autoscaler,
        )

    return [joined(workload) for workload in release.workloads]


def _still_there(
    unmatched: Sequence[ContainerUsage], workloads: Sequence[Workload]
) -> Iterator[ContainerUsage]:
    """A file's series, and what may be an injected sidecar of pods that are not in view.

    The rest is history of workloads and containers that are gone, or of init containers.
    """
    declared = {w.key: {c.name for c in w.pod.containers} for w in workloads if not w.pods}
    for usage in unmatched:
        if not usage.kind or (usage.key in declared and usage.container not in declared[usage.key]):
            yield usage


def _unmatched(strays: Sequence[Case]) -> Iterator[Finding]:
    if strays := [case for case in strays if not case.usage.kind]:
        yield SeriesUnmatched([_name(case.usage) for case in strays]).finding()


def _about_others(usage: Usage) -> Iterator[Finding]:
    if usage.containers:
        yield UsageOfOthers(usage.source, list(map(_name, usage.containers))).finding()


def _name(usage: ContainerUsage) -> str:
    return "/".join(filter(None, (usage.namespace, usage.workload, usage.container)))


def _resized(case: Case, advice: ContainerAdvice) -> Container | None:
    """The container with as much of its advice as its limits allow, or None for no change."""
    requests: dict[str, int] = {
        resource: allowed
        for resource in RESOURCES
        if (allowed := case.allowed(resource, advice.proposed[resource])) is not None
        if allowed != case.current(resource)
    }
    limits = {"memory": advice.memory_limit} if advice.memory_limit else {}
    if case.spec is None or not (requests or limits):
        return None
    return replace(
        case.spec,
        exact_requests=Resources(
            {**case.spec.exact_requests, **exact_amounts(Resources(requests))}
        ),
        exact_limits=Resources({**case.spec.exact_limits, **exact_amounts(Resources(limits))}),
    )


def _change(
    workload: Workload, advised: Sequence[tuple[Case, ContainerAdvice]], policies: Policies
) -> tuple[Change | None, list[Finding]]:
    resized = {c.name: c for pair in advised if (c := _resized(*pair))}
    injected = [name for name, container in resized.items() if container.injected]
    findings = [InjectedContainers(str(workload), injected).finding()] if injected else []
    resized = {name: container for name, container in resized.items() if name not in injected}
    if not resized:
        return None, findings
    pod = with_containers(workload.pod, (resized.get(c.name, c) for c in workload.pod.containers))
    rules = policies.limit_rules.get(workload.key.namespace, ())
    known = set(refusals(workload.pod.sizing, rules))
    if causes := [cause for cause in refusals(pod.sizing, rules) if cause not in known]:
        return None, [*findings, ProposalRefused(str(workload), causes).finding()]
    autoscaler = workload.autoscaler and retargeted(workload.autoscaler, workload.pod, pod)
    proposed = replace(workload, pod=pod, autoscaler=autoscaler)
    findings += (*_pod_findings(workload, pod), *autoscaler_findings(workload, proposed))
    if unpatchable := why_unpatchable(workload, proposed):
        findings.append(NoPatch(workload.key, unpatchable).finding())
    patches = () if unpatchable else patches_for(workload, proposed)
    return Change(workload, proposed, tuple(advice for _, advice in advised), patches), findings


def _pod_findings(workload: Workload, pod: PodShape) -> Iterator[Finding]:
    before, after = workload.pod.resources.qos, pod.resources.qos
    if before != after:
        fact = QosChange(str(workload), before, after)
        yield fact.finding("warning" if before == "Guaranteed" else "info")
    for resource, name in deciding_init_containers(pod.sizing).items():
        if resource in RESOURCES:
            yield InitRequestKept(str(workload), resource, name).finding()
