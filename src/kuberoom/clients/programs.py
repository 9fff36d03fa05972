"""Running the user's own programs: Helm, Kustomize, Docker."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence

from kuberoom.errors import InputError

_LONGEST_COMPLAINT = 600


def find_program(*names: str) -> str | None:
    """The first of these that is on PATH."""
    return next((name for name in names if shutil.which(name)), None)


def run_program(
    command: Sequence[str],
    subject: str,
    timeout: float = 300,
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """The standard output of a run that succeeded. What a failed run printed is never used."""
    title = " ".join(command[:2])
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            check=False,
            env={**os.environ, **(environment or {})},
        )
    except subprocess.TimeoutExpired:
        raise InputError.at(subject, f"`{title}` did not finish in {timeout:g} s") from None
    except OSError as error:
        raise InputError.at(subject, f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split())
        complaint = complaint.partition(" Use --debug flag")[0][-_LONGEST_COMPLAINT:]
        raise InputError.at(subject, f"`{title}` failed: {complaint or f'exit {done.returncode}'}")
    return done.stdout
