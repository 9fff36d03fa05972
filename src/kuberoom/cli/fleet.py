"""One question put to one cluster, or to each of several contexts."""

from __future__ import annotations

import contextlib
import io
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn, TextIO

from kuberoom.cli.output import Output, progress_bars
from kuberoom.errors import KuberoomError
from kuberoom.load.inputs import Cluster

if TYPE_CHECKING:
    from kuberoom.model.report import AnyReport
    from kuberoom.render.page import Page


def answer_for_each(
    clusters: list[Cluster],
    ask: Callable[..., AnyReport],
    lay_out: Callable[[AnyReport], Page],
    output: Output,
) -> NoReturn:
    """With one cluster, its own report. With several, a summary that holds each one's.

    `ask` is a public function, with all its arguments but `cluster` and `progress` given.
    """
    if len(clusters) == 1:
        with progress_bars() as progress:
            report = ask(cluster=clusters[0], progress=progress)
        output.finish(report, lay_out)

    from kuberoom.findings.inputs import NoAnswer
    from kuberoom.model.fleet import ClusterAnswer, fleet_report
    from kuberoom.model.report import Report
    from kuberoom.render.data import report_data
    from kuberoom.render.pages.fleet import fleet_page

    answers, pages = [], {}
    for context, outcome in _outcomes(clusters, ask).items():
        if isinstance(outcome, KuberoomError):
            # The finding's subject names the context already.
            cause = (
                str(outcome)
                .removeprefix(f"context {context}: ")
                .removeprefix(f"context {context} ")
            )
            answer = ClusterAnswer(context, "unknown", "It gave no answer.", None)
            answers.append(
                (answer, Report(verdict="unknown", findings=(NoAnswer(cause).finding(),)))
            )
            continue
        page = pages[context] = lay_out(outcome)
        judged = output.judge(outcome)
        answer = ClusterAnswer(context, judged.verdict, page.headline, report_data(judged))
        answers.append((answer, judged))
    output.finish(fleet_report(answers), lambda fleet: fleet_page(fleet, pages))


def _outcomes(
    clusters: list[Cluster], ask: Callable[..., AnyReport]
) -> dict[str, AnyReport | KuberoomError]:
    """One cluster's failure hides no other's answer, but a mistake of the user's is an error."""
    from kuberoom.clients.kubernetes import ClusterError
    from kuberoom.clients.kubernetes.kubeconfig import find_target

    for cluster in clusters:
        if cluster.is_live:
            find_target(cluster.kubeconfig, cluster.context)
    outcomes: dict[str, AnyReport | KuberoomError] = {}
    with _replayed_input():
        for cluster in clusters:
            try:
                with progress_bars() as progress:
                    outcomes[cluster.context or ""] = ask(cluster=cluster, progress=progress)
            except KuberoomError as error:
                outcomes[cluster.context or ""] = error
    errors = [outcome for outcome in outcomes.values() if isinstance(outcome, KuberoomError)]
    mistakes = [error for error in errors if not isinstance(error, ClusterError)]
    if mistakes and len(errors) == len(outcomes):
        raise mistakes[0]
    return outcomes


class _Replay:
    """Standard input that starts again for each reader, since every cluster is given SOURCE."""

    def __init__(self, real: TextIO) -> None:
        self._real = real

    @cached_property
    def _content(self) -> bytes:
        return self._real.buffer.read()

    @property
    def buffer(self) -> io.BytesIO:
        return io.BytesIO(self._content)

    def isatty(self) -> bool:
        return self._real.isatty()


@contextlib.contextmanager
def _replayed_input() -> Iterator[None]:
    real = sys.stdin
    sys.stdin = real and _Replay(real)
    try:
        yield
    finally:
        sys.stdin = real
