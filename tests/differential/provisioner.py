"""A stand-in for a CSI provisioner: a claim gets a volume in the zone of its pod's node."""

import threading
from functools import cache

from tests.differential.client import path_of
from tests.differential.random_clusters import OWNER
from tests.differential.random_storage import volume_spec
from tests.support.objects import ZONE, api_object

SELECTED_NODE = "volume.kubernetes.io/selected-node"
_STARTING = threading.Lock()


def check_provisioner(api):
    """Start it if need be. Without it, every dynamic claim would look stuck."""
    with _STARTING:
        if not _thread(api).is_alive():
            raise RuntimeError("the stand-in provisioner has stopped")


@cache
def _thread(api):
    thread = threading.Thread(target=_provision, args=(api,), daemon=True)
    thread.start()
    return thread


def _provision(api):
    for _, claim in api.watch("PersistentVolumeClaim"):
        meta, wanted = claim["metadata"], claim["spec"]
        host = meta.get("annotations", {}).get(SELECTED_NODE)
        if not host or "volumeName" in wanted or "deletionTimestamp" in meta:
            continue
        if node := api.call("GET", path_of("Node", name=host), ignore=[404]):
            site, name = meta["namespace"], f"pvc-{meta['uid']}"
            size, zone = (
                wanted["resources"]["requests"]["storage"],
                node["metadata"]["labels"][ZONE],
            )
            spec = volume_spec(wanted["storageClassName"], size, ZONE, zone) | {
                "csi": {"driver": f"{site}.example.com", "volumeHandle": name},
                "claimRef": {key: meta[key] for key in ("namespace", "name", "uid")},
            }
            labels = {"labels": {OWNER: site}}
            volume = api_object("v1", "PersistentVolume", name, None, labels, spec=spec)
            api.call("POST", path_of("PersistentVolume"), volume, ignore=[409])
