import random

import pytest

from shape_lsp.rules.checker import Checker
from shape_lsp.rules.fixing import fixed
from tests.support.checking import FOLDER, YAML, findings_in, workspace_of
from tests.support.mutations import mutated_files
from tests.support.torch_sources import OPERATORS

PLAIN = "- func: f(Tensor self) -> Tensor\n"
KERNELS = PLAIN + "  dispatch:\n    CPU: k\n"
OUT = "- func: f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)\n"


def fix(text, unsafe=False):
    return fixed(workspace_of({YAML: text}, "2.13").snapshot(FOLDER / YAML), Checker(), unsafe).text


def errors_in(text):
    return [finding.rule for finding in findings_in(text) if finding.severity == "error"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "f(const Tensor &self,IntArrayRef by={1, 2}, bool b=true )->Tensor",
            "f(Tensor self, int[] by=[1,2], bool b=True) -> Tensor",
        ),
        ("f(Tensor  self, int n = 1) -> (Tensor)", "f(Tensor self, int n=1) -> Tensor"),
        ("f(Tensor self, std::array<bool, 2> m,) -> void", "f(Tensor self, bool[2] m) -> ()"),
        ("f(Optional[List[int]] d=None) -> Tuple[Tensor, Tensor]", "f(int[]? d=None) -> (Tensor, Tensor)"),
        (
            "f(std::array<bool,2> m={true,false}, int reduction=mean) -> ()",
            "f(bool[2] m=[True,False], int reduction=Mean) -> ()",
        ),
        ("f_(Tensor self) -> Tensor(a!)", "f_(Tensor(a!) self) -> Tensor(a!)"),
        ("f.out(Tensor self, Tensor(a!) out) -> Tensor(a!)", "f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)"),
        (
            "f.out(Tensor self, *, Tensor x, Tensor y) -> (Tensor(a!) x, Tensor(b!) y)",
            "f.out(Tensor self, *, Tensor(a!) x, Tensor(b!) y) -> (Tensor(a!) x, Tensor(b!) y)",
        ),
        ("'f(int64_t n) -> Tensor'", "'f(int n) -> Tensor'"),
    ],
)
def test_safe_fixes_of_a_schema(before, after):
    assert fix(f"- func: {before}  # stays\n") == f"- func: {after}  # stays\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PLAIN + "  variants: [function, method]\n", PLAIN + "  variants: function, method\n"),
        (OUT + "  variants: function,method\n", OUT + "  variants: function\n"),
        (PLAIN + "  tags: core, pointwise\n", PLAIN + "  tags: [core, pointwise]\n"),
        (
            "- func: rand_f() -> Tensor\n  tags:\n  - core  # one\n",
            "- func: rand_f() -> Tensor\n  tags:\n  - core  # one\n  - nondeterministic_seeded\n",
        ),
        ("- func: rand_f() -> Tensor", "- func: rand_f() -> Tensor\n  tags: nondeterministic_seeded"),
        (KERNELS + "  autogen: f.Tensor_out\n", KERNELS + "  autogen: f.out\n"),
        (KERNELS + "  autogen: f.out\n" + OUT, KERNELS + OUT),
        (
            PLAIN + "  dispatch:  # why\n    CompositeImplicitAutograd: f\n  tags: core\n",
            PLAIN + "  # why\n  tags: core\n",
        ),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_safe_fixes_of_keys_keep_comments_and_line_ends(before, after, line_end):
    before, after = (("# top\n" + text).replace("\n", line_end) for text in (before, after))
    assert fix(before) == after


def test_a_guess_needs_unsafe_fixes():
    text = "- func: f(Tenser self) -> Tensor\n  dispach:\n    CPU: k\n"
    assert (fix(text), fix(text, unsafe=True)) == (text, KERNELS)


def test_swapped_out_arguments_are_put_back_rather_than_relabelled():
    right = "- func: f.out(*, Tensor(a!) low, Tensor(b!) high) -> (Tensor(a!) low, Tensor(b!) high)\n"
    wrong = right.replace("*, Tensor(a!) low, Tensor(b!) high", "*, Tensor(b!) high, Tensor(a!) low")
    assert (fix(wrong), fix(wrong, unsafe=True)) == (wrong, right)


def test_a_view_gets_its_missing_annotation():
    assert fix("- func: f(Tensor self) -> Tensor(a)\n", unsafe=True) == "- func: f(Tensor(a) self) -> Tensor(a)\n"


def test_the_missing_functional_variant_gets_a_name_of_its_own():
    out = OUT.replace("f.out", "f.values") + "  dispatch:\n    CPU: k\n"
    assert fix(out, unsafe=True) == out + "\n" + PLAIN


def test_an_ignored_finding_is_not_fixed():
    text = "- func: f(int64_t n) -> Tensor  # shape-lsp: ignore[legacy-type]\n"
    assert fix(text) == text


def test_a_warning_is_not_fixed_into_an_error():
    text = PLAIN + "- func: f (Tensor self) -> Tensor\n- func: g(bool b=true) -> Tensor\n"
    assert fix(text) == text.replace("true", "True")


@pytest.mark.parametrize("unsafe", [False, True])
def test_fixing_twice_changes_nothing_more_and_adds_no_error(torch_213, unsafe):
    changed = 0
    for text in mutated_files((torch_213 / OPERATORS).read_text("utf-8"), random.Random(3), 500):
        once = fix(text, unsafe)
        changed += once != text
        assert fix(once, unsafe) == once, text
        # Mending an error can bring to light another that it hid, but never one of syntax.
        before, after = errors_in(text), errors_in(once)
        assert before or not after, f"{text}\n{once}"
        assert after.count("yaml-syntax") <= before.count("yaml-syntax"), f"{text}\n{once}"
        assert "schema-syntax" not in after or {"schema-syntax", "yaml-syntax"} & set(before), f"{text}\n{once}"
    assert changed > 50


@pytest.mark.parametrize(("overload", "listed", "is_safe"), [("Tensro", "Tensor_out", False), ("Tensor", "out", True)])
def test_autogen_does_not_follow_an_overload_name_that_may_be_misspelt(overload, listed, is_safe):
    (found,) = findings_in(
        f"- func: f.{overload}(Tensor self) -> Tensor\n  dispatch: {{CPU: k}}\n  autogen: f.{listed}\n"
    )
    assert (found.rule, found.fix.is_safe) == ("autogen-mismatch", is_safe)
