"""`kuberoom fit`."""

from functools import partial
from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.fleet import answer_for_each
from kuberoom.cli.output import Output
from kuberoom.load.inputs import Cluster
from kuberoom.model.scenarios import SCENARIOS


@click.command(short_help="Will it schedule, roll out, scale out, drain and survive an outage?")
@click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=click.Path(allow_dash=True))
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    type=click.Choice(SCENARIOS),
    help="Run only this scenario, and judge by it. Repeatable.",
)
@click.option(
    "--drain",
    multiple=True,
    metavar="NODES",
    help="Drain these nodes together: a name or a label selector. Repeatable.",
)
@click.option(
    "--lose",
    multiple=True,
    metavar="NODES",
    help="Lose these nodes together: a name or a label selector. Repeatable.",
)
@click.option(
    "--add-node",
    "add_nodes",
    multiple=True,
    metavar="SIZE",
    help="Try with more nodes: a size as for --node, or like=NODE[,count=3]. Repeatable.",
)
@options.fixed_nodes_option
@click.option(
    "--server-dry-run",
    is_flag=True,
    help="Let the live API server admit one pod of each workload, storing nothing.",
)
@click.option(
    "--max-replicas",
    metavar="KIND/NAME",
    help="Also find the most replicas of this workload that fit, and what then runs out.",
)
@options.helm_options
@options.profile_option
@options.namespace_options
@options.fleet_options
@options.config_option
@options.output_options
def fit(clusters: list[Cluster], output: Output, **arguments: Any) -> None:
    """Place SOURCE on a cluster as the scheduler would, or with no SOURCE judge the cluster.

    SOURCE is a YAML or JSON file, a folder, - for standard input, a Helm chart, a Kustomize
    folder, or a Flux or Argo CD repository.
    Steady and rollout decide the verdict, and the other scenarios are shown beside
    them. Pool-upgrade runs only when it is named.

    \b
    Examples:
      kuberoom fit ./chart --node cpu=4,memory=16Gi,count=3
      kuberoom fit app.yaml --cluster dump.json -n shop
      kuberoom fit --scenario drain
      kuberoom fit --lose topology.kubernetes.io/zone=eu-west-1a
    """
    from kuberoom.api.fit import check_fit
    from kuberoom.render.pages.fit import fit_page

    ask = partial(check_fit, **arguments, explain=output.explain)
    answer_for_each(clusters, ask, fit_page, output)
