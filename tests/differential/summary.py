"""The counts of a run, and whether they meet the target."""

from collections import Counter, defaultdict

from tests.differential.installs import FRUITLESS_RETRIES
from tests.differential.judging import SCENARIOS, cost_errors, install_errors, unconfirmed
from tests.differential.random_releases import KINDS, REPEAT

MOST_UNKNOWN = 0.02
VERDICTS = ("pass", "fail", "unknown")


def errors(cases, errors_of):
    return [f"{case['name']}: {e}" for case in cases for e in errors_of(case, case["ours"])]


def undecided(installs):
    """The installs with `unknown` in any scenario that was really tried."""
    return [c for c in installs if any(c["ours"][s]["verdict"] == "unknown" for s in c["real"])]


def racing(tries):
    """The installs that really passed in one try and failed in another, both called unknown.

    A try that came up is asked about its upgrade instead, and so shows that the install can pass.
    """
    outcomes = defaultdict(set)
    for case in tries:
        install = case["name"].partition(REPEAT)[0]
        if case.get("kind", "install") != "install":
            outcomes[install, "install", "steady"].add("pass")
        for name, real in case["real"].items():
            if case["ours"][name]["verdict"] == "unknown":
                outcomes[install, case.get("kind", "install"), name].add(real)
    return {install for (install, *_), seen in outcomes.items() if len(seen) > 1}


def unexcused(installs, tries):
    """The installs with an `unknown` that are not shown to be true races."""
    races = racing(tries)
    return [case for case in undecided(installs) if case["name"] not in races]


def summarize(costs, tries):
    """The lines to print, and whether the target is met. A repeat counts only if it is wrong."""
    wrong = [*errors(costs, cost_errors), *errors(tries, install_errors)]
    lines, is_met = [*_cost_lines(costs), ""] if costs else [], not wrong
    for mix in sorted({case["mix"] for case in tries}):
        own = [case for case in tries if case["mix"] == mix]
        installs = [case for case in own if REPEAT not in case["name"]]
        is_met &= len(unexcused(installs, own)) <= MOST_UNKNOWN * len(installs)
        lines += [f"The {mix} mix", *_install_lines(installs), *_unknown_lines(installs, own), ""]
    if open_cases := [f"  {c['name']}: {s}" for c in tries for s in unconfirmed(c, c["ours"])]:
        lines += ["We say fail where the release passed, but evictions were not recorded:"]
        lines += [*open_cases, ""]
    return [*lines, f"Wrong answers: {len(wrong)}", *wrong], is_met


def _unknown_lines(installs, tries):
    verdicts = [case["ours"][name]["verdict"] for case in installs for name in case["real"]]
    unknown = {case["name"] for case in undecided(installs)}
    yield f"Unknown verdicts: {verdicts.count('unknown')} of {len(verdicts)}"
    yield f"Installs with an unknown: {len(unknown)} of {len(installs)}"
    for reason, count in Counter(map(_reason, undecided(installs))).most_common():
        yield f"  {count}: {reason}"
    rest = [case["name"] for case in unexcused(installs, tries)]
    repeats = len(tries) - len(installs)
    yield f"Shown to be true races, in {repeats} repeats: {len(unknown) - len(rest)}"
    most = int(MOST_UNKNOWN * len(installs))
    yield f"Other installs with an unknown: {len(rest)} of {len(installs)} (at most {most})"
    if rest:
        yield f"  {' '.join(rest)}"


def _reason(case):
    return next(ours["summary"] for ours in case["ours"].values() if ours["verdict"] == "unknown")


def _cost_lines(cases):
    checks = {
        "admitted or refused": lambda real: True,
        "  of which refused": lambda real: real["refused"],
        "cost and QoS class": lambda real: not real["refused"],
        "  also probed": lambda real: "probe" in real,
        "  resized": lambda real: real.get("held", {}) is None,
    }
    yield f"{'pods':<22}{'compared':>9}{'wrong':>7}"
    for label, applies in checks.items():
        chosen = [case for case in cases if applies(case["real"])]
        wrong = sum(any(cost_errors(case, case["ours"])) for case in chosen)
        yield f"{label:<22}{len(chosen):>9}{wrong:>7}"


def _install_lines(cases):
    pairs = Counter(
        (case["kind"], name, real, case["ours"][name]["verdict"])
        for case in cases
        for name, real in case["real"].items()
    )
    yield f"{'source':<9}{'scenario':<10}{'really':<7}" + "".join(f"{v:>9}" for v in VERDICTS)
    for kind in KINDS:
        for name in SCENARIOS:
            for real in VERDICTS[:2]:
                counts = "".join(f"{pairs[kind, name, real, ours]:>9}" for ours in VERDICTS)
                if any(pairs[kind, name, real, ours] for ours in VERDICTS):
                    yield f"{kind:<9}{name:<10}{real:<7}{counts}"
    victims = [[v for step in c.get("evicted", {}).values() for v in step] for c in cases]
    if any(victims):
        others = sum(any(victim["priority"] >= 0 for victim in each) for each in victims)
        yield f"Installs that evicted: {sum(map(bool, victims))} (priority 0 or more: {others})"
    needed = Counter(case["mostRetries"] for case in cases)
    counts = ", ".join(f"{needed[n]} after {n}" for n in range(FRUITLESS_RETRIES + 1))
    yield f"Installs by the most retries after which they still moved: {counts}"
