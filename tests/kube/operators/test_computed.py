"""Operators whose pods take arithmetic, or depend on other objects. Figures are worked by hand."""

from pathlib import Path

import pytest
import yaml

from tests.analysis.footprint.helpers import footprint
from tests.kube.operators.scenes import (
    ARGO,
    ELASTIC,
    ONE_CPU,
    PROMETHEUS,
    STRIMZI,
    TEMPLATE,
    custom,
    fit,
)
from tests.support.command import kuberoom_json
from tests.support.objects import MI, api_object, container, deployment, node, save

RAY, SPARK, FLINK = "ray.io/v1", "sparkoperator.k8s.io/v1beta2", "flink.apache.org/v1beta1"
VM, VIRT, KSERVE = "operator.victoriametrics.com/v1beta1", "kubevirt.io/v1", "serving.kserve.io/v1"
OTEL, ZONE = "opentelemetry.io/v1beta1", "topology.kubernetes.io/zone"
HEAD, POD = f"headGroupSpec: {{{TEMPLATE}}}", TEMPLATE.removeprefix("template: ")
MANAGERS = (
    "jobManager: {resource: {cpu: 1, memory: 2048m}}, taskManager: {resource: {cpu: 2, memory: 4g}}"
)

# A resource; its pods, millicores and Mi at rest; and its pods in an upgrade and at full scale.
CASES = {
    "Ray clamps replicas, multiplies by hosts, and adds its autoscaler": (
        (
            RAY,
            "RayCluster",
            f"enableInTreeAutoscaling: true, {HEAD}, workerGroupSpecs: [{{groupName: g, "
            f"replicas: 1, minReplicas: 2, maxReplicas: 5, numOfHosts: 2, {TEMPLATE}}}]",
        ),
        (5, 5500, 512 + 4 * 256, 5, 11),
    ),
    "a RayService doubles": (
        (RAY, "RayService", f"rayClusterConfig: {{{HEAD}}}"),
        (1, 1000, 0, 2, 1),
    ),
    "a RayJob has a submitter": (
        (RAY, "RayJob", f"rayClusterSpec: {{{HEAD}}}"),
        (2, 1500, 200, 2, 2),
    ),
    "Spark adds 40% for Python, and 384Mi at least": (
        (
            SPARK,
            "SparkApplication",
            "type: Python, driver: {memory: 512m}, executor: {instances: 2, cores: 2, memory: 4g}",
        ),
        (3, 5000, 512 + 384 + 2 * (4096 + 1638), 3, 3),
    ),
    "Spark reads sparkConf and scales": (
        (
            SPARK,
            "SparkApplication",
            "sparkConf: {spark.executor.memory: 10g}, driver: {coreRequest: 100m}, "
            "dynamicAllocation: {enabled: true, minExecutors: 1, maxExecutors: 9}",
        ),
        (2, 1100, 1024 + 384 + 10240 + 1024, 2, 10),
    ),
    "Flink fills slots": (
        (
            FLINK,
            "FlinkDeployment",
            f"{MANAGERS}, job: {{parallelism: 5}}, "
            "flinkConfiguration: {taskmanager: {numberOfTaskSlots: '2'}}",
        ),
        (4, 7000, 2048 + 3 * 4096, 4, 4),
    ),
    "Spark's least overhead is a setting, and a block that is not enabled is not read": (
        (
            SPARK,
            "SparkApplication",
            "sparkConf: {spark.executor.minMemoryOverhead: 1g, spark.dynamicAllocation.enabled: "
            "'true', spark.dynamicAllocation.minExecutors: '2', "
            "spark.dynamicAllocation.maxExecutors: '4'}, dynamicAllocation: {enabled: false}",
        ),
        (3, 3000, 1024 + 384 + 2 * 2048, 3, 5),
    ),
    "Flink reads the units of `resources` as its own, and a standalone session has one worker": (
        (
            FLINK,
            "FlinkDeployment",
            "mode: standalone, flinkConfiguration: {parallelism.default: '4'}, "
            "jobManager: {resources: {requests: {memory: 2G}}}, "
            "taskManager: {resources: {limits: {cpu: 500m, memory: 1024m}}}",
        ),
        (2, 1500, 3072, 2, 2),
    ),
    "Flink merges templates by name if it is told to": (
        (
            FLINK,
            "FlinkDeployment",
            "flinkConfiguration: {kubernetes.operator.pod-template.merge-arrays-by-name: 'true'}, "
            f"podTemplate: {POD}, "
            "mode: standalone, jobManager: {resource: {memory: 1g}}, "
            "taskManager: {resource: {memory: 1g}, "
            "podTemplate: {spec: {containers: [{name: flink-main-container}]}}}",
        ),
        (2, 4000, 2048, 2, 2),
    ),
    "KServe has defaults and a queue-proxy": (
        (
            KSERVE,
            "InferenceService",
            "predictor: {minReplicas: 2, maxReplicas: 3, model: {storageUri: 's3://m'}}",
        ),
        (2, 2050, 4096, 4, 3),
    ),
    "VictoriaMetrics defaults each resource apart": (
        (
            VM,
            "VMCluster",
            "vmstorage: {replicaCount: 2, resources: {limits: {cpu: 2}}}, vminsert: {}",
        ),
        (3, 4150, 1200, 4, 3),
    ),
    "a VMAgent has shards and a reloader": ((VM, "VMAgent", "shardCount: 2"), (2, 120, 450, 3, 2)),
    "RabbitMQ has a default size": (
        ("rabbitmq.com/v1beta1", "RabbitmqCluster", "replicas: 3"),
        (3, 3000, 6144, 3, 3),
    ),
    "RabbitMQ with empty resources has only its init container's": (
        ("rabbitmq.com/v1beta1", "RabbitmqCluster", "resources: {}"),
        (1, 20, 64, 1, 1),
    ),
    "MariaDB has an agent and an exporter": (
        (
            "k8s.mariadb.com/v1alpha1",
            "MariaDB",
            f"replicas: 3, {ONE_CPU}, metrics: {{enabled: true}}, "
            f"galera: {{enabled: true, agent: {{{ONE_CPU}}}}}",
        ),
        (4, 6000, 0, 5, 4),
    ),
    "a collector scales": (
        (
            OTEL,
            "OpenTelemetryCollector",
            f"{ONE_CPU}, autoscaler: {{minReplicas: 2, maxReplicas: 6}}",
        ),
        (2, 2000, 0, 3, 6),
    ),
    "a JobSet multiplies its jobs' pods": (
        (
            "jobset.x-k8s.io/v1alpha2",
            "JobSet",
            "replicatedJobs: [{name: a, replicas: 3, template: "
            f"{{spec: {{parallelism: 4, completions: 2, {TEMPLATE}}}}}}}]",
        ),
        (6, 6000, 0, 6, 6),
    ),
    "a LeaderWorkerSet surges by groups": (
        (
            "leaderworkerset.x-k8s.io/v1",
            "LeaderWorkerSet",
            f"replicas: 2, leaderWorkerTemplate: {{size: 4, workerTemplate: {POD}}}, "
            "rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: 1}}",
        ),
        (8, 8000, 0, 12, 8),
    ),
    "a halted machine": ((VIRT, "VirtualMachine", "runStrategy: Halted"), (0, 0, 0, 0, 0)),
    "ECK's resources win over the template": (
        (
            ELASTIC,
            "Elasticsearch",
            "nodeSets: [{name: a, count: 1, resources: {requests: {cpu: 3, memory: 1Gi}}, "
            f"podTemplate: {{spec: {{containers: [{{name: elasticsearch, {ONE_CPU}}}]}}}}}}]",
        ),
        (1, 3000, 1024, 1, 1),
    ),
}


