"""Measure each command beside its baseline, check its answer, and print one Markdown table.

A missed target is marked in the table. The exit code is 1 only if a row has no honest figure.
"""

import argparse
import compileall
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import kuberoom
from tests.support.kubelab import LabError

from . import offline, small, table
from .drain import drain
from .growth import GROWTH
from .inputs import Inputs
from .largest import LARGEST
from .live import live
from .plan import plan
from .rightsize import rightsize
from .running import HERE, BenchmarkError, Runner

BENCHMARKS = {
    **LARGEST,
    "nodes": offline.nodes,
    "fit-chart": offline.fit_chart,
    "drain": drain,
    "plan": plan,
    "live": live,
    "rightsize": rightsize,
    "help": small.start,
    "small": small.small_questions,
    **GROWTH,
}
SMALL_DIVISOR = 100


class Bench(NamedTuple):
    runner: Runner
    inputs: Inputs
    small: bool

    def sized(self, full):
        return max(1, full // SMALL_DIVISOR) if self.small else full


def parse_arguments(words):
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    option = parser.add_argument
    option("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)}; or a start of these")
    option("--small", action="store_true", help="a hundredth of each size, to try the benchmarks")
    option(
        "--cache",
        type=Path,
        default=HERE.parent / "build" / "bench",
        metavar="DIR",
        help="where generated input is kept (default: build/bench)",
    )
    arguments = parser.parse_args(words)
    for name in arguments.names:
        if not any(known.startswith(name) for known in BENCHMARKS):
            parser.error(f"there is no benchmark {name}; choose from {', '.join(BENCHMARKS)}")
    return arguments


def run(name, bench):
    """Print this benchmark's rows, and say whether it worked."""
    began = time.monotonic()
    try:
        for row in BENCHMARKS[name](bench):
            print(row, flush=True)
    except (BenchmarkError, LabError) as error:
        print(table.failure(name, error), flush=True)
        return False
    except LookupError as error:
        print(table.failure(name, f"the answer lacks {error}"), flush=True)
        return False
    if not sys.stdout.isatty():
        print(f"{name}: done in {time.monotonic() - began:.0f} s", file=sys.stderr)
    return True


def main(words=None):
    arguments = parse_arguments(words)
    chosen = [name for name in BENCHMARKS if name.startswith(tuple(arguments.names or [""]))]
    # An installed package has its bytecode, as the baselines' packages do.
    compileall.compile_dir(Path(kuberoom.__file__).parent, quiet=2)
    inputs = Inputs(arguments.cache.resolve())
    print(table.heading(), flush=True)
    with tempfile.TemporaryDirectory(prefix="kuberoom-bench-") as scratch:
        bench = Bench(Runner(Path(scratch), once=arguments.small), inputs, arguments.small)
        worked = [run(name, bench) for name in chosen]
    return 0 if all(worked) else 1


if __name__ == "__main__":
    sys.exit(main())
