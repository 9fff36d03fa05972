"""The releases of a helmfile.

helmfile runs a repository's hooks and fetches its charts even when only asked to print. So it is
given copies that hold nothing but values and releases, and the charts are rendered here.
"""

import base64
import glob
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kuberoom.clients import helm, helmfile
from kuberoom.clients.addresses import without_password
from kuberoom.errors import InputError
from kuberoom.findings.repositories import Missing
from kuberoom.formats.decoding import convert
from kuberoom.formats.files import read_text
from kuberoom.formats.gitops import Helmfile, HelmfileRelease, as_text
from kuberoom.formats.yaml_output import dump_yaml
from kuberoom.load.inputs import as_paths
from kuberoom.load.repository import charts
from kuberoom.load.repository.checkouts import inside, is_remote, real, shown
from kuberoom.load.repository.documents import as_json, mapping_in
from kuberoom.load.repository.environments import ChoiceNeededError
from kuberoom.load.repository.work import MissingInputError, Work

_NAME = re.compile(r"(?:/helmfile[^/]*|/helmfile\.d/[^/]+)\.ya?ml(?:\.gotmpl)?$")
_UNSAFE = re.compile(r"(?<![\w.$/-])(fetchSecretValue|expandSecretRefs|getHostByName|tpl)(?![\w.])")
# helmfile is shown an empty chart. The real one travels in a label, where templates still apply.
_CHART_LABEL = "source"
_KEPT = {"name", "namespace", "version", "installed", "installedTemplate", "condition", "inherit"}
_KEPT |= {"values", "valuesTemplate", "set", "setString", "setTemplate", "missingFileHandler"}
_NOT_APPLIED = {"secrets", "postRenderer", "dependencies", "transformers"}
_NOT_APPLIED |= {"jsonPatches", "strategicMergePatches"}


def is_helmfile(file: Path) -> bool:
    named = bool(_NAME.search(f"/{file.parent.name}/{file.name}")) and file.is_file()
    return named and not re.search(rb"(?m)^kind:", file.read_bytes())


def render(work: Work, file: Path, root: Path | None, above: Sequence[Path] = ()) -> None:
    """A release that fails hides none of the others."""
    state = _State(work, real(file), root)
    state.load(real(file), above)
    for release in state.releases():
        with work:
            state.install(release)
    for entry in state.included:
        with work:
            if isinstance(entry, dict) and entry.keys() - {"path"}:
                raise InputError("values and selectors for an included helmfile are not followed")
            for other in state.files(entry["path"] if isinstance(entry, dict) else entry):
                render(work, other, root, (*above, real(file)))


