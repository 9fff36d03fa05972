"""`kuberoom nodes`."""

from functools import partial
from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.fleet import answer_for_each
from kuberoom.cli.output import Output
from kuberoom.load.inputs import Cluster


@click.command(short_help="Capacity, allocatable, requested and free, per node.")
@click.argument("names", metavar="[NODE]...", nargs=-1)
@click.option("--by", metavar="pool|zone|type|LABEL", help="Show totals for each group of nodes.")
@click.option("--pods", is_flag=True, help="List the pods on each node.")
@click.option("--containers", is_flag=True, help="List the containers on each node.")
@click.option(
    "--use", is_flag=True, help="Add what is in use now, from metrics-server or else the kubelets."
)
@options.labels_option
@click.option(
    "--sort-by",
    metavar="FIELD",
    help="name, pool, zone or type; cpu, memory or pods (fullest first); or a figure: free.cpu.",
)
@options.fleet_options
@options.namespace_options
@options.prices_option
@options.config_option
@options.list_output_options
def nodes(clusters: list[Cluster], output: Output, **arguments: Any) -> None:
    """Show what each node has, what its pods request, and what is free.

    \b
    Examples:
      kuberoom nodes
      kuberoom nodes --by pool
      kuberoom nodes worker-3 --pods --use
      kuberoom nodes -l pool=batch -o wide
      kubectl get nodes,pods -A -o json | kuberoom nodes --cluster -
    """
    from kuberoom.api.nodes import list_nodes
    from kuberoom.render.pages.nodes import nodes_page

    ask = partial(list_nodes, **arguments, explain=output.explain)
    answer_for_each(
        clusters, ask, partial(nodes_page, is_sorted=arguments["sort_by"] is not None), output
    )
