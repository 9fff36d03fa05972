"""Writing files whole or not at all."""

import os
from collections.abc import Mapping
from pathlib import Path

from kuberoom.errors import KuberoomError
from kuberoom.formats.files import PathLike


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Replace all of these files or none, keeping their permissions and any symbolic links."""
    staged: dict[Path, Path] = {}
    replaced: dict[Path, bytes | None] = {}
    current = None
    try:
        for current, content in contents.items():
            target = current.resolve()
            if target.exists() and not target.is_file():
                raise KuberoomError(f"{current}: cannot be written: it is not a regular file")
            staged[target] = _stage(target, content)
        for current, draft in staged.items():
            before = current.read_bytes() if len(staged) > 1 and current.exists() else None
            draft.replace(current)
            replaced[current] = before
    except BaseException as error:
        if len(replaced) < len(staged):
            _restore(replaced)
        for draft in staged.values():
            draft.unlink(missing_ok=True)
        if isinstance(error, OSError):
            raise KuberoomError(f"{current}: cannot be written: {error.strerror}") from None
        raise


def write_file(path: PathLike, content: str | bytes) -> None:
    write_files({Path(path): content.encode() if isinstance(content, str) else content})


def _stage(target: Path, content: bytes) -> Path:
    # The name ends in .tmp so that a kubelet or a glob never picks up a draft.
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    return draft


def _restore(replaced: Mapping[Path, bytes | None]) -> None:
    for target, before in replaced.items():
        if before is None:
            target.unlink()
        else:
            _stage(target, before).replace(target)
