"""Input that cannot be read is an error, wherever it lies."""

import gzip
import os
import sys
from pathlib import Path

import pytest

from kuberoom.clients.programs import run_program
from kuberoom.errors import InputError
from tests.formats.scenes import DESCRIBED
from tests.support.command import kuberoom
from tests.support.objects import deployment, pod_spec, save


@pytest.fixture
def _good_file():
    save("good.json", deployment("good", pod_spec("1")))


def test_a_program_that_hangs_is_ended():
    with pytest.raises(InputError, match=r"chart: .* did not finish in 0\.1 s"):
        run_program([sys.executable, "-c", "import time; time.sleep(5)"], "chart", timeout=0.1)


@pytest.mark.usefixtures("_good_file")
def test_a_manifest_that_cannot_be_unzipped_is_not_passed_over():
    Path("web.yaml.gz").write_bytes(gzip.compress(b"apiVersion: v1\nkind: Pod\n")[:-9])
    kuberoom("footprint", ".").assert_refused("web.yaml.gz", "truncated or damaged")


@pytest.mark.usefixtures("_good_file")
def test_a_folder_that_cannot_be_listed_is_not_passed_over(monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    Path("locked").mkdir()
    monkeypatch.setattr(os, "scandir", scandir)
    kuberoom("footprint", ".").assert_refused("locked", "Permission denied")


def test_a_yaml_list_cut_between_two_items_is_refused():
    text = "apiVersion: v1\nitems:\n- {kind: Pod, metadata: {name: a}, spec: {containers: [{}]}}\n"
    assert kuberoom("footprint", "-", stdin=f"{text}kind: List\n").code == 0
    kuberoom("footprint", "-", stdin=text).assert_refused("the list has no kind")


def test_describe_text_is_no_source():
    kuberoom("footprint", "-", stdin=DESCRIBED).assert_refused("describe text", "--cluster")
