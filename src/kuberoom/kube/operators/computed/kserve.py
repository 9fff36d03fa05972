"""KServe: the predictor, transformer and explainer of an InferenceService."""

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, Unknowable, merged
from kuberoom.kube.operators.computed.reading import (
    count,
    find,
    is_true,
    only,
    table,
    tables,
    with_container,
)

_MODELS = (
    *("model", "sklearn", "xgboost", "tensorflow", "pytorch", "triton", "onnx"),
    *("huggingface", "pmml", "lightgbm", "paddle", "art"),
)
_DEFAULT = {"cpu": "1", "memory": "2Gi"}
_HELPER = {"requests": {"cpu": "100m", "memory": "100Mi"}, "limits": {"cpu": "1", "memory": "1Gi"}}
_QUEUE_PROXY = {"name": "queue-proxy", "resources": {"requests": {"cpu": "25m"}}}


def inference_service(body: Plain, catalog: Catalog) -> Plain:
    """It is `serverless`, on Knative, unless its annotation says otherwise."""
    spec, annotations = table(body, "spec"), table(body, "metadata.annotations")
    mode = annotations.get("serving.kserve.io/deploymentMode")
    if mode == "ModelMesh":
        raise Unknowable("ModelMesh serves it from pods that models share")
    if table(spec, "predictor.workerSpec"):
        raise Unknowable("a predictor on several nodes is not modelled")
    serverless = mode not in ("RawDeployment", "Standard")
    names = [name for name in ("predictor", "transformer", "explainer") if spec.get(name)]
    if is_true(annotations.get("serving.kserve.io/stop")):
        names = []
    parts = [_component(name, table(spec, name), serverless, catalog) for name in names]
    return {"parts": parts, "serverless": serverless}


def _component(name: str, spec: Plain, serverless: bool, catalog: Catalog) -> Plain:
    containers = tables(spec, "containers")
    model = next((table(spec, field) for field in _MODELS if spec.get(field) is not None), None)
    main = model if model is not None else containers.pop(0) if containers else {}
    resources = merged(_of_runtime(main.get("runtime"), catalog), table(main, "resources"))
    requests, limits = table(resources, "requests"), table(resources, "limits")
    # A stated request above the default limit means that the installation has other defaults.
    limits = {k: v for k, v in _DEFAULT.items() if k not in requests} | limits
    sizes = {"requests": _DEFAULT | requests, "limits": limits}
    containers = [{"name": "kserve-container", "resources": sizes}, *containers]
    if spec.get("logger") is not None or spec.get("batcher") is not None:
        containers.append({"name": "agent", "resources": _HELPER})
    pod = {k: v for k, v in spec.items() if k != "resources"}
    pod["containers"] = containers + [_QUEUE_PROXY] * serverless
    template: Plain = {"metadata": only(spec, "labels", "annotations"), "spec": pod}
    if (uri := main.get("storageUri")) and not str(uri).startswith(("pvc:", "oci:")):
        fetcher = {"name": "storage-initializer", "resources": _HELPER}
        template = with_container(template, fetcher, "initContainers")
    least, most = count(spec, "minReplicas", 1), count(spec, "maxReplicas", 0)
    if not serverless:
        least = max(least, 1)
        most = max(most, least)
    return {"name": name, "replicas": least, "max": most, "template": template}


def _of_runtime(name: object, catalog: Catalog) -> Plain:
    runtime = find(catalog, name, "ServingRuntime", "ClusterServingRuntime") or {}
    containers = tables(table(runtime, "spec"), "containers")
    return next(
        (table(c, "resources") for c in containers if c.get("name") == "kserve-container"), {}
    )
