"""A cluster and a release, set up for placing: what is there, what goes and what comes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import inf

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from kuberoom.kube.rules.vertical import with_vertical_autoscaler
from kuberoom.kube.rules.volumes import ordinal_claims
from kuberoom.model.cluster import Machine, Release, Snapshot
from kuberoom.model.constraints import Constraints, Toleration
from kuberoom.model.pod import Pod, PodShape
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload
from kuberoom.simulator.state.admission import Admission, Case
from kuberoom.simulator.state.cluster import ClusterState, shared_resources
from kuberoom.simulator.state.controller_labels import (
    job_labels,
    selects_ordinals,
    with_ordinal_labels,
)
from kuberoom.simulator.state.growth import Growth
from kuberoom.simulator.state.nodes import NodeTable
from kuberoom.simulator.state.pairing import paired
from kuberoom.simulator.state.pod_classes import (
    REVISION_LABELS,
    ROLLOUT_HASH,
    Mask,
    PodClass,
    PodGroup,
    one_on_each,
)
from kuberoom.simulator.state.quotas import QuotaUsage
from kuberoom.simulator.state.selector_index import SelectorIndex
from kuberoom.simulator.state.volumes import Stage, Volumes, without_volumes


class Member(Struct, frozen=True, eq=False):
    """A workload that a scenario may add pods of.

    `running` are its bound pods. If it is `changed` they all give way to `missing`, the pods that
    the steady state adds; otherwise they stay. `current` makes more pods of the steady revision,
    and `upgraded` are all the pods that an upgrade makes. It leaves alone those of `missing` that
    are `held_back` below a StatefulSet's partition.
    """

    workload: Workload
    judged: bool
    running: list[PodClass]
    changed: bool
    current: PodClass
    missing: list[PodGroup]
    upgraded: list[PodGroup]
    held_back: list[PodGroup] = []

    @property
    def to_replace(self) -> list[PodGroup]:
        """The pods of a fresh install that its first upgrade replaces."""
        return self.missing[len(self.held_back) :]


class Setup:
    """With a release, its workloads are judged; without, those of the cluster in `namespace`."""

    def __init__(
        self,
        snapshot: Snapshot,
        release: Release | None,
        namespace: str | None = None,
        machines: Iterable[Machine] = (),
        case: Case | None = None,
    ) -> None:
        self.policies = release.policies if release else snapshot.policies
        self.is_release = release is not None
        self.admission = Admission(snapshot, self.policies, case)
        found = paired(snapshot, release, namespace)
        pairs = list(self.admission.admitted(found, is_release=self.is_release))
        pairs = [(with_vertical_autoscaler(w, self.policies), old, j) for w, old, j in pairs]
        self.installed = {workload: old for workload, old, _ in pairs}
        self.knows_pod_management = self.is_release or snapshot.coverage.keeps(
            "statefulsets", "spec.podManagementPolicy"
        )
        self._unreachable = {node.name for node in snapshot.nodes if node.unreachable}
        self._names_pods = selects_ordinals(self.installed, self.policies)
        # The Pending pods of StatefulSets, as they were made: perhaps from an earlier template.
        self.outdated: dict[Pod, PodClass] = {}
        is_upgrade = any(old for _, old, judged in pairs if judged)
        self._quotas = QuotaUsage(self.policies, snapshot, is_upgrade)
        self.volumes = Volumes(self.policies.storage, snapshot, [pair[:2] for pair in pairs])
        unbound = [pod for pod in snapshot.pods if not pod.node]
        shapes = {id(pod.requests): pod.requests for pod in unbound}
        wanted = {n for w, _, _ in pairs for n in w.pod.requests} | set().union(*shapes.values())
        self.table = NodeTable(
            snapshot.nodes, wanted.union(self.volumes.resources), self.policies, self.volumes.supply
        )
        self._nominations: dict[str, int] = {}
        for pod in filter(self._is_nominated, unbound):
            highest = self._nominations.get(pod.nominated, pod.shape.priority)
            self._nominations[pod.nominated] = max(highest, pod.shape.priority)
        self.placed: dict[PodClass, dict[int, int]] = {}
        # By order, for every simulation of this setup to share.
        self.steady_states: dict[int, ClusterState] = {}
        self.members = [self._member(*pair) for pair in pairs]
        pod_classes = dict.fromkeys([*self.placed, *self.outdated.values()])
        self.unschedulable = {
            new: classes
            for new, old, judged in pairs
            if judged and old and (classes := _unschedulable(old))
        }
        pod_classes |= dict.fromkeys(c for each in self.unschedulable.values() for c in each)
        for member in self.members:
            groups = (*member.missing, *member.upgraded)
            pod_classes |= dict.fromkeys([member.current, *(group.pod_class for group in groups)])
        index = SelectorIndex(list(pod_classes), self.policies)
        self.state = ClusterState(self.table, index, self.placed, self._quotas)
        if groups_that_grow := [group for pool in snapshot.pools for group in pool.groups]:
            self.state.growth = Growth(
                groups_that_grow, [m.current for m in self.members], snapshot.nodes
            )
        self.state.shared = shared_resources(
            (self._in_view(m, snapshot) for m in machines), self.table
        )

    def _in_view(self, machine: Machine, snapshot: Snapshot) -> Machine:
        """The machine, less the pods on those of its nodes that a selector left out."""
        hidden = set(machine.nodes) - self.table.position.keys()
        held = Resources.total(
            p.requests for p in snapshot.pods if p.node in hidden and p.holds_room
        )
        return replace(machine, allocatable=machine.allocatable - held.only(*machine.allocatable))

    @cached_property
    def judged(self) -> list[Member]:
        return [member for member in self.members if member.judged]

    @cached_property
    def cleared(self) -> ClusterState:
        """The cluster without the pods that the release replaces."""
        state = self.state.fork()
        for member in self.members:
            for pod_class in member.running if member.changed else ():
                state.delete(pod_class)
        return state

    @cached_property
    def missing(self) -> list[PodGroup]:
        return [group for member in self.members for group in member.missing if group.pods]

    def _member(self, workload: Workload, installed: Workload | None, judged: bool) -> Member:
        pods = self._with_nominations(installed.pods) if installed else ()
        if self._unreachable and judged and workload.behaviour == "deployment":
            pods = [self._once_evicted(pod) for pod in pods]
        held_back = [pod for pod in pods if _is_below_partition(workload, pod)]
        self._settle(workload, held_back, judged)
        rolled = (pod for pod in pods if not _is_below_partition(workload, pod))
        running = self._settle(workload, rolled, judged)
        current = self._new_class(workload, "current", running)
        member = Member(workload, judged, running, False, current, [], [])
        if not (judged and workload.resident):
            return member
        unbound = [pod for pod in pods if not pod.node and not pod.deleted]
        for pod in unbound:
            self._quotas.add(pod, -1)
            if workload.behaviour == "statefulset":
                self.outdated[pod] = self.listed_class(workload, pod, judged)
        # Pods on nodes that are out of view are taken to stay there.
        elsewhere = [
            p for p in pods if p.node and p.node not in self.table.position and not p.deleted
        ]
        elsewhere += [pod for pod in held_back if pod.node in self.table.position]
        upgraded = self._groups(self._new_class(workload, "next"), elsewhere, "next")
        member = replace(member, upgraded=upgraded)
        if self.is_release and installed and self._differs(workload, installed, running, upgraded):
            groups = self._groups(self._new_class(workload, "current"), elsewhere)
            home = self._home(workload, installed, running, groups)
            missing = [group._replace(home=home) for group in groups]
            current = groups[0].pod_class if groups else current
            return replace(member, changed=True, current=current, missing=missing)
        if workload.from_pods and not self.is_release:
            return replace(
                member,
                missing=[PodGroup(self.listed_class(workload, pod, judged), 1) for pod in unbound],
            )
        staying = [pod for pod in pods if pod.node and not pod.deleted]
        missing = self._groups(current, staying)
        below = min(workload.strategy.partition, workload.replicas) - len(held_back)
        if running or below <= 0:
            return replace(member, missing=missing)
        lowest, rest = _lowest_ordinals(missing, below)
        upgraded = _lowest_ordinals(upgraded, below)[1]
        return replace(member, missing=[*lowest, *rest], upgraded=upgraded, held_back=lowest)

    def _once_evicted(self, pod: Pod) -> Pod:
        """A pod on an unreachable node is deleted within minutes, unless it tolerates all."""
        stays = any(not toleration.key for toleration in pod.shape.constraints.tolerations)
        if pod.node not in self._unreachable or pod.deleted or stays:
            return pod
        self._quotas.add(pod, -1)
        return replace(pod, deleted="soon")

    def _is_nominated(self, pod: Pod) -> bool:
        waits = not (pod.node or pod.deleted or pod.finished)
        return waits and pod.nominated in self.table.position

    def _with_nominations(self, pods: Sequence[Pod]) -> Sequence[Pod]:
        """Nominated pods on their nodes, in place of the victims that are still leaving them."""
        if not self._nominations:
            return pods
        return [
            replace(pod, node=pod.nominated) if self._is_nominated(pod) else pod
            for pod in pods
            if not (pod.deleted and pod.shape.priority < self._nominations.get(pod.node, -inf))
        ]

    def _settle(self, workload: Workload, pods: Iterable[Pod], judged: bool) -> list[PodClass]:
        """Put bound pods on their nodes, and return the classes of those that are not leaving."""
        classes: dict[object, PodClass] = {}
        for pod in pods:
            node = self.table.position.get(pod.node)
            if node is not None:
                stage = not pod.deleted, not pod.nominated
                key = (id(pod.shape), id(pod.requests), pod.claims, *stage, *pod.labels.items())
                pod_class = classes.get(key)
                if pod_class is None:
                    pod_class = classes[key] = self.listed_class(workload, pod, judged)
                    self.placed[pod_class] = {}
                pod_class.pods.append(pod)
                spots = self.placed[pod_class]
                spots[node] = spots.get(node, 0) + 1
        return [pod_class for pod_class in classes.values() if not pod_class.terminating]

    def listed_class(self, workload: Workload, pod: Pod, judged: bool) -> PodClass:
        return self.volumes.mounted(_class_of(workload, pod, judged), "listed")

    def _new_class(
        self, workload: Workload, revision: str, like: Sequence[PodClass] = ()
    ) -> PodClass:
        label = REVISION_LABELS[workload.behaviour != "deployment"]
        revision = like[0].labels.get(label, revision) if like else revision
        labels = {**job_labels(workload), **workload.pod_labels, label: revision}
        if workload.key.kind == "Rollout":
            labels[ROLLOUT_HASH] = like[0].labels.get(ROLLOUT_HASH, revision) if like else revision
        shape = _as_scheduled(workload.pod)
        pod_class = PodClass(
            workload,
            workload.key.namespace,
            labels,
            shape,
            shape.requests,
            workload.claims,
            required=shape.priority >= 0,
        )
        return self.volumes.mounted(pod_class, "next" if revision == "next" else "current")

    def _groups(
        self, pod_class: PodClass, present: Sequence[Pod], stage: Stage = "current"
    ) -> list[PodGroup]:
        """The class's pods that bring its workload from those present up to its replicas."""
        workload = pod_class.workload
        if workload.behaviour == "daemonset":
            nodes = self.daemon_nodes(pod_class).copy()
            nodes[
                [self.table.position[p.node] for p in present if p.node in self.table.position]
            ] = False
            return [one_on_each(pod_class, nodes)]
        count, groups = max(0, workload.replicas - len(present)), list[PodGroup]()
        taken = {claim for pod in present for claim in pod.claims}
        for ordinal in self.volumes.ordinals(workload):
            claims = ordinal_claims(workload, ordinal)
            if len(groups) < count and taken.isdisjoint(claims):
                own = replace(pod_class, claims=pod_class.claims + claims)
                groups.append(PodGroup(self.volumes.mounted(own, stage), 1))
        groups.insert(0, PodGroup(pod_class, count - len(groups)))
        return with_ordinal_labels(groups, present) if self._names_pods else groups

    def daemon_nodes(self, pod_class: PodClass) -> Mask:
        workload = pod_class.workload
        if not workload.from_pods:
            rules = pod_class.shape.constraints
            return (
                self.table.selected(rules) & self.table.tolerated(rules) & bool(workload.replicas)
            )
        occupied = {pod.node for pod in workload.pods}
        return np.array([node.name in occupied for node in self.table.nodes], np.bool_)

    def _differs(
        self, new: Workload, old: Workload, running: list[PodClass], upgraded: list[PodGroup]
    ) -> bool:
        allowed = self.table.selected(new.pod.constraints)
        return bool(running) and (
            _among_pods(new.pod.constraints) != _among_pods(old.pod.constraints)
            or (not old.from_pods and _template_traits(new) != _template_traits(old))
            or sum(sum(self.placed[c].values()) for c in running) > sum(g.pods for g in upgraded)
            or any(
                without_volumes(pod_class.requests).positive() != new.pod.requests.positive()
                or pod_class.shape.resources.limits != new.pod.resources.limits
                or not allowed[list(self.placed[pod_class])].all()
                for pod_class in running
            )
        )

    def _home(
        self, new: Workload, old: Workload, running: list[PodClass], groups: list[PodGroup]
    ) -> dict[int, int] | None:
        """Where the pods are now, if the change leaves every one of them fitting there."""
        group, *others = groups
        same_rules = _among_pods(new.pod.constraints) == _among_pods(old.pod.constraints)
        grows = any(
            (group.pod_class.requests - pod_class.requests).positive() for pod_class in running
        )
        if others or grows or not same_rules or group.each is not None:
            return None
        eligible, home, left = self.table.eligible(group.pod_class), dict[int, int](), group.pods
        for pod_class in running:
            for node, pods in self.placed[pod_class].items():
                if eligible[node] and (staying := min(pods, left)):
                    home[node] = home.get(node, 0) + staying
                    left -= staying
        return home


