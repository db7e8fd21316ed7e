"""The schema type that the dispatcher infers from a C++ type, and the C++ type to write for a schema's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.model.cpp.equality import TypeNames
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type

#: What a C++ type comes to if the dispatcher takes it for no schema type.
REFUSED = "refused"
KEY_SET = "DispatchKeySet"
#: Taking one of these by value makes a kernel symbolic.
_SYMBOLIC = ("SymInt", "optional<SymInt>", "ArrayRef<SymInt>", "OptionalArrayRef<SymInt>")
#: A kernel that is not symbolic takes integers for these.
SYMINT_TYPES = ("SymInt", "SymInt?", "SymInt[]", "SymInt[]?")
_CLASS = "class"
_NAMESAKES = "Tensor Scalar ScalarType Layout MemoryFormat Device Generator Storage Stream QScheme"
_PLAIN = {
    **{name: name for name in (*_NAMESAKES.split(), "bool", "SymInt", "SymBool", "SymFloat", KEY_SET)},
    "Generator": "Generator?",
    "int64_t": "int",
    "int8_t": "int",
    "double": "float",
    "string": "str",
    "string_view": "str",
    "IValue": "Any",
}
_LISTS = ("ArrayRef", "vector", "List", "IListRef", "array", "HeaderOnlyArrayRef")
_SMALL_INTEGERS = ("int", "unsigned", "short", "char", "int16_t", "uint8_t", "uint16_t", "uint32_t")
_OTHER_INTEGERS = (*_SMALL_INTEGERS, "long_long", "size_t", "uint64_t")
_REFUSED_NAMES = (
    *_OTHER_INTEGERS,
    *"float void pair map unordered_map Half BFloat16 TensorOptions DeviceType OptionalTensorRef".split(),  # noqa: SIM905
    "std_complex",
)
_REFUSED_LISTS = ("vector<bool>", "List<Scalar>")
_NAMES = TypeNames(
    ("at", "c10", "torch", "stable", "headeronly"),
    (*_PLAIN, *_LISTS, *_REFUSED_NAMES, "OptionalArrayRef", "Dict", "complex", "intrusive_ptr", _CLASS),
    {
        "long": "int64_t",
        "DeviceIndex": "int8_t",
        "Dtype": "ScalarType",
        "IntArrayRef": "ArrayRef<int64_t>",
        "IntHeaderOnlyArrayRef": "HeaderOnlyArrayRef<int64_t>",
        "ITensorListRef": "IListRef<Tensor>",
        "OptionalIntArrayRef": "OptionalArrayRef<int64_t>",
        "OptionalSymIntArrayRef": "OptionalArrayRef<SymInt>",
        "SymIntArrayRef": "ArrayRef<SymInt>",
        "TensorList": "ArrayRef<Tensor>",
        "variable_list": "vector<Tensor>",
        "Variable": "Tensor",
    },
)
_MAX_LENGTH = 500


class CppType(NamedTuple):
    name: str
    arguments: tuple[CppType, ...] = ()
    is_const: bool = False
    #: `&`, `&&`, `*` or nothing.
    suffix: str = ""

    def __str__(self) -> str:
        listed = f"<{', '.join(map(str, self.arguments))}>" if self.arguments or self.name == "tuple" else ""
        return "const " * self.is_const + self.name + listed + self.suffix


@lru_cache(maxsize=4096)
def parse_type(spelled: str) -> CppType | None:
    """With one name for each type, as on Linux. None if a name in it is unknown."""
    if len(spelled) > _MAX_LENGTH:
        return None
    spelled = re.sub(r"\b(unsigned|long|short) int\b", r"\1", spelled.replace("torch::autograd::", "torch::"))
    spelled = spelled.replace("std::complex<", "std_complex<")
    spelled = re.sub(r"\bunsigned (long long|long|short|char)\b", "unsigned", spelled)
    spelled = re.sub(r"\bintrusive_ptr<[\w:$]+>", f"intrusive_ptr<{_CLASS}>", spelled)
    words = re.findall(r"\w+|&&|\S", _NAMES.canonical(spelled) or "")[::-1]
    parsed = _parse(words)
    return None if words else parsed


def _parse(words: list[str]) -> CppType | None:
    """Takes a type from the end of a reversed list."""

    def take(*wanted: str) -> str:
        return words.pop() if words and words[-1] in wanted else ""

    is_const = bool(take("const"))
    if not words or not words[-1].replace("_", "").isalnum():
        return None
    name, arguments = words.pop(), []
    if take("<"):
        while not take(">"):
            if (argument := _parse(words)) is None:
                return None
            arguments.append(argument)
            take(",")
    return CppType(name, tuple(arguments), is_const, take("&", "&&", "*"))


def is_symbolic(spelled: str) -> bool:
    return str(parse_type(spelled)) in _SYMBOLIC


@lru_cache(maxsize=4096)
def inferred_parameter(spelled: str, is_stable: bool = False) -> str | None:
    """The schema type of a parameter, without list sizes. None if it is unknown."""
    type_ = parse_type(spelled)
    if type_ is None:
        return None
    is_changeable = type_.suffix == "&" and not type_.is_const and type_.name != "Tensor"
    is_refused = is_changeable or "ArrayRef<bool>" in str(type_)
    return REFUSED if is_refused and not is_stable else _inferred(type_, is_stable)


def inferred_results(spelled: str, is_stable: bool) -> list[str | None] | None:
    type_ = parse_type(spelled)
    if type_ is None:
        return None
    if str(type_) == "void":
        return []
    results = type_.arguments if type_.name == "tuple" and not type_.suffix else (type_,)
    return [REFUSED if "vector<Scalar>" in str(each) else _inferred(each, is_stable) for each in results]


def _inferred(type_: CppType, is_stable: bool) -> str | None:
    name = type_.name
    if is_stable and name in _OTHER_INTEGERS and type_.suffix != "*":
        return "int"
    is_refused_list = not is_stable and str(CppType(name, type_.arguments)) in _REFUSED_LISTS
    if type_.suffix == "*" or name in _REFUSED_NAMES or is_refused_list:
        return REFUSED
    if name == "intrusive_ptr":
        return _CLASS
    found = [_inferred(each, is_stable) for each in type_.arguments[: 1 if name == "array" else None]]
    inner = [each for each in found if each]
    if REFUSED in inner or len(inner) < len(found):
        return REFUSED if REFUSED in inner else None
    if name in ("tuple", "Dict"):
        return f"{name.removeprefix('tuple')}({', '.join(inner)})"
    if len(inner) != 1:
        return None if inner else _PLAIN.get(name)
    if name in _LISTS:
        return f"{inner[0]}[]"
    if name == "OptionalArrayRef":
        return f"{inner[0]}[]?" if inner[0] in ("int", "SymInt") else REFUSED
    return {"optional": f"{inner[0].removesuffix('?')}?", "complex": "complex"}.get(name)


_SPELLINGS = {
    **{name: f"at::{name}" for name in _NAMESAKES.split()},
    **{name: f"c10::{name}" for name in ("SymInt", "SymBool")},
    "int": "int64_t",
    "DeviceIndex": "c10::DeviceIndex",
    "float": "double",
    "bool": "bool",
    "complex": "c10::complex<double>",
    "str": "std::string",
    "Any": "c10::IValue",
}
_STABLE_SPELLINGS = {
    **{name: f"torch::stable::{name}" for name in ("Tensor", "Device")},
    **{name: f"torch::headeronly::{name}" for name in ("ScalarType", "Layout", "MemoryFormat")},
    **{name: _SPELLINGS[name] for name in ("int", "float", "bool", "str")},
    "SymInt": "int64_t",
}
_VIEWS = {
    "std::vector<int64_t>": "at::IntArrayRef",
    "std::optional<std::vector<int64_t>>": "at::OptionalIntArrayRef",
    "std::vector<c10::SymInt>": "c10::SymIntArrayRef",
    "std::optional<std::vector<c10::SymInt>>": "at::OptionalSymIntArrayRef",
    "std::vector<at::Tensor>": "at::TensorList",
}
#: Stands for a type that we do not know how C++ writes.
_ANY_TYPE = "auto"
_INTEGERS_INSIDE = "Sym|ScalarType|Layout|MemoryFormat"


def plain_text(type_: Type) -> str:
    return re.sub(r"\[\w+\]", "[]", type_.text)


def parameter_type(argument: Argument, is_stable: bool, is_symbolic: bool = False) -> str:
    text = plain_text(argument.type)
    if text in SYMINT_TYPES and not is_symbolic:
        text = text.replace("SymInt", "int")
    spelled = _value_type(text, is_stable)
    if text == "Tensor" and argument.is_write:
        return f"{spelled}&"
    if spelled in _VIEWS and not is_stable:
        return _VIEWS[spelled]
    is_large = spelled.startswith(("std::vector", "c10::List", "c10::Dict", "c10::intrusive_ptr"))
    return f"const {spelled}&" if is_large or text.rstrip("?") in ("Tensor", "Scalar") else spelled


def result_type(returns: Sequence[Argument], is_stable: bool) -> str:
    types = [_value_type(plain_text(each.type), is_stable) for each in returns]
    if len(types) == 1 and not types[0].startswith("std::tuple"):
        return types[0]
    return f"std::tuple<{', '.join(types)}>" if types else "void"


def _value_type(text: str, is_stable: bool) -> str:
    if text == "bool[]" and not is_stable:
        return "c10::List<bool>"
    if len(text) > _MAX_LENGTH:
        return _ANY_TYPE
    if text.endswith("?"):
        return f"std::optional<{_value_type(text[:-1], is_stable)}>"
    if text.endswith("[]"):
        return f"std::vector<{_value_type(text[:-2], is_stable)}>"
    if is_stable:
        return _STABLE_SPELLINGS.get(text, _ANY_TYPE)
    if text.startswith("__torch__."):
        return f"c10::intrusive_ptr<{text.rpartition('.')[2]}>"
    # Inside these two, the schema's parser does not always tell `SymInt` or `ScalarType` from `int`.
    if (match := re.fullmatch(r"(Dict)?\(([^()]*)\)", text)) and not re.search(_INTEGERS_INSIDE, text):
        inner = ", ".join(_value_type(each, is_stable) for each in match[2].split(", ") if each)
        return f"{'c10::Dict' if match[1] else 'std::tuple'}<{inner}>"
    return _SPELLINGS.get(text, _ANY_TYPE)


def needed_signature(schema: Schema, name: str, is_stable: bool) -> str:
    """The head of a kernel that fits a schema. `auto` stands for a type whose C++ is not known."""
    listed = ", ".join(f"{parameter_type(each, is_stable)} {each.name}" for each in schema.arguments)
    return f"{result_type(schema.returns, is_stable)} {name}({listed})"


def accepted_instead(spelled: str) -> str | None:
    """What to write for a refused type where no schema tells."""
    integers = r"\b(?:std::)?(?:(?:unsigned|long|short|int|size_t|u?int(?:16|32)_t|uint(?:8|64)_t)\b ?)+"
    spelled = re.sub(integers, "int64_t", re.sub(r"\bfloat\b", "double", spelled))
    spelled = spelled.replace("const char*", "std::string").replace("std::vector<bool>", "c10::List<bool>")
    tried = (spelled, f"const {spelled}", spelled.replace("std::pair<", "std::tuple<"))
    return next((each for each in tried if inferred_parameter(each) not in (None, REFUSED)), None)


class Fitting:
    """Takes two C++ types to be equal if they fit the same schema type."""

    def __init__(self, is_stable: bool, is_symbolic: bool | None) -> None:
        """`is_symbolic` is None if an unknown type hides it."""
        self._is_stable = is_stable
        self._is_symbolic = is_symbolic

    def are_equal(self, one: str, other: str) -> bool | None:
        """`one` is the type that is written."""
        ours, theirs = inferred_parameter(one, self._is_stable), inferred_parameter(other, self._is_stable)
        if self._is_symbolic is False and ours in SYMINT_TYPES:
            return False
        if self._is_symbolic is None and ours and theirs and theirs in SYMINT_TYPES:
            return ours in (theirs, theirs.replace("SymInt", "int"))
        return fits(ours, theirs, self._is_stable)


def fits(ours: str | None, theirs: str | None, is_stable: bool) -> bool | None:
    """Whether what is inferred from a kernel is what the schema has. None if one is unknown."""
    if ours is None or theirs in (None, REFUSED):
        return None
    if is_stable and theirs and ours != theirs:
        # The stable ABI passes these as integers, which an integer parameter receives unharmed.
        return ours == re.sub(r"ScalarType|Layout|MemoryFormat|bool", "int", theirs)
    return ours == theirs


class Identical:
    """Takes two spellings to be equal if they name one C++ type."""

    def are_equal(self, one: str, other: str) -> bool | None:
        return are_same(one, other)


def are_same(one: str, other: str) -> bool | None:
    ours, theirs = parse_type(one), parse_type(other)
    return None if ours is None or theirs is None else ours == theirs
