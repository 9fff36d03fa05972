"""Building a kustomization so that it reads only the checkout, and fetches and runs nothing.

Kustomize is given copies of the kustomization files, in which every path has been checked and
made absolute, and each of `helmCharts` has become a file of rendered manifests.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from kuberoom.clients import kustomize
from kuberoom.clients.addresses import without_password
from kuberoom.errors import InputError
from kuberoom.findings.repositories import Missing
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import read_text
from kuberoom.formats.gitops import InflatedChart, as_text, merged
from kuberoom.load.repository import charts
from kuberoom.load.repository.checkouts import (
    below,
    checkouts_of,
    inside,
    is_remote,
    real,
    shown,
)
from kuberoom.load.repository.documents import as_json, documents, read_mapping
from kuberoom.load.repository.work import MissingInputError, Work

_PARTS = ("resources", "bases", "components")
_PLUGINS = ("generators", "transformers", "validators")
# Where a kustomization, or the configuration of a built-in plugin, names a file.
_FILES = {"path", "paths", "files", "envs", "env", "targetfilepath"}
_FILES |= {"crds", "configurations", "patchesstrategicmerge"}
_HOLDERS = {"patches", "patchesjson6902", "replacements", "openapi"}
_HOLDERS |= {"configmapgenerator", "secretgenerator"}


def build(
    work: Work, folder: Path, root: Path | None, edits: Mapping[str, Any] | None = None
) -> bytes:
    """The folder's manifests. `edits` are further fields; their lists are added at the end.

    A folder with no kustomization gets one that lists all below it, as in Flux.
    """
    staged = _Overlay(work, real(folder), root, ()).staged(edits or {})
    try:
        return kustomize.build(staged, work.name)
    except InputError as error:
        # Patches fail for want of what they patch, which is then the cause to report.
        raise (MissingInputError(*work.missing) if work.missing else error) from None


def patched(work: Work, manifests: bytes, edits: Mapping[str, Any]) -> bytes:
    return build(work, (file := work.file(manifests, "all.yaml")).parent, real(file.parent), edits)


def listed(folder: Path, root: Path | None, above: Sequence[Path] = ()) -> Iterator[Path]:
    """The YAML files below a folder. A folder with a kustomization stands for its own."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            yield from [entry] if entry.suffix in {".yaml", ".yml"} else []
        elif kustomize.folder_of(entry):
            yield entry
        elif inside(root, entry) not in (*above, real(folder)):
            yield from listed(entry, root, (*above, real(folder)))