def _is_below_partition(workload: Workload, pod: Pod) -> bool:
    """A StatefulSet's upgrade leaves the pods below its partition as they are."""
    if not workload.strategy.partition or pod.deleted:
        return False
    ordinal = pod.name.rpartition("-")[2]
    return ordinal.isdecimal() and 0 <= int(ordinal) - workload.first_ordinal < min(
        workload.strategy.partition, workload.replicas
    )


def _lowest_ordinals(
    groups: Sequence[PodGroup], count: int
) -> tuple[list[PodGroup], list[PodGroup]]:
    """So many pods from the end, in classes of their own, and the rest."""
    lowest, rest = list[PodGroup](), list[PodGroup]()
    for group in reversed(groups):
        taken = min(count, group.pods)
        count -= taken
        lowest += [PodGroup(replace(group.pod_class), taken)] if taken else []
        rest.insert(0, group._replace(pods=group.pods - taken))
    return lowest, rest


def _class_of(workload: Workload, pod: Pod, judged: bool) -> PodClass:
    shape, nominated = _as_scheduled(pod.shape), bool(pod.nominated) and pod.phase == "Pending"
    return PodClass(
        workload,
        pod.namespace,
        pod.labels,
        shape,
        pod.requests,
        pod.claims,
        terminating=bool(pod.deleted),
        nominated=nominated,
        required=shape.priority >= 0 and not pod.deleted and (judged or not nominated),
    )


