"""The parts that SOURCE consists of: files, charts, overlays, and the apps that they define."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from kuberoom.kube.schema import objects as schema
from kuberoom.load.repository.work import Work
from kuberoom.model.workload import WorkloadKey

IN_CLUSTER = "in-cluster"

Sort = Literal["file", "chart", "overlay", "helmfile", "app"]

_APPS = {
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("helm.toolkit.fluxcd.io", "HelmRelease"),
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
}


@dataclasses.dataclass(eq=False)
class Part:
    """`source` is the SOURCE that it came from, and `path` where it was found there.

    An app has the `path` of the part that it descends from, its own `key`, and the `definition`
    that it was rendered from. `destination` is the cluster that its objects go to.
    `render` renders it again, from a changed copy of its `item`.
    """

    sort: Sort
    source: str
    path: Path
    work: Work
    parent: "Part | None" = None
    key: WorkloadKey | None = None
    definition: object = None
    destination: str = IN_CLUSTER
    item: schema.Other | None = None
    render: Callable[[schema.Other], Work] | None = None

    @property
    def is_nested(self) -> bool:
        """Whether it was found in a folder, rather than named."""
        return self.path != Path(self.source)

    def lineage(self) -> list["Part"]:
        """Itself, the part that defines it, and so on."""
        return [self, *(self.parent.lineage() if self.parent else ())]

    def objects(self) -> Iterator[schema.ApiObject | schema.Other]:
        found = (item for batch in self.work.batches for item in batch.objects)
        return (item for item in found if not isinstance(item, schema.DescribedNode))

    def key_of(self, item: schema.ApiObject | schema.Other) -> WorkloadKey:
        return self.work.context.key_of(item)


def is_app(item: schema.Object) -> bool:
    if not isinstance(item, schema.Other):
        return False
    return (schema.api_group(item.api_version), item.kind) in _APPS
