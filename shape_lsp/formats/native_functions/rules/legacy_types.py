"""C++ and Python spellings of types and defaults, each with its replacement."""

from __future__ import annotations

import re

from shape_lsp.formats.native_functions.rules.defaults import default_refusal, list_items, suits
from shape_lsp.model.entry import Entry
from shape_lsp.model.symbols import without_namespace
from shape_lsp.rules.rule import ERROR, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.text import Span

_OPTIONS = "*, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
_SPELLINGS = {
    "int": "int64_t int32_t int16_t int8_t uint64_t uint32_t uint8_t size_t long short unsigned int64 int32 integer",
    "float": "double float64 float32",
    "bool": "boolean",
    "str": "string string_view",
    "Scalar": "real accreal number Number",
    "Tensor": "IndexTensor BoolTensor IntegerTensor LongTensor SparseTensorRef TensorBase Variable",
    "ScalarType": "dtype",
    "int[]": "IntArrayRef IntList",
    "int[]?": "OptionalIntArrayRef",
    "SymInt[]": "SymIntArrayRef",
    "SymInt[]?": "OptionalSymIntArrayRef",
    "Tensor[]": "TensorList ITensorListRef",
    "Tensor?": "OptionalTensorRef",
    "Tensor?[]": "IOptTensorListRef",
    "Scalar?": "OptionalScalarRef",
    "Dimname[]": "DimnameList",
    "()": "void None",
    _OPTIONS: "TensorOptions",
}
_TYPES = {old: new for new, spellings in _SPELLINGS.items() for old in spellings.split()}
_CONTAINERS = dict.fromkeys(["optional", "Optional"], "?") | dict.fromkeys(
    ["ArrayRef", "vector", "List", "list", "Sequence"], "[]"
)
_QUALIFIER = re.compile(r"^(const\s+|(::)?\w+::|torch\.(?!classes))+")
_GENERIC = re.compile(r"(\w+)\s*[<\[](.+)[>\]]")
_REFUSED_IN_2019 = re.compile(r"(int64_t\??|double)$|std::array")

_DEFAULTS = {
    "true": "True",
    "false": "False",
    **dict.fromkeys(["nullptr", "NULL", "null", "nullopt", "none"], "None"),
    "Mean": "Mean",
    "kLong": "long",
    "Long": "long",
    "Contiguous": "contiguous_format",
    "PER_TENSOR_AFFINE": "per_tensor_affine",
}


def replacement_type(written: str, known: frozenset[str]) -> str | None:
    """The schema's spelling of a C++ or Python type."""
    bare = _QUALIFIER.sub("", written.strip()).rstrip("&* ")
    if generic := _GENERIC.fullmatch(bare):
        container, parts = generic[1], [part.strip() for part in generic[2].split(",")]
        items = [replacement_type(part, known) or "" for part in parts]
        if container == "array" and len(parts) == 2 and items[0]:
            return f"{items[0]}[{parts[1]}]"
        if container.lower() == "tuple" and all(items):
            return f"({', '.join(items)})"
        return items[0] + _CONTAINERS[container] if container in _CONTAINERS and items[0] else None
    if re.fullmatch(r"((un)?signed |long |short )+(int|long|short)", bare):
        return "int"
    if bare == "char" and "*" in written:
        return "str"
    plain = bare if bare in known else _TYPES.get(bare)
    if plain in ("Generator", "Tensor") and written.endswith("*"):
        return f"{plain}?"
    if plain == "Tensor" and written.endswith("&") and not written.startswith("const"):
        return "Tensor(a!)"
    return plain


