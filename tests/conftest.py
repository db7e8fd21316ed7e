import os
from pathlib import Path

import pytest

from tests.support.torch_sources import RELEASES, torch_environment, torch_tree


def pytest_configure():
    # The tests start hundreds of Python processes. Without cached bytecode, each spends most of its time compiling.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_addoption(parser):
    parser.addoption(
        "--all-releases", action="store_true", help="compare with every supported PyTorch release (1.2 GB of downloads)"
    )
    parser.addoption("--clients", action="store_true", help="also run tests/clients, which needs the real editors")


def pytest_ignore_collect(collection_path, config):
    return (collection_path == Path(__file__).with_name("clients") and not config.getoption("--clients")) or None


def pytest_generate_tests(metafunc):
    if "version" in metafunc.fixturenames:
        metafunc.parametrize("version", RELEASES if metafunc.config.getoption("--all-releases") else ["2.13.0"])


@pytest.fixture(scope="session")
def torch_213():
    """The unpacked wheel. Tests must not write to it."""
    return torch_tree("2.13.0")


@pytest.fixture(scope="session")
def torch_python():
    """A Python that can import the real torch. The download is large, so only tests/clients asks for it."""
    return torch_environment("2.13.0")


@pytest.fixture(autouse=True)
def no_rule_fails(caplog):
    """A rule that raises is only logged, which would otherwise pass for a rule that found nothing."""
    yield
    assert [record.exc_text for record in caplog.get_records("call") if record.name.startswith("shape_lsp")] == []
