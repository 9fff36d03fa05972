import pytest

from tests.scenarios.scenes import fit, next_to, paced, remedies, running, verdict
from tests.support.apiserver import forbidding, serving
from tests.support.command import kuberoom_json
from tests.support.objects import (
    HOSTNAME,
    ZONE,
    api_object,
    autoscaler,
    controller,
    deployment,
    node,
    pod,
    pod_spec,
    save,
)
from tests.support.storage import (
    DISK,
    STORAGE,
    bound,
    claim,
    claim_spec,
    csi_driver,
    csi_node,
    database,
    mounting,
    storage_class,
    volume,
    web,
)

OLD_ZONE = "failure-domain.beta.kubernetes.io/zone"
NODES = [node("a", labels={ZONE: "east"}), node("b", labels={ZONE: "west"})]
FAST = storage_class()
BY_HAND = storage_class(provisioner="kubernetes.io/no-provisioner")
LOCAL = [BY_HAND, volume("one", on="a"), volume("two", "5Gi", on="b")]
IN_EAST = [{"matchLabelExpressions": [{"key": ZONE, "values": ["east"]}]}]
WEST = {"nodeSelector": {ZONE: "west"}}
IN_WEST = pod_spec("1", **WEST)
REPORTS = [FAST, csi_driver(storageCapacity=True)]
ONE_EACH = [FAST, csi_node("a", 1), csi_node("b", 1)]
ZONAL = [csi_node("a", keys=[ZONE]), csi_node("b", keys=[ZONE])]
RECREATE = {"type": "Recreate"}


def capacity(size, host="a", **fields):
    fields |= {"storageClassName": "fast", "nodeTopology": {"matchLabels": {HOSTNAME: host}}}
    return api_object(STORAGE, "CSIStorageCapacity", host, "kube-system", capacity=size, **fields)


def attachment(host, name):
    spec = {"attacher": DISK, "nodeName": host, "source": {"persistentVolumeName": name}}
    return api_object(STORAGE, "VolumeAttachment", name, spec=spec)


def scratch(replicas, of="fast"):
    volumes = [{"ephemeral": {"volumeClaimTemplate": {"spec": claim_spec(of=of)}}}]
    return deployment("web", pod_spec("1", volumes=volumes), replicas=replicas)


