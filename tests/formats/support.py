"""Helpers for the tests of derivative or backend files and refactorings."""

import json
from itertools import pairwise
from pathlib import Path

from shape_lsp.ide.refactoring.editing import applied
from shape_lsp.rules.checker import Checker
from tests.support.checking import FOLDER, YAML, dedent, workspace_of
from tests.support.torch_sources import run_with_torchgen

DERIVATIVES, BACKEND, EXECUTORCH = "derivatives.yaml", "xla_native_functions.yaml", "functions.yaml"
DERIVATIVES_IN_WHEEL = "torchgen/packaged/autograd/derivatives.yaml"
#: The generator pastes these mistakes into C++, so only the compiler refuses them.
COMPILER_RULES = ("formula-syntax", "unknown-formula-name", "formula-arguments")
#: The last release whose torchgen reads ExecuTorch's files.
WITH_EXECUTORCH = "2.7.1"


def verdicts(tree, generator, pairs):
    """For each pair of operators and a file that names them, None if the real generator accepts it, else its complaint."""
    lines = "".join(json.dumps([generator, *pair]) + "\n" for pair in pairs)
    output = run_with_torchgen(tree, Path(__file__).with_name("generators.py"), stdin=lines)
    return [json.loads(line) for line in output.splitlines()]


def findings_of(name, text, operators, release="2.13"):
    files = {name: text} if operators is None else {name: text, YAML: operators}
    return Checker().findings(workspace_of(files, release).snapshot(FOLDER / name))


def changed(files, change):
    """The texts after a change."""
    texts = {name: dedent(text).replace("$0", "") for name, text in files.items()}
    for document, edits in change.edits.items():
        spans = [edit.span for edit in edits]
        assert all(one.end <= other.start for one, other in pairwise(spans)), edits
        texts[document.path.name] = applied(document.text, edits)
    return texts
