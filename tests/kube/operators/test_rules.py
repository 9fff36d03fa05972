"""The built-in rules."""

import shutil

import pytest

from kuberoom.formats.folders import read_objects
from kuberoom.formats.operator_rules import RULES_FILE
from kuberoom.formats.settings import Settings
from kuberoom.kube.build.assemble import assemble_snapshot
from kuberoom.kube.build.catalog import Catalog
from kuberoom.load.release import load_release
from tests.analysis.footprint.helpers import (
    footprint,
    knative_service,
    workloads,
)
from tests.kube.operators.scenes import (
    ARGO,
    ELASTIC,
    ONE_CPU,
    POSTGRES,
    PROMETHEUS,
    STRIMZI,
    TEMPLATE,
    custom,
    fit,
    pool,
)
from tests.support.objects import (
    MI,
    autoscaler,
    controller,
    deployment,
    limit_range,
    node,
    owned_by,
    pod,
    pod_spec,
    save,
)

AGENT = "agent.k8s.elastic.co/v1alpha1"


# Pods, millicores and Mi at rest, then pods during an upgrade.
CASES = {
    "Prometheus has a reloader": ([custom(PROMETHEUS, "Prometheus")], 1, 10, 50, 1),
    "shards multiply and Thanos joins": (
        [custom(PROMETHEUS, "Prometheus", f"replicas: 2, shards: 3, thanos: {{{ONE_CPU}}}")],
        *(6, 6 * 1010, 6 * 50, 6),
    ),
    "a stated container patches the operator's": (
        [
            custom(
                PROMETHEUS,
                "Prometheus",
                "containers: [{name: config-reloader, resources: {requests: {cpu: 1}, "
                f"limits: {{cpu: 1}}}}}}, {{name: auth, {ONE_CPU}}}]",
            )
        ],
        *(1, 2000, 50, 1),
    ),
    "Alertmanager asks for 200Mi even under a higher limit": (
        [custom(PROMETHEUS, "Alertmanager", "replicas: 3, resources: {limits: {memory: 1Gi}}")],
        *(3, 30, 750, 3),
    ),
    "ThanosRuler": ([custom(PROMETHEUS, "ThanosRuler")], 1, 10, 250, 1),
    "zero replicas are none": ([custom(PROMETHEUS, "Prometheus", "replicas: 0")], 0, 0, 0, 0),
    "CloudNativePG": ([custom(POSTGRES, "Cluster", f"instances: 3, {ONE_CPU}")], 3, 3000, 0, 3),
    "a LimitRange applies to derived pods": (
        [custom(POSTGRES, "Cluster"), limit_range({"default": {"memory": "7Mi"}})],
        *(1, 0, 7, 1),
    ),
    "a pooler": ([custom(POSTGRES, "Pooler", "instances: 2")], 2, 0, 0, 3),
    "a canary surges by a quarter": (
        [custom(ARGO, "Rollout", f"replicas: 8, strategy: {{canary: {{}}}}, {TEMPLATE}")],
        *(8, 8000, 0, 10),
    ),
    "blue and green run together": (
        [custom(ARGO, "Rollout", f"replicas: 3, strategy: {{blueGreen: {{}}}}, {TEMPLATE}")],
        *(3, 3000, 0, 6),
    ),
    "traffic routing keeps stable at full scale": (
        [
            custom(
                ARGO,
                "Rollout",
                f"replicas: 4, strategy: {{canary: {{trafficRouting: {{}}}}}}, {TEMPLATE}",
            )
        ],
        *(4, 4000, 0, 8),
    ),
    "a referenced Deployment keeps its own pods": (
        [
            custom(ARGO, "Rollout", "replicas: 4, workloadRef: {kind: Deployment, name: d}"),
            deployment("d", pod_spec("1"), replicas=2),
        ],
        *(6, 6000, 0, 8),
    ),
    "unless it is scaled down": (
        [
            custom(
                ARGO,
                "Rollout",
                "replicas: 4, workloadRef: {kind: Deployment, name: d, scaleDown: onsuccess}",
            ),
            deployment("d", pod_spec("1"), replicas=2),
        ],
        *(4, 4000, 0, 5),
    ),
    "an autoscaler sets a Rollout's rest": (
        [custom(ARGO, "Rollout", TEMPLATE), autoscaler("x", 3, 9, kind="Rollout")],
        *(3, 3000, 0, 4),
    ),
    "pools inherit from their Kafka and replace its replicas": (
        [
            custom(STRIMZI, "Kafka", f"kafka: {{replicas: 9, {ONE_CPU}}}"),
            pool("replicas: 3", "a"),
            pool("replicas: 2, resources: {requests: {memory: 5Mi}}", "b"),
        ],
        *(5, 3000, 10, 5),
    ),
    "Kafka with ZooKeeper and its helpers": (
        [
            custom(
                STRIMZI,
                "Kafka",
                f"kafka: {{replicas: 3, {ONE_CPU}}}, zookeeper: {{replicas: 3}},"
                "cruiseControl: {},"
                f"entityOperator: {{topicOperator: {{{ONE_CPU}}}, userOperator: {{{ONE_CPU}}}}}",
            )
        ],
        *(8, 5000, 0, 9),
    ),
    "Elasticsearch defaults only a container with no resources": (
        [
            custom(
                ELASTIC,
                "Elasticsearch",
                "nodeSets: [{name: a, count: 3}, {name: b, count: 2, podTemplate: "
                f"{{spec: {{containers: [{{name: elasticsearch, {ONE_CPU}}}]}}}}}}]",
            )
        ],
        *(5, 3 * 100 + 2000, 3 * 2048 + 2 * 50, 5),
    ),
    "Kibana": ([custom("kibana.k8s.elastic.co/v1", "Kibana", "count: 2")], 2, 0, 4096, 3),
    "a Beat on each node": (
        [
            custom("beat.k8s.elastic.co/v1beta1", "Beat", "type: filebeat, daemonSet: {}"),
            node("a"),
            node("b"),
        ],
        *(2, 200, 600, 2),
    ),
    "Logstash": ([custom("logstash.k8s.elastic.co/v1alpha1", "Logstash")], 1, 1000, 2048, 1),
    "an Agent": ([custom(AGENT, "Agent", "daemonSet: {}")], 1, 200, 400, 1),
    "an Agent of a fleet": (
        [custom(AGENT, "Agent", "mode: fleet, deployment: {}")],
        1,
        200,
        1024,
        2,
    ),
    "no shards are one": ([custom(PROMETHEUS, "Prometheus", "shards: 0")], 1, 10, 50, 1),
    "Knative's older spelling": ([knative_service(initialScale="4")], 0, 0, 0, 4),
    "Knative adds queue-proxy": ([knative_service(min_scale="2")], 2, 250, 2, 4),
    "a revision at zero starts once": ([knative_service()], 0, 0, 0, 1),
    "a DeploymentConfig rolls": (
        [
            custom(
                "apps.openshift.io/v1",
                "DeploymentConfig",
                f"replicas: 4, strategy: {{rollingParams: {{maxSurge: 50%}}}}, {TEMPLATE}",
            )
        ],
        *(4, 4000, 0, 6),
    ),
    "or is recreated": (
        [custom("v1", "DeploymentConfig", f"strategy: {{type: Recreate}}, {TEMPLATE}")],
        *(1, 1000, 0, 1),
    ),
}


