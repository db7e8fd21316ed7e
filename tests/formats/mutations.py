"""Seeded mistakes in real derivatives, each with just the operators that it needs."""

import random
import re

from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import builtin_release
from shape_lsp.text import Document
from tests.formats.support import DERIVATIVES_IN_WHEEL
from tests.support.torch_sources import OPERATORS

_WORDS = "self other input result result0 result1 result5 grad grads grads[0] grads[1] self_t self_p dim values True False".split()
_FORMULAS = ["non_differentiable", "auto_linear", "auto_element_wise", "grad", "self_t", "0", ""]
_FLAGS = ["[False]", "[True]", "[True, False]", "[False, False]", "[True, True, False]", "[]", "False", "True", '["a"]', '["a", True]', "[1]", ""]  # fmt: skip


def _mutated(text, chance):
    lines = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    row = chance.randrange(len(lines))
    line = lines[row]
    key, _, _ = line.partition(":")
    name = chance.choice([*re.findall(r" (\w+)(?=[,)=]|$)", lines[0]), "result", "result0", "nothing"])
    match chance.randrange(9):
        case 0 if row:
            del lines[row]
        case 1 if row:
            lines[row] = re.sub(r"\w+", name, line, count=1)
        case 2 if row:
            lines[row] = line.replace(":", f", {name}:", 1)
        case 3 if row:
            lines[row] = f"{key}: {chance.choice(_FORMULAS)}"
        case 4:
            lines.append(f"  {name}: {chance.choice(_FORMULAS)}")
        case 5:
            lines = [each for each in lines if "output_differentiability" not in each]
            lines.append(f"  output_differentiability: {chance.choice(_FLAGS)}")
        case _:
            word = chance.choice(list(re.finditer(r"grads\[\d\]|\w+", line)))
            lines[row] = line[: word.start()] + chance.choice([name, *_WORDS]) + line[word.end() :]
    return "\n".join(lines) + "\n"


def derivative_mutations(tree, count, seed):
    """Pairs of a native_functions.yaml and a derivatives.yaml."""
    release = builtin_release("2.13")
    operators = OperatorFile(Document(tree, (tree / OPERATORS).read_text("utf-8")), release)
    file = DerivativeFile(Document(tree, (tree / DERIVATIVES_IN_WHEEL).read_text("utf-8")), release)
    chance = random.Random(seed)
    # These take their formulas from operators of another name.
    derivatives = [each for each in file.derivatives if not each.schema.name.base.startswith("_foreach_")]
    for derivative in chance.choices(derivatives, k=count):
        relatives = operators.relatives_of(operators.find(derivative.schema.name.text))
        native = "".join(dict.fromkeys(each.entry.chunk.text for each in relatives))
        others = [
            other for each in relatives for other in file.written_for(each.schema.name) if other is not derivative
        ]
        yield native, _mutated(derivative.chunk.text, chance) + "".join(each.chunk.text for each in others)


_TYPES = "float Scalar int int[] SymInt[2]? float[] float[]? Scalar[] Scalar[]? str str? str[] int[][] int?[] ScalarType[] bool[2] Tensor Tensor? Tensor[] Tensor?[]".split()  # fmt: skip
_READS = "grad x self result self.sizes() x->sizes() grad.size(-1) self.size(x) self.strides() self.sym_sizes() self.sym_strides() x.sym_strides() result.sym_strides() zeros_like(self) to_args_sizes(result)".split()  # fmt: skip


def _entry(schema, autogen=""):
    return f"- func: {schema}\n  device_check: NoCheck\n  dispatch:\n    CPU: kernel\n" + (
        f"  autogen: {autogen}\n" if autogen else ""
    )


def invented_derivatives(count, seed):
    """Pairs of files, in which a formula reads something of any type and reaches any kind of variant."""
    chance = random.Random(seed)
    for _ in range(count):
        name, type_ = chance.choice(["gain"] * 9 + ["signbit"]), chance.choice(_TYPES)
        schema = f"{name}(Tensor self, {type_} x) -> Tensor"
        inplace = f"{name}_(Tensor(a!) self, {type_} x) -> Tensor(a!)"
        match chance.randrange(7):
            case 0:
                native = _entry(schema) + _entry(inplace, f"{name}.out")
            case 1:
                schema, native = inplace, _entry(inplace, f"{name}, {name}.out")
            case 2:
                schema = f"{name}(Tensor self, Tensor(a!) state, {type_} x) -> Tensor"
                native = _entry(schema, f"{name}_functional, {name}.out")
            case 3:
                schema += "[]"
                native = _entry(schema, f"{name}.out")
            case 4 | 5:
                own, listed = (chance.choice(["Scalar", "Scalar", "Tensor", "int"]) for _ in range(2))
                schema = f"{name}(Tensor self, {own} x) -> Tensor"
                rest = chance.choice([f", {listed} x", f", {own} x", f", {own}[] x", ""])
                base = "_foreach_" + chance.choice([name, name, name, "other", "copy"])
                native = _entry(schema, f"{name}.out")
                native += _entry(f"{base}_(Tensor(a!)[] self{rest}) -> ()", f"{base}, {base}.out")
            case _:
                native = _entry(schema, f"{name}.out")
        read = chance.choice([*_READS, *["x", "grad"] * 5])
        flags = chance.choice(["  output_differentiability: [True]\n", *[""] * 7])
        yield native, f"- name: {schema}\n{flags}  self: f(grad, {read})\n"
