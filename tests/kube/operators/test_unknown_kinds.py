"""Resources that have no rule, and whether they may make pods."""

import pytest

from tests.analysis.footprint.helpers import HELM_RELEASE, footprint, knative_service, workloads
from tests.kube.operators.scenes import (
    ARGO,
    ELASTIC,
    ONE_CPU,
    PROMETHEUS,
    STRIMZI,
    TEMPLATE,
    custom,
    pool,
)
from tests.support.command import kuberoom, settings
from tests.support.objects import (
    deployment,
    pod_spec,
    save,
)

UNCOUNTED = {
    "replicas further down": custom("a.example.com/v1", "Cache", "pools: [{replicas: 3}]"),
    "a size with no requests": custom("a.example.com/v1", "Stream", "resources: {memory: 1Gi}"),
    "ECK's autoscaler": custom("autoscaling.k8s.elastic.co/v1alpha1", "ElasticsearchAutoscaler"),
    "a HelmRelease": HELM_RELEASE,
    "an Application": custom(ARGO, "Application", "source: {path: web}"),
    "a Flux Kustomization": custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization"),
    "a pod template": custom("a.io/v1", "Thing", "template: {spec: {containers: [{name: a}]}}"),
    "a template with no containers": custom("a.io/v1", "Thing", "podTemplate: {spec: {}}"),
    "requests in a list": custom("a.io/v1", "Thing", f"groups: [{{{ONE_CPU}}}]"),
    "limits alone": custom("a.io/v1", "Thing", "resources: {limits: {nvidia.com/gpu: 1}}"),
    "replicas": custom("a.io/v1", "Thing", "replicas: 3"),
    "a misspelt kind": custom("apps/v1", "Deploymnet", TEMPLATE),
    "a built-in name in another group": custom("batch.volcano.sh/v1", "Job", TEMPLATE),
    "a known name in another group": custom("a.io/v1", "Cluster", ONE_CPU),
    "a workloadRef to nothing": custom(ARGO, "Rollout", "workloadRef: {kind: Deployment, name: d}"),
    "a Kafka without its pools": custom(STRIMZI, "Kafka", "kafka: {}"),
    "a pool without its Kafka": pool("replicas: 3"),
    "a node set without a count": custom(ELASTIC, "Elasticsearch", "nodeSets: [{name: a}]"),
    "no node sets": custom(ELASTIC, "Elasticsearch"),
}


@pytest.mark.parametrize("resource", UNCOUNTED.values(), ids=UNCOUNTED)
def test_what_probably_makes_pods_turns_a_pass_into_unknown_until_ignored(resource):
    web = deployment("web", pod_spec("1", "1Gi"))
    run = footprint(web, resource)
    assert (run.code, run.json["lowerBound"]) == (3, True)
    assert run.json["scenarios"]["steady"]["cpu"] == 1000
    assert "lower bound" in " ".join(kuberoom("footprint", "release.json").out.split()[:30])
    pattern = run.finding("uncounted-pods")["remedy"].split('"')[1]
    settings(f'footprint.ignore = ["{pattern}"]')
    assert footprint(web, resource).code == 0


def test_what_makes_no_pods_does_not():
    solver = f"acme: {{solvers: [{{http01: {{ingress: {{podTemplate: {{{ONE_CPU}}}}}}}}}]}}"
    run = footprint(
        custom("cert-manager.io/v1", "Certificate", "dnsNames: [a]"),
        custom("cert-manager.io/v1", "ClusterIssuer", solver),
        custom(PROMETHEUS, "ServiceMonitor", "endpoints: [{port: web}]"),
        custom(STRIMZI, "KafkaTopic", "replicas: 3"),
        custom("kyverno.io/v1", "ClusterPolicy", f"rules: [{{{TEMPLATE}}}]"),
        custom("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "maxAllowed: {cpu: 1}"),
        custom("a.io/v1", "Volume", "resources: {requests: {storage: 1Gi}}"),
        custom("a.io/v1", "RateLimit", "limits: {perSecond: 5}"),
        custom(ARGO, "AppProject"),
    )
    assert (run.code, run.codes, workloads(run.json)) == (0, [], {})


@pytest.mark.parametrize(
    ("resource", "flags", "code"),
    [
        (HELM_RELEASE, [], 3),
        (custom(PROMETHEUS, "Prometheus"), [], 0),
        (knative_service(), [], 0),
        (knative_service(), ["--scenario", "autoscale"], 3),
    ],
)
def test_fit_is_definite_unless_something_shows_hidden_pods(resource, flags, code):
    source = save("source.json", deployment("web", pod_spec("1", "1Gi")), resource)
    assert kuberoom("fit", source, "--node", "cpu=16,memory=64Gi,count=3", *flags).code == code
