"""Small clusters whose budgets can be worked out by hand. Figures are millicores and Mi."""

from pathlib import Path

from tests.support.command import kuberoom_json
from tests.support.objects import MI, deployment, owned_by, pod, pod_spec, save
from tests.support.paths import EXAMPLES

EXAMPLE = EXAMPLES / "budget" / "one-node.toml"
NO_SURGE = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
TAINT = {"key": "dedicated", "effect": "NoSchedule"}


def item(name, cpu=None, memory=None, **fields):
    """A declared line. A mapping becomes an inline table."""

    def text(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{k} = {text(v)}" for k, v in value.items()) + " }"
        return f'"{value}"' if isinstance(value, str) else value

    given = {"name": name, "cpu": cpu, "memory": memory, **fields}
    return "[[budget.item]]\n" + "".join(
        f"{key} = {text(value)}\n" for key, value in given.items() if value is not None
    )


IDLE_HOST = item("host", "0", replaces="host")


def override(workload, cpu):
    return f'[[rightsize.override]]\nworkload = "{workload}"\ncpu = "{cpu}"\nreason = "agreed"\n'


def app(name, cpu, memory, on, *, spec=None, namespace=None, **fields):
    """A Deployment with one running pod on each node named."""
    template = pod_spec(f"{cpu}m", f"{memory}Mi", **(spec or {}))
    labels = {"app": name, "pod-template-hash": "7d9f8c6b5"}
    owner = owned_by("ReplicaSet", f"{name}-7d9f8c6b5")
    pods = [
        pod(
            f"{name}-7d9f8c6b5-{n}xkcd",
            template,
            node=node,
            namespace=namespace,
            labels=labels,
            **owner,
        )
        for n, node in enumerate(on, 4)
    ]
    return [deployment(name, template, replicas=len(on), namespace=namespace, **fields), *pods]


def budget(*objects, settings="", host=IDLE_HOST, flags=(), run=kuberoom_json):
    Path("kuberoom.toml").write_text(settings + host)
    return run("budget", "--cluster", save("cluster.json", *objects), *flags)


def declared(settings, *flags, nodes="cpu=4,memory=8Gi", run=kuberoom_json):
    Path("kuberoom.toml").write_text(settings)
    return run("budget", "--node", nodes, *flags)


def pair(amounts):
    return amounts["cpu"], amounts["memory"] and amounts["memory"] / MI


def line(sheet, name, side="proposed"):
    (found,) = (entry for entry in sheet["lines"] if entry["name"] == name)
    return pair(found[side])


def residuals(sheet, field="residual"):
    """Concurrent, then serialized."""
    return pair(sheet[field]["concurrent"]), pair(sheet[field]["serialized"])


def pools(run):
    return {pool["name"]: pool for pool in run.json["pools"]}


def outcome(run):
    return run.code, run.json["conclusion"], [c["kind"] for c in run.json["conditions"]]


def remedies(run):
    return [(r["kind"], r["amounts"] and pair(r["amounts"])) for r in run.json["remedies"]]


def ceilings(run):
    return {ceiling["name"]: ceiling["proposed"] for ceiling in run.json["ceilings"]}
