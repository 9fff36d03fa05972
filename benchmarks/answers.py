"""Each report against what the generator of its input worked out in plain integers."""

from kuberoom.model.scenarios import KINDS

from .inputs import nodes_of
from .running import expect

SHOWN = tuple(name for name, kind in KINDS.items() if kind.shown != "never")
RESOURCES = ("cpu", "memory", "pods")


def check_nodes(report, dump):
    found = {row["name"]: row["requested"] for row in report["nodes"]}
    expect("number of nodes", len(found), len(dump.expected))
    for node in nodes_of(dump):
        booked = {name: getattr(node, name) for name in RESOURCES}
        expect(f"request on {node.name}", _only(found.get(node.name, {})), booked)


def check_footprint(report, bundle):
    expect("steady total", report["scenarios"]["steady"], bundle.expected)


def check_fit(report, nodes, added, scenarios=SHOWN):
    """No scenario is cut short, and steady puts the `added` total on nodes that can hold it."""
    verdicts = {name: result["verdict"] for name, result in report["scenarios"].items()}
    expect("scenarios", tuple(verdicts), scenarios)
    cut_short = [
        found["message"] for found in report["findings"] if found["code"] == "too-many-pods"
    ]
    expect("work left undone", cut_short, [])
    expect("steady verdict", verdicts["steady"], "pass")
    placed = {row["name"]: row["requested"] for row in report["placement"]}
    for node in nodes:
        cpu, memory = node.allocatable
        overfull = placed[node.name]["cpu"] > cpu or placed[node.name]["memory"] > memory
        expect(f"placement, {node.name} overfull", overfull, False)
    total = {name: sum(row[name] for row in placed.values()) for name in RESOURCES}
    expect("placed total", total, {n: added.get(n, 0) + _booked(nodes, n) for n in RESOURCES})


def check_envelope(report, dump):
    """What is left on the emptiest of the largest nodes."""
    nodes = nodes_of(dump)
    node = max(nodes, key=lambda node: (node.allocatable, -node.cpu, -node.memory))
    cpu, memory = node.allocatable
    left = {"cpu": cpu - node.cpu, "memory": memory - node.memory}
    expect("envelope", report["envelope"], left)


def check_rightsize(report, peaks):
    """`peaks` has the highest memory of each workload with usage, which must get a proposal."""
    advised = [row for row in report["containers"] if row["proposed"]["memory"]]
    expect("number of proposals", len(advised), len(peaks))
    for row in advised:
        name = row["workload"]
        expect(f"peak memory of {name}", row["usage"]["peak"]["memory"], peaks.get(name))


def check_budget(report, dump, *, proposes):
    nodes = nodes_of(dump)
    cpu, memory = map(sum, zip(*(node.allocatable for node in nodes), strict=True))
    expect("allocatable", report["allocatable"], {"cpu": cpu, "memory": memory})
    steady = {line["name"]: line for line in report["lines"]}["steady"]
    expect("steady line", steady["current"], {n: _booked(nodes, n) for n in ("cpu", "memory")})
    expect("proposal, changed", steady["proposed"] != steady["current"], proposes)


def _booked(nodes, resource):
    return sum(getattr(node, resource) for node in nodes)


def _only(amounts):
    return {name: amounts.get(name) for name in RESOURCES}
