"""What kuberoom says of a case, and where that differs from what really happened.

A case is plain JSON: its `name`, the objects of its `cluster` and `source`, and what was `real`.
"""

import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from kuberoom.api.fit import check_fit
from kuberoom.api.footprint import compute_footprint
from kuberoom.api.nodes import list_nodes
from kuberoom.errors import InputError
from kuberoom.load.inputs import Cluster
from tests.support.objects import save

SCENARIOS = ("steady", "rollout", "autoscale", "jobs", "node-loss")
DISPUTED = ("pass", "fail")
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def _files(case):
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory() as folder:
        source, cluster = (
            save(Path(folder, f"{part}.json"), *case[part]) for part in ("source", "cluster")
        )
        yield source if case["source"] else (), Cluster(paths=[cluster])


def charged(amounts):
    return {name: value for name, value in amounts.items() if value != 0 and name != "pods"}


def judge_cost(case):
    """`cost` is of the manifest as written, and `held` of the pod as stored, on its node."""
    with _files(case) as (source, cluster):
        ours = {}
        if case["cluster"]:
            ours["held"] = charged(list_nodes(cluster).nodes[0].requested)
        try:
            report = compute_footprint(source, explain=True)
        except InputError as error:
            return ours | {"refused": str(error)}
    steps = (step.label for part in report.explanations for step in part.steps)
    return ours | {
        "refused": next((f.message for f in report.findings if f.code == "pod-refused"), None),
        "cost": charged(report.workloads[0].pod),
        "qos": next(label.split()[-1] for label in steps if label.startswith("QoS class")),
    }


def cost_errors(case, ours):
    real = case["real"]
    if bool(real["refused"]) != bool(ours["refused"]):
        yield f"refusal: really {real['refused']}, but we say {ours['refused']}"
    for figure in ("cost", "qos", "held"):
        if real.get(figure) is not None and ours.get(figure, real[figure]) != real[figure]:
            yield f"{figure}: really {real[figure]}, but we say {ours[figure]}"
    probe = real.get("probe")
    if probe and probe["confirmed"] != (probe["claim"] == ours["held"]):
        yield f"held: the scheduler's probe gave {probe}, and we say {ours['held']}"


def judge_install(case):
    # With no source, the neighbours' workloads would be restarted too.
    namespace = None if case["source"] else case["name"]
    tried = tuple(case["real"])
    with _files(case) as (source, cluster):
        try:
            report = check_fit(source, cluster, namespace=namespace, scenarios=tried)
        except Exception as error:  # a wrong answer like any other, and the run goes on
            return {name: {"verdict": repr(error), "summary": ""} for name in tried}
    return {
        name: {"verdict": result.verdict, "summary": result.summary}
        for name, result in report.scenarios.items()
    }


def install_errors(case, ours):
    for name, real in case["real"].items():
        verdict = ours[name]["verdict"]
        if verdict not in {real, "unknown"} and name not in unconfirmed(case, ours):
            yield f"{name}: really {real}, but we say {verdict}"


def unconfirmed(case, ours):
    """The scenarios whose `fail` a case with no record of evictions can neither confirm nor refute.

    Its real `pass` is of the release alone, which may have evicted a bare pod to get there.
    """
    if "evicted" in case:
        return []
    workloads = (item.get("spec", {}) for item in (*case["source"], *case["cluster"]))
    pods = (spec["template"]["spec"] for spec in workloads if "template" in spec)
    disputed = [s for s, real in case["real"].items() if (real, ours[s]["verdict"]) == DISPUTED]
    return disputed if any(pod.get("priorityClassName") == "urgent" for pod in pods) else []
