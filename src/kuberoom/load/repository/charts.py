"""Finding a chart, completing its dependencies, and rendering it for the cluster."""

import fnmatch
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from kuberoom.clients import helm
from kuberoom.clients.addresses import without_password
from kuberoom.errors import InputError
from kuberoom.findings.repositories import Missing, OtherChartVersion, UpgradeNotRendered
from kuberoom.formats.charts import ASKS_FOR_UPGRADE, Dependency, read_chart, unpack
from kuberoom.formats.files import read_text
from kuberoom.formats.gitops import as_text
from kuberoom.kube.build.catalog import ObjectsFrom
from kuberoom.kube.schema import objects as schema
from kuberoom.load.inputs import as_paths
from kuberoom.load.repository.checkouts import inside, real, shown
from kuberoom.load.repository.work import MissingInputError, Work

_EXACT = re.compile(r"v?[0-9]+\.[0-9]+\.[0-9]+(?:[-+][\w.+-]+)?")
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")


class Chart(NamedTuple):
    """`root` is the checkout that its links and dependencies must stay in."""

    path: Path
    root: Path | None = None


class Install(NamedTuple):
    """How to render. Later `values` files win, and `flags` win over them all.

    With no `namespace` it goes where SOURCE's other objects go.
    """

    release: str
    namespace: str
    values: Sequence[Path | str] = ()
    flags: Sequence[str] = ()
    kube_version: str = ""
    apis: Sequence[str] = ()


def find_chart(work: Work, name: str, repository: str, version: str) -> Chart:
    """A chart that is elsewhere: the one given with --chart, or else with --pull a fetched one."""
    options, short = work.context.options, name.rpartition("/")[2].partition("@")[0]
    if given := options.charts.get(name) or options.charts.get(short):
        found = as_text(read_chart(Path(given)).metadata.version)
        if _EXACT.fullmatch(version) and found.lstrip("v") != version.lstrip("v"):
            work.notes.append(OtherChartVersion(short, version, found))
        return Chart(real(Path(given)))
    if options.pull and repository:
        return Chart(_pulled(work, name, repository, version))
    origin = f"{without_password(repository)} {version}".strip() if repository else ""
    raise MissingInputError(Missing("chart", short, origin))


def _pulled(work: Work, name: str, repository: str, version: str) -> Path:
    """An exact version is fetched once. A range is asked for again in each run."""
    context, key = work.context, "\n".join((repository, name, version))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "kuberoom", "charts")
    kept = cache / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.tgz"
    with context.locks.setdefault(key, threading.Lock()):
        if _EXACT.fullmatch(version) and kept.is_file():
            return kept
        if key not in context.pulled:
            context.pulled[key] = helm.pull(name, repository, version, work.folder())
            if _EXACT.fullmatch(version):
                cache.mkdir(parents=True, exist_ok=True)
                draft = kept.with_suffix(f".{os.urandom(4).hex()}")
                shutil.copyfile(context.pulled[key], draft)
                draft.replace(kept)
        return context.pulled[key]


