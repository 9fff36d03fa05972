"""Sidecars that labels and annotations ask for."""

import pytest

from tests.analysis.footprint.helpers import footprint
from tests.support.command import kuberoom_json, settings
from tests.support.objects import (
    MI,
    api_object,
    container,
    deployment,
    node,
    owned_by,
    pod,
    pod_spec,
    save,
)

ISTIO, VAULT = "sidecar.istio.io/", "vault.hashicorp.com/agent-"
ASKS = {f"{ISTIO}inject": "true"}


def web(labels=(), annotations=(), name="web", **spec):
    made = deployment(name, pod_spec("100m", "100Mi", **spec))
    metadata = made["spec"]["template"]["metadata"]
    metadata |= {"labels": metadata["labels"] | dict(labels), "annotations": dict(annotations)}
    return made


def namespace(**metadata):
    return api_object("v1", "Namespace", "default", metadata=metadata)


INIT = {"initContainers": [container("1", name="init")]}
LINKERD = {"linkerd.io/inject": "enabled", "config.linkerd.io/proxy-cpu-request": "200m"}
DAPR = {"dapr.io/enabled": "true", "dapr.io/sidecar-cpu-request": "300m"}
MESHED = namespace(labels={"istio-injection": "enabled"})
# The objects; the millicores and Mi that are added; and whether that is assumed.
CASES = {
    "Istio by label": ([web(ASKS)], 100, 128, True),
    "Istio by namespace": ([web(), MESHED], 100, 128, True),
    "Istio by revision": ([web(), namespace(labels={"istio.io/rev": "a"})], 100, 128, True),
    "a limit replaces Istio's defaults": (
        [web(ASKS, {f"{ISTIO}proxyCPULimit": "1"})],
        1000,
        0,
        False,
    ),
    "Istio declined": ([web((), {f"{ISTIO}inject": "false"}), MESHED], 0, 0, False),
    "Istio disabled": ([web(ASKS), namespace(labels={"istio-injection": "disabled"})], 0, 0, False),
    "an annotation does not call Istio": ([web((), ASKS), namespace()], 0, 0, False),
    "the host's network": ([web(ASKS, hostNetwork=True)], 0, 0, False),
    "Linkerd inherits from the namespace": (
        [
            web((), {"config.linkerd.io/proxy-cpu-request": "0.2"}),
            namespace(
                annotations={
                    "linkerd.io/inject": "enabled",
                    "config.linkerd.io/proxy-memory-request": "20Mi",
                }
            ),
        ],
        *(200, 20, False),
    ),
    "only false declines Istio": ([web({f"{ISTIO}inject": "no"}), MESHED], 100, 128, True),
    "Linkerd runs beside an init container": ([web((), LINKERD, **INIT)], 1100, 0, True),
    "Linkerd as an ordinary container": (
        [
            web(
                (),
                LINKERD | {"config.beta.linkerd.io/proxy-enable-native-sidecar": "false"},
                **INIT,
            )
        ],
        *(900, 0, True),
    ),
    "Linkerd's webhook is off in the namespace": (
        [web((), LINKERD), namespace(labels={"config.linkerd.io/admission-webhooks": "disabled"})],
        *(0, 0, False),
    ),
    "Vault": ([web((), {f"{VAULT}inject": "true"})], 250, 64, True),
    "Vault only at the start": (
        [web((), {f"{VAULT}inject": "true", f"{VAULT}pre-populate-only": "true"})],
        *(150, 0, True),
    ),
    "Dapr": ([web((), DAPR)], 300, 0, True),
    "Dapr starts after an init container": ([web((), DAPR, **INIT)], 900, 0, True),
    "Dapr as a native sidecar": (
        [web((), DAPR | {"dapr.io/enable-native-sidecar": "true"}, **INIT)],
        *(1200, 0, True),
    ),
}


@pytest.mark.parametrize(("objects", "cpu", "memory", "assumed"), CASES.values(), ids=CASES)
def test_a_sidecar_is_counted(objects, cpu, memory, assumed):
    run = footprint(*objects)
    steady = run.json["scenarios"]["steady"]
    assert (run.code, steady["cpu"] - 100, steady["memory"] / MI - 100) == (0, cpu, memory)
    assert ("assumed-sidecar" in run.codes) == assumed


@pytest.mark.parametrize(
    ("text", "cpu"),
    [
        ("footprint.injectors = []", 100),
        ('[[footprint.sidecar]]\nname = "istio-proxy"\nrequests = { cpu = "7m" }', 107),
    ],
)
def test_settings_turn_it_off_or_size_it(text, cpu):
    settings(text)
    assert footprint(web(ASKS)).json["scenarios"]["steady"]["cpu"] == cpu


def test_linkerd_requests_ephemeral_storage():
    asked = LINKERD | {"config.linkerd.io/proxy-ephemeral-storage-request": "50Mi"}
    assert footprint(web((), asked)).json["scenarios"]["steady"]["ephemeral-storage"] == 50 * MI


def test_a_size_that_is_no_quantity_is_an_error():
    run = footprint(web(ASKS, {f"{ISTIO}proxyMemory": "1GB"}))
    run.assert_refused("Deployment/default/web", "annotations", "1GB")


@pytest.mark.parametrize("installed", ["web", "neighbour"])
def test_running_pods_show_its_size_and_it_counts_once(installed):
    containers = [container("100m", "100Mi"), container("10m", name="istio-proxy")]
    owner = owned_by("Deployment", installed)
    running = pod("p", {"containers": containers}, node="a", labels={"app": installed}, **owner)
    source = web(ASKS)
    source["spec"]["replicas"] = 3 if installed == "web" else 2

    def code(cpu):
        cluster = save("c.json", node("a", cpu), web(ASKS, name=installed), running)
        flags = "--cluster", cluster, "--scenario", "steady"
        return kuberoom_json("fit", save("s.json", source), *flags).code

    assert (code("330m"), code("329m")) == (0, 1)
