"""Rename, and "Update the rest of this operator"."""

import random
import re
import shutil
from functools import partial

import pytest

from shape_lsp.ide.completion import completions
from shape_lsp.ide.hover import hover
from shape_lsp.ide.navigation import definitions
from shape_lsp.ide.refactoring.editing import applied
from shape_lsp.ide.refactoring.propagate import update_the_rest
from shape_lsp.ide.refactoring.rename import prepare_rename, rename
from shape_lsp.ide.references import references
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.formats.project import FILES, edited
from tests.formats.support import BACKEND, DERIVATIVES, DERIVATIVES_IN_WHEEL, EXECUTORCH, changed, verdicts
from tests.support.checking import FOLDER, PYTHON, YAML, brief, cursor_in, workspace_of, write_files
from tests.support.torch_sources import OPERATORS, SHAPES, torchgen_verdicts


def findings_in_all(files):
    workspace = workspace_of(files)
    findings = [each for name in files for each in Checker().findings(workspace.snapshot(FOLDER / name))]
    # One mapping says `int` for `SymInt` on purpose.
    return [each for each in brief(findings) if each != ("hint", "mapping-drift", "int")]


def renamed(name, cursor, new_name):
    files = edited(name, cursor)
    result = changed(files, rename(*cursor_in(files), new_name))
    assert findings_in_all(result) == []
    return result


def updated(old, new):
    files = edited(YAML, old, new)
    result = changed(files, update_the_rest(*cursor_in(files)))
    assert findings_in_all(result) == []
    return result


def replaced(pattern, replacement):
    return {name: re.sub(pattern, replacement, text) for name, text in FILES.items()}


@pytest.mark.parametrize(
    ("name", "cursor"),
    [
        (YAML, "g$0ain_.Tensor"),
        (YAML, "delegate: g$0ain.out"),
        (DERIVATIVES, "g$0ain.Tensor"),
        (BACKEND, "g$0ain.Tensor"),
        (EXECUTORCH, "g$0ain.out"),
        (PYTHON, "g$0ain.Tensor"),
    ],
)
def test_an_operator_is_renamed_with_its_family_from_any_file(name, cursor):
    assert renamed(name, cursor, "boost") == replaced(r"gain(?=_?\.(Tensor|out))", "boost")


def test_the_user_is_told_what_is_left():
    notice = rename(*cursor_in(edited(YAML, "g$0ain.Tensor")), "boost").notice
    assert "C++ is not touched" in notice
    assert "`gain.Scalar`" in notice


@pytest.mark.parametrize("new_name", ["piece", "piece_copy"])
def test_a_view_and_its_twin_are_renamed_together(new_name):
    assert renamed(YAML, "pa$0rt_copy.out", new_name) == replaced(r"part(?=(_copy)?[(.\]])|(?<=- )part", "piece")


def test_an_overload_is_renamed_with_the_variant_that_is_generated_from_it():
    assert renamed(YAML, "gain.Sc$0alar(", "Number") == replaced(r"gain\.Scalar", "gain.Number")


def test_an_argument_is_renamed_in_keys_and_formulas_but_not_in_other_overloads():
    assert renamed(DERIVATIVES, "self, ot$0her:", "factor") == replaced(r"(?<!Scalar )other", "factor")


def test_members_comments_and_cpp_fields_keep_the_old_name():
    result = renamed(YAML, "int d$0im=0", "axis")
    assert "/*dim=*/axis, self.dim(), at::dim(other)" in result[DERIVATIVES]
    assert "- axis -> int dim" in result[YAML]
    assert "['axis']" in result[YAML]


def test_a_line_comment_neither_changes_nor_hides_the_formula_below_it():
    formula = "|\n    // The start isn't checked.\n    part_backward(grad, start, 'a')"
    files = edited(DERIVATIVES, "part_backward(grad, start)", formula)
    files[YAML] = files[YAML].replace("start", "st$0art", 1)
    result = changed(files, rename(*cursor_in(files), "first"))
    assert formula.replace("grad, start", "grad, first") in result[DERIVATIVES]


