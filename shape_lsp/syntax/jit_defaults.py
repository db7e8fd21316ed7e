"""Which defaults the JIT's schema parser takes. It looks less at the type than torchgen does, and knows fewer words."""

from __future__ import annotations

import re

from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema import Type
from shape_lsp.syntax.spelling import did_you_mean

#: The types that are `int` at run time.
INTEGERS = ("int", "SymInt", "ScalarType", "Layout", "MemoryFormat", "DeviceIndex", "ConstQuantizerPtr")
#: Each stands for an integer.
_WORDS = ("float", "complex", "long", "strided", "Mean", "contiguous_format")
_LITERALS = ("True", "False", "None")
_TAKE_ANY_CONSTANT = (*INTEGERS, "str", "Dimname", "Scalar", "bool", "float", "complex")


def complaint_about_default(type_: Type, value: str | list[str]) -> str | None:
    """`value` is one constant, or the constants of a list."""
    constants = [value] if isinstance(value, str) else value
    if complaint := next(filter(None, map(_complaint_about_constant, constants)), None):
        return complaint
    shown = quote(type_.text)
    if type_.text.endswith("]"):
        return _complaint_about_list(type_, value)
    if not isinstance(value, str):
        return f"The JIT takes no list as the default of {shown}. Write one value, or leave the default out."
    if type_.suffixes or type_.base in _TAKE_ANY_CONSTANT:
        return None
    if type_.base in ("Tensor", "Generator", "Quantizer"):
        return None if value == "None" else f"The only default of {shown} is `None`. Write that, or leave it out."
    if type_.base == "Device":
        return None if value[0] in "'\"" else "The default of `Device` is a string. Write one, or leave it out."
    return f"The JIT takes no default for {shown}. Leave it out."


def _complaint_about_constant(constant: str) -> str | None:
    if constant.isidentifier() and constant not in _WORDS + _LITERALS:
        advice = did_you_mean(constant, _WORDS + _LITERALS) or "Write the operator's own default, or leave it out."
        return f"The JIT does not know {quote(constant)} as a default. {advice}"
    digits = constant.removeprefix("-")
    if digits.isdigit() and (len(digits.lstrip("0")) > 19 or not -(2**63) <= int(constant) < 2**63):
        return "This number does not fit in 64 bits. Write a smaller one."
    escapes = re.findall(r"\\([0-7]{3}|.)", constant)
    if wrong := next((each for each in escapes if len(each) == 1 and each not in "\\'\"abfnrtv"), None):
        return f"The JIT does not know the escape {quote(chr(92) + wrong)}. Write the character itself."
    return None


def _complaint_about_list(type_: Type, value: str | list[str]) -> str | None:
    element = "int" if type_.base in INTEGERS else type_.base
    if len(type_.suffixes) > 1 or element not in ("int", "float", "bool", "complex"):
        return f"The JIT takes no default for {quote(type_.text)}. Leave it out."
    if isinstance(value, str) and (type_.suffixes == ("[]",) or value in _WORDS):
        return f"The default of {quote(type_.text)} is a list. Write it in brackets."
    for constant in [value] if isinstance(value, str) else value:
        if not _is_of_type(constant, element):
            return f"{quote(constant)} is not a value for a list of `{element}`. Write one, or leave the default out."
    return None


def _is_of_type(constant: str, element: str) -> bool:
    if element == "bool":
        return constant in ("True", "False")
    if constant in _WORDS:
        return element == "int"
    if constant in _LITERALS or constant[0] in "'\"":
        return False
    return element == "complex" or not any(letter in constant for letter in (".ej" if element == "int" else "j"))