def copy_of(work: Work, chart: Path) -> Path:
    """The chart as a folder that may be changed."""
    copy = work.folder() / "chart"
    if not chart.is_dir():
        unpack(chart, copy)
        return copy
    for file in _files(Chart(chart)):
        (target := copy / file.relative_to(chart)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    return copy


def _files(chart: Chart, folder: Path | None = None, above: Sequence[Path] = ()) -> list[Path]:
    """Helm follows links, so each must stay in the checkout, and not lead back up."""
    folder, found = folder or chart.path, []
    if real(folder) in above:
        raise InputError(f"{shown(folder)} is a loop of links")
    ignored = _ignored(chart.path)
    for entry in folder.iterdir() if folder.is_dir() else ():
        if entry.is_dir() and any(fnmatch.fnmatchcase(entry.name, name) for name in ignored):
            continue
        if entry.is_symlink():
            inside(chart.root, entry)
        if entry.is_file():
            found.append(entry)
        elif entry.name != ".git":
            found += _files(chart, entry, (*above, real(folder)))
    return found


def _ignored(chart: Path) -> list[str]:
    """The plain patterns of .helmignore, such as a .venv, whose folders Helm does not enter."""
    file = chart / ".helmignore"
    lines = [line.strip() for line in read_text(file).splitlines()] if file.is_file() else []
    names = (line.removesuffix("/") for line in lines if re.fullmatch(r"[\w.*-]+/?", line))
    return [] if any(line.startswith("!") for line in lines) else list(names)


def complete(work: Work, chart: Chart, above: Sequence[Path] = ()) -> Path:
    """The chart, or where it lacks dependencies a copy that has them."""
    if chart.path in above:
        raise InputError(f"the chart {shown(chart.path)} depends on itself, which is a loop")
    if not helm.is_chart(str(chart.path)) or not chart.path.exists():
        raise InputError(f"{shown(chart.path)} is not a Helm chart")
    work.used.add(chart.path)
    _files(chart)
    found, missing = [], list[Missing]()
    for dependency in read_chart(chart.path).lacking:
        try:
            found.append(complete(work, _dependency(work, chart, dependency), (*above, chart.path)))
        except MissingInputError as error:
            missing += error.missing
    if missing:
        raise MissingInputError(*missing)
    copy = copy_of(work, chart.path) if found else chart.path
    for number, subchart in enumerate(found):
        (copy / "charts").mkdir(exist_ok=True)
        copy_of(work, subchart).rename(copy / "charts" / f"dependency-{number}")
    return copy


def _dependency(work: Work, chart: Chart, dependency: Dependency) -> Chart:
    if dependency.repository.startswith("file://"):
        path = chart.path / dependency.repository.removeprefix("file://")
        return Chart(inside(chart.root, path), chart.root)
    repository = dependency.repository if "://" in dependency.repository else ""
    return find_chart(work, dependency.name, repository, as_text(dependency.version))


def template(work: Work, chart: Path, install: Install, *more: str) -> bytes:
    """The manifests of a complete chart."""
    options, cluster = work.context.options, work.context.capabilities
    version = options.kube_version or install.kube_version or cluster.kube_version
    apis = [*(install.apis or cluster.apis), *as_paths(options.api_versions)]
    flags = [*helm.capability_flags(version, apis), *helm.values_flags(install.values)]
    if install.release:
        # Helm would run anything else as a template.
        if not _NAME.fullmatch(install.release):
            raise InputError(f"{install.release!r} is not a release name")
        flags.append(f"--name-template={install.release}")
    namespace = install.namespace or work.context.namespace
    if read_chart(chart).has_remote_schema:
        flags.append("--skip-schema-validation")
    return helm.template(chart, namespace, [*flags, *install.flags, *more], work.name)


def release(
    work: Work, chart: Path, install: Install, finish: Callable[[bytes], bytes] = bytes
) -> None:
    """Render as Helm will: as an upgrade where the cluster has the release, and otherwise as both.

    `finish` is a post-renderer.
    """
    text = template(work, chart, install)
    batches = work.objects(finish(text), install.namespace)
    given = (file.read_bytes() for file in map(Path, install.values) if file.is_file())
    if read_chart(chart).asks_for_upgrade or any(map(ASKS_FOR_UPGRADE.search, given)):
        try:
            upgrade = template(work, chart, install, "--is-upgrade")
        except InputError as error:
            work.notes.append(UpgradeNotRendered(work.name, error.without_place()))
            upgrade = text
        upgraded = work.objects(finish(upgrade), install.namespace) if upgrade != text else []
        if upgraded and _is_installed(work, batches):
            batches = upgraded
        else:
            work.upgraded += upgraded
    work.batches += batches


def _is_installed(work: Work, batches: list[ObjectsFrom]) -> bool:
    found = (item for batch in batches for item in batch.objects)
    workloads = schema.Controller | schema.CronJob | schema.Other
    keys = (work.context.key_of(item) for item in found if isinstance(item, workloads))
    return not work.context.capabilities.installed.isdisjoint(keys)
