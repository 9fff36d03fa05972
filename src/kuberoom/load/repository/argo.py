"""Argo CD's Applications."""

import contextlib
import fnmatch
import glob
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import Template
from typing import Any

from msgspec.structs import replace

from kuberoom.clients import helm, kustomize
from kuberoom.clients.addresses import without_password
from kuberoom.errors import InputError
from kuberoom.findings.files import NeedsRendering
from kuberoom.findings.repositories import Missing
from kuberoom.formats import gitops
from kuberoom.formats.decoding import convert
from kuberoom.formats.folders import folder_files, read_folder_file
from kuberoom.formats.gitops import as_text
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.build.hooks import ARGO_HOOK, HELM_HOOK
from kuberoom.kube.schema import objects as schema
from kuberoom.load.repository import charts, overlays
from kuberoom.load.repository.checkouts import below, inside, is_remote, shown
from kuberoom.load.repository.documents import mapping_in, read_mapping, spec_of
from kuberoom.load.repository.work import MissingInputError, Work, in_namespace

_HELM_HOOKS = {"pre-install": "PreSync", "pre-upgrade": "PreSync"}
_HELM_HOOKS |= {"post-install": "PostSync", "post-upgrade": "PostSync"}


def application(work: Work, item: schema.Other) -> None:
    """A source that fails hides none of the others."""
    spec = spec_of(item, gitops.Application)
    # From the body, since a null among Helm values must be kept.
    plain = item.body["spec"].get("sources") or [item.body["spec"].get("source")]
    if not (spec.sources or spec.source):
        raise InputError("it has neither source nor sources")
    sources = [(one, convert(one, gitops.ArgoSource)) for one in plain if one]
    refs = {f"${source.ref}": source.url for _, source in sources if source.ref}
    for index, (fields, source) in enumerate(sources):
        if source.path or source.chart or not source.ref:
            with work:
                found = _Source(work, item.metadata.name, spec.destination.namespace, refs)
                batches = in_namespace(found.render(fields, source), spec.destination.namespace)
                work.batches += [b._replace(objects=list(map(_synced, b.objects))) for b in batches]
                work.charts |= {index: found.chart} if found.chart else {}


def _synced(item: schema.Object) -> schema.Object:
    """Argo CD runs Helm's install and upgrade hooks alike, at every sync."""
    if isinstance(item, schema.DescribedNode) or ARGO_HOOK in (notes := item.metadata.annotations):
        return item
    named = notes.get(HELM_HOOK, "").replace(",", " ").split()
    if not (phases := ",".join(_HELM_HOOKS[name] for name in named if name in _HELM_HOOKS)):
        return item
    return replace(item, metadata=replace(item.metadata, annotations={**notes, ARGO_HOOK: phases}))