@pytest.mark.parametrize(("objects", "pods", "cpu", "mi", "upgrading"), CASES.values(), ids=CASES)
def test_what_operators_make(objects, pods, cpu, mi, upgrading):
    run = footprint(*objects)
    assert run.code == 0
    assert run.json["scenarios"]["steady"] == {"cpu": cpu, "memory": mi * MI, "pods": pods}
    assert run.json["scenarios"]["rollout"]["pods"] == upgrading
    assert all(w["derived"] == (w["kind"] != "Deployment") for w in run.json["workloads"])


def test_the_built_in_rules_are_valid_settings():
    shutil.copy(RULES_FILE, "kuberoom.toml")
    run = footprint(custom(PROMETHEUS, "Prometheus", "replicas: 2"), flags=["--explain"])
    assert run.json["scenarios"]["steady"]["cpu"] == 2 * 10
    assert "derived by a rule in kuberoom.toml" in run.out


def test_a_scaled_job_runs_from_none_to_a_hundred_jobs():
    scaled = custom(
        "keda.sh/v1alpha1", "ScaledJob", f"jobTargetRef: {{parallelism: 2, {TEMPLATE}}}"
    )
    scenarios = footprint(scaled).json["scenarios"]
    assert (scenarios["steady"]["cpu"], scenarios["autoscale"]["cpu"]) == (0, 200_000)


@pytest.mark.parametrize("annotations", [{}, {"max_scale": "0"}])
def test_no_ceiling_makes_only_autoscale_unknown(annotations):
    run = footprint(knative_service(**annotations), flags=["--strict"])
    assert (run.code, run.codes) == (0, ["no-ceiling"])
    assert run.json["scenarios"]["autoscale"] == {"cpu": None, "memory": None, "pods": None}
    assert run.json["limits"]["autoscale"]["cpu"] is None
    assert run.json["scenarios"]["rollout"]["cpu"] is not None
    assert footprint(knative_service(max_scale="4")).json["scenarios"]["autoscale"]["cpu"] == 500


def test_derived_pods_keep_their_labels_and_constraints():
    spec = "affinity: {podAntiAffinityType: required, nodeSelector: {disk: ssd}}"
    source = save("pg.json", custom(POSTGRES, "Cluster", spec))
    (workload,) = load_release(source, None, None, None, Settings()).workloads
    (term,) = workload.pod.constraints.anti_affinity
    assert term.topology_key == "kubernetes.io/hostname"
    assert {r.key: r.values[0] for r in term.selector}.items() <= workload.pod_labels.items()
    assert [r.key for r in workload.pod.constraints.node_selector] == ["disk"]
    assert workload.behaviour == "statefulset"


