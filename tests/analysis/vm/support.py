"""Reference figures, settings, stand-in engines and shared-machine nodes."""

import csv
import os
import shutil
from pathlib import Path

from tests.support.objects import node

DATA = Path(__file__).parent / "data"

# 100m and 1120Mi + 256Mi on "laptop"; an "edge" box is its own node; "pi" was never measured.
PLATFORMS = """
[reserve.platform.laptop]
node_type = "container"
kube_reserved = { cpu = "100m", memory = "1120Mi" }
[reserve.platform.edge]
node_type = "machine"
kube_reserved = { cpu = "200m", memory = "512Mi" }
system_reserved = { cpu = "50m", memory = "128Mi", ephemeral-storage = "1Gi" }
[reserve.platform.pi]
"""


def reference(name):
    with (DATA / f"{name}.csv").open() as rows:
        return list(csv.DictReader(rows))


def stand_ins(monkeypatch, **bodies):
    """Make these shell bodies the only programs on PATH, beside what starts PowerShell."""
    folder = Path("bin").absolute()
    folder.mkdir(exist_ok=True)
    for name, body in bodies.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    for tool in ("bash", "dirname", "readlink"):
        (folder / tool).symlink_to(shutil.which(tool))
    monkeypatch.setenv("PATH", os.fspath(folder))


def sharing(name, cpu="16", memory="32Gi", *, boot="one", allocatable=None, **fields):
    made = node(name, cpu, memory, status={"nodeInfo": {"bootID": boot}}, **fields)
    made["status"]["allocatable"] = made["status"]["allocatable"] | (allocatable or {})
    return made
