"""Printing a report, showing progress, and the exit code of each verdict."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NoReturn, TextIO

import click

from kuberoom.errors import KuberoomError

if TYPE_CHECKING:
    from kuberoom.model.progress import Progress
    from kuberoom.model.report import AnyReport, Report
    from kuberoom.render.page import Page

FORMATS = ("table", "wide", "json", "yaml", "csv", "markdown", "sarif", "github")
EXIT_CODES = {"pass": 0, "fail": 1, "unknown": 3}
_STYLE = "kuberoom.style"


@dataclass(frozen=True)
class Output:
    style: str
    explain: bool
    strict: bool
    no_headers: bool = False
    sort_by: str | None = None

    def __post_init__(self) -> None:
        if self.no_headers and self.style not in {"table", "wide"}:
            raise click.UsageError(f"--no-headers is for -o table and -o wide, not {self.style}")
        if self.sort_by is not None and self.style not in {"table", "wide", "markdown"}:
            raise click.UsageError(
                f"--sort-by is for -o table, wide and markdown, not {self.style}"
            )
        if context := click.get_current_context(silent=True):
            context.meta[_STYLE] = self.style

    def judge(self, report: AnyReport) -> AnyReport:
        """Without the findings that the settings accept, and with `--strict` applied."""
        report = _without_accepted(report)
        return report.strictly() if self.strict else report

    def finish(
        self, report: AnyReport, lay_out: Callable[[AnyReport], Page], *, wrote: bool = False
    ) -> NoReturn:
        """Print the report in the chosen format, and exit with the code of its verdict.

        Exit code 2 tells a script that nothing has changed, so a command that `wrote` files keeps
        its verdict even if the report cannot be printed.
        """
        from kuberoom.model.report import with_files_listed

        report = _without_accepted(with_files_listed(report) if self.explain else report)
        judged = report.strictly() if self.strict else report
        try:
            print_text(self._text(judged, lambda: lay_out(report), judged is not report))
        except Exception as error:
            if not wrote or isinstance(error, BrokenPipeError):
                raise
            abandon(sys.stdout)
            cause = getattr(error, "strerror", None) or repr(error)
            cause = str(error) if isinstance(error, KuberoomError) else cause
            complain(f"the files were written, but the report cannot be printed: {cause}")
        exit_with(judged)

    def _text(self, report: Report, lay_out: Callable[[], Page], failed_strict: bool) -> str:
        from msgspec.structs import replace

        from kuberoom.render import annotations, data, markdown, sorting, terminal
        from kuberoom.render.page import accepted_blocks

        if self.style in {"json", "yaml"}:
            write = data.json_text if self.style == "json" else data.yaml_text
            return write(data.report_fields(report))
        page = lay_out() if self.sort_by is None else sorting.sorted_page(lay_out(), self.sort_by)
        page = replace(page, blocks=[*page.blocks, *accepted_blocks(report.accepted)])
        if failed_strict:
            page = replace(
                page,
                headline=f"There are warnings, and --strict is set. {page.headline}",
                folded=frozenset(),
            )
        if self.style == "csv":
            return data.csv_text(page.records)
        if self.style == "markdown":
            return markdown.render_markdown(report, page)
        if self.style == "sarif":
            return data.json_text(annotations.sarif_data(report, page.headline, _first_source()))
        if self.style == "github":
            return annotations.github_text(report, page.headline)
        interactive = sys.stdout.isatty()
        width = shutil.get_terminal_size().columns if interactive else 80
        fancy = interactive and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        screen = terminal.Terminal(max(40, width), fancy, wide=self.style == "wide")
        return screen.rows(page) if self.no_headers else screen.render(report, page)


def _without_accepted(report: AnyReport) -> AnyReport:
    """With the findings that the command's settings accept moved to `accepted`."""
    from kuberoom.formats.settings import load_settings, settings_path
    from kuberoom.model.accepted import with_accepted

    params = click.get_current_context().params
    path = settings_path(params["config"]) if report.findings and "config" in params else None
    # The command has read them once already, which is all that a pipe allows.
    return with_accepted(report, load_settings(path).accept) if path and path.is_file() else report


def exit_with(report: Report) -> NoReturn:
    raise click.exceptions.Exit(EXIT_CODES[report.verdict])


def _first_source() -> str | None:
    from kuberoom.load.locations import main_file

    sources = click.get_current_context().params.get("sources") or ()
    return next(filter(None, map(main_file, sources)), None)


@contextlib.contextmanager
def errors_in_output(context: click.Context) -> Iterator[None]:
    """A pull request shows only standard output, so the formats made for one get the error too."""
    try:
        yield
    except (KuberoomError, click.ClickException) as error:
        if (style := context.meta.get(_STYLE)) in {"markdown", "sarif", "github"}:
            with contextlib.suppress(OSError):
                print_text(_error_text(style, str(error)))
        raise


def _error_text(style: str, message: str) -> str:
    from kuberoom.render import annotations, data, markdown

    if style == "sarif":
        return data.json_text(annotations.sarif_error(message))
    if style == "github":
        return annotations.github_command("error", message)
    return markdown.error_markdown(message)


def print_text(text: str) -> None:
    """Write UTF-8 whatever the locale, and flush so that a full disk is noticed here."""
    remaining = memoryview(text.encode(errors="backslashreplace"))
    while remaining:
        remaining = remaining[sys.stdout.buffer.write(remaining) :]
    sys.stdout.buffer.flush()


def complain(cause: str | click.ClickException) -> None:
    """Never raises, so that the exit code holds even if nothing can be written."""
    try:
        if isinstance(cause, click.ClickException):
            cause.show()
        else:
            from kuberoom.render.page import printable

            click.echo("kuberoom: " + "\n".join(map(printable, cause.split("\n"))), err=True)
    except (OSError, KeyboardInterrupt):
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """Keep the interpreter from failing again when it flushes the stream at exit."""
    if stream in (sys.__stdout__, sys.__stderr__):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextlib.contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on standard error if it is a terminal, drawn soon after the first report."""
    from kuberoom.model.progress import silent

    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    from kuberoom.render.page import printable

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    tasks: dict[str, progress.TaskID] = {}
    delay = threading.Timer(0.5, bars.start)  # A quick answer should not flicker.

    def report(label: str, done: int, total: int | None) -> None:
        if not tasks:
            delay.start()
        if label not in tasks:
            tasks[label] = bars.add_task(printable(label), total=total)
        bars.update(tasks[label], completed=done, total=total)

    try:
        yield report
    finally:
        if tasks:
            delay.cancel()
            delay.join()
        if bars.live.is_started:
            bars.stop()
