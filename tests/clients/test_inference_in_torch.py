"""Inferred schemas and calls through `torch.ops`, on generated code, against the real torch."""

import ast
import json
import os
import random
import subprocess

from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.rules.checker import Checker
from shape_lsp.syntax.python import parse_python
from tests.support.checking import FOLDER, YAML, findings_in, underlined, workspace_of
from tests.support.torch_sources import OPERATORS

SEED = int(os.environ.get("SHAPE_LSP_SEED", "17"))
ROUNDS = int(os.environ.get("SHAPE_LSP_ROUNDS", "1000"))

HEAD = """import collections.abc, math, numbers, typing
import torch
from torch import Tensor
from torch.types import Number
from typing import TYPE_CHECKING, Annotated, Any, Dict, Iterable, List, Literal, Optional, Sequence, Tuple, Union
if TYPE_CHECKING:
    from torch import dtype
Shape = List[int]
MaybeTensor = Optional[Tensor]
class Config: pass
"""
GOOD_TYPES = "Tensor Tensor Tensor torch.Tensor int float bool str Number torch.dtype torch.device Shape MaybeTensor"
ODD_TYPES = """Any dtype Config Missing list tuple Tuple List complex bytes None torch.Size torch.SymInt torch.tensor
    torch.nn.Parameter torch.layout numbers.Number Literal[1,2] Annotated[int,0] Dict[str,int] Union[int,float]
    Union[bool,float,int] Union[int] Tuple[()] typing.Text torch.types.Device"""
AROUND = """Optional[{}] Optional[{}] Union[None,{}] {}|None List[{}] list[{}] Sequence[{}] collections.abc.Sequence[{}]
    Iterable[{}] Tuple[{}] tuple[{},...] {!r}"""
DEFAULTS = """None None 0 -3 2.5 1e-5 1e20 True 'cpu' 'a_b' 'a"b' '' torch.float torch.bfloat16 torch.device('cpu') [1] ()
    float('inf') -math.inf 1j torch.strided b'a'"""
ODD_OPTIONS = """device_types='cpu' device_types=['cpu','meta'] device_types='CPU' device_types=('cuda:0',)
    device_types=None tags=torch.Tag.inplace tags=[torch.Tag.out] tags=torch.Tag.out tags=(torch.Tag.pointwise,)
    tags=(torch.Tag.out,torch.Tag.inplace) tags=torch.Tag.inplace"""

_RUN_EACH = """
import json, sys, warnings
import torch
warnings.simplefilter("ignore")
answers = []
for text in json.load(sys.stdin):
    names = {}
    try:
        exec(text, names)
        answers.append([True, eval(sys.argv[1], names)])
    except Exception as error:
        answers.append([False, str(error)[:200]])
print(json.dumps(answers))
"""


def run_each(torch_python, texts, question):
    """For each module, whether it ran, and then the value of an expression or else the error."""
    command = [torch_python, "-c", _RUN_EACH, question]
    run = subprocess.run(command, input=json.dumps(texts), check=True, capture_output=True, text=True)
    return json.loads(run.stdout.splitlines()[-1])


def checked(text):
    snapshot = workspace_of({"ops.py": text}, "2.13").snapshot(FOLDER / "ops.py")
    return snapshot.file(PythonFile), Checker().findings(snapshot)


def annotation(pick):
    text = pick.choice((ODD_TYPES if pick.random() < 0.06 else GOOD_TYPES).split())
    while pick.random() < 0.25:
        around = pick.choice(AROUND.split())
        # Python itself refuses `|` on a string or on None.
        text = text if "|" in around and (text[0] in "'\"" or text == "None") else around.format(text)
    return text


def definition(pick, index):
    names = ["a", "b", pick.choice(["c", "device"])][: pick.choice([0, 1, 1, 2, 2, 3])]
    parameters, has_default = [], False
    for name in names:
        has_default = has_default or pick.random() < 0.15
        annotated = name if pick.random() < 0.01 else f"{name}: {annotation(pick)}"
        parameters.append(annotated + (f" = {pick.choice(DEFAULTS.split())}" if has_default else ""))
    if parameters and pick.random() < 0.2:
        parameters.insert(pick.randrange(len(parameters)), "*")
    elif parameters and pick.random() < 0.03:
        parameters.append(pick.choice(["/", "*rest: int", "**rest: int"]))
    some = [each for each in [*names, "z"] if pick.random() < (0.05 if each == "z" else 0.5)]
    mutated = pick.choice([*[()] * 8, *[some] * 5, tuple(some), "unknown", pick.choice([None, "a", ""])])
    results = [*["Tensor"] * 4, "None", "Tuple[Tensor, Tensor]", annotation(pick), f"tuple[Tensor, {annotation(pick)}]"]
    result = "" if pick.random() < 0.01 else f" -> {pick.choice(results)}"
    function = "triton_op" if pick.random() < 0.1 else "custom_op"
    option = f", {pick.choice(ODD_OPTIONS.split())}" if function == "custom_op" and pick.random() < 0.2 else ""
    if function == "custom_op" and pick.random() < 0.08:
        written = ["(Tensor a) -> Tensor", "(Tensor(x!) a) -> Tensor(x!)", "(int a, *, Tensor(x!) b) -> Tensor(x!)"]
        option += f", schema={pick.choice([*written, '(Tensor(x!) a, Tensor(y!) b) -> ()', '(int a) -> Tensor'])!r}"
    future = "from __future__ import annotations\n" * (pick.random() < 0.2)
    return (
        f"{future}{HEAD}@torch.library.{function}('ns{index}::op', mutates_args={mutated!r}{option})\n"
        f"def op({', '.join(parameters)}){result}: ...\n"
    )


