from pathlib import Path

import pytest

from kuberoom.errors import KuberoomError
from kuberoom.formats.writing import write_file, write_files
from tests.support.command import kuberoom


def test_a_write_keeps_the_mode_and_the_link(tmp_path):
    real = tmp_path / "real.sh"
    real.write_text("old")
    real.chmod(0o750)
    Path("link.sh").symlink_to(real)
    write_file("link.sh", "new")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("new", 0o750)


def test_when_one_file_cannot_be_written_none_changes(tmp_path):
    Path("a").write_text("old")
    with pytest.raises(KuberoomError, match="missing/b: cannot be written"):
        write_files({Path("a"): b"new", Path("missing/b"): b"new"})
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
        write_files({Path("a"): b"new", Path("b"): b"new"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("[envelop]", "unknown key envelop; did you mean envelope?"),
        ('[jobs]\ndefault_duraton = "1m"', "did you mean jobs.default_duration?"),
        ('[jobs]\ndefault_duration = "soon"', "jobs.default_duration: 'soon' is not a duration"),
        ('[topology]\nvm_reserve = "1GB"', "topology.vm_reserve: '1GB' is not a quantity"),
        ("version = 2", "upgrade kuberoom"),
        ("[jobs", "not valid TOML"),
    ],
)
def test_wrong_settings_are_named(text, phrase):
    Path("kuberoom.toml").write_text(text)
    kuberoom("nodes", "--node", "cpu=1,memory=1Gi").assert_refused("kuberoom.toml", phrase)
