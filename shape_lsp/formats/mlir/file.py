"""torch-mlir's library, whose functions are named `namespace〇operator〇overload〡kind`.

torch-mlir holds each `def` line to a schema as text, so the file is read as text here too.
"""  # noqa: RUF002

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from shape_lsp.formats.shape_functions.file import Definition, size_problems
from shape_lsp.syntax.problem import Problem
from shape_lsp.syntax.python import end_of_brackets, end_of_function, parse_python, syntax_problem
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.text import Document, Location, Span

#: What stands for a dot, and what comes before the kind.
DOT, BAR = "\u3007", "\u3021"
KINDS = ("shape", "dtype", "decomposition", "has_value_semantics")
_EXEMPTION = "@not_present_in_registry"
_UPSTREAM_IMPORT = r"(?:import torch\.jit\.|from torch\.jit import )_shape_functions(?: as (\w+))?"
# Long strings and comments are matched so that they are passed over.
_SKIPPED = r"""#[^\r\n]*|\"\"\".*?\"\"\"|'''.*?'''"""


@dataclass(slots=True, eq=False)
class MlirFunction(Definition):
    namespace: str
    operator: OperatorName
    #: What follows the bar. Empty if there is none.
    kind: str
    #: From `def` to the end of the line on which its parameters end.
    header: Span
    #: From the first decorator to the end of the body.
    extent: Span
    #: It says that it has no schema.
    is_exempt: bool


class MlirFile:
    def __init__(self, document: Document) -> None:
        self.document = document
        #: The functions that are named after an operator.
        self.functions: list[MlirFunction] = []
        self.helpers: list[Definition] = []
        #: Each `X` of `upstream_shape_functions.X`.
        self.upstream_uses: list[Span] = []
        if size_problems(document):
            return
        text = document.text
        alias = re.search(_UPSTREAM_IMPORT, text)
        module = (alias[1] or "_shape_functions") if alias else "upstream_shape_functions"
        pattern = (
            rf"{_SKIPPED}|@(?<![^\r\n\ufeff]@)(?P<decorator>)"
            rf"|def(?<![^\r\n\ufeff]def)[ \t]+(?P<name>\w+)|{module}\.(?P<use>\w+)"
        )
        decorators: list[int] = []
        for match in re.finditer(pattern, text, re.DOTALL):
            if match.lastgroup == "use":
                self.upstream_uses.append(Span(*match.span("use")))
            elif match.lastgroup == "decorator":
                decorators.append(match.start())
            elif match.lastgroup == "name":
                self._read_function(match, decorators)
                decorators = []

    @cached_property
    def problems(self) -> list[Problem]:
        if refusals := size_problems(self.document):
            return refusals
        # After an edit, only the function that has changed is parsed again.
        text = self.document.text
        cuts = [0, *(function.extent.start for function in self.functions), len(text)]
        if all(_is_python(text[start:end]) for start, end in pairwise(cuts)):
            return []
        module = parse_python(text)
        return [] if isinstance(module, ast.Module) else [syntax_problem(self.document, module)]

    @cached_property
    def in_force(self) -> dict[str, MlirFunction]:
        """By name. A later definition replaces an earlier one."""
        return {function.name: function for function in self.functions}

    def function_for(self, namespace: str, operator: str, kind: str) -> MlirFunction | None:
        return self.in_force.get(function_name(namespace, operator, kind))

    def _read_function(self, match: re.Match[str], decorators: list[int]) -> None:
        text, name, start = self.document.text, match["name"], match.start()
        end = end_of_function(text, start, len(text))
        name_location = Location(self.document, Span(*match.span("name")))
        source = Location(self.document, Span(start, end))
        if DOT not in name:
            self.helpers.append(Definition(name, name_location, source))
            return
        qualified, _, kind = name.partition(BAR)
        namespace, _, operator = qualified.partition(DOT)
        closing = end_of_brackets(text, match.end(), end) or match.end()
        rest_of_line = re.compile(r"[^\r\n]*").match(text, closing)
        header = Span(start, rest_of_line.end() if rest_of_line else closing)
        extent = Span(decorators[0] if decorators else start, end)
        is_exempt = any(text.startswith(_EXEMPTION, each) for each in decorators)
        operator_name = OperatorName(operator.replace(DOT, "."))
        self.functions.append(
            MlirFunction(name, name_location, source, namespace, operator_name, kind, header, extent, is_exempt)
        )


@lru_cache(maxsize=2048)
def _is_python(text: str) -> bool:
    return isinstance(parse_python(text), ast.Module)


def function_name(namespace: str, operator: str, kind: str) -> str:
    return f"{namespace}.{operator}".replace(".", DOT) + BAR + kind