def test_a_result_is_renamed_with_its_out_argument_and_gradient():
    assert renamed(YAML, "Tensor val$0ues", "heights") == replaced(r"(?<!\.)values", "heights")


@pytest.mark.parametrize(
    ("cursor", "span"),
    [("ga$0in_.Tensor", "gain"), ("gain_.Ten$0sor", "Tensor"), ("int d$0im", "dim"), ("in$0t dim", None), ("gain.Scalar_o$0ut", None)],
)  # fmt: skip
def test_what_can_be_renamed(cursor, span):
    snapshot, offset = cursor_in(edited(YAML, cursor))
    found = prepare_rename(snapshot, offset)
    assert (found and found.of(snapshot.document.text)) == span


@pytest.mark.parametrize(
    ("cursor", "new_name", "reason"),
    [
        ("pe$0aks(", "part", "already exists"),
        ("gain.Sc$0alar(", "Tensor", "already exists"),
        ("pe$0aks(", "two words", "not a name"),
        ("pe$0aks(", "peaks_", "ends like an in-place"),
        ("pe$0aks(", "peaks_out", "would refuse"),
        ("pe$0aks(", "null", "YAML would not read"),
        ("Tensor ot$0her", "on", "YAML would not read"),
        ("int d$0im", "other", "already has"),
        ("int d$0im", "out", "already has"),
        ("int d$0im", "grad", "another meaning"),
        ("int d$0im", "gain_backward", "another meaning"),
        ("int d$0im", "lambda", "keyword"),
        ("int d$0im", "template", "keyword"),
        ("Tensor se$0lf", "input", "would refuse"),
        ("struct$0ured: True", "x", "Put the cursor"),
    ],
)
def test_a_clash_or_a_bad_name_is_refused(cursor, new_name, reason):
    with pytest.raises(UserError, match=reason):
        rename(*cursor_in(edited(YAML, cursor)), new_name)


def test_a_formula_that_an_anchor_shares_is_not_edited():
    shared = {DERIVATIVES: FILES[DERIVATIVES].replace("self: part_backward", "self: &shared part_backward")}
    with pytest.raises(UserError, match="anchor"):
        rename(*cursor_in(edited(YAML, "SymInt st$0art") | shared), "first")
    files = edited(YAML, "SymInt start", "SymInt first$0") | shared
    result = changed(files, update_the_rest(*cursor_in(files)))
    assert result[DERIVATIVES] == shared[DERIVATIVES].replace("SymInt start", "SymInt first")


def test_a_file_that_cannot_be_read_stops_the_rename():
    files = edited(YAML, "g$0ain.Tensor") | {BACKEND: FILES[BACKEND] + "autograd: ["}
    with pytest.raises(UserError, match=f"{BACKEND} has a syntax error"):
        rename(*cursor_in(files), "boost")


def test_a_generated_file_is_left_alone():
    files = edited(YAML, "g$0ain.Tensor") | {BACKEND: "# @" + "generated by a script\n" + FILES[BACKEND]}
    change = rename(*cursor_in(files), "boost")
    assert changed(files, change)[BACKEND] == files[BACKEND]
    assert f"{BACKEND} is generated" in change.notice


def test_an_installed_torch_is_not_edited(tmp_path):
    write_files(tmp_path, {f"site-packages/{OPERATORS}": FILES[YAML], BACKEND: FILES[BACKEND]})
    snapshot = Workspace(Settings(root=tmp_path / "site-packages"), RULES).snapshot(tmp_path / BACKEND)
    with pytest.raises(UserError, match="installed package"):
        rename(snapshot, FILES[BACKEND].index("gain"), "boost")


