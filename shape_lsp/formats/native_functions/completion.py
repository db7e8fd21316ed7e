"""Completion in an entry. It reads the lines as text, because a half-typed entry rarely parses."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from shape_lsp.formats.native_functions import glossary
from shape_lsp.model import autogen
from shape_lsp.model.completion import Completion
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.nodes import ALIAS_LETTERS, Kind, Schema
from shape_lsp.syntax.schema.parser import parse_schema, split_at_commas
from shape_lsp.text import Span
from shape_lsp.workspace.kernel_index import KernelIndex
from shape_lsp.workspace.snapshot import Snapshot

_KEY_LINE = re.compile(r"^(?P<indent> *(?:- )?)(?P<key>\w+):[ \t]*(?P<value>[^\r\n]*)", re.MULTILINE)
_MAX_KERNELS = 100
#: Their values start on the next line.
_BLOCK_KEYS = ("dispatch", "precomputed", "ufunc_inner_loop")
#: Their kernels are often named after them, as in `halve_cpu`.
_SUFFIX_BACKENDS = ("cpu", "cuda", "mps", "xpu", "meta")
_BOOLEAN_KEYS = (
    "structured",
    "device_guard",
    "manual_cpp_binding",
    "manual_kernel_registration",
    "use_const_ref_for_mutable_tensors",
)
COMMON_TYPES = (
    "Tensor?",
    "Tensor[]",
    "Tensor(a!)",
    "int[]",
    "int?",
    "SymInt[]",
    "Scalar?",
    "ScalarType?",
    "Generator?",
)
_DEFAULTS = {
    "bool": ["False", "True"],
    "int": ["0", "1", "-1"],
    "SymInt": ["0", "1", "-1"],
    "Scalar": ["1", "0"],
    "float": ["0.0", "1.0", "1e-05"],
    "str": ['""'],
    "ScalarType": ["long"],
    "MemoryFormat": ["contiguous_format"],
}
_ENTRY = "- func: ${1:name}(${2:Tensor self}) -> ${3:Tensor}"
_STRUCTURED_FAMILY = """\
- func: ${1:name}(Tensor self$2) -> Tensor
  variants: function, method
  structured_delegate: ${1:name}.out

- func: ${1:name}_(Tensor(a!) self$2) -> Tensor(a!)
  variants: method
  structured_delegate: ${1:name}.out

