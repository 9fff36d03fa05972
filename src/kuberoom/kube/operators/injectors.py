"""The sidecars that Istio, Linkerd, Vault and Dapr add where labels and annotations ask."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from kuberoom.kube.operators.settings import Injector
from kuberoom.model.constraints import Labels
from kuberoom.model.pod import Role
from kuberoom.model.policies import Policies
from kuberoom.model.workload import Workload

Sizes = dict[tuple[str, str], str]
"""Quantities by "requests" or "limits", and resource."""

_PLACES = (("requests", "cpu"), ("requests", "memory"), ("limits", "cpu"), ("limits", "memory"))
_YES = {"1", "t", "y", "on", "yes", "true"}
_ISTIO_SKIPS = {"kube-system", "kube-public", "kube-node-lease", "local-path-storage"}
_LINKERD_SKIPS = {"kube-system", "cert-manager"}
# By precedence.
_LINKERD_NATIVE = [
    f"config{stage}.linkerd.io/proxy-enable-native-sidecar" for stage in ("", ".beta", ".alpha")
]


class Injected(NamedTuple):
    """It `is_assumed` where a request is a default, which an installation may change."""

    name: str
    role: Role
    sizes: Sizes
    is_assumed: bool


def _stated(annotations: Labels, prefix: str, *keys: str) -> Sizes:
    """`keys` are in the order of `_PLACES`."""
    pairs = zip(_PLACES, keys, strict=True)
    return {place: annotations[prefix + key] for place, key in pairs if prefix + key in annotations}


def _stated_by_name(annotations: Labels, prefix: str, *resources: str) -> Sizes:
    """From keys that end like `cpu-request` and `memory-limit`."""
    return {
        (f"{side}s", resource): annotations[key]
        for side in ("request", "limit")
        for resource in resources
        if (key := f"{prefix}{resource}-{side}") in annotations
    }


def _states_requests(sizes: Sizes) -> bool:
    return all(place in sizes for place in _PLACES[:2])


def _istio(workload: Workload, policies: Policies) -> Iterator[Injected]:
    """Only a label reaches the webhook. Where the Namespace is not in view, annotations tell."""
    annotations, labels = workload.pod_annotations, workload.pod_labels
    name = workload.key.namespace
    space, key = policies.namespace_labels.get(name), "sidecar.istio.io/inject"
    wish = labels.get(key, annotations.get(key, ""))
    keys = "proxyCPU", "proxyMemory", "proxyCPULimit", "proxyMemoryLimit"
    stated = _stated(annotations, "sidecar.istio.io/", *keys)
    if space and "istio-injection" in space:
        asked = space["istio-injection"] == "enabled"
    else:
        asked = labels.get(key) == "true" or "istio.io/rev" in {*labels, *(space or ())}
        asked = asked or (space is None and bool(wish or stated))
    is_skipped = name in _ISTIO_SKIPS or workload.pod.constraints.host_network
    if asked and wish != "false" and not is_skipped:
        # One annotation replaces all four defaults.
        sizes = stated or dict(zip(_PLACES, ("100m", "128Mi", "2", "1Gi"), strict=True))
        is_plain = annotations.get("sidecar.istio.io/nativeSidecar") == "false"
        yield Injected("istio-proxy", "app" if is_plain else "sidecar", sizes, not stated)


def _linkerd(workload: Workload, policies: Policies) -> Iterator[Injected]:
    name, prefix = workload.key.namespace, "config.linkerd.io/"
    annotations = {**policies.namespace_annotations.get(name, {}), **workload.pod_annotations}
    webhooks = policies.namespace_labels.get(name, {}).get(f"{prefix}admission-webhooks")
    if name in _LINKERD_SKIPS or webhooks == "disabled" or workload.pod.constraints.host_network:
        return
    if annotations.get("linkerd.io/inject") in {"enabled", "ingress"}:
        sizes = _stated_by_name(
            annotations, f"{prefix}proxy-", "cpu", "memory", "ephemeral-storage"
        )
        native = next((annotations[key] for key in _LINKERD_NATIVE if key in annotations), "")
        role: Role = "app" if native.lower() in {"0", "f", "false"} else "sidecar"
        yield Injected("linkerd-proxy", role, sizes, not _states_requests(sizes))


def _vault(workload: Workload, _: Policies) -> Iterator[Injected]:
    annotations, prefix = workload.pod_annotations, "vault.hashicorp.com/agent-"

    def is_on(key: str, default: str = "") -> bool:
        return annotations.get(prefix + key, default).lower() in _YES

    if is_on("inject"):
        keys = "requests-cpu", "requests-mem", "limits-cpu", "limits-mem"
        stated = _stated(annotations, prefix, *keys)
        sizes = dict(zip(_PLACES, ("250m", "64Mi", "500m", "128Mi"), strict=True)) | stated
        if is_on("pre-populate", "true"):
            yield Injected("vault-agent-init", "init", sizes, not _states_requests(stated))
        if not is_on("pre-populate-only"):
            yield Injected("vault-agent", "app", sizes, not _states_requests(stated))


def _dapr(workload: Workload, _: Policies) -> Iterator[Injected]:
    annotations = workload.pod_annotations
    if annotations.get("dapr.io/enabled", "").lower() in _YES:
        sizes = _stated_by_name(annotations, "dapr.io/sidecar-", "cpu", "memory")
        is_native = annotations.get("dapr.io/enable-native-sidecar", "").lower() in _YES
        yield Injected(
            "daprd", "sidecar" if is_native else "app", sizes, not _states_requests(sizes)
        )


INJECTORS: Mapping[Injector, Callable[[Workload, Policies], Iterator[Injected]]] = {
    "istio": _istio,
    "linkerd": _linkerd,
    "vault": _vault,
    "dapr": _dapr,
}
