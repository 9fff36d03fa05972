"""Short ways to put a release and a cluster to `fit`."""

from tests.support.command import kuberoom_json
from tests.support.objects import HOSTNAME, controller, owned_by, pod, pod_spec, save


def fit(source, cluster, *scenarios, flags=()):
    """`cluster` is a `--node` size or a list of objects."""
    where = (
        ["--node", cluster] if isinstance(cluster, str) else ["--cluster", save("c.json", *cluster)]
    )
    chosen = (f"--scenario={name}" for name in scenarios)
    return kuberoom_json(
        "fit", *([save("s.json", *source)] if source else []), *where, *chosen, *flags
    )


def verdict(source, cluster, scenario="steady"):
    return fit(source, cluster, scenario).json["scenarios"][scenario]["verdict"]


def remedies(result, scenario):
    return {r["kind"]: r["changes"] for r in result.json["scenarios"][scenario]["remedies"]}


def filler(node_name, cpu=None, memory=None, name=None, **fields):
    return pod(name or f"on-{node_name}-x", pod_spec(cpu, memory, **fields), node=node_name)


def running(name, spec, nodes, kind="Deployment", **fields):
    """A controller with one pod on each of these nodes."""
    count = {} if kind == "DaemonSet" else {"replicas": len(nodes)}
    owner, labels = owned_by(kind, name), {"app": name}
    if kind == "Deployment":
        owner, labels = owned_by("ReplicaSet", f"{name}-1"), labels | {"pod-template-hash": "1"}
    pods = (pod(f"{name}-{n}", spec, node=at, labels=labels, **owner) for n, at in enumerate(nodes))
    return [controller(kind, name, spec, **count, **fields), *pods]


def _required(sort, app, key, **fields):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}, **fields}
    return {sort: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def away_from(app, key=HOSTNAME, **fields):
    return _required("podAntiAffinity", app, key, **fields)


def next_to(app, key=HOSTNAME):
    return _required("podAffinity", app, key)


def on_nodes(*expressions):
    terms = {"nodeSelectorTerms": [{"matchExpressions": list(expressions)}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def spread(app, key, **fields):
    rule = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", **fields}
    return [rule | {"labelSelector": {"matchLabels": {"app": app}}}]


def paced(surge, unavailable):
    return {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}


def notes(result):
    """The findings by code, less those that every hand-written node and pod gets."""
    usual = {"no-requests", "nothing-reserved", "no-memory-threshold"}
    return {f["code"]: f for f in reversed(result.json["findings"]) if f["code"] not in usual}
