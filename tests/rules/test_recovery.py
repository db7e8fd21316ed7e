"""A broken entry neither hides the others nor sets off errors elsewhere."""

import random

import pytest

from shape_lsp.rules.checker import Checker
from shape_lsp.text import Span
from tests.support.checking import FOLDER, YAML, brief, check, dedent, findings_in, workspace_of

FAMILY = dedent("""
    - func: halve(Tensor self, int dim) -> Tensor
      structured_delegate: halve.out

    - func: halve.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
      structured: True
      structured_inherits: TensorIteratorBase
      dispatch:
        CPU: halve_out

    - func: halve_(Tensor(a!) self, int dim) -> Tensor(a!)
      structured_delegate: halve.out
""")
LAST = "\n- func: other(int64_t n) -> Tensor\n"


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("int dim, *", "int64_t dim, *", "legacy-type"),
        ("halve.out(", "halve_out(", "out-suffix"),
        ("halve.out(", "halve.out", "schema-syntax"),
        ("- func: halve(", "- func: (", "invalid-operator-name"),
        ("- func: halve(", "- func: halve (", "invalid-operator-name"),
        ("dim) -> Tensor\n", "dim,) -> Tensor\n", "invalid-argument-name"),
        ("dim, *, ", "dim, ", "out-not-keyword-only"),
        ("structured: True", "structurd: True", "unknown-key"),
        ("structured: True", "structured: 'True'", "wrong-value-type"),
        ("structured: True", "structured True", "yaml-syntax"),
        ("structured: True", "structured: [True", "yaml-syntax"),
        ("- func: halve.out", '- func: "halve.out', "yaml-syntax"),
        ("- func: halve.out", "  func: halve.out", "duplicate-key"),
        ("- func: halve.out", "- fnuc: halve.out", "missing-func"),
        ("- func: halve(", "  func: halve(", "not-a-list"),
        ("    CPU", "  CPU", "unknown-key"),
        ("    CPU", "\tCPU", "yaml-syntax"),
        ("delegate: halve.out", "delegate: halve.otu", "unknown-delegate"),
        ("func: halve(", "func: havle(", "delegate-mismatch"),
        ("func: halve.out(", "func: halve(", "unknown-delegate"),
        ("*, Tensor(a!) out) -> Tensor(a!)", "Tensor out) -> Tensor", "out-not-keyword-only"),
        ("int dim, *", "int dim[1], *", "invalid-argument-name"),
        (
            "  structured: True\n",
            "<<<<<<< a\n  structured: True\n- func: x() -> ()\n=======\n- func: x() -> ()\n>>>>>>> b\n",
            "merge-conflict",
        ),
    ],
)
def test_one_mistake_gives_one_finding(old, new, rule):
    assert [each.rule for each in findings_in(FAMILY.replace(old, new, 1) + LAST)] == [rule, "legacy-type"]


def test_a_broken_overload_does_not_hide_a_mistake_in_another():
    check("""
        - func: f(Tensor self, int64_t n) -> Tensor
                               ^^^^^^^ error legacy-type
        - func: f.n(Tensor self, int n) -> Tensor
        - func: f.many(Tensor[] all, str how, float p) -> Tensor
          dispatch: {CPU: k}
          autogen: f.out
                   ^^^^^ error autogen-mismatch
    """)


@pytest.mark.parametrize(
    "text",
    [
        FAMILY.replace("\n", "\r\n"),
        FAMILY.replace("\n", "\r"),
        FAMILY.rstrip(),
        "\ufeff" + FAMILY,
        f"%YAML 1.1\n---\n{FAMILY}...\n",
        "".join("  " + line for line in FAMILY.splitlines(keepends=True)),
        FAMILY.replace("delegate: halve.out", "delegate: &out halve.out", 1).replace(
            "delegate: halve.out", "delegate: *out"
        ),
        FAMILY + '  category_override: "spans\n- lines"\n',
        '[{func: "f(Tensor self) -> Tensor"}]',
        "[]",
    ],
)
def test_other_spellings_of_valid_yaml_pass(text):
    assert brief(findings_in(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "- func: " + "[" * 200_000,
        "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        "- &a {func: *a, x: *a}\n",
        "- func: f(\ud800) -> ()\n",
        "- func: f(\0) -> ()\n",
        "",
    ],
    ids=["nesting", "alias bomb", "alias cycle", "surrogate", "nul", "empty"],
)
def test_hostile_yaml_gets_an_error(text):
    assert findings_in(text)[0].severity == "error"


def test_after_any_edits_the_findings_equal_a_fresh_check():
    chance = random.Random(2)
    original = FAMILY + LAST + FAMILY.replace("halve", "third")
    workspace, checker, path = workspace_of({YAML: original}, "2.13"), Checker(), FOLDER / YAML
    for step in range(1500):
        document = workspace.open[path]
        start = chance.randint(0, len(document.text))
        span = Span(start, min(start + chance.choice([0, 0, 1, 5, 80]), len(document.text)))
        typed = chance.choice(
            [*"\n \"'-:,()[]!#_x", "", "", "&a ", "*a", "\n- ", "\n...\n", original[start : start + 90]]
        )
        if step % 8 == 0:
            span, typed = Span(0, len(document.text)), original
        workspace.open[path] = edited = document.replaced(span, typed)
        found = checker.findings(workspace.snapshot(path))
        described = [
            [(f.location.span, f.rule, f.message, [place.span for place, _ in f.related]) for f in each]
            for each in (found, findings_in(edited.text))
        ]
        assert described[0] == described[1], edited.text
        assert all(0 <= each.location.span.start <= each.location.span.end <= len(edited.text) for each in found), (
            edited.text
        )
