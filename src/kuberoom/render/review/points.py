"""The lines and tiles under a review's headline: today, peaks, failures, cost and trend."""

from collections.abc import Iterator
from typing import NamedTuple

from kuberoom.analysis.budget.ledger import known, lack
from kuberoom.findings.pools import more_nodes
from kuberoom.findings.review import too_large
from kuberoom.model.report import plural, some
from kuberoom.quantity import rounded_pair
from kuberoom.render.page import Bar
from kuberoom.render.pages.cost import in_full
from kuberoom.render.review.trend import first_to_run_out, outlook_of
from kuberoom.render.review.words import short_names
from kuberoom.review.answer import Answer, Disruption, Position, StuckPods
from kuberoom.review.report import ReviewReport

_MOST_STUCK = 3
_RULES = {
    "node-selector": "no node has the labels that it asks for",
    "operating-system": "no node has its operating system",
    "taint": "the nodes that could take it have a taint that it does not tolerate",
    "topology-label": "no node has the label that it spreads by",
    "insufficient": "the nodes that could take it are full",
    "shared-machine": "the machine that the nodes share is full",
    "cordoned": "the nodes that could take it are cordoned",
    "not-ready": "the nodes that could take it are not ready",
    "volume": "no node can give it its volume",
}
_BLOCKED = {
    "steady": "pods of {} cannot start",
    "rollout": "an upgrade of {} could not finish",
    "autoscale": "{} could not scale out fully",
    "jobs": "{} could not run",
}


class Point(NamedTuple):
    """A line of the first screen. `more` is the id of the section that has the details."""

    label: str
    verdict: str
    text: str
    more: str


def points(report: ReviewReport) -> Iterator[Point]:
    answer = report.answer
    yield Point("Running today", answer.at_rest, _at_rest(report), "nodes")
    yield Point("Peaks today", answer.today.peaks, _peaks(report, answer.today), "budget")
    if answer.proposed:
        text = _peaks(report, answer.proposed)
        yield Point("Peaks as proposed", answer.proposed.peaks, text, "budget")
    if found := answer.today.disruptions.values():
        verdicts = {one.verdict for one in found}
        worst = next(verdict for verdict in ("fail", "unknown", "pass") if verdict in verdicts)
        yield Point("Failures today", worst, _failures(report), "failures")
    short = [
        name for name, terms in (report.quotas or {}).items() if any(t.is_short for t in terms)
    ]
    if short:
        text = f"The quota of {some(short)} would not allow an upgrade at full scale."
        yield Point("Quotas today", "fail", text, "quotas")
    if report.cost and report.cost.price_month is not None:
        yield Point("Cost today", "info", _cost(report), "cost")
    if report.comparison and (first := first_to_run_out(report.comparison.trend)):
        yield Point("Trend", "info", outlook_of(first), "since")


def _at_rest(report: ReviewReport) -> str:
    answer = report.answer
    if answer.stuck:
        pods = sum(one.pods for one in answer.stuck)
        others = len(answer.stuck) > _MOST_STUCK
        return " ".join(
            [
                f"{plural(pods, 'pod')} {'has' if pods == 1 else 'have'} no node.",
                *map(_stuck, answer.stuck[:_MOST_STUCK]),
                *["`kuberoom why` has the others."] * others,
            ]
        )
    if answer.at_rest == "fail":
        names = short_names(answer.today.blocked.get("steady", ()))
        return f"Some pods{f' of {names}' * bool(names)} cannot start. `kuberoom why` says why."
    if answer.at_rest == "unknown":
        return "It is not known whether every pod has a node."
    steady = next((line for line in report.budget.lines if line.name == "steady"), None)
    whole = known(report.budget.allocatable)
    if not (steady and steady.complete and whole.cpu and whole.memory):
        return "Every pod has a node."
    asked = known(steady.current)
    cpu, memory = Bar(asked.cpu, whole.cpu).percent, Bar(asked.memory, whole.memory).percent
    return f"Every pod has a node. The pods request {cpu} of the CPU and {memory} of the memory."


def _stuck(one: StuckPods) -> str:
    reason = _RULES.get(one.rule, "the pods on the nodes that could take it rule it out")
    return (
        f"{short_names([one.workload])}: {too_large(one.shortfall) if one.shortfall else reason}."
    )


def _peaks(report: ReviewReport, position: Position) -> str:
    answer, short = report.answer, _shortage(position)
    if position.peaks == "fail":
        why = short or _blocked(answer, position)
        return (
            f"It could not take {'all peaks at once' if answer.at_once else 'every peak'}: {why}."
        )
    peaks = "all peaks at once" if answer.at_once else "one peak at a time"
    if position.growth:
        added = more_nodes({one.pool: one.count for one in position.growth.nodes})
        sure = "It can" if position.peaks == "pass" else "As far as is known, it can"
        return f"{sure} take {peaks}, once the autoscaler has added {added}."
    if None in position.free.values():
        return "What would be left is not known."
    if short:
        return f"It is not known whether it can take every peak: by what is known, {short}."
    spare = rounded_pair(position.free)
    if len(none_left := [name for name, free in position.free.items() if free == 0]) == 1:
        spare += f" and no {'CPU' if none_left == ['cpu'] else 'memory'}"
    if position.peaks == "pass":
        return f"It can take {peaks}, with {spare} to spare.{_why_not_at_once(report, position)}"
    unsure = "" if position.placed == "pass" else " Whether every pod finds a node is not known."
    return f"With {peaks}, at most {spare} would be left.{unsure}"