STEADY = {
    "a claim that the list lacks": ([web()], [claim("other")], "fail"),
    "a daemon's claim that the list lacks": (
        [controller("DaemonSet", "agent", mounting())],
        [claim("other")],
        "fail",
    ),
    "a claim that SOURCE brings": ([web(), claim()], [claim("other"), FAST], "pass"),
    "a claim that a StatefulSet makes": (
        [web(spec=mounting("data-db-0")), database()],
        [claim("other"), FAST],
        "pass",
    ),
    "a class that SOURCE brings": ([database(), FAST], [storage_class("slow")], "pass"),
    "no default class": ([database(1, "1Gi", None)], [FAST], "fail"),
    "a default class": ([database(1, "1Gi", None)], [storage_class(default=True)], "pass"),
    "no class wanted, and no such volume": ([database(1, "1Gi", "")], [volume("v")], "fail"),
    "a class that only a volume names": ([database()], [storage_class("x"), volume("v")], "pass"),
    "as many local volumes as pods": ([database(2)], LOCAL, "pass"),
    "a local volume too few": ([database(3)], LOCAL, "fail"),
    "a local volume too small": ([database(2, "2Gi")], LOCAL, "fail"),
    "two workloads want the large volume": (
        [database(1, "2Gi"), database(1, "3Gi", name="other")],
        LOCAL,
        "fail",
    ),
    "a local volume beyond the selector": ([database(2, pod=IN_WEST)], LOCAL, "fail"),
    "a released volume": ([database()], [BY_HAND, volume("v", phase="Released")], "fail"),
    "a volume of another mode": ([database(1, "1Gi", "fast", "ReadWriteMany")], LOCAL, "fail"),
    "a block claim": ([database(claim_fields={"volumeMode": "Block"})], LOCAL, "fail"),
    "a claim's selector": (
        [database(claim_fields={"selector": {"matchLabels": {"disk": "ssd"}}})],
        LOCAL,
        "fail",
    ),
    "a volume kept for the claim": (
        [database()],
        [BY_HAND, volume("v", claimRef={"namespace": "default", "name": "data-db-0"})],
        "pass",
    ),
    "a volume kept for another claim": (
        [database()],
        [BY_HAND, volume("v", claimRef={"namespace": "default", "name": "other"})],
        "fail",
    ),
    "network volumes, enough": ([database(2)], [BY_HAND, volume("v"), volume("w")], "pass"),
    "network volumes, too few": ([database(3)], [BY_HAND, volume("v"), volume("w")], "fail"),
    "Immediate takes the smallest volume, wherever it is": (
        [database(pod=IN_WEST)],
        [storage_class(provisioner="kubernetes.io/no-provisioner", waits=False), *LOCAL[1:]],
        "fail",
    ),
    **{
        f"Immediate takes any of equal volumes, and the pod wants {zone}": (
            [database(pod=pod_spec("1", nodeSelector={ZONE: zone} if zone else {}))],
            [
                storage_class(provisioner="kubernetes.io/no-provisioner", waits=False),
                *(volume("one", on="a"), volume("two", on="b")),
            ],
            "unknown" if zone else "pass",
        )
        for zone in ("east", "west", None)
    },
    "waiting takes one that the node reaches": ([database(pod=IN_WEST)], LOCAL, "pass"),
    "Immediate may pick the other zone": (
        [database(pod=IN_WEST)],
        [storage_class(waits=False), *ZONAL],
        "unknown",
    ),
    "Immediate with room in each zone": (
        [database()],
        [storage_class(waits=False), *ZONAL],
        "pass",
    ),
    "an Immediate claim that is still unbound": (
        [web()],
        [storage_class(waits=False), claim()],
        "unknown",
    ),
    "allowedTopologies, met": ([database(4)], [storage_class(allowedTopologies=IN_EAST)], "pass"),
    "allowedTopologies, full": ([database(5)], [storage_class(allowedTopologies=IN_EAST)], "fail"),
    "an old zone label": ([web(spec=mounting(**WEST))], bound(labels={OLD_ZONE: "east"}), "fail"),
    "a label of two zones": (
        [web(spec=mounting(**WEST))],
        bound(labels={ZONE: "east__west"}),
        "pass",
    ),
    "capacity to the byte": ([database(1, "3Gi")], [*REPORTS, capacity("3Gi")], "pass"),
    "claims are not summed": ([database(2, "3Gi")], [*REPORTS, capacity("3Gi")], "pass"),
    "maximumVolumeSize comes first": (
        [database(1, "3Gi")],
        [*REPORTS, capacity("9Gi", maximumVolumeSize="2Gi")],
        "fail",
    ),
    "capacity on another node": ([database(pod=IN_WEST)], [*REPORTS, capacity("9Gi")], "fail"),
    "capacity that the driver does not report": (
        [database(1, "3Gi")],
        [FAST, csi_driver(), capacity("1Gi")],
        "pass",
    ),
    "at the attach limit": ([database(2)], ONE_EACH, "pass"),
    "a node without a limit": ([database(4)], [FAST, csi_node("a", 1), csi_node("b")], "pass"),
    "a running pod's attachment": (
        [database(2)],
        [*ONE_EACH, *bound("x"), pod("x", mounting("x"), node="a")],
        "fail",
    ),
    "an attachment is counted once": (
        [database()],
        [
            *ONE_EACH[:2],
            csi_node("b", 0),
            csi_node("a", 2),
            *bound("x"),
            attachment("a", "pv-x"),
            pod("x", mounting("x"), node="a"),
        ],
        "pass",
    ),
    "a leftover attachment": ([database(2)], [*ONE_EACH, attachment("a", "gone")], "fail"),
    "a shared volume attaches once": (
        [web(replicas=6), *bound(mode="ReadWriteMany")],
        ONE_EACH,
        "pass",
    ),
    "a shared volume on full nodes": (
        [web(replicas=2), *bound(mode="ReadWriteMany")],
        [*ONE_EACH, attachment("a", "x"), attachment("b", "y")],
        "fail",
    ),
    "ephemeral volumes attach": ([scratch(3)], ONE_EACH, "fail"),
    "an ephemeral volume's class": ([scratch(1, "slow")], [FAST], "fail"),
    "ordinals.start picks the claim": (
        [database(pod=IN_WEST, ordinals={"start": 5})],
        [FAST, *bound("data-db-5", on="a")],
        "fail",
    ),
    "ordinals.start passes over a claim": (
        [database(pod=IN_WEST, ordinals={"start": 5})],
        [FAST, *bound("data-db-0", on="a")],
        "pass",
    ),
    "replicas on two nodes share a disk": ([web(replicas=2)], bound(), "fail"),
    "replicas share a disk on one node": (
        [web(spec=mounting(affinity=next_to("web")), replicas=2)],
        bound(),
        "pass",
    ),
}