class _Source:
    def __init__(self, work: Work, app: str, namespace: str, refs: Mapping[str, str]) -> None:
        self._work, self._app, self._refs = work, app, refs
        self._namespace = namespace or work.context.namespace
        self.chart: tuple[Path, charts.Install] | None = None

    def render(self, fields: dict[str, Any], source: gitops.ArgoSource) -> list[ObjectsFrom]:
        work = self._work
        if source.plugin is not None:
            # Rendered without the plugin, what is in its folder would give a wrong sum.
            with contextlib.suppress(InputError):
                folder = below(work.context.checkout(source.url), source.path)
                work.used.update((folder, *folder.rglob("*")))
            raise InputError("it needs a config management plugin, and none is run")
        if source.chart or source.url.startswith("oci://"):
            url = source.url if "://" in source.url else f"oci://{source.url}"
            repository, _, name = (url, "", source.chart) if source.chart else url.rpartition("/")
            chart = charts.find_chart(work, name, repository, as_text(source.target_revision))
            folder = charts.copy_of(work, charts.complete(work, chart))
            return self._helm(fields, source, folder, folder)
        root = work.context.checkout(source.url)
        folder = below(root, source.path)
        for name in (".argocd-source.yaml", f".argocd-source-{self._app}.yaml"):
            if (file := inside(root, folder / name)).is_file():
                fields = gitops.merged(fields, read_mapping(file))
                source = convert(fields, gitops.ArgoSource)
        plain = source.directory or gitops.ArgoDirectory()
        if plain != gitops.ArgoDirectory():
            return list(self._directory(plain, folder, root))
        if source.kustomize or (kustomize.folder_of(folder) and not source.helm):
            edits = _edits(source.kustomize or gitops.ArgoKustomize(), folder)
            return work.objects(overlays.build(work, folder, root, edits))
        if source.helm or helm.is_chart(str(folder)):
            return self._helm(fields, source, folder, root)
        return list(self._directory(plain, folder, root))

    def _directory(
        self, wanted: gitops.ArgoDirectory, folder: Path, root: Path
    ) -> Iterator[ObjectsFrom]:
        for file in folder_files(folder) if wanted.recurse else sorted(folder.iterdir()):
            name = file.relative_to(folder).as_posix()
            if file.suffix not in {".yaml", ".yml", ".json", ".jsonnet"}:
                continue
            if _matches(name, wanted.include or "*") and not _matches(name, wanted.exclude):
                self._work.used.add(inside(root, file))
                for batch in read_folder_file(Path(shown(self._work.drafted(file)))):
                    for note in batch.notes:
                        if isinstance(note, NeedsRendering):
                            cause = f"{note.path} is {note.sort}, which is not run"
                            self._work.failures.append(InputError(cause))
                    others = (n for n in batch.notes if not isinstance(n, NeedsRendering))
                    yield batch._replace(notes=tuple(others))

    def _helm(
        self, fields: dict[str, Any], source: gitops.ArgoSource, folder: Path, root: Path
    ) -> list[ObjectsFrom]:
        work, wanted = self._work, source.helm or gitops.ArgoHelm()
        chart = charts.complete(work, charts.Chart(folder, root))
        environment = {
            "ARGOCD_APP_NAME": self._app,
            "ARGOCD_APP_NAMESPACE": self._namespace,
            "ARGOCD_APP_SOURCE_PATH": source.path,
            "ARGOCD_APP_SOURCE_TARGET_REVISION": as_text(source.target_revision),
        }

        def expanded(text: object) -> str:
            return Template(as_text(text)).safe_substitute(environment)

        patterns = [expanded(pattern) for pattern in wanted.value_files]
        files = self._value_files(patterns, folder, root, wanted.ignore_missing_value_files)
        inline = (fields.get("helm") or {}).get("valuesObject")
        files.append(work.file(inline or mapping_in(wanted.values, "helm.values")))
        flags = [
            f"--set{'-string' * one.force_string}={one.name}={_escaped(expanded(one.value))}"
            for one in wanted.parameters
        ]
        for one in wanted.file_parameters:
            if re.search("[,=]", one.name):
                raise InputError(f"{one.name!r} is not the name of a value")
            content = below(*self._place(expanded(one.path), folder, root)).read_bytes()
            flags.append(f"--set-file={one.name}={work.file(content).as_posix()}")
        name, namespace = wanted.release_name or self._app, wanted.namespace or self._namespace
        install = charts.Install(
            name, namespace, files, flags, wanted.kube_version, wanted.api_versions
        )
        self.chart = chart, install
        return work.objects(charts.template(work, chart, install))

    def _place(self, name: str, folder: Path, root: Path) -> tuple[Path, str]:
        """The checkout that a file is in, and its path from there."""
        first, _, rest = name.partition("/")
        if is_remote(name):
            raise MissingInputError(Missing("values", without_password(name)))
        if first in self._refs:
            return self._work.context.checkout(self._refs[first]), rest
        return root, (folder.relative_to(root) / name).as_posix().lstrip("/")

    def _value_files(self, names: list[str], folder: Path, root: Path, lax: bool) -> list[Path]:
        """A file that is named keeps its own position, even where a glob matches it too."""
        found = [self._place(name, folder, root) for name in names]
        named = {inside(checkout, checkout / path) for checkout, path in found}
        files: list[Path] = []
        for checkout, path in found:
            matches = glob.glob(path, root_dir=checkout, recursive=True)  # noqa: PTH207
            if not matches and not lax:
                raise InputError(f"there is no {path} in {shown(checkout)}")
            for match in sorted(matches, key=lambda one: (Path(one).parent.parts, one)):
                file = inside(checkout, checkout / match)
                files += [] if glob.has_magic(path) and file in {*named, *files} else [file]
        self._work.used.update(files)
        return files


def _edits(wanted: gitops.ArgoKustomize, folder: Path) -> dict[str, Any]:
    if odd := [one.name for one in wanted.replicas if not as_text(one.count).isdecimal()]:
        raise InputError(f"kustomize.replicas: the count of {odd[0]} is not a whole number")
    labels = {"pairs": wanted.common_labels, "includeSelectors": not wanted.label_without_selector}
    optional = wanted.ignore_missing_components
    return {
        "namePrefix": wanted.name_prefix,
        "nameSuffix": wanted.name_suffix,
        "namespace": wanted.namespace,
        "labels": [labels] if wanted.common_labels else [],
        "commonAnnotations": wanted.common_annotations,
        "replicas": [{"name": one.name, "count": int(one.count)} for one in wanted.replicas],
        "patches": wanted.patches,
        "components": [c for c in wanted.components if not optional or (folder / c).exists()],
    }


def _escaped(value: str) -> str:
    """A comma in a parameter is text, unless the value is a list in braces."""
    return value if re.fullmatch(r"\{.*\}", value) else re.sub(r"(?<!\\),", r"\\,", value)


def _matches(name: str, pattern: str) -> bool:
    if choice := re.fullmatch(r"(.*?)\{([^{}]*)\}(.*)", pattern):
        return any(_matches(name, choice[1] + one + choice[3]) for one in choice[2].split(","))
    return fnmatch.fnmatchcase(name, pattern)
