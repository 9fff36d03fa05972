"""`kuberoom embed`."""

from typing import Any

import click

from kuberoom.cli.commands.topology import record_option
from kuberoom.cli.options import (
    config_option,
    helm_options,
    namespace_option,
    output_options,
    profile_option,
)
from kuberoom.cli.output import Output, progress_bars


@click.command(short_help="Put the figures into Bash and PowerShell installers.")
@click.argument("files", nargs=-1, required=True, type=click.Path(), metavar="FILE...")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if a block has drifted.")
@record_option
@click.option(
    "--overhead-from",
    multiple=True,
    type=click.Path(allow_dash=True),
    metavar="SOURCE",
    help="Take the overhead from what this chart or these manifests request. Repeatable.",
)
@namespace_option
@helm_options
@profile_option
@config_option
@output_options
def embed(output: Output, **options: Any) -> None:
    """Write a marked block of constants, reservations and functions into each script.

    The figures come from kuberoom.toml and the records. The rest of each file stays as it is.

    \b
    Examples:
      kuberoom embed install.sh install.ps1
      kuberoom embed install.sh install.ps1 --check
      kuberoom embed install.sh --overhead-from ./chart
    """
    from kuberoom.api.embed import embed_figures
    from kuberoom.render.pages.embed import embed_page

    with progress_bars() as progress:
        report = embed_figures(**options, explain=output.explain, progress=progress)
    output.finish(report, embed_page, wrote=any(f.state == "written" for f in report.files))
