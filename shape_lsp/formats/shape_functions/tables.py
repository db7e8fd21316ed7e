"""A C++ file of the shape registry: rows of `{"schema", "function"}`, and functions in raw strings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from shape_lsp.formats.shape_functions import GENERATED_MARK, START_MARK
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import Definition, FunctionUse, Mapping, MappingFile
from shape_lsp.limits import MAX_CONDITIONALS
from shape_lsp.model.symbols import Symbol
from shape_lsp.syntax.cpp.strings import Token, cpp_string, tokens_of
from shape_lsp.syntax.problem import MERGE_CONFLICT, Fault, Problem
from shape_lsp.syntax.python import end_of_function
from shape_lsp.text import Document, Location, Span

_END_MARK = "SHAPE COMPUTE FUNCTIONS END"

_CALL = re.compile(r"(?:__torch__\.|(?<![\w.]))(\w+)\(")
# Over one letter for each token: `s` is a string. The second form is a row of the bounded table.
_ROW = r"\{s,(?:s|\{s,s,?\}),?\}"


class TableFile(MappingFile):
    generated_from = ShapeFile

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        #: Each mapping from `{` to `}`.
        self.rows: list[Span] = []
        #: The stretches of TorchScript.
        self.scripts: list[Span] = []
        #: What keeps the file from being read. It then has no rows and no functions.
        self.problems = self.problems or _problems_in(document.text)
        tokens = [] if self.problems else list(tokens_of(document.text))
        letters = "".join(map(_letter, tokens))
        #: It defines the table that is generated from the Python mappings; the loader only calls for it.
        self.is_generated = re.search(GENERATED_MARK + r"\s*\(\s*\)\s*\{", document.text) is not None
        for row in re.finditer(_ROW, letters):
            if _is_in_operator_map(tokens, letters, row.start()):
                self._read_row(tokens[row.start() : row.end()])
        for token in tokens:
            self.scripts += [self._between_marks(body) for body, is_raw in token.bodies if is_raw]

    @cached_property
    def functions(self) -> list[Definition]:  # type: ignore[override]
        text = self.document.text
        functions = []
        for script in self.scripts:
            for match in re.compile(r"(?:(?<=[\r\n])|(?<=\())def[ \t]+(\w+)").finditer(text, *script):
                name = Location(self.document, Span(*match.span(1)))
                source = Span(match.start(), end_of_function(text, match.start(), script.end))
                functions.append(Definition(match[1], name, Location(self.document, source)))
        return functions

    def function_named(self, name: str) -> Definition | None:
        return next((function for function in self.functions if function.name == name), None)

    def item_at(self, offset: int) -> Span:
        return self.first_on_line(offset, self.rows)

    def _symbols_near(self, offset: int) -> Iterator[Symbol]:
        yield from super()._symbols_near(offset)
        # An editor's Python support follows calls in a Python file, but nothing else does so within a C++ string.
        if any(script.touches(offset) for script in self.scripts):
            for call in _CALL.finditer(self.document.text, *self.document.line_span(self.document.line_of(offset))):
                span = Span(*call.span(1))
                yield Symbol(span, FunctionUse(self.at(span), None, call[1]))

    def _read_row(self, tokens: list[Token]) -> None:
        text = self.document.text
        schema, *names = (token for token in tokens if token.bodies)
        uses = [
            FunctionUse(Location(self.document, _inside(name)), None, cpp_string(text, name).value) for name in names
        ]
        self.mappings.append(Mapping(self.document, cpp_string(text, schema), uses, schema.branches))
        self.rows.append(Span(tokens[0].span.start, tokens[-1].span.end))

    def _between_marks(self, body: Span) -> Span:
        """The headers of 1.11 are Python files too. The loader cuts off what stands outside their marks."""
        start = self.document.text.find(START_MARK, *body)
        end = self.document.text.find(_END_MARK, *body)
        return Span(start, end) if 0 <= start < end else body


def _problems_in(text: str) -> list[Problem]:
    # Read as C++, both sides of a conflict would count, and `--fix` would edit them.
    if marker := re.search(r"<{7}(?<![^\r\n\ufeff]<{7})(?=\s)", text):
        return [Problem(Fault.CONFLICT, Span(*marker.span()), MERGE_CONFLICT)]
    # Each token carries all the branches around it.
    if len(re.findall(r"#\s*if", text)) > MAX_CONDITIONALS:
        message = f"A table with more than {MAX_CONDITIONALS} `#if` lines is not checked. Split it."
        return [Problem(Fault.LIMIT, Span(0, 0), message)]
    return []


def _letter(token: Token) -> str:
    if token.bodies:
        return "s"
    return token.kind if token.kind in "{},;" else "x"


def _inside(string: Token) -> Span:
    return Span(string.bodies[0][0].start, string.bodies[-1][0].end)


def _is_in_operator_map(tokens: list[Token], letters: str, index: int) -> bool:
    """Other tables of strings may stand in the same file. Rows with no declaration around them count."""
    start = letters.rfind(";", 0, index) + 1
    declaration = tokens[start : letters.find("s", start)]
    words = {token.kind for token in declaration if token.kind.isidentifier()}
    return not words or "OperatorMap" in words