@pytest.mark.parametrize(("resource", "figures"), CASES.values(), ids=CASES)
def test_an_operators_pods(resource, figures):
    run = footprint(custom(*resource))
    steady, *others = (run.json["scenarios"][name] for name in ("steady", "rollout", "autoscale"))
    found = steady["pods"], steady["cpu"], steady["memory"] / MI, *(one["pods"] for one in others)
    assert (run.code, found) == (0, figures)


FACTORS = (
    "kubernetes.taskmanager.cpu.limit-factor: '1.5', kubernetes.jobmanager.memory.limit-factor: 2"
)


@pytest.mark.parametrize(
    ("resource", "name", "limit"),
    [
        ((SPARK, "SparkApplication", "driver: {memoryLimit: 2g}"), "memory", (2048 + 1408) * MI),
        *(
            (
                (
                    FLINK,
                    "FlinkDeployment",
                    f"{MANAGERS}, mode: standalone, flinkConfiguration: {{{FACTORS}}}",
                ),
                *row,
            )
            for row in (("cpu", 1000 + 3000), ("memory", 8192 * MI))
        ),
    ],
)
def test_limits_above_the_requests_count_against_a_quota(resource, name, limit):
    def code(amount):
        hard = {f"limits.{name}": f"{amount}m" if name == "cpu" else str(amount)}
        quota = api_object("v1", "ResourceQuota", "q", spec={"hard": hard})
        return fit([custom(*resource), quota], "cpu=64,memory=64Gi").code

    assert (code(limit), code(limit - 1)) == (0, 1)


