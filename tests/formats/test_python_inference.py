"""Schemas that are inferred from annotations. tests/clients/test_inference_in_torch.py has the verdicts of torch."""

import pytest

from shape_lsp.formats.python_operators.file import PythonFile
from tests.support.checking import FOLDER, findings_in, underlined, workspace_of
from tests.support.python_operators import IMPORTS

FUTURE = "from __future__ import annotations\n"
RULES = (
    *("unsupported-annotation", "unsupported-parameter", "invalid-default", "invalid-mutates-args", "tag-mismatch"),
    *("unknown-tag", "unknown-dispatch-key", "reserved-argument-name"),
)


def op(parameters="x: Tensor", result="Tensor", options="mutates_args=()", before="", function="custom_op"):
    decorator = f'@torch.library.{function}("mylib::op", {options})'
    return f"{IMPORTS}{before}\n{decorator}\ndef op({parameters}){result and ' -> ' + result}: ...\n"


def found(text, **options):
    return [each for each in findings_in(text, name="ops.py", **options) if each.rule in RULES]


def told(text, **options):
    return [f"{each.severity} {each.rule} {underlined(each.location)}" for each in found(text, **options)]


def schema_of(text):
    (declaration,) = workspace_of({"ops.py": text}).snapshot(FOLDER / "ops.py").file(PythonFile).declarations
    return declaration.schema.after_name if declaration.is_readable else None


@pytest.mark.parametrize(
    ("text", "schema"),
    [
        (
            op("x: Tensor, n: Shape = None", before="Shape = Optional[List[int]]"),
            "(Tensor x, SymInt[]? n=None) -> Tensor",
        ),
        (FUTURE + op("xs: list[Tensor | None]", "None", "mutates_args='unknown'"), "(Tensor(a0!)?[] xs) -> ()"),
        (op("*, t: torch.dtype = torch.half", "Tuple[int]"), "(*, ScalarType t=float16) -> ((SymInt))"),
        (op(options="mutates_args=['x'], tags=torch.Tag.inplace"), "(Tensor(a0!) x) -> Tensor(a0!)"),
        (op("x: Tensor, key: Key", before="from other import Key"), "(Tensor x, Any key) -> Tensor"),
        (
            op("x: Tensor, mode: Mode", before="import enum\nclass Mode(enum.Enum): ..."),
            "(Tensor x, Any mode) -> Tensor",
        ),
        (op("x: Tensor, n: int = N", before="from other import N"), None),
        (op(result="Pair", before="from other import Pair"), None),
        (op(options="mutates_args=NAMES", before="from other import NAMES"), None),
    ],
)
def test_the_inferred_schema(text, schema):
    assert schema_of(text) == schema
    assert told(text) == []


ANNOTATION, PARAMETER, MUTATES = (
    f"error {each}" for each in ("unsupported-annotation", "unsupported-parameter", "invalid-mutates-args")
)
WRITES = "mutates_args=('x',)"
#: A module, its one finding, and the change that the fix makes.
MISTAKES = [
    (op("s: Tuple[int, int]"), f"{ANNOTATION} Tuple[int, int]", ("Tuple[int, int]", "List[int]")),
    (op("s: torch.Size | None"), f"{ANNOTATION} torch.Size | None", ("torch.Size | None", "Optional[List[int]]")),
    (op("w: torch.nn.Parameter"), f"{ANNOTATION} torch.nn.Parameter", ("torch.nn.Parameter", "Tensor")),
    (op("a: int | float"), f"{ANNOTATION} int | float", ("int | float", "torch.types.Number")),
    (op("m: L['a']", before="from typing import Literal as L"), f"{ANNOTATION} L['a']", ("L['a']", "str")),
    (op("x: Optional['Tensor']"), f"{ANNOTATION} Optional['Tensor']", ("'Tensor'", "Tensor")),
    (FUTURE + op("x: 'Tensor'"), f"{ANNOTATION} 'Tensor'", ("'Tensor'", "Tensor")),
    (op("x: Optional[List[Tensor]]"), f"{ANNOTATION} Optional[List[Tensor]]", None),
    (op("a: 'N', b: 'N'", before="import typing\nif typing.TYPE_CHECKING:\n    N = int"), f"{ANNOTATION} 'N'", None),
    (op("a: 'N'") + "N = int\n", f"{ANNOTATION} 'N'", None),
    (op("a: T", before="T = 'T'"), f"{ANNOTATION} T", None),
    (op("a: T", before="T = int\n" + "T = list[T]\n" * 150), f"{ANNOTATION} T", None),
    (op("c: Config", before="class Config: ..."), f"{ANNOTATION} Config", None),
    (op("x: Tensor, n=3"), f"{ANNOTATION} n", ("n=3", "n: int=3")),
    (op(result=""), f"{ANNOTATION} op", None),
    (op(result="(Tensor, int)"), f"{ANNOTATION} (Tensor, int)", ("(Tensor, int)", "Tuple[Tensor, int]")),
    (op(result="Tuple[Tensor, ...]"), f"{ANNOTATION} Tuple[Tensor, ...]", ("Tuple[Tensor, ...]", "List[Tensor]")),
    (op(result="Optional[Tensor]"), f"{ANNOTATION} Optional[Tensor]", None),
    (op("x: Tensor, /, n: int"), f"{PARAMETER} /", (", /", "")),
    (op("x: Tensor,  # a / b\n /"), f"{PARAMETER} /", None),
    (op("x: Tensor, **more"), f"{PARAMETER} more", None),
    (op("*, x: Tensor"), f"{PARAMETER} x", None),
    (op(", ".join(f"a{index}: int" for index in range(65))), f"{PARAMETER} a64", None),
    (op("on: torch.device", options="mutates_args=(), device_types='cpu'"), f"{PARAMETER} on", None),
    (op("größe: int"), "error reserved-argument-name größe", None),
    (op("s: List[int] = [1]"), "error invalid-default [1]", None),
    (op("s: List[int] = None"), "error invalid-default None", None),
    (op("a: float = -float('inf')"), "error invalid-default -float('inf')", None),
    (op(options="mutates_args=('x')"), f"{MUTATES} 'x'", ("('x')", "('x',)")),
    (op(options="mutates_args='x'"), f"{MUTATES} 'x'", ("'x'", "('x',)")),
    (op(options="mutates_args=None"), f"{MUTATES} None", ("=None", "=()")),
    (op("out: Tensor", options="mutates_args=['outs']"), f"{MUTATES} outs", ("outs", "out")),
    (op("x: int", options=WRITES), f"{MUTATES} x", None),
    (op(options="mutates_args='unknown'", function="triton_op"), f"{MUTATES} 'unknown'", None),
    (op(options="mutates_args=[], schema='(Tensor! x) -> ()'"), f"{MUTATES} []", ("[]", '("x",)')),
    (op(result="None", options=f"{WRITES}, tags=torch.Tag.inplace"), "error tag-mismatch None", None),
    (op(options=f"{WRITES}, tags=[torch.Tag.out]"), "error tag-mismatch x", None),
    (
        IMPORTS + "torch.library.define('a::b', '(Tensor(a!) x) -> int', tags=torch.Tag.inplace)",
        "error tag-mismatch int",
        None,
    ),
    (op(options="mutates_args=(), device_types='cuda:0'"), "error unknown-dispatch-key cuda:0", (":0", "")),
    (op(options="mutates_args=(), tags=[torch.Tag.pointwize]"), "error unknown-tag pointwize", ("wize", "wise")),
    (op(options="mutates_args=(), device_types=['CPU']"), "error unknown-dispatch-key CPU", ("CPU", "cpu")),
]


