import pytest

from tests.support.command import kuberoom, kuberoom_json
from tests.support.objects import (
    MI,
    api_object,
    container,
    deployment,
    limit_range,
    node,
    pod,
    pod_spec,
    save,
    sidecar,
)

APP = container("200m")
KATA = api_object("node.k8s.io/v1", "RuntimeClass", "kata", overhead={"podFixed": {"cpu": "250m"}})


def init(cpu=None, memory=None, name="setup", **fields):
    return container(cpu, memory, name=name, **fields)


def cost(spec, *others):
    result = kuberoom_json("footprint", save("a.json", deployment("a", spec), *others))
    return result.json["workloads"][0]["pod"]


CPU_CASES = {
    "an earlier sidecar runs beside the init container": (
        {"containers": [APP], "initContainers": [sidecar("100m"), init("500m")]},
        600,
    ),
    "a later sidecar does not": (
        {"containers": [APP], "initContainers": [init("500m"), sidecar("100m")]},
        500,
    ),
    "a sidecar stays beside the app": (
        {"containers": [APP], "initContainers": [sidecar("100m"), init("50m")]},
        300,
    ),
    "a limit stands in": ({"containers": [container(limits={"cpu": "200m"})]}, 200),
    "an explicit zero stays": ({"containers": [container("0", limits={"cpu": "1"})]}, 0),
    "each container rounds up": ({"containers": [container("0.1m"), init("0.1m")]}, 2),
    "a pod limit stands in where no container asks": (
        {"containers": [container()], "resources": {"limits": {"cpu": "2"}}},
        2000,
    ),
    "but not where one does": ({"containers": [APP], "resources": {"limits": {"cpu": "2"}}}, 200),
    "overhead is added": ({"containers": [APP], "runtimeClassName": "kata"}, 450),
}


@pytest.mark.parametrize(("spec", "millicores"), CPU_CASES.values(), ids=list(CPU_CASES))
def test_cpu_cost(spec, millicores):
    assert cost(spec, KATA)["cpu"] == millicores


def test_each_resource_takes_its_own_peak_and_explain_names_the_init_container():
    starting = [init("200m", "1000Mi", name="fetch"), init("500m", "50Mi", name="migrate")]
    spec = pod_spec("300m", "2000Mi", initContainers=starting)
    assert cost(spec) == {"cpu": 500, "memory": 2000 * MI, "pods": 1}
    explained = " ".join(kuberoom("footprint", "a.json", "--explain").out.split())
    assert (
        "init container migrate, with the sidecars before it, needs more and sets cpu" in explained
    )


def test_a_pod_level_request_replaces_only_its_own_resource():
    spec = pod_spec("100m", "256Mi", resources={"requests": {"cpu": 1}})
    assert cost(spec) == {"cpu": 1000, "memory": 256 * MI, "pods": 1}


def test_fractions_of_a_byte_round_once_for_the_pod():
    assert cost({"containers": [container(None, "500m"), init(None, "500m")]})["memory"] == 1


def test_any_resource_is_counted():
    limits = {"nvidia.com/gpu": 2, "hugepages-2Mi": "8Mi", "ephemeral-storage": "1G"}
    charged = cost({"containers": [container("1", limits=limits)]})
    assert [charged[name] for name in limits] == [2, 8 * MI, 10**9]


RANGE_CASES = {
    "defaultRequest": ({"defaultRequest": {"cpu": "50m"}, "default": {"cpu": "1"}}, {}, 50),
    "falls back to default": ({"default": {"cpu": "300m"}, "min": {"cpu": "10m"}}, {}, 300),
    "then to max": ({"max": {"cpu": "2"}}, {}, 2000),
    "then to min": ({"min": {"cpu": "10m"}}, {}, 10),
    "the container's own limit wins": ({"defaultRequest": {"cpu": "50m"}}, {"cpu": "400m"}, 400),
}


@pytest.mark.parametrize(("rule", "limits", "cpu"), RANGE_CASES.values(), ids=list(RANGE_CASES))
def test_limit_range_defaults(rule, limits, cpu):
    assert cost({"containers": [container(limits=limits)]}, limit_range(rule))["cpu"] == cpu


def test_a_limit_range_keeps_to_its_namespace():
    assert cost(pod_spec(), limit_range({"default": {"cpu": "1"}}, namespace="other"))["cpu"] == 0


def test_an_unseen_runtime_class_is_unknown():
    source = save("a.json", deployment("a", pod_spec("1", "1Gi", runtimeClassName="kata")))
    result = kuberoom_json("fit", source, "--node", "cpu=8,memory=8Gi")
    assert (result.code, "unknown-overhead" in result.codes) == (3, True)


def test_memory_in_thousandths_is_legal_but_warned_of():
    result = kuberoom_json("footprint", save("a.json", deployment("a", pod_spec("1", "512m"))))
    assert result.code == 0
    assert "512m" in result.finding("suspicious-quantity")["message"]


def on_node(*pods):
    result = kuberoom_json("nodes", "--cluster", save("c.json", node("n"), *pods))
    return result.json["nodes"][0]


def test_bound_unfinished_pods_count():
    phases = {"Running": "500m", "Pending": "1", "Succeeded": "2", "Failed": "1"}
    pods = [pod(p.lower(), pod_spec(cpu), node="n", phase=p) for p, cpu in phases.items()]
    unbound = pod("unbound", pod_spec("3"), phase="Pending")
    assert on_node(*pods, unbound)["requested"] == {"cpu": 1500, "memory": 0, "pods": 2}


def test_a_terminating_pod_counts():
    leaving = pod("a", pod_spec("1"), node="n", deletionTimestamp="2026-01-01T00:00:00Z")
    assert on_node(leaving)["requested"]["cpu"] == 1000


def test_limits_take_no_room():
    limited = pod("a", {"containers": [container("1", limits={"cpu": "6"})]}, node="n")
    assert on_node(limited)["free"]["cpu"] == 3000


@pytest.mark.parametrize(
    ("wanted", "allotted", "reason", "charged"),
    [
        ("200m", "200m", "", 500),
        ("900m", "500m", "Deferred", 900),
        ("9", "500m", "Infeasible", 500),
        ("100m", "700m", "", 700),
    ],
)
def test_a_resize_is_charged_at_its_largest(wanted, allotted, reason, charged):
    granted = {"resources": {"requests": {"cpu": "500m"}}, "allocatedResources": {"cpu": allotted}}
    status = {
        "containerStatuses": [{"name": "app", **granted}],
        "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
    }
    assert (
        on_node(pod("a", pod_spec(wanted), node="n", status=status))["requested"]["cpu"] == charged
    )


@pytest.mark.parametrize(
    ("spec", "qos"),
    [
        (pod_spec(), "BestEffort"),
        (pod_spec("0"), "BestEffort"),
        (pod_spec("1", "1Gi"), "Burstable"),
        ({"containers": [container(limits={"cpu": 1, "memory": "1Gi"})]}, "Guaranteed"),
        (
            {
                "containers": [container(limits={"cpu": 1, "memory": "1Gi"})],
                "initContainers": [init()],
            },
            "Burstable",
        ),
        (pod_spec(resources={"limits": {"cpu": 1, "memory": "1Gi"}}), "Guaranteed"),
        (pod_spec("1", "1Gi", resources={}), "BestEffort"),
    ],
)
def test_qos_class(spec, qos):
    result = kuberoom("footprint", save("a.json", deployment("a", spec)), "--explain")
    assert f"QoS class {qos}" in result.out
