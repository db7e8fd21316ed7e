"""Which operators get a Python binding, where, and with which signature."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.model.families import Operator
from shape_lsp.model.generator_tables import GeneratorTables
from shape_lsp.model.release import Words
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.syntax.yaml.nodes import string_of

#: The two homes of an operator without a `python_module`.
FUNCTIONS, METHODS = "torch", "torch.Tensor"


def cpp_name(schema: Schema) -> str:
    return schema.name.name + "_out" if schema.outs else schema.name.name


def matches(patterns: Words, name: str) -> bool:
    return any(each.fullmatch(name) for each in _compiled(patterns))


@lru_cache(maxsize=16)
def _compiled(patterns: Words) -> list[re.Pattern[str]]:
    try:
        return [re.compile("|".join(f"(?:{each})" for each in patterns))] if patterns else []
    except re.error:  # The generator cannot start either, so nothing is bound.
        return [re.compile(".*")]


def is_skipped(operator: Operator, tables: GeneratorTables) -> bool:
    tags = operator.entry.tags
    if (operator.is_generated or "generated" in tags) and "view_copy" not in tags:
        return True
    schema = operator.schema
    return matches(tables.skipped_names, cpp_name(schema)) or (
        schema.text[schema.name_span.start :] in tables.skipped_schemas
    )


def own_value(operator: Operator, key: str) -> str | None:
    """A generated variant does not take over its entry's Python keys."""
    return None if operator.is_generated else string_of(operator.entry.values.get(key))


class Binding(NamedTuple):
    """An operator that the generator of bindings does not skip."""

    operator: Operator
    #: The Python modules and classes that get it. None do under an unknown `python_module`.
    homes: tuple[str, ...]
    #: Why Python adds `dtype`, `layout`, `device` and `pin_memory` to its signature, if it does.
    factory_reason: str | None

    def signature_in(self, home: str) -> tuple[object, ...]:
        return *python_signature(self.operator.schema, home), bool(self.factory_reason)


def binding_of(operator: Operator, tables: GeneratorTables) -> Binding | None:
    if is_skipped(operator, tables):
        return None
    homes: tuple[str, ...]
    if (module := own_value(operator, "python_module")) is not None:
        homes = (f"torch.{module}",) if module in tables.python_modules else ()
    else:
        variants = (own_value(operator, "variants") or "function").split(", ")
        homes = tuple(home for home, word in ((FUNCTIONS, "function"), (METHODS, "method")) if word in variants)
    return Binding(operator, homes, _factory_reason(operator, tables))


def _factory_reason(operator: Operator, tables: GeneratorTables) -> str | None:
    schema, category = operator.schema, own_value(operator, "category_override")
    if category == "dummy" and tables.has_dummy_category:
        return None
    if category in ("factory", "new", "like"):
        return "its `category_override` says so"
    name = cpp_name(schema)
    if name.startswith("new_"):
        return "its name starts with `new_`"
    if name.endswith("_like"):
        return "its name ends in `_like`"
    if not schema.takes("Tensor") and any(each.type.base == "Tensor" for each in schema.returns):
        return "it returns a tensor and takes none"
    return None


def python_signature(schema: Schema, home: str) -> tuple[object, ...]:
    """What Python tells overloads apart by. Results, annotations and out arguments do not count."""
    is_method = home == METHODS
    positional = [each for each in schema.positional if not (is_method and each is schema.self_argument)]
    return schema.name.name, *(
        tuple([_parameter(each, is_method) for each in part]) for part in (positional, schema.shared_keywords())
    )


def _parameter(argument: Argument, is_method: bool) -> tuple[str | None, ...]:
    name, type_, default = argument.parameter
    if name == "self" and type_ == "Tensor" and not is_method:
        name = "input"
    if type_.startswith("float["):
        type_ = without_sizes(type_)
    return name, type_, default and _python_default(default)


def without_sizes(type_: str) -> str:
    return re.sub(r"\[\d+\]", "[]", type_) if "[" in type_ else type_


@lru_cache(maxsize=256)
def _python_default(default: str) -> str:
    for number in (int, float):
        try:
            return str(number(default))
        except ValueError:
            continue
    return "None" if default == "[]" else default.replace("'", '"')
