"""Kubelet settings with their results by hand, on 2 CPU, 8Gi of memory and 100Gi of disk.

The same settings are given to a real kubelet in test_on_the_lab.py.
"""

from typing import NamedTuple

from tests.support.objects import GI, MI

TENTH_OF_DISK = 10737418400


class Case(NamedTuple):
    """`withheld` is capacity minus allocatable; `outside` is what the pods' cgroup loses."""

    main: dict
    drop_ins: tuple = ()
    flags: tuple = ()
    withheld: tuple = ()
    outside: int = 0
    pods: int = 110


THRESHOLD = {"evictionHard": {"memory.available": "256Mi"}}
MERGE = {"mergeDefaultEvictionSettings": True}

CASES = {
    "a main file with no thresholds gets the defaults": Case(
        {}, withheld=(0, 100 * MI, TENTH_OF_DISK)
    ),
    "one threshold in the main file drops the rest": Case(THRESHOLD, withheld=(0, 256 * MI, 0)),
    "unless the main file asks to merge": Case(
        THRESHOLD | MERGE, withheld=(0, 256 * MI, TENTH_OF_DISK)
    ),
    "asking in a drop-in does nothing": Case(THRESHOLD, (MERGE,), withheld=(0, 256 * MI, 0)),
    "an empty map of thresholds stays empty": Case({"evictionHard": {}}, withheld=(0, 0, 0)),
    "drop-ins merge by key, the later one winning": Case(
        {"kubeReserved": {"cpu": "100m", "memory": "1Gi", "ephemeral-storage": "1Gi"}},
        (
            {"kubeReserved": {"memory": "300Mi"}, "systemReserved": {"cpu": "50m"}},
            {"kubeReserved": {"memory": "500Mi"}} | THRESHOLD,
        ),
        withheld=(150, 756 * MI, GI + TENTH_OF_DISK),
        outside=500 * MI,
    ),
    "null deletes a key, or a whole map": Case(
        {"kubeReserved": {"cpu": "100m", "memory": "1Gi"}, "systemReserved": {"memory": "1Gi"}},
        (
            {"kubeReserved": {"memory": None}, "systemReserved": None},
            {"evictionHard": {"nodefs.available": None}},
        ),
        withheld=(100, 100 * MI, 0),
    ),
    "flags replace whole maps, and add up when repeated": Case(
        {"kubeReserved": {"cpu": "100m", "ephemeral-storage": "1Gi"}} | MERGE,
        ({"systemReserved": {"cpu": "30m"}},),
        (
            "--kube-reserved=memory=200Mi",
            "--kube-reserved=pid=100",
            "--eviction-hard=memory.available<300Mi",
            "--max-pods=50",
        ),
        withheld=(30, 500 * MI, 0),
        outside=200 * MI,
        pods=50,
    ),
    "percentages are float32, and soft thresholds take nothing": Case(
        {
            "evictionHard": {"memory.available": "5%", "nodefs.available": "100%"},
            "evictionSoft": {"memory.available": "1Gi"},
            "evictionSoftGracePeriod": {"memory.available": "1m"},
        },
        withheld=(0, 429496736, 0),
    ),
    "reserved CPUs replace both CPU reservations": Case(
        {
            "reservedSystemCPUs": "0",
            "kubeReserved": {"cpu": "100m"},
            "systemReserved": {"cpu": "200m"},
            "podsPerCore": 10,
        },
        withheld=(1000, 100 * MI, TENTH_OF_DISK),
        pods=20,
    ),
    "lists replace, and without pods enforcement the cgroup has it all": Case(
        {"enforceNodeAllocatable": ["pods"], "kubeReserved": {"memory": "1Gi"}},
        ({"enforceNodeAllocatable": ["none"]},),
        withheld=(0, 1124 * MI, TENTH_OF_DISK),
    ),
    "an empty list in the main file does not survive a drop-in": Case(
        {"enforceNodeAllocatable": [], "kubeReserved": {"memory": "1Gi"}},
        ({},),
        withheld=(0, 1124 * MI, TENTH_OF_DISK),
        outside=GI,
    ),
    "fractions of a byte or a millicore add up before they are rounded": Case(
        {
            "kubeReserved": {"memory": "0.1Gi", "cpu": "0.1006"},
            "systemReserved": {"memory": "0.9Gi", "cpu": "0.0507"},
        },
        flags=("--experimental-allocatable-ignore-eviction",),
        withheld=(151, GI, 0),
        outside=GI,
    ),
}

# Each with words from our message, and from the kubelet's own.
REFUSED = {
    "more than capacity": ({"kubeReserved": {"cpu": "5000"}}, "capacity is", "capacity"),
    "an unquoted number": ({"kubeReserved": {"cpu": 1}}, 'write it as "1"', "unmarshal number"),
    "a resource that cannot be reserved": (
        {"systemReserved": {"pods": "5"}},
        "cannot be reserved",
        "cannot reserve",
    ),
    "a zero threshold": (
        {"evictionHard": {"memory.available": "0"}},
        "quantity 0",
        "must be positive",
    ),
    "over 100%": ({"evictionHard": {"memory.available": "101%"}}, "is 101%", "<= 100%"),
    "an unknown signal": (
        {"evictionHard": {"memory": "1Gi"}},
        "not an eviction signal",
        "unsupported eviction signal",
    ),
    "a soft threshold with no grace": (
        {"evictionSoft": {"memory.available": "1Gi"}},
        "no grace period",
        "grace period must be specified",
    ),
    "enforcement with no cgroup": (
        {"enforceNodeAllocatable": ["pods", "kube-reserved"]},
        "no kubeReservedCgroup",
        "must be specified",
    ),
    "none among others": (
        {"enforceNodeAllocatable": ["pods", "none"]},
        "none is listed with",
        "additional enforcements",
    ),
    "a duplicate": ({"enforceNodeAllocatable": ["pods", "pods"]}, "twice", "duplicated"),
    "both forms": (
        {
            "enforceNodeAllocatable": ["kube-reserved", "kube-reserved-compressible"],
            "kubeReservedCgroup": "/runtime",
        },
        "it has both",
        "both",
    ),
    "enforcement without QoS cgroups": ({"cgroupsPerQOS": False}, "cgroupsPerQOS", "cgroupsPerQOS"),
    "reserved CPUs beside a cgroup": (
        {"reservedSystemCPUs": "0", "kubeReservedCgroup": "/runtime"},
        "together with",
        "can't use reservedSystemCPUs",
    ),
    "static CPUs with none reserved": (
        {"cpuManagerPolicy": "static"},
        "needs some CPU reserved",
        "static policy",
    ),
    "static memory that is not what is withheld": (
        {
            "memoryManagerPolicy": "Static",
            "kubeReserved": {"memory": "1Gi"},
            "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}],
        },
        "totals 1024Mi, while the reservations and the memory threshold total 1124Mi",
        "is not equal to the value",
    ),
    "static memory with none reserved": (
        {"memoryManagerPolicy": "Static", "evictionHard": {}},
        "it totals 0",
        "should specify the system reserved memory",
    ),
    "a CPU that the machine lacks": ({"reservedSystemCPUs": "8000"}, "no CPU 8000", "not a subset"),
}
