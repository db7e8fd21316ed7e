"""The string constants of a source, which may hold a schema or a name."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from shape_lsp.formats.cpp_operators.blocks import Tokens
from shape_lsp.formats.cpp_operators.finding import Stretch
from shape_lsp.syntax.cpp.tokens import is_name

#: After a name, these give it a value. The colon is that of a loop.
_ASSIGNING = ("=", "{", "(", ":", "+", "[")
#: The last word of a constant's type.
_TYPE_ENDS = ("*", "const", "auto", "char", "string", "string_view")


def constants_in(stretches: Iterable[Stretch], text: str) -> dict[str, Tokens]:
    """The literals of each name that is given a value exactly once."""
    values: dict[str, Tokens] = {}
    assigned: Counter[str] = Counter()
    for tokens, *_ in stretches:
        words = [each.text for each in tokens] + [""] * 4
        for index, word in enumerate(words[:-4]):
            is_declared = index == 0 or words[index - 1] in _TYPE_ENDS
            is_parameter = (is_declared or words[index - 1] == "&") and words[index + 1] in (",", ")")
            if not (is_parameter or words[index + 1] in _ASSIGNING) or not is_name(word) or words[index - 1] == ".":
                continue
            assigned[word] += 1
            start = end = index + (4 if words[index + 1 : index + 3] == ["[", "]"] else 2)
            while words[end].startswith(('"', 'R"')):
                end += 1
            # A method or a function may change a `std::string`.
            is_changeable = words[index - 1] == "string" and "const" not in words[max(index - 4, 0) : index]
            if (
                is_declared
                and not is_changeable
                and end > start
                and words[start - 1] + words[end] in ("=;", "{}", "()")
            ):
                values[word] = tokens[start:end]
    # A function outside the stretches may give it another value.
    anywhere = Counter(re.findall(r"\b(\w++)\s*+=(?!=)", text) if values else ())
    return {name: value for name, value in values.items() if assigned[name] == 1 and anywhere[name] <= 1}
