import pytest
from msgspec import convert

from kuberoom.analysis.rightsize.proposal import propose
from kuberoom.analysis.rightsize.settings import RightsizeSettings
from kuberoom.analysis.rightsize.usage import (
    ContainerUsage,
    Measure,
    Usage,
    decode_usage,
    encode_usage,
)
from kuberoom.errors import InputError
from kuberoom.model.cluster import Snapshot
from tests.support.objects import MI
from tests.support.paths import SAMPLES

SAMPLE = (SAMPLES / "usage-v1.json").read_bytes().strip()


def proposal(**settings):
    return propose(Snapshot(), decode_usage(SAMPLE, "old"), convert(settings, RightsizeSettings))


def test_version_1_is_still_read_and_written():
    assert proposal(policy="review").containers[0].proposed == {"cpu": 390, "memory": 1104 * MI}
    assert proposal(policy="vpa").containers[0].proposed == {"cpu": 230, "memory": 1150 * MI}
    assert encode_usage(decode_usage(SAMPLE, "old")) == SAMPLE


def test_whole_figures_are_stored_as_a_replay_stores_them():
    busy = ContainerUsage("shop", "Deployment", "api", "app", Measure(60, {"p95": 0}), throttled=1)

    stored = encode_usage(Usage(1, "a file", 60, 0, 60, (busy,)))

    assert b'{"p95":0.0}},"throttled":1.0' in stored
    assert encode_usage(decode_usage(stored, "saved")) == stored


def test_a_statistic_that_was_not_stored_is_refused():
    with pytest.raises(InputError, match=r"no cpu p99.*take the snapshot again"):
        proposal(policies={"default": {"cpu": {"percentile": 99}}})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(b'"version":1', b'"version":2', "upgrade kuberoom"), (b"258.0", b"-1", "damaged")],
)
def test_a_newer_or_damaged_usage_is_refused(old, new, message):
    with pytest.raises(InputError, match=f"saved.json: .*{message}"):
        decode_usage(SAMPLE.replace(old, new), "saved.json")
