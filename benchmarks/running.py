"""Measuring whole commands, each in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.kubelab.tools import tools_folder

HERE = Path(__file__).resolve().parent
KUBEROOM = [sys.executable, "-m", "kuberoom"]
VERDICT_CODES = (0, 1, 3)
MOST_TRIALS = 15
# A command is repeated until its trials have taken this long, and are odd in number.
TRIAL_SECONDS = 12


class BenchmarkError(Exception):
    """There is no honest figure: a program is missing or failed, or an answer is wrong."""


class Cost(NamedTuple):
    """Seconds and bytes. Work that is spread over servers has only a wall time."""

    cpu: float | None
    wall: float
    memory: int | None


class Run(NamedTuple):
    cost: Cost
    output: Path

    def json(self):
        return json.loads(self.output.read_bytes())


def expect(what, found, wanted):
    if found != wanted:
        raise BenchmarkError(f"wrong {what}: {str(found)[:100]} instead of {str(wanted)[:100]}")


def kuberoom(*arguments):
    return [*KUBEROOM, *arguments, "-o", "json"]


def _read_through(path):
    """Bring a file into the page cache, so that no trial measures the disk."""
    with path.open("rb") as file:
        while file.read(2**20):
            pass


def _inherited(name):
    return [os.environ[name]] if os.environ.get(name) else []


class Runner:
    """Runs commands in an empty folder, where they find no settings and no kubeconfig."""

    def __init__(self, scratch, *, once=False):
        self.scratch = scratch
        self._most_trials = 1 if once else MOST_TRIALS
        self._started = 0
        self._env = os.environ | {
            "PATH": f"{tools_folder() / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "KUBECONFIG": str(scratch / "no-kubeconfig"),
            "PYTHONPATH": os.pathsep.join([str(HERE.parent), *_inherited("PYTHONPATH")]),
        }

    def require(self, *programs):
        for program in programs:
            if not shutil.which(program, path=self._env["PATH"]):
                raise BenchmarkError(f"{program} is not installed")

    def measure(self, *commands, lab=None, seconds=TRIAL_SECONDS):
        """Each command's median trial. They take turns, so a slow spell touches them all."""
        trials = [[] for _ in commands]
        for word in {word for command in commands for word in command}:
            if isinstance(word, Path) and word.is_file():
                _read_through(word)
        for _ in range(self._most_trials):
            for command, runs in zip(commands, trials, strict=True):
                if len(runs) % 2 == 0 or sum(run.cost.wall for run in runs) < seconds:
                    runs.append(self.run(command, lab))
        return [sorted(runs, key=lambda run: run.cost.wall)[len(runs) // 2] for runs in trials]

    def run(self, command, lab=None):
        self._started += 1
        output = self.scratch / f"output-{self._started}"
        metered = [sys.executable, "-I", "-S", HERE / "meter.py", output, *command]
        if lab:
            done = lab.run(metered, cwd=self.scratch)
        else:
            options = {"cwd": self.scratch, "env": self._env, "capture_output": True, "text": True}
            done = subprocess.run(metered, **options)
        code, *used = json.loads(done.stdout or "[null]")
        # A crash of Python exits 1 as a verdict does, but prints nothing.
        if code not in VERDICT_CODES or not output.stat().st_size:
            last_words = "".join(done.stderr.strip().splitlines()[-1:])
            raise BenchmarkError(f"{Path(command[0]).name} ended with {code}: {last_words}")
        return Run(Cost(*used), output)
