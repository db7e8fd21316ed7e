"""Writes the start of a fake for a custom operator."""

from __future__ import annotations

import ast
from typing import NamedTuple

from shape_lsp.formats.custom_features import Stub
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.functions.missing_fake import lacks_fake, missing_fake
from shape_lsp.formats.python_operators.functions.pairing import droppable_arguments
from shape_lsp.formats.python_operators.functions.python_text import FileStyle, parameter_name
from shape_lsp.formats.python_operators.registered import FAKE, PythonDeclaration, PythonRegistration
from shape_lsp.model.custom_operators import CustomDeclaration, CustomOperators, is_known
from shape_lsp.syntax.python import span_of
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.text import Document, Edit, Span
from shape_lsp.workspace.project import Project

_LONGEST_HEAD = 88
_REMINDER = "# TODO: give the real shapes and dtypes."


class _Home(NamedTuple):
    file: PythonFile
    #: The statement that the fake will follow, in the same block.
    after: ast.stmt
    #: The file's other fakes are registered only if their operators were built.
    is_tested: bool = False


def fake_stub(project: Project, declaration: CustomDeclaration) -> Stub | None:
    if not (project.sources.is_complete and is_known(declaration.id.qualified)):
        return None
    operators = project.custom_operators
    home = _home(operators, declaration) if lacks_fake(operators, declaration) else None
    if home is None:
        return None
    document = home.file.document
    imports = [] if FileStyle(document.text).torch else [_torch_import(home.file)]
    style = FileStyle(document.edited(imports).text)
    indent = _indent_of(document, home.after)
    steps = (
        _indent_of(document, each.body[0]) for each in home.file.module.tree.body if isinstance(each, ast.FunctionDef)
    )
    step = next(filter(None, steps), "    ")
    lines = _lines(home, declaration, style, step)
    if lines is None or indent is None:
        return None
    stub = document.line_end * (2 if indent else 3) + document.line_end.join(indent + each for each in lines)
    end = document.line_span(document.line_of(span_of(document, home.after).end)).end
    stub_end = end + len(stub) + sum(len(each.text) for each in imports)
    last_line = Span(stub_end - len(lines[-1].lstrip()), stub_end)
    return Stub(document, [*imports, Edit(Span(end, end), stub)], last_line, missing_fake.name)


def _home(operators: CustomOperators, declaration: CustomDeclaration) -> _Home | None:
    if isinstance(declaration, PythonDeclaration):
        file = operators.file_at(declaration.location.document.path)
        if not isinstance(file, PythonFile):
            return None
        *outer, statement = _statements_around(file, declaration.call.node)
        is_repeated = any(isinstance(each, ast.For | ast.While | ast.ClassDef) for each in outer)
        return None if is_repeated or isinstance(statement, ast.Return) else _Home(file, statement)
    found = [
        (file, fakes)
        for file in operators.files
        if isinstance(file, PythonFile)
        and (fakes := [each for each in _fakes(file) if each.id.namespace == declaration.id.namespace])
    ]
    if not found:
        return None
    file, fakes = max(found, key=lambda pair: len(pair[1]))
    return _Home(file, _statements_around(file, fakes[-1].call.node)[0], fakes[-1].call.guard.is_tested)


def _functions(file: PythonFile) -> list[ast.FunctionDef]:
    return [each for each in file.module.tree.body if isinstance(each, ast.FunctionDef)]


def _fakes(file: PythonFile) -> list[PythonRegistration]:
    return [each for each in file.registrations if each.is_fake]


def _statements_around(file: PythonFile, node: ast.expr) -> list[ast.stmt]:
    """Outermost first. A decorator belongs to its function."""

    def holds(statement: ast.stmt) -> bool:
        first = min(each.lineno for each in (statement, *getattr(statement, "decorator_list", ())))
        return first <= node.lineno <= (statement.end_lineno or first)

    return [each for each in ast.walk(file.module.tree) if isinstance(each, ast.stmt) and holds(each)]


def _indent_of(document: Document, statement: ast.stmt) -> str | None:
    """None if it does not start its line."""
    start = document.line_span(statement.lineno - 1).start
    before = document.text[start : span_of(document, statement).start].lstrip("\ufeff")
    return None if before.strip() else before


