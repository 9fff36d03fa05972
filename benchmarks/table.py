"""The results, as one Markdown table."""

from typing import NamedTuple

from .running import Cost

MIB = 2**20
COLUMNS = ("work", "kuberoom", "baseline", "its figures", "ratio", "target", "result")


class Goal(NamedTuple):
    found: str
    target: str
    met: bool


def at_least(target, found, unit):
    return Goal(f"{found:.1f}{unit}", f"≥ {target}", found >= target)


def at_most(target, found, unit, digits=1):
    """With no target, the figure is only reported."""
    figure = f"{found:,.{digits}f}{unit}"
    if target is None:
        return Goal(figure, "", True)
    return Goal(figure, f"≤ {target}", found <= target)


def faster(target, ours, theirs):
    return at_least(target, theirs.wall / ours.wall, "x the speed")


def within(target, ours, theirs):
    return at_most(target, ours.wall / theirs.wall, "x the time")


class Row(NamedTuple):
    work: str
    ours: Cost
    baseline: str
    theirs: Cost | None
    goals: list[Goal]

    def __str__(self):
        targets = [goal.target for goal in self.goals if goal.target]
        met = all(goal.met for goal in self.goals)
        return _line(
            self.work,
            _figures(self.ours),
            self.baseline,
            _figures(self.theirs) if self.theirs else "",
            "; ".join(goal.found for goal in self.goals),
            "; ".join(targets),
            ("met" if met else "**missed**") if targets else "no target",
        )


def heading():
    return f"{_line(*COLUMNS)}\n{'|---' * len(COLUMNS)}|"


def failure(name, cause):
    return _line(f"`{name}`", *[""] * (len(COLUMNS) - 2), f"**failed**: {cause}")


def _line(*cells):
    return f"| {' | '.join(' '.join(cell.replace('|', '/').split()) for cell in cells)} |"


def _figures(cost):
    memory = "-" if cost.memory is None else f"{cost.memory / MIB:,.0f} MiB"
    return f"{_seconds(cost.cpu)} / {_seconds(cost.wall)} / {memory}"


def _seconds(seconds):
    if seconds is None:
        return "-"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
