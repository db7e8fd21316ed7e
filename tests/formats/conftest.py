import pytest


@pytest.fixture(autouse=True)
def no_installed_torch(monkeypatch, tmp_path):
    """The results must not depend on what the developer has installed."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
