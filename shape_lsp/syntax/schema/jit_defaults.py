"""Which defaults the JIT's schema parser takes. It looks less at the type than torchgen does, and knows fewer words."""

from __future__ import annotations

import re

from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Type
from shape_lsp.syntax.spelling import did_you_mean

#: The types that are `int` at run time.
INTEGERS = ("int", "SymInt", "ScalarType", "Layout", "MemoryFormat", "DeviceIndex", "ConstQuantizerPtr")
#: The defaults that a schema writes as words, with the integers that the JIT passes for them.
NAMED_INTEGERS = {"float": 6, "complex": 9, "long": 4, "strided": 0, "Mean": 1, "contiguous_format": 0}
_LITERALS = ("True", "False", "None")
_WORDS = (*NAMED_INTEGERS, *_LITERALS)
_TAKE_ANY_CONSTANT = (*INTEGERS, "str", "Dimname", "Scalar", "bool", "float", "complex")


def default_error(type_: Type, value: str | list[str]) -> str | None:
    """Why the JIT refuses a default, or None. `value` is one constant, or the constants of a list."""
    constants = [value] if isinstance(value, str) else value
    if error := next(filter(None, map(_constant_error, constants)), None):
        return error
    shown = quote(type_.text)
    if type_.text.endswith("]"):
        return _list_error(type_, value)
    if not isinstance(value, str):
        return f"The JIT takes no list as the default of {shown}. Write one value, or leave the default out."
    if type_.suffixes or type_.base in _TAKE_ANY_CONSTANT:
        return None
    if type_.base in ("Tensor", "Generator", "Quantizer"):
        return None if value == "None" else f"The only default of {shown} is `None`. Write that, or leave it out."
    if type_.base == "Device":
        return None if value[0] in "'\"" else "The default of `Device` is a string. Write one, or leave it out."
    return f"The JIT takes no default for {shown}. Leave it out."


def _constant_error(constant: str) -> str | None:
    if constant.isidentifier() and constant not in _WORDS:
        advice = did_you_mean(constant, _WORDS) or "Write the operator's own default, or leave it out."
        return f"The JIT does not know {quote(constant)} as a default. {advice}"
    if not _fits_64_bits(constant):
        return "This number does not fit in 64 bits. Write a smaller one."
    escapes = re.findall(r"\\([0-7]{3}|.)", constant)
    if wrong := next((each for each in escapes if len(each) == 1 and each not in "\\'\"abfnrtv"), None):
        escape = quote("\\" + wrong)
        return f"The JIT does not know the escape {escape}. Write the character itself."
    return None


def _fits_64_bits(constant: str) -> bool:
    """Whether a decimal integer fits in 64 bits. True for any other constant."""
    digits = constant.removeprefix("-").lstrip("0")
    largest = 2**63 if constant.startswith("-") else 2**63 - 1
    # The length comes first, since Python refuses to convert thousands of digits.
    return not digits.isdigit() or (len(digits) <= 19 and int(digits) <= largest)


def _list_error(type_: Type, value: str | list[str]) -> str | None:
    element = "int" if type_.base in INTEGERS else type_.base
    if len(type_.suffixes) > 1 or element not in ("int", "float", "bool", "complex"):
        return f"The JIT takes no default for {quote(type_.text)}. Leave it out."
    if isinstance(value, str) and (type_.suffixes == ("[]",) or value in NAMED_INTEGERS):
        return f"The default of {quote(type_.text)} is a list. Write it in brackets."
    for constant in [value] if isinstance(value, str) else value:
        if not _is_of_type(constant, element):
            return f"{quote(constant)} is not a value for a list of `{element}`. Write one, or leave the default out."
    return None


def _is_of_type(constant: str, element: str) -> bool:
    if element == "bool":
        return constant in ("True", "False")
    if constant in NAMED_INTEGERS:
        return element == "int"
    if constant in _LITERALS or constant[0] in "'\"":
        return False
    if element == "int":
        return not any(letter in constant for letter in ".ej")
    return element == "complex" or "j" not in constant
