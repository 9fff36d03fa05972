"""Ten times the input takes at most twelve times the time and memory."""

from functools import partial

from . import questions
from .inputs import LARGEST_CLUSTER, PODS_PER_NODE, megabytes
from .table import Row, at_most, within

BUNDLE_BYTES = 20 * 10**6
SHAPED_CLUSTER = 500
FEWEST_NODES = 3  # one in each zone
SHAPES = {
    "namespaces": "a namespace for each Deployment, and anti-affinity across them all",
    "shared-spread": "one zone-spread selector for all Deployments",
}


def _pods(nodes, remark=""):
    return f"{nodes * PODS_PER_NODE:,} pods" + (remark and f", {remark}")


def _tenfold(command, question, largest, describe, bench):
    small = max(FEWEST_NODES, bench.sized(largest) // 10)
    runs = questions.ask(bench, question(bench, small), question(bench, 10 * small))
    tenth, whole = (run.cost for run in runs)
    goals = [within(12, whole, tenth), at_most(12, whole.memory / tenth.memory, "x the memory")]
    yield Row(f"`{command}`, {describe(10 * small)}", whole, "a tenth of that input", tenth, goals)


def _of_cluster(command):
    return partial(_tenfold, command, getattr(questions, command), LARGEST_CLUSTER, _pods)


def _of_shape(shape):
    question, describe = partial(questions.fit, shape=shape), partial(_pods, remark=SHAPES[shape])
    return partial(_tenfold, "fit", question, SHAPED_CLUSTER, describe)


GROWTH = {
    "tenfold-footprint": partial(
        _tenfold, "footprint", questions.footprint, BUNDLE_BYTES, megabytes
    ),
    **{
        f"tenfold-{command}": _of_cluster(command)
        for command in ("nodes", "fit", "snapshot", "envelope", "rightsize", "budget", "review")
    },
    **{f"tenfold-{shape}": _of_shape(shape) for shape in SHAPES},
}