@pytest.mark.parametrize(("text", "finding", "change"), MISTAKES, ids=[each[1][6:50] for each in MISTAKES])
def test_a_mistake_gives_one_finding(text, finding, change):
    assert told(text) == [finding]
    (fix,) = (each.fix for each in found(text))
    fixed = fix and found(text)[0].location.document.edited(fix.edits).text
    assert fixed == (change and text.replace(*change))
    assert not fixed or told(fixed) == []


@pytest.mark.parametrize(
    ("text", "last_refusing", "first_taking"),
    [
        (op("s: list[int]"), "2.6", "2.7"),
        (FUTURE + op(), "2.4", "2.5"),
        (FUTURE + op(result="Tuple[Tensor, Tensor]"), "2.6", "2.7"),
        (op("mode: str = 'sum'"), "2.4", "2.5"),
        (op(options="mutates_args='unknown'"), "2.4", "2.5"),
        (op("mode: Mode", before="import enum\nclass Mode(enum.Enum): ..."), "2.9", "2.10"),
        (op(options=f"{WRITES}, tags=torch.Tag.inplace"), "2.12", "2.13"),
        (op("x", options="mutates_args=(), schema='(Tensor x) -> Tensor'", function="triton_op"), "2.13", "2.14"),
    ],
)
def test_the_release_decides(text, last_refusing, first_taking):
    assert [each.severity for each in found(text, release=last_refusing)] == ["error"]
    assert told(text, release=first_taking) == []


@pytest.mark.parametrize(
    "text",
    [
        op("x").replace("def op", "@other.adapt\ndef op"),
        op("x", options="mutates_args=(), schema='(Tensor x) -> Tensor'"),
        op("c: Config", before="class Config: ...\ntorch._library.opaque_object.register_opaque_type(Config)"),
        op("a: 'N'", before="from other import *"),
        op("*, x: Tensor", options="mutates_args=(), tags=TAGS", before="from other import TAGS"),
        op(options="mutates_args=(), device_types='npu'"),
        op("a: T", before="T = int\n" + "T = Tuple[T, T] if 0 else T | T\n" * 40),
        IMPORTS
        + "def f(x): ...\ntry:\n    torch.library.custom_op('a::b', f, mutates_args=())\nexcept ValueError: ...",
    ],
)
def test_what_the_source_does_not_prove_is_silent(text):
    assert told(text) == []


def test_a_project_that_extends_the_table_gets_a_warning():
    beside = {"patch.py": "SUPPORTED_PARAM_TYPES[complex] = 'complex'"}
    assert told(op("z: complex"), beside=beside) == ["warning unsupported-annotation complex"]


def test_a_function_of_another_file_is_reported_where_a_wrapper_is_given_it():
    beside = {
        "kernels.py": IMPORTS + "def pad(x: Tensor, by: Tuple[int, int]) -> Tensor: ...\n",
        "wrapper.py": IMPORTS
        + "lib = torch.library.Library('mylib', 'FRAGMENT')\n"
        + "def register(name, f):\n    lib.define(name + torch.library.infer_schema(f, mutates_args=()))\n",
    }
    (finding,) = found("import kernels\nfrom wrapper import register\nregister('pad', kernels.pad)\n", beside=beside)
    assert (underlined(finding.location), finding.fix) == ("kernels.pad", None)
    assert [underlined(place) for place, _ in finding.related] == ["Tuple[int, int]"]
