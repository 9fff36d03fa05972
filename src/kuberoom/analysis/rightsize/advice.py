"""Advice for one container: the policy's figure, then what may overrule it."""

from collections.abc import Iterator
from functools import lru_cache
from math import ceil

from msgspec import Struct

from kuberoom.analysis.rightsize.policies import Policy, Rule, explain_request, request_for
from kuberoom.analysis.rightsize.report import ContainerAdvice, Observed
from kuberoom.analysis.rightsize.settings import (
    RESOURCES,
    Accepted,
    Classes,
    Resource,
    RightsizeSettings,
)
from kuberoom.analysis.rightsize.usage import ContainerUsage
from kuberoom.kube.rules.selectors import matches, parse_selector
from kuberoom.model.pod import Container, whole_amounts
from kuberoom.model.policies import LimitRule
from kuberoom.model.report import Basis, Derivation, Step
from kuberoom.model.resources import NOTHING, Amounts, Resources
from kuberoom.model.settings import format_duration
from kuberoom.model.workload import Workload
from kuberoom.quantity import format_amount, resource_label

# No running process is this small.
_LEAST_REAL_MEMORY = 64 * 1024
_AFTER_OOM = "after an OOM kill"
_CRITICAL_PRIORITIES = {"system-cluster-critical", "system-node-critical"}

_selector = lru_cache(maxsize=256)(parse_selector)


class Case(Struct, frozen=True):
    """A container to size. Its workload and spec are None where only its usage is known.

    `for_autoscaler` is its part of what a pod uses when it triggers scaling, where that is a floor.
    """

    usage: ContainerUsage
    workload: Workload | None = None
    spec: Container | None = None
    limit_rules: tuple[LimitRule, ...] = ()
    for_autoscaler: Resources = NOTHING

    @property
    def names(self) -> tuple[str, str, str]:
        return self.usage.namespace, self.usage.workload, self.usage.container

    @property
    def limits(self) -> Resources:
        return self.spec.limits if self.spec else NOTHING

    @property
    def is_job(self) -> bool:
        return self.usage.kind in {"Job", "CronJob"}

    @property
    def replicas(self) -> int:
        """The most of its pods that may share a node. With no workload, all that were seen."""
        if (workload := self.workload) is None:
            return self.usage.pods
        if workload.behaviour == "daemonset":
            return 1
        return max(workload.replicas, (workload.autoscaler and workload.autoscaler.maximum) or 0)

    @property
    def reads_zero(self) -> bool:
        """The runtime reports nothing, or a file's figures are not in bytes."""
        peak = self.usage.memory.peak
        return peak is not None and peak < _LEAST_REAL_MEMORY

    def current(self, resource: Resource) -> int | None:
        return self.spec.requests.amount(resource) if self.spec else None

    def allowed(self, resource: Resource, amount: int | None) -> int | None:
        """As much of a request as its limit allows."""
        return None if amount is None else min(amount, self.limits.amount(resource) or amount)


class _Turn(Struct, frozen=True):
    """Something that overruled the policy's figure. A `note` is shown without --explain too."""

    label: str
    amount: int
    basis: Basis | None = None
    note: bool = False


