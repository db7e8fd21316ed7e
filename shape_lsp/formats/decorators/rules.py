"""The rule for `register_meta` and `register_decomposition`."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from shape_lsp.formats.decorators.file import DecoratedFile
from shape_lsp.formats.decorators.jit_names import is_registered_by_jit
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.rule import ERROR, HINT, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import end_of_brackets, parse_python, span_of
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.syntax.spelling import closest, did_you_mean
from shape_lsp.text import Document, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

#: Comments and strings, to be skipped, and the calls that start a line. An indented one may be guarded, or never run.
_TOP_LEVEL_CALL = (
    r"""#[^\r\n]*|(\'\'\'|\"\"\"|'|")(?:\\.|[^\\])*?\1"""
    r"|(?<![^\r\n\ufeff])(?:@|\w+ = )?(?P<call>register_(?:meta|decomposition)\()"
)
_NAMESPACE = r"(?:torch\.(?:_ops\.)?ops\.)?aten"
_OTHER_ATEN = r"(?m)^aten = (?!torch\.(?:_ops\.)?ops\.aten\b)"
#: The files that `import torch` runs.
_IMPORTED = r"torch/(?:_meta_registrations\.py|_decomp/(?:__init__|decompositions)\.py|_refs/(?:__init__|_conversions|fft|(?:linalg|special|nn/functional)/__init__)\.py)"
#: A search for a similar name takes about 20 ms.
_MAX_SUGGESTIONS = 10


@rule("registration-unknown-operator", ERROR)
def registration_unknown_operator(file: DecoratedFile, project: Project) -> Reports:
    """`register_meta` or `register_decomposition` names an `aten` operator or overload that does not exist, so its
    module cannot be imported. This is an error in the files that `import torch` runs, and a warning elsewhere.

    Given:
        - func: halve(Tensor self) -> Tensor
    Bad:
        @register_meta(aten.halve.Tensor)
        def meta_halve(self):
            return self.new_empty(self.shape)
    Good:
        @register_meta(aten.halve.default)
        def meta_halve(self):
            return self.new_empty(self.shape)
    """
    operators, document = project.modern_operators, file.document
    if operators is None or re.search(_OTHER_ATEN, document.text):
        return
    tree = project.tree
    place = document.path.relative_to(tree) if tree and document.path.is_relative_to(tree) else None
    is_imported = place is not None and re.fullmatch(_IMPORTED, place.as_posix()) is not None
    misses = 0
    for name, overload, span in _operators_named(document):
        overloads = [each.schema.name.overload for each in operators.overloads(OperatorName(name))]
        wanted = "" if overload == "default" else overload
        if (overloads and (wanted is None or wanted in overloads)) or operators.may_hide(OperatorName(name)):
            continue
        if is_registered_by_jit(name, wanted, project) or _may_define(document, name):
            continue
        misses += 1
        outcome = "`import torch` fails" if is_imported else "this module cannot be imported"
        if overload and overloads:
            known = [each or "default" for each in overloads]
            advice = did_you_mean(overload, known) or f"It has {', '.join(map(quote, known))}."
            message = f"{quote(name)} has no overload {quote(overload)}, so {outcome}. {advice}"
            span = Span(span.end - len(overload), span.end)
        else:
            message = f"There is no operator {quote(name)} in {operators.document.path.name}, so {outcome}."
            message += _advice(name, operators) if misses <= _MAX_SUGGESTIONS else ""
        yield Report(file.at(span), message, accepted=not is_imported)


@rule("operators-not-found", HINT)
def registrations_not_looked_up(file: DecoratedFile, project: Project) -> Reports:
    if project.operators is None and (named := _operators_named(file.document)):
        message = (
            "No native_functions.yaml was found, so the operators named in this file are not looked up. "
            "Point `--root` or the `root` setting at PyTorch."
        )
        yield Report(file.at(named[0][2]), message)


def _advice(name: str, operators: OperatorFile) -> str:
    meant = closest(name, operators.names())
    return (
        f" Did you mean {quote(meant)}? If not, remove it here." if meant else " Correct the name, or remove it here."
    )


def _may_define(document: Document, name: str) -> bool:
    """Python can add operators to `aten` too."""
    return "define(" in document.text and re.search(rf"""["'](?:aten::)?{name}\b""", document.text) is not None


@lru_cache(maxsize=32)  # The findings are worked out again after every edit of the operators.
def _operators_named(document: Document) -> list[tuple[str, str | None, Span]]:
    """Each name and overload that is surely looked up when the module is imported."""
    found = []
    for match in re.finditer(_TOP_LEVEL_CALL, document.text, re.DOTALL):
        if match["call"] and (end := end_of_brackets(document.text, match.end() - 1)):
            start = match.start("call")
            call = Document(document.path, document.text[start:end])
            for node in _attributes_in(parse_python(call.text)):
                span = span_of(call, node)
                if named := re.fullmatch(rf"{_NAMESPACE}\.(\w+)(?:\.(\w+))?", span.of(call.text)):
                    found.append((named[1], named[2], span.shift(start)))
    return found


def _attributes_in(node: ast.AST | Exception) -> Iterator[ast.Attribute]:
    """Not those under a condition or in a comprehension."""
    match node:
        case ast.Attribute():
            yield node
        case ast.Module(body=[ast.Expr(value=ast.Call(args=arguments, keywords=keywords))]):
            for each in [*arguments, *(keyword.value for keyword in keywords)]:
                yield from _attributes_in(each)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            for each in items:
                yield from _attributes_in(each)


REGISTRATIONS = Checks(registration_unknown_operator, registrations_not_looked_up)


class DecoratedChecker(FileChecker):
    checks = (REGISTRATIONS,)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(DecoratedFile)
        assert file
        return REGISTRATIONS.run(file, snapshot.project)
