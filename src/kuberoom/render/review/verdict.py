"""The verdict in words for someone who does not run the cluster."""

from kuberoom.analysis.budget.ledger import lack
from kuberoom.analysis.budget.report import BudgetReport
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import some
from kuberoom.model.resources import Amounts, unknown_amounts
from kuberoom.quantity import rounded_pair
from kuberoom.render.review.words import by_code, finding_title, of_topic, subjects
from kuberoom.review.report import ReviewFinding, ReviewReport

_HEADLINES = {
    "holds": "There is room.",
    "conditional": "There is room, but only on conditions.",
    "does-not-hold": "There is not enough room.",
    "unknown": "Too little is known to promise room.",
}
CONDITION_TITLES = {
    "accepted-decreases": "Lower requests.",
    "capped-autoscalers": "Limited autoscaling.",
    "pool-growth": "More nodes, added by the autoscaler.",
    "serialized-events": "One peak at a time.",
}
_NOUNS = {"cpu": "CPU", "memory": "memory"}
_SHORTAGES = {
    "requests-exceed-allocatable",
    "machine-short",
    "use-exceeds-capacity",
    "room-out-of-reach",
    "insufficient-resources",
    "pool-at-ceiling",
}


def headline(budget: BudgetReport) -> str:
    """A pod that no node accepts fails the budget, but more capacity may be no cure for it."""
    errors = {finding.code for finding in budget.findings if finding.severity == "error"}
    if budget.conclusion == "does-not-hold" and errors.isdisjoint(_SHORTAGES):
        stuck = errors == {"rollout-stuck"}
        return "An upgrade cannot finish." if stuck else "Some pods cannot be placed."
    if budget.conclusion == "conditional" and budget.verdict == "fail":
        return "There is not enough room, unless autoscaling is limited."
    return _HEADLINES[budget.conclusion]


def causes(report: ReviewReport) -> list[ReviewFinding]:
    """Conditions and waves have places of their own."""
    found = of_topic(report, "verdict")
    return [f for f in found if f.subject != "condition" and f.code != "wave-unsafe"]


def fixes(report: ReviewReport) -> list[str]:
    """A finding's own remedy speaks of "it", so it needs its subject."""
    remedies = report.budget.remedies
    if not remedies:
        return [f"{f.subject}: {f.remedy}" for f in causes(report) if f.remedy]
    texts = [remedy.description for remedy in remedies]
    # More nodes cure a stuck upgrade just as another strategy does.
    if [remedy.kind for remedy in remedies[:2]] == ["change-strategy", "add-capacity"]:
        texts[1] = f"Or {texts[1][0].lower()}{texts[1][1:]}"
    return texts


def unknowns(report: ReviewReport) -> list[str]:
    """The gaps that are warnings, a line for each kind."""
    warnings = [finding for finding in of_topic(report, "gap") if finding.severity == "warning"]
    return [
        finding_title(kind[0].code)
        + ("." if kind[0].subject in {"cluster", "usage"} else f": {subjects(kind)}.")
        for kind in by_code(warnings)
    ]


def order_advice(report: ReviewReport) -> str:
    """What may be said of the waves beside the verdict."""
    if unsafe := [wave for wave in report.waves if wave.verdict != "pass"]:
        numbers = some(str(wave.number) for wave in unsafe)
        which = f"wave {numbers}, which is" if len(unsafe) == 1 else f"waves {numbers}, which are"
        return f"Hold back {which} not shown to fit."
    if report.budget.conclusion == "does-not-hold":
        return "Their pods find nodes, but these changes alone do not make the budget hold."
    return "It was checked." if len(report.waves) == 1 else "Each was checked; keep their order."


def room(report: ReviewReport) -> tuple[Amounts, Amounts]:
    """Today's and the proposed residual, with events in turn unless they all fit at once."""
    budget = report.budget
    if report.target.pods is None:
        return unknown_amounts(), unknown_amounts()
    in_turn = any(condition.kind == "serialized-events" for condition in budget.conditions)
    total = "serialized" if in_turn or lack(budget.residual.concurrent) else "concurrent"
    today = budget.current_residual or budget.residual
    return getattr(today, total), getattr(budget.residual, total)


def lead(report: ReviewReport) -> str:
    """The totals, unless they would mislead, as when they leave room that pods cannot use."""
    budget = report.budget
    today, proposed = room(report)
    unexplained = budget.verdict == "fail" and not lack(proposed)
    uncertain = any(f.code == "shared-machine" and f.severity != "info" for f in report.findings)
    overused = any(finding.code == "use-exceeds-capacity" for finding in budget.findings)
    unknown = None in today.values() or budget.conclusion == "unknown"
    grows = any(c.kind == "pool-growth" for c in budget.conditions)
    grows |= any(finding.code == "pool-at-ceiling" for finding in budget.findings)
    if unknown or unexplained or uncertain or overused or grows:
        return budget.summary
    text = f"Allowing for releases, scaling and jobs, the cluster {_room_left(budget, today)} today"
    pool = _shorter_pool(budget, today)
    text += f"{pool}."
    if proposed != today:
        text += f" With the proposed changes {'the cluster' if pool else 'it'} "
        text += _room_left(budget, proposed)
        uncapped = any(not ceiling.declared for ceiling in budget.ceilings)
        text += ", before its autoscalers are capped." if uncapped else "."
    return text


def _room_left(budget: BudgetReport, left: Amounts) -> str:
    if short := lack(left):
        return f"is {'at least ' * (not budget.complete)}{rounded_pair(short)} short"
    none_left = [_NOUNS[name] for name in RESOURCES if left[name] == 0]
    spare = rounded_pair(left) + (f", and no {none_left[0]}," if len(none_left) == 1 else "")
    return f"has {'at most ' * (not budget.complete)}{spare} to spare"


def _shorter_pool(budget: BudgetReport, today: Amounts) -> str:
    """Room in one pool hides part of another's shortage."""
    for pool in budget.pools:
        short = lack((pool.current_residual or pool.residual).serialized)
        if (short - lack(today)).positive():
            joined = "and" if lack(today) else "but"
            return f", {joined} pool {pool.name} is {rounded_pair(short)} short"
    return ""
