"""Python types as `infer_schema` compares them, and the schema type that it gives each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shape_lsp.model.release import Release


class PythonType(NamedTuple):
    #: A dotted name, `int`, or one of the names below.
    name: str
    #: What stands in its brackets, or the members of a union. None if it has no brackets.
    arguments: tuple[PythonType, ...] | None = None

    def walk(self) -> Iterator[PythonType]:
        yield self
        for each in self.arguments or ():
            yield from each.walk()


#: It may be any type, since the source does not tell.
UNKNOWN = PythonType("{?}")
#: Something that is certainly in no table, such as a number.
OTHER = PythonType("{other}")
#: `(A, B)`, which is a value and not a type.
TUPLE_DISPLAY = "{tuple}"
#: A string that PyTorch leaves a string. Its one argument is the type that it names.
QUOTED = "{quoted}"
UNION = "typing.Union"

NONE, ELLIPSIS = PythonType("None"), PythonType("...")
TENSOR, INT, FLOAT, BOOL, STR = map(PythonType, ("torch.Tensor", "int", "float", "bool", "str"))
TUPLES = ("tuple", "typing.Tuple")
TYPING_LISTS = ("typing.List", "typing.Sequence")
BUILTIN_LISTS = ("list", "collections.abc.Sequence")


def union(members: Iterable[PythonType]) -> PythonType:
    """Flat, without repeats and in a fixed order, so that unions are equal where Python's are."""
    flat = {each for member in members for each in (member.arguments or () if member.name == UNION else (member,))}
    return flat.pop() if len(flat) == 1 else PythonType(UNION, tuple(sorted(flat, key=repr)))


def without_none(type_: PythonType) -> PythonType:
    is_optional = type_.name == UNION and NONE in (type_.arguments or ())
    return union(each for each in type_.arguments or () if each != NONE) if is_optional else type_


NUMBER = union((INT, FLOAT, BOOL))


class _Row(NamedTuple):
    schema_type: str
    #: What may follow it in a parameter's type, besides nothing and `?`.
    lists: tuple[str, ...] = ()
    may_be_result: bool = False


_TABLE = {
    TENSOR: _Row("Tensor", ("[]", "?[]"), may_be_result=True),
    INT: _Row("SymInt", ("[]", "[]?"), may_be_result=True),
    FLOAT: _Row("float", ("[]", "[]?"), may_be_result=True),
    BOOL: _Row("bool", ("[]", "[]?"), may_be_result=True),
    NUMBER: _Row("Scalar", ("[]",), may_be_result=True),
    STR: _Row("str"),
    PythonType("torch.dtype"): _Row("ScalarType"),
    PythonType("torch.device"): _Row("Device"),
}


def list_item(type_: PythonType, release: Release) -> PythonType | None:
    is_list = type_.name in TYPING_LISTS or (type_.name in BUILTIN_LISTS and release.infers_builtin_lists)
    return type_.arguments[0] if is_list and type_.arguments and len(type_.arguments) == 1 else None


def parameter_type(type_: PythonType, release: Release) -> str | None:
    """None if PyTorch refuses it, and `{?}` if that depends on a part that is unknown."""
    suffixes = ""
    while True:
        if (required := without_none(type_)) != type_:
            type_, suffixes = required, "?" + suffixes
        elif item := list_item(type_, release):
            type_, suffixes = item, "[]" + suffixes
        else:
            break
    if _may_be_any(type_):
        return UNKNOWN.name if suffixes.count("[]") <= 1 else None
    row = _TABLE.get(type_)
    return row.schema_type + suffixes if row and suffixes in ("", "?", *row.lists) else None


def result_types(type_: PythonType, release: Release) -> list[str | None]:
    """One for each result, as from `parameter_type`."""
    if type_ == NONE or type_ == PythonType("typing.Tuple"):
        return []
    if type_.name not in TUPLES or type_.arguments is None:
        return [_result_type(type_, release)]
    types = [_result_type(each, release) for each in type_.arguments]
    return [f"({types[0]})"] if len(types) == 1 and types[0] and release.keeps_one_tuples else types


def _result_type(type_: PythonType, release: Release) -> str | None:
    if type_.name in ("list", "typing.List") and (item := list_item(type_, release)):
        return "Tensor[]" if item == TENSOR else UNKNOWN.name if _may_be_any(item) else None
    if _may_be_any(type_):
        return UNKNOWN.name
    row = _TABLE.get(type_)
    return row.schema_type if row and row.may_be_result else None


def _may_be_any(type_: PythonType) -> bool:
    members = type_.arguments or () if type_.name == UNION else (type_,)
    return UNKNOWN in members and NONE not in members
