"""Fakes and meta functions in our interpreter, against the real torch on meta tensors."""

import random

from shape_lsp.cli.project import open_custom, open_project
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.running.fakes import fakes_of, meta_function
from shape_lsp.formats.shape_functions.interpreter.arguments import WrongCall
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.rules.all_rules import RULES
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support import fake_programs
from tests.support.fake_samples import agrees, call_for_torch, our_answer, sample_arguments, torch_answers
from tests.support.torch_sources import torch_tree


def compared(torch_python, snapshot, fakes, samples, source=""):
    """The names of the operators that gave shapes."""
    evaluator, chance, ours, calls = Evaluator(snapshot.project.sources), random.Random(0), [], []
    for fake in fakes * samples:
        named = sample_arguments(fake.schema, chance)
        try:
            calls.append(call_for_torch(fake, named))
        except WrongCall:  # It takes a type of which there are no samples.
            continue
        ours.append(our_answer(fake, evaluator, named))
    rows = list(zip(calls, ours, torch_answers(torch_python, calls, source), strict=True))
    assert [row for row in rows if not agrees(*row[1:])] == []
    return {call["name"] for call, (kind, _), theirs in rows if kind != "unsupported" and not isinstance(theirs, str)}


def test_every_operation_answers_as_torch_does(torch_python, tmp_path, monkeypatch):
    (tmp_path / "ops.py").write_text(fake_programs.SOURCE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    snapshot = open_custom(Workspace(Settings(), RULES))
    operators = snapshot.project.custom_operators
    ran = compared(torch_python, snapshot, fakes_of(operators, operators.declarations), 60, fake_programs.SOURCE)
    # A `torch.Size` and a list cannot be added.
    assert len(ran) == len(fake_programs.BODIES) - 1


def test_meta_functions_answer_as_their_operators_do(torch_python):
    snapshot = open_project(Workspace(Settings(root=torch_tree("2.13.0").resolve()), RULES))
    file = snapshot.operators
    operators = [
        each for name in sorted(file.names()) for each in file.overloads(OperatorName(name)) if each.name == name
    ]
    fakes = [meta_function(snapshot.project, NativeDeclaration(file, each)) for each in operators]
    assert len(compared(torch_python, snapshot, list(filter(None, fakes)), 10)) > 140
