"""Putting the figures into Bash and PowerShell installers."""

from collections.abc import Iterator, Mapping, Sequence

from kuberoom.analysis.envelope.embed import EmbedReport, embed_report
from kuberoom.analysis.envelope.overhead import (
    Overhead,
    choose_overhead,
    largest_footprint,
    minimum_derivation,
    release_derivations,
    uncounted,
)
from kuberoom.analysis.envelope.waterfall import total
from kuberoom.analysis.reserve.derive import Reservations
from kuberoom.errors import InputError
from kuberoom.findings.installers import NoRecords
from kuberoom.formats.installer import installer_block
from kuberoom.formats.settings import Settings, load_settings
from kuberoom.load.inputs import HelmOptions, PathLike, as_paths
from kuberoom.load.installers import ScriptFiles, figures_of
from kuberoom.load.machines import maybe_charged_twice
from kuberoom.load.overhead import load_releases
from kuberoom.load.reservations import load_reservations
from kuberoom.model.cluster import Release, Snapshot
from kuberoom.model.progress import Progress, silent
from kuberoom.model.report import Derivation


def embed_figures(
    files: PathLike | Sequence[PathLike],
    *,
    check: bool = False,
    records: PathLike | Sequence[PathLike] = (),
    overhead_from: PathLike | Sequence[PathLike] = (),
    helm: HelmOptions | None = None,
    profiles: PathLike | Sequence[PathLike] = (),
    namespace: str | None = None,
    config: PathLike | None = None,
    explain: bool = False,
    progress: Progress = silent,
) -> EmbedReport:
    """Write the block of constants, reservations and functions into Bash and PowerShell scripts.

    The figures come from the settings, and from `records` or those that the settings list. All
    files change or none does. With `check`, nothing is written and any drift is a fail.

    With `overhead_from`, the overhead is what those charts or manifests request at rest, at the
    largest of their `profiles`, plus the control plane and add-ons in the settings.
    """
    settings = load_settings(config)
    script_files = ScriptFiles(as_paths(files))
    scripts = script_files.scripts
    reservations = load_reservations(as_paths(records), settings, config)
    releases = load_releases(
        overhead_from,
        profiles,
        helm,
        namespace,
        Snapshot(),
        settings,
        "embed --overhead-from",
        progress,
    )
    overhead = _overhead(settings, releases)
    figures = figures_of(settings, total(overhead.lines), reservations)
    blocks = {script.language: installer_block(script.language, figures) for script in scripts}
    twice = [f for r in reservations.platforms.values() for f in maybe_charged_twice(r, settings)]
    report = embed_report(
        scripts,
        blocks,
        list(reservations.platforms),
        check=check,
        findings=[
            *reservations.findings,
            *(() if reservations.names else [NoRecords().finding()]),
            *twice,
            *(overhead.findings if releases else ()),
        ],
        explanations=list(_explain(settings, releases, reservations)) if explain else (),
    )
    script_files.write({file.path for file in report.files if file.state == "written"}, blocks)
    return report


def _overhead(settings: Settings, releases: Mapping[str, Release]) -> Overhead:
    for found in (finding for release in releases.values() for finding in uncounted(release)):
        raise InputError(
            f"--overhead-from: not all of its pods can be counted. {found.subject}: "
            f"{found.message} {found.remedy}"
        )
    return choose_overhead(settings.envelope, release=largest_footprint(releases.values()))


def _explain(
    settings: Settings, releases: Mapping[str, Release], reservations: Reservations
) -> Iterator[Derivation]:
    yield minimum_derivation(settings.envelope, largest_footprint(releases.values()))
    yield from release_derivations(releases)
    for reservation in reservations.platforms.values():
        yield from reservation.derivations()
