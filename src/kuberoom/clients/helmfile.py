"""Evaluating a helmfile with the user's own `helmfile`."""

from pathlib import Path

from kuberoom.clients.programs import find_program, run_program
from kuberoom.errors import InputError


def run(state: Path, environment: str, arguments: list[str], subject: str) -> bytes:
    """Template functions that run commands or read files are off. Hooks would still be run."""
    if find_program("helmfile") is None:
        raise InputError.at(subject, "reading a helmfile needs helmfile on PATH")
    guards = {
        "HELMFILE_DISABLE_INSECURE_FEATURES": "true",
        "HELMFILE_UPGRADE_NOTICE_DISABLED": "true",
        "HELM_PLUGINS": str(state.with_name("none")),
    }
    flags = [f"--file={state}", f"--environment={environment}", "--quiet"]
    return run_program(["helmfile", *arguments, *flags], subject, environment=guards)
