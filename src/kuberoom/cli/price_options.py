"""The flag that names price lists."""

import click

prices_option = click.option(
    "--prices",
    multiple=True,
    metavar="FILE",
    help="A price list, as a path or an address: our CSV or a cloud's own file. Repeatable.",
)
