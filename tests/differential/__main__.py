"""Compare kuberoom's costs and verdicts with a real control plane's. Exits 1 below the target."""

import argparse
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.differential.judging import judge_cost, judge_install
from tests.differential.observe import MIXES, kept, lacking_repeats, observe
from tests.differential.summary import summarize
from tests.support.kubelab import LabError, running_lab

REPEATS = 16


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument("--costs", type=natural, default=500, help="admitted pods to compare")
    parser.add_argument("--installs", type=natural, default=200, help="releases of each mix")
    parser.add_argument("--mix", choices=MIXES, help="only this mix of installs")
    parser.add_argument("--seed", type=natural, default=22)
    parser.add_argument(
        "--patience", type=natural, default=20, help="least seconds of standstill for a fail"
    )
    parser.add_argument(
        "--repeats",
        type=natural,
        help=f"most repeats of an install with an unknown ({REPEATS}, or none with --rejudge)",
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each case as JSON here")
    parser.add_argument(
        "--rejudge",
        type=Path,
        metavar="DIR",
        help="judge these kept cases again; a lab starts only to add the --repeats that they lack",
    )
    options = parser.parse_args()
    cases = (rejudged if options.rejudge else observed)(parser, options)
    lines, is_met = summarize(*cases)
    print(*lines, sep="\n")
    return 0 if is_met else 1


def rejudged(parser, options):
    folder = options.rejudge.resolve()
    costs, tries = kept(folder)
    if not costs and not tries:
        parser.error(f"{folder} holds no cases")
    tries = [case | {"ours": judge_install(case)} for case in tries]
    try:
        lacking = lacking_repeats(tries, options.repeats or 0)
    except ValueError as error:
        parser.error(str(error))
    if lacking:
        with lab_or_exit(parser) as lab:
            _, now_kept = observe(lab, folder, lacking, patience=options.patience)
        names = {case["name"] for case in tries}
        tries += [case for case in now_kept if case["name"] not in names]
    return [case | {"ours": judge_cost(case)} for case in costs], tries


def observed(parser, options):
    numbers = [(options.seed, number, 0) for number in range(options.installs)]
    draws = dict.fromkeys([options.mix] if options.mix else MIXES, numbers)
    plan = {name: getattr(options, name) for name in ("seed", "costs", "patience")}
    plan["repeats"] = REPEATS if options.repeats is None else options.repeats
    with tempfile.TemporaryDirectory(prefix="kuberoom-cases-") as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        if folder.is_dir() and any(folder.iterdir()):
            parser.error(f"{folder} is not empty")
        folder.mkdir(parents=True, exist_ok=True)
        with lab_or_exit(parser) as lab:
            return observe(lab, folder, draws, **plan)


@contextmanager
def lab_or_exit(parser):
    with tempfile.TemporaryDirectory(prefix="kuberoom-differential-") as scratch:
        try:
            with running_lab(Path(scratch, "lab")) as lab:
                yield lab
        except LabError as error:
            parser.exit(2, f"{error}\n")


def natural(text):
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


sys.exit(main())