def _unschedulable(workload: Workload) -> list[PodClass]:
    """Its pods for which the scheduler found no node, and holds none."""
    classes: dict[object, PodClass] = {}
    for pod in workload.pods:
        if pod.unschedulable and not (pod.deleted or pod.nominated):
            key = id(pod.shape), pod.claims
            if key not in classes:
                classes[key] = _class_of(workload, pod, judged=True)
            classes[key].pods.append(pod)
    return list(classes.values())


def _as_scheduled(shape: PodShape) -> PodShape:
    """Of a pod that the default scheduler may not place, keep only what the kubelet enforces."""
    if not shape.not_modelled:
        return shape
    enforced = replace(shape.constraints, affinity=(), spread=(), anti_affinity=())
    return replace(
        shape, constraints=replace(enforced, tolerations=(Toleration(operator="Exists"),))
    )


def _among_pods(constraints: Constraints) -> object:
    return (
        constraints.host_ports,
        constraints.affinity,
        constraints.anti_affinity,
        constraints.spread,
    )


def _template_traits(workload: Workload) -> object:
    """What admission or a controller adds to in each pod, so only templates can be compared."""
    tolerations = set(workload.pod.constraints.tolerations)
    return workload.pod_labels, tolerations, set(workload.claims), workload.first_ordinal
