import pytest

from tests.review.scenes import EXAMPLE
from tests.support.command import kuberoom


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The bundled example's review, compared with itself so that it has that section too."""
    earlier, folder = tmp_path_factory.mktemp("earlier"), tmp_path_factory.mktemp("example")
    for flags in (["--output-dir", earlier], ["--output-dir", folder, "--compare", earlier]):
        assert kuberoom("review", "--cluster", EXAMPLE, *flags).code == 0
    return folder
