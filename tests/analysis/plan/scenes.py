"""A short price list, and small clusters and sources to plan for."""

from pathlib import Path

from tests.support.command import kuberoom
from tests.support.objects import (
    controller,
    disruption_budget,
    node,
    owned_by,
    pod,
    pod_spec,
    save,
)

PRICES = """type,cpu,memory_mib,gpus,arch,max_pods,price_hour,spot_price_hour,\
allocatable_cpu,allocatable_memory
small,2,8192,0,amd64,20,0.12,0.04,2,8Gi
medium,4,16384,0,amd64,20,0.2,0.08,4,16Gi
large,8,32768,0,amd64,20,0.39,0.15,8,32Gi
arm,4,16384,0,arm64,20,0.15,0.07,4,16Gi
gpu,4,16384,1,amd64,20,1,,4,16Gi
"""
STEADY = ("--scenario", "steady")
TYPE, ZONE = "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone"


def plan(*flags, prices=PRICES, style=("-o", "json")):
    Path("prices.csv").write_text(prices or "")
    return kuberoom("plan", *flags, *(["--prices", "prices.csv"] if prices else []), *style)


def source(*objects):
    return save("source.json", *objects)


def bought(run):
    return {pool["type"]: pool["count"] for pool in run.json["pools"] if pool["count"]}


def running(name, hosts, cpu="1", kind="StatefulSet", **fields):
    spec = pod_spec(cpu, "1Gi", **fields)
    owner = {"labels": {"app": name}, **owned_by(kind, name)}
    pods = [pod(f"{name}-{n}", spec, node=host, **owner) for n, host in enumerate(hosts)]
    return [controller(kind, name, spec, replicas=len(hosts)), *pods]


def cluster(*objects):
    return "--cluster", save("cluster.json", *objects, disruption_budget("none", maxUnavailable=1))


def large(name, labels=None, **spec):
    return node(name, "8", "32Gi", labels={TYPE: "large", **(labels or {})}, **spec)
