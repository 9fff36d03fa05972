"""Usage files for tests, and a short way to read `rightsize`'s answer."""

from pathlib import Path

from tests.support.command import kuberoom_json
from tests.support.objects import MI, node, save

START = 1_767_225_600


def usage_csv(series, *, days=1, name="usage.csv"):
    """`series` maps "WORKLOAD[/CONTAINER]" to millicores and Mi: numbers, or functions of a row."""
    lines = ["series,container,timestamp,cpu_cores,memory_bytes"]
    for label, (cpu, memory) in series.items():
        workload, _, container = label.partition("/")
        for row in range(int(days * 288)):
            millicores, mib = (v(row) if callable(v) else v for v in (cpu, memory))
            lines.append(
                f"{workload},{container},{START + 300 * row},{millicores / 1000},{mib * MI}"
            )
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def size(series, *objects, flags=(), settings="", nodes=None):
    """Size the objects, on one large node, from a day of that usage."""
    Path("kuberoom.toml").write_text(settings)
    nodes = nodes or [node("big", "64", "256Gi")]
    cluster = ("--cluster", save("cluster.json", *nodes, *objects)) if objects else ()
    return kuberoom_json("rightsize", "--usage", usage_csv(series), *cluster, *flags)


def advice(run, workload, container=None):
    (found,) = (
        entry
        for entry in run.json["containers"]
        if entry["workload"] == workload and container in {None, entry["container"]}
    )
    return found


def proposed(run, workload, container=None):
    """Millicores and Mi."""
    amounts = advice(run, workload, container)["proposed"]
    return amounts["cpu"], amounts["memory"] and amounts["memory"] / MI


def backtest(file, *flags):
    """A backtest's result, and its scores by policy."""
    result = kuberoom_json("rightsize", "--usage", file, "--backtest", *flags).json["backtest"]
    return result, {score.pop("policy"): score for score in result["policies"]}
