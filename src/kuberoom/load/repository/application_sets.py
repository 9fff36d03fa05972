"""The Applications that an ApplicationSet makes."""

import base64
import glob
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from kuberoom.clients import helm
from kuberoom.errors import InputError
from kuberoom.formats import gitops
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import read_text
from kuberoom.kube.operators.blueprint import flattened
from kuberoom.kube.rules.constraints import read_selector
from kuberoom.kube.rules.selectors import matches
from kuberoom.kube.schema import objects as schema
from kuberoom.kube.schema.pod import LabelSelector
from kuberoom.load.repository.checkouts import inside, shown
from kuberoom.load.repository.documents import as_json, documents, mapping_in, spec_of
from kuberoom.load.repository.work import Work

Parameters = dict[str, Any]

# Go templates have the same functions in Helm as in Argo CD, so Helm runs them.
_CHART = b"{apiVersion: v2, name: applications, version: 1.0.0}"
_TEMPLATE = b"""
{{- $all := list }}
{{- range $given := .Values.parameters }}
{{- $texts := list }}
{{- $scope := merge (dict "Template" $.Template) $given }}
{{- range $.Values.texts }}{{ $texts = append $texts (tpl . $scope) }}{{ end }}
{{- $all = append $all $texts }}
{{- end }}
filled: {{ toJson $all | b64enc | quote }}
"""


def application_set(work: Work, item: schema.Other, namespace: str) -> None:
    """A generator that cannot be followed hides none of the others."""
    spec = spec_of(item, gitops.ApplicationSet)
    generators = _Generators(work, spec.go_template)
    for generator in spec.generators:
        with work:
            own = (one.get("template") for one in generator.values() if isinstance(one, dict))
            template = gitops.merged(item.body["spec"]["template"], next(filter(None, own), {}))
            parameters = generators.parameters(generator)
            for body, patch in generators.filled([template, spec.template_patch], parameters):
                body = gitops.merged(body, mapping_in(patch, "templatePatch"))
                body |= {"apiVersion": item.api_version, "kind": "Application"}
                work.batches += work.objects(as_json(body), namespace)


class _Generators:
    def __init__(self, work: Work, go: bool) -> None:
        self._work, self._go = work, go

    def parameters(self, generator: dict[str, Any]) -> list[Parameters]:
        match generator:
            case {"list": fields}:
                given = convert(fields, gitops.ListGenerator)
                more = (one for part in documents(given.elements_yaml, "list") for one in part)
                found = [*given.elements, *(one for one in more if isinstance(one, dict))]
            case {"git": fields}:
                found = list(self._git(convert(fields, gitops.GitGenerator)))
            case {"matrix": {"generators": [dict(first), dict(second)]}}:
                found = [
                    gitops.merged(inner, outer)
                    for outer in self.parameters(first)
                    for inner in self.parameters(self.filled(second, [outer])[0])
                ]
            case _:
                name = ", ".join(sorted(generator.keys() - {"selector"}))
                raise InputError(f"its {name} generator is not followed; list, git and matrix are")
        selector = read_selector(convert(generator.get("selector") or {}, LabelSelector)) or ()
        return [one for one in found if matches(selector, _flat(one))]

    def _git(self, git: gitops.GitGenerator) -> Iterator[Parameters]:
        root = self._work.context.checkout(git.url)
        for path in _chosen(root, git.directories or git.files, folders=bool(git.directories)):
            contents: list[Any] = [{}]
            if not git.directories:
                self._work.used.add(file := inside(root, root / path))
                content: object = next(iter(documents(read_text(file), shown(file))), {})
                contents = content if isinstance(content, list) else [content]
            place = self._path(path, is_file=not git.directories)
            for content in contents:
                found = {git.path_param_prefix: place} if git.path_param_prefix else place
                found = gitops.merged(content, found)
                yield found | {"values": self.filled(git.values, [found])[0]}

    def _path(self, path: PurePosixPath, *, is_file: bool) -> Parameters:
        folder = path.parent if is_file else path
        names = {"basename": folder.name} | ({"filename": path.name} if is_file else {})
        for key, name in list(names.items()):
            names[f"{key}Normalized"] = re.sub(r"[^a-z0-9.-]", "-", name.lower()).strip("-.")
        if self._go:
            return {"path": {"path": str(folder), "segments": list(folder.parts), **names}}
        parts = {f"path[{number}]": part for number, part in enumerate(folder.parts)}
        return {"path": str(folder), **{f"path.{k}": name for k, name in names.items()}, **parts}

    def filled(self, template: Any, parameters: list[Parameters]) -> list[Any]:
        """The template once for each set of parameters. Each text in it is filled in alone."""
        texts: list[str] = []
        _with_texts(template, lambda text: texts.append(text) if "{{" in text else None)
        if self._go and texts and parameters:
            rows = self._by_helm(texts, parameters)
        else:
            rows = [[_plainly(text, _flat(one)) for text in texts] for one in parameters]
        tables = (dict(zip(texts, row, strict=True)) for row in rows)
        return [_with_texts(template, table.get) for table in tables]

    def _by_helm(self, texts: list[str], parameters: list[Parameters]) -> Any:
        chart = self._work.file(_CHART, helm.CHART_FILE).parent
        (chart / "values.yaml").write_bytes(as_json({"texts": texts, "parameters": parameters}))
        (chart / "templates").mkdir()
        (chart / "templates" / "all.yaml").write_bytes(_TEMPLATE)
        text = helm.template(chart, "default", (), self._work.name).decode()
        return json.loads(base64.b64decode(mapping_in(text, self._work.name)["filled"]))


def _chosen(root: Path, paths: tuple[gitops.GitPath, ...], *, folders: bool) -> list[PurePosixPath]:
    chosen: dict[bool, set[PurePosixPath]] = {False: set(), True: set()}
    for one in paths:
        inside(root, root / one.path)
        names = glob.glob(one.path, root_dir=root, recursive=True)  # noqa: PTH207
        kept = (Path(name).as_posix() for name in names if (root / name).is_dir() == folders)
        chosen[one.exclude].update(map(PurePosixPath, kept))
    return sorted(chosen[False] - chosen[True])


def _with_texts(value: Any, change: Callable[[str], str | None]) -> Any:
    """The value with each of its texts and keys changed, except where `change` gives None."""
    if isinstance(value, dict):
        return {_with_texts(k, change): _with_texts(item, change) for k, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change) for item in value]
    changed = change(value) if isinstance(value, str) else None
    return value if changed is None else changed


def _flat(parameters: Parameters) -> dict[str, str]:
    return {name: gitops.as_text(value) for name, value in flattened(parameters).items()}


def _plainly(text: str, parameters: dict[str, str]) -> str:
    return re.sub(r"\{\{([^{}]*)\}\}", lambda m: parameters.get(m[1].strip(), m[0]), text)