@rule("legacy-type", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def legacy_type(entry: Entry, argument: Argument) -> Reports:
    """A type is spelt as in C++ or Python. The 2019 parser refuses only some of these; the others are warnings there.

    Bad:
        - func: trim(Tensor self, int64_t dim) -> Tensor
    Good:
        - func: trim(Tensor self, int dim) -> Tensor
    """
    release, written, span = entry.release, argument.type.base, argument.base_span
    accepted = release.is_legacy and not _REFUSED_IN_2019.match(argument.type.text)
    if written in release.types:
        if not (argument.name or "").startswith(("*", "&")) or argument.annotation or argument.type.suffixes:
            return
        # In `Generator *gen` the generator takes the star for part of the name.
        span, accepted = Span(span.start, argument.name_span.start + 1), True
        written = span.shift(-argument.start).of(argument.text)
    replacement = replacement_type(written, release.types)
    if replacement and replacement.endswith("[]") and "".join(argument.type.suffixes[:1]).startswith("["):
        replacement = replacement.removesuffix("[]")
    report = Report(entry.in_schema(span), f"{quote(written)} is not a schema type.", accepted=accepted)
    if replacement and entry.schema:
        yield _with_replacement(report, entry, entry.schema, argument, replacement, span)
    elif release.is_legacy and not accepted:
        yield _advised(report, "Write a sized list, such as `bool[3]`.")


def _advised(report: Report, advice: str) -> Report:
    return report._replace(message=f"{report.message} {advice}")


def _with_replacement(
    report: Report, entry: Entry, schema: Schema, argument: Argument, replacement: str, span: Span
) -> Report:
    # The tensor options stand for arguments, and `void` or a tuple for all of the returns.
    if replacement == _OPTIONS and argument not in schema.returns:
        is_keyword = argument in schema.keyword_only
        options = _OPTIONS.removeprefix("*, ") if is_keyword else _OPTIONS
        edit = entry.in_schema(argument.span), options
        return _advised(report, f"Write `{options}`.").fixed_by("Write out the tensor options", edit, safe=is_keyword)
    if replacement == _OPTIONS or (replacement.startswith("(") and (schema.returns != [argument] or argument.name)):
        return _advised(report, "Use one, or remove this.")
    # `Tensor &self` has its only space inside the span.
    is_glued = argument.name is not None and span.end >= argument.name_span.start
    report = _advised(report, f"Write `{replacement}`.")
    return report.replaced_by(replacement + " " * is_glued, safe="(a!)" not in replacement)


def _list_default(written: str) -> str:
    return f"[{','.join(_DEFAULTS.get(item, item) for item in list_items(written))}]"


def replacement_default(argument: Argument) -> str | None:
    written = argument.default or ""
    if written.startswith("{") and written.endswith("}"):
        is_list = any(suffix != "?" for suffix in argument.type.suffixes) or argument.type.base.endswith(
            ("Ref", "List")
        )
        if written == "{}" and (not is_list or argument.type.suffixes[-1:] == ("?",)):
            return "None"
        return _list_default(written)
    if written.startswith("[") and written.endswith("]") and {"true", "false"} & {*list_items(written)}:
        return _list_default(written)
    if written == "none" and argument.type.text == "str":
        return "'none'"
    if written.lower() == "mean" and argument.type.base == "int":
        return None if written == "Mean" else "Mean"
    if number := re.fullmatch(r"(-?\d+\.\d*(?:e-?\d+)?|-?\d+e-?\d+)f|(-?\d+)(?:LL|L|u)", written):
        return number[1] or number[2]
    replacement = _DEFAULTS.get(without_namespace(written))
    return replacement if replacement != written else None


@rule("legacy-default", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def legacy_default(entry: Entry, argument: Argument) -> Reports:
    """A default is spelt as in C++. Where the generator lets it through it is a warning: the JIT cannot parse it.

    Bad:
        - func: trim(Tensor self, bool keepdim=false) -> Tensor
    Good:
        - func: trim(Tensor self, bool keepdim=False) -> Tensor
    """
    if argument.default and (replacement := replacement_default(argument)):
        if entry.release.is_legacy:
            accepted = argument.default not in ("true", "false")
        else:
            accepted = default_refusal(argument, entry.release) is None
        type_ = argument.type
        # A type that is itself spelt as in C++ does not tell yet what suits it.
        is_known = type_.base in entry.release.types and (argument.name or "").isidentifier()
        is_suitable = not is_known or suits(replacement, type_)
        advice = f"Write {quote(replacement)}." if is_suitable else f"Write a value of the type {quote(type_.text)}."
        if replacement == "None" and not is_suitable:
            advice = f"Write a value, or make the type {quote(type_.text + '?')} and write `None`."
        message = f"{quote(argument.default)} is not a schema default. {advice}"
        # For an optional string, `none` may lack its quotes or its capital.
        is_certain = (is_known and (type_.base, argument.default) != ("str", "none")) or replacement == "'none'"
        yield Report(entry.in_schema(argument.default_span), message, accepted=accepted).replaced_by(
            replacement if is_suitable else None, safe=is_certain
        )
