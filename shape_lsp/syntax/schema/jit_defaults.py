"""Which defaults the run-time parser takes. It looks less at the type than torchgen does, and knows fewer words."""

from __future__ import annotations

import re
import sys

from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Type
from shape_lsp.syntax.spelling import did_you_mean

#: The types that are `int` at run time.
INTEGERS = ("int", "SymInt", "ScalarType", "Layout", "MemoryFormat", "DeviceIndex", "ConstQuantizerPtr")
#: The defaults that a schema writes as words, with the integers that the JIT passes for them.
NAMED_INTEGERS = {"float": 6, "complex": 9, "long": 4, "strided": 0, "Mean": 1, "contiguous_format": 0}
_DTYPES = """bool half bfloat16 float16 float32 float64 double short int int8 int16 int32 int64 uint8 uint16 uint32
    uint64 chalf cfloat cdouble complex32 complex64 complex128 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz
    float8_e8m0fnu float4_e2m1fn_x2 qint8 qint32 quint8 quint2x4 quint4x2 bit bits8 bits16 bits1x8 bits2x4 bits4x2"""
#: The further words that a `ScalarType` takes.
DTYPES = (*_DTYPES.split(), *(f"{sign}int{bits}" for sign in ("", "u") for bits in range(1, 8)))
#: From `npu` on, these are what well-known packages rename `privateuseone` to.
_DEVICE = r"""(cpu|cuda|ipu|xpu|mkldnn|opengl|opencl|ideep|hip|ve|fpga|maia|xla|lazy|vulkan|mps|meta|hpu|mtia
    |privateuseone|npu|mlu|musa|openreg)(?::(0|[1-9][0-9]{0,9}))?"""
_LITERALS = ("True", "False", "None")
_WORDS = (*NAMED_INTEGERS, *_LITERALS)
_TAKE_ANY_CONSTANT = (*INTEGERS, "str", "Dimname", "Scalar", "bool", "float", "complex")
_HEXADECIMAL = r"0[xX](?P<digits>[0-9a-fA-F]+\.?[0-9a-fA-F]*|\.[0-9a-fA-F]+)([pP][-+]?[0-9]+)?"
_DECIMAL = r"(?P<digits>[0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"


def default_error(type_: Type, value: str | list[str]) -> str | None:
    """Why PyTorch refuses a default, or None. `value` is one constant, or the constants of a list."""
    is_list = type_.text.endswith("]")
    read_as = type_.element if is_list else type_
    for constant in [value] if isinstance(value, str) else value:
        if error := _constant_error(constant, read_as):
            return error
    shown = quote(type_.text)
    if is_list:
        return _list_error(type_, value)
    if not isinstance(value, str):
        return f"PyTorch takes no list as the default of {shown}. Write one value, or leave the default out."
    if type_.suffixes or type_.base in _TAKE_ANY_CONSTANT:
        return None
    if type_.base in ("Tensor", "Generator", "Quantizer"):
        return None if value == "None" else f"The only default of {shown} is `None`. Write that, or leave it out."
    if type_.base == "Device":
        return _device_error(value)
    return f"PyTorch takes no default for {shown}. Leave it out."


def integer_error(number: str) -> str | None:
    """PyTorch reads an integer's leading digits, and ignores the rest."""
    match = re.match(r"(-?)(?=[0-9])0*([0-9]*)", number)
    if not match:
        return "An integer belongs here. Write one."
    sign, digits = match.groups()
    # The length comes first, since Python refuses to convert thousands of digits.
    if len(digits) > 19 or int(digits or 0) >= 2**63 + bool(sign):
        return "This number does not fit in 64 bits. Write a smaller one."
    return None


def _float_error(number: str) -> str | None:
    number = number.removeprefix("-")
    hexadecimal = re.match(_HEXADECIMAL, number)
    match = hexadecimal or re.match(_DECIMAL, number)
    if not match:
        return "PyTorch drops the last character of a complex default, where it expects `j`. Write it as in `1j`."
    try:
        value = float.fromhex(match[0]) if hexadecimal else float(match[0])
    except OverflowError:
        value = float("inf")
    if not match["digits"].strip("0.") or sys.float_info.min <= value <= sys.float_info.max:
        return None
    return "This number is outside the range of a 64-bit float. Write one inside it."


def _kind(constant: str, type_: Type) -> str:
    """The type of the value that PyTorch makes of a constant."""
    if constant in _LITERALS:
        return "None" if constant == "None" else "bool"
    if constant[0] in "'\"":
        return "str"
    if constant.isidentifier():
        return "int"
    if type_.text == "complex" or "j" in constant:
        return "complex"
    return "float" if type_.text == "float" or "." in constant or "e" in constant else "int"


def _constant_error(constant: str, type_: Type) -> str | None:
    if constant.isidentifier():
        words = (*_WORDS, *DTYPES) if type_.text in ("ScalarType", "ScalarType?") else _WORDS
        if constant in words:
            return None
        advice = did_you_mean(constant, words) or "Write a number, a quoted string, `True`, `False` or `None`."
        return f"PyTorch does not know {quote(constant)} as a default. {advice}"
    kind = _kind(constant, type_)
    if kind == "int":
        return integer_error(constant)
    if kind != "str":
        return _float_error(constant[:-1] if kind == "complex" else constant)
    escapes = re.findall(r"\\([0-3][0-7]{2}|.)", constant, re.DOTALL)
    if wrong := next((each for each in escapes if len(each) == 1 and each not in "\\'\"\nabfntv"), None):
        escape = quote("\\" + wrong)
        return f"PyTorch does not know the escape {escape} in a schema. Write the character itself."
    return None


def _device_error(constant: str) -> str | None:
    if constant[0] not in "'\"":
        return "The default of `Device` is a string. Write one, or make the type `Device?` for `None`."
    quotes = 3 if constant[:3] == constant[0] * 3 else 1
    match = re.fullmatch(_DEVICE, constant[quotes:-quotes], re.VERBOSE)
    if match and int(match[2] or 0) < 2**31:
        return None
    return f"{quote(constant)} names no device. Write one such as `'cpu'` or `'cuda:0'`."


def _list_error(type_: Type, value: str | list[str]) -> str | None:
    element = "int" if type_.base in INTEGERS else type_.base
    if value == "None" and type_.suffixes[-1] != "[0]":
        return f"Only an optional list can default to `None`. Write {quote(type_.text + '?')}."
    if len(type_.suffixes) > 1 or element not in ("int", "float", "bool", "complex"):
        return f"PyTorch takes no default for {quote(type_.text)}. Leave it out."
    if isinstance(value, str):
        if type_.suffixes == ("[]",) or (value.isidentifier() and value not in _LITERALS):
            return f"The default of {quote(type_.text)} is a list. Write it in brackets."
        value = [] if re.match(r"\[0+(?![0-9])", type_.suffixes[0]) else [value]
    for constant in value:
        if _kind(constant, type_.element) != element:
            return f"{quote(constant)} is not a value for a list of `{element}`. Write one, or leave the default out."
    return None
