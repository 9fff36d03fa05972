"""What one piece of rendering may use, and what it leaves."""

import dataclasses
import tempfile
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from kuberoom.clients.addresses import without_password
from kuberoom.errors import InputError
from kuberoom.findings.fact import Fact
from kuberoom.findings.repositories import Missing, how_to_supply
from kuberoom.formats.objects import read_content
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.schema import objects as schema
from kuberoom.load.inputs import HelmOptions
from kuberoom.load.repository.checkouts import checkouts_of, real
from kuberoom.load.repository.documents import as_json
from kuberoom.model.workload import WorkloadKey

if TYPE_CHECKING:
    from kuberoom.load.repository.charts import Install


class Capabilities(NamedTuple):
    """The cluster that charts are rendered for. Where it says nothing, Helm's defaults apply."""

    kube_version: str = ""
    apis: tuple[str, ...] = ()
    installed: frozenset[WorkloadKey] = frozenset()


class MissingInputError(InputError):
    def __init__(self, *missing: Missing) -> None:
        names = "; ".join(map(str, missing))
        super().__init__(f"not on this machine: {names}. {how_to_supply(missing)}")
        self.missing = missing


@dataclasses.dataclass
class Context:
    """What all the rendering for one question shares. `repos` are checkouts by their address.

    `drafts` are read in place of the files of the same real path.
    """

    options: HelmOptions
    namespace: str
    scratch: Path
    repos: dict[str, Path]
    capabilities: Capabilities = dataclasses.field(default_factory=Capabilities)
    pulled: dict[object, Path] = dataclasses.field(default_factory=dict)
    drafts: Mapping[Path, bytes] = dataclasses.field(default_factory=dict)
    locks: dict[object, threading.Lock] = dataclasses.field(default_factory=dict)

    def checkout(self, url: str) -> Path:
        for root, rest in checkouts_of(url, self.repos):
            if not rest:
                return root
        raise MissingInputError(Missing("repository", without_password(url)))

    def key_of(self, item: schema.ApiObject | schema.Other) -> WorkloadKey:
        return WorkloadKey(item.kind, item.metadata.namespace or self.namespace, item.metadata.name)


@dataclasses.dataclass(eq=False)
class Work:
    """The rendering of one app, chart, overlay or file.

    `upgraded` is what a chart gives as an upgrade, where that differs. `used` are the files and
    folders that it renders. With anything `missing`, or any `failures`, the objects are not all.
    `charts` are those whose values can be written, by their place among an app's sources.
    """

    context: Context
    name: str
    batches: list[ObjectsFrom] = dataclasses.field(default_factory=list)
    upgraded: list[ObjectsFrom] = dataclasses.field(default_factory=list)
    used: set[Path] = dataclasses.field(default_factory=set)
    missing: list[Missing] = dataclasses.field(default_factory=list)
    failures: list[InputError] = dataclasses.field(default_factory=list)
    charts: "dict[int, tuple[Path, Install]]" = dataclasses.field(default_factory=dict)
    notes: list[Fact] = dataclasses.field(default_factory=list)

    def __enter__(self) -> None:
        """Inside this, bad input is recorded, and ends only the block."""

    def __exit__(self, _type: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, MissingInputError):
            self.missing += error.missing
        elif isinstance(error, InputError):
            self.failures.append(error)
        elif isinstance(error, OSError):
            self.failures.append(InputError(f"{error.filename}: {error.strerror}"))
        return isinstance(error, InputError | OSError)

    def folder(self) -> Path:
        """A new, empty one. Nothing is ever written into a checkout."""
        return Path(tempfile.mkdtemp(dir=self.context.scratch))

    def file(self, content: object, name: str = "values.yaml") -> Path:
        """A new file with these bytes, or with this value as JSON, which is YAML too."""
        path = self.folder() / name
        path.write_bytes(content if isinstance(content, bytes) else as_json(content))
        return path

    def drafted(self, path: Path) -> Path:
        """The file to read for this one."""
        draft = self.context.drafts and self.context.drafts.get(real(path))
        return self.file(draft, path.name) if draft else path

    def objects(self, text: bytes, namespace: str = "") -> list[ObjectsFrom]:
        """The objects in rendered text. Those with no namespace go into this one."""
        return in_namespace(read_content(iter([text]), self.name), namespace)


def in_namespace(batches: Iterable[ObjectsFrom], namespace: str) -> list[ObjectsFrom]:
    def placed(item: schema.Object) -> schema.Object:
        if isinstance(item, schema.DescribedNode) or item.metadata.namespace or not namespace:
            return item
        return replace(item, metadata=replace(item.metadata, namespace=namespace))

    def whole(document: object) -> object:
        match document:
            case {"metadata": dict(metadata), **rest} if namespace and not metadata.get(
                "namespace"
            ):
                return {**rest, "metadata": {**metadata, "namespace": namespace}}
        return document

    return [
        batch._replace(objects=list(map(placed, batch.objects)), document=whole(batch.document))
        for batch in batches
    ]