- func: ${1:name}.out(Tensor self$2, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  structured_inherits: TensorIteratorBase
  dispatch:
    CPU, CUDA: ${1:name}_out
"""


class _Context(NamedTuple):
    file: OperatorFile
    entry: Entry | None
    cursor: int
    #: The word that is being typed.
    word: Span
    #: The line up to the cursor.
    before: str
    #: The entry's other lines.
    above: str
    below: str

    def propose(self, kind: str, labels: Iterable[str], suffix: str = "") -> list[Completion]:
        return [Completion(label, self.word, label + suffix, kind) for label in labels]

    def with_typed(self, typed: str) -> _Context:
        """For a word that starts with a character which is no part of a name, such as `-1`."""
        return self._replace(word=Span(self.cursor - len(typed), self.word.end))

    def schema(self) -> Schema | None:
        """The entry's schema, even if the YAML around it is broken."""
        written = next((line for line in _KEY_LINE.finditer(self.above + self.below) if line["key"] == "func"), None)
        schema = (self.entry and self.entry.schema) or (written and parse_schema(written["value"].rstrip()))
        return schema if schema and schema.is_complete else None


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    file, document = snapshot.operators, snapshot.document
    if file is None:
        return []
    text, line = document.text, document.line_span(document.line_of(offset))
    before, chunk = text[line.start : offset], file.item_at(offset)
    if re.search(r"(^|\s)#", before):
        return []
    start = offset - len(re.split(r"[^\w.]", before)[-1])
    word = Span(start, offset + len(re.split(r"\W", text[offset : line.end])[0]))
    above, below = text[chunk.start : line.start], text[line.end : chunk.end]
    context = _Context(file, file.entry_at(offset), offset, word, before, above, below)

    # The space after a colon or a comma has to come first.
    if re.search(r"[:,]\w*$", before):
        return []
    indent = len(before) - len(before.lstrip(" "))
    keys = list(_KEY_LINE.finditer(context.above))
    key_indent = len(keys[0]["indent"]) if keys else 2
    parent = next((each["key"] for each in reversed(keys) if len(each["indent"]) == key_indent), None)
    if re.fullmatch(r"(- ?)?\w*", before):
        # A snippet would cut into an entry that is already there.
        return [] if text[word.end : line.end].strip() else _new_entry(context, line)
    if indent > key_indent or (indent == key_indent and before.lstrip().startswith("-")):
        return _nested(context, parent, snapshot.kernels)
    if own := _KEY_LINE.match(before):
        return _in_schema(context, own["value"]) if own["key"] == "func" else _values(context, own["key"])
    return _keys(context, has_colon=text.startswith(":", word.end)) if re.fullmatch(r" +\w*", before) else []


def _new_entry(context: _Context, line: Span) -> list[Completion]:
    span = Span(line.start, context.word.end)
    snippets = [("- func", _ENTRY, "An entry")]
    if not context.file.release.is_legacy:
        snippets.append(("- structured family", _STRUCTURED_FAMILY, "Functional, in-place and out"))
    return [Completion(label, span, text, "snippet", detail, is_snippet=True) for label, text, detail in snippets]


def _keys(context: _Context, has_colon: bool) -> list[Completion]:
    present = {line["key"] for line in _KEY_LINE.finditer(context.above + context.below)}
    proposals = []
    for key in sorted(context.file.release.entry_keys - present):
        colon = ":" if key in _BLOCK_KEYS else ": "
        text = key if has_colon else key + colon
        proposals.append(Completion(key, context.word, text, "key", glossary.KEYS.get(key, "")))
    return proposals


def _nested(context: _Context, parent: str | None, kernels: KernelIndex | None) -> list[Completion]:
    release = context.file.release
    is_value = ": " in context.before
    if parent == "dispatch" and is_value:
        return context.propose("function", _kernel_names(context, kernels))
    if parent == "dispatch":
        lines = [*(context.above + context.below).splitlines(), context.before.rpartition(",")[0]]
        used = {key for line in lines for key in re.findall(r"\w+", line.partition(":")[0])}
        return [
            Completion(key, context.word, key, "key", glossary.describe_dispatch_key(key))
            for key in sorted(release.dispatch_keys - used)
        ]
    if parent == "ufunc_inner_loop" and is_value:
        return context.propose("value", sorted(release.dtypes))
    if parent == "ufunc_inner_loop":
        return context.propose("key", sorted(release.ufunc_keys), ": ")
    return _values(context, parent) if parent == "tags" else []


def _conventional_names(schema: Schema, backend: str) -> list[str]:
    name = f"{schema.name.name}_out" if schema.outs else schema.name.name
    if backend not in _SUFFIX_BACKENDS:
        return [name]
    return [name, f"{name.rstrip('_')}_{backend}_" if name.endswith("_") else f"{name}_{backend}"]


def _kernel_names(context: _Context, kernels: KernelIndex | None) -> list[str]:
    """The conventional names first, then the C++ functions that start like the typed text or the operator."""
    schema = context.schema()
    backend = context.before.partition(":")[0].strip().lower()
    names = _conventional_names(schema, backend) if schema and schema.name.name else []
    stem = context.word.of(context.file.document.text) or (schema.name.base if schema else "")
    if stem and kernels:
        names += sorted(each for each in kernels.kernel_names() if each.startswith(stem))[:_MAX_KERNELS]
    return list(dict.fromkeys(names))


def _values(context: _Context, key: str) -> list[Completion]:
    release, schema = context.file.release, context.schema()
    choices: Iterable[str] = {
        "variants": ["function", "method"],
        "tags": sorted(release.tags - {"generated"}),
        "device_check": sorted(release.device_checks),
        "python_module": sorted(release.python_modules),
        "structured_inherits": ["TensorIteratorBase"],
        "cpp_no_default_args": [each.name for each in schema.arguments if each.name and each.default] if schema else [],
    }.get(key, ["True", "False"] if key in _BOOLEAN_KEYS else [])
    if key == "tags" and "," in context.before and "[" not in context.before and not release.comma_tags:
        return []  # Several tags need brackets.
    if key == "structured_delegate":
        return context.propose("operator", _delegates(context.file, schema))
    if key == "autogen" and schema:
        choices = _generable(context, schema)
    # Between the key and the word that is being typed.
    listed = re.split(r"[^\w.]+", context.before.lstrip(" -"))[1:-1]
    return context.propose("value", (choice for choice in choices if choice not in listed))


def _delegates(file: OperatorFile, schema: Schema | None) -> list[str]:
    """The operator's own structured variants, the one with its signature first; or else all of them."""
    outs = [entry.schema for entry in file.entries if entry.is_structured and entry.schema]
    own = [out for out in outs if schema and out.name.base == schema.name.base]
    own.sort(key=lambda out: schema is not None and out.signature() != schema.signature())
    return [out.name.text for out in own or outs]


def _generable(context: _Context, schema: Schema) -> list[str]:
    family = context.file.family_of(Operator(context.entry, schema)) if context.entry else None
    kinds = {schema.kind, *(member.kind for member in family.written)} if family else {schema.kind}
    wanted = {Kind.FUNCTIONAL: autogen.functional_name(schema), Kind.OUT: autogen.out_name(schema)}
    return [name for kind, name in wanted.items() if kind not in kinds]


def _in_schema(context: _Context, typed: str) -> list[Completion]:
    _, opening, rest = typed.partition("(")
    if not opening:
        return []
    if annotation := re.search(r"Tensor\(([a-z!]*)$", rest):
        return _annotations(context.with_typed(annotation[1]), rest[: annotation.start()])
    rest = rest.rpartition(") -> ")[2].removeprefix("(")
    last = split_at_commas(rest, Span(0, len(rest)))[-1].of(rest).lstrip()
    if default := re.fullmatch(r"(\w+)(\S*) (\w+)=([-\w.\[]*)", last):
        base, suffixes, name, begun = default.groups()
        return context.with_typed(begun).propose("value", usual_defaults(base, suffixes, name))
    if not re.fullmatch(r"\w*", last):
        return []
    release = context.file.release
    types = sorted(release.types - release.types_without_cpp)
    types += [each for each in COMMON_TYPES if re.split(r"\W", each)[0] in release.types]
    return [
        Completion(each, context.word, each, "type", glossary.describe_type(each.partition("(")[0]) or "")
        for each in types
    ]


def usual_defaults(base: str, suffixes: str, name: str) -> list[str]:
    choices = ["None"] if suffixes.endswith("?") else []
    if "[" in suffixes:
        choices.append("[]")
    if (base, name) == ("int", "reduction"):
        choices.append("Mean")
    # One bare value can fill only a list that has a size.
    return choices if "[]" in suffixes else choices + _DEFAULTS.get(base, [])


def _annotations(context: _Context, earlier: str) -> list[Completion]:
    """In a return, the arguments' own annotations; in an argument, the next free letter."""
    used = re.findall(r"Tensor\(([a-z]!?)", earlier.partition(") -> ")[0])
    letter = next((each for each in ALIAS_LETTERS if each not in "".join(used)), "a")
    choices = list(dict.fromkeys(used)) if ") -> " in earlier and used else [f"{letter}!", letter, f"{letter} -> *"]
    return [Completion(each, context.word, each, "value", glossary.describe_annotation(each)) for each in choices]
