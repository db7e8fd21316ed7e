"""The C++ tables, and whether the generated one is up to date."""

import pytest

from shape_lsp.ide.refactoring.rename import rename
from shape_lsp.workspace.files import UserError
from tests.support.checking import PYTHON, YAML, brief, check, cursor_in, dedent, findings_in, shape_lsp, write_files

TABLE, REGISTRY = "symbolic_shape_registry_util.cpp", "serialized_shape_function_registry.cpp"
OPERATORS = "- func: halve(Tensor self) -> Tensor\n- func: trim(Tensor self, SymInt count) -> Tensor\n"
SHAPES = """\
def unary(self: list[int]):
    return [size for size in self]

add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", unary)
"""
TRIM = 'add_shape_compute_mapping("aten::trim(Tensor self, SymInt count) -> Tensor", unary)\n'
GENERATED = """\
std::string shape_funcs = "" + std::string(R"=====(def unary(self: List[int]) -> List[int]:
  return torch.list(self)
)=====");
const OperatorMap<std::string>& GetShapeFunctionMappings() {
 static const OperatorMap<std::string> shape_mappings {
    {"aten::halve(Tensor self) -> Tensor", "unary"},
  };
}
"""


def test_rows_get_the_checks_of_mappings():
    check(
        """
        static const std::map<std::string, std::string> other{{"not a", "schema"}};
        static const OperatorMap<std::string> table{
          // {"commented(", "out"},
          {"aten::trim(Tensor self, " /* split */
           "SymInt size) -> Tensor", "unary"},
                   ^^^^ error mapping-mismatch
        #ifdef USE_FAST
          {"aten::halve(Tensor self) -> Tensor", "unray"},
                                                  ^^^^^ error undefined-shape-function
        #else
          {"aten::halve(Tensor self) -> Tensor", "unary"},
        #endif
        #if 0
          {"never built", "unary"},
        #endif
          // shape-lsp: ignore[mapping-without-namespace]
          {"first() -> Tensor", "unary"},
          {"second() -> Tensor", "unary"},  // shape-lsp: ignore[mapping-without-namespace]
          {"aten::halve(Tensor self) -> Tensor", "unary"},
                  ^^^^^ warning mapping-duplicate
        };
        """,
        name=TABLE,
        beside={YAML: OPERATORS, PYTHON: SHAPES},
    )


def test_a_table_alone_is_not_blamed_for_functions_kept_elsewhere():
    assert findings_in('{"aten::halve(Tensor self) -> Tensor", "unary"},', name=TABLE) == []


def test_the_generated_file_holds_its_own_functions():
    text = GENERATED.replace("def unary", "def other")
    found = findings_in(text, name=REGISTRY, beside={YAML: OPERATORS, PYTHON: SHAPES})
    assert brief(found) == [("error", "undefined-shape-function", "unary")]


@pytest.mark.parametrize("text", [GENERATED, SHAPES, '{"a", "\\', 'R"x(', "#else\n#endif\n/*"])
def test_any_part_of_a_file_can_be_read(text):
    for end in range(len(text)):
        assert {each.rule for each in findings_in(text[:end], name=TABLE)} <= {"mapping-syntax"}


def stale(shapes, generated=GENERATED, **others):
    found = findings_in(shapes, name=PYTHON, beside={YAML: OPERATORS, REGISTRY: generated, **others})
    return [each for each in found if each.severity != "hint"]


@pytest.mark.parametrize(
    "generated", [GENERATED, GENERATED.replace("-> Tensor", "-> (Tensor)"), "\ufeff" + GENERATED.replace("\n", "\r\n")]
)
def test_a_registry_with_the_same_table_is_current(generated):
    assert stale(SHAPES, generated) == []


@pytest.mark.parametrize(
    ("shapes", "words"),
    [
        (SHAPES + TRIM, "has no row for this schema of `trim`"),
        (SHAPES.replace("unary", "same"), "maps `halve` to `unary`, not to `same`"),
        (SHAPES.replace("aten::halve", "prim::Halve"), "It differs for 1 more"),
        (SHAPES.replace("add_shape", "add_bounded").replace("unary)", "unary, unary)"), "another schema"),
        (SHAPES.partition("add_")[0], "still has a row for `halve`"),
    ],
)
def test_a_stale_registry_gets_one_warning(shapes, words):
    (finding,) = stale(shapes)
    assert finding.rule == "stale-registry" and words in finding.message
    assert finding.message.index("gen_jit_shape_functions.py") < finding.message.index("shape-lsp")


@pytest.mark.parametrize(
    ("old", "new"),
    [("aten::", ""), ("self) ", "self "), ("Tensor self", "Tensor it"), ("halve", "havle"), ("unary)", "unray)")],
)
def test_a_wrong_mapping_is_not_also_called_stale(old, new):
    (finding,) = stale(SHAPES.replace(old, new))
    assert finding.rule != "stale-registry"


def test_mappings_made_in_a_loop_may_account_for_a_row():
    loop = dedent("""
        for schema in SCHEMAS:
            add_shape_compute_mapping(schema, unary)
    """)
    assert stale(SHAPES.partition("add_")[0] + loop) == []


def test_renaming_a_function_that_a_table_needs_is_an_error():
    table = {TABLE: '{"aten::trim(Tensor self, SymInt count) -> Tensor", "unary"},'}
    assert stale(SHAPES, **table) == []
    errors = [each for each in stale(SHAPES.replace("unary", "same"), **table) if each.severity == "error"]
    assert [each.rule for each in errors] == ["undefined-shape-function"]
    assert errors[0].related[0][0].document.path.name == TABLE


def conflicted(text):
    return f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n"


@pytest.mark.parametrize("name", [PYTHON, TABLE])
def test_a_conflict_in_the_generated_file_sets_off_nothing_elsewhere(name):
    files = {YAML: OPERATORS, PYTHON: SHAPES, REGISTRY: conflicted(GENERATED)}
    files[TABLE] = 'OperatorMap<std::string> t{{"aten::trim(Tensor self, SymInt count) -> Tensor", "only_in_cpp"}};'
    assert brief(findings_in(files[name], name=name, beside=files)) == []


@pytest.mark.parametrize(("name", "command"), [(REGISTRY, "generate registry --check"), (TABLE, "eval halve [2]")])
def test_a_command_that_needs_a_conflicted_table_says_so(tmp_path, name, command):
    write_files(tmp_path, {YAML: OPERATORS, PYTHON: SHAPES, name: conflicted(GENERATED if name == REGISTRY else "")})
    run = shape_lsp(*command.split(), cwd=tmp_path)
    assert (run.returncode, "merge conflict" in run.stderr) == (2, True)


def test_a_rename_does_not_skip_a_conflicted_table():
    table = conflicted('{"aten::halve(Tensor self) -> Tensor", "unary"},\n')
    with pytest.raises(UserError, match=TABLE):
        rename(*cursor_in({YAML: OPERATORS.replace("halve", "ha$0lve"), TABLE: table}), "half")
