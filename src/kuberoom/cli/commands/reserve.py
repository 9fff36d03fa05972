"""`kuberoom reserve`, and its commands `measure` and `verify`."""

from typing import Any

import click

from kuberoom.cli.commands.reserve_derive import derive, node_type_option
from kuberoom.cli.options import (
    Decorator,
    Duration,
    cluster_options,
    config_option,
    live_cluster_options,
    namespace_option,
    output_options,
)
from kuberoom.cli.output import Output, progress_bars

_node_names = click.option(
    "--node-name", "node_names", multiple=True, metavar="NAME", help="Only this node. Repeatable."
)


def _duration(flag: str, name: str, default: str, text: str) -> Decorator:
    return click.option(flag, name, type=Duration(), default=default, show_default=True, help=text)


@click.group(short_help="What must the kubelet reserve, and does the live node agree?")
def reserve() -> None:
    """Measure a node's own needs, derive its reservation, and verify it.

    \b
    Examples:
      kuberoom reserve measure laptop.json --load-image busybox
      kuberoom reserve derive laptop.json --write 50-reserve.conf
      kuberoom reserve verify 50-reserve.conf
    """


reserve.add_command(derive)


@reserve.command(short_help="Sample what live nodes use outside their pods.")
@click.argument("file", type=click.Path(dir_okay=False))
@_node_names
@click.option("--load-image", metavar="IMAGE", help="Run the built-in load pod, with this image.")
@click.option("--load-size", metavar="SIZE", help="What it uses.  [default: cpu=1,memory=512Mi]")
@click.option(
    "--load-manifest", type=click.Path(), metavar="FILE", help="Run these pods as the load."
)
@click.option("--passive", is_flag=True, help="Run nothing: the node's real work is the load.")
@_duration("--idle-time", "idle_seconds", "300s", "How long to sample before the load.")
@_duration("--load-time", "load_seconds", "300s", "How long to sample under load.")
@_duration("--interval", "interval", "10s", "The time between samples.")
@click.option("--platform", metavar="NAME", help="The record's label, instead of the detected one.")
@node_type_option
@click.option("--overwrite", is_flag=True, help="Replace FILE if it is a record.")
@namespace_option
@live_cluster_options
@config_option
@output_options
def measure(file: str, output: Output, **options: Any) -> None:
    """Sample nodes while idle, pulling an image and under load; write the record to FILE.

    A load pod runs only when asked for, and is always removed. Ctrl-C keeps the samples so far.

    \b
    Examples:
      kuberoom reserve measure laptop.json --load-image python:3.13
      kuberoom reserve measure gpu.json --node-name gpu-1 --load-manifest job.yaml
      kuberoom reserve measure busy.json -l pool=web --passive --load-time 1h
    """
    from kuberoom.api.reserve_measure import measure_reservation
    from kuberoom.render.pages.reserve import measure_page

    try:
        with progress_bars() as progress:
            report = measure_reservation(file, explain=output.explain, progress=progress, **options)
    except KeyboardInterrupt as interruption:
        if str(interruption):
            click.echo(f"kuberoom: {interruption}", err=True)
        raise
    output.finish(report, measure_page, wrote=True)


@reserve.command(short_help="Check that live nodes reserve what a file declares.")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@_node_names
@click.option(
    "--cgroup-root", type=click.Path(), metavar="DIR", help="The node's /sys/fs/cgroup, to check."
)
@cluster_options
@config_option
@output_options
def verify(output: Output, **options: Any) -> None:
    """Check each node against FILE, in any form that `reserve derive` writes.

    Run on a node, it checks the limit and weight of the pods' cgroup too.

    \b
    Examples:
      kuberoom reserve verify 50-reserve.conf
      kuberoom reserve verify /etc/rancher/k3s/config.yaml --node-name edge-1
    """
    from kuberoom.api.reserve_verify import verify_reservation
    from kuberoom.render.pages.reserve import verify_page

    with progress_bars() as progress:
        report = verify_reservation(**options, explain=output.explain, progress=progress)
    output.finish(report, verify_page)