class _State:
    def __init__(self, work: Work, file: Path, root: Path | None) -> None:
        self._work, self._folder, self._root = work, file.parent, root
        self._chart = str(work.file(b"{apiVersion: v2, name: c, version: 1.0.0}", helm.CHART_FILE))
        self._values: list[dict[str, Any]] = []
        self._releases: list[dict[str, Any]] = []
        self._templates: dict[str, Any] = {}
        self._repositories: dict[str, str] = {}
        self._environments: set[str] = set()
        self.included: list[Any] = []

    def load(self, file: Path, above: Sequence[Path]) -> None:
        """Each part of a template sees the values of the parts before it."""
        if file in above:
            raise InputError(f"{shown(file)} includes itself, which is a loop")
        self._work.used.add(file)
        for text in re.split(r"(?m)^---\s*$", read_text(file)):
            if file.suffix == ".gotmpl" and "{{" in text:
                text = self._filled(text, {"name": "part"})
            part = convert(mapping_in(text, shown(file)), Helmfile)
            for base in (found for name in part.bases for found in self.files(name)):
                self.load(base, (*above, file))
            self._add(part)

    def _add(self, part: Helmfile) -> None:
        self._environments |= part.environments.keys()
        if part.values:
            self._values.append({"values": self._located(part.values, lax=False)})
        if chosen := part.environments.get(name := self._environment()):
            values = self._located(chosen.values, lax=chosen.missing_file_handler != "Error")
            self._values.append({"environments": {name: {"values": values}}})
            self._work.missing += [Missing("values", as_text(file)) for file in chosen.secrets]
        self._releases += map(self._safe, part.releases)
        self._templates |= {name: self._safe(one) for name, one in part.templates.items()}
        for one in part.repositories:
            self._repositories[one.name] = f"oci://{one.url}" if one.oci else one.url
        self.included += part.helmfiles

    def _environment(self) -> str:
        given = [
            *as_paths(self._work.context.options.environments),
            os.environ.get("HELMFILE_ENVIRONMENT"),
        ]
        if found := next((name for name in given if name in self._environments), None):
            return found
        if self._environments - {"default"}:
            raise ChoiceNeededError(sorted(self._environments))
        return "default"

    def _safe(self, release: dict[str, Any]) -> dict[str, Any]:
        if skipped := sorted(name for name in _NOT_APPLIED if release.get(name)):
            cause = f"the {skipped[0]} of the release {release.get('name', 'template')}"
            self._work.failures.append(InputError(f"{cause} cannot be applied"))
        kept = {name: value for name, value in release.items() if name in _KEPT}
        return kept | ({"labels": {_CHART_LABEL: release["chart"]}} if "chart" in release else {})

    def files(self, name: object, *, lax: bool = False) -> list[Path]:
        if is_remote(text := as_text(name)):
            raise MissingInputError(Missing("values", without_password(text)))
        found = sorted(glob.glob(text, root_dir=self._folder))  # noqa: PTH207
        if not found and not lax:
            raise InputError(f"there is no {text} in {shown(self._folder)}")
        return [inside(self._root, self._folder / one) for one in found]

    def _located(self, values: Sequence[Any], *, lax: bool) -> list[Any]:
        """Each file is copied, so that helmfile cannot read its name as a pattern."""
        found: list[Any] = []
        for entry in values:
            found += [entry] if isinstance(entry, dict) else []
            for file in () if isinstance(entry, dict) else self.files(entry, lax=lax):
                self._work.used.add(file)
                is_template, text = file.suffix == ".gotmpl", read_text(file)
                content = (_checked(text) if is_template else text).encode()
                found.append(str(self._work.file(content, "v.yaml" + ".gotmpl" * is_template)))
        return found

    def _run(self, releases: list[dict[str, Any]], *arguments: str) -> str:
        name, chart = self._environment(), str(Path(self._chart).parent)
        last = {"templates": self._templates, "releases": [r | {"chart": chart} for r in releases]}
        parts = [{"environments": {name: {}}}, *self._values]
        text = b"\n---\n".join(dump_yaml(part).encode() for part in (*parts, last))
        state = self._work.file(text, "helmfile.yaml")
        return helmfile.run(state, name, list(arguments), self._work.name).decode(errors="replace")

    def _built(self, releases: list[dict[str, Any]], *, embed: bool) -> list[HelmfileRelease]:
        text = self._run(releases, "build", *["--embed-values"] * embed)
        built = mapping_in(text, "helmfile build").get("releases") or []
        return [convert(one, HelmfileRelease) for one in built]

    def _filled(self, template: str, release: dict[str, str]) -> str:
        """The result comes back encoded, or helmfile would fetch each `ref+` address in it."""
        encoded = base64.b64encode(_checked(template).encode()).decode()
        wrapper = f'text: "{{{{ tpl (b64dec "{encoded}") . | b64enc }}}}"'
        values = [str(self._work.file(wrapper.encode(), "wrapper.yaml.gotmpl"))]
        (only,) = self._built([{**release, "values": values}], embed=True)
        return base64.b64decode(only.values[0]["text"]).decode(errors="replace")

    def releases(self) -> Iterator[HelmfileRelease]:
        if not self._releases:
            return
        _checked(as_json([self._releases, self._templates]).decode())
        listed = json.loads(self._run(self._releases, "list", "--skip-charts", "--output=json"))
        wanted = {(r["name"], r["namespace"]) for r in listed if r["enabled"] and r["installed"]}
        built = self._built(self._releases, embed=False)
        yield from (one for one in built if (one.name, one.namespace) in wanted)

    def install(self, release: HelmfileRelease) -> None:
        work = self._work
        chart = charts.complete(work, self._find(release.labels.get(_CHART_LABEL, ""), release))
        values = self._located(release.values, lax=release.missing_file_handler != "Error")
        own = {"name": release.name, "namespace": release.namespace}
        paths = []
        for one in values:
            if isinstance(one, str) and one.endswith(".gotmpl"):
                one = self._filled(read_text(one), own).encode()
            paths.append(Path(one) if isinstance(one, str) else work.file(one))
        flags = []
        for flag, entries in (("set", release.set), ("set-string", release.set_string)):
            for one in entries:
                text = read_text(self.files(one.file)[0]) if one.file else as_text(one.value)
                items = [re.sub(r"([,{}])", r"\\\1", as_text(v)) for v in one.values or [text]]
                value = f"{{{','.join(items)}}}" if one.values else items[0]
                flags.append(f"--{flag}={one.name}={value}")
        charts.release(work, chart, charts.Install(release.name, release.namespace, paths, flags))

    def _find(self, chart: str, release: HelmfileRelease) -> charts.Chart:
        if chart.startswith((".", "/")) or (self._folder / chart).exists():
            return charts.Chart(inside(self._root, self._folder / chart), self._root)
        repository, _, name = chart.rpartition("/") if "://" in chart else chart.partition("/")
        url = repository if "://" in chart else self._repositories.get(repository, "")
        return charts.find_chart(self._work, name or chart, url, as_text(release.version))


def _checked(template: str) -> str:
    if "{{" in template and (found := _UNSAFE.search(template)):
        raise InputError(f"its templates call {found[1]}, which could reach other machines")
    return template
