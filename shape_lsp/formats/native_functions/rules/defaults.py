"""Default values."""

from __future__ import annotations

import re

from shape_lsp.model.entry import Entry
from shape_lsp.model.release import Release
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type, has_implied_default
from shape_lsp.syntax.schema.parser import split_at_commas
from shape_lsp.text import Span

_INTEGER = r"-?\d+"
_NUMBER = r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_STRING = r"""".*"|'.*'"""
_CONSTANT = r"(?!True|False|None)[A-Za-z_]\w*"
#: For each base type, the defaults that suit it and how to say so.
_SUITABLE = {
    "bool": ("True|False", "`True` or `False`"),
    "SymBool": ("True|False", "`True` or `False`"),
    "int": (f"{_INTEGER}|Mean", "an integer"),
    "SymInt": (_INTEGER, "an integer"),
    "DeviceIndex": (_INTEGER, "an integer"),
    "float": (_NUMBER, "a number"),
    "Scalar": (f"{_NUMBER}j?|True|False", "a number"),
    "str": (_STRING, "a string in quotes"),
    "ScalarType": (_CONSTANT, "a dtype such as `long`"),
    "Layout": (_CONSTANT, "a layout such as `strided`"),
    "MemoryFormat": (_CONSTANT, "a format such as `contiguous_format`"),
    "Tensor": ("(?!)", "no default other than `None`"),
    "Generator": ("(?!)", "no default other than `None`"),
}


def _list_suffix(argument: Argument) -> str | None:
    return next((suffix for suffix in reversed(argument.type.suffixes) if suffix != "?"), None)


def default_refusal(argument: Argument, release: Release) -> str | None:
    """Why the generator refuses an argument's default."""
    default = argument.default or ""
    is_list = default.startswith("[") and default.endswith("]")
    if is_list and (", " in default or (" " in default and not release.spaces_in_defaults)):
        return f"A list default holds no spaces. Write {quote(default.replace(' ', ''))}."
    for separator in (", ", "=", "::"):
        if separator in default:
            return f"The generator cuts the schema at {quote(separator)}, even inside a default. Choose a default without it."
    if " " in default and not release.spaces_in_defaults:
        return f"{release.title} allows no space in a default. Remove it."
    if _list_suffix(argument) == "[]" and not is_list and not (default == "None" and argument.type.text.endswith("?")):
        if default == "None":
            return f"Only an optional list can default to `None`. Write {quote(argument.type.text + '?')}."
        return f"A list without a size needs a list as its default. Write {quote(f'[{default}]')}, or give the list a size."
    return None


def suits(default: str, type_: Type) -> bool:
    """Whether an argument of this type can have this default."""
    if default == "None":
        return "?" in type_.suffixes
    pattern, _ = _SUITABLE.get(type_.base, (".*", ""))
    is_list = "[" in type_.text and default.startswith("[") and default.endswith("]")
    values = [value.strip() for value in default[1:-1].split(",") if value] if is_list else [default]
    return all(re.fullmatch(pattern, value) for value in values)


def suitable_values(type_: Type) -> str:
    return _SUITABLE.get(type_.base, ("", ""))[1]


def list_items(written: str) -> list[str]:
    """What stands between the brackets, without the spaces around each."""
    return [item.of(written).strip() for item in split_at_commas(written, Span(1, len(written) - 1))]


def swallows_next(argument: Argument) -> bool:
    """Whether what follows has become part of the name or the default, for lack of a comma or of its space."""
    return argument.text.endswith(" *") or len(split_at_commas(argument.text, Span(0, len(argument.text)))) > 1


def _tidied(default: str) -> str:
    default = re.sub(r"(?<=[^\s,]) +\*$", ", *", default)
    own, *others = (part.of(default).strip() for part in split_at_commas(default, Span(0, len(default))))
    if own.startswith("[") and own.endswith("]"):
        own = f"[{','.join(list_items(own))}]"
    # In `1,5` the comma starts no argument.
    is_argument_list = all(each in ("", "*") or " " in each for each in others)
    return ", ".join([own, *filter(None, others)]) if is_argument_list else default


