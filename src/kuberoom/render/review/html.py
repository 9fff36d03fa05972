"""A review as one HTML page that needs nothing else, and reads well with scripts off too."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from kuberoom import quantity
from kuberoom.analysis.budget.ledger import known
from kuberoom.analysis.budget.settings import RESOURCES
from kuberoom.model.report import Derivation, Step, plural
from kuberoom.model.resources import Amounts, Resources
from kuberoom.model.settings import format_duration
from kuberoom.quantity import describe, format_amount
from kuberoom.render.page import printable
from kuberoom.render.pages import cost
from kuberoom.render.review import (
    charts,
    comparison,
    details,
    page,
    patches,
    points,
    verdict,
    words,
)
from kuberoom.render.review.sections import sections
from kuberoom.review.report import Action, Owner, ReviewReport, WorkloadRow

# A browser slows down on more, and report.md and report.json have every row.
MOST_ROWS = 1000
_MOST_STEPS = 20
_STYLES = ("page.css", "verdict.css", "media.css")
_SCRIPTS = ("tables.js", "nodes.js", "charts.js", "changes.js", "page.js")


class _Load(NamedTuple):
    """The resident workloads together."""

    requested: Amounts
    proposed: Amounts
    running: int
    charted: int


def review_html(report: ReviewReport, derivations: Sequence[Derivation]) -> str:
    style, script = ("\n".join(map(_asset, names)) for names in (_STYLES, _SCRIPTS))
    supply = report.budget.allocatable

    def weight(row: WorkloadRow) -> float:
        sides = (row.requested, row.demand)
        return max(_share(side, supply) for side in sides)

    workloads = sorted(report.workloads, key=weight, reverse=True)
    actions, other_actions = _actions(report)
    listed = {row.key for row in workloads[:MOST_ROWS]} | {action.key for _, action in actions}
    template = _environment().get_template("page.html")
    return template.render(
        report=report,
        budget=report.budget,
        load=_load(report.workloads),
        workloads=workloads,
        owned=words.has_owners(workloads),
        charted=[row for row in workloads if row.key in listed],
        actions=actions,
        other_actions=other_actions,
        derivations=derivations,
        sections=sections(report),
        style=Markup(style),
        script=Markup(script),
        policy=(
            f"default-src 'none'; style-src '{_hash(style)}'; script-src '{_hash(script)}'; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )


def _share(amounts: Amounts, supply: Amounts) -> float:
    return max(abs(amounts[name] or 0) / (supply[name] or 1) for name in RESOURCES)


def _load(rows: Sequence[WorkloadRow]) -> _Load:
    resident = [row for row in rows if row.resident and row.pods]
    return _Load(
        Resources.total(known(row.requested) for row in resident).amounts(),
        Resources.total(known(row.proposed) for row in resident).amounts(),
        len(resident),
        sum(row.used is not None for row in resident),
    )


def _actions(report: ReviewReport) -> list[list[tuple[Owner, Action]]]:
    """Those that are listed, which move the most, and the others. Each part is by owner."""
    pairs = [(owner, action) for owner in report.owners for action in owner.proposals]
    shares = [_share(action.change, report.budget.allocatable) for _, action in pairs]
    ranked = sorted(range(len(pairs)), key=lambda index: -shares[index])
    parts = ranked[:MOST_ROWS], ranked[MOST_ROWS:]
    return [[pairs[index] for index in sorted(part)] for part in parts]


def _first_steps(derivation: Derivation) -> Sequence[Step]:
    """A long derivation lists pods or nodes. Of pods, the largest matter most."""
    steps = derivation.steps
    if len(steps) > _MOST_STEPS and all(step.basis == "declared" for step in steps):
        return sorted(steps, key=lambda step: -((step.amounts or {}).get("cpu") or 0))[:_MOST_STEPS]
    return steps[:_MOST_STEPS]


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _as_text(value: object) -> object:
    """Control characters could reorder or hide what stands around a name."""
    return printable(value) if type(value) is str else value


def _with_code(text: str) -> Markup:
    """Messages put commands in backticks."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(prose=_with_code)
    environment.globals.update(
        RESOURCES=RESOURCES,
        MOST_ROWS=MOST_ROWS,
        charts=charts,
        details=details,
        money=cost,
        since=comparison,
        page=page,
        patches=patches,
        points=points,
        words=words,
        amount=format_amount,
        describe=describe,
        duration=format_duration,
        first_steps=_first_steps,
        plural=plural,
        rounded=quantity.rounded,
        quantity=quantity,
        verdict=verdict,
    )
    return environment
