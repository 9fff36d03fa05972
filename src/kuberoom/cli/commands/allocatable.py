"""`kuberoom allocatable`."""

from typing import Any

import click

from kuberoom.cli.options import config_option, output_options
from kuberoom.cli.output import Output


@click.command(short_help="What will this kubelet configuration leave for pods?")
@click.option(
    "--node",
    required=True,
    metavar="SIZE",
    help="The machine's capacity: cpu=4,memory=16Gi[,ephemeral-storage=100Gi][,platform=gke].",
)
@click.option(
    "--kubelet-config",
    "--configz",
    type=click.Path(allow_dash=True),
    metavar="FILE",
    help="The kubelet's --config file, or a saved /configz.",
)
@click.option(
    "--drop-in",
    "drop_ins",
    multiple=True,
    type=click.Path(),
    metavar="PATH",
    help="A drop-in file, or the folder of --config-dir. Repeatable.",
)
@click.option(
    "--kubelet-arg",
    "kubelet_args",
    multiple=True,
    metavar="--FLAG=VALUE",
    help="A flag of the kubelet. Repeatable.",
)
@click.option("--compare", is_flag=True, help="Compare all platform presets on this machine.")
@config_option
@output_options
def allocatable(output: Output, **arguments: Any) -> None:
    """Show how a kubelet gets from capacity to allocatable.

    Exits 1 if the kubelet would refuse to start.

    \b
    Examples:
      kuberoom allocatable --node cpu=4,memory=16Gi --kubelet-config config.yaml
      kuberoom allocatable --node cpu=4,memory=16Gi,platform=k3s \\
          --kubelet-arg=--kube-reserved=cpu=100m,memory=1Gi
      kuberoom allocatable --node cpu=4,memory=16Gi --compare
    """
    from kuberoom.api.allocatable import compute_allocatable
    from kuberoom.render.pages.allocatable import allocatable_page

    output.finish(compute_allocatable(**arguments, explain=output.explain), allocatable_page)
