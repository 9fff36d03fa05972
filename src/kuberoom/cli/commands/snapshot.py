"""`kuberoom snapshot`."""

from typing import Any

import click

from kuberoom.cli import options
from kuberoom.cli.output import Output, progress_bars
from kuberoom.cli.prometheus_options import prometheus_options


@click.command(short_help="Save a cluster, and its usage, for offline use.")
@click.argument("file", type=click.Path())
@options.saved_cluster_options
@options.namespace_option
@prometheus_options
@options.config_option
@options.output_options
def snapshot(output: Output, **arguments: Any) -> None:
    """Save a cluster to FILE. With --cluster FILE, every command then answers as it did live.

    The file holds no Secrets, environment values or command lines.

    \b
    Examples:
      kuberoom snapshot prod.json.gz --context prod
      kuberoom snapshot prod.json.gz --prometheus-url http://localhost:9090
      kubectl get nodes,pods -A -o json | kuberoom snapshot small.json.gz --cluster -
    """
    from kuberoom.api.snapshot import take_snapshot
    from kuberoom.render.pages.snapshot import snapshot_page

    with progress_bars() as progress:
        report = take_snapshot(**arguments, progress=progress)
    output.finish(report, snapshot_page, wrote=True)
