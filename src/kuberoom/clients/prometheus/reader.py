"""Queries over many pods at once, split by pods or by time when the server refuses their size."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from kuberoom.analysis.rightsize.statistics import Samples, highest_by, pooled
from kuberoom.analysis.rightsize.usage import DAY, HOUR
from kuberoom.clients.prometheus.client import Client, Series, TooLargeError
from kuberoom.clients.prometheus.promql import Selection
from kuberoom.clients.threads import concurrently

Key = tuple[str, ...]
Expression = Callable[[str], str]
"""PromQL for the series that some label matchers select."""

MOST_POINTS = 10_000
MOST_MEMBERS = 500
_MOST_SERIES_SECONDS = 2_000 * 7 * DAY
_INDEX_SPAN = 6 * HOUR


class _Span(NamedTuple):
    """The moments after `start` up to `end`. It is only ever cut at whole steps from `start`."""

    start: int
    end: int
    step: int

    def halves(self) -> list["_Span"]:
        middle = self.start + (self.end - self.start) // self.step // 2 * self.step
        parts = [self._replace(end=middle), self._replace(start=middle)]
        return parts if middle > self.start else []


_Ask = Callable[[Selection, _Span], list[Series]]


class _TooLongError(TooLargeError):
    """Even one pod is refused over a span that cannot be cut."""


def _aligned(start: int, end: int, step: int) -> _Span:
    return _Span(start // step * step, end // step * step, step)


class Reader:
    """Results are keyed by their values of the labels in `by`."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._fits_alone: dict[tuple[str, int], bool] = {}

    def count_series(self, selector: str, by: Key, start: int, end: int) -> Counter[Key]:
        """About how many series had each of these values of the labels, at any time in the span.

        It reads the samples, since Azure and Mimir may cut a request for the index to its last
        hours and not say so.
        """
        found: Counter[Key] = Counter()
        try:
            now = self.client.instant(f"count({selector})", end)
            series = sum(one.value[1] for one in now if one.value)
            length = max(HOUR, int(_MOST_SERIES_SECONDS / max(series, 1)))
            spans = [_Span(at, min(end, at + length), 600) for at in range(start, end, length)]
            parts = concurrently(partial(self._counted, selector, by), spans)
        except TooLargeError:
            parts = [self._indexed(selector, by, start, end)]
        for part in parts:
            found |= part
        return found

    def _counted(self, selector: str, by: Key, span: _Span) -> Counter[Key]:
        samples = f"count_over_time({selector}[{span.end - span.start}s])"
        try:
            found = self.client.instant(f"count by ({','.join(by)}) ({samples})", span.end)
        except TooLargeError:
            if span.end - span.start < 2 * HOUR:
                raise
            first, second = (self._counted(selector, by, half) for half in span.halves())
            return first | second
        return Counter({_key(one, by): round(one.value[1]) for one in found if one.value})

    def _indexed(self, selector: str, by: Key, start: int, end: int) -> Counter[Key]:
        """For a store that limits the series in a query: the index, a few hours at a time."""
        found: Counter[Key] = Counter()
        for at in range(start, end, _INDEX_SPAN):
            try:
                series = self.client.label_sets(selector, at, min(end, at + _INDEX_SPAN))
            except TooLargeError as error:
                raise TooLargeError(f"{error}; try one namespace at a time, with -n") from None
            found |= Counter(tuple(labels.get(name, "") for name in by) for labels in series)
        return found

    def samples(
        self, expression: Expression, by: Key, selection: Selection, start: int, end: int, step: int
    ) -> dict[Key, Samples]:
        """The expression at each whole step."""

        def ask(part: Selection, span: _Span) -> list[Series]:
            return self.client.ranged(expression(part.matchers), span.start + step, span.end, step)

        first, last, _ = _aligned(start, end, step)
        pieces: dict[Key, list[Samples]] = defaultdict(list)
        for since in range(first, last, MOST_POINTS * step):
            span = _Span(since, min(last, since + MOST_POINTS * step), step)
            for _, series in self._split(expression(""), ask, selection, span):
                if len((piece := _samples(series)).times):
                    pieces[_key(series, by)].append(piece)
        return {k: p[0] if len(p) == 1 else highest_by(*pooled(p)) for k, p in pieces.items()}

    def totals(
        self,
        expression: Callable[[str, str], str],
        by: Key,
        selection: Selection,
        start: int,
        end: int,
    ) -> dict[Key, list[float]]:
        """An expression of matchers and a range, with one value for each part of the window."""

        def ask(part: Selection, span: _Span) -> list[Series]:
            query = expression(part.matchers, f"[{span.end - span.start}s]")
            return self.client.instant(query, span.end)

        parts: dict[Key, dict[_Span, float]] = defaultdict(dict)
        for span, series in self._split(expression("", ""), ask, selection, _Span(start, end, 600)):
            if series.value and math.isfinite(series.value[1]):
                parts[_key(series, by)][span] = series.value[1]
        return {key: list(values.values()) for key, values in parts.items()}

    def percentiles(
        self,
        expression: Expression,
        by: Key,
        selection: Selection,
        start: int,
        end: int,
        step: int,
        wanted: Sequence[float],
    ) -> dict[Key, list[float]]:
        """Several percentiles of each series, for which the server reads the samples only once."""
        span = _aligned(start, end, step)
        if span.end <= span.start:
            return {}
        ask = partial(self._ask_percentiles, expression, by, wanted)
        try:
            found = list(self._split(f"ranks of {expression('')}", ask, selection, span, cut=False))
        except _TooLongError:
            # Percentiles of parts cannot be joined, so the samples are fetched in parts instead.
            return self._percentiles_here(expression, by, selection, span, wanted)
        figures = {_key(series, by): _samples(series).values.tolist() for _, series in found}
        if any(len(values) != len(wanted) for values in figures.values()):
            return self._percentiles_here(expression, by, selection, span, wanted)
        return figures

    def _ask_percentiles(
        self, expression: Expression, by: Key, wanted: Sequence[float], part: Selection, span: _Span
    ) -> list[Series]:
        """Moments one second apart see the same steps, so each can ask for another percentile."""
        moments = range(span.end + 1, span.end + 1 + len(wanted))
        shares = [f"{percentile / 100:.10g}" for percentile in wanted]
        ranks = (f"{s} * (time() == bool {m})" for s, m in zip(shares, moments, strict=True))
        rank = " + ".join(ranks) if len(wanted) > 1 else shares[0]
        steps = f"{expression(part.matchers)}[{span.end - span.start}s:{span.step}s]"
        query = f"max by ({','.join(by)}) (quantile_over_time({rank}, {steps}))"
        return self.client.ranged(query, moments[0], moments[-1], 1)

    def _percentiles_here(
        self, expression: Expression, by: Key, part: Selection, span: _Span, wanted: Sequence[float]
    ) -> dict[Key, list[float]]:
        def deduplicated(matchers: str) -> str:
            return f"max by ({','.join(by)}) ({expression(matchers)})"

        found = self.samples(deduplicated, by, part, *span)
        return {key: np.percentile(s.values, wanted).tolist() for key, s in found.items()}

    def _split(
        self, name: str, ask: _Ask, selection: Selection, span: _Span, *, cut: bool = True
    ) -> Iterator[tuple[_Span, Series]]:
        if len(selection.members) > MOST_MEMBERS:
            for part in selection.halves():
                yield from self._split(name, ask, part, span, cut=cut)
            return
        try:
            found = ask(selection, span)
        except TooLargeError as error:
            several, shorter = len(selection.members) > 1, span.halves()
            if several and (not shorter or self._one_fits(name, ask, selection, span)):
                parts = [(half, span) for half in selection.halves()]
            elif shorter and cut:
                parts = [(selection, half) for half in shorter]
            else:
                raise _TooLongError(f"{error}, however the query is split") from None
            for piece in parts:
                yield from self._split(name, ask, *piece, cut=cut)
        else:
            yield from ((span, series) for series in found)

    def _one_fits(self, name: str, ask: _Ask, selection: Selection, span: _Span) -> bool:
        """Whether it is the number of pods that is refused, rather than the length of time."""
        key = name, span.end - span.start
        if key not in self._fits_alone:
            try:
                ask(selection.part(0, 1), span)
                self._fits_alone[key] = True
            except TooLargeError:
                self._fits_alone[key] = False
        return self._fits_alone[key]


def _key(series: Series, by: Key) -> Key:
    return tuple(series.metric.get(label, "") for label in by)


def _samples(series: Series) -> Samples:
    points = np.fromiter(chain.from_iterable(series.values), float).reshape(-1, 2)
    return Samples(*points[np.isfinite(points[:, 1])].T)
