"""Whether to buy nodes, in words for someone who does not run the cluster.

Every sentence and tile here is made from the same `Answer`, so that none contradicts another.
"""

from collections.abc import Iterator

from kuberoom.analysis.budget.ledger import lack
from kuberoom.model.report import plural, some
from kuberoom.quantity import rounded_pair
from kuberoom.render.pages.cost import in_full
from kuberoom.render.review.words import (
    by_code,
    finding_title,
    of_topic,
    short_names,
    subjects,
    title,
)
from kuberoom.review.answer import Answer, Purchase
from kuberoom.review.report import ReviewFinding, ReviewReport

_NOT_LISTED = "The prices that were given have none for nodes like these."


def change_count(report: ReviewReport) -> int:
    return sum(len(owner.proposals) for owner in report.owners)


def tone(report: ReviewReport) -> str:
    answer = report.answer
    if answer.at_rest == "fail" or answer.overused:
        return "fail"
    if answer.conditions or answer.final.peaks == "fail":
        return "unknown"
    return "pass" if answer.final.peaks == "pass" else "unsure"


def headline(report: ReviewReport) -> str:
    """A pod that no node suits comes first, since no purchase would help it."""
    answer, buy = report.answer, _whether_to_buy(report)
    if not answer.set_aside:
        return buy
    large = sum(one.pods for one in answer.stuck if one.shortfall and one.shortfall.free)
    count = answer.set_aside
    pods = plural(count, "pod")
    cause = f"{pods} {'suits' if count == 1 else 'suit'} no node"
    if large == count:
        cause = f"{pods} {'is' if count == 1 else 'are'} larger than any node"
    return f"{cause}. Apart from that, {buy[0].lower()}{buy[1:]}"


def after_label(report: ReviewReport) -> str:
    """The headline, for beside PASS or FAIL. Ceilings that were searched for end a failure."""
    if any(not ceiling.declared for ceiling in report.answer.ceilings):
        return f"The autoscalers can ask for more pods than there is room for. {headline(report)}"
    return headline(report)


def _whether_to_buy(report: ReviewReport) -> str:
    answer, final = report.answer, report.answer.final
    if final.peaks == "fail":
        return _what_to_add(report)
    terms = [f"{_changes(report)} made"] * _rests_on_changes(answer)
    terms += ["peaks come one at a time"] * ("serialized-events" in answer.conditions)
    provided = f" if {some(terms)}" if terms else ""
    is_short = not final.growth and (lack(final.free) or final.short_pools)
    in_doubt = final.placed != "pass" or is_short or None in final.free.values()
    if final.peaks == "unknown" and in_doubt:
        return "Too little is known to say whether new nodes are needed."
    text = f"no new nodes are needed{provided}."
    if final.growth:
        text = f"no nodes need ordering{provided}: at peak, the autoscaler adds "
        text += f"{plural(_count(final.growth), 'node')}."
    return f"As far as is known, {text}" if final.peaks == "unknown" else _capital(text)


def _what_to_add(report: ReviewReport) -> str:
    answer, final = report.answer, report.answer.final
    first = f"make {_these(report)} and " if answer.proposed else ""
    if _strategy_suffices(answer):
        buy = f", or add {_bought(final.purchase)}" if final.purchase else ""
        return f"To take every peak, {first}change how upgrades replace pods{buy}."
    if final.purchase:
        aim = "take every peak"
        if "steady" in final.blocked or answer.overused:
            aim = "run today's pods and take every peak"
        return f"To {aim}, {first}add {_bought(final.purchase)}."
    if "raise-ceiling" in answer.remedies:
        return "To take every peak, let the autoscaler add more nodes."
    trouble = "Some pods would find no node"
    if "steady" in final.blocked:
        trouble = "Some pods cannot start"
    elif set(final.blocked) == {"rollout"}:
        trouble = "An upgrade could not finish"
    return f"{trouble}, and buying nodes is not shown to help."


def _strategy_suffices(answer: Answer) -> bool:
    return "change-strategy" in answer.remedies and set(answer.final.blocked) == {"rollout"}


