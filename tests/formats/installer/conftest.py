import pytest

from tests.support.programs import require


@pytest.fixture
def pwsh():
    return require("pwsh")