def test_a_definition_has_the_schema_and_the_verdict_of_torch(torch_python):
    pick = random.Random(SEED)
    texts = [definition(pick, index) for index in range(ROUNDS)]
    answers = run_each(torch_python, texts, "op._schema")
    differences = []
    for text, (is_taken, answer) in zip(texts, answers, strict=True):
        file, findings = checked(text)
        errors = [each.message for each in findings if each.severity == "error"]
        schema = file.declarations[0].schema.text.removeprefix("op")
        if is_taken == bool(errors) or (is_taken and schema != answer):
            differences.append(f"{text.replace(HEAD, '')}torch: {answer}\nours: {errors or schema}")
    assert not differences, "\n\n".join(differences)
    assert ROUNDS / 4 < sum(is_taken for is_taken, _ in answers) < ROUNDS * 3 / 4


#: Each type, with a value that it takes.
ARGUMENTS = {
    **{"Tensor": "x", "Tensor?": "None", "Tensor[]": "[x]", "Tensor?[]": "[None, x]", "Scalar": "2.5", "str": "'cpu'"},
    **{"int": "1", "SymInt": "1", "int?": "None", "float": "2", "bool": "True", "Device": "'cpu'", "Layout": "0"},
    **{"int[]": "[1]", "int[2]": "1", "SymInt[]": "(1, 2)", "SymInt[2]": "[1, 1]", "float[]?": "[2.5]"},
    **{"bool[]": "[True]", "ScalarType": "torch.half", "str[]": "['a']", "int[][]": "[[1]]"},
}
VALUES = "x None 1 -1 True 2.5 1j 'cpu' [] [1] (2.5,) [x] [None] ['cpu'] [[1]] {} torch.half x.shape x.dtype".split()


def schema_and_call(pick):
    types = pick.choices(list(ARGUMENTS), k=pick.randrange(4))
    parameters = [f"{type_} {name}" for type_, name in zip(types, ["self", "b", "c"], strict=False)]
    values = [pick.choice(VALUES) if pick.random() < 0.2 else ARGUMENTS[each] for each in types]
    if pick.random() < 0.4:
        parameters.append("int d=1")
        values += ["2"] * pick.randrange(2)
    if pick.random() < 0.1:
        values = values[:-1] if pick.random() < 0.5 else [*values, "1"]
    by_position = pick.randint(0, len(values))
    names = [*["self", "b", "c"][: len(types)], "d", "e"]
    keywords = {
        pick.choice(["input", "self", "b"]) if pick.random() < 0.05 else name: value
        for name, value in [*zip(names, values, strict=False)][by_position:]
    }
    if parameters and pick.random() < 0.2:
        parameters.insert(pick.randrange(len(parameters)), "*")
    return ", ".join(parameters), ", ".join([*values[:by_position], *map("=".join, keywords.items())])


def calling(pick, index):
    overloads = {name: schema_and_call(pick) for name in pick.choice([[""], [""], [".one"], ["", ".one"]])}
    count = pick.choice([0, 2, 3])
    lines = ["import torch", f"lib = torch.library.Library('ns{index}', 'DEF')"]
    for name, (parameters, _) in overloads.items():
        lines.append(f"lib.define('op{name}({parameters}) -> ({', '.join(['int'] * count)})')")
        lines.append(f"lib.impl('op{name}', lambda *a, **k: {(1,) * count or None}, 'CompositeExplicitAutograd')")
    target = pick.choice([*["r"] * 8, "r, s", "r, s, t", "r, s, t, *u"])
    callee = f"torch.ops.ns{index}.op{pick.choice([*[''] * 6, '.default', '.one'])}"
    lines += ["def run(x: torch.Tensor):", f"    {target} = {callee}({pick.choice([*overloads.values()])[1]})"]
    return "\n".join(lines) + "\n"


def test_a_call_is_reported_only_if_it_fails_in_torch(torch_python):
    pick = random.Random(SEED)
    texts = [calling(pick, index) for index in range(ROUNDS // 2)]
    answers = run_each(torch_python, [f"{each}run(torch.tensor(0))" for each in texts], "None")
    rules = ("call-arguments", "call-results", "unknown-operator")
    false, missed = [], []
    for text, (works, error) in zip(texts, answers, strict=True):
        messages = [each.message for each in checked(text)[1] if each.rule in rules]
        if works == bool(messages):
            (false if works else missed).append((text, error, messages))
    assert false == []
    # Whether a tensor passes for a number or a list depends on its shape.
    assert len(missed) < 0.05 * sum(not works for works, _ in answers), missed


def test_every_aten_overload_of_torch_can_be_called(torch_python, torch_213):
    question = """[
        (each.name[6:], each.overload_name, [f"{one.name}=x" if one.kwarg_only else "x" for one in each.arguments])
        for each in torch._C._jit_get_all_schemas() if each.name.startswith("aten::")
    ]"""
    ((_, overloads),) = run_each(torch_python, ["import torch"], question)
    calls = [
        f"torch.ops.aten.{name}{member}({', '.join(arguments)})"
        for name, overload, arguments in overloads
        for member in ("", f".{overload or 'default'}")
    ]
    calls = [each for each in calls if isinstance(parse_python(each), ast.Module)]  # `from` is no name in Python.
    text = "\n".join(["import torch", *calls, "torch.ops.aten.tril(x, wrong=1)"])
    findings = findings_in(text, name="model.py", beside={YAML: (torch_213 / OPERATORS).read_text("utf-8")})
    assert [underlined(each.location) for each in findings] == ["wrong"], [each.message for each in findings]
