"""Generated input, kept between runs until a generator changes."""

import hashlib
import json
import random
import shutil
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from .derived import write_indented, write_usage
from .gen_cluster import write_cluster
from .gen_cluster.nodes import random_nodes
from .history import write_history
from .manifests import write_bundle
from .running import HERE
from .shapes import write_shape

PODS_PER_NODE = 30
LARGEST_CLUSTER = 5000
SEED = 0
GENERATORS = (
    *(HERE / f"{name}.py" for name in ("inputs", "derived", "history", "manifests", "shapes")),
    *sorted(HERE.glob("gen_cluster/*.py")),
)


class Input(NamedTuple):
    """A file or folder, and the answer that its generator expects."""

    path: Path
    expected: Any

    @property
    def size(self):
        return megabytes(self.path.stat().st_size)


def megabytes(size):
    return f"{size / 10**6:,.{0 if size >= 10**6 else 2}f} MB"


def nodes_of(dump):
    """The generator's own record of the dump's nodes, with what is booked on them."""
    nodes = random_nodes(random.Random(SEED), len(dump.expected))
    for node in nodes:
        booked = dump.expected[node.name]
        node.cpu, node.memory, node.pods = (
            booked[name] for name in ("cpu_milli", "memory_bytes", "pods")
        )
    return nodes


class Inputs:
    def __init__(self, cache):
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in GENERATORS)).hexdigest()
        self._folder = cache / f"inputs-{digest[:12]}"
        for stale in set(cache.glob(f"inputs-{'[0-9a-f]' * 12}")) - {self._folder}:
            shutil.rmtree(stale)
        self._folder.mkdir(parents=True, exist_ok=True)

    def dump(self, nodes, *, workloads=False):
        """Expects what is requested on each node."""
        pods = PODS_PER_NODE * nodes
        write = partial(write_cluster, nodes=nodes, pods=pods, seed=SEED, workloads=workloads)
        return self._text(f"{'owned' if workloads else 'dump'}-{nodes}.json", write)

    def indented_dump(self, nodes):
        return self._text(f"indented-{nodes}.json", partial(write_indented, self.dump(nodes)))

    def shaped(self, shape, nodes):
        """Expects what is requested on each node."""
        pods = PODS_PER_NODE * nodes
        write = partial(write_shape, shape=shape, nodes=nodes, pods=pods, seed=SEED)
        return self._text(f"{shape}-{nodes}.json", write)

    def bundle(self, size):
        """Expects the total of the steady scenario."""
        return self._text(f"workloads-{size}.yaml", partial(write_bundle, size=size))

    def usage(self, nodes):
        """For the dump with workloads. Expects each series' highest memory."""
        dump = self.dump(nodes, workloads=True)
        return self._text(f"usage-{nodes}.csv", partial(write_usage, dump))

    def history(self, containers):
        """A folder for Prometheus to serve. Expects each container's highest memory."""

        def make(folder):
            shutil.rmtree(folder, ignore_errors=True)
            return write_history(folder, containers)

        return self._kept(f"history-{containers}", make)

    def _text(self, name, write):
        def make(path):
            with path.open("w", encoding="utf-8") as file:
                return write(file)

        return self._kept(name, make)

    def _kept(self, name, make):
        # The answer is saved last, so it also marks the input as whole.
        path, answer = self._folder / name, self._folder / f"{name}.expected"
        if not answer.exists():
            answer.write_text(json.dumps(make(path)))
        return Input(path, json.loads(answer.read_text()))
