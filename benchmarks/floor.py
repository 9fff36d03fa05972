"""The least that any reader of a dump must do: decode names, labels, nodes and requests once.

Prints the number of pods.
"""

import gc
import sys
from pathlib import Path

import msgspec


class Metadata(msgspec.Struct):
    name: str = ""
    namespace: str = ""
    labels: dict[str, str] = {}


class Resources(msgspec.Struct):
    requests: dict[str, str] = {}


class Container(msgspec.Struct):
    name: str
    resources: Resources | None = None


class Spec(msgspec.Struct, rename="camel"):
    node_name: str = ""
    containers: list[Container] = []
    init_containers: list[Container] = []


class Item(msgspec.Struct):
    kind: str
    metadata: Metadata
    spec: Spec | None = None


class Dump(msgspec.Struct):
    items: list[Item]


def main(path):
    gc.disable()  # as kuberoom does while it reads
    dump = msgspec.json.decode(Path(path).read_bytes(), type=Dump)
    print(sum(item.kind == "Pod" for item in dump.items))


if __name__ == "__main__":
    main(sys.argv[1])