class _Overlay:
    def __init__(self, work: Work, folder: Path, root: Path | None, above: Sequence[Path]) -> None:
        if folder in above:
            raise InputError(f"{shown(folder)} includes itself, which is a loop")
        if not folder.is_dir():
            raise InputError(f"{shown(folder)} is not a folder")
        self._work, self._folder, self._root, self._above = work, folder, root, (*above, folder)
        # Kustomize's errors then name the folder as the user knows it.
        self._copy = work.folder() / (folder.name or "root")
        self._copy.mkdir()
        work.used.add(folder)

    def staged(self, edits: Mapping[str, Any], *, of_plugins: bool = False) -> Path:
        fields = self._fields()
        for name, value in ((name.lower(), value) for name, value in edits.items() if value):
            old = fields.get(name)
            fields[name] = [*_list(old), *value] if isinstance(value, list) else merged(old, value)
        if of_plugins and fields.keys() - {"apiversion", "kind", "resources", "nameprefix"}:
            raise InputError(f"{shown(self._folder)} edits plugins' settings, which is not run")
        if "helmchartinflationgenerator" in fields:
            raise InputError(f"{shown(self._folder)}: write its charts as helmCharts")
        inflated = list(self._inflated(fields))
        fields = self._with_files(fields)
        for name in (*_PARTS, *_PLUGINS):
            part = self._plugin if of_plugins or name in _PLUGINS else self._part
            fields[name] = [found for entry in _list(fields.get(name)) if (found := part(entry))]
        # Kustomize refuses a kustomization with nothing in it.
        fields["resources"] += inflated or [str(self._work.file(b"", "none.yaml"))]
        fields = {name: value for name, value in fields.items() if value != []}
        (self._copy / kustomize.FILES[0]).write_bytes(as_json(fields))
        return self._copy

    def _fields(self) -> dict[str, Any]:
        for file in (self._folder / name for name in kustomize.FILES):
            if file.is_file():
                return _folded(read_mapping(inside(self._root, file)))
        if len(self._above) > 1:
            raise InputError(f"{shown(self._folder)} has no kustomization.yaml")
        entries = listed(self._folder, self._root)
        return {"resources": [f"./{entry.relative_to(self._folder)}" for entry in entries]}

    def _locate(self, reference: object) -> tuple[Path, Path | None]:
        """The real path, and the checkout that it is in."""
        text = as_text(reference)
        if is_remote(text):
            for root, rest in checkouts_of(text, self._work.context.repos):
                return (below(root, rest) if rest else root), root
            raise MissingInputError(Missing("repository", without_password(_repository(text))))
        path = inside(self._root, self._folder / text)
        if not path.exists():
            if "." in text.partition("/")[0].strip(".") and text.count("/") > 1:
                raise MissingInputError(Missing("repository", _repository(text)))
            raise InputError(f"{shown(self._folder)} names {text}, which does not exist")
        if self._root is None and not path.is_dir() and not path.is_relative_to(self._folder):
            # With no checkout to stay in, Kustomize's own rule holds.
            raise InputError(f"{shown(self._folder)} names {text}, a file outside that folder")
        self._work.used.add(path)
        return self._work.drafted(path), self._root

    def _part(self, reference: object, *, of_plugins: bool = False) -> str | None:
        try:
            path, root = self._locate(reference)
            if not path.is_dir():
                return str(path)
            copy = _Overlay(self._work, path, root, self._above).staged({}, of_plugins=of_plugins)
        except MissingInputError as error:
            self._work.missing += error.missing
            return None
        return os.path.relpath(copy, self._copy)

    def _plugin(self, reference: object) -> str | None:
        """Only the plugins that are part of Kustomize are let through."""
        text, name = as_text(reference), shown(self._folder)
        if not _is_inline(text):
            path, _ = self._locate(text)
            if path.is_dir():
                return self._part(text, of_plugins=True)
            text, name = read_text(path), shown(path)
        configurations = []
        for value in documents(text, name):
            fields = value if isinstance(value, dict) else {}
            kind = as_text(fields.get("kind"))
            if fields.get("apiVersion") != "builtin" or "Helm" in kind or "items" in fields:
                raise InputError(f"{name} needs the Kustomize plugin {kind}, and none is run")
            configurations.append(as_json(self._with_files(fields)))
        return str(self._work.file(b"\n---\n".join(configurations), "plugins.yaml"))

    def _with_files(self, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        changed = dict(fields)
        for name, value in fields.items():
            folded = name.casefold()
            if folded in _HOLDERS:
                changed[name] = _each(self._with_files, value)
            elif folded in _FILES:
                changed[name] = _each(self._keyed_file if folded == "files" else self._file, value)
        return changed

    def _file(self, reference: object) -> object:
        if not isinstance(reference, str) or not reference:
            return reference
        if _is_inline(reference):
            # Kustomize tries a patch that it cannot parse as a path. As JSON it ends like none.
            patches = [one for one in documents(reference, "a patch") if isinstance(one, dict)]
            return b"\n---\n".join(map(as_json, patches)).decode()
        return str(self._locate(reference)[0])

    def _keyed_file(self, reference: object) -> str:
        key, _, path = as_text(reference).rpartition("=")
        return f"{key or Path(path).name}={self._locate(path)[0]}"

    def _inflated(self, fields: dict[str, Any]) -> Iterator[str]:
        settings = fields.pop("helmglobals", None)
        home = _folded(settings).get("charthome") if isinstance(settings, dict) else None
        for entry in _list(fields.pop("helmcharts", None)):
            wanted = convert(entry, InflatedChart)
            try:
                chart = self._chart(wanted, self._folder / as_text(home or "charts"))
                path = charts.complete(self._work, chart)
            except MissingInputError as error:
                self._work.missing += error.missing
                continue
            namespace = wanted.namespace or fields.get("namespace") or self._work.context.namespace
            install = charts.Install(
                wanted.release_name,
                as_text(namespace),
                self._values(wanted, entry.get("valuesInline") or {}, path),
                ["--no-hooks"] * wanted.skip_hooks,
                wanted.kube_version,
                wanted.api_versions,
            )
            yield str(self._work.file(charts.template(self._work, path, install), "chart.yaml"))

    def _chart(self, wanted: InflatedChart, home: Path) -> charts.Chart:
        version = as_text(wanted.version)
        # The first is where Kustomize itself keeps what it has pulled.
        for path in (home / f"{wanted.name}-{version}" / wanted.name, home / wanted.name):
            if path.is_dir():
                return charts.Chart(inside(self._root, path), self._root)
        return charts.find_chart(self._work, wanted.name, wanted.repo, version)

    def _values(self, wanted: InflatedChart, inline: object, chart: Path) -> list[Path]:
        own = [self._locate(wanted.values_file)[0]] if wanted.values_file else []
        files = [*own, self._work.file(inline)]
        if wanted.values_merge == "replace" and inline:
            files = files[-1:]
        elif wanted.values_merge == "merge":
            defaults = charts.copy_of(self._work, chart) / "values.yaml"
            files = [files[-1], *(own or filter(Path.is_file, [defaults]))]
        return [*files, *(self._locate(file)[0] for file in wanted.additional_values_files)]


def _folded(fields: dict[str, Any]) -> dict[str, Any]:
    """Kustomize reads its field names in any case."""
    return {name.casefold(): value for name, value in fields.items()}


def _list(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]


def _each(change: Callable[[Any], Any], value: Any) -> Any:
    return list(map(change, _list(value))) if isinstance(value, list) else value and change(value)


def _is_inline(text: str) -> bool:
    return not is_remote(text) and ("\n" in text.strip() or text.lstrip().startswith("{"))


def _repository(url: str) -> str:
    """Without the folder and the revision, where the address shows which part those are."""
    scheme, separator, rest = url.partition("?")[0].rpartition("://")
    return scheme + separator + rest.partition("//")[0]
