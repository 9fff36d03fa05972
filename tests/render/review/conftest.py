import pytest

from tests.review.scenes import EXAMPLE
from tests.support.command import kuberoom
from tests.support.paths import SAMPLES


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The bundled example's review, compared with another so that it has that section too."""
    folder = tmp_path_factory.mktemp("example")
    flags = "--output-dir", folder, "--compare", SAMPLES / "review-v1b"
    assert kuberoom("review", "--cluster", EXAMPLE, *flags).code == 0
    return folder
