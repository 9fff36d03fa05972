"""Workloads: a pod shape, a count, and the rules by which the count changes."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec import Struct

from kuberoom.model.constraints import Labels, Selector
from kuberoom.model.mutation import Mutation
from kuberoom.model.pod import Pod, PodShape
from kuberoom.model.storage import Claim

Behaviour = Literal["deployment", "statefulset", "daemonset", "job", "cronjob", "fixed"]
"""Whose rules a workload follows. "fixed" has no known rollout: bare pods, unknown owners."""


class WorkloadKey(NamedTuple):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class Origin(Struct, frozen=True):
    """Where an object was read. `template` is the path that Helm names above a document."""

    path: str
    line: int = 0
    template: str = ""

    def __str__(self) -> str:
        if self.template:
            return f"{self.path} ({self.template})"
        return f"{self.path}:{self.line}" if self.line else self.path


class Strategy(Struct, frozen=True):
    """An update strategy with its defaults filled in. Surge and unavailable may be percentages.

    With `all_at_once`, as in a blue-green release, no old pod stops until every new one is ready.
    """

    type: Literal["RollingUpdate", "Recreate", "OnDelete"] = "OnDelete"
    max_surge: int | str = 0
    max_unavailable: int | str = 1
    partition: int = 0
    all_at_once: bool = False


class UtilizationTarget(Struct, frozen=True):
    """`pointer` is the JSON pointer to the percentage, or empty where it is a default."""

    resource: str
    percent: int
    container: str = ""
    pointer: str = ""


class Autoscaler(Struct, frozen=True):
    """`maximum` is None where there is no ceiling. One that is `paused` leaves the replicas be."""

    key: WorkloadKey
    target: WorkloadKey
    minimum: int
    maximum: int | None
    utilization: tuple[UtilizationTarget, ...] = ()
    paused: bool = False


class Batch(Struct, frozen=True):
    """How a Job or CronJob runs. `durations` are the seconds that its finished runs took."""

    schedule: str = ""
    time_zone: str = ""
    concurrency: str = "Allow"
    suspended: bool = False
    deadline: int | None = None
    durations: tuple[int, ...] = ()


class Hook(Struct, frozen=True):
    """`phases` have Helm's names, such as "pre-upgrade", whichever `tool` runs it."""

    phases: tuple[str, ...]
    weight: int = 0
    delete_policies: tuple[str, ...] = ()
    tool: Literal["Helm", "Argo CD"] = "Helm"

    def runs_at(self, event: Literal["install", "upgrade"]) -> bool:
        return any(phase.endswith(f"-{event}") for phase in self.phases)


class Workload(Struct, frozen=True, eq=False):
    """`replicas` is the count at rest; per node for a DaemonSet, and per run for a Job or CronJob.

    `pods` are its unfinished pods on a cluster. `alias` is its other name where an operator's
    resource owns a built-in controller. `derived` names the rule, where the pods were worked out
    from a resource that does not spell them out. `from_pods` means that no template was seen.
    A hook that keeps running has no `hook`: it is `created_by` one.
    """

    key: WorkloadKey
    behaviour: Behaviour
    replicas: int
    pod: PodShape
    pod_labels: Labels = {}
    pod_annotations: Labels = {}
    labels: Labels = {}
    annotations: Labels = {}
    selector: Selector | None = None
    replicas_stated: bool = True
    strategy: Strategy = Strategy()
    autoscaler: Autoscaler | None = None
    batch: Batch | None = None
    hook: Hook | None = None
    created_by: Hook | None = None
    claims: tuple[str, ...] = ()
    claim_templates: Mapping[str, Claim] = {}
    ephemeral_claims: Mapping[str, Claim] = {}
    first_ordinal: int = 0
    grace_seconds: int = 30
    pods: tuple[Pod, ...] = ()
    alias: WorkloadKey | None = None
    from_pods: bool = False
    derived: str = ""
    origin: Origin | None = None
    # How its pods differ from their template, where both are in view; whether its controller
    # reports ReplicaFailure; and whether `pod` came back from a dry run on the API server.
    mutation: Mutation | None = None
    cannot_create: bool = False
    admitted_by_server: bool = False
    # A StatefulSet's podManagementPolicy is Parallel.
    parallel: bool = False
    # The stated replicas, where the autoscaler changes them at once.
    overruled_replicas: int | None = None

    @property
    def resident(self) -> bool:
        """Part of the steady state: not a Job, a CronJob or a passing hook."""
        return self.batch is None and self.hook is None

    @property
    def ends(self) -> bool:
        """Whether, as a hook, it is waited for until it has finished."""
        return self.behaviour == "job" or self.key.kind in {"Job", "Pod"}

    def __str__(self) -> str:
        return str(self.key)
