"""The folder is written whole or not at all, and other people's files survive."""

import errno
import json
import os
from pathlib import Path

import pytest

from tests.review.scenes import contents, review, running, steady_use
from tests.support.command import kuberoom
from tests.support.objects import node, save

OBJECTS = [node("a"), *running("web", "1", "1Gi", "a")]
PATCH = "patches/1-decreases/_unowned/default_deployment_web.yaml"


def with_patches(**options):
    return review(OBJECTS, *steady_use(web=(100, 512)), **options)


def test_a_new_review_replaces_the_old_one_and_leaves_other_files():
    with_patches()
    Path("out/notes.txt").write_text("mine")
    assert PATCH in contents("out")

    assert review(OBJECTS).code == 0

    review(OBJECTS, into="fresh")
    assert contents("out") == contents("fresh") | {"notes.txt": b"mine"}
    assert not Path("out/patches").exists()


def test_an_edited_patch_is_neither_overwritten_nor_removed():
    with_patches()
    Path("out", PATCH).write_text("edited")
    before = contents("out")

    with_patches().assert_refused(PATCH, "would be overwritten")
    assert contents("out") == before
    assert review(OBJECTS).code == 0
    assert Path("out", PATCH).read_text() == "edited"


@pytest.mark.parametrize("name", ["report.md", "evidence/files.json", "evidence", "patches"])
def test_someone_elses_file_is_never_overwritten(name):
    Path("out", name).parent.mkdir(parents=True)
    Path("out", name).write_text("mine")

    with_patches().assert_refused(name, "would be overwritten")

    assert contents("out") == {name: b"mine"}


def test_a_link_does_not_lead_the_review_out_of_its_folder():
    Path("out").mkdir()
    Path("elsewhere").mkdir()
    Path("out/evidence").symlink_to("../elsewhere")

    review(OBJECTS).assert_refused("evidence")

    assert contents("elsewhere") == {}


def test_an_index_cannot_claim_files_that_no_review_writes():
    review(OBJECTS)
    index = json.loads(Path("out/evidence/files.json").read_text())
    for name in ("out/notes.txt", "outside.txt"):
        Path(name).write_bytes(Path("out/report.md").read_bytes())
    claimed = ("notes.txt", "patches/../../outside.txt", str(Path("outside.txt").absolute()))
    index["files"] |= dict.fromkeys(claimed, index["files"]["report.md"])
    Path("out/evidence/files.json").write_text(json.dumps(index))

    assert review(OBJECTS).code == 0

    assert Path("out/notes.txt").exists()
    assert Path("outside.txt").exists()


FAULTS = {
    "full disk": (OSError(errno.ENOSPC, "No space left"), 2),
    "Ctrl-C": (KeyboardInterrupt, 130),
}


@pytest.mark.parametrize("earlier", [False, True], ids=["new folder", "earlier review"])
@pytest.mark.parametrize(("fault", "code"), FAULTS.values(), ids=list(FAULTS))
@pytest.mark.parametrize(("owner", "step"), [(os, "fsync"), (Path, "replace"), (Path, "mkdir")])
def test_a_fault_at_any_step_leaves_things_as_they_were(
    monkeypatch, owner, step, fault, code, earlier
):
    if earlier:
        review(OBJECTS, into="deep/out")
    before, real = (contents("deep"), sorted(Path().glob("deep/**"))), getattr(owner, step)
    calls = iter(range(100))

    def failing(*arguments, **options):
        if next(calls) == 3:
            raise fault
        return real(*arguments, **options)

    monkeypatch.setattr(owner, step, failing)
    run = with_patches(into="deep/out")

    assert (run.code, run.out) == (code, "")
    assert (contents("deep"), sorted(Path().glob("deep/**"))) == before


def test_ctrl_c_while_tidying_up_still_leaves_no_stale_patch(monkeypatch):
    with_patches()
    real, faults = Path.unlink, [KeyboardInterrupt]

    def interrupted(path, **options):
        if faults and "patches" in path.parts:
            raise faults.pop()
        real(path, **options)

    monkeypatch.setattr(Path, "unlink", interrupted)

    assert review(OBJECTS).code == 130
    assert not Path("out/patches").exists()


REFUSED = {
    "a file for a folder": (["--output-dir", "cluster.json/x"], "it is not a folder"),
    "standard output": (["--output-dir", "-"], "must name a folder"),
    "a window with no usage": (["--window", "1d"], "--window needs usage"),
    "no such policy": (["--policy", "x"], "there is no policy"),
    "no such usage": (["--usage", "x.csv"], "x.csv: cannot be read"),
    "no such review": (["--compare", "x"], "x: cannot be read"),
    "no review": (["--compare", "cluster.json"], "did not write it"),
}


@pytest.mark.parametrize(("flags", "message"), REFUSED.values(), ids=list(REFUSED))
def test_bad_input_writes_nothing(flags, message):
    review(OBJECTS, *flags).assert_refused(message)

    assert not Path("out").exists()


def test_a_review_is_not_written_into_the_folder_that_it_reads():
    Path("dumps").mkdir()
    save("dumps/all.json", *OBJECTS)

    kuberoom("review", "--cluster", "dumps", "--output-dir", "dumps/x").assert_refused("within")


def test_a_review_can_be_replayed_in_place():
    with_patches()
    before = contents("out")

    assert kuberoom("review", "--cluster", "out", "--output-dir", "out").code == 0
    assert contents("out") == before


def test_the_folder_is_checked_before_the_cluster_is_read():
    Path("report.html").write_text("mine")

    kuberoom("review", "--output-dir", ".").assert_refused("report.html would be overwritten")
    kuberoom("review", "--output-dir", "x", "--node", "cpu=4").assert_refused("kuberoom budget")
