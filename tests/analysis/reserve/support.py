"""Kubelet files, sample CSV and records for the tests of `allocatable` and `reserve`."""

import json
from pathlib import Path

from tests.support.command import kuberoom_json
from tests.support.objects import GI, MI
from tests.support.paths import ROOT, SAMPLES

EXAMPLES = ROOT / "examples" / "kubelet"
HEADER = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
COLUMNS = (
    "time,phase,node_working_set_bytes,pods_working_set_bytes,node_cpu_nanocores,pods_cpu_nanocores"
)
DISK_DEFAULTS = {
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}


def kubelet_file(name, settings):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(HEADER | settings))
    return name


def kubelet_options(main, drop_ins=(), flags=()):
    """The options of `kuberoom allocatable` for these settings."""
    options = [] if main is None else ["--kubelet-config", kubelet_file("config.json", main)]
    for number, settings in enumerate(drop_ins):
        options += ["--drop-in", kubelet_file(f"{number}.conf", settings)]
    return options + [f"--kubelet-arg={flag}" for flag in flags]


def rows(phase, count, memory_mi, millicores, start=0):
    """Distinct readings of which the non-pod part is exactly this much."""
    return [
        (
            f"2026-03-01T10:{(start + n) // 4:02}:{(start + n) % 4 * 15:02}Z",
            phase,
            (memory_mi + 50 + start + n) * MI,
            (50 + start + n) * MI,
            (millicores + 900) * 10**6,
            900 * 10**6,
        )
        for n in range(count)
    ]


def usual_rows():
    """1.25 x 880Mi is 1100Mi, so 1120Mi; 1.5 x 60m is 90m, so 100m."""
    return rows("idle", 4, 500, 40) + rows("pull", 1, 880, 1800, 4) + rows("load", 15, 870, 60, 5)


def samples_csv(name="samples.csv", table=None):
    lines = [COLUMNS, *(",".join(map(str, row)) for row in table or usual_rows())]
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def record_file(name, platform, table=None, *, complete=True, **node):
    fields = ("time", "phase", "nodeWorkingSetBytes", "podsWorkingSetBytes")
    fields += ("nodeCpuNanocores", "podsCpuNanocores")
    record = json.loads((SAMPLES / "record-v1.json").read_text())
    record |= {"platform": platform, "complete": complete}
    samples = [dict(zip(fields, row, strict=True)) for row in table or usual_rows()]
    plain = {"nodeType": "container", "nodeTypeBasis": "measured", "outsideBytes": None}
    record["nodes"][0] |= {"samples": samples, **plain, **node}
    Path(name).write_text(json.dumps(record))
    return name


USUAL = (100, 1120 * MI, GI, 256 * MI)


def derive(*arguments):
    return kuberoom_json("reserve", "derive", *arguments)


def values(run, name="edge"):
    platform = run.json["platforms"][name]
    return (
        platform["kubeReserved"]["cpu"],
        platform["kubeReserved"]["memory"],
        platform["systemReserved"]["memory"],
        platform["evictionHard"]["memory"],
    )
