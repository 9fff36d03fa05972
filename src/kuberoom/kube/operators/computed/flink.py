"""The Flink Kubernetes Operator: the JobManagers and TaskManagers of a FlinkDeployment."""

import itertools
from typing import Any

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, Unknowable, flattened, merged
from kuberoom.kube.operators.computed.reading import (
    count,
    first,
    is_true,
    jvm_mebibytes,
    sides,
    table,
    tables,
    with_container,
)
from kuberoom.quantity import MI, divide_up, format_quantity, parse_amount, parse_nanos

_MERGE_BY_NAME = "kubernetes.operator.pod-template.merge-arrays-by-name"


def deployment(body: Plain, _: Catalog) -> Plain:
    """A native session starts TaskManagers `on_demand`, for jobs that come later."""
    spec = table(body, "spec")
    job, conf = table(spec, "job"), flattened(table(spec, "flinkConfiguration"))
    if job.get("state") == "suspended":
        return {"parts": []}
    slots = max(count(conf, "taskmanager.numberOfTaskSlots", 1), 1)
    managers = count(table(spec, "jobManager"), "replicas", 1)
    parts = [_part(spec, conf, "jobManager", 1) | {"replicas": managers}]
    if not job and spec.get("mode") != "standalone":
        return {"parts": parts, "on_demand": True}
    parallelism = count(job, "parallelism", 0) or count(conf, "parallelism.default", 1)
    needed = divide_up(parallelism, slots) if job else 1
    workers = count(table(spec, "taskManager"), "replicas", 0) or needed
    scales = any(k.endswith("job.autoscaler.enabled") and is_true(v) for k, v in conf.items())
    counts = {"replicas": workers, "max": 0 if scales else None}
    return {"parts": [*parts, _part(spec, conf, "taskManager", slots) | counts]}


def _part(spec: Plain, conf: Plain, role: str, default_cpu: int) -> Plain:
    own, by_name = table(spec, role), is_true(conf.get(_MERGE_BY_NAME))
    template = _overlaid(table(spec, "podTemplate"), table(own, "podTemplate"), by_name)
    main: Plain = {"name": "flink-main-container"}
    for container in tables(table(template, "spec"), "containers"):
        main = container if container.get("name") == main["name"] else main
    # The template keeps its other resources, such as GPUs.
    sizes = merged(table(main, "resources"), _resources(own, conf, role, default_cpu))
    return {"name": role.lower(), "template": with_container(template, main | {"resources": sizes})}


def _resources(own: Plain, conf: Plain, role: str, default_cpu: int) -> Plain:
    """Flink sets the requests of CPU and memory, and limits that are a factor of them."""
    requests, limits = sides(own)
    stated, name = limits | requests, role.lower()
    old = {} if stated else table(own, "resource")
    settings = (conf.get(f"kubernetes.{name}.cpu{end}") for end in (".amount", ""))
    cpu = first(stated.get("cpu"), old.get("cpu"), *settings, default_cpu)
    memory = first(stated.get("memory"), old.get("memory"), conf.get(f"{name}.memory.process.size"))
    if memory is None:
        raise Unknowable(f"it states no memory for its {role}")
    amounts = {
        "cpu": parse_amount("cpu", cpu),
        "memory": jvm_mebibytes(memory, f"{role}.resource.memory", bare_unit=1) * MI,
    }
    for resource, amount in amounts.items():
        over, under = conf.get(f"kubernetes.{name}.{resource}.limit-factor", 1), 1
        if resource in requests and resource in limits:
            over, under = limits[resource], requests[resource]
        limit = amount * parse_nanos(over) // (parse_nanos(under) or 1)
        requests[resource], limits[resource] = (
            format_quantity(resource, n) for n in (amount, limit)
        )
    if storage := old.get("ephemeralStorage"):
        limits["ephemeral-storage"] = storage
    return {"requests": requests, "limits": limits}


def _overlaid(base: Any, over: Any, by_name: bool) -> Any:
    """The operator merges lists by position, unless it is told to go by name."""
    if isinstance(base, dict) and isinstance(over, dict):
        return {key: _overlaid(base.get(key), over.get(key), by_name) for key in base | over}
    if not (isinstance(base, list) and isinstance(over, list)):
        return base if over is None else over
    if by_name and all(isinstance(item, dict) and "name" in item for item in base + over):
        base, over = ({str(item["name"]): item for item in side} for side in (base, over))
        return list(_overlaid(base, over, by_name).values())
    return [_overlaid(a, b, by_name) for a, b in itertools.zip_longest(base, over)]