@pytest.mark.parametrize("name", STEADY)
def test_volumes_decide_a_placement(name):
    source, objects, expected = STEADY[name]
    assert verdict(source, [*NODES, *objects]) == expected


def test_zone_labels_do_not_bind_a_node_that_has_none():
    assert verdict([web()], [node("n"), *bound(labels={ZONE: "east"})]) == "pass"


def test_without_its_class_a_claim_is_not_tied_to_the_smallest_volume():
    assert verdict([database(pod=IN_WEST)], [*NODES, *LOCAL[1:]]) == "pass"


@pytest.mark.parametrize(("replicas", "warned"), [(2, False), (3, True)])
def test_claims_that_only_together_exceed_the_capacity_get_a_warning(replicas, warned):
    result = fit([database(replicas, "3Gi")], [*NODES, *REPORTS, capacity("6Gi")], "steady")
    codes = [finding["code"] for finding in result.json["findings"]]
    assert (result.code, "storage-overcommitted" in codes) == (0, warned)


def test_the_earlier_role_keeps_its_verdict_and_is_told_what_it_missed(monkeypatch):
    objects = [*NODES, *ONE_EACH, *installed(), *bound()]
    for item in objects:
        if item["kind"] in {"Deployment", "Pod", "PersistentVolumeClaim"}:
            item["metadata"]["namespace"] = "default"
    added = "storageclasses csidrivers csinodes csistoragecapacities volumeattachments services"
    source = save("s.json", web(), database(3))
    with serving(*objects) as server:
        monkeypatch.setenv("KUBECONFIG", server.kubeconfig())
        assert kuberoom_json("fit", source).code == 1
        server.fault = forbidding(*added.split())
        result = kuberoom_json("fit", source)
    assert (result.code, severities(result)) == (0, ["warning"])
    assert {"storage classes", "attach limits", "Multi-Attach errors"} <= {
        *result.json["notChecked"]
    }


def installed(spec=None, **fields):
    return running("web", spec or mounting(), ["a"], **fields)


ROLLOUT = {
    "a first install": ([web(), claim()], [FAST], "fail"),
    "the cluster as it is": ([], [*installed(), *bound()], "fail"),
    "Recreate": ([web(strategy=RECREATE)], [*installed(), *bound()], "pass"),
    "the old pod may stop": ([web(strategy=paced(1, 1))], [*installed(), *bound()], "pass"),
    "ReadWriteMany": ([], [*installed(), *bound(mode="ReadWriteMany")], "pass"),
    "a driver that does not attach": (
        [],
        [*installed(), *bound(), csi_driver(attachRequired=False)],
        "pass",
    ),
    "NFS": ([], [*installed(), *bound(csi=None, nfs={"server": "x"})], "pass"),
    "a built-in disk": ([], [*installed(), *bound(csi=None, gcePersistentDisk={})], "fail"),
    "one node in the volume's zone": ([], [*installed(), *bound(on="east", key=ZONE)], "pass"),
    "one node in the zone that it is made in": ([web(), claim()], [FAST, *ZONAL], "pass"),
    "local-path": ([web(), claim()], [storage_class(provisioner="rancher.io/local-path")], "pass"),
    "no other node has room": (
        [],
        [*installed(), *bound(), pod("big", pod_spec("4"), node="b")],
        "pass",
    ),
    "a StatefulSet": ([database(2)], ONE_EACH, "pass"),
    "a surge pod shares the last attachment": (
        [],
        [*installed(), *bound(on="a"), *ONE_EACH],
        "pass",
    ),
}


