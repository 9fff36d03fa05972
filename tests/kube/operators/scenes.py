"""Operators' resources, written in YAML's flow style."""

import yaml

from tests.support.command import kuberoom_json
from tests.support.objects import (
    api_object,
    save,
)

PROMETHEUS, ARGO, STRIMZI = (
    "monitoring.coreos.com/v1",
    "argoproj.io/v1alpha1",
    "kafka.strimzi.io/v1",
)
POSTGRES, ELASTIC = "postgresql.cnpg.io/v1", "elasticsearch.k8s.elastic.co/v1"
ONE_CPU = "resources: {requests: {cpu: 1}}"
TEMPLATE = f"template: {{spec: {{containers: [{{name: app, {ONE_CPU}}}]}}}}"


def custom(api_version, kind, spec="", name="x", **metadata):
    return api_object(api_version, kind, name, None, metadata, spec=yaml.safe_load(f"{{{spec}}}"))


def fit(objects, size):
    return kuberoom_json("fit", save("release.json", *objects), "--node", size)


def pool(spec, name="x"):
    return custom(STRIMZI, "KafkaNodePool", spec, name, labels={"strimzi.io/cluster": "x"})
