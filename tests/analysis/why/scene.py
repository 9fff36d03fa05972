"""Four nodes, and one pod for each reason that the scheduler has to leave a pod Pending."""

from tests.support.objects import container, pod_spec

GPU, HOST, ZONE = "nvidia.com/gpu", "kubernetes.io/hostname", "topology.kubernetes.io/zone"
SIZE = {"cpu": "4", "memory": "16Gi"}
# By name: allocatable, labels, taints.
NODES = {
    "a": (SIZE, {"pool": "main", ZONE: "z1"}, []),
    "b": (SIZE, {"pool": "main", ZONE: "z1"}, []),
    "gpu": (
        SIZE | {GPU: "1"},
        {"pool": "gpu", ZONE: "z2"},
        [{"key": GPU, "value": "present", "effect": "NoSchedule"}],
    ),
    "master": (SIZE, {ZONE: "z1"}, [{"key": "control-plane", "effect": "NoSchedule"}]),
}


def with_port(cpu):
    return {"containers": [container(cpu, ports=[{"containerPort": 80, "hostPort": 80}])]}


def wanting(device):
    return {"containers": [container("100m", requests={device: "1"}, limits={device: "1"})]}


def required(kind, app):
    term = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": app}}}
    return pod_spec(affinity={kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}})


def node_affinity(*terms):
    listed = [
        {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}
        for key, value in terms
    ]
    wanted = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": listed}}
    return pod_spec(affinity={"nodeAffinity": wanted})


# They have the label app=web, and leave 1 CPU on a and 1500m on b.
RUNNING = {"a": with_port("3"), "b": with_port("2500m")}
SPREAD = {
    "maxSkew": 1,
    "topologyKey": ZONE,
    "whenUnsatisfiable": "DoNotSchedule",
    "labelSelector": {"matchLabels": {"app": "web"}},
}
# By name: the spec, the rule that decides, and the first fix.
PENDING = {
    "cpu": (pod_spec("2"), "insufficient", "Lower the pod's CPU request from 2 to 1500m."),
    "huge": (
        pod_spec(memory="64Gi"),
        "node-too-small",
        "Lower the pod's memory request from 64Gi to 16Gi.",
    ),
    "gpu": (
        wanting(GPU),
        "taint",
        'Add the toleration {key: nvidia.com/gpu, value: "present", effect: NoSchedule}.',
    ),
    "fpga": (
        wanting("example.com/fpga"),
        "node-too-small",
        "Add 1 node like b, but with 1 example.com/fpga allocatable.",
    ),
    "value": (
        pod_spec(nodeSelector={"pool": "mian"}),
        "node-selector",
        "Change pool=mian to pool=main in its nodeSelector.",
    ),
    "key": (
        node_affinity(("disk", "ssd"), ("zone", "z1")),
        "node-selector",
        f"Change zone=z1 to {ZONE}=z1 in its node affinity.",
    ),
    "both": (
        pod_spec(nodeSelector={"pool": "GPU"}),
        "node-selector",
        "Change pool=GPU to pool=gpu in its nodeSelector, and add the toleration "
        '{key: nvidia.com/gpu, value: "present", effect: NoSchedule}.',
    ),
    "port": (with_port("100m"), "host-port", "Give up hostPort 80."),
    "apart": (
        required("podAntiAffinity", "web"),
        "pod-anti-affinity",
        f"Make its pod anti-affinity on {HOST} preferred instead of required.",
    ),
    "beside": (
        required("podAffinity", "absent"),
        "pod-affinity",
        f"Make its pod affinity on {HOST} preferred instead of required.",
    ),
    "spread": (
        pod_spec(topologySpreadConstraints=[SPREAD]),
        "topology-spread",
        f"Set whenUnsatisfiable: ScheduleAnyway in its topology spread on {ZONE}.",
    ),
    "claim": (
        pod_spec(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "absent"}}]),
        "volume",
        "Create the claim, or correct claimName.",
    ),
}
