"""Claims, volumes, classes and what CSI drivers report, as API objects."""

from tests.support.objects import HOSTNAME, api_object, controller, deployment, pod_spec

DISK = "disk.csi.example.com"
STORAGE = "storage.k8s.io/v1"


def claim_spec(size="1Gi", of="fast", mode="ReadWriteOnce", **fields):
    named = {} if of is None else {"storageClassName": of}
    return {"accessModes": [mode], "resources": {"requests": {"storage": size}}, **named, **fields}


def claim(name="data", *spec, **fields):
    return api_object("v1", "PersistentVolumeClaim", name, spec=claim_spec(*spec, **fields))


def volume(name, size="1Gi", of="fast", *, on=None, key=HOSTNAME, labels=None, phase="", **spec):
    spec = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": size}, **spec}
    if on:
        term = {"matchExpressions": [{"key": key, "operator": "In", "values": [on]}]}
        spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [term]}}
    spec["storageClassName"] = of
    metadata, status = {"labels": labels or {}}, {"phase": phase}
    return api_object("v1", "PersistentVolume", name, None, metadata, spec=spec, status=status)


def bound(name="data", mode="ReadWriteOnce", **fields):
    """A claim and its disk."""
    fields = {"csi": {"driver": DISK}, "accessModes": [mode], "phase": "Bound", **fields}
    return [claim(name, mode=mode, volumeName=f"pv-{name}"), volume(f"pv-{name}", **fields)]


def storage_class(name="fast", provisioner=DISK, *, waits=True, default=False, **fields):
    marks = {"storageclass.kubernetes.io/is-default-class": "true"} if default else {}
    mode = "WaitForFirstConsumer" if waits else "Immediate"
    fields |= {"provisioner": provisioner, "volumeBindingMode": mode}
    return api_object(STORAGE, "StorageClass", name, None, {"annotations": marks}, **fields)


def csi_driver(**spec):
    return api_object(STORAGE, "CSIDriver", DISK, spec=spec)


def csi_node(name, count=None, keys=None):
    driver = {"name": DISK, "topologyKeys": keys, "allocatable": {"count": count}}
    return api_object(STORAGE, "CSINode", name, spec={"drivers": [driver]})


def mounting(*claims, cpu="1", **fields):
    volumes = [{"persistentVolumeClaim": {"claimName": name}} for name in claims or ["data"]]
    return pod_spec(cpu, "1Gi", volumes=volumes, **fields)


def web(name="web", spec=None, **fields):
    return deployment(name, spec or mounting(), **fields)


def database(replicas=1, *spec, name="db", pod=None, claim_fields=None, **fields):
    template = {"metadata": {"name": "data"}, "spec": claim_spec(*spec, **(claim_fields or {}))}
    fields |= {"replicas": replicas, "volumeClaimTemplates": [template]}
    return controller("StatefulSet", name, pod or pod_spec("1", "1Gi"), **fields)
