"""The largest cluster that Kubernetes supports, in multiples of decoding its dump once."""

import sys
from functools import partial

from . import questions
from .inputs import LARGEST_CLUSTER, PODS_PER_NODE
from .running import HERE, TRIAL_SECONDS, expect
from .table import MIB, Row, at_most

# One slow trial would decide a target, so a command that has one is repeated for longer.
SECONDS = 60
# The work, its question, and the most floors of CPU time and the most MiB that it should take.
WORK = {
    "nodes": ("`nodes`", questions.nodes, 3, 400),
    "fit": ("`fit`, no SOURCE, every scenario that it shows", questions.fit, 12, 600),
    "snapshot": ("`snapshot`", questions.snapshot, 6, 600),
    "review": ("`review`, no usage", partial(questions.review, usage=False), 20, 800),
    "usage-rightsize": ("`rightsize`", questions.rightsize, None, None),
    "usage-budget": ("`budget` with usage", questions.budget, None, None),
    "usage-review": ("`review` with usage", questions.review, None, None),
}


def _beside_floor(work, question, floors, mebibytes, bench):
    size = bench.sized(LARGEST_CLUSTER)
    dump = bench.inputs.dump(size, workloads=True)
    decode = [sys.executable, HERE / "floor.py", dump.path]
    seconds = SECONDS if floors else TRIAL_SECONDS
    ours, floor = questions.ask(bench, question(bench, size), beside=[decode], seconds=seconds)
    expect("number of pods decoded", floor.json(), size * PODS_PER_NODE)
    goals = [
        at_most(floors, ours.cost.cpu / floor.cost.cpu, "x the CPU"),
        at_most(mebibytes, ours.cost.memory / MIB, " MiB", digits=0),
    ]
    yield Row(f"{work}, {floor.json():,} pods", ours.cost, "the floor", floor.cost, goals)


LARGEST = {f"largest-{name}": partial(_beside_floor, *how) for name, how in WORK.items()}
