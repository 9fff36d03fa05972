"""The Kubeflow Spark Operator: a driver and its executors."""

import re
from typing import Any

from kuberoom.errors import InputError
from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, as_count, merged
from kuberoom.kube.operators.computed.reading import (
    first,
    is_true,
    jvm_mebibytes,
    only,
    table,
    tables,
    with_container,
)
from kuberoom.quantity import MI

_POD_FIELDS = (
    *("affinity", "tolerations", "nodeSelector", "priorityClassName"),
    *("schedulerName", "hostNetwork", "initContainers"),
)


def application(body: Plain, _: Catalog) -> Plain:
    outer = table(body, "spec")
    spec = table(outer, "template") if body["kind"] == "ScheduledSparkApplication" else outer
    ended = table(body, "status.applicationState").get("state") in ("COMPLETED", "FAILED")
    if outer.get("suspend") or ended:
        return {"parts": []}
    conf, dynamic = table(spec, "sparkConf"), table(spec, "dynamicAllocation")
    # The operator passes on none of a block that is not enabled.
    dynamic = dynamic if dynamic.get("enabled") else {}

    def setting(name: str) -> Any:
        return first(dynamic.get(name), conf.get(f"spark.dynamicAllocation.{name}"))

    stated = first(table(spec, "executor").get("instances"), conf.get("spark.executor.instances"))
    executors: Plain = {"replicas": first(stated, 1)}
    if is_true(setting("enabled")):
        starts = stated, setting("minExecutors"), setting("initialExecutors")
        replicas = max(as_count(start or 0, "executor.instances") for start in starts)
        executors = {"replicas": replicas, "max": setting("maxExecutors") or 0}
    return {"parts": [_part(spec, "driver") | {"replicas": 1}, _part(spec, "executor") | executors]}


def _part(spec: Plain, role: str) -> Plain:
    own, conf = table(spec, role), table(spec, "sparkConf")
    cores = own.get("cores"), conf.get(f"spark.{role}.cores"), 1
    cpu = first(own.get("coreRequest"), conf.get(f"spark.kubernetes.{role}.request.cores"), *cores)
    memory = f"{_mebibytes(spec, role)}Mi"
    limits: Plain = {"memory": memory}
    if limit := own.get("memoryLimit"):
        limits["memory"] = f"{jvm_mebibytes(limit, f'{role}.memoryLimit', bare_unit=1)}Mi"
    if limit := first(own.get("coreLimit"), conf.get(f"spark.kubernetes.{role}.limit.cores")):
        limits["cpu"] = limit
    if gpu := table(own, "gpu"):
        limits[str(gpu.get("name"))] = gpu.get("quantity")
    pod = only(spec, "nodeSelector") | only(own, *_POD_FIELDS)
    if scheduler := spec.get("batchScheduler"):
        pod["schedulerName"] = scheduler
    added = {
        "metadata": only(own, "labels", "annotations"),
        "spec": pod | {"containers": tables(own, "sidecars")},
    }
    main = {
        "name": f"spark-kubernetes-{role}",
        "resources": {"requests": {"cpu": cpu, "memory": memory}, "limits": limits},
    }
    return {"name": role, "template": with_container(merged(table(own, "template"), added), main)}


def _mebibytes(spec: Plain, role: str) -> int:
    """The heap, its overhead, and for an executor what Python and off-heap storage take."""
    own, conf = table(spec, role), table(spec, "sparkConf")

    def size(field: str, *otherwise: object) -> int:
        stated = first(own.get(field), conf.get(f"spark.{role}.{field}"), *otherwise)
        return jvm_mebibytes(stated, f"{role}.{field}", bare_unit=MI)

    factor = first(
        conf.get(f"spark.{role}.memoryOverheadFactor"),
        spec.get("memoryOverheadFactor"),
        conf.get("spark.kubernetes.memoryOverheadFactor"),
        0.4 if spec.get("type") in ("Python", "R") else 0.1,
    )
    if not re.fullmatch(r"[0-9]{0,3}\.?[0-9]+", str(factor)):
        raise InputError(f"memoryOverheadFactor: {factor!r} is not a number")
    heap, least = size("memory", "1g"), size("minMemoryOverhead", "384m")
    total = heap + size("memoryOverhead", max(int(heap * float(factor)), least))
    if role == "executor" and spec.get("type") == "Python":
        total += size("pyspark.memory", 0)
    if role == "executor" and is_true(conf.get("spark.memory.offHeap.enabled")):
        field = "spark.memory.offHeap.size"
        total += jvm_mebibytes(conf.get(field, 0), field, bare_unit=1)
    return total