def test_bom_and_crlf_are_kept():
    files = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in FILES.items()}
    snapshot = workspace_of(files).snapshot(FOLDER / YAML)
    change = rename(snapshot, files[YAML].index("gain"), "boost")
    assert len(change.edits) == len(files)
    for document, edits in change.edits.items():
        assert applied(document.text, edits) == re.sub(r"gain(?=_?\.(Tensor|out))", "boost", document.text)


@pytest.mark.parametrize("variant", ["gain.Tensor(Tensor self", "gain_.Tensor(Tensor(a!) self", "gain.out(Tensor self"])
@pytest.mark.parametrize("arguments", ['int dim=0, str mode="a"', "int dim=1", "float scale, int dim=0"])
def test_a_change_is_carried_from_any_variant(variant, arguments):
    result = updated(f"{variant}, Tensor other, int dim=0", f"{variant}, Tensor other, $0{arguments}")
    expected = replaced("Tensor other, int dim=0", f"Tensor other, {arguments}")
    assert result == expected | {PYTHON: expected[PYTHON].replace('="a"', "='a'")}


@pytest.mark.parametrize("argument", ["int dim=1", "int dim"])
def test_a_default_is_carried_from_an_operator_without_variant_or_derivative(argument):
    result = updated("Scalar other, int dim=0", f"Scalar other, {argument}$0")
    assert result == replaced("Scalar other, int dim=0", f"Scalar other, {argument}")


def test_a_default_that_a_mapping_spells_differently_is_no_change():
    files = {
        YAML: '- func: f$0(Tensor self, str how="a", int[2] k=[1,2]) -> Tensor\n',
        PYTHON: """add_shape_compute_mapping("aten::f(Tensor self, str how='a', int[2] k=[1, 2]) -> Tensor", same)\n""",
    }
    assert update_the_rest(*cursor_in(files)) is None


def test_the_title_names_a_generated_file_that_is_left_behind():
    files = edited(YAML, "int dim=0", "int dim=1$0")
    assert update_the_rest(*cursor_in(files)).title == "Update the rest of this operator"
    files[DERIVATIVES] = "# @" + "generated by a script\n" + FILES[DERIVATIVES]
    change = update_the_rest(*cursor_in(files))
    assert changed(files, change)[DERIVATIVES] == files[DERIVATIVES]
    assert f"{DERIVATIVES} is generated" in change.title


def test_a_keyword_goes_before_the_out_arguments():
    result = updated("int dim=0) -> Tensor\n", "int dim=0, *, bool exact=False$0) -> Tensor\n")
    assert "gain.out(Tensor self, Tensor other, int dim=0, *, bool exact=False, Tensor(a!) out)" in result[YAML]


def test_a_renamed_argument_is_carried_into_formulas():
    assert updated("Tensor other", "Tensor factor$0") == replaced(r"(?<!Scalar )other", "factor")


def test_a_new_result_becomes_an_out_argument():
    files = edited(YAML, "Tensor positions)", "Tensor positions, Tensor widths$0)")
    result = changed(files, update_the_rest(*cursor_in(files)))
    assert result[YAML].count("Tensor(b!) positions, Tensor(c!) widths)") == 2
    assert findings_in_all(result) == [("error", "output-differentiability", "[True, False]")]


def test_a_view_carries_its_change_to_its_twin_and_a_mapping_keeps_its_spelling():
    result = updated("SymInt start)", "SymInt start, SymInt step=1$0)")
    assert result == replaced(r"start\) ->", "start, SymInt step=1) ->")


@pytest.mark.parametrize("arguments", ["int dim=0$0", "int dim=0, $0", "int dim=0, boo$0", "int dim=0, int dim=1$0"])
def test_nothing_is_offered_for_an_unchanged_or_half_typed_schema(arguments):
    assert update_the_rest(*cursor_in(edited(YAML, "int dim=0", arguments))) is None


