"""`$computed`: what a rule needs of a resource, where that takes arithmetic or other objects."""

from collections.abc import Callable

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain
from kuberoom.kube.operators.computed import (
    elastic,
    flink,
    kserve,
    kubevirt,
    monitoring,
    ray,
    sets,
    spark,
)

BY_GROUP: dict[str, Callable[[Plain, Catalog], Plain]] = {
    "elasticsearch.k8s.elastic.co": elastic.elasticsearch,
    "flink.apache.org": flink.deployment,
    "jobset.x-k8s.io": sets.job_set,
    "kibana.k8s.elastic.co": elastic.kibana,
    "kubevirt.io": kubevirt.machines,
    "leaderworkerset.x-k8s.io": sets.leader_worker_set,
    "monitoring.coreos.com": monitoring.prometheus_operator,
    "operator.victoriametrics.com": monitoring.victoria_metrics,
    "pool.kubevirt.io": kubevirt.machines,
    "ray.io": ray.cluster,
    "serving.kserve.io": kserve.inference_service,
    "sparkoperator.k8s.io": spark.application,
}
