"""Random classes, volumes, claims and storage quotas for a release."""

from tests.differential.random_clusters import OWNER
from tests.differential.random_priorities import draw
from tests.differential.random_rules import pod_of
from tests.support.objects import HOSTNAME, ZONE, api_object, quota

STORAGE = "storage.k8s.io/v1"
NO_PROVISIONER = "kubernetes.io/no-provisioner"
SUPPLIES = {"dynamic": 10, "local": 4, "immediate": 3, "missing": 1}


def add_storage(rng, install):
    """Every cluster has a class and a claim, so that its dump lists both kinds."""
    site, supply = install.site, draw(rng, SUPPLIES)
    spare = _storage_class(site, f"{site.name}-spare", NO_PROVISIONER)
    install.fixtures += [spare, _claim(site, "spare", spare["metadata"]["name"], 1)]
    sizes = [size for workload in install.first for size in _mount(rng, install, workload)]
    if not sizes:
        return
    if supply == "dynamic":
        install.fixtures += _dynamic(rng, site)
    elif supply != "missing":
        install.fixtures += _static(rng, site, sizes, waits=supply == "local")
    if rng.random() < 0.35:
        install.fixtures.append(_quota(rng, site, sizes))


def _mount(rng, install, workload):
    """Returns the size in GiB of each claim that the workload needs at rest."""
    site, spec, size = install.site, workload["spec"], rng.choice([1, 2, 4])
    if workload["kind"] == "StatefulSet" and rng.random() < 0.75:
        wanted = _claim(site, "data", site.name, size)["spec"]
        spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": wanted}]
        return [size] * spec["replicas"]
    if workload["kind"] != "Deployment" or install.scenario == "autoscale" or rng.random() < 0.6:
        return []
    # Nothing attaches volumes here, so two pods that share one could not be seen to conflict.
    spec["replicas"], spec["strategy"] = 1, {"type": "Recreate"}
    name = workload["metadata"]["name"]
    pod_of(workload)["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
    if rng.random() < 0.9:
        install.extras.append(_claim(site, name, site.name, size))
    return [size]


def _owned(site):
    return {"labels": {OWNER: site.name}}


def _claim(site, name, storage_class, size):
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": storage_class,
        "resources": {"requests": {"storage": f"{size}Gi"}},
    }
    return api_object("v1", "PersistentVolumeClaim", name, site.name, spec=spec)


def _storage_class(site, name, provisioner, *, waits=True, **fields):
    fields |= {"volumeBindingMode": "WaitForFirstConsumer" if waits else "Immediate"}
    return api_object(
        STORAGE, "StorageClass", name, None, _owned(site), provisioner=provisioner, **fields
    )


def _dynamic(rng, site):
    driver, zones = f"{site.name}.example.com", site.values(ZONE)
    some = {"key": ZONE, "values": rng.sample(zones, rng.randint(1, len(zones)))}
    allowed = (
        {"allowedTopologies": [{"matchLabelExpressions": [some]}]} if rng.random() < 0.35 else {}
    )
    yield _storage_class(site, site.name, driver, **allowed)
    limit = {"allocatable": {"count": rng.randint(1, 2)}} if rng.random() < 0.3 else {}
    for host in site.values(HOSTNAME):
        spec = {"drivers": [{"name": driver, "nodeID": host, "topologyKeys": [ZONE], **limit}]}
        yield api_object(STORAGE, "CSINode", host, None, _owned(site), spec=spec)
    tracked = rng.random() < 0.25
    yield api_object(
        STORAGE, "CSIDriver", driver, None, _owned(site), spec={"storageCapacity": tracked}
    )
    for zone in zones if tracked else ():
        offer = {
            "storageClassName": site.name,
            "nodeTopology": {"matchLabels": {ZONE: zone}},
            "capacity": f"{rng.choice([1, 3, 50, 50])}Gi",
        }
        yield api_object(STORAGE, "CSIStorageCapacity", zone, site.name, _owned(site), **offer)


def _static(rng, site, sizes, *, waits):
    """All of one size, so that which claim gets which volume decides less."""
    yield _storage_class(site, site.name, NO_PROVISIONER, waits=waits)
    key, size = HOSTNAME if waits else ZONE, max(sizes) if rng.random() < 0.9 else 1
    places = site.values(key)
    count = len(sizes) + rng.choice([-1, 0, 0, 1, 3])
    # With no volume at all, even of another class, the dump would say nothing about volumes.
    for number, owner in enumerate([site.name] * count or [f"{site.name}-other"]):
        spec = volume_spec(owner, f"{size}Gi", key, places[number % len(places)])
        name, source = f"{site.name}-v{number}", {"local": {"path": "/data"}}
        yield api_object("v1", "PersistentVolume", name, None, _owned(site), spec=spec | source)


def volume_spec(storage_class, size, key, place):
    term = {"matchExpressions": [{"key": key, "operator": "In", "values": [place]}]}
    return {
        "storageClassName": storage_class,
        "capacity": {"storage": size},
        "accessModes": ["ReadWriteOnce"],
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    }


def _quota(rng, site, sizes):
    """About what the release needs. The spare claim of 1Gi is of another class."""
    own, slack = f"{site.name}.storageclass.storage.k8s.io", rng.choice([-1, 0, 0, 2, 8])
    terms = {
        "requests.storage": f"{sum(sizes) + 1 + slack}Gi",
        "persistentvolumeclaims": str(len(sizes) + 1 + slack),
        f"{own}/requests.storage": f"{sum(sizes) + slack}Gi",
        f"{own}/persistentvolumeclaims": str(len(sizes) + slack),
    }
    term = rng.choice(list(terms))
    return quota({term: terms[term]}, namespace=site.name)
