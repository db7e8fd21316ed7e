import pytest

from shape_lsp.ide.hover import hover
from shape_lsp.ide.inlay_hints import inlay_hints
from shape_lsp.text import Span
from tests.support.checking import FOLDER, PYTHON, YAML, dedent, workspace_of

FUNCTIONS = dedent("""
    def halve(self: list[int], dim: int = 0):
        assert self[dim] % 2 == 0, f"{self[dim]} is odd\\n\\x1b"
        return self[:dim] + [self[dim] // 2] + self[dim + 1 :]

    def endless(self: list[int]):
        while True:
            pass
""")


def hints_in(text, span=None, name=PYTHON):
    return inlay_hints(workspace_of({name: text}).snapshot(FOLDER / name), span or Span(0, len(text)))


def labels_of(*examples, functions=FUNCTIONS):
    return [hint.label for hint in hints_in(functions + "".join(f"# >>> {each}\n" for each in examples))]


@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_result_stands_behind_the_example(start, line_end):
    text = start + ("# >>> halve([4, 6], dim=1)  \n" + FUNCTIONS + "    #>>> halve(halve([8]))").replace("\n", line_end)
    assert hints_in(text) == [(text.index("dim=1)") + len("dim=1)"), "→ [4, 3]"), (len(text), "→ [2]")]


def test_the_result_follows_an_edit():
    assert labels_of("halve([8])", functions=FUNCTIONS.replace("// 2", "// 4")) == ["→ [2]"]


def test_trouble_is_told_on_one_short_line():
    raised, unknown, incomplete, unfinished, long = labels_of(
        "halve([3])", "other([1])", "halve()", "halve([", "[1] * 999"
    )
    assert raised == "line 2: AssertionError: 3 is odd   (`self[dim] % 2 == 0` is false: 1 against 0)"
    assert "`other` is neither" in unknown
    assert "`halve` needs a value for `self`" in incomplete
    assert unfinished.startswith("Write one call")
    assert len(long) == 120


def test_only_the_examples_in_the_span_are_run():
    text = FUNCTIONS + "# >>> halve([2])\n# >>> halve([4])\n# >>> halve([6])\n"
    start = text.index("[4]")
    assert [hint.label for hint in hints_in(text, Span(start, start + 1))] == ["→ [2]"]


def test_endless_loops_leave_steps_for_the_other_examples():
    *stopped, last = labels_of(*["endless([1])"] * 30, "halve([2])")
    assert all("Stopped after" in label for label in stopped)
    assert last == "→ [1]"


def test_a_file_full_of_endless_loops_shares_one_budget():
    labels = labels_of(*["endless([1])"] * 1000)
    assert len(labels) == 1000
    assert sum("Stopped after 2,000 steps" in label for label in labels) == 50
    assert labels[-1].startswith("Not run")


def test_a_broken_file_and_an_operator_file_have_none():
    assert labels_of("halve([2])", functions=FUNCTIONS + "def (\n") == []
    assert hints_in("# >>> halve([2])\n- func: f(Tensor self) -> Tensor\n", name=YAML) == []


def test_what_is_printed_follows_the_result():
    functions = "def loud(self: list[int]):\n    for size in self:\n        print('size', size)\n    return self\n"
    assert labels_of("loud([2, 3])", functions=functions) == ["→ [2, 3] · printed: size 2 | size 3"]


def test_a_hover_on_a_shape_function_names_its_operators():
    text = FUNCTIONS + 'add_shape_compute_mapping("aten::half(Tensor self, int dim=0) -> Tensor", halve)\n'
    snapshot = workspace_of({PYTHON: text}).snapshot(FOLDER / PYTHON)
    assert hover(snapshot, text.index("halve")).markdown == "**Shape function** of `aten::half`"
    assert hover(snapshot, text.index("endless")) is None
