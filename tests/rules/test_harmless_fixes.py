"""Fixes that once changed a meaning, broke the file, or rewrote what was right."""

import os
import random
import re
import subprocess

import pytest
import yaml

from shape_lsp.ide.actions import rewrite_action
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.fixing import fixed
from shape_lsp.syntax.line_diff import changed_lines, hunks
from shape_lsp.text import Document
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from shape_lsp.workspace.writing import write_atomically
from tests.support.checking import FOLDER, PYTHON, YAML, brief, findings_in, shape_lsp, workspace_of
from tests.support.torch_sources import OPERATORS

BACKEND, DERIVATIVES, MLIR = "xla_native_functions.yaml", "derivatives.yaml", "abstract_interp_lib_gen.py"


def fix(text, unsafe=False, name=YAML, beside=None):
    snapshot = workspace_of({**(beside or {}), name: text}, "2.13").snapshot(FOLDER / name)
    return fixed(snapshot, Checker(), unsafe).text


@pytest.fixture(scope="module")
def real(torch_213):
    """Gives the real entries of some names."""
    text = (torch_213 / OPERATORS).read_text("utf-8")
    return lambda names: "".join(re.findall(rf"^- func: (?:{names})[.(].*\n(?: .*\n)*", text, re.MULTILINE))


def test_a_guess_waits_for_the_safe_fixes(real):
    right = real("var")
    wrong = re.sub(r"(var\.dim\(.*unbiased=)True", r"\1true", right)
    assert wrong != right
    assert fix(wrong, unsafe=True) == right


@pytest.mark.parametrize("edited", ["hardtanh(", "hardtanh_(", "hardtanh.out("])
def test_a_new_argument_is_named_and_carried_over(real, edited):
    right, added = real("hardtanh_?"), "max_val=1, bool strict=False"
    wrong = re.sub(rf"({re.escape(edited)}.*)max_val=1", rf"\1{added}", right)
    [finding] = findings_in(wrong)
    assert "`bool strict=False`" in finding.message
    assert (fix(wrong), fix(wrong, unsafe=True)) == (wrong, right.replace("max_val=1", added))


def test_a_new_argument_is_carried_to_its_own_family_only(real):
    wrong = re.sub(r"(var\.dim\(.*keepdim=False)", r"\1, int n=0", real("var"))
    assert fix(wrong, unsafe=True) == re.sub(r"(var\.out\(.*keepdim=False)", r"\1, int n=0", wrong)


def test_a_whole_family_is_not_changed_for_one_that_looks_like_it(real):
    wrong = re.sub(r"(bernoulli\.p\(.*-> )Tensor", r"\1bool", real("bernoulli_?"))
    assert fix(wrong, unsafe=True).startswith(wrong[: wrong.index("- func: bernoulli_")])


def test_a_name_loses_its_out_suffix_and_keeps_an_overload_that_others_refer_to(real):
    right = real("avg_pool2d_backward")
    wrong = right.replace("func: avg_pool2d_backward.grad_input", "func: avg_pool2d_backward_out.grad_input")
    assert fix(wrong, unsafe=True) == right != wrong


def test_a_new_argument_is_carried_to_the_derivative(real):
    native = re.sub(r"(hardtanh\(.*max_val=1)", r"\1, bool strict=False", real("hardtanh_?"))
    old = "- name: hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor\n  self: grad\n"
    [finding] = findings_in(old, name=DERIVATIVES, beside={YAML: native})
    assert "also takes `bool strict=False`" in finding.message
    assert fix(old, name=DERIVATIVES, beside={YAML: native}) == old.replace("=1)", "=1, bool strict=False)")


@pytest.mark.parametrize("arguments", ["Tensor self,*", "Tensor self, int n=0,*", "Tensor self, int n=0 *"])
def test_a_hidden_star_is_one_error_and_is_not_doubled(arguments):
    text = f"- func: f.out({arguments}, Tensor(a!) out) -> Tensor(a!)\n"
    assert [each.severity for each in findings_in(text)] == ["error"]
    assert fix(text) == re.sub(r"[ ,]\*", ", *", text)


