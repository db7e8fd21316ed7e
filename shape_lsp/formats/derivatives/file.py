"""A parsed derivatives.yaml."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

from shape_lsp.formats.derivatives.calls import FormulaCall, may_call_operator
from shape_lsp.formats.derivatives.derivative import Derivative, Formula
from shape_lsp.formats.derivatives.inheritance import derivative_of
from shape_lsp.formats.derivatives.variables import BACKWARD_WORDS, FORWARD_WORDS, variables_in
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.parsed_file import ParsedFile, first_at
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import ArgumentName, Declaration, OperatorId, Reference, Symbol
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.syntax.yaml.chunks import Chunk, YamlList
from shape_lsp.syntax.yaml.nodes import Scalar, items_of
from shape_lsp.text import Document, Location, Span


class DerivativeName(Reference):
    kind = "derivative"


class FormulaWord(NamedTuple):
    """A variable in a formula, or a word of the generator that stands for a whole one."""

    description: str
    #: The argument or return that it comes from, in the derivative's schema.
    source: Location | None = None


class DerivativeFile(ParsedFile):
    def __init__(self, document: Document, release: Release, previous: DerivativeFile | None = None) -> None:
        super().__init__(document)
        self.release = release
        self.yaml: YamlList[Derivative] = YamlList(document, _derivatives_in, previous.yaml if previous else None)
        self.derivatives = self.yaml.items
        # The list's reader shows how an entry of native_functions.yaml starts.
        self.problems = [
            each._replace(message=each.message.replace("`- func:`", "`- name:`"))
            for each in self.yaml.problems_in_chunks() + self.yaml.problems
        ]
        #: By the name that an operator's variants share.
        self.by_base: dict[str, list[Derivative]] = {}
        for derivative in self.derivatives:
            if derivative.schema:
                self.by_base.setdefault(derivative.schema.name.base, []).append(derivative)

    @classmethod
    def parse(cls, document: Document, release: Release, previous: Self | None) -> Self:
        return cls(document, release, previous)

    def in_derivative(self, derivative: Derivative, span: Span) -> Location:
        return self.at(span.shift(self.yaml.start_of(derivative.chunk) or 0))

    def in_schema(self, derivative: Derivative, span: Span) -> Location:
        assert derivative.name
        return self.in_derivative(derivative, derivative.name.locate(span))

    def in_formula(self, derivative: Derivative, formula: Formula, span: Span) -> Location:
        assert isinstance(formula.value, Scalar)
        return self.in_derivative(derivative, formula.value.locate(span))

    def at_name(self, derivative: Derivative) -> Location:
        assert derivative.schema
        return self.in_schema(derivative, derivative.schema.name_span)

    def written_for(self, name: OperatorName) -> list[Derivative]:
        return [each for each in self.by_base.get(name.base, []) if each.schema and each.schema.name.text == name.text]

    def item_at(self, offset: int) -> Span:
        return self.yaml.span_at(offset)

    @cached_property
    def names(self) -> list[DerivativeName]:
        return [self._name_of(each) for each in self.derivatives if each.schema and each.schema.name.text]

    @cached_property
    def references(self) -> list[Reference]:
        return [*self.names, *(call for each in self.derivatives for call in self._calls_in(each))]

    def references_named(self, name: str) -> list[Reference]:
        # Only the formulas that have the name in them are read.
        calls = (call for each in self.derivatives if name in each.chunk.text for call in self._calls_in(each))
        return [each for each in (*self.names, *calls) if each.id.name == name]

    def uses_of(self, declaration: Declaration) -> list[Reference]:
        """The formulas that call an operator do not serve it."""
        if not isinstance(declaration, NativeDeclaration):
            return []
        derivative = derivative_of(declaration.operator, self.by_base, declaration.file)
        return [self._name_of(derivative)] if derivative else []

    def symbol_at(self, offset: int) -> Symbol | None:
        symbols = []
        for derivative in self.yaml.items_at(offset):
            if schema := derivative.schema:
                name = self._name_of(derivative)
                places = [self.in_schema(derivative, each.name_span) for each in schema.arguments + schema.returns]
                places += [
                    self.in_derivative(derivative, word.span) for each in derivative.formulas for word in each.names
                ]
                symbols += [
                    Symbol(name.location.span, name),
                    *(Symbol(each.span, ArgumentName(name)) for each in places),
                    *(Symbol(each.location.span, each) for each in self._calls_in(derivative)),
                    *self._words_in(derivative),
                ]
        return first_at(offset, symbols)

    def _words_in(self, derivative: Derivative) -> Iterator[Symbol]:
        assert derivative.schema
        for table in derivative.tables:
            for formula in table:
                variables = variables_in(formula, table, derivative.schema)
                for name in derivative.expressions[formula].names:
                    if name.is_called or name.is_member or name.scope:
                        continue
                    span = self.in_formula(derivative, formula, name.span).span
                    if variable := variables.get(name.text):
                        source = self.in_schema(derivative, variable.source.span) if variable.source else None
                        yield Symbol(span, FormulaWord(variable.description, source))
                    elif meaning := (BACKWARD_WORDS | FORWARD_WORDS).get(formula.text):
                        yield Symbol(span, FormulaWord(meaning))

    def _calls_in(self, derivative: Derivative) -> list[FormulaCall]:
        schema = derivative.schema
        if not (schema and schema.name.text):
            return []
        return [
            FormulaCall(name, schema, self.in_formula(derivative, formula, name.span))
            for formula, expression in derivative.expressions.items()
            for name in expression.names
            if may_call_operator(name, schema)
        ]

    def _name_of(self, derivative: Derivative) -> DerivativeName:
        assert derivative.schema
        return DerivativeName(OperatorId.parse(derivative.schema.name.text), self.at_name(derivative))


def _derivatives_in(chunk: Chunk) -> list[Derivative]:
    return [Derivative(chunk, node) for node in items_of(chunk.parsed.root)]
