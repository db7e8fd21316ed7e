import pytest

from shape_lsp.ide.hover import hover
from shape_lsp.ide.navigation import definitions
from shape_lsp.ide.references import references
from shape_lsp.ide.shape_sources import SourceKind, shape_sources
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.rules.all_rules import RULES
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import cursor_in, underlined
from tests.support.markdown import without_links
from tests.support.torch_sources import OPERATORS, SHAPES

RUNTIME = "torch/csrc/jit/runtime/"
ENTRIES = """
    - func: mix.Tensor(Tensor self, Tensor other) -> Tensor
      dispatch: {CPU: k}
    - func: mix.Scalar(Tensor self, Scalar other) -> Tensor
      dispatch: {CPU: k}
    - func: mix_.Tensor(Tensor(a!) self, Tensor other) -> Tensor(a!)
    - func: mix_.Scalar(Tensor(a!) self, Scalar other) -> Tensor(a!)
    - func: drop(Tensor input) -> Tensor
    - func: drop_(Tensor(a!) self) -> Tensor(a!)
      dispatch: {CPU: k}
"""
TREE = {
    OPERATORS: ENTRIES,
    SHAPES: """
        def unary(self): ...
        def broadcast(a, b): ...
        def broadcast_inplace(a, b): ...
        def special(self): ...
        add_shape_compute_mapping("aten::mix.Scalar(Tensor self, Scalar other) -> Tensor", special)
    """,
    RUNTIME + "symbolic_shape_registry_util.cpp": """
        static const OperatorMap<std::string> table{
          {"aten::mix.Tensor(Tensor self, " "Tensor other) -> Tensor", "broadcast"},
          {"aten::mix.Scalar(Tensor self, Scalar other) -> Tensor", "unary"},
        #ifdef USE_DROP
          {"aten::drop(Tensor input) -> Tensor", "unary"},
        #endif
        };
    """,
    "torch/_meta_registrations.py": """
        # @register_meta(aten.drop_)
        @register_meta(
            [aten.mix.Tensor,  # not aten.drop_ (yet)
             torch.ops.aten.drop.default]
        )
        @out_wrapper()
        def meta_mix(self, other): ...
    """,
    "torch/_decomp/decompositions.py": """
        @register_decomposition(aten.mix)
        def mix(self, other): ...
    """,
    "abstract_interp_lib_gen.py": """
        import torch.jit._shape_functions as upstream_shape_functions
        def aten〇mix〇Tensor〡shape(self: List[int], other: List[int]) -> List[int]:
            return upstream_shape_functions.broadcast(self, other)
    """,
}
TREE["aten/src/ATen/native/native_functions.yaml"] = TREE.pop(OPERATORS)
OLD_TREE = {
    "native_functions.yaml": ENTRIES,
    "symbolic_shape_registry.cpp": """
        const std::string more = R"(
        def packed(input: List[int]):
            return unary(input)
            )";
        static const OperatorMap<std::string> table{
          {"aten::drop(Tensor input) -> Tensor", "packed"},
          {"aten::mix.Scalar(Tensor self, Scalar other) -> Tensor", "unary"},
        };
    """,
    "shape_functions.h": """
        R"=====("
        def unary(outside): ...
        ####    SHAPE COMPUTE FUNCTIONS START   ###
        def unary(
            self: List[int]
        ):
            return self

        ####    SHAPE COMPUTE FUNCTIONS END   ###
        ")====="
    """,
}


def on(word, tree=TREE):
    """The cursor before the last character of a text that stands once in the tree."""
    assert sum(text.count(word) for text in tree.values()) == 1
    return cursor_in({name: text.replace(word, word[:-1] + "$0" + word[-1]) for name, text in tree.items()})


def words(locations):
    return [underlined(each) for each in locations]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("func: mix.Tensor", ["broadcast", "meta_mix", "mix", "aten〇mix〇Tensor〡shape"]),
        ("func: mix.Scalar", ["special", "mix"]),
        ("func: mix_.Tensor", ["broadcast_inplace"]),
        ("func: mix_.Scalar", ["unary"]),
        ("func: drop_", []),
        ('" "Tensor other', ["mix.Tensor"]),
        ('"broadcast', ["broadcast"]),
        ("(aten.mix", ["mix.Tensor", "mix.Scalar"]),
        ("aten.drop.default", ["drop"]),
        ("def aten〇mix", ["mix.Tensor"]),
        ("upstream_shape_functions.broadcast", ["broadcast"]),
    ],
)
def test_definitions(word, expected):
    assert words(definitions(*on(word))) == expected


@pytest.mark.parametrize(
    ("word", "phrase"),
    [
        (
            "func: mix_.Tensor",
            "as the in-place variant of `mix.Tensor`, mapped at `symbolic_shape_registry_util.cpp:2`",
        ),
        ("func: mix.Tensor", "**Meta function** `meta_mix`, `_meta_registrations.py:7`"),
        ("func: mix_.Scalar", "It is CompositeImplicitAutograd"),
        ("func: drop_", "No shape function, meta function or decomposition"),
        ("def aten〇mix", "- func: mix.Tensor(Tensor self, Tensor other) -> Tensor"),
        ("upstream_shape_functions.broadcast", "def broadcast(a, b): ..."),
    ],
)
def test_hover_says_where_a_shape_comes_from(word, phrase):
    assert phrase in without_links(hover(*on(word)).markdown)


def test_hover_names_the_condition_of_a_row():
    snapshot, offset = on("func: drop(")
    assert "under `#ifdef USE_DROP`" in hover(snapshot, offset).markdown


def test_hover_cuts_a_long_function():
    tree = {**TREE, SHAPES: TREE[SHAPES].replace("special(self): ...", "special(self):" + "\n            pass" * 99)}
    assert "# ... 94 more lines" in hover(*on("func: mix.Scalar", tree)).markdown


def test_references_of_a_function_cover_tables_and_torch_mlir():
    found = references(*on("def broadcast("), with_declaration=False)
    assert [(each.document.path.suffix, underlined(each)) for each in found] == [
        (".yaml", "mix.Tensor"),
        (".py", "broadcast"),
    ]


def test_the_layout_of_1_11():
    assert (
        "def unary(\n    self: List[int]\n):\n    return self\n```"
        in hover(*on("func: mix_.Scalar", OLD_TREE)).markdown
    )
    assert words(definitions(*on("func: drop(", OLD_TREE))) == ["packed"]
    (called,) = definitions(*on("return unary", OLD_TREE))
    assert (called.document.path.name, called.document.position(called.span.start).line) == ("shape_functions.h", 3)
    assert words(references(*on("###\n        def unary", OLD_TREE), with_declaration=False)) == ["mix.Scalar"]


def test_the_sources_of_torch_2_13(torch_213):
    snapshot = Workspace(Settings(), RULES).snapshot(torch_213 / OPERATORS)
    found = {
        each.schema.name.text: shape_sources(
            snapshot.project, NativeDeclaration(snapshot.operators, Operator(each, each.schema))
        )
        for each in snapshot.operators.entries
    }
    kinds = [{source.kind for source in sources} for sources in found.values()]
    # The sizes of the tables in the running torch, counted over the entries of the YAML.
    assert sum(SourceKind.META in each for each in kinds) == 492
    assert sum(SourceKind.DECOMPOSITION in each for each in kinds) == 978
    assert [source.name for source in found["special_entr"]] == ["entr"]
    assert [source.name for source in found["special_airy_ai"]] == ["_create_unary_float_meta_func"]
    assert found["abs_"][0].location.document.path.parent.name == "_refs"