def _rests_on_changes(answer: Answer) -> bool:
    return not {"accepted-decreases", "capped-autoscalers"}.isdisjoint(answer.conditions)


def _these(report: ReviewReport) -> str:
    count = change_count(report)
    return {0: "the proposed changes", 1: "this 1 change"}.get(count, f"these {count:,} changes")


def _changes(report: ReviewReport) -> str:
    return f"{_these(report)} {'is' if change_count(report) == 1 else 'are'}"


def _count(purchase: Purchase) -> int:
    return sum(one.count for one in purchase.nodes)


def _bought(purchase: Purchase) -> str:
    if not purchase.nodes:
        return f"{rounded_pair(purchase.lacks)} to the machine that the nodes share"
    nodes = "at least " * (not purchase.enough) + plural(_count(purchase), "node")
    price = purchase.price_month
    return nodes if price is None else f"{nodes}, for {in_full(price)} a month"


def _itemised(purchase: Purchase) -> str:
    return some(
        f"{plural(one.count, f'{one.type} node'.lstrip())} of {rounded_pair(one.allocatable)}"
        + f" to pool {one.pool}" * bool(one.pool)
        for one in purchase.nodes
    )


def lead(report: ReviewReport) -> str:
    """What the headline's nodes are, or what would be bought without the changes."""
    answer, today, final = report.answer, report.answer.today, report.answer.final
    parts = []
    if final.purchase and final.purchase.nodes:
        opening = "To keep upgrades as they are, add" if _strategy_suffices(answer) else "Add"
        parts.append(f"{opening} {_itemised(final.purchase)}.")
    if final.growth and final.growth.price_month is not None:
        price = in_full(final.growth.price_month)
        parts.append(f"Those would cost {price} a month if they ran all the time.")
    if answer.proposed and today.purchase and not final.purchase:
        parts.append(f"Without the changes, add {_bought(today.purchase)}.")
    wanted = final.purchase or today.purchase or final.growth
    if wanted and wanted.nodes and wanted.price_month is None:
        parts.append(_NOT_LISTED if report.cost else "No prices were given.")
    if (final.purchase or today.purchase) and not (report.window or _strategy_suffices(answer)):
        parts.append("Use was not measured, so lower requests might do instead.")
    return " ".join(parts)


def causes(report: ReviewReport) -> list[ReviewFinding]:
    """Conditions and waves have places of their own."""
    found = of_topic(report, "verdict")
    return [f for f in found if f.subject != "condition" and f.code != "wave-unsafe"]


def steps(report: ReviewReport) -> Iterator[str]:
    """What to do, beside buying."""
    answer = report.answer
    if unsuited := [one for one in answer.stuck if one.unsuited]:
        names = short_names(one.workload for one in unsuited)
        how = "Correct what {} asks of its nodes, as `kuberoom why` shows."
        if unsuited[0].shortfall:
            how = "Lower the request of {}, or add a node that can meet it."
        yield f"{how.format(names)} More nodes like today's would not help."
    if "accepted-decreases" in answer.conditions:
        yield "Lower the requests as proposed."
    if "capped-autoscalers" in answer.conditions:
        lowered = (c for c in answer.ceilings if c.current is None or c.proposed < c.current)
        limits = (
            f"{short_names([c.workload])} to {plural(c.proposed, 'pod')} "
            f"(today {c.current or 'unlimited'})"
            for c in lowered
        )
        yield f"Limit the autoscaling of {some(limits)}."
    if "serialized-events" in answer.conditions:
        apart = (title(line.name).lower() for line in report.budget.lines if line.group)
        yield f"Keep these peaks apart: {some(apart, 5)}."
    if strategy := answer.remedies.get("change-strategy"):
        yield strategy
    if "raise-ceiling" in answer.remedies:
        yield f"{'Or raise' if answer.conditions else 'Raise'} the node autoscaler's limit."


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
    if report.answer.final.peaks == "fail":
        return "Their pods find nodes, but these changes alone do not make room for every peak."
    return "It was checked." if len(report.waves) == 1 else "Each was checked; keep their order."


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
