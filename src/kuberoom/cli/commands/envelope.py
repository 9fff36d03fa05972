"""`kuberoom envelope`."""

from typing import Any

import click

from kuberoom.cli.commands.topology import (
    nodes_option,
    platform_option,
    record_option,
    vm_reserve_option,
)
from kuberoom.cli.options import (
    cluster_options,
    config_option,
    helm_options,
    namespace_option,
    output_options,
    profile_option,
)
from kuberoom.cli.output import Output, progress_bars


@click.command(short_help="What is the largest job that fits?")
@click.argument("sources", nargs=-1, type=click.Path(allow_dash=True), metavar="[SOURCE]...")
@click.option("--overhead", metavar="SIZE", help="All that runs beside the job: cpu=1,memory=3Gi.")
@click.option("--control-plane", metavar="SIZE", help="What the control plane's pods request.")
@click.option(
    "--add-on",
    "add_ons",
    multiple=True,
    metavar="SIZE",
    help="What an add-on requests: [name=dns,]cpu=100m,memory=70Mi. Repeatable.",
)
@click.option("--floor", metavar="SIZE", help="The smallest job.  [default: cpu=1,memory=2Gi]")
@click.option(
    "--anchor",
    type=click.Choice(["largest", "every"]),
    help="Size for the largest node, or for every node.  [default: largest]",
)
@click.option("--whole-cpus/--no-whole-cpus", default=None, help="Round CPU down to whole cores.")
@click.option("--whole-gib/--no-whole-gib", default=None, help="Round memory down to whole GiB.")
@cluster_options
@nodes_option
@vm_reserve_option
@record_option
@platform_option
@namespace_option
@helm_options
@profile_option
@config_option
@output_options
def envelope(output: Output, **options: Any) -> None:
    """The largest single pod: one node's allocatable minus the overhead, rounded down.

    The overhead is declared, or computed from SOURCE and add-ons, or what the cluster already
    requests. With --vm and no cluster named, it is a preflight for a machine with no cluster yet.

    \b
    Examples:
      kuberoom envelope
      kuberoom envelope --node cpu=8,memory=32Gi --overhead cpu=1,memory=3Gi
      kuberoom envelope ./chart --vm cpu=8,memory=16Gi --record laptop.json
    """
    from kuberoom.api.envelope import compute_envelope
    from kuberoom.render.pages.envelope import envelope_page

    with progress_bars() as progress:
        report = compute_envelope(**options, explain=output.explain, progress=progress)
    output.finish(report, envelope_page)
