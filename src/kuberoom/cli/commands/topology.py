"""`kuberoom topology`."""

from typing import Any

import click

from kuberoom.cli.options import config_option, output_options
from kuberoom.cli.output import Output, exit_with, print_text

nodes_option = click.option(
    "--nodes",
    "wanted_nodes",
    type=int,
    metavar="N",
    help="How many nodes are wanted on the VM.  [default: 1]",
)
vm_reserve_option = click.option(
    "--vm-reserve", metavar="MEMORY", help="What the VM needs for itself.  [default: 1Gi]"
)
record_option = click.option(
    "--record",
    "records",
    multiple=True,
    type=click.Path(),
    metavar="FILE",
    help="A record from `reserve measure`, instead of those in the settings. Repeatable.",
)
platform_option = click.option(
    "--platform", metavar="NAME", help="The platform whose measured reservation applies."
)


@click.command(short_help="How many nodes does this Docker VM have room for?")
@click.option("--vm", metavar="SIZE", help="As in cpu=8,memory=16Gi.  [default: ask Docker]")
@nodes_option
@vm_reserve_option
@click.option(
    "--node-minimum", metavar="SIZE", help="The least a node needs.  [default: overhead plus floor]"
)
@record_option
@platform_option
@click.option(
    "--emit",
    type=click.Choice(["k3d", "k3d-flags", "kind", "drop-in"]),
    help="Print only this configuration.",
)
@config_option
@output_options
def topology(emit: str | None, output: Output, **options: Any) -> None:
    """Divide a Docker or Podman VM among k3d or kind nodes, which each report all of it.

    \b
    Examples:
      kuberoom topology --nodes 3
      kuberoom topology --vm cpu=8,memory=16Gi --nodes 2 --emit k3d > k3d.yaml
    """
    from kuberoom.api.topology import plan_topology
    from kuberoom.render.page import Page
    from kuberoom.render.pages.topology import topology_page
    from kuberoom.render.terminal import Terminal

    if emit and output.style != "table":
        raise click.UsageError("--emit prints a configuration, so it cannot be combined with -o")
    report = plan_topology(**options, explain=output.explain)
    if not emit:
        output.finish(report, topology_page)
    judged = output.judge(report)
    if report.explanations or any(finding.severity != "info" for finding in judged.findings):
        summary = Page(topology_page(report).headline)
        click.echo(Terminal().render(judged, summary), err=True, nl=False)
    if judged.verdict == "pass":
        print_text(report.configurations[emit])
    exit_with(judged)
