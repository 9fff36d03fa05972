"""What `--against` names: other sources or a commit, each with its own values files."""

import contextlib
import dataclasses
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kuberoom.clients import git
from kuberoom.clients.helm import CHART_FILE, is_chart
from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN, display_name, read_text
from kuberoom.formats.yaml import read_manifest_yaml
from kuberoom.load.inputs import HelmOptions, as_paths, without_values

_GIT = "git:"


class OldVersion(NamedTuple):
    """It has no `paths` if SOURCE is new, and lacks the `profiles` that are.

    `borrowed` are the values files of which it has no copy, and which both sides therefore use.
    """

    name: str
    paths: list[str]
    helm: HelmOptions
    profiles: dict[str, Path]
    borrowed: list[str]


@contextlib.contextmanager
def old_version(
    against: Sequence[str], sources: Sequence[str], helm: HelmOptions, profiles: Mapping[str, Path]
) -> Iterator[OldVersion]:
    """Its files last as long as the context."""
    refs = [one for one in against if one.startswith(_GIT) and not os.path.lexists(one)]
    with tempfile.TemporaryDirectory(prefix="kuberoom-") as scratch:
        folder = Path(scratch).resolve() / "old"
        if not refs:
            yield _other_sources(against, sources, helm, profiles, folder)
            return
        if len(against) > 1:
            raise InputError(f"--against {refs[0]} stands for all of SOURCE, so give no other")
        if not sources or STDIN in sources:
            raise InputError(f"--against {refs[0]} needs a SOURCE that is a file or a folder")
        try:
            yield _commit(refs[0], sources, helm, profiles, folder)
        except InputError as error:
            raise InputError(str(error).replace(f"{folder}{os.sep}", f"{refs[0]}:")) from None


def _other_sources(
    against: Sequence[str],
    sources: Sequence[str],
    helm: HelmOptions,
    profiles: Mapping[str, Path],
    scratch: Path,
) -> OldVersion:
    """An old chart's copy of a file lies to it as the file lies to the new chart."""
    charts = [(new, old) for new in sources for old in against if is_chart(new) and is_chart(old)]
    charts.sort(key=lambda pair: Path(pair[0]).name != Path(pair[1]).name)
    borrowed = []

    def own(file: Path) -> Path:
        for new, old in charts:
            way = os.path.relpath(file.resolve(), Path(new).resolve())
            copy = _unpacked(Path(old), way, scratch) or (Path(old).resolve() / way).resolve()
            if copy.is_file() and copy != file.resolve():
                return copy
        borrowed.append(str(file))
        return file

    name = ", ".join(map(display_name, against))
    if not any(map(is_chart, against)):
        return OldVersion(name, list(against), without_values(helm), dict(profiles), [])
    files = {profile: own(file) for profile, file in profiles.items()}
    return OldVersion(name, list(against), _with_files(helm, own), files, borrowed)


def _unpacked(package: Path, way: str, scratch: Path) -> Path | None:
    """A file from inside a packaged chart. Helm reports a package that cannot be read."""
    if way.startswith("..") or not package.is_file():
        return None
    with contextlib.suppress(tarfile.TarError, EOFError), tarfile.open(package) as archive:
        for member in (member for member in archive if member.isfile()):
            if Path(*Path(member.name).parts[1:]) == Path(way):
                content, copy = archive.extractfile(member), scratch / package.name / way
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content.read() if content else b"")
                return copy
    return None


def _commit(
    name: str, sources: Sequence[str], helm: HelmOptions, profiles: Mapping[str, Path], folder: Path
) -> OldVersion:
    root = git.top_folder(Path(sources[0]).resolve())
    git.export(root, name.removeprefix(_GIT), folder)
    borrowed = []

    def then(path: Path) -> Path | None:
        """None for what is new. What Git does not keep is the same on both sides."""
        # A link in the repository is followed as it was then.
        place = path.absolute().parent.resolve() / path.name
        place = place if place.is_relative_to(root) and path.name != ".." else path.resolve()
        if not place.is_relative_to(root):
            return path
        copy = folder / place.relative_to(root)
        return copy if copy.exists() else path if git.is_ignored(root, place) else None

    def own(file: Path) -> Path | None:
        if (copy := then(file)) == file:
            borrowed.append(str(file))
        return copy

    paths = []
    for source in map(Path, sources):
        if (copy := then(source)) == source:
            raise InputError(
                f"{source}: it is not kept in the Git repository {root}, so {name} has no copy"
            )
        if copy:
            paths.append(str(copy))
    for chart in folder.rglob(CHART_FILE):
        _lend_dependencies(root / chart.parent.relative_to(folder), chart.parent)
    helm = dataclasses.replace(
        _with_files(helm, own),
        charts={key: then(Path(path)) or path for key, path in helm.charts.items()},
        repos={key: then(Path(path)) or path for key, path in helm.repos.items()},
    )
    if not any(map(is_chart, paths)):
        return OldVersion(name, paths, without_values(helm), dict(profiles), [])
    files = {profile: copy for profile, file in profiles.items() if (copy := own(file))}
    return OldVersion(name, paths, helm, files, borrowed)


def _with_files(helm: HelmOptions, own: Callable[[Path], Path | None]) -> HelmOptions:
    values = [copy for file in as_paths(helm.values) if (copy := own(Path(file)))]
    pairs = (one.partition("=") for flag in as_paths(helm.set_files) for one in flag.split(","))
    set_files = [f"{key}={copy}" for key, _, file in pairs if (copy := own(Path(file)))]
    return dataclasses.replace(helm, values=values, set_files=set_files)


def _lend_dependencies(new: Path, old: Path) -> None:
    """Fetched packages are seldom committed. One of the very version that was locked will do."""
    packages = {file.name: file for file in new.glob("charts/*.tgz")}
    lock = next((one for one in (old / "Chart.lock", old / CHART_FILE) if one.is_file()), None)
    if not (packages and lock):
        return
    for document, _ in read_manifest_yaml(read_text(lock), str(lock)):
        for wanted in document.get("dependencies") or () if isinstance(document, dict) else ():
            match wanted:
                case {"name": name, "version": version, "repository": str(place)}:
                    file = f"{name}-{version}.tgz"
                    copy = old / "charts" / file
                    if file in packages and not (place.startswith("file:") or copy.exists()):
                        copy.parent.mkdir(exist_ok=True)
                        shutil.copyfile(packages[file], copy)
