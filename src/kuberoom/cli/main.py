"""The command line. A command imports its work only when it runs, so that `--help` is quick."""

import atexit
import contextlib
import gc
import importlib
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import click

from kuberoom.cli.output import abandon, complain, errors_in_output
from kuberoom.errors import KuberoomError

COMMANDS = (
    "footprint",
    "nodes",
    "fit",
    "why",
    "snapshot",
    "allocatable",
    "reserve",
    "topology",
    "envelope",
    "embed",
    "rightsize",
    "budget",
    "plan",
    "review",
    "completion",
)
EXIT_ERROR, EXIT_INTERRUPTED, EXIT_CLOSED_PIPE = 2, 130, 141


class _Commands(click.Group):
    """Each command is the function of its name in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(
            importlib.import_module(f"kuberoom.cli.commands.{cmd_name}"), cmd_name
        )
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _exit_on_closed_pipe(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _exit_on_closed_pipe(ctx), errors_in_output(ctx):
            return super().invoke(ctx)


@contextlib.contextmanager
def _exit_on_closed_pipe(ctx: click.Context) -> Iterator[None]:
    """Left to click, this would exit 1, which means "does not fit"."""
    try:
        yield
    except BrokenPipeError:
        abandon(sys.stdout)
        ctx.exit(EXIT_CLOSED_PIPE)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kuberoom", prog_name="kuberoom")
def kuberoom() -> None:
    """Is there room? Kubernetes capacity from the machine down to the pod.

    \b
    Examples:
      kuberoom fit ./chart --node cpu=4,memory=16Gi
      kuberoom nodes
      kuberoom review --output-dir review

    \b
    Exit codes: 0 pass, 1 fail, 2 bad usage or input, 3 unknown.
    """


def main(arguments: list[str] | None = None) -> NoReturn:
    _prepare_process()
    as_plugin = Path(sys.argv[0]).stem == "kubectl-room"
    name = "kubectl room" if as_plugin else "kuberoom"
    try:
        sys.exit(kuberoom.main(arguments, prog_name=name, standalone_mode=False) or 0)
    except click.ClickException as error:
        _stop(error)
    except (click.Abort, KeyboardInterrupt):
        _stop("interrupted", EXIT_INTERRUPTED)
    except KuberoomError as error:
        _stop(str(error))
    except MemoryError:
        _stop("out of memory")
    except OSError as error:
        abandon(sys.stdout)
        _stop(f"{error.filename or 'cannot finish'}: {error.strerror or error}")
    except Exception as error:
        if os.environ.get("KUBEROOM_DEBUG"):
            raise
        _stop(f"internal error: {error!r}. Set KUBEROOM_DEBUG=1 for the traceback.")


def _prepare_process() -> None:
    # Nearly all that a command makes lives to its end, so collect seldom, and not at exit.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    # No matrix here is large enough for threads, which numpy would start and leave spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A CI runner's SIGTERM and a lost terminal must clean up as Ctrl-C does; nohup still holds.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    # A stream that the caller closed is None.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115


def _stop(cause: str | click.ClickException, code: int = EXIT_ERROR) -> NoReturn:
    complain(cause)
    sys.exit(code)