def test_a_missing_star_goes_where_the_other_variants_have_it(real):
    right = real("baddbmm_?")
    wrong = re.sub(r"(baddbmm\.out.*)\*, ", r"\1", right)
    assert wrong != right
    assert fix(wrong) == right


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("f(str approximate=none) -> Tensor", "f(str approximate='none') -> Tensor"),
        ("f(str reduce=mean) -> Tensor", "f(str reduce='mean') -> Tensor"),
        ("f(int a, , int b) -> Tensor", "f(int a, int b) -> Tensor"),
        ("f(int a=0,int b=1) -> Tensor", "f(int a=0, int b=1) -> Tensor"),
        (
            "f.out(*, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values)",
            "f.out(*, Tensor(a!) values, Tensor(b!) indices) -> (Tensor(a!) values, Tensor(b!) indices)",
        ),
    ],
)
def test_a_safe_fix_keeps_the_meaning(before, after):
    assert fix(f"- func: {before}\n") == f"- func: {after}\n"


@pytest.mark.parametrize(
    "schema",
    [
        "lambda_(Tensor self, int n) -> bool",
        "lambda_(Tensor self) -> Tensor",
        "f_(Tensor(a!) self) -> bool",
        "f.out(Tensor self, *, Tensor(a!) out) -> bool",
        "f(str? mode=none) -> Tensor",
    ],
)
def test_a_guess_is_unsafe(schema):
    text = f"- func: {schema}\n"
    assert fix(text) == text != fix(text, unsafe=True)


@pytest.mark.parametrize("argument", ["int n={}", "int n=true", "bool b=nullptr", "int[] n=[0 1]", "int n=1,5"])
def test_a_default_without_a_known_meaning_has_no_fix(argument):
    [finding] = findings_in(f"- func: f({argument}) -> Tensor\n")
    assert finding.fix is None


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("- {func: g(IntArrayRef size) -> Tensor}", {"func": "g(int[] size) -> Tensor"}),
        ("[{func: g(IntArrayRef size) -> Tensor}]", {"func": "g(int[] size) -> Tensor"}),
        ("- {func: g(IntArrayRef\n    size) -> Tensor}", {"func": "g(int[] size) -> Tensor"}),
        ("- func: 'g(str a=none) -> Tensor'", {"func": "g(str a='none') -> Tensor"}),
        ("- func: 'g(str a=''x'',int b=1) -> Tensor'", {"func": "g(str a='x', int b=1) -> Tensor"}),
        ('- func: "g(str a=\\"x\\",int b=1) -> Tensor"', {"func": 'g(str a="x", int b=1) -> Tensor'}),
        ("- func: >-\n    g(IntArrayRef\n    size) -> Tensor", {"func": "g(int[] size) -> Tensor"}),
        (
            "- func: g() -> ()\n  dispatch: {CPU CUDA: k}\n  manual_cpp_binding: True",
            {"func": "g() -> ()", "dispatch": {"CPU, CUDA": "k"}, "manual_cpp_binding": True},
        ),
    ],
)
def test_a_quick_fix_is_valid_in_every_style_of_yaml(text, meant):
    [finding] = findings_in(text + "\n")
    assert yaml.safe_load(finding.location.document.edited(finding.fix.edits).text) == [meant]


def test_a_derivative_in_braces_stays_valid():
    beside = {YAML: "- func: f(Tensor self, int n) -> Tensor\n  dispatch:\n    CPU: k\n  autogen: f.out\n"}
    result = fix("- {name: f(Tensor self) -> Tensor, self: grad}\n", name=DERIVATIVES, beside=beside)
    assert yaml.safe_load(result) == [{"name": "f(Tensor self, int n) -> Tensor", "self": "grad"}]


@pytest.mark.parametrize(
    ("code", "meant"), [("return+a", "return a"), ("return 1 if+a>0 else 2", "return 1 if a>0 else 2")]
)
def test_a_quick_fix_joins_no_words_of_python(code, meant):
    text = f'def f(a: int):\n    {code}\nadd_shape_compute_mapping("mine::f(int a) -> Tensor", f)\n'
    [finding] = [each for each in findings_in(text, name=PYTHON) if each.fix]
    assert finding.location.document.edited(finding.fix.edits).text == text.replace(code, meant)