def _with_fix(report: Report, entry: Entry, argument: Argument) -> Report:
    default = argument.default or ""
    if (tidy := _tidied(default)) != default:
        return report.replaced_by(tidy, safe=True)
    if argument.type.text == "str" and re.fullmatch(_CONSTANT, default):
        return report.replaced_by(f"'{default}'", safe=True)
    if default == "None":
        end = argument.type_span.end
        return report.fixed_by("Make the argument optional", (entry.in_schema(Span(end, end)), "?"), safe=False)
    is_bare_item = _list_suffix(argument) == "[]" and re.fullmatch(_NUMBER, default)
    return report.replaced_by(f"[{default}]" if is_bare_item else None, safe=False)


@rule("invalid-default", ERROR, breaks=Breaks.SCHEMA)
def invalid_default(entry: Entry, argument: Argument) -> Reports:
    """A default holds `, `, `=` or `::`, at which the generator cuts the schema, or does not suit an unsized list.

    Bad:
        - func: trim(Tensor self, int[] dims=[0, 1]) -> Tensor
    Good:
        - func: trim(Tensor self, int[] dims=[0,1]) -> Tensor
    """
    if argument.default and (refusal := default_refusal(argument, entry.release)):
        yield _with_fix(Report(entry.in_schema(argument.default_span), refusal), entry, argument)


@rule("default-type-mismatch", WARNING, dialect=Dialect.BOTH)
def default_type_mismatch(entry: Entry, argument: Argument) -> Reports:
    """A default does not suit its type. The generator copies it into C++ unchecked.

    Bad:
        - func: trim(Tensor self, int dim=None) -> Tensor
    Good:
        - func: trim(Tensor self, int? dim=None) -> Tensor
    """
    default, type_ = argument.default, argument.type
    if (
        not default
        or type_.base not in entry.release.types
        or not (argument.name or "").isidentifier()
        or (default == "None" and "?" in type_.suffixes)
    ):
        return
    pattern, suitable = _SUITABLE.get(type_.base, (".*", ""))
    if default == "None":
        message = f"Only an optional argument can default to `None`. Write {quote(type_.text + '?')}."
    elif default != default.strip():
        message = f"The space becomes part of the default. Write {quote('=' + default.strip())}."
    elif default.endswith(",") and re.fullmatch(f"{pattern}|None", default[:-1]):
        message = "The comma becomes part of the default. Remove it."
    elif swallows_next(argument) and _tidied(default) != default and not default.endswith(","):
        message = "Without a comma and a space, what follows becomes part of the default. Write `, `."
    elif not suits(default, type_):
        message = f"{quote(default)} does not suit {quote(type_.text)}, which takes {suitable}."
    else:
        return
    yield _with_fix(Report(entry.in_schema(argument.default_span), message), entry, argument)


@rule("invalid-default", ERROR, breaks=Breaks.SCHEMA)
def bernoulli_default(entry: Entry, schema: Schema) -> Reports:
    for argument in schema.arguments if schema.name.name == "bernoulli" else ():
        if has_implied_default(schema, argument) and argument.default:
            place = entry.in_schema(Span(argument.name_span.end, argument.span.end))
            message = (
                "The generator adds `=0.5` to this argument itself, to pair it with `bernoulli_`. Remove the default."
            )
            yield Report(place, message).replaced_by("", safe=False)


@rule("required-after-default", ERROR)
def required_after_default(entry: Entry, schema: Schema) -> Reports:
    defaulted = None
    for argument in schema.positional:
        if argument.default:
            defaulted = argument
        # The JIT lets lists pass, whose defaults were once left out of saved schemas.
        elif defaulted and not argument.type.text.endswith("]") and not argument.is_write:
            message = f"{quote(argument.name or '')} has no default but follows {quote(defaulted.text)}. Give it one, move it forward, or put `*` before it."
            yield Report(entry.in_schema(argument.name_span), message, accepted=True)
            return
