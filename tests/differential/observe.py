"""Run the cases from one process inside the lab's network, and keep each as a JSON file."""

import json
import re
import sys
from pathlib import Path

from tests.differential.broad import broad_install
from tests.differential.client import Client
from tests.differential.costs import observe_costs
from tests.differential.installs import Installer
from tests.differential.judging import judge_cost, judge_install
from tests.differential.ordinary import ordinary_install
from tests.differential.random_releases import REPEAT, case_name, random_install
from tests.differential.summary import unexcused
from tests.support.kubelab import LabError
from tests.support.kubelab.folder import PROJECT

REPEATS_AT_A_TIME = 4
MIXES = {"tight": random_install, "ordinary": ordinary_install, "broad": broad_install}


def observe(lab, folder, draws, *, seed=0, costs=0, patience=0, repeats=0):
    """Returns what `kept` finds afterwards.

    `draws` has the (seed, number, repeat) of each try, by mix. `seed` is that of the `costs`.
    """
    plan = json.dumps([draws, patience, repeats, seed, costs])
    command = [sys.executable, "-m", __spec__.name, lab.kubeconfig, folder, plan]
    process = lab.popen(command, env={"PYTHONPATH": PROJECT}, cwd=folder)
    if process.wait():
        raise LabError("the differential run broke off; its error is above")
    return kept(folder)


def lacking_repeats(tries, repeats):
    """By mix, the (seed, number, repeat) that the installs with an `unknown` have not had yet.

    One that has already gone both ways needs no more.
    """
    names, lacking = {case["name"] for case in tries}, {}
    for case in unexcused([case for case in tries if REPEAT not in case["name"]], tries):
        seed, letter, number = re.fullmatch(r"s(\d+)-(\D)(\d+)", case["name"]).groups()
        for repeat in range(1, repeats + 1):
            if case_name(seed, letter + number, repeat) in names:
                continue
            if MIXES[case["mix"]](seed, number).digest != case.get("digest"):
                raise ValueError(f"{case['name']} cannot be repeated: its mix has changed since")
            lacking.setdefault(case["mix"], []).append((int(seed), int(number), repeat))
    return lacking


def kept(folder):
    """The cost cases and the install cases, each with what is `real` and what is `ours`."""
    return [
        [json.loads(path.read_text()) for path in sorted(folder.glob(pattern))]
        for pattern in ("pod-*.json", "s*-*.json")
    ]


def _main(kubeconfig, folder, draws, patience, repeats, seed, costs):
    api = Client(Path(kubeconfig))

    def keep(case):
        Path(folder, f"{case['name']}.json").write_text(json.dumps(case))

    for case in observe_costs(api, seed, costs) if costs else ():
        keep(case | {"ours": judge_cost(case)})
    installer = Installer(api, patience)

    def run(mix, numbers):
        drawn = [MIXES[mix](*each) for each in numbers]
        label = "repeats" if any(repeat for *_, repeat in numbers) else "installs"
        for done, case in enumerate(installer.observe(drawn), start=1):
            case |= {"mix": mix, "ours": judge_install(case)}
            keep(case)
            if done % 20 == 0:
                print(f"{done} of {len(drawn)} {mix} {label}", file=sys.stderr)
            yield case

    for mix, numbers in draws.items():
        tries = list(run(mix, numbers))
        for most in range(REPEATS_AT_A_TIME, repeats + REPEATS_AT_A_TIME, REPEATS_AT_A_TIME):
            tries += run(mix, lacking_repeats(tries, min(most, repeats)).get(mix, []))


if __name__ == "__main__":
    _main(*sys.argv[1:3], *json.loads(sys.argv[3]))
