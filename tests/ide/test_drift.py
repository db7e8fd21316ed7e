"""What is offered while a schema and the things that repeat it disagree."""

import pytest

from shape_lsp.ide.refactoring.propagate import update_the_rest
from shape_lsp.ide.variants import variant_fixes
from tests.support.checking import PYTHON, YAML, brief, cursor_in, findings_in

OLD = "int rows, int cols"


def shapes(parameters, mapped=OLD, result="[rows, cols]"):
    return (
        f"def f({parameters}):\n    return {result}\n"
        f'add_shape_compute_mapping("aten::f(Tensor self, {mapped}) -> Tensor", f)\n'
    )


def operator(arguments):
    return f"- func: f(Tensor self, {arguments}) -> Tensor\n"


def serious(python, arguments):
    return [
        each for each in findings_in(python, name=PYTHON, beside={YAML: operator(arguments)}) if each.severity != "hint"
    ]


@pytest.mark.parametrize(
    ("arguments", "parameters", "is_safe"),
    [
        ("int cols, int rows", "rows: int, cols: int", False),
        ("int cols, int rows", "a: int, b: int", False),
        ("int skip, int rows, int cols", "rows: int", False),
        ("int rows, int skip, int cols", "rows: int, cols: int", False),
        ("int cols", "rows: int", False),
        ("int rows", "rows: int, cols: int", False),
        ("int width, int height", "rows: int, cols: int", False),
        ("int rows, int cols, int more", "rows: int, cols: int", True),
        ("int rows, int skip, int cols", "rows: int", True),
        ("int rows, int columns", "rows: int, cols: int", True),
        ("int cols, int rows", "cols: int, rows: int", True),
    ],
)
def test_a_mapping_is_fixed_safely_only_if_the_parameters_keep_their_arguments(arguments, parameters, is_safe):
    (finding,) = serious(shapes(f"self: list[int], {parameters}", result="[1]"), arguments)
    assert (finding.rule, finding.fix.is_safe) == ("mapping-mismatch", is_safe)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("int cols, int rows", ("warning", "shape-parameter-order", "rows")),
        ("int skip, int rows, int cols", ("warning", "shape-parameter-order", "rows")),
        ("int skip, bool rows, int cols", ("warning", "shape-parameter-type", "cols: int")),
    ],
)
def test_misplaced_parameters_are_one_warning(arguments, expected):
    assert brief(serious(shapes("self: list[int], rows: int, cols: int", arguments), arguments)) == [expected]


def updated(python, arguments, **others):
    change = update_the_rest(*cursor_in({YAML: operator(arguments).replace("f(", "$0f("), PYTHON: python, **others}))
    ((document, edits),) = change.edits.items()
    return change.title, document.edited(edits).text


@pytest.mark.parametrize(
    ("arguments", "before", "after"),
    [
        ("int cols, int rows", "rows: int, cols: int", "cols: int, rows: int"),
        ("int cols, int rows", "rows: int, cols: int = (1)", "cols: int, rows: int"),
        ("int cols, int rows", "rows: int", "cols: int, rows: int"),
        ("int rows, int skip=0, int cols=1", "rows: int, cols: int = 1", "rows: int, skip: int = 0, cols: int = 1"),
        ("Tensor? w, int rows, int cols", "rows: int", "w: Optional[list[int]], rows: int"),
        ("int rows", "rows: int, cols: int", "rows: int"),
        ("int rows, int cols, int more", "rows: int, cols: int", "rows: int, cols: int"),
        (
            "int n, int rows, int cols",
            "\n  rows: int,  # r\n  c: int,\n",
            "\n  n: int,\n  rows: int,  # r\n  c: int,\n",
        ),
    ],
)
def test_update_the_rest_moves_the_parameters_too(arguments, before, after):
    title, text = updated(shapes(f"self: list[int], {before}", result="[rows]"), arguments)
    assert title == "Update the rest of this operator"
    assert text.endswith(shapes(f"self: list[int], {after}", arguments, "[rows]"))
    assert serious(text, arguments) == []


CALLER = "def g(self: list[int]):\n    return f(self, 1, 2)\n"
MAPPED = 'add_shape_compute_mapping("prim::G(Tensor self, int a, int b) -> Tensor", f)\n'


@pytest.mark.parametrize(
    ("arguments", "more", "words"),
    [("int cols, int rows", CALLER, "shared"), ("int cols, int rows", MAPPED, "shared"), ("int cols", "", "yourself")],
)
def test_update_the_rest_names_a_function_that_it_leaves(arguments, more, words):
    parameters = "self: list[int], rows: int, cols: int"
    title, text = updated(shapes(parameters) + more, arguments)
    assert text == shapes(parameters, arguments) + more
    assert "`f`" in title and words in title


@pytest.mark.parametrize(
    ("more", "beside", "count"),
    [
        ("", {}, 1),
        (CALLER, {}, 0),
        (
            "",
            {"abstract_interp_lib_gen.py": "def aten〇f〡shape(self):\n    return upstream_shape_functions.f(self)\n"},
            0,
        ),
        ("", {"symbolic_shape_registry.cpp": 'OperatorMap<std::string> m{{"prim::G(Tensor a) -> Tensor", "f"}};'}, 0),
    ],
)
def test_parameters_that_others_pass_are_not_called_unused(more, beside, count):
    python = shapes("self: list[int], rows: int, cols: int", result="[rows]") + more
    findings = findings_in(python, name=PYTHON, beside={YAML: operator(OLD), **beside})
    assert [each.rule for each in findings].count("shape-unused-parameter") == count


@pytest.mark.parametrize("arguments", ["SymInt k", "int k, int more", "float a, float b, float c, float d, float e"])
def test_an_out_variant_that_has_drifted_is_not_added_again(arguments):
    variant = "f.values(Tensor self, int k, *, Tensor(a!) values) -> Tensor(a!)"

    def offered(text):
        snapshot, offset = cursor_in({YAML: text.replace("f(", "$0f(", 1)})
        return [fix.title for fix in variant_fixes(snapshot.operators, snapshot.entry_at(offset))]

    assert "Add the out variant" in offered(operator(arguments))
    assert offered(f"{operator(arguments)}- func: {variant}\n") == []
