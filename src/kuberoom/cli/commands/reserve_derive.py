"""`kuberoom reserve derive`."""

from typing import Any

import click

from kuberoom.cli.options import cluster_options, config_option, output_options
from kuberoom.cli.output import Output, exit_with, print_text, progress_bars
from kuberoom.cli.prometheus_options import prometheus_options
from kuberoom.load.inputs import Cluster

_FORMS = ("drop-in", "flags", "k3s", "k3d", "kind", "kubeadm", "talos", "talos-1.14", "nodeadm")

node_type_option = click.option(
    "--node-type",
    type=click.Choice(["container", "capped", "machine"]),
    help="A node is an uncapped container, one with a memory cap, or the whole machine.",
)


@click.command(short_help="Turn records into a reservation and its kubelet configuration.")
@click.argument("records", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--platform", metavar="NAME", help="Only this platform. It labels CSV and history.")
@node_type_option
@click.option("--emit", type=click.Choice(_FORMS), help="Print the configuration in this form.")
@click.option(
    "--write",
    type=click.Path(dir_okay=False),
    metavar="FILE",
    help="Set the values in this file, and keep all else in it.",
)
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if --write's file has drifted.")
@click.option("--kube-cgroup", metavar="CGROUP", help="Enforce kubeReserved on this cgroup.")
@click.option("--system-cgroup", metavar="CGROUP", help="Enforce systemReserved on this cgroup.")
@click.option("--enforce-cpu-only", is_flag=True, help="Enforce with no hard memory limit.")
@click.option(
    "--cgroup-root", type=click.Path(), metavar="DIR", help="Check that those cgroups exist here."
)
@click.option("--live", is_flag=True, help="Say if it is safe on the kubeconfig's cluster now.")
@cluster_options
@prometheus_options
@config_option
@output_options
def derive(
    records: tuple[str, ...], live: bool, cluster: Cluster, output: Output, **options: Any
) -> None:
    """Derive what the kubelet must reserve from RECORDS, sample CSV or usage history.

    With no RECORDS, those listed in kuberoom.toml are used. Given a cluster, it says whether the
    reservation is safe to apply now. It changes nothing on a cluster.

    \b
    Examples:
      kuberoom reserve derive laptop.json
      kuberoom reserve derive samples.csv --platform edge --emit k3s
      kuberoom reserve derive laptop.json --write 50-reserve.conf --check
      kuberoom reserve derive laptop.json --context prod
      kuberoom reserve derive --prometheus-discover -l pool=web --platform web
    """
    from kuberoom.api.reserve_derive import derive_reservation
    from kuberoom.render.pages.reserve import derive_page

    through_cluster = options["prometheus"].service or options["prometheus"].discover
    named = live or through_cluster or cluster.is_named or cluster.selector
    if cluster.vm and not named:
        raise click.UsageError("--vm is the machine under a cluster; add --live or --cluster")
    with progress_bars() as progress:
        report = derive_reservation(
            records,
            cluster=cluster if named else None,
            explain=output.explain,
            progress=progress,
            **options,
        )
    if not (options["emit"] and options["write"] is None and output.style == "table"):
        output.finish(report, derive_page, wrote=bool(report.emitted and report.emitted.written))
    # Standard output holds the configuration alone, so that it can be redirected to a file.
    from msgspec.structs import replace

    from kuberoom.render.terminal import Terminal

    judged = output.judge(report)
    click.echo(Terminal().render(judged, derive_page(replace(report, emitted=None))), err=True)
    if report.emitted and judged.verdict != "fail":
        print_text(report.emitted.text)
    exit_with(judged)
