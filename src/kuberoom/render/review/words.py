"""Wording that the summary, the Markdown and the HTML page share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from kuberoom.analysis.budget.ledger import known
from kuberoom.model.report import Finding, plural, some
from kuberoom.model.resources import Resources
from kuberoom.model.settings import format_duration
from kuberoom.quantity import rounded_pair
from kuberoom.review import waterfall
from kuberoom.review.report import Edit, ReviewFinding, ReviewReport, Topic, WorkloadRow

Listed = TypeVar("Listed", bound=Finding)

UNOWNED = "No owner"
RESOURCE_NAMES = {"cpu": "CPU", "memory": "Memory"}
WAVES = {
    "decreases": ("Lower requests", "These only give room back."),
    "mixed": ("Rebalance requests", "One resource falls, the other rises."),
    "increases": ("Raise requests", "These take room, so they come later."),
    "held-back": ("Changes held back", "These did not fit in their own wave."),
    "ceilings": ("Set autoscaler ceilings", "These restart no pods."),
    "reservations": ("Reserve for the system", "Restart the kubelets one at a time."),
}
WAVE_VERDICTS = {"pass": "Fits", "fail": "Does not fit", "unknown": "Not shown to fit"}
FINDING_TITLES = {
    "no-requests": "No requests",
    "init-sets-request": "Init container sets the request",
    "over-requested": "Over-requested",
    "under-requested": "Under-requested",
    "cpu-throttled": "Throttled",
    "ceiling-beyond-nodes": "Ceiling beyond the nodes",
    "pods-cannot-run": "Holds room, cannot run",
    "latent-requests": "At zero replicas",
    "nothing-reserved": "Nothing reserved",
    "hpa-target": "Autoscaler target moves",
    "hpa-starts-scaling": "Autoscaler starts to scale",
    "qos-change": "QoS class changes",
    "oom-killed": "Killed for lack of memory",
    "usage-not-read": "No usage history was read",
    "no-usage": "Use was not measured",
    "thin-data": "Too little history to size",
    "short-history": "Sized on a short history",
    "short-window": "The history is short",
    "no-series": "Metrics are missing",
    "host-unmeasured": "The system's own use was not measured",
    "shared-machine": "Nodes share one machine",
    "depends-on-shared-machine": "The machine's real size is not known",
    "forbidden": "Some objects could not be read",
    "pods-not-listed": "The pods were not read",
    "order-dependent": "It depends on the order of scheduling",
    "events-not-listed": "Some peaks could not be counted",
    "unknown-strategy": "How workloads are upgraded was not read",
    "nothing-to-review": "No workloads were found",
    "restart-by-hand": "A patch does not replace these pods",
    "pods-elsewhere": "Some pods are on nodes that were not read",
    "one-namespace": "Only one namespace was reviewed",
    "wave-unsafe": "A wave is not shown to fit",
    "pool-unknown": "A node pool can grow, but by how much is not known",
    "pool-at-ceiling": "A node pool is at its ceiling",
    "approximate": "The input is describe text, which leaves much out",
    "removal-unknown": "Whether a node can be removed is not known",
    "no-node-suits": "No node suits these pods",
    "no-ceiling": "An autoscaler has no ceiling",
}
_LINES = {
    "steady": "Pods at rest",
    "host": "System, outside pods",
    "surge": "Largest release",
    "autoscaler": "Autoscaling",
    "cronjobs": "Scheduled jobs",
}
_LEVELS = {
    waterfall.ALLOCATABLE: "Available to pods",
    waterfall.CONCURRENT: "Room, all peaks at once",
    waterfall.SERIALIZED: "Room, one peak at a time",
    waterfall.TAKING_TURNS: "If peaks do not overlap",
}


def title(name: str) -> str:
    """The name of a budget line or a stage, for a reader who does not know our terms."""
    return (_LINES | _LEVELS).get(name) or name[:1].upper() + name[1:]


def finding_title(code: str) -> str:
    return FINDING_TITLES.get(code) or code.replace("-", " ").capitalize()


def of_topic(report: ReviewReport, topic: Topic) -> list[ReviewFinding]:
    return [finding for finding in report.findings if finding.topic == topic]


def has_owners(rows: Iterable[ReviewFinding | WorkloadRow]) -> bool:
    return any(row.owner for row in rows)


def by_code(findings: Sequence[Listed]) -> list[list[Listed]]:
    """Findings of one code together, whatever their severity, since they share a title."""
    kinds: dict[str, list[Listed]] = defaultdict(list)
    for finding in findings:
        kinds[finding.code].append(finding)
    return list(kinds.values())


def by_amount(findings: Sequence[ReviewFinding]) -> list[list[ReviewFinding]]:
    return sorted(by_code(findings), key=lambda kind: -sum(finding.share or 0 for finding in kind))


def order_title(report: ReviewReport) -> str:
    safe = all(wave.verdict == "pass" for wave in report.waves)
    return "A safe order" if safe else "An order, not all of it shown to be safe"


def no_findings(report: ReviewReport) -> str:
    if report.target.pods is None:
        return "The pods were not read, so there may be any."
    return "Nothing that was read puts capacity at stake."


def total_amount(findings: Sequence[ReviewFinding]) -> str:
    total = Resources.total(known(finding.at_stake or {}) for finding in findings).positive()
    if any(None in (finding.at_stake or {}).values() for finding in findings):
        return f"at least {rounded_pair(total)}" if total else "not measured"
    return rounded_pair(total)


def subjects(findings: Sequence[Finding]) -> str:
    return short_names(finding.subject for finding in findings)


def short_names(names: Iterable[str]) -> str:
    """A few of them, with a workload or its container as NAMESPACE/NAME."""
    paths = (name.split("/") for name in names)
    return some(dict.fromkeys("/".join(p[1:3] if len(p) > 2 else p) for p in paths), 2)


def percent(share: float | None) -> str:
    if share is None:
        return "unknown"
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def moment(seconds: int, form: str = "%Y-%m-%d %H:%M UTC") -> str:
    return datetime.fromtimestamp(max(0, seconds), UTC).strftime(form)


def facts(report: ReviewReport) -> list[tuple[str, str]]:
    target, window, method = report.target, report.window, report.method
    counts = ((target.nodes, "node"), (target.pods, "pod"))
    size = (f"unknown {noun}s" if n is None else plural(n, noun) for n, noun in counts)
    rows = [
        ("Context", target.context or "not recorded"),
        ("Server", target.server or "not recorded"),
        ("Kubernetes", target.version or "not recorded"),
        ("Read at", target.taken_at or "not recorded"),
        ("Size", ", ".join(size)),
        ("Namespace", target.namespace or ""),
        ("Node selector", target.selector),
        ("Objects from", report.sources.cluster),
        ("Usage from", report.sources.usage or "none was read"),
    ]
    if window:
        span = format_duration(window.end - window.start)
        rows += [
            ("Window", f"{span}, from {moment(window.start)} to {moment(window.end)}"),
            ("Policy", method.policy),
            ("CPU request", method.cpu),
            ("Memory request", method.memory),
        ]
    return [(name, value) for name, value in rows if value]


def edit_text(edit: Edit) -> str:
    where = f"{edit.container}: " if edit.container else ""
    return f"{where}{edit.field} from {edit.current or 'none'} to {edit.proposed}. {edit.reason}"