class Adviser(Struct, frozen=True):
    policy: Policy
    settings: RightsizeSettings
    window: int

    def policy_for(self, case: Case) -> Policy:
        fallback = self.policy.fallback if self.why_protected(case) else None
        return (fallback or self.policy).among(case.replicas)

    def why_protected(self, case: Case) -> str:
        """Why a container is left on the policy's fallback, or nothing."""
        if self.policy.fallback is None:
            return ""
        pod, of_class = (
            case.workload and case.workload.pod,
            class_of(case.workload, self.settings.classes),
        )
        reasons = {
            "it was OOM-killed": case.usage.oom_killed,
            "it is a database": of_class == "database",
            "it is critical": of_class == "critical"
            or (pod and pod.priority_class in _CRITICAL_PRIORITIES),
            "its pod is Guaranteed": pod and pod.resources.qos == "Guaranteed",
            "jobs start together, and lose their work if evicted": case.is_job,
        }
        return next((reason for reason, applies in reasons.items() if applies), "")

    def least_history(self, case: Case) -> int:
        least = self.settings.least_job_history if case.is_job else self.settings.least_history
        return min(least, self.window // 2)

    def has_history(self, case: Case, resource: Resource) -> bool:
        measure = case.usage.of(resource)
        return bool(measure.values) and measure.seconds >= self.least_history(case)

    def why_understated(self, case: Case, resource: Resource) -> str:
        """Why the usage may show less than the container needs, or nothing."""
        if resource == "memory" and case.usage.oom_killed:
            return _AFTER_OOM
        if case.reads_zero:
            return "on a memory reading of almost zero"
        seconds = case.usage.of(resource).seconds
        least = min(self.settings.least_history_to_lower, self.window // 2)
        if not case.is_job and seconds < least:
            return f"on {format_duration(seconds)} of samples"
        return ""

    def advise(self, case: Case) -> ContainerAdvice:
        proposed: Amounts = {}
        notes: list[str] = []
        if why := self.why_protected(case):
            notes.append(f"sized by policy {self.policy_for(case).name}: {why}")
        for resource in RESOURCES:
            amount = self._by_policy(case, resource)
            turns = list(self._turns(case, resource, amount))
            proposed[resource] = turns[-1].amount if turns else amount
            notes += (turn.label for turn in turns if turn.note)
        return ContainerAdvice(
            *case.names,
            kind=case.usage.kind,
            current=case.spec.requests.only(*RESOURCES).amounts() if case.spec else None,
            proposed=proposed,
            usage=self._observed(case.usage),
            memory_limit=self._memory_limit(case, proposed["memory"]),
            notes=tuple(dict.fromkeys(notes)),
        )

    def explain(self, case: Case, advice: ContainerAdvice) -> Derivation:
        steps = []
        for resource in RESOURCES:
            measure, amount = case.usage.of(resource), self._by_policy(case, resource)
            history = f"{format_duration(measure.seconds)} of history"
            if case.spec:
                steps.append(Step("requested now", {resource: case.current(resource)}, "declared"))
            if amount is None:
                steps.append(Step(f"only {history}", {resource: None}, "measured"))
            else:
                (name, first), *rest = explain_request(
                    self.policy_for(case).of(resource), measure, self._floor(case)
                )
                steps.append(Step(f"{name} of {history}", {resource: first}, "measured"))
                steps += (Step(label, {resource: value}) for label, value in rest)
            turns = self._turns(case, resource, amount)
            steps += (Step(turn.label, {resource: turn.amount}, turn.basis) for turn in turns)
        if advice.memory_limit:
            label = f"limit: {self.settings.memory_limit_margin:g} x the peak, at least the request"
            steps.append(Step(label, {"memory": advice.memory_limit}))
        subject = f"{advice.subject}, by policy {self.policy_for(case).name}"
        return Derivation(subject, advice.proposed, tuple(steps))

    def _floor(self, case: Case) -> int:
        floor: int = getattr(self.settings.floors, class_of(case.workload, self.settings.classes))
        return floor

    def request(self, case: Case, resource: Resource) -> int:
        """The policy's own figure, before anything overrules it."""
        rule = self.policy_for(case).of(resource)
        return request_for(rule, case.usage.of(resource), self._floor(case))

    def _by_policy(self, case: Case, resource: Resource) -> int | None:
        return self.request(case, resource) if self.has_history(case, resource) else None

    def _turns(self, case: Case, resource: Resource, amount: int | None) -> Iterator[_Turn]:
        decided = self._decided(case, resource)
        turn = decided or (None if amount is None else self._adjusted(case, resource, amount))
        if turn is not None:
            amount = turn.amount
            yield turn
        current, why = case.current(resource), self.why_understated(case, resource)
        lowered = current is not None and amount is not None and amount < current
        # An override does not rest on the usage, so only an OOM kill overrules it.
        name = resource_label(resource)
        if current and lowered and why and (decided is None or why == _AFTER_OOM):
            yield _Turn(f"{name} not lowered {why}", current, "declared", note=True)
        elif least := case.for_autoscaler.amount(resource):
            label = f"{name} sized for the use at which the autoscaler adds pods"
            yield _Turn(label, least, "declared", note=True)

    def is_decided(self, case: Case, resource: Resource) -> bool:
        return self._decided(case, resource) is not None

    def _exception(self, case: Case, resource: Resource) -> Accepted | None:
        covering = (e for e in self.settings.exception if e.covers(*case.names))
        return next((e for e in covering if resource in e.resources), None)

    def _decided(self, case: Case, resource: Resource) -> _Turn | None:
        current = case.current(resource)
        if current is not None and (accepted := self._exception(case, resource)):
            return _Turn(f"accepted as it is: {accepted.reason}", current, "declared", note=True)
        for override in self.settings.override:
            amount = getattr(override, resource)
            if amount is not None and override.covers(*case.names):
                return _Turn(f"override: {override.reason}", int(amount), "declared", note=True)
        return None

    def _adjusted(self, case: Case, resource: Resource, amount: int) -> _Turn | None:
        current, least = case.current(resource), self.policy_for(case).of(resource).least_change
        allowed = _limit_range(case).amount(resource)
        if current and 0 < abs(max(amount, allowed) - current) < least:
            label = f"kept, as the change is under {format_amount(resource, least)}"
            return _Turn(label, current, "declared")
        if amount < allowed:
            return _Turn("raised to the LimitRange's minimum", allowed, "declared")
        return None

    def _memory_limit(self, case: Case, request: int | None) -> int | None:
        """A limit kills, so it is never derived from a peak that may be too low."""
        usage, settings = case.usage, self.settings
        if not settings.memory_limits or case.limits.memory or self._exception(case, "memory"):
            return None
        if (
            request is None
            or not self.has_history(case, "memory")
            or self.why_understated(case, "memory")
        ):
            return None
        step = self.policy.memory.step
        rule = Rule("memory", 100, margin=settings.memory_limit_margin, minimum=request, step=step)
        return request_for(rule, usage.memory, 0)

    def _observed(self, usage: ContainerUsage) -> Observed | None:
        if not (usage.cpu.values or usage.memory.values or usage.oom_killed):
            return None
        covered = min(usage.cpu.seconds, usage.memory.seconds)
        return Observed(
            {resource: _whole(usage.of(resource).p95) for resource in RESOURCES},
            {resource: _whole(usage.of(resource).peak) for resource in RESOURCES},
            round(min(1, covered / self.window), 3),
            usage.pods,
            usage.throttled,
            usage.restarts,
            usage.oom_killed,
        )


def _whole(value: float | None) -> int | None:
    return None if value is None else ceil(value)


def _limit_range(case: Case) -> Resources:
    minimums = (rule.minimum for rule in case.limit_rules if rule.type == "Container")
    return whole_amounts(Resources.peak(minimums))


def class_of(workload: Workload | None, classes: Classes) -> str:
    if workload is not None:
        labels = {**workload.labels, **workload.pod_labels}
        for name in ("database", "critical"):
            if any(matches(_selector(text), labels) for text in getattr(classes, name)):
                return name
    return "other"