def test_a_derived_workload_knows_the_controller_that_runs_it_on_the_cluster():
    running = controller("StatefulSet", "alertmanager-x", pod_spec())
    running["spec"]["template"]["metadata"]["labels"] |= {
        "alertmanager": "x",
        "app.kubernetes.io/instance": "x",
        "app.kubernetes.io/name": "alertmanager",
    }
    snapshot = assemble_snapshot(Catalog(read_objects(save("cluster.json", running))))
    source = save("am.json", custom(PROMETHEUS, "Alertmanager"))
    (workload,) = load_release(source, None, None, snapshot, Settings()).workloads
    assert str(workload.alias) == "StatefulSet/default/alertmanager-x"


def pods_of(kind, name, **metadata):
    owner = owned_by(kind, name)
    return [pod(f"p{n}", pod_spec("1"), node="a", **owner, **metadata) for n in range(2)]


POOL_LABELS = {
    "strimzi.io/cluster": "x",
    "strimzi.io/kind": "Kafka",
    "strimzi.io/name": "x-kafka",
    "strimzi.io/pool-name": "x",
}
DUMPS = {
    "with its pods": [custom(POSTGRES, "Cluster", "instances: 2"), *pods_of("Cluster", "x")],
    "with its controller": [
        custom(PROMETHEUS, "Prometheus", "replicas: 2"),
        controller(
            "StatefulSet", "s", pod_spec("1"), replicas=2, metadata=owned_by("Prometheus", "x")
        ),
    ],
    "with pods whose owner is not in view": [
        pool(f"replicas: 2, {ONE_CPU}"),
        *pods_of("StrimziPodSet", "x-x", labels=POOL_LABELS),
    ],
    "of a kind with no rule": [custom("a.io/v1", "Store", ONE_CPU), *pods_of("Store", "x")],
}


@pytest.mark.parametrize("objects", DUMPS.values(), ids=DUMPS)
def test_a_resource_in_a_dump_counts_once(objects):
    run = footprint(*objects)
    assert run.code == 0
    assert run.json["scenarios"]["steady"] == {"cpu": 2000, "memory": 0, "pods": 2}


def test_a_running_resource_still_says_how_it_scales_and_is_upgraded():
    rollout = custom(ARGO, "Rollout", f"replicas: 2, strategy: {{blueGreen: {{}}}}, {TEMPLATE}")
    assert footprint(rollout, *pods_of("Rollout", "x")).json["scenarios"]["rollout"]["pods"] == 4
    revision = deployment("hello-1", pod_spec("1"), metadata=owned_by("Service", "hello"))
    result = footprint(knative_service(max_scale="5"), revision).json
    assert (list(workloads(result)), result["scenarios"]["autoscale"]["cpu"]) == (
        ["Service/hello"],
        5000,
    )


@pytest.mark.parametrize(
    ("spec", "phrase"),
    [
        ("instances: three", "spec.instances: 'three' is not a count"),
        ("instances: -1", "spec.instances: -1 is not a count"),
        ("resources: {requests: {memory: 1GB}}", "requests.memory: '1GB' is not a quantity"),
        ("resources: {request: {cpu: 1}}", "request"),
        ("resources: large", "spec.resources: expected a mapping"),
    ],
)
def test_a_wrong_value_in_a_resource_is_an_error(spec, phrase):
    run = footprint(custom(POSTGRES, "Cluster", spec))
    run.assert_refused("release.json", "Cluster/default/x", phrase)


def test_fit_needs_room_for_all_of_green_but_one_canary():
    def rollout(strategy):
        return [custom(ARGO, "Rollout", f"replicas: 3, strategy: {{{strategy}: {{}}}}, {TEMPLATE}")]

    assert fit(rollout("canary"), "cpu=4,memory=1Gi").code == 0
    assert fit(rollout("blueGreen"), "cpu=5,memory=1Gi").code == 1
    assert fit(rollout("blueGreen"), "cpu=6,memory=1Gi").code == 0
    assert footprint(*rollout("blueGreen")).json["smallestNode"]["toUpgrade"]["cpu"] == 6000


def test_a_service_that_rests_at_zero_must_still_fit_once():
    assert fit([knative_service("8")], "cpu=4,memory=1Gi").code == 1


def test_an_error_names_no_field_that_the_resource_lacks():
    run = footprint(custom(POSTGRES, "Cluster", "resources: {limits: {memory: 1GB}}"))
    run.assert_refused("Cluster/default/x", "resources.limits.memory", "1Gi")
    assert "spec.template" not in run.err


def test_nor_does_an_error_about_the_type_of_a_field():
    run = footprint(custom(PROMETHEUS, "Prometheus", "nodeSelector: [a]"))
    run.assert_refused("its pods' nodeSelector", "array")
    assert "spec.template" not in run.err
