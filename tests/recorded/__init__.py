"""Our own inputs, and what a real Kubernetes made of them.

`manifests/` is written by hand. `python -m tests.recorded` writes the rest again, in the lab:

- `manifest-totals.csv`: what the scheduler charges for the pods that each manifest's controllers
  create on one node. Helm's hooks are left out.
- `dumps/`: one cluster with two real kubelets, in each form that kubectl and the API give.
- `node-totals.csv`: what the scheduler charges each node of that cluster.
"""

import csv
from pathlib import Path

RECORDED = Path(__file__).parent
MANIFESTS, DUMPS = RECORDED / "manifests", RECORDED / "dumps"
MANIFEST_TOTALS, NODE_TOTALS = RECORDED / "manifest-totals.csv", RECORDED / "node-totals.csv"
# The forms that show the nodes and all of their pods.
WHOLE_DUMPS = ("get.json", "get.yaml", "describe-nodes.txt", "cluster-info", "bundle")


def totals(file):
    """Each row's amounts by its name, in millicores, bytes and counts."""
    found = {}
    for row in csv.DictReader(file.read_text().splitlines()):
        name = row.pop("name")
        found[name] = {resource: int(amount) for resource, amount in row.items() if amount}
    return found
