"""What the API server refuses. The differential tests put the same cases to a real one."""

import pytest

from tests.support.command import kuberoom_json
from tests.support.objects import (
    container,
    controller,
    deployment,
    limit_range,
    pod,
    pod_spec,
    save,
)


def pages(amount, cpu="1", size="2Mi"):
    return {"containers": [container(cpu, limits={f"hugepages-{size}": amount})]}


def rolling(kind, surge, unavailable):
    pace = {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}
    field = "strategy" if kind == "Deployment" else "updateStrategy"
    return controller(kind, "a", pod_spec(), **{field: pace})


DEFAULT_CPU = limit_range({"default": {"cpu": "1"}})
FINE = {
    "containers": [container("0.4m"), container("0.4m", name="other")],
    "resources": {"limits": {"cpu": "1"}},
}
PAGED = {
    "containers": [
        container("1", "64Mi", limits={"hugepages-2Mi": "2Mi"}),
        container(name="other"),
    ],
    "resources": {"requests": {"cpu": "2"}},
}
CASES = {
    "whole pages": ([pod("a", pages("4Mi"))], None),
    "a page and a half": ([pod("a", pages("3Mi"))], "not whole pages"),
    "less than one large page": ([pod("a", pages("512Mi", size="1Gi"))], "not whole pages"),
    "hugepages alone": ([pod("a", pages("2Mi", None))], "CPU or memory"),
    "a pod is validated after its defaults": ([pod("a", pages("2Mi", None)), DEFAULT_CPU], None),
    "a template before them": ([deployment("a", pages("2Mi", None)), DEFAULT_CPU], "CPU or memory"),
    "hugepages alone for the whole pod": (
        [pod("a", pod_spec(resources={"limits": {"hugepages-2Mi": "2Mi"}}))],
        "CPU or memory",
    ),
    "a pod's request filled in from 0.4m and 0.4m": ([pod("a", FINE)], "finer than 1m"),
    "a template is rounded first": ([deployment("a", FINE)], None),
    "hugepages fix the pod's memory before a LimitRange adds to it": (
        [pod("a", PAGED), limit_range({"defaultRequest": {"memory": "1Mi"}})],
        "pod-level memory request of 64Mi is below the 65Mi",
    ),
    "a Deployment that may neither surge nor stop": ([rolling("Deployment", "0%", 0)], "both 0"),
    "percentages that only round to that": ([rolling("Deployment", 0, "10%")], None),
    "a DaemonSet that may do neither": ([rolling("DaemonSet", 0, 0)], "both 0"),
    "or both, by default": ([rolling("DaemonSet", 1, None)], "must set maxUnavailable: 0"),
    "or just surge": ([rolling("DaemonSet", 1, 0)], None),
    "disk for the whole pod": (
        [pod("a", pod_spec(resources={"limits": {"ephemeral-storage": "1Gi"}}))],
        "only for a container",
    ),
}


@pytest.mark.parametrize(("objects", "reason"), CASES.values(), ids=list(CASES))
def test_refusals(objects, reason):
    result = kuberoom_json("footprint", save("a.json", *objects))
    if reason:
        assert reason in result.finding("pod-refused")["message"]
    else:
        assert "pod-refused" not in result.codes
