"""Comparing a dump with the snapshot that was taken of it."""

from tests.support.command import kuberoom, kuberoom_json


def assert_its_snapshot_gives_the_same(dump):
    kuberoom("snapshot", "saved.gz", "--cluster", dump)
    wanted, got = (
        kuberoom_json("nodes", "--explain", "--cluster", source).json
        for source in (dump, "saved.gz")
    )
    # The files that a folder skips are no part of the cluster, nor of its snapshot.
    wanted["findings"] = [f for f in wanted["findings"] if f["code"] != "files-skipped"]
    parts = [e for e in wanted.pop("explanations", []) if "Files" not in e["subject"]]
    assert (got.pop("explanations", []), got) == (parts, wanted)
