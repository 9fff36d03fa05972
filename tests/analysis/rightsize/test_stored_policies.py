"""Settings and sources whose meaning must not be lost."""

from tests.support.objects import api_object, deployment, pod_spec, save
from tests.support.usage import proposed, size

SPIKY = {"web": (100, lambda row: 2000 if row == 7 else 1000)}


def test_a_policy_that_a_user_named_packed_still_starts_from_the_default():
    def memory(name):
        settings = f"[rightsize.policies.{name}.memory]\nmargin = 1.0\n"
        return proposed(size(SPIKY, flags=["--policy", name], settings=settings), "web")[1]

    assert memory("packed") == memory("mine") >= 2000


def test_what_a_source_leaves_uncounted_is_named():
    sized = {"replicas": 1, "resources": {"requests": {"cpu": "1"}}}
    other = api_object("example.com/v1", "Engine", "engine", spec=sized)
    source = save("source.json", deployment("web", pod_spec("1", "1Gi")), other)
    assert "uncounted-pods" in size(SPIKY, flags=[source]).codes
