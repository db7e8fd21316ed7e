"""The TorchScript checker against recorded verdicts of the real compiler."""

import ast
import random

import pytest

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.script.program import Program
from shape_lsp.formats.shape_functions.script.reach import reachable_functions
from shape_lsp.text import Document
from tests.shapes.script_cases import COMPILES, MAPPING, REFUSALS, source_of
from tests.support.checking import FOLDER, PYTHON, brief, findings_in, underlined
from tests.support.torch_sources import SHAPES


def refusals_in(text):
    return [
        each
        for each in findings_in(text, name=PYTHON)
        if each.severity == "error" and each.rule.startswith(("script-", "shape-missing-return"))
    ]


def shape_file(text):
    return ShapeFile(Document(FOLDER / PYTHON, text))


@pytest.mark.parametrize("body", COMPILES)
def test_what_compiles_gets_no_error(body):
    assert brief(refusals_in(source_of(body))) == []


@pytest.mark.parametrize(("rule", "body"), REFUSALS)
def test_what_is_refused_gets_one_error_in_its_place(rule, body):
    marked = source_of(body)
    findings = refusals_in(marked.replace("«", "").replace("»", ""))
    place = marked.index("«"), marked.index("»") - 1
    assert [(each.rule, each.location.span) for each in findings] == [(rule, place)], brief(findings)


@pytest.mark.parametrize(
    ("body", "fixed"),
    [
        ("dim //= 1 + dim", "dim = dim // (1 + dim)"),
        ("if opt != None:;;  return [opt]", "if opt is not None:"),
        ("out = [];;out.append(dim)", "out: list[int] = []"),
        ("out = [];;out.append(self)", "out: list[list[int]] = []"),
        ("out = [];;return copy(out)", "out: list[int] = []"),
        ("half = (dim + 1) / 2;;self.append(half)", "half = (dim + 1) // 2"),
        ("for s in self:;;  dim %= s + 1", "dim = dim % (s + 1)"),
        ("return copy([2**dim])", "int(2 ** dim)"),
        ("return cpy(self)", "return copy(self)"),
        ("return [dimm]", "return [dim]"),
    ],
)
def test_a_fix_fixes_the_error(body, fixed):
    text = source_of(body)
    (finding,) = refusals_in(text)
    ((span, replacement),) = finding.fix.edits
    fixed = text[: span.start] + replacement + text[span.end :]
    assert fixed in fixed
    assert refusals_in(fixed) == []


def test_a_helper_must_exist_when_its_mapping_runs():
    text = source_of("return [late()]") + "def late():\n    return 1\n"
    (finding,) = refusals_in(text)
    assert (underlined(finding.location), "below the mapping" in finding.message) == ("late", True)


def test_a_broken_helper_is_reported_once_and_not_in_its_callers():
    body = "def helper(x: int):;;  return x[0];;def rule(self: list[int]):;;  return helper(self) + helper(1)"
    assert brief(refusals_in(source_of(body))) == [("error", "script-type", "x")]


def test_unknown_names_are_trusted_after_a_star_import():
    assert refusals_in("from helpers import *\ndef rule(self: Sizes):\n    return grow(self) + 1\n" + MAPPING) == []


def test_results_follow_a_function_that_moves_and_a_callee_that_changes():
    text = source_of("return [wrap(1) + self]")
    for variant in (text, "# é\n\n" + text, "\ufeff" + text.replace("\n", "\r\n").rstrip()):
        assert brief(refusals_in(variant)) == [("error", "script-type", "wrap(1) + self")]
    assert refusals_in(text.replace("return dim + rank if dim < 0 else dim", "return [dim]")) == []


def test_a_bom_does_not_shift_a_finding_on_the_first_line():
    text = "\ufeffdef rule(größe: Lisp[int]):\n    return [1]\n" + MAPPING
    assert brief(refusals_in(text)) == [("error", "script-undefined-name", "Lisp")]


@pytest.mark.parametrize("expression", ["-" * 20_000 + "1", "1 + " * 20_000 + "1"], ids=["signs", "sum"])
def test_what_is_too_deep_for_python_says_so(expression):
    (finding,) = findings_in(f"x = {expression}\n" + source_of("return [1]"), name=PYTHON)
    assert finding.message == "Python cannot read this file: it is nested too deeply."


def test_the_len_of_an_optional_is_a_warning():
    findings = findings_in(source_of("return [len(bias)]"), name=PYTHON)
    assert ("warning", "script-type", "bias") in brief(findings)


@pytest.mark.parametrize(
    "body",
    [
        "return [" + " + ".join(["dim"] * 900) + "]",
        "return self" + "[:]" * 900,
        "assert " + "0 < (" * 60 + "dim" + ") < 1" * 60,
        "dim //= " + "-" * 900 + "1;;return [dim]",
        "if dim == 0:;;  pass;;" + "elif dim == 1:;;  pass;;" * 400 + "return [1]",
        "x = (dim, dim);;" + "x = (x, x);;" * 300 + "return [1]",
        "x: " + " | ".join(["int"] * 900) + " = 1;;return [1]",
        "def f0():;;  return 1;;"
        + "".join(f"def f{n + 1}():;;  return f{n}();;" for n in range(1500))
        + "def rule():;;  return [f1500()]",
        "def rule():;;  return [1];;if LIMIT:;;  pass;;" + "elif LIMIT:;;  pass;;" * 1500,
        "def rule(self: Tuple[0x" + "f" * 9000 + ", ...]):;;  return [1]",
    ],
    ids=range(10),
)
def test_depth_does_not_crash_it(body):
    assert {each.rule for each in refusals_in(source_of(body))} <= ({"script-unsupported"} if "//=" in body else set())


def test_every_shipped_function_is_followed_to_its_end(torch_213):
    file = shape_file((torch_213 / SHAPES).read_text("utf-8"))
    compiled = Program(file).compiled
    assert set(compiled) == set(reachable_functions(file))
    assert [function.name for function, each in compiled.items() if not each.facts.is_complete] == []
    assert [function.name for function, each in compiled.items() if str(each.facts.result.type) == "unknown"] == []


def test_swapping_expressions_about_never_crashes_it():
    generator = random.Random(4)
    trees = [
        ast.parse(source_of(body.replace("«", "").replace("»", "")))
        for body in COMPILES + [body for _, body in REFUSALS]
    ]
    pool = [node for tree in trees for node in ast.walk(tree.body[-2]) if isinstance(node, ast.expr)]
    for tree in trees:
        spelt = [ast.unparse(node) for node in ast.walk(tree.body[-2]) if isinstance(node, ast.expr)]
        if spelt:
            before, _, after = ast.unparse(tree).rpartition(generator.choice(spelt))
            text = before + ast.unparse(generator.choice(pool)) + after
            assert all(
                0 <= each.location.span.start <= each.location.span.end <= len(text)
                for each in findings_in(text, name=PYTHON)
            )


def test_reach_follows_calls_but_not_local_names():
    text = source_of("fail = 1;;return pair(self, scale=1.0)[fail]")
    assert [function.name for function in reachable_functions(shape_file(text))] == ["copy", "pair", "rule"]


def test_a_helper_is_reached_where_its_result_takes_its_name():
    text = source_of("wrap = wrap(dim);;return [wrap]")
    assert [function.name for function in reachable_functions(shape_file(text))] == ["wrap", "rule"]
    assert ("hint", "shape-unused-function", "wrap") not in brief(findings_in(text, name=PYTHON))
