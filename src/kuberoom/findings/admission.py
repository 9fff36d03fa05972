"""What admission does to new pods, and where the cluster's own evidence differs from our model."""

from collections.abc import Iterator

from kuberoom.findings.fact import Fact, Words
from kuberoom.model.mutation import Mutation
from kuberoom.model.pod import whole_amounts
from kuberoom.model.report import plural, some
from kuberoom.model.resources import Resources
from kuberoom.model.workload import WorkloadKey
from kuberoom.quantity import describe, format_amount

_ASK = "Run `kuberoom fit --server-dry-run` on the live cluster."


def pod_security_refusal(level: str, forbidden: list[str]) -> str:
    return (
        f"its namespace enforces the Pod Security level {level}, which forbids {some(forbidden, 6)}"
    )


def no_account_refusal(name: str) -> str:
    return f"there is no ServiceAccount {name} in its namespace"


def critical_class_refusal(name: str) -> str:
    return f"GKE admits {name} pods only where a ResourceQuota is scoped to that PriorityClass"


def selector_refusal(key: str) -> str:
    return f"its nodeSelector and that of its namespace disagree on {key}"


def _changes(mutation: Mutation) -> Iterator[str]:
    for container in mutation.containers:
        size = describe(container.requests.amounts())
        yield f"the container {container.name} ({size})"
    for value in mutation.values:
        name = value.resource
        amount = format_amount(name, whole_amounts(Resources({name: value.after})).amount(name))
        yield f"a {name} {value.side} of {amount}"
    yield from (f"a toleration of {t.key or 'every taint'}" for t in mutation.tolerations)
    yield from (f"a node selector on {r.key}" for r in mutation.node_selector)
    yield from (f"topology spread over {spread.topology_key}" for spread in mutation.spread)
    yield from (f"anti-affinity on {term.topology_key}" for term in mutation.anti_affinity)
    yield from (f"the PriorityClass {priority.name}" for priority in mutation.priority)
    yield from (f"overhead ({describe(whole_amounts(o).amounts())})" for o in mutation.overhead)
    yield from (f"another way of being placed ({how})" for how in mutation.not_modelled)


def listed_changes(mutation: Mutation) -> str:
    return some(dict.fromkeys(_changes(mutation)), 5)


class PodsMutated(Fact, frozen=True):
    """`is_new` means that the evidence comes from the other workloads of the namespace."""

    code = "mutated-pods"
    severity = "info"
    workload: WorkloadKey
    mutation: Mutation
    is_new: bool

    def words(self) -> Words:
        who = "The pods in its namespace all" if self.is_new else "Its pods"
        message = (
            f"{who} got what their template lacks, so its new pods are judged with the same: "
            f"{listed_changes(self.mutation)}."
        )
        return Words(
            str(self.workload), message, "To confirm it, use `kuberoom fit --server-dry-run`."
        )


class MayBeMutated(Fact, frozen=True):
    code = "admission-unknown"
    workload: WorkloadKey
    mutation: Mutation

    def words(self) -> Words:
        message = (
            "Some pods in its namespace got what their template lacks, and the verdict depends on "
            f"whether it does too: {listed_changes(self.mutation)}."
        )
        return Words(str(self.workload), message, _ASK)


class SelectorMayApply(Fact, frozen=True):
    code = "admission-unknown"
    workload: WorkloadKey

    def words(self) -> Words:
        message = (
            "Its namespace has a node selector, which counts only if the API server runs the "
            "PodNodeSelector plugin."
        )
        return Words(str(self.workload), message, _ASK)


class DaemonBeyondSelector(Fact, frozen=True):
    code = "admission-unknown"
    workload: WorkloadKey

    def words(self) -> Words:
        message = (
            "It selects nodes that its project's node selector rules out. Its pods for those stay "
            "Pending, unless this release of OpenShift leaves them out."
        )
        remedy = 'Give it the same nodeSelector, or set openshift.io/node-selector to "".'
        return Words(str(self.workload), message, remedy)


class RunsThoughRefused(Fact, frozen=True):
    code = "cluster-disagrees"
    workload: WorkloadKey
    refusals: tuple[str, ...]

    def words(self) -> Words:
        message = (
            f"It has running pods, though {'; '.join(self.refusals)}. Either it is exempt, or "
            "that came later and its next pod will be refused."
        )
        return Words(str(self.workload), message, _ASK)


class RunsThoughExcluded(Fact, frozen=True):
    """`rules` are the taints and the selector keys that would keep its pods off these nodes."""

    code = "cluster-disagrees"
    workload: WorkloadKey
    nodes: tuple[str, ...]
    rules: tuple[str, ...]

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"It runs on {some(self.nodes)}, though {some(self.rules)} would keep it off. Either "
            "the node changed later, or something else places its pods.",
            "If the node changed, make the template tolerate and select it, or add room elsewhere.",
        )


class SchedulerRefuses(Fact, frozen=True):
    code = "cluster-disagrees"
    workload: WorkloadKey
    pods: int
    said: str

    def words(self) -> Words:
        return Words(
            str(self.workload),
            f"kuberoom finds a node for it, but the scheduler marked {plural(self.pods, 'pod')} "
            f'Unschedulable: "{self.said}".',
            "Remove the cause that the scheduler names. If that was just done, run this again.",
        )


class ControllerRefused(Fact, frozen=True):
    code = "cluster-disagrees"
    workload: WorkloadKey

    def words(self) -> Words:
        message = "Nothing in the input refuses its pods, yet its controller cannot create them."
        remedy = "Read its ReplicaFailure condition, or use `kuberoom fit --server-dry-run`."
        return Words(str(self.workload), message, remedy)


class ContextNamespace(Fact, frozen=True):
    code = "context-namespace"
    namespace: str
    scenario: str
    verdict: str
    summary: str

    def words(self) -> Words:
        return Words(
            f"Namespace/{self.namespace}",
            "Objects that name no namespace were judged in default. In the context's namespace, "
            f"{self.namespace}, {self.scenario} would be {self.verdict}: {self.summary}.",
            f"Add -n {self.namespace} if that is where it goes.",
        )
