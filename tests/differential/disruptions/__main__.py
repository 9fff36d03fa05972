"""Compare `drain` and `zone-loss` with a real control plane. Exits 1 below the target."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.differential.disruptions.judging import judged, summarize
from tests.differential.disruptions.observe import kept, observe
from tests.support.kubelab import LabError


def main():
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("--cases", type=int, default=100, help="drains, and as many zones")
    parser.add_argument("--seed", type=int, default=22)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each case as JSON here")
    parser.add_argument("--rejudge", type=Path, metavar="DIR", help="judge these, with no lab")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="kuberoom-disruptions-") as scratch:
        folder = (options.rejudge or options.keep or Path(scratch, "cases")).resolve()
        if not options.rejudge:
            if folder.is_dir() and any(folder.iterdir()):
                parser.error(f"{folder} is not empty")
            folder.mkdir(parents=True, exist_ok=True)
            try:
                observe(scratch, folder, abs(options.seed), options.cases)
            except LabError as error:
                parser.exit(2, f"{error}\n")
        cases = kept(folder)
    if not cases:
        parser.error(f"{folder} holds no cases")
    lines, is_met = summarize(list(map(judged, cases)))
    print(*lines, sep="\n")
    return 0 if is_met else 1


sys.exit(main())
