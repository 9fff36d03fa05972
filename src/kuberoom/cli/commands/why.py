"""`kuberoom why`."""

import click

from kuberoom.cli import options
from kuberoom.cli.fleet import answer_for_each
from kuberoom.cli.output import Output
from kuberoom.load.inputs import Cluster


@click.command(short_help="Why is a pod Pending, or not created, and what would fix it?")
@click.argument("names", metavar="[POD | KIND/NAME]...", nargs=-1)
@options.namespace_options
@options.fleet_options
@options.config_option
@options.sorted_output_options
def why(
    names: tuple[str, ...],
    namespace: str | None,
    clusters: list[Cluster],
    config: str | None,
    output: Output,
) -> None:
    """Give the main reason why each pod waits, and the smallest fix that places it.

    With no name, every namespace is looked at. It exits 1 if any pod cannot be placed.

    \b
    Examples:
      kuberoom why
      kuberoom why deploy/api -n shop
      kuberoom why api-7c9f8d6b5-x2kqp --cluster dump.json
    """
    from kuberoom.api.why import explain_pending
    from kuberoom.render.pages.why import why_page

    answer_for_each(
        clusters,
        lambda cluster, progress: explain_pending(
            names,
            cluster,
            namespace=namespace,
            config=config,
            explain=output.explain,
            progress=progress,
        ),
        why_page,
        output,
    )
