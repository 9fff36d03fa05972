"""Run the trials from one process inside the lab's network, and keep each as a JSON file."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from tests.differential.client import Client
from tests.differential.disruptions.draw import SCENARIOS, draw
from tests.differential.disruptions.trial import Trial
from tests.differential.kubelet import Kubelet
from tests.differential.retries import Retries
from tests.support.kubelab import LabError, running_lab
from tests.support.kubelab.folder import PROJECT

AT_ONCE = 24


def observe(scratch, folder, seed, count):
    """So many of each scenario, in a lab of their own, since it has the node controller."""
    with running_lab(Path(scratch, "lab"), node_controller=True) as lab:
        command = [sys.executable, "-m", __spec__.name, lab.kubeconfig, folder, seed, count]
        if lab.popen(command, env={"PYTHONPATH": PROJECT}, cwd=folder).wait():
            raise LabError("the differential run broke off; its error is above")


def kept(folder):
    return [json.loads(path.read_text()) for path in sorted(folder.glob("s*-*.json"))]


def _main(kubeconfig, folder, seed, count):
    api = Client(Path(kubeconfig))
    helpers = api, Kubelet(api), Retries(api)
    draws = [draw(scenario, seed, n) for n in range(int(count)) for scenario in SCENARIOS]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        trials = [pool.submit(Trial(*helpers, each).run) for each in draws]
        try:
            for done, trial in enumerate(as_completed(trials), start=1):
                case = trial.result()
                Path(folder, f"{case['name']}.json").write_text(json.dumps(case))
                if done % 20 == 0:
                    print(f"{done} of {len(draws)} disruptions", file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    _main(*sys.argv[1:])
