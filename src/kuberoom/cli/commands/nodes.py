"""`kuberoom nodes`."""

import click

from kuberoom.cli import options
from kuberoom.cli.fleet import answer_for_each
from kuberoom.cli.output import Output
from kuberoom.cli.price_options import prices_option
from kuberoom.load.inputs import Cluster


@click.command(short_help="Capacity, allocatable, requested and free, per node.")
@options.fleet_options
@options.namespace_option
@prices_option
@options.config_option
@options.output_options
def nodes(
    clusters: list[Cluster],
    namespace: str | None,
    prices: tuple[str, ...],
    config: str | None,
    output: Output,
) -> None:
    """Show what each node has, what its pods request, and what is free.

    \b
    Examples:
      kuberoom nodes
      kuberoom nodes -l pool=batch -o wide
      kubectl get nodes,pods -A -o json | kuberoom nodes --cluster -
    """
    from kuberoom.api.nodes import list_nodes
    from kuberoom.render.pages.nodes import nodes_page

    answer_for_each(
        clusters,
        lambda cluster, progress: list_nodes(
            cluster,
            namespace=namespace,
            prices=prices,
            config=config,
            explain=output.explain,
            progress=progress,
        ),
        nodes_page,
        output,
    )
