"""`kuberoom why`."""

from functools import partial
from typing import Any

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
def why(clusters: list[Cluster], output: Output, **arguments: Any) -> None:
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

    ask = partial(explain_pending, **arguments, explain=output.explain)
    answer_for_each(clusters, ask, why_page, output)
