"""`kuberoom completion`."""

import click

from kuberoom.cli.output import print_text


@click.command(short_help="Print a shell completion script.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the completion script for SHELL.

    \b
    Examples:
      eval "$(kuberoom completion bash)"
      kuberoom completion fish > ~/.config/fish/completions/kuberoom.fish
    """
    from click import shell_completion as shells

    completer = {
        "bash": shells.BashComplete,
        "zsh": shells.ZshComplete,
        "fish": shells.FishComplete,
    }
    script = completer[shell](context.find_root().command, {}, "kuberoom", "_KUBEROOM_COMPLETE")
    print_text(script.source())