def _why_not_at_once(report: ReviewReport, position: Position) -> str:
    """Where the budget's row for all peaks at once shows room, what that row hides."""
    answer, budget = report.answer, report.budget
    if answer.at_once or position is not answer.final or lack(budget.residual.concurrent):
        return ""
    shortages = ((pool.name, lack(pool.residual.concurrent)) for pool in budget.pools)
    pools = [f"pool {name} would be {rounded_pair(n)} short" for name, n in shortages if n]
    why = some(pools, 2) or "some pods may find no node"
    return f" With all peaks at once the cluster's totals leave room, but {why}."


def _shortage(position: Position) -> str:
    """Room in one pool hides part of another's shortage."""
    whole = lack(position.free)
    parts = [f"the cluster would be {rounded_pair(whole)} short"] if whole else []
    parts += [
        f"pool {name} {'' if parts else 'would be '}{rounded_pair(short)} short"
        for name, short in position.short_pools.items()
        if (known(short) - whole).positive()
    ][:2]
    hidden = parts and not whole
    return some(parts) + ", though other pools have room" * bool(hidden)


def _blocked(answer: Answer, position: Position) -> str:
    if answer.overused:
        return "the pods already use more than the nodes have, whatever they request"
    for scenario, workloads in position.blocked.items():
        form = _BLOCKED.get(scenario, "pods of {} would find no node")
        return f"the totals leave room, but {form.format(short_names(workloads) or 'a workload')}"
    return "the room that is left is on nodes that these pods cannot use"


def _failures(report: ReviewReport) -> str:
    """What fails comes last, so that the caveat follows it."""
    order = ("pass", "unknown", "fail")
    found = sorted(report.answer.today.disruptions.items(), key=lambda p: order.index(p[1].verdict))
    parts = [_drain(one) if name == "drain" else _loss(name, one) for name, one in found]
    if any(one.verdict == "fail" for _, one in found):
        parts.append("The headline does not allow for that.")
    return " ".join(parts)


def _drain(one: Disruption) -> str:
    if one.verdict == "pass":
        return "Any node can be drained."
    if one.verdict == "unknown":
        return "It is not known whether every node can be drained."
    if len(one.failing) == 1:
        return f"Node {one.failing[0]} cannot be drained."
    if 1 < len(one.failing) < one.of:
        return f"{len(one.failing):,} of the {one.of:,} nodes cannot be drained."
    return "Draining a node would fail."


def _loss(scenario: str, one: Disruption) -> str:
    noun = scenario.removesuffix("-loss")
    if one.verdict == "pass":
        return f"The cluster survives the loss of any {noun}."
    if one.verdict == "unknown":
        return f"It is not known whether the cluster survives the loss of any {noun}."
    outcome = "would leave pods with nowhere to run."
    if len(one.failing) == 1:
        return f"Losing {noun} {one.failing[0]} {outcome}"
    if 1 < len(one.failing) < one.of:
        return f"For {len(one.failing):,} of the {one.of:,} {noun}s, losing that {noun} {outcome}"
    return f"Losing a {noun} {outcome}"


def _cost(report: ReviewReport) -> str:
    cost, answer = report.cost, report.answer
    if cost is None or cost.price_month is None:
        return ""
    text = f"The nodes cost {'at least ' * bool(cost.unpriced)}{in_full(cost.price_month)} a month."
    changed = cost.proposed_saving is not None
    saving = cost.proposed_saving if changed else cost.saving
    if saving and saving.nodes and answer.final.peaks != "fail" and not answer.final.growth:
        when = "As proposed, removing" if changed else "Removing"
        nodes = plural(len(saving.nodes), "node")
        text += f" {when} {nodes} would save {in_full(saving.price_month)} a month."
    return text


def tile_note(answer: Answer, name: str) -> str:
    """What a reader must know so as not to take a total for the verdict."""
    notes = ["without the pods that suit no node"] * bool(answer.set_aside)
    for label, position in (("today", answer.today), ("as proposed", answer.proposed)):
        if position is None or (free := position.free[name]) is None:
            continue
        pools = [pool for pool, short in position.short_pools.items() if short[name]]
        if position.growth and free < 0:
            notes.append("before the autoscaler adds nodes")
        elif pools and free >= 0:
            notes.append(f"but pool {some(pools, 1)} is short {label}")
        elif position.peaks == "fail" and not (lack(position.free) or position.short_pools):
            notes.append("by requests, not use" if answer.overused else "not all of it usable")
    return "; ".join(dict.fromkeys(notes))
