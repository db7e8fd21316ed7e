"""Makes sense of a module that is being typed, and so may not parse."""

from __future__ import annotations

import ast
import re

from shape_lsp.formats.python_operators import library_names
from shape_lsp.formats.python_operators.evaluation.binding import defaults_of
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.values import UNKNOWN_VALUE, Deferred, Scope, Value, now
from shape_lsp.syntax.python import end_of_function, parse_newer_python, parse_python
from shape_lsp.syntax.python_cursor import name_before, typed_before
from shape_lsp.text import Document, Edit, Position, Span
from shape_lsp.workspace.snapshot import Snapshot

_MAX_PARSES = 8
_MAX_ALIASES = 4
#: `name = value` and `value as name`, on one line or with the value in brackets on the next.
_ALIAS = re.compile(r"^[ \t]*+(\w++)(?::[^=\n]*+| *+)= *+(?:\(\s*+)?(.*+)|(?<![\w.])([\w.]++) as (\w++)", re.MULTILINE)


def parsable(snapshot: Snapshot, offset: int) -> Snapshot:
    """With blanks for the statements that do not parse. The dotted name at the cursor stays, and so does every offset.

    It is for hover and the like. Findings and edits must come from the real text.
    """
    file = snapshot.file(PythonFile)
    error = file and file.module.error
    document, blanked = snapshot.document, None
    kept = _name_around(document.text, offset)
    for _ in range(_MAX_PARSES):
        if not isinstance(error, SyntaxError):
            break
        start = document.offset(Position((error.lineno or 1) - 1, 0))
        line = document.line_of(typed_before(document.text, start).outermost or start)
        # If blanks did not help here, the statement began further up.
        is_repeated = blanked and blanked.overlaps(document.line_span(line))
        blanked = _statement_at(document, _line_above(document, blanked.start) if blanked and is_repeated else line)
        document = document.edited([Edit(blanked, _blanks_for(document.text, blanked, kept))])
        parsed = parse_newer_python(document.text)
        if isinstance(parsed, ast.Module):
            # The word that made the file ours may be gone.
            return snapshot.edited(Document(document.path, f"{document.text}\n# torch.ops"))
        error = parsed
    return snapshot


def _name_around(text: str, offset: int) -> Span:
    rest = re.compile(r"\w*+(?:\.\w++)*+").match(text, offset)
    end = rest.end() if rest else offset
    name = name_before(text, end)
    is_whole = all(each.isidentifier() for each in name.split("."))
    return Span(end - len(name), end) if is_whole and "." in name else Span(0, 0)


def _statement_at(document: Document, line: int) -> Span:
    """With the lines that are indented below it."""
    start, end = document.line_span(line)
    start = end - len(document.text[start:end].lstrip(" \t\ufeff"))
    return Span(start, max(end, end_of_function(document.text, start, len(document.text))))


def _line_above(document: Document, start: int) -> int:
    """The nearest that is indented less than the statement at `start`, or not at all."""
    line = document.line_of(start)
    indent = max(start - document.line_span(line).start, 1)
    texts = ((each, document.line_span(each).of(document.text)) for each in reversed(range(line)))
    return next((each for each, text in texts if re.match(rf"[ \t]{{0,{indent - 1}}}[^\s#)\]]", text)), line)


def _blanks_for(text: str, statement: Span, kept: Span) -> str:
    """An expression of the same length, with the same line ends."""
    blanks = re.sub(r"[^\r\n]", " ", statement.of(text))
    if statement.start <= kept.start < kept.end <= statement.end:
        before, after = blanks[: kept.start - statement.start], blanks[kept.end - statement.start :]
        if not before.strip(" "):
            return f"{'+' * bool(before)}{before[1:]}{kept.of(text)}{after}"
        if after.startswith(" "):
            return f"({before[1:]}{kept.of(text)}){after[1:]}"
    return blanks and f"0{blanks[1:]}"


def may_lead_to(snapshot: Snapshot, name: str, words: set[str]) -> bool:
    """Whether a dotted name, or what it is an alias of, has one of the words or is among the `imported_names`.

    It goes by the text, so that typing any other name costs no parse.
    """
    reached = set(name.split("."))
    aliases = [(each[1] or each[4], each[2] or each[3] or "") for each in _ALIAS.finditer(snapshot.document.text)]
    for _ in range(_MAX_ALIASES):
        reached |= {word for alias, value in aliases if alias in reached for word in re.findall(r"\w+", value)}
    return bool(
        reached & words
        or reached & library_names.imported_names(snapshot.project.sources, snapshot.document.path).keys()
    )


def meaning_at(snapshot: Snapshot, name: str, offset: int) -> Value:
    """Of a dotted name, if it stood at an offset of a module that parses."""
    file, document = snapshot.file(PythonFile), snapshot.document
    parsed = parse_python(name)
    if not (file and isinstance(parsed, ast.Module) and parsed.body and isinstance(parsed.body[0], ast.Expr)):
        return UNKNOWN_VALUE
    evaluator, line = Evaluator(snapshot.project.sources), document.line_of(offset) + 1
    scope = Scope(file.module, file.scope)
    if not file.scope.find("torch"):  # Its import may not be written yet.
        evaluator.add_import(ast.Import([ast.alias("torch")], lineno=1, col_offset=0), scope)
    for node in ast.walk(file.module.tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.lineno < line <= _last_line(file, node):
            scope = Scope(file.module, scope)
            _bind_locals(node, line, scope, evaluator)
    return evaluator.meaning(parsed.body[0].value, scope)


def _last_line(file: PythonFile, function: ast.stmt) -> int:
    """The lines after it count while they are empty, since its last statement may have been made blank."""
    document, line = file.document, function.end_lineno or function.lineno
    following = re.compile(r"\S|\Z").search(document.text, document.line_span(line - 1).end)
    return document.line_of(following.start()) + (not following[0]) if following else line


def _bind_locals(
    function: ast.FunctionDef | ast.AsyncFunctionDef, line: int, scope: Scope, evaluator: Evaluator
) -> None:
    for name in defaults_of(function.args):
        scope.bind(name, UNKNOWN_VALUE)
    earlier = [each for each in ast.walk(function) if isinstance(each, ast.stmt) and each.lineno < line]
    for statement in sorted(earlier, key=lambda each: each.lineno):
        match statement:
            case ast.Import() | ast.ImportFrom():
                evaluator.add_import(statement, scope)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                scope.bind(name, Deferred(value, scope, now()))
