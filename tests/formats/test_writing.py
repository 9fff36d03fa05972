import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kuberoom.errors import KuberoomError
from kuberoom.formats.writing import as_read, own_folder, write_file, write_files
from tests.support.command import kuberoom

CASE = Path(__file__).parents[1] / "cases/inputs/snapshot-over-a-manifest"
RIGHTSIZE = ("rightsize", "app.yaml", "--usage", "usage.csv", "--patches", "out/patches")
REVIEW = ("review", "--output-dir", "out/review", "--cluster", "dump")
SNAPSHOT = ("snapshot", "s.json.gz", "--cluster", "dump")
PATCH = "default_deployment_app.yaml"


def anything(_):
    return True


def tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def inputs():
    shutil.copytree(CASE, ".", dirs_exist_ok=True)
    rows = (f"app,{1_700_000_000 + 600 * n},0.1,{2**28}\n" for n in range(1200))
    Path("usage.csv").write_text("series,timestamp,cpu_cores,memory_bytes\n" + "".join(rows))


def test_a_write_keeps_the_mode_and_the_link(tmp_path):
    real = tmp_path / "real.sh"
    real.write_text("old")
    real.chmod(0o750)
    Path("link.sh").symlink_to(real)
    write_file("link.sh", "new", anything)
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o750)


def test_when_one_file_cannot_be_written_none_changes(tmp_path):
    Path("a").write_text("old")
    with pytest.raises(KuberoomError, match="missing/b: cannot be written"):
        write_files({Path("a"): b"new", Path("missing/b"): b"new"}, anything)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_when_the_second_rename_fails_the_first_is_undone(tmp_path, monkeypatch):
    rename = Path.replace

    def failing(draft, target):
        if target.name == "b":
            raise OSError(28, "No space left on device")
        return rename(draft, target)

    Path("a").write_text("old")
    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(KuberoomError, match="No space left"):
        write_files({Path("a"): b"new", Path("b"): b"new"}, anything)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def another_group():
    groups = [1] if os.getuid() == 0 else [g for g in os.getgroups() if g != os.getgid()]
    return groups[0] if groups else pytest.skip("needs a second group")


def test_a_write_keeps_the_owner():
    Path("a").write_text("old")
    owner = (1 if os.getuid() == 0 else os.getuid(), another_group())
    os.chown("a", *owner)
    write_file("a", "new", anything)
    assert (Path("a").stat().st_uid, Path("a").stat().st_gid) == owner


def test_a_file_that_cannot_be_given_back_to_its_owner_is_overwritten_in_place(monkeypatch):
    stat = Path.stat

    def as_if_anothers(path, **options):
        found = stat(path, **options)
        return os.stat_result((*found[:4], 4242, *found[5:])) if path.name == "a" else found

    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    Path("a").write_text("old and long")
    inode = Path("a").stat().st_ino
    monkeypatch.setattr(Path, "stat", as_if_anothers)
    monkeypatch.setattr(os, "chown", refuse)
    write_file("a", "new", anything)
    assert (tree(), Path("a").stat().st_ino) == ({Path("a"): b"new"}, inode)


def test_an_edit_does_not_undo_a_change_made_since_the_file_was_read():
    Path("a").write_text("saved meanwhile")
    with pytest.raises(KuberoomError, match="a: not overwritten"):
        write_file("a", "edited", as_read({Path("a"): b"old"}))
    assert tree() == {Path("a"): b"saved meanwhile"}


@pytest.mark.parametrize("content", [b"\x1f\x8bcut", b"\0\xff", b'{"kind": "List", "items": []}'])
def test_a_snapshot_replaces_only_a_snapshot_or_an_empty_file(inputs, content):
    Path("s.json.gz").write_bytes(content)
    refused = kuberoom(*SNAPSHOT)
    assert (refused.code, Path("s.json.gz").read_bytes()) == (2, content)
    Path("s.json.gz").write_bytes(b"")
    assert [kuberoom(*SNAPSHOT).code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("name", [PATCH, "rollback/kustomization.yaml", f"rollback/{PATCH}"])
def test_patches_do_not_replace_a_users_file(inputs, name):
    Path("out/patches/rollback").mkdir(parents=True)
    Path("out/patches", name).write_text("mine: true\n")
    before, result = tree(), kuberoom(*RIGHTSIZE)
    assert (result.code, tree()) == (2, before)
    assert f"{name}: not overwritten" in result.err


def test_patches_replace_their_own_files_until_one_is_edited(inputs):
    assert [kuberoom(*RIGHTSIZE).code for _ in range(2)] == [0, 0]
    with Path("out/patches/kustomization.yaml").open("a") as index:
        index.write("namePrefix: mine-\n")
    before = tree()
    assert (kuberoom(*RIGHTSIZE).code, tree()) == (2, before)


def test_patches_from_before_the_checksums_are_replaced(inputs):
    kuberoom(*RIGHTSIZE)
    sealed = tree()
    for file in Path("out").rglob("*.yaml"):
        file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    assert (kuberoom(*RIGHTSIZE).code, tree()) == (0, sealed)


@pytest.mark.parametrize("command", [(*RIGHTSIZE, "--write"), REVIEW, SNAPSHOT])
def test_a_full_disk_leaves_nothing_behind(inputs, monkeypatch, command):
    room = iter(range(0 if command is SNAPSHOT else 2))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    before = tree()
    monkeypatch.setattr(os, "fsync", fsync)
    result = kuberoom(*command)
    assert (result.code, tree()) == (2, before)
    assert "No space left" in result.err


@pytest.mark.parametrize(("command", "name"), [(RIGHTSIZE, "out/patches"), (REVIEW, "out/review")])
def test_a_second_run_says_that_the_folder_is_in_use(inputs, command, name):
    with own_folder(name):
        before, result = tree(), kuberoom(*command)
        assert (result.code, tree()) == (2, before)
    assert f"{name}: it is in use by another run" in result.err
    assert kuberoom(*command).code != 2


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_report_that_cannot_be_printed_after_writing_is_no_exit_2(inputs):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "kuberoom", *SNAPSHOT]
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (run.returncode, Path("s.json.gz").exists()) == (0, True)
    assert "the files were written, but the report cannot be printed: No space" in run.stderr
