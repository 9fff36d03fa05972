"""What the footprint tests share."""

from tests.support.command import kuberoom_json
from tests.support.objects import api_object, save
from tests.support.paths import ROOT

SHOP, SHOP_YAML = ROOT / "examples/shop", ROOT / "examples/shop.yaml"
HELM_RELEASE = api_object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "podinfo", spec={})


def footprint(*objects, flags=()):
    return kuberoom_json("footprint", save("release.json", *objects), *flags)


def workloads(result):
    return {f"{w['kind']}/{w['name']}": w for w in result["workloads"]}


def hook(phase):
    return {"annotations": {"helm.sh/hook": phase}}


def knative_service(cpu="100m", **annotations):
    marks = {f"autoscaling.knative.dev/{k.replace('_', '-')}": v for k, v in annotations.items()}
    containers = [{"image": "x", "resources": {"requests": {"cpu": cpu, "memory": "1Mi"}}}]
    template = {"metadata": {"annotations": marks}, "spec": {"containers": containers}}
    return api_object("serving.knative.dev/v1", "Service", "hello", spec={"template": template})
