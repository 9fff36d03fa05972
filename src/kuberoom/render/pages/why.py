"""The page for `why`."""

from collections import Counter

from msgspec.structs import replace

from kuberoom.analysis.why.report import WaitingPod, WhyReport
from kuberoom.model.report import plural, some
from kuberoom.render.cells import not_checked_blocks, verdict_cell
from kuberoom.render.page import Block, Cell, Column, Fields, Page, Table


def why_page(report: WhyReport) -> Page:
    alike: dict[WaitingPod, list[str]] = {}
    for pod in report.pods:
        alike.setdefault(replace(pod, name=""), []).append(pod.name)
    blocks: list[Block] = [Fields(_title(pod, names), _fields(pod)) for pod, names in alike.items()]
    blocks += not_checked_blocks(report.not_checked)
    records = (
        {
            "namespace": pod.namespace,
            "name": pod.name,
            "workload": pod.workload,
            "created": pod.created,
            "count": pod.count,
            "verdict": pod.verdict,
            "rule": pod.reasons[0].rule,
            "reason": pod.reasons[0].message,
            "remedy": pod.remedies[0].description if pod.remedies else "",
        }
        for pod in report.pods
    )
    return Page(_headline(report), blocks, records, listing=_listing(report))


def _headline(report: WhyReport) -> str:
    counts = Counter[str]()
    for pod in report.pods:
        counts[pod.verdict] += pod.count
    if counts["fail"]:
        unsure = f", and {counts['unknown']:,} more may not be" * bool(counts["unknown"])
        return f"{plural(counts['fail'], 'pod')} cannot be placed{unsure}."
    if counts["unknown"]:
        return f"Cannot tell whether {plural(counts['unknown'], 'pod')} can be placed."
    if report.verdict == "unknown":
        return "Cannot tell whether any pod is waiting for room."
    return "No pod is stuck for lack of room." if report.pods else "No pod is Pending or missing."


def _title(pod: WaitingPod, names: list[str]) -> str:
    if not pod.created:
        return f"{pod.workload}: {plural(pod.count, 'pod')} not created"
    if pod.workload == f"Pod/{pod.namespace}/{names[0]}":
        return pod.workload
    return f"{pod.workload}: pod{'s' * (len(names) > 1)} {some(names)}"


def _fields(pod: WaitingPod) -> list[tuple[str, str]]:
    deciding, *others = pod.reasons
    parts = [("Why", deciding.message)]
    if pod.closest and pod.closest.obstacles not in deciding.message:
        parts.append(("Closest", f"Node {pod.closest.name}: {pod.closest.obstacles}."))
    if pod.autoscaler:
        parts.append(("Autoscaler", pod.autoscaler))
    parts += [("Or" if n else "Fix", fix.description) for n, fix in enumerate(pod.remedies or ())]
    if pod.remedies is None:
        parts.append(("Fix", "To search for one, name this pod: kuberoom why POD -n NAMESPACE."))
    parts += [("Also", reason.message) for reason in others]
    return parts


def _listing(report: WhyReport) -> Table:
    """One row for each pod, or for each workload whose pods are not created."""
    columns = [Column(title) for title in ("namespace", "name", "workload", "verdict", "rule")]
    rows: list[list[Cell]] = [
        [
            pod.namespace,
            pod.name,
            pod.workload,
            verdict_cell(pod.verdict),
            pod.reasons[0].rule,
            pod.reasons[0].message,
        ]
        for pod in report.pods
    ]
    return Table([*columns, Column("why", wide=True)], rows)
