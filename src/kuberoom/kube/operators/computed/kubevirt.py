"""KubeVirt: the virt-launcher pod of each running machine."""

import math
from collections import Counter

from kuberoom.kube.build.catalog import Catalog
from kuberoom.kube.operators.blueprint import Plain, Unknowable, merged
from kuberoom.kube.operators.computed.reading import count, find, first, only, table, tables
from kuberoom.quantity import MI, divide_up, parse_amount

# In Mi: the launcher and its monitor, virtlogd, virtqemud, QEMU and an I/O thread.
_PROCESSES = 100 + 25 + 25 + 40 + 30 + 8
_MILLICORES_PER_VCPU = 100
_POD_FIELDS = (
    *("affinity", "tolerations", "nodeSelector", "priorityClassName"),
    *("schedulerName", "topologySpreadConstraints"),
)
_CONSOLE_LOG = {
    "requests": {"cpu": "5m", "memory": "35M"},
    "limits": {"cpu": "15m", "memory": "60M"},
}


def machines(body: Plain, catalog: Catalog) -> Plain:
    spec, kind = table(body, "spec"), body["kind"]
    replicas = count(spec, "replicas", 1)
    if kind == "VirtualMachinePool":
        spec = table(spec, "virtualMachineTemplate.spec")
    runs = spec.get("running") or spec.get("runStrategy") not in (None, "Halted")
    if kind in {"VirtualMachine", "VirtualMachinePool"} and not runs:
        return {"parts": []}
    instance = body if kind == "VirtualMachineInstance" else table(spec, "template")
    domain = merged(_of_instancetype(spec, catalog), table(instance, "spec.domain"))
    resources, is_guaranteed = _launcher(domain)
    containers = [{"name": "compute", "resources": resources}]
    devices = table(domain, "devices")
    if False not in (devices.get("logSerialConsole"), devices.get("autoattachSerialConsole")):
        log = only(_CONSOLE_LOG, "limits") if is_guaranteed else _CONSOLE_LOG
        containers.append({"name": "guest-console-log", "resources": log})
    template = {
        "metadata": only(table(instance, "metadata"), "labels", "annotations"),
        "spec": only(table(instance, "spec"), *_POD_FIELDS) | {"containers": containers},
    }
    return {"parts": [{"replicas": replicas, "template": template}]}


def _of_instancetype(spec: Plain, catalog: Catalog) -> Plain:
    if not (wanted := table(spec, "instancetype")):
        return {}
    kinds = "VirtualMachineInstancetype", "VirtualMachineClusterInstancetype"
    if not (found := find(catalog, wanted.get("name"), *kinds)):
        raise Unknowable("its instancetype is not in the input")
    own = table(found, "spec")
    return {
        "cpu": table(own, "cpu") | {"sockets": table(own, "cpu").get("guest")},
        "memory": table(own, "memory"),
        "devices": only(own, "gpus", "hostDevices"),
    }


def _launcher(domain: Plain) -> tuple[Plain, bool]:
    """The resources of its main container, and whether they are to be Guaranteed."""
    cpu, memory, devices = (table(domain, field) for field in ("cpu", "memory", "devices"))
    limits, stated = (
        {name: parse_amount(name, value) for name, value in table(domain, path).items()}
        for path in ("resources.limits", "resources.requests")
    )
    requests, pages = limits | stated, table(memory, "hugepages").get("pageSize")
    guest = requests.get("memory") or parse_amount("memory", first(memory.get("guest"), pages, 0))
    if not guest:
        raise Unknowable("it states no memory")
    topology = [n for field in ("sockets", "cores", "threads") if (n := count(cpu, field, 0))]
    cores = divide_up(limits.get("cpu") or requests.get("cpu", 1), 1000)
    vcpus = math.prod(topology) if topology else max(cores, 1)
    is_dedicated = bool(cpu.get("dedicatedCpuPlacement"))
    is_guaranteed = is_dedicated or all(
        0 < limits.get(n, 0) == requests[n] for n in ("cpu", "memory")
    )
    if is_dedicated:
        requests["cpu"] = limits["cpu"] = (vcpus + bool(cpu.get("isolateEmulatorThread"))) * 1000
    passed = [*tables(devices, "gpus"), *tables(devices, "hostDevices")]
    extras = (
        (32, devices.get("autoattachGraphicsDevice") is not False),
        (1024, passed or any("sriov" in one for one in tables(devices, "interfaces"))),
        (53, devices.get("tpm") is not None and table(devices, "tpm").get("enabled") is not False),
        (100, is_guaranteed),
    )
    page_tables = divide_up(guest, 1000) * 1000 // 512
    overhead = page_tables + (_PROCESSES + 8 * vcpus + sum(size for size, on in extras if on)) * MI
    if "memory" in limits:
        limits["memory"] += overhead
    is_free = table(domain, "resources").get("overcommitGuestOverhead")
    requests["memory"] = (0 if pages else guest) + (0 if is_free else overhead)
    if pages:
        limits[f"hugepages-{pages}"] = guest
    limits |= Counter(str(one["deviceName"]) for one in passed if one.get("deviceName"))
    requests.setdefault("cpu", vcpus * _MILLICORES_PER_VCPU)
    sizes = {
        side: {name: f"{n}m" if name == "cpu" else str(n) for name, n in amounts.items()}
        for side, amounts in (("requests", requests), ("limits", limits))
    }
    return sizes, is_guaranteed