def _torch_import(file: PythonFile) -> Edit:
    imports = (each for each in file.module.tree.body if isinstance(each, ast.Import | ast.ImportFrom))
    first = next((each for each in imports if getattr(each, "module", "") != "__future__"), file.module.tree.body[0])
    start = span_of(file.document, first).start
    return Edit(Span(start, start), "import torch" + file.document.line_end)


def _lines(home: _Home, declaration: CustomDeclaration, style: FileStyle, step: str) -> list[str] | None:
    schema, id_ = declaration.schema, declaration.id
    models = [each.attached.node for each in _fakes(home.file) if each.attached]
    models = models or [*_functions(home.file)]
    is_annotated = any(each.annotation for model in models[-1:] for each in model.args.args)
    droppable = droppable_arguments(schema)
    parameters = []
    for each in schema.arguments:
        name = parameter_name(each)
        text = style.parameter(each, name, is_annotated=is_annotated, has_default=each in droppable)
        if text is None or name == style.torch or (each in schema.keyword_only and name != each.name):
            return None
        parameters += ["*", text] if [each] == schema.keyword_only[:1] else [text]
    name = "_" if any(getattr(each, "name", "") == "_" for each in models) else f"_{id_.text.replace('.', '_')}_fake"
    name = "_" if name in home.file.document.text else name
    ending = f"){_result_annotation(schema, style) if is_annotated else ''}:"
    head = [f"def {name}({', '.join(parameters)}{ending}"]
    if len(head[0]) > _LONGEST_HEAD:
        head = [f"def {name}(", *(f"{step}{each}," for each in parameters), ending]
    results = [_result(each, schema, style) for each in schema.returns]
    last = f"return {', '.join(filter(None, results))}" if all(results) else "raise NotImplementedError"
    lines = [_decorator(home, declaration, style), *head, step + _REMINDER, step + last]
    if home.is_tested:
        test = f"if hasattr({style.torch}.ops.{id_.namespace}, {style.quote}{id_.name}{style.quote}):"
        return [test, *(step + each for each in lines)]
    return lines


def _decorator(home: _Home, declaration: CustomDeclaration, style: FileStyle) -> str:
    if isinstance(declaration, PythonDeclaration) and declaration.is_custom_op and declaration.call.is_direct:
        statement = home.after
        if isinstance(statement, ast.FunctionDef) and statement.decorator_list[:1] == [declaration.call.node]:
            return f"@{statement.name}.register_fake"
    is_imported = style.imports("torch.library", "register_fake")
    register = "register_fake" if is_imported else f"{style.torch}.library.register_fake"
    for each in (each for each in _fakes(home.file) if each.kind == FAKE):
        match each.call.node:
            # The file's own spelling, if it takes a whole name and is sure to be known at the new place.
            case ast.Call(function, [ast.Constant(each.id.qualified)]):
                *outer, _ = _statements_around(home.file, function)
                is_global = all(isinstance(statement, ast.If) for statement in outer)
                if is_global and function.lineno <= (home.after.end_lineno or 0):
                    register = ast.unparse(function)
    return f"@{register}({style.quote}{declaration.id.qualified}{style.quote})"


def _result_annotation(schema: Schema, style: FileStyle) -> str:
    types = [style.annotation(each.type) for each in schema.returns]
    listed = ", ".join(filter(None, types))
    return "" if not all(types) else f" -> {listed}" if len(types) == 1 else f" -> {style.generic('Tuple')}[{listed}]"


def _result(result: Argument, schema: Schema, style: FileStyle) -> str | None:
    """A first guess. None if there is none that would run."""
    tensors = [each for each in schema.arguments if each.type.text == "Tensor"]
    if result.annotation:
        aliased = (
            each for each in schema.arguments if each.annotation == result.annotation and each.type == result.type
        )
        return next(map(parameter_name, aliased), None)
    if result.type.base == "Tensor" and tensors:
        like = f"{style.torch}.empty_like({parameter_name(tensors[0])})"
        return f"[{like}]" if "[" in result.type.text else like
    return f"{style.torch}.library.get_ctx().new_dynamic_size()" if result.type.text == "SymInt" else None
