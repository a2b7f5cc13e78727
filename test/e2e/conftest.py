"""Options and fixtures that the end-to-end tests share."""

import pytest
from checked_call import Platform
from harness import SANITIZED, TARGETS

if SANITIZED:
    # These load our libraries into programs that have no sanitizer.
    collect_ignore_glob = ["test_python_*", "test_docs.py", "test_install.py", "test_upstream.py"]
    collect_ignore_glob += ["test_onnxruntime_provider.py"]


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the tests marked `long`")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        items[:] = [item for item in items if not item.get_closest_marker("long")]


@pytest.fixture(params=TARGETS)
def target(request):
    """Runs a test once on each target."""
    return request.param


@pytest.fixture(scope="session")
def aarch64(tmp_path_factory):
    """Builds and runs C programs that use the runtime."""
    compiler = ["aarch64-linux-gnu-gcc", "-static"]
    return Platform.build(tmp_path_factory.mktemp("aarch64"), "aarch64-linux-gnu", *compiler)
