"""Writing files: whole or not at all, by one run at a time, and never over someone else's."""

import contextlib
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from kuberoom.errors import InputError, KuberoomError
from kuberoom.formats.files import PathLike, read_chunks
from kuberoom.model.progress import Progress, silent, tracked

MayReplace = Callable[[Path], bool]
_WRITERS = 16


def write_files(
    contents: Mapping[Path, bytes],
    may_replace: MayReplace,
    *,
    make_folders: bool = False,
    progress: Progress = silent,
) -> None:
    """Write all of these files or none, keeping owners, permissions and symbolic links.

    A file that holds anything is replaced only if `may_replace` says so.
    """
    with contextlib.ExitStack() as held:
        drafts = {}
        # One lock keeps out a second run of the same command, and a review has thousands of files.
        if first := min(filter(os.path.isfile, contents), default=None):
            held.enter_context(_lock(first))
        made: set[Path] = set()
        for path, content in contents.items():
            with _naming(path):
                if make_folders and path.parent not in made:
                    held.enter_context(_folder(path.parent))
                    made.add(path.parent)
                check_replaceable(path, may_replace)
                drafts[path] = held.enter_context(_Draft(path, content))
        _write(drafts, progress)
        _commit(drafts)


def write_file(path: PathLike, content: str | bytes, may_replace: MayReplace) -> None:
    encoded = content.encode() if isinstance(content, str) else content
    write_files({Path(path): encoded}, may_replace)


def check_replaceable(path: Path, may_replace: MayReplace) -> None:
    """`write_files` does this itself. Call it to refuse before work that takes long."""
    with _naming(path):
        try:
            size = path.stat().st_size
        except FileNotFoundError:
            return
        if not path.is_file():
            raise InputError(f"{path}: cannot be written: it is not a regular file")
        if size and not may_replace(path):
            raise InputError(
                f"{path}: not overwritten, because this command did not write it, or it was edited "
                "afterwards; choose another name, or move it away"
            )


def as_read(contents: Mapping[Path, bytes]) -> MayReplace:
    """For an edit of the user's files, which must not undo a change made in the meantime."""
    return lambda path: path.read_bytes() == contents.get(path)


def starting_like(is_ours: Callable[[bytes], bool]) -> MayReplace:
    """For a file that shows in its first bytes, once unzipped, that we wrote it."""

    def may_replace(path: Path) -> bool:
        with contextlib.suppress(InputError):
            return is_ours(next(read_chunks(path.absolute()), b""))
        return False

    return may_replace


@contextlib.contextmanager
def own_folder(path: PathLike) -> Iterator[None]:
    """Keep other runs out of an output folder. A new one that stays empty is removed again."""
    folder = Path(path)
    with contextlib.ExitStack() as held, contextlib.ExitStack() as made:
        with _naming(folder):
            made.enter_context(_folder(folder))
            try:
                held.enter_context(_lock(folder))
            except InputError:
                made.pop_all()  # It is the other run's now.
                raise
        yield


def remove_empty(folders: Iterable[Path]) -> None:
    """The deepest first."""
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()


class _Draft:
    """New content, on the disk beside its target, so that lack of room shows before any change."""

    def __init__(self, path: Path, content: bytes) -> None:
        self.target, self._content = Path(os.path.realpath(path)), content
        # The name ends in .tmp so that a kubelet or a glob never picks up a draft.
        self._file = self.target.with_name(f".kuberoom-{os.urandom(6).hex()}.tmp")
        self._in_place = False

    def __enter__(self) -> "_Draft":
        return self

    def __exit__(self, *_: object) -> None:
        self.discard()

    def write(self) -> None:
        with self._file.open("xb") as stream:
            if self.target.exists():
                self._take_on_owner_and_mode()
            stream.write(self._content)
            stream.flush()
            os.fsync(stream.fileno())

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self._file.unlink()

    def commit(self) -> None:
        if not self._in_place:
            self._file.replace(self.target)
            return
        self.discard()
        with self.target.open("r+b") as stream:
            stream.write(self._content)
            stream.truncate()

    def _take_on_owner_and_mode(self) -> None:
        old, new = self.target.stat(), self._file.stat()
        if sys.platform != "win32" and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            try:
                os.chown(self._file, old.st_uid, old.st_gid)
            except OSError:
                # Only root gives a file away, so another user's is overwritten where it is.
                self.target.open("r+b").close()
                self._in_place = True
        shutil.copystat(self.target, self._file)
        os.utime(self._file)


def _write(drafts: Mapping[Path, _Draft], progress: Progress) -> None:
    """Several at a time, since each waits for the disk, and a review has thousands."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(_WRITERS)
    try:
        written = pool.map(_Draft.write, drafts.values())
        for path in tracked(drafts, "Writing files", progress):
            with _naming(path):
                next(written)
    finally:
        pool.shutdown(cancel_futures=True)


def _commit(drafts: Mapping[Path, _Draft]) -> None:
    before: dict[Path, bytes | None] = {}
    try:
        for path, draft in drafts.items():
            with _naming(path):
                before[draft.target] = path.read_bytes() if path.exists() else None
                draft.commit()
    except BaseException:
        for draft in drafts.values():
            draft.discard()
        for target, content in before.items():
            with _naming(target):
                _restore(target, content)
        raise


def _restore(target: Path, content: bytes | None) -> None:
    if content is None:
        target.unlink(missing_ok=True)
    elif target.read_bytes() != content:
        with _Draft(target, content) as draft:
            draft.write()
            draft.commit()


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KuberoomError(f"{path}: cannot be written: {error.strerror}") from None


@contextlib.contextmanager
def _folder(folder: Path) -> Iterator[None]:
    missing = [place for place in (folder, *folder.parents) if not os.path.lexists(place)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        remove_empty(missing)
        raise


@contextlib.contextmanager
def _lock(path: Path) -> Iterator[None]:
    """The system lets go when the process ends, so a run that is killed leaves no lock behind."""
    with contextlib.ExitStack() as held:
        try:
            if sys.platform != "win32":
                import fcntl

                descriptor = os.open(path, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            elif path.is_dir():
                flags = os.O_CREAT | os.O_EXCL | os.O_TEMPORARY
                held.callback(os.close, os.open(path / ".kuberoom.lock", flags))
        except (BlockingIOError, FileExistsError):
            raise InputError(f"{path}: it is in use by another run; wait for that to end") from None
        except OSError:
            pass  # Some network file systems have no locks, and are written without one.
        yield
