"""What kuberoom says of each drain and zone, and whether that meets the target."""

import tempfile
from collections import Counter
from pathlib import Path

from kuberoom.api.fit import check_fit
from kuberoom.load.inputs import Cluster
from tests.differential.disruptions.draw import SCENARIOS
from tests.differential.summary import VERDICTS
from tests.support.objects import save

MOST_UNKNOWN = 0.05


def judged(case):
    """The case with `ours`, and the reason for it. Its dump has every budget that there was."""
    name = case["scenario"]
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(paths=[save(Path(folder, "cluster.json"), *case["cluster"])])
        config = Path(folder, "kuberoom.toml")
        config.write_text("[drain]\nno_disruption_budgets = true\n")
        nodes = case.get("nodes", ())
        report = check_fit((), cluster, scenarios=[name], drain=nodes, config=config)
    result = report.scenarios[name]
    if name == "drain":
        return case | {"ours": result.verdict, "why": result.summary}
    zone = case["zone"]
    verdict = result.zones.get(zone, result.verdict)
    return case | {"ours": verdict, "why": result.reasons.get(zone, result.summary)}


def wrong(cases):
    return [
        f"{case['name']}: really {case['real']} ({case['how']}), but we say {case['ours']}"
        for case in cases
        if case["ours"] not in {case["real"], "unknown"}
    ]


def summarize(cases):
    """The lines to print, and whether the target is met."""
    lines, is_met = [], not wrong(cases)
    for name in SCENARIOS:
        own = [case for case in cases if case["scenario"] == name]
        counts = Counter((case["real"], case["how"], case["ours"]) for case in own)
        lines.append(f"{name + ', really':<44}" + "".join(f"{v:>9}" for v in VERDICTS))
        for real, how in sorted({key[:2] for key in counts}):
            row = "".join(f"{counts[real, how, ours]:>9}" for ours in VERDICTS)
            lines.append(f"{real + ': ' + how:<44}{row}")
        unknown = [f"  {c['name']}: {c['why']}" for c in own if c["ours"] == "unknown"]
        most = int(MOST_UNKNOWN * len(own))
        lines += [f"Unknown: {len(unknown)} of {len(own)} (at most {most})", *unknown, ""]
        is_met &= len(unknown) <= most
    late = Counter(case["mostRetries"] for case in cases)
    lines.append(
        f"Cases by the most retries after which they still moved: {dict(sorted(late.items()))}"
    )
    return [*lines, f"Wrong answers: {len(wrong(cases))}", *wrong(cases)], is_met
