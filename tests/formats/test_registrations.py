"""`register_meta` and `register_decomposition`: their check, and how a rename follows them."""

import pytest

from shape_lsp.ide.refactoring.editing import applied
from shape_lsp.ide.refactoring.rename import rename
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.documentation import documentation_of
from tests.support.checking import FOLDER, brief, cursor_in, shape_lsp, workspace_of, write_files

RULE = "registration-unknown-operator"
YAML, META = "aten/src/ATen/native/native_functions.yaml", "torch/_meta_registrations.py"
OPERATORS = """\
- func: halve(Tensor self) -> Tensor
- func: gain.Tensor(Tensor self, Tensor by) -> Tensor
- func: gain.Scalar(Tensor self, Scalar by) -> Tensor
- func: sin(Tensor self) -> Tensor
- func: _foreach_halve(Tensor[] self) -> Tensor[]
- func: _foreach_gain.List(Tensor[] self, Tensor[] by) -> Tensor[]
- func: _foreach_gain.ScalarList(Tensor[] self, Scalar[] by) -> Tensor[]
"""
FUNCTION = "\ndef meta(self):\n    return self\n"


def findings(text, name=META, **more):
    return Checker().findings(workspace_of({YAML: OPERATORS, name: text, **more}).snapshot(FOLDER / name))


def test_the_documented_examples():
    examples = documentation_of(RULES[RULE]).examples
    assert brief(findings(examples["Bad"])) == [("error", RULE, "Tensor")]
    assert findings(examples["Good"]) == []


@pytest.mark.parametrize(
    ("decorator", "marked", "advice"),
    [
        ("@register_meta(aten.havle)", "aten.havle", "`halve`"),
        ("@register_meta([aten.halve,  # é\r\n  aten.gain.Scaler])", "Scaler", "`Scalar`"),
        ("@register_decomposition(torch.ops.aten.gain.default)", "default", "`Tensor`"),
        ("@register_decomposition(aten_op=(aten.halve.int,))", "int", "`default`"),
    ],
)
def test_an_unknown_name_is_an_error_with_a_suggestion(decorator, marked, advice):
    found = findings(decorator + FUNCTION)
    assert brief(found) == [("error", RULE, marked)]
    assert advice in found[0].message


def test_it_is_a_warning_in_a_module_that_import_torch_does_not_run():
    found = findings("@register_decomposition(aten.gone)" + FUNCTION, "torch/_inductor/decomposition.py")
    assert brief(found) == [("warning", RULE, "aten.gone")]


@pytest.mark.parametrize(
    "text",
    [
        "@register_meta([aten.sin.int, aten.sin.Scalar, aten.sym_size.default, aten.device])",
        "@register_meta([prims.gone, torch.ops.mine.gone.default, mine.aten.gone])",
        "@register_meta(getattr(aten, 'gone'))",
        "@register_meta([aten.gone] if hasattr(aten, 'gone') else [])",
        "if hasattr(aten, 'gone'):\n    @register_meta(aten.gone)\n    def gone(): ...",
        "try:\n    @register_meta(aten.gone)\n    def gone(): ...\nexcept AttributeError: ...",
        "'''\n@register_meta(aten.gone)\n'''\n# @register_meta(aten.gone)",
        "aten = mine.operators\n@register_meta(aten.gone)",
        "library.define('gone(Tensor x) -> Tensor')\n@register_meta(aten.gone)",
    ],
)
def test_what_may_exist_or_never_run_is_silent(text):
    assert findings(text + FUNCTION) == []


def test_a_checkout_may_give_the_jit_another_operator():
    jit = {"torch/csrc/jit/runtime/register_prim_ops.cpp": 'Operator("aten::fresh.int(int a) -> int")'}
    assert findings("@register_meta([aten.fresh, aten.fresh.int])" + FUNCTION, **jit) == []


def test_the_wheel_has_no_finding(torch_213):
    run = shape_lsp("check", META, "torch/_decomp/decompositions.py", "torch/_refs/__init__.py", cwd=torch_213)
    assert (run.returncode, RULE in run.stdout) == (0, False)


def test_without_operators_the_file_does_not_pass_for_checked():
    snapshot = workspace_of({META: "@register_meta(aten.gone)" + FUNCTION}).snapshot(FOLDER / META)
    assert brief(Checker().findings(snapshot)) == [("hint", "operators-not-found", "aten.gone")]


@pytest.mark.parametrize("arguments", [["."], ["--with-related", YAML]])
def test_a_search_reaches_the_registrations_and_no_other_python(tmp_path, arguments):
    reached = [META, "torch/_decomp/decompositions.py", "torch/_refs/__init__.py", "torch/_refs/linalg/__init__.py"]
    files = dict.fromkeys([*reached, "torch/nn/__init__.py"], "@register_decomposition(aten.gone)" + FUNCTION)
    write_files(tmp_path, {YAML: OPERATORS, "torch/_refs/nn/__init__.py": "pass\n", **files})
    run = shape_lsp("check", "--output-format", "concise", *arguments, cwd=tmp_path)
    assert sorted(line.partition(":")[0] for line in run.stdout.splitlines() if RULE in line) == sorted(reached)
    assert run.stderr == ""


def renamed(cursor, new_name, argument="aten.sin"):
    operators = OPERATORS.replace(cursor.replace("$0", ""), cursor, 1)
    change = rename(*cursor_in({YAML: operators, META: f"@register_meta({argument})" + FUNCTION}), new_name)
    return {document.path.name: applied(document.text, edits) for document, edits in change.edits.items()}, change


@pytest.mark.parametrize(
    ("cursor", "new_name", "before", "after"),
    [
        ("ha$0lve", "half", "aten.halve", "aten.half"),
        ("ha$0lve", "half", "[aten.halve.default, aten.sin]", "[aten.half.default, aten.sin]"),
        ("ha$0lve", "half", "aten._foreach_halve", "aten._foreach_half"),
        ("gain.Ten$0sor", "Other", "[aten.gain.Tensor, aten.gain]", "[aten.gain.Other, aten.gain]"),
        # The other overload keeps the bare name, and its function.
        ("ga$0in.Tensor", "boost", "aten.gain", "[aten.boost, aten.gain]"),
        ("ga$0in.Tensor", "boost", "[aten.sin, torch.ops.aten.gain]", "[aten.sin, torch.ops.aten.boost, torch.ops.aten.gain]"),
        # The function must not come to serve the overload that had the new name before.
        ("ga$0in.Tensor", "sin", "aten.gain", "[aten.sin.Tensor, aten.gain]"),
    ],
)  # fmt: skip
def test_a_rename_follows_decorators(cursor, new_name, before, after):
    texts, change = renamed(cursor, new_name, before)
    assert texts["_meta_registrations.py"].startswith(f"@register_meta({after})\n")
    assert "Meta functions: `meta` (_meta_registrations.py:2)" in change.notice


def test_only_the_foreach_twins_of_the_renamed_overloads_follow():
    texts, change = renamed("ga$0in.Scalar", "boost")
    assert texts["native_functions.yaml"] == OPERATORS.replace("gain.Scalar", "boost.Scalar")
    assert "`_foreach_gain.List`" in change.notice
