"""Writing a baseline, and checking a release against it."""

from pathlib import Path

from tests.analysis.footprint.helpers import footprint
from tests.support.objects import (
    container,
    deployment,
    pod_spec,
)
from tests.support.paths import SAMPLES

BASELINE = Path("b.toml")
CHECK, UPDATE = ("--baseline", BASELINE), ("--baseline", BASELINE, "--update")
FROZEN = SAMPLES / "baseline-v1.toml"


def web(cpu="100m", memory="64Mi", *, spec=None, **fields):
    return deployment("web", pod_spec(cpu, memory, **(spec or {})), **fields)


def only(**fields):
    return web(spec={"containers": [container(**fields)]})


def check(before, after):
    assert footprint(*before, flags=UPDATE).code == 0
    recorded = BASELINE.read_bytes()
    run = footprint(*after, flags=CHECK)
    assert BASELINE.read_bytes() == recorded
    return run
