import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "shape_lsp"


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those for type checking, count too."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        name: {
            module if (module := f"{node.module}.{alias.name}") in paths else node.module
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom) and node.module.startswith("shape_lsp")
            for alias in node.names
        }
        for name, path in paths.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == set(paths)


def test_the_server_starts_without_the_languages_of_custom_operators():
    code = "import sys, shape_lsp.server.handlers; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True).split()
    assert "shape_lsp.ide.hover" in modules
    assert [each for each in modules if re.match(r"shape_lsp.formats.(cpp|python)_operators", each)] == []
