"""Whether two spellings name one C++ type."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from shape_lsp.model.cpp.spellings import spellings_of
from shape_lsp.syntax.cpp.tokens import TOKEN
from shape_lsp.syntax.cpp.types import spell_type

QUALIFIED_NAME = r"(?:::)?[A-Za-z_$][\w$]*(?:::[\w$]+)*"
_MAX_ALIAS_DEPTH = 8
_MAX_LENGTH = 1000
# Left out on purpose, because they are `int64_t` on some platforms: `long` alone, `ptrdiff_t`, `ssize_t`.
_STANDARD_TYPES = (
    "const void bool char short int long_long unsigned float double size_t int8_t int16_t int64_t uint8_t uint16_t "
    "uint32_t uint64_t array optional pair string string_view tuple vector"
)
_ATEN_TYPES = (
    "ArrayRef Device DeviceType Dimname DimVector Generator IListRef Layout List MemoryFormat OptionalArrayRef "
    "OptionalRef OptionalTensorRef QScheme Scalar ScalarType Storage Stream SymBool SymFloat SymInt Tensor TensorBase "
    "TensorOptions std_optional std_string_view"
)
_ATEN_ALIASES = {
    "DeviceIndex": "int8_t",
    "DimnameList": "ArrayRef<Dimname>",
    "IntArrayRef": "ArrayRef<int64_t>",
    "IOptTensorListRef": "IListRef<OptionalTensorRef>",
    "ITensorListRef": "IListRef<Tensor>",
    "OptionalIntArrayRef": "OptionalArrayRef<int64_t>",
    "OptionalScalarRef": "OptionalRef<Scalar>",
    "OptionalSymIntArrayRef": "OptionalArrayRef<SymInt>",
    "SparseCsrTensor": "Tensor",
    "SparseTensor": "Tensor",
    "SymIntArrayRef": "ArrayRef<SymInt>",
    "TensorList": "ArrayRef<Tensor>",
}


class TypeNames:
    """The types that a library's headers declare. Any other name may be an alias of anything."""

    def __init__(self, namespaces: Iterable[str], types: Iterable[str], aliases: Mapping[str, str]) -> None:
        """A name means the same in all of `namespaces`, whose words may be nested in any way, and in `std`.

        `types` differ from each other, and from the standard ones, which need no mention. A key of `aliases` is a bare
        name, or a qualified one where the namespace does matter.
        """
        self._namespaces = {"", "std", *namespaces}
        self._types = {*_STANDARD_TYPES.split(), *types}
        self._aliases = {"int32_t": "int", **aliases}
        #: The one spelling of a type that has no local alias in it. None if a name in it is unknown.
        self.canonical = lru_cache(maxsize=4096)(self._canonical)

    def are_equal(self, one: str, other: str) -> bool | None:
        """None if a name is unknown."""
        ours, theirs = self.canonical(one), self.canonical(other)
        return None if ours is None or theirs is None else ours == theirs

    def _canonical(self, type_: str) -> str | None:
        unknown = []

        def plain(match: re.Match[str]) -> str:
            *namespaces, name = match[0].split("::")
            alias = self._aliases.get(match[0].removeprefix("::")) or self._aliases.get(name)
            if not self._namespaces.issuperset(namespaces) or not (alias or name in self._types):
                unknown.append(name)
            return re.sub(QUALIFIED_NAME, plain, alias) if alias else name

        resolved = re.sub(QUALIFIED_NAME, plain, re.sub(r"\blong long( int)?\b", "long_long", type_))
        words = [token[0] for token in re.finditer(TOKEN, resolved)]
        # `spell_type` moves only the outermost `const`.
        spelled = re.sub(r"(?<=[<,])( ?)(\w+) const\b", r"\1const \2", spell_type(words))
        return None if unknown or not words or "." in words else spelled


def without_aliases(type_: str, aliases: Mapping[str, str]) -> str:
    """A type with a file's own aliases written out."""

    def written_out(match: re.Match[str]) -> str:
        meant = aliases.get(match[0], match[0])
        # A `const` or `&` beside the alias of a reference does not mean what it would mean beside its text.
        return "$" if meant.endswith(("&", "*")) and match[0] != match.string else meant

    for _ in range(_MAX_ALIAS_DEPTH if aliases else 0):
        before, type_ = type_, re.sub(QUALIFIED_NAME, written_out, type_)
        if type_ == before or len(type_) > _MAX_LENGTH:
            break
    return type_


@cache
def aten_type_names(release_name: str) -> TypeNames:
    own_classes = spellings_of(release_name).own_classes
    aliases = _ATEN_ALIASES | {f"std::{name}": f"std_{name}" for name in own_classes}
    return TypeNames(("at", "c10", "torch", "sparse", "sparse_csr"), _ATEN_TYPES.split(), aliases)
