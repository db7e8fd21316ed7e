from shape_lsp.ide.hover import hover
from shape_lsp.ide.navigation import definitions
from shape_lsp.ide.references import references
from tests.support.checking import PYTHON, YAML, cursor_in, underlined

OPERATORS = """
    - func: grow.Tensor(Tensor self, Tensor by) -> Tensor
    - func: grow.Scalar(Tensor self, Scalar by) -> Tensor
      variants: method  # also a method

    # About the next one.
    - func: find(Tensor self) -> Tensor
"""
SHAPES = '''
    def replaced(self: list[int]):
        return [1]

    @decorated
    def same(self: list[int]):
        """Fenced: ```"""
        return self

    def low(self: list[int]):
        return [0]

    add_shape_compute_mapping("aten::grow.Scalar(Tensor self, Scalar by) -> Tensor", replaced)
    add_shape_compute_mapping("aten::grow.Tensor(Tensor self, Scalar by=1) -> Tensor", same)
    add_shape_compute_mapping(operator_schema="prim::Lift(int n) -> Tensor", func=same)
    add_bounded_compute_mapping("aten::find(Tensor self) -> (Tensor)", low, same)
'''


def on(word):
    marked = word[:-1] + "$0" + word[-1]
    return cursor_in({YAML: OPERATORS.replace(word, marked, 1), PYTHON: SHAPES.replace(word, marked, 1)})


def test_the_signature_and_the_last_mapping_decide():
    assert [underlined(each) for each in definitions(*on("func: grow.Scalar"))] == ["same"]
    assert definitions(*on("func: grow.Tensor")) == []
    assert "No shape function" in hover(*on("func: grow.Tensor")).markdown


def test_hover_shows_the_schema_and_the_source_from_def():
    markdown = hover(*on("func: grow.Scalar")).markdown
    assert "grow.Scalar(Tensor self, Scalar by) -> Tensor" in markdown
    assert '````python\ndef same(self: list[int]):\n    """Fenced: ```"""\n    return self\n````' in markdown


def test_bounds_show_both_functions():
    assert [underlined(each) for each in definitions(*on("func: find"))] == ["low", "same"]
    markdown = hover(*on("func: find")).markdown
    assert (
        markdown.index("Lower bound")
        < markdown.index("def low")
        < markdown.index("Upper bound")
        < markdown.index("def same")
    )


def test_a_mapping_string_leads_to_its_entry():
    assert [underlined(each) for each in definitions(*on("by=1"))] == ["grow.Scalar"]
    assert (
        "```yaml\n- func: grow.Scalar(Tensor self, Scalar by) -> Tensor\n  variants: method\n```"
        in hover(*on("by=1")).markdown
    )


def test_references_list_the_operators_of_a_function():
    found = references(*on("def same"), with_declaration=False)
    assert [underlined(each) for each in found] == ["grow.Scalar", '"prim::Lift(int n) -> Tensor"', "find"]