def test_nothing_is_offered_anywhere_in_the_real_files(torch_213):
    snapshot = Workspace(Settings(), RULES).snapshot(torch_213 / OPERATORS)
    assert [start for start in snapshot.operators.yaml.starts if update_the_rest(snapshot, start + 10)] == []


def test_no_feature_fails_on_damaged_files():
    chance = random.Random(3)
    pieces = ["", ":", "- ", "\n", "[", "(", ")", ",", '"', "&a ", "*a", "  ", "{a: b}", "null", ".", "\\", "? "]
    for _ in range(250):
        name = chance.choice([YAML, DERIVATIVES, BACKEND, EXECUTORCH])
        offset = chance.randrange(len(FILES[name]))
        text = FILES[name][:offset] + chance.choice(pieces) + FILES[name][offset + chance.choice([0, 1, 5, 30]) :]
        files = {**FILES, name: text}
        snapshot = workspace_of(files).snapshot(FOLDER / name)
        for feature in (hover, definitions, partial(references, with_declaration=True), completions, update_the_rest):
            feature(snapshot, offset)
        before = findings_in_all(files)
        try:
            after = findings_in_all(changed(files, rename(snapshot, offset, "fresh")))
        except UserError:
            continue
        assert len(after) <= len(before), text


@pytest.fixture
def real_copy(torch_213, tmp_path):
    for name in (
        OPERATORS,
        OPERATORS.replace("native_functions", "tags"),
        DERIVATIVES_IN_WHEEL,
        SHAPES,
        "torch/version.py",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(torch_213 / name, tmp_path / name)
    return tmp_path


def real_findings(tree):
    workspace = Workspace(Settings(), RULES)
    snapshots = [workspace.snapshot(tree / name) for name in (OPERATORS, DERIVATIVES_IN_WHEEL, SHAPES)]
    findings = [finding for snapshot in snapshots for finding in Checker().findings(snapshot)]
    return [(each.rule, each.location.document.position(each.location.span.start).line) for each in findings]


def apply_and_judge(change, tree, torch, findings_before):
    assert {document.path for document in change.edits} == {
        tree / each for each in (OPERATORS, DERIVATIVES_IN_WHEEL, SHAPES)
    }
    for document, edits in change.edits.items():
        document.path.write_text(applied(document.text, edits), "utf-8")
    operators, derivatives = ((tree / name).read_text("utf-8") for name in (OPERATORS, DERIVATIVES_IN_WHEEL))
    # Loading the derivatives has torchgen parse and group the whole file. Generating all its C++ would take 15 s.
    assert verdicts(torch, "load", [(operators, derivatives)]) == [None]
    family = "".join(f"- func: topk{entry}" for entry in re.findall(r"(?ms)^- func: topk(.*?)(?=^- )", operators))
    assert torchgen_verdicts(torch, [family]) == [None]
    assert real_findings(tree) == findings_before
    return operators, derivatives


def test_pytorch_accepts_an_argument_added_to_topk(real_copy, torch_213):
    before, path = real_findings(real_copy), real_copy / OPERATORS
    old = "func: topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True"
    text = path.read_text("utf-8").replace(old, old + ", bool stable=False")
    path.write_text(text, "utf-8")
    assert real_findings(real_copy) != before
    change = update_the_rest(Workspace(Settings(), RULES).snapshot(path), text.index(old) + len(old))
    operators, _ = apply_and_judge(change, real_copy, torch_213, before)
    assert "bool sorted=True, bool stable=False, *, Tensor(a!) values" in operators


def test_pytorch_accepts_a_renamed_argument_of_topk(real_copy, torch_213):
    snapshot = Workspace(Settings(), RULES).snapshot(real_copy / OPERATORS)
    text = snapshot.document.text
    change = rename(snapshot, text.index("dim=-1", text.index("func: topk(")), "axis")
    _, derivatives = apply_and_judge(change, real_copy, torch_213, real_findings(real_copy))
    assert "values: gather(self_t, axis, indices)" in derivatives
