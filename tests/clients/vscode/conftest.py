"""Every test here is in the xdist group `vscode`: they share the .vsix, and one browser at a time is enough."""

import pytest

from tests.clients.programs import SCRIPTS, build_vsix
from tests.clients.vscode.window import open_vscode


@pytest.fixture(scope="session")
def vsix():
    return build_vsix()


@pytest.fixture
def start(vsix, project, tmp_path):
    def start(name="native_functions.yaml", extensions=(vsix,), path=(SCRIPTS,), **options):
        return open_vscode(tmp_path / "home", project / name, extensions, path=path, **options)

    return start
