"""Run-time schemas, valid and broken, and our findings on one."""

import re
from pathlib import Path

from shape_lsp.formats.custom_schemas.rules import SCHEMA
from shape_lsp.model.custom_operators import CustomDeclaration
from shape_lsp.model.release import builtin_release
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Document, Location, Span

_CLASS = "__torch__.torch.classes.quantized.LinearPackedParamsBase"
_COMMON = ["Tensor", "Tensor", "int", "float", "bool", "str", "SymInt", "Scalar", "ScalarType", "Device"]
_RARE = f"""complex SymBool Layout MemoryFormat DeviceIndex Generator Storage Stream QScheme Quantizer Capsule Any None
    NoneType AnyEnumType ConstQuantizerPtr {_CLASS}""".split()
_FOREIGN = """int64_t;double;IntArrayRef;const Tensor&;Tensor &;at::Tensor;std::optional<Tensor>;std::vector<int64_t>;t
    ;List[int];Optional[Tensor];Tuple[int, int];void;unsigned int;Dimname;SymFloat;tensor;Tenser;torch.Tensor;Dict
    ;__torch__.Thing;std::array<bool, 2>;TensorOptions;DimnameList;Generator*;std::tuple<Tensor, Tensor>""".split(";")
_MARKS = ["!", "!", "(a)", "(a!)", "(b!)", "(a -> *)", "(a|b)", "(*)", "(a! -> a|b)", "(long_name!)", "( a ! )", "(*|)"]
_WRONG_MARKS = ["(!)", "(!a)", "(1)", "()", "!!", "(*|a)", "(a, b)", "(in)"]
_SUFFIXES = ["?", "?", "[]", "[]", "[2]", "[0]", "[1.5]", "[.5]", "[ ]", "[n]"]
_NAMES = ["x", "self", "out", "dim", "lambda", "from", "Dict", "int", "_a", "is_on", "None_"]
_DEFAULTS = r"""None;None;0;1;-1;- 1;12;1.5;.5;1.;1e-5;1E5;1e999;1e-999;0e999;0x1F;0x1p3;0xe;1j;2.5j;True;False;true;none
    ;nullptr;std::nullopt;Mean;long;float;strided;contiguous_format;bfloat16;int4;torch.float32;inf;+1;1L;1.0f;sum;{};{1, 2}
    ;[];[1];[1, 2];[1,];[1.5];[True];[true];[half];[12j];(1, 2);'a';"a, b)";'';'\n';'\r';'\x41';'\101';'\400';'cpu'
    ;'cuda:0';'cuda:01';'gpu';9223372036854775807;9223372036854775808;-9223372036854775808""".split(";")
_NOISE = [
    *"()[],.*!?=:|-> \n\t'\"#;&1aé\\",
    "...",
    "->",
    "::",
    "# type: x\n",
    "# a, b\n",
    "\\\n",
    "'''",
    " in ",
    "\xa0",
]


def _type(chance, depth=0):
    roll = chance.random()
    if roll < 0.12 and depth < 3:
        head = chance.choice(["Dict", "Union", "Union", "Future", "RRef", ""])
        count = {"Dict": 2, "Future": 1, "RRef": 1}.get(head) or chance.randint(0, 3)
        text = f"{head}({', '.join(_type(chance, depth + 1) for _ in range(count))})"
    else:
        text = chance.choice(_FOREIGN if roll > 0.95 else _RARE if roll > 0.8 else _COMMON).strip()
    for _ in range(chance.choice([0, 0, 0, 1, 1, 2, 3])):
        roll = chance.random()
        text += chance.choice(
            _WRONG_MARKS if roll < 0.03 else _MARKS if roll < 0.3 else _SUFFIXES[: 5 if roll < 0.9 else None]
        )
    return text


def _argument(chance):
    if chance.random() < 0.08:
        return chance.choice(["*", "*", "..."])
    default = "=" + chance.choice(_DEFAULTS).strip() if chance.random() < 0.35 else ""
    return f"{_type(chance)} {chance.choice(_NAMES)}{default}"


def random_schema(chance):
    name = chance.choice(["f"] * 30 + ["f.out", "f . out", "ns::f", "f.default", "f.__x", "\n f", "pass"])
    arguments = chance.choice([", ", ", ", ",", ",\n  "]).join(_argument(chance) for _ in range(chance.randint(0, 3)))
    if chance.random() < 0.01:
        arguments = ", ".join(f"int a{index}" for index in range(chance.choice([64, 65])))
    returns = chance.choice(
        ["()", "()", "Tensor", "Tensor", "...", _type(chance), f"({_type(chance)} a, {_type(chance)})"]
    )
    text = f"{name}({arguments}) -> {returns}"
    if chance.random() < 0.3:
        start, end = chance.choice([each.span() for each in re.finditer(r"\w+|.|$", text)])
        text = text[:start] + chance.choice(["", *_NOISE]) + text[chance.choice([start, end]) :]
    return text


def declaration_of(text):
    """A declaration whose document is the schema, closed by a quote."""
    document, whole = Document(Path("schema"), text + '"'), Span(0, len(text) + 1)
    string = SourceString(text, document.text, whole, lambda: [Span(at, at + 1) for at in range(len(text))])
    return CustomDeclaration(parse_jit_schema(text), Location(document, whole), "ns", string)


def results_for(text, release="2.13"):
    return SCHEMA.run(declaration_of(text), builtin_release(release))


def with_fix(text, fix):
    for place, replacement in reversed(fix.edits):
        text = text[: place.span.start] + replacement + text[place.span.end :]
    return text
