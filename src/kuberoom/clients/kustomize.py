"""Building a kustomization with the user's own `kustomize` or `kubectl`."""

from pathlib import Path

from kuberoom.clients.programs import find_program, run_program
from kuberoom.errors import InputError

FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def folder_of(path: Path) -> Path | None:
    """The folder to build, if this is a kustomization file or a folder that has one."""
    if path.name in FILES:
        return path.parent
    return path if any((path / file).is_file() for file in FILES) else None


def build(folder: Path, subject: str) -> bytes:
    """The folder's manifests. A failure of the program is reported under `subject`."""
    program = find_program("kustomize", "kubectl")
    if program is None:
        raise InputError(f"{folder}: building it needs kustomize or kubectl on PATH")
    verb = "build" if program == "kustomize" else "kustomize"
    return run_program([program, verb, str(folder.absolute())], subject)
