"""Changes to budgets and spread rules that get a drain or an outage through, each checked."""

from collections.abc import Callable, Iterator
from functools import cache

from msgspec.structs import replace

from kuberoom.findings.disruption_budgets import BudgetBlocks
from kuberoom.model.pod import PodShape
from kuberoom.model.policies import DisruptionBudget, Policies
from kuberoom.model.report import some
from kuberoom.model.workload import Workload
from kuberoom.scenarios.outcome import Outcome
from kuberoom.scenarios.remedies import Inputs, Remedy


def disruption_remedies(
    inputs: Inputs, outcome: Outcome, rerun: Callable[[Inputs], Outcome], attempts: int
) -> Iterator[Remedy]:
    if outcome.blocks and (remedy := _looser_budgets(inputs, outcome, rerun, attempts)):
        yield remedy
    strict = [workload for workload in outcome.blocked if _counts_tainted_nodes(workload.pod)]
    if strict and rerun(inputs.changed({w.key: _honoring for w in strict})).verdict == "pass":
        names = [str(workload) for workload in strict]
        description = f"Set nodeTaintsPolicy: Honor in the topology spread of {some(names, 6)}."
        yield Remedy("honor-taints", description, dict.fromkeys(names, 1))


def _looser_budgets(
    inputs: Inputs, outcome: Outcome, rerun: Callable[[Inputs], Outcome], attempts: int
) -> Remedy | None:
    """Each budget that still blocks is loosened by one more step, until the scenario passes."""
    stated = {
        str(budget): budget
        for budget in (inputs.release or inputs.snapshot).policies.disruption_budgets
    }
    changes: dict[str, DisruptionBudget | None] = {}
    for _ in range(attempts):
        steps = dict(step for block in outcome.blocks for step in _loosened(block))
        if not steps or all(changes.get(name, 0) == step for name, step in steps.items()):
            return None
        changes |= steps
        outcome = rerun(_with_budgets(inputs, changes))
        if outcome.verdict == "pass":
            parts = some((_in_words(stated[name], new) for name, new in changes.items()), 6)
            bounds = {name: _bound(new) for name, new in changes.items()}
            return Remedy("loosen-budgets", f"{parts[0].upper()}{parts[1:]}.", bounds)
    return None


def _loosened(block: BudgetBlocks) -> Iterator[tuple[str, DisruptionBudget | None]]:
    budget, status = replace(block.budgets[0], allowed=None), block.status
    if block.reason == "overlap":
        yield from ((str(other), None) for other in block.budgets[1:])
    elif block.reason in {"no-scale", "no-owner", "used-up"}:
        least = max(0, status.pods - 1)
        yield str(budget), replace(budget, min_available=least, max_unavailable=None)
    elif block.reason == "unready" and not budget.always_allow_unhealthy:
        yield str(budget), replace(budget, always_allow_unhealthy=True)
    else:
        down = max(0, status.expected - status.healthy)
        yield str(budget), replace(budget, min_available=None, max_unavailable=down + 1)


def _with_budgets(inputs: Inputs, changes: dict[str, DisruptionBudget | None]) -> Inputs:
    def changed(policies: Policies) -> Policies:
        budgets = (changes.get(str(budget), budget) for budget in policies.disruption_budgets)
        return replace(policies, disruption_budgets=tuple(filter(None, budgets)))

    return inputs.with_policies(changed)


def _in_words(old: DisruptionBudget, new: DisruptionBudget | None) -> str:
    if new is None:
        return f"delete {old}"
    fields = []
    if new.max_unavailable not in {None, old.max_unavailable}:
        instead = " in place of minAvailable" * (old.min_available is not None)
        fields.append(f"maxUnavailable: {new.max_unavailable}{instead}")
    if new.min_available not in {None, old.min_available}:
        instead = " in place of maxUnavailable" * (old.max_unavailable is not None)
        fields.append(f"minAvailable: {new.min_available}{instead}")
    if new.always_allow_unhealthy != old.always_allow_unhealthy:
        fields.append("unhealthyPodEvictionPolicy: AlwaysAllow")
    return f"set {some(fields)} on {old}"


def _bound(budget: DisruptionBudget | None) -> int:
    bounds = (budget.max_unavailable, budget.min_available) if budget else ()
    return next((bound for bound in bounds if isinstance(bound, int)), 0)


def _counts_tainted_nodes(shape: PodShape) -> bool:
    return any(rule.required and not rule.honor_taints for rule in shape.constraints.spread)


def _honoring(workload: Workload) -> Workload:
    @cache
    def changed(shape: PodShape) -> PodShape:
        rules = (
            replace(r, honor_taints=r.honor_taints or r.required) for r in shape.constraints.spread
        )
        return replace(shape, constraints=replace(shape.constraints, spread=tuple(rules)))

    pods = tuple(replace(pod, shape=changed(pod.shape)) for pod in workload.pods)
    return replace(workload, pod=changed(workload.pod), pods=pods)
