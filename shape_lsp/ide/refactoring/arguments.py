"""Renames arguments and results wherever they stand outside a schema."""

from __future__ import annotations

import re

from shape_lsp.formats.derivatives.derivative import DIFFERENTIABILITY, Derivative, names_in
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.executorch.file import ExecuTorchFile, reference_in
from shape_lsp.ide.refactoring.editing import Editor, applied
from shape_lsp.model.entry import Entry
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.cpp.expressions import free_words
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.yaml.nodes import Scalar, items_of, pairs_of, value_under
from shape_lsp.text import Edit

#: From each old name to its new one.
Renames = dict[str, str]


def renamed_schema(schema: Schema, renames: Renames) -> str:
    parts = schema.arguments + schema.returns
    return applied(schema.text, [Edit(each.name_span, renames[each.name]) for each in parts if each.name in renames])


def spellings(schema: Schema, renames: Renames) -> Renames:
    """With the variables that the generator derives from each name, unless the schema itself has such a name."""
    derived: Renames = {}
    for old, new in renames.items():
        forms = ["{}_p", "{}_t", "{}_t_raw", "original_{}_p", "original_{}_t"]
        if any(each.name == old for each in schema.returns):
            forms += ["grad_{}", "{}_return"]
        derived |= {form.format(old): form.format(new) for form in forms}
    own = names_in(schema)
    return {old: new for old, new in derived.items() if old not in own} | renames


def cpp_in(derivative: Derivative) -> list[Scalar]:
    """Its formulas, and the condition that `output_differentiability` may hold."""
    nodes = [formula.value for formula in derivative.formulas]
    nodes += items_of(derivative.values.get(DIFFERENTIABILITY))
    return [node for node in nodes if isinstance(node, Scalar) and node.type == "str"]


def rename_in_derivative(editor: Editor, file: DerivativeFile, derivative: Derivative, renames: Renames) -> None:
    assert derivative.schema
    for formula in derivative.formulas:
        for word in formula.names:
            if word.text in renames:
                editor.replace(file.in_derivative(derivative, word.span), renames[word.text])
    words = spellings(derivative.schema, renames)
    for scalar in cpp_in(derivative):
        found = [word for word in free_words(scalar.value) if word.text in words and not word.is_called]
        edits = [Edit(word.span, words[word.text]) for word in found]
        # An alias has no text of its own, and its anchor may serve another operator, so it is written out.
        if all(scalar.locate(span).of(scalar.source) == span.of(scalar.value) for span, _ in edits):
            for span, text in edits:
                editor.replace(file.in_derivative(derivative, scalar.locate(span)), text)
        else:
            editor.set_scalar(scalar, file.in_derivative(derivative, scalar.span), applied(scalar.value, edits))


def rename_in_entry(editor: Editor, file: OperatorFile, entry: Entry, renames: Renames) -> None:
    """Right of the arrow in `precomputed` stand the names of C++ fields, which stay."""
    for key, pattern in (("cpp_no_default_args", r"\w+$"), ("precomputed", r"\w+(?= -> )")):
        for item in items_of(entry.values.get(key)):
            if isinstance(item, Scalar) and (name := re.match(pattern, item.value)) and name[0] in renames:
                editor.set_in_entry(file, entry, item, renames[name[0]] + item.value[name.end() :])


def rename_in_kernels(editor: Editor, file: ExecuTorchFile, operators: set[str], renames: Renames) -> None:
    for entry in file.entries:
        word = reference_in(entry)
        if word is None or word.text not in operators:
            continue
        for kernel in items_of(entry.values.get("kernels")):
            for key, _ in pairs_of(value_under(kernel, "arg_meta")):
                if isinstance(key, Scalar) and key.value in renames:
                    editor.set_in_entry(file, entry, key, renames[key.value])