@pytest.mark.parametrize("name", ROLLOUT)
def test_a_rolling_update_hangs_only_if_its_volume_must_move(name):
    source, objects, expected = ROLLOUT[name]
    assert verdict(source, [*NODES, *objects], "rollout") == expected


@pytest.mark.parametrize("mode", ["ReadWriteOnce", "ReadWriteOncePod"])
def test_recreate_is_offered_first(mode):
    result = fit([web()], [*NODES, *installed(), *bound(mode=mode)], "rollout")
    assert next(iter(remedies(result, "rollout").items())) == (
        "recreate",
        {"Deployment/default/web": 0},
    )


def severities(result):
    return [f["severity"] for f in result.json["findings"] if f["code"] == "multi-attach"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ([web(), claim()], ["warning"]),
        ([web(strategy=RECREATE), claim()], []),
        ([web(strategy=RECREATE), claim(), autoscaler("web", 1, 3)], ["warning"]),
        ([web(), claim(mode="ReadWriteMany")], []),
        ([web(spec=mounting(affinity=next_to("web"))), claim()], []),
        ([database(2)], []),
    ],
)
def test_any_chart_is_warned_of_multi_attach_and_still_passes(source, expected):
    for result in (
        fit(source, "cpu=8,memory=8Gi,count=3"),
        kuberoom_json("footprint", save("chart.json", *source)),
    ):
        assert (result.code, severities(result)) == (0, expected)


def test_the_error_replaces_the_warning():
    assert severities(fit([web(), claim()], [*NODES, FAST])) == ["error"]


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([FAST], "pass"),
        ([FAST, *ZONAL], "fail"),
        ([storage_class(provisioner="rancher.io/local-path")], "fail"),
        (LOCAL, "fail"),
    ],
)
@pytest.mark.parametrize("scenario", ["node-loss", "zone-loss", "drain"])
def test_a_new_volume_keeps_its_pod_where_it_was_made(objects, expected, scenario):
    unrelated = api_object("policy/v1", "PodDisruptionBudget", "other", spec={"minAvailable": 0})
    assert verdict([database()], [*NODES, *objects, unrelated], scenario) == expected


def test_an_added_node_takes_its_siblings_attach_limit():
    result = fit([database(4)], [*NODES, *ONE_EACH], "steady")
    assert remedies(result, "steady") == {"add-nodes": {"a": 2}}


@pytest.mark.parametrize(
    ("objects", "phrase"),
    [
        ([], "storage classes"),
        ([BY_HAND], "free volumes"),
        ([FAST], "attach limits"),
        (REPORTS, "storage capacity"),
    ],
)
def test_a_kind_that_the_dump_lacks_is_said_to_be_unchecked(objects, phrase):
    result = fit([database()], [*NODES, *objects])
    assert result.code == 0
    assert phrase in result.json["notChecked"]


@pytest.mark.parametrize(
    "objects",
    [[storage_class(default=True)], [FAST], [*LOCAL, storage_class("x", default=True)], ONE_EACH],
)
@pytest.mark.parametrize("of", [None, "fast"])
def test_a_snapshot_replays_the_answer_of_its_dump(objects, of):
    source, dump = save("s.json", database(3, "1Gi", of)), save("c.json", *NODES, *objects)
    assert kuberoom_json("snapshot", "saved.json.gz", "--cluster", dump).code == 0
    direct, replayed = (
        kuberoom_json("fit", source, "--cluster", c) for c in (dump, "saved.json.gz")
    )
    assert replayed.json["scenarios"] == direct.json["scenarios"]


def test_a_size_that_is_no_quantity_names_its_field():
    result = fit([database(1, "10GB")], NODES)
    assert result.code == 2
    assert "volumeClaimTemplates.spec.resources.requests.storage: '10GB'" in result.err
