"""Controllers that wait for a pod or a node, and future pods that no node would hold."""

from kuberoom.findings.fact import Fact, Words
from kuberoom.findings.placement import Cause, Obstacle, StopsWorkload
from kuberoom.findings.rejections import Rejection
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.model.workload import Workload, WorkloadKey
from kuberoom.quantity import MAIN, both

_IN_ORDER = "An OrderedReady StatefulSet replaces no pod until all its pods are ready"


def _delete(workload: Workload, pod: str) -> str:
    return f"Once the new template is applied: kubectl delete pod {pod} -n {workload.key.namespace}"


def _bring_back(nodes: tuple[str, ...]) -> str:
    return f"Bring back {some(nodes)}, or delete the Node once its machine is surely off"


def _size(requests: Resources) -> str:
    return both(requests.only(*MAIN).amounts())


def _allow_one_more(nodes: tuple[str, ...]) -> str:
    return f"or set maxUnavailable: {len(nodes) + 1}"


class WaitsForPendingPod(StopsWorkload, frozen=True):
    code = "statefulset-blocked"
    pod: str
    why: Rejection

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"{self.pod} is Pending with an earlier template: {self.why}. {_IN_ORDER}, so the "
            "new template never reaches it.",
            _delete(self.workload, self.pod),
        )

    def brief(self) -> str:
        return f"{self.workload.key.name} waits for its Pending pod {self.pod}"


class MayWaitForPod(Cause, frozen=True):
    """`state` is Pending, or why one of its containers waits."""

    code = "statefulset-blocked"
    workload: Workload
    pod: str
    state: str

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"{self.pod} is not ready ({self.state}). {_IN_ORDER}, so the upgrade may never start.",
            _delete(self.workload, self.pod),
        )

    def brief(self) -> str:
        return f"{self.workload.key.name} may wait for {self.pod}, which is not ready"


class PodOnDeadNode(Obstacle, frozen=True):
    code = "statefulset-blocked"
    workload: Workload
    pod: str
    node: str

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"{self.pod} is on {self.node}, which is unreachable. A StatefulSet replaces a pod "
            "only once its kubelet confirms that it has stopped.",
            f"{_bring_back((self.node,))}.",
        )

    def brief(self) -> str:
        return f"{self.pod} is on the unreachable node {self.node}"


class DaemonSetHeldUp(Obstacle, frozen=True):
    code = "rollout-stuck"
    workload: Workload
    nodes: tuple[str, ...]
    allowance: int

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"The upgrade cannot finish. With {plural(len(self.nodes), 'unreachable node')} "
            f"({some(self.nodes)}), its maxUnavailable of {self.allowance:,} is used up, so no "
            "pod on a healthy node is replaced.",
            f"{_bring_back(self.nodes)}, {_allow_one_more(self.nodes)}.",
        )

    def brief(self) -> str:
        return f"{self.workload.key.name} is held up by {some(self.nodes)}"


class DaemonSetMayBeHeldUp(Cause, frozen=True):
    code = "node-not-ready"
    workload: Workload
    nodes: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"Its pods on nodes that are not ready ({some(self.nodes)}) use up its "
            "maxUnavailable. The upgrade goes on only if a new pod becomes ready there.",
            f"Repair or delete those nodes, {_allow_one_more(self.nodes)}.",
        )

    def brief(self) -> str:
        return f"{self.workload.key.name} may be held up by {some(self.nodes)}"


class DaemonSetSkipsNodes(Fact, frozen=True):
    code = "node-not-ready"
    workload: Workload
    nodes: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"It is upgraded on the healthy nodes, but not on {some(self.nodes)}, so kubectl "
            "rollout status may wait for ever.",
            f"{_bring_back(self.nodes)}.",
        )


class FirstPodFitsNoNode(Fact, frozen=True):
    code = "fits-no-node"
    workload: Workload
    why: Rejection

    def words(self) -> Words:
        return Words(
            str(self.workload),
            "It rests at zero replicas, but even an empty node would not take its pod: "
            f"{self.why}.",
            "Change the pod, or see that a node for it is there when it scales up.",
        )


class LargestPodFitsNoNode(Fact, frozen=True):
    code = "fits-no-node"
    workload: Workload
    autoscaler: WorkloadKey
    requests: Resources

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"{self.autoscaler} may raise its pods to {_size(self.requests)}, which even an "
            "empty node would not take.",
            "Lower maxAllowed to what a node can hold.",
        )


class ResizedByAutoscaler(Fact, frozen=True):
    code = "vertical-autoscaler"
    severity = "info"
    workload: Workload
    autoscaler: WorkloadKey

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"{self.autoscaler} sets its requests, so each new pod is counted at "
            f"{_size(self.workload.pod.requests)}.",
            "To change that, change the autoscaler's minAllowed and maxAllowed.",
        )
