"""TorchScript's types, and which of them fit together."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

# `x = (x, x)` doubles a type with each line.
_MAX_TYPE_SIZE = 64


class Type(NamedTuple):
    #: `int` and the like, or `list`, `tuple`, `dict` or `Union`. An Optional is a union that holds None.
    name: str
    members: tuple[Type, ...] = ()
    size: int = 1

    def __str__(self) -> str:
        if is_optional(self):
            return f"Optional[{without_none(self)}]"
        members = sorted(self.members, reverse=True) if self.name == "Union" else self.members
        return f"{self.name}[{', '.join(map(str, members))}]" if members else self.name


#: The type of whatever we cannot infer. It fits everywhere, and so does any type that would contain it.
UNKNOWN = Type("unknown")
INT, FLOAT, COMPLEX, BOOL, STR = Type("int"), Type("float"), Type("complex"), Type("bool"), Type("str")
NONE, ANY, TENSOR = Type("None"), Type("Any"), Type("Tensor")


def compound(name: str, *members: Type) -> Type:
    size = 1 + sum(member.size for member in members)
    return UNKNOWN if UNKNOWN in members or size > _MAX_TYPE_SIZE else Type(name, members, size)


def list_of(element: Type) -> Type:
    return compound("list", element)


def alternatives(type_: Type) -> tuple[Type, ...]:
    return type_.members if type_.name == "Union" else (type_,)


def union_of(types: Iterable[Type]) -> Type:
    members = {each for type_ in types for each in alternatives(type_)}
    if len(members) == 1:
        return members.pop()
    return ANY if ANY in members else compound("Union", *sorted(members))


def is_optional(type_: Type) -> bool:
    return type_.name == "Union" and NONE in type_.members


def without_none(type_: Type) -> Type:
    return union_of(each for each in type_.members if each != NONE) if is_optional(type_) else type_


SHAPE = list_of(INT)
#: A schema's `Scalar`, and the result of arithmetic on a union of numbers.
NUMBER = union_of((INT, FLOAT, COMPLEX))


def is_subtype(narrow: Type, wide: Type) -> bool:
    if narrow == wide or wide == ANY or UNKNOWN in (narrow, wide):
        return True
    if narrow.name == "Union":
        return all(is_subtype(each, wide) for each in narrow.members)
    if wide.name == "Union":
        return any(is_subtype(narrow, each) for each in wide.members)
    if narrow.name == wide.name == "tuple" and len(narrow.members) == len(wide.members):
        return all(map(is_subtype, narrow.members, wide.members))
    return False


def unify(first: Type, second: Type) -> Type | None:
    """The type of a value that comes from either of two paths. TorchScript infers Optionals, but no other unions."""
    if UNKNOWN in (first, second):
        return UNKNOWN
    if is_subtype(first, second):
        return second
    if is_subtype(second, first):
        return first
    if NONE in (first, second):
        return union_of((first, second))
    if is_optional(first) or is_optional(second):
        present = unify(without_none(first), without_none(second))
        return present and union_of((present, NONE))
    if first.name == second.name == "tuple" and len(first.members) == len(second.members):
        members = [member for member in map(unify, first.members, second.members) if member]
        return compound("tuple", *members) if len(members) == len(first.members) else None
    return None