@pytest.mark.parametrize(
    ("name", "template"),
    [
        (BACKEND, "backend: XLA\ncpp_namespace: a\nsupported:\n  - {}\n"),
        ("functions.yaml", "- op: {}\n  kernels:\n    - kernel_name: a::b\n"),
        (DERIVATIVES, "- name: {}(Tensor self) -> Tensor\n  self: grad\n"),
        (MLIR, "def aten\u3007{}\u3021shape(self: List[int]) -> List[int]:\n    return self\n"),
    ],
)
def test_an_operator_is_rewritten_to_its_new_name_but_not_to_a_similar_one(real, name, template):
    def renamed(operator):
        findings = findings_in(
            template.format(operator), name=name, beside={YAML: real("sqrt|linalg_qr|cholesky_solve")}
        )
        [finding] = [each for each in findings if each.rule.endswith("unknown-operator")]
        return finding.fix and finding.location.document.edited(finding.fix.edits).text

    assert renamed("qr") == template.format("linalg_qr")
    assert renamed("cholesky") is renamed("sqr") is None


def test_a_delegate_is_not_rewritten_to_a_similar_operator(real):
    text = real("sinh") + "- func: sin(Tensor self) -> Tensor\n  structured_delegate: sin.out\n"
    [finding] = findings_in(text)
    assert (finding.rule, finding.fix) == ("unknown-delegate", None)


def test_a_wrong_delegate_does_not_make_another_entry_structured(real):
    right = real("sinh|hardtanh")
    assert fix(right.replace("delegate: sinh.out", "delegate: hardtanh.out"), unsafe=True) == right


def test_a_hint_is_fixed_only_if_it_is_selected(tmp_path):
    text = "- func: f(Tensor self) -> Tensor\n  dispatch:\n    CPU: k\n  autogen: f.out\n"
    (tmp_path / YAML).write_text(text)
    mapping = 'add_shape_compute_mapping("aten::f(Tensor self) -> (Tensor result)", f)\n'
    (tmp_path / PYTHON).write_text(before := "def f(self: list[int]):\n    return list(self)\n" + mapping)
    hints = [each for each in findings_in(before, name=PYTHON, beside={YAML: text}) if each.fix and each.fix.is_safe]
    assert {each.severity for each in hints} == {"hint"}, brief(hints)

    assert "can be fixed" not in shape_lsp("check", "--fix", PYTHON, cwd=tmp_path).stdout
    assert (tmp_path / PYTHON).read_text() == before
    shape_lsp("check", "--fix", "--extend-select", hints[0].rule, PYTHON, cwd=tmp_path)
    assert (tmp_path / PYTHON).read_text() != before


def test_an_error_that_is_not_selected_is_not_made_either():
    workspace = Workspace(Settings(torch_version="2.13", select=frozenset(["invalid-operator-name"])), RULES)
    text = "- func: f(Tensor self) -> Tensor\n- func: f (Tensor self) -> Tensor\n- func: g (int n) -> Tensor\n"
    workspace.open[FOLDER / YAML] = Document(FOLDER / YAML, text)
    assert fixed(workspace.snapshot(FOLDER / YAML), Checker(), False).text == text.replace("g (", "g(")


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="Only root can give a file away.")
def test_the_owner_and_the_group_are_kept(tmp_path):
    path = tmp_path / YAML
    path.write_text("old")
    os.chown(path, 1234, 5678)
    path.chmod(0o640)
    write_atomically(path, b"new")
    status = path.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777, path.read_text()) == (1234, 5678, 0o640, "new")


def test_line_edits_and_patches_give_the_new_text(tmp_path):
    rng = random.Random(1)
    for size, kinds in [(0, 2), (1, 2), (30, 3), (30, 99), (500, 2), (500, 9999)] * 5:
        old = [f"{rng.randrange(kinds)}\n" for _ in range(size)]
        new = [each for line in old for each in rng.choice([[line]] * 20 + [[], ["x\n"], [line, rng.choice(old)]])] + [
            "y\n"
        ]
        before, after = (Document(tmp_path / "f", "".join(lines)) for lines in (old, new))
        assert before.edited(rewrite_action(before, after).change.edits[before]).text == after.text

        before.path.write_text(before.text)
        patch = b"".join([b"--- a/f\n+++ b/f\n", *hunks(*([line.encode() for line in each] for each in (old, new)))])
        subprocess.run(["git", "apply"], input=patch, cwd=tmp_path, check=True)
        assert before.path.read_text() == after.text


def test_only_the_changed_lines_of_a_large_file_are_edited():
    old = [line for index in range(1000) for line in (f"int64_t {index}", "same", "")]
    new = [line.replace("int64_t", "int") for line in old]
    assert [each.old for each in changed_lines(old, new)] == [(at, at + 1) for at in range(0, 3000, 3)]
