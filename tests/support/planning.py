"""Workloads to plan for, and a plan's pools as the flags of `fit`."""

import csv

from tests.support.objects import HOSTNAME, api_object, save


def service(name, replicas, cpu, memory, *, apart=False, kind="Deployment", **spec):
    labels = {"app": name}
    if apart:
        term = {"labelSelector": {"matchLabels": labels}, "topologyKey": HOSTNAME}
        spec["affinity"] = {
            "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
        }
    requests = {"cpu": cpu, "memory": memory, **spec.pop("requests", {})}
    limits = {key: value for key, value in requests.items() if "/" in key}
    resources = {"requests": requests, "limits": limits}
    spec["containers"] = [{"name": "app", "image": "app", "resources": resources}]
    template = {"metadata": {"labels": labels}, "spec": spec}
    stated = {"selector": {"matchLabels": labels}, "template": template}
    stated |= {} if kind == "DaemonSet" else {"replicas": replicas}
    return api_object("apps/v1", kind, name, "default", spec=stated)


def manifests_of(table, path):
    """From a CSV of name, replicas, cpu_millicores, memory_bytes and one_per_node."""
    with table.open(encoding="utf-8") as rows:
        services = [
            service(
                f"w{number}",
                int(row["replicas"]),
                f"{row['cpu_millicores']}m",
                row["memory_bytes"],
                apart=row["one_per_node"] == "1",
            )
            for number, row in enumerate(csv.DictReader(rows))
        ]
    return save(path, *services)


def node_sizes(pools):
    """Of the pools in a plan's JSON."""
    sizes = []
    for pool in (pool for pool in pools if pool["count"]):
        amounts = {**pool["allocatable"], "cpu": f"{pool['allocatable']['cpu']}m"}
        parts = [f"{name}={amount}" for name, amount in amounts.items()]
        parts += [f"count={pool['count']}", f"arch={pool['arch']}"]
        parts += [f"zone={pool['zone']}"] if pool["zone"] else []
        parts += [f"label:{key}={value}" for key, value in pool["labels"].items()]
        sizes.append(",".join([*parts, *(f"taint:{taint}" for taint in pool["taints"])]))
    return sizes
