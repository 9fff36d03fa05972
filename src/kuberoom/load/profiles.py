"""Finding the values files that `--profile` names."""

import glob
import itertools
from collections.abc import Sequence
from pathlib import Path

from kuberoom.clients.helm import is_chart
from kuberoom.errors import InputError
from kuberoom.formats.files import STDIN


def find_profiles(patterns: Sequence[str], sources: Sequence[str]) -> dict[str, Path]:
    """Each values file by its profile's name. A glob is tried here, then inside the charts."""
    charts = [Path(source) for source in sources if is_chart(source)]
    if not charts:
        raise InputError("--profile needs a Helm chart among the sources")
    if STDIN in sources:
        raise InputError("--profile cannot be used with standard input, which is read only once")
    profiles: dict[str, Path] = {}
    for pattern in patterns:
        for name, file in _matches(pattern, [Path(), *charts]):
            if not profiles.setdefault(name, file).samefile(file):
                raise InputError(f"--profile: {profiles[name]} and {file} would both be {name!r}")
    return dict(sorted(profiles.items()))


def _matches(pattern: str, roots: Sequence[Path]) -> list[tuple[str, Path]]:
    """A name is the path from the first wildcard on, so that it never depends on other files."""
    folders = Path(pattern).parts[:-1]
    fixed = len(list(itertools.takewhile(lambda part: not glob.has_magic(part), folders)))
    for root in roots:
        found = map(Path, sorted(glob.glob(pattern, root_dir=root, recursive=True)))  # noqa: PTH207
        if files := [file for file in found if not (root / file).is_dir()]:
            return [(Path(*f.parts[fixed:]).with_suffix("").as_posix(), root / f) for f in files]
    raise InputError(f"--profile: no file matches {pattern!r}, here or in the chart's folder")