def test_a_machine_requests_its_guest_and_overhead():
    domain = "domain: {cpu: {cores: 8, sockets: 2}, memory: {guest: 64Gi}}"
    steady = footprint(custom(VIRT, "VirtualMachineInstance", domain)).json["scenarios"]["steady"]
    # Page tables, processes, 16 vCPUs and graphics; then the console's log.
    overhead = (128 + 228 + 16 * 8 + 32) * MI + 35 * 10**6
    assert (steady["cpu"], steady["memory"]) == (1600 + 5, 65536 * MI + overhead)


@pytest.mark.parametrize(
    "resource",
    [
        (FLINK, "FlinkDeployment", MANAGERS),
        (VIRT, "VirtualMachine", "running: true, instancetype: {name: large}"),
        (OTEL, "OpenTelemetryCollector", "mode: sidecar"),
        *(
            ("a.io/v1", "Thing", spec)
            for spec in (
                "worker: {cpu: 2}",
                "memory: {guest: 64Gi}",
                "memoryMB: 512",
                "nodes: [{vCPUs: 4}]",
                "heap_size: 4g",
                "env: [{name: CPU_LIMIT, value: '2'}]",
                "javaOpts: [-Xmx4g]",
                "conf: {spark.driver.memory: 2g}",
            )
        ),
    ],
)
def test_what_cannot_be_counted_does_not_pass(resource):
    assert footprint(custom(*resource)).code == 3


@pytest.mark.parametrize(
    "spec", ["targetCPUUtilization: 80", "memory: {enabled: true}", "params: 3, size: 1Gi"]
)
def test_what_is_no_size_passes(spec):
    assert footprint(custom("a.io/v1", "Thing", spec)).code == 0


@pytest.mark.parametrize(
    ("resource", "phrase"),
    [
        ((SPARK, "SparkApplication", "driver: {memory: lots}"), "driver.memory: 'lots'"),
        ((RAY, "RayCluster", "workerGroupSpecs: 3"), "workerGroupSpecs: expected a list"),
    ],
)
def test_a_wrong_value_names_its_field(resource, phrase):
    footprint(custom(*resource)).assert_refused("release.json", "/default/x", phrase)


def beside_operator(resource, **fields):
    operator = deployment("operator", {"containers": [container(**fields)]})
    Path("all.yaml").write_text(yaml.safe_dump_all([operator, resource]))
    steady = kuberoom_json("footprint", "all.yaml").json["scenarios"]["steady"]
    return steady["cpu"], steady["memory"] / MI


def test_an_operator_in_source_sets_the_defaults():
    flags = [
        "--config-reloader-cpu-request=0",
        "--config-reloader-cpu-limit",
        "0",
        "--config-reloader-memory=1Gi",
    ]
    assert beside_operator(custom(PROMETHEUS, "Prometheus"), args=flags) == (0, 1024)
    kibana = custom("kibana.k8s.elastic.co/v1", "Kibana")
    assert beside_operator(kibana, image="example.test/eck-operator:3.3.1") == (0, 1024)
    assert beside_operator(kibana, image="example.test/eck-operator:3.4.0") == (0, 2048)


@pytest.mark.parametrize(
    "resource",
    [
        (STRIMZI, "Kafka", f"kafka: {{replicas: 2, rack: {{topologyKey: {ZONE}}}}}"),
        (STRIMZI, "KafkaConnect", f"rack: {{topologyKey: {ZONE}}}"),
        (ELASTIC, "Elasticsearch", "nodeSets: [{name: a, count: 2, zoneAwareness: {}}]"),
    ],
)
def test_a_rack_or_zone_needs_a_node_with_its_label(resource):
    def code(labels):
        cluster = save("cluster.json", node("a", labels=labels))
        return kuberoom_json("fit", save("r.json", custom(*resource)), "--cluster", cluster).code

    assert (code({}), code({ZONE: "z1"})) == (1, 0)


def test_a_rollouts_anti_affinity_needs_a_second_node_only_in_an_upgrade():
    apart = "antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}"
    template = TEMPLATE.replace("{spec:", "{metadata: {labels: {app: x}}, spec:")
    rollout = custom(ARGO, "Rollout", f"strategy: {{blueGreen: {{{apart}}}}}, {template}")
    alone = fit([rollout], "cpu=8,memory=1Gi")
    assert (alone.code, alone.json["scenarios"]["steady"]["verdict"]) == (1, "pass")
    assert fit([rollout], "cpu=8,memory=1Gi,count=2").code == 0
