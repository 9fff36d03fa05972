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
    """The manifests of a folder whose paths have been checked. A failure is put under `subject`."""
    program = find_program("kustomize", "kubectl")
    if program is None:
        raise InputError.at(subject, "building it needs kustomize or kubectl on PATH")
    verb = "build" if program == "kustomize" else "kustomize"
    command = [program, verb, str(folder.absolute()), "--load-restrictor=LoadRestrictionsNone"]
    return run_program(command, subject, environment={"GIT_ALLOW_PROTOCOL": "none"})
