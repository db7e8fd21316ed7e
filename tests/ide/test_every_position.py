"""Every request, at every position of half-typed text, answers without an exception and with ranges inside its file."""

import contextlib
import random
import re
from pathlib import Path

import pytest

from shape_lsp.formats.python_operators.half_typed import parsable
from shape_lsp.ide.actions import actions
from shape_lsp.ide.completion import completions
from shape_lsp.ide.hover import hover
from shape_lsp.ide.inlay_hints import inlay_hints
from shape_lsp.ide.navigation import definitions
from shape_lsp.ide.outline import alias_highlights, folds, outline
from shape_lsp.ide.refactoring.rename import prepare_rename, rename
from shape_lsp.ide.references import references
from shape_lsp.ide.signature_help import signature_help
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Location, Span
from shape_lsp.workspace.files import UserError
from tests.support.checking import FOLDER, PYTHON, YAML, workspace_of

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = {
    YAML: (EXAMPLES / YAML).read_text("utf-8"),
    PYTHON: (EXAMPLES / PYTHON).read_text("utf-8") + "# >>> frames([8], 4, 2)\n",
    "derivatives.yaml": "- name: frames(Tensor self, int size, int hop=1) -> Tensor\n  self: grad * hop\n  result: auto_linear\n",
    "xla_native_functions.yaml": "backend: XLA\ncpp_namespace: demo\nsupported:\n  - peaks\n  - peaks.out\nsymint:\n  - frames\n",
    "functions.yaml": "- op: frames.out\n  kernels:\n    - arg_meta: null\n      kernel_name: k\n- func: my::f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n",
    "symbolic_shape_registry_util.cpp": 'static const OperatorMap<std::string> table{\n  {"aten::soft_clip(Tensor self, Scalar knee=1) -> Tensor", "same_shape"},\n};\n',
}


def places_at(snapshot, findings, offset):
    document = snapshot.document
    spans = [each.span for each in (hover(snapshot, offset), *completions(snapshot, offset)) if each]
    spans += filter(None, [prepare_rename(snapshot, offset), *alias_highlights(snapshot, offset)])
    signature_help(snapshot, offset)
    changes = [action.change for action in actions(snapshot, findings, Span(offset, offset))]
    with contextlib.suppress(UserError):
        changes.append(rename(snapshot, offset, "other_name"))
    edited = [Location(file, edit.span) for change in changes for file, edits in change.edits.items() for edit in edits]
    return [
        *(Location(document, span) for span in spans),
        *definitions(snapshot, offset),
        *references(snapshot, offset, True),
        *edited,
    ]


def half_typed(whole, chance):
    """A damaged text, and where the damage is."""
    cut = chance.randrange(len(whole))
    rest = chance.choice([len(whole), whole.index("\n", cut), cut + chance.randint(0, 12)])
    return whole[:cut] + chance.choice(["", "", *"(),:\"'[ \n!é", "\r\n"]) + whole[rest:], cut


def test_half_typed_python_with_custom_operators():
    chance, files = (
        random.Random(0),
        {each.name: each.read_text("utf-8") for each in (EXAMPLES / "extension").glob("*.*")},
    )
    for _ in range(40):
        text, cut = half_typed(files["audio.py"], chance)
        snapshot = workspace_of({**files, "audio.py": text}).snapshot(FOLDER / "audio.py")
        for offset in (cut, max(cut - 4, 0), chance.randint(0, len(text))) if snapshot.formats else ():
            whole = parsable(snapshot, offset)
            assert [each.start() for each in re.finditer("\n", text)] == [
                each.start() for each in re.finditer("\n", whole.document.text[: len(text)])
            ]
            places = places_at(snapshot, [], offset) + places_at(whole, [], offset)
            assert all(0 <= span.start <= span.end <= len(document.text) for document, span in places), text


@pytest.mark.parametrize("name", FILES)
def test_half_typed_text(name):
    chance = random.Random(name)
    for _ in range(60):
        text, cut = half_typed(FILES[name], chance)
        workspace = workspace_of({**FILES, name: text})
        places = []
        for other in FILES:
            snapshot = workspace.snapshot(FOLDER / other)
            findings = Checker().findings(snapshot)
            places += [place for each in findings for place in (each.location, *(place for place, _ in each.related))]
            places += [symbol.location for symbol in outline(snapshot)]
            size = len(snapshot.document.text)
            folds(snapshot), inlay_hints(snapshot, Span(0, size))
            # Every position near the edit, and a sample of the others.
            near = range(max(cut - 40, 0), min(cut + 20, size) + 1) if other == name else ()
            for offset in {*near, *(chance.randint(0, size) for _ in range(4))}:
                places += places_at(snapshot, findings, offset)
        assert all(0 <= span.start <= span.end <= len(document.text) for document, span in places), text
