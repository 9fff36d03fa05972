"""Fixtures and settings for every test."""

import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from tests.support.browser import browser, visit  # noqa: F401
from tests.support.isolation import isolate
from tests.support.kubelab import running_lab
from tests.support.kubelab.lifecycle import obstacle
from tests.support.kubelab.system import has_cgroup_v1
from tests.support.programs import unavailable
from tests.support.usage_store import each_store, store, victoria_metrics  # noqa: F401

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_configure(config):
    """Isolate before collection, so that imports and fixtures of any scope are covered."""
    stack = ExitStack()
    config.add_cleanup(stack.close)
    home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kuberoom-home-")))
    isolate(stack.enter_context(pytest.MonkeyPatch.context()), home)
    set_hypothesis_home_dir(home / "hypothesis")


@pytest.fixture(autouse=True)
def _isolated(tmp_path):
    """Start each test in its empty `tmp_path`, isolated whatever an earlier test has set."""
    with pytest.MonkeyPatch.context() as patch:  # not the test's own, which it may undo
        isolate(patch, Path.home())
        patch.chdir(tmp_path)
        yield


@pytest.fixture(scope="session")
def shared():
    """Third-party manifests, dumps and traces, which are kept beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA


@contextmanager
def _lab_factory(tmp_path_factory):
    def start(nodes=0, **options):
        if nodes and not has_cgroup_v1():
            pytest.skip("a real kubelet needs cgroup v1, which this machine does not have")
        if problem := obstacle():
            unavailable(problem)
        directory = tmp_path_factory.mktemp("lab")
        return labs.enter_context(running_lab(directory, nodes=nodes, **options))

    with ExitStack() as labs:
        yield start


@pytest.fixture
def start_lab(tmp_path_factory):
    """Start labs, with the options of `running_lab`, that end with the test."""
    with _lab_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="module")
def start_module_lab(tmp_path_factory):
    """The same, for labs that end with the module."""
    with _lab_factory(tmp_path_factory) as start:
        yield start


@pytest.fixture(scope="module")
def control_plane(start_module_lab):
    """A real API server, scheduler and controllers, with no nodes."""
    return start_module_lab()
