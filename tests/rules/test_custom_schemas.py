"""The schemas of custom operators. tests/clients/test_schemas_in_torch.py compares the verdicts with the real torch."""

import random

import pytest

from shape_lsp.formats.custom_schemas.completion import complete_schema
from shape_lsp.formats.custom_schemas.hover import describe_in_schema
from shape_lsp.model.release import builtin_release
from shape_lsp.syntax.schema.jit_grammar import Builder, parse_tree
from shape_lsp.syntax.schema.jit_usual import usual_schema
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Span
from tests.support.checking import shape_lsp, write_files
from tests.support.runtime_schemas import declaration_of, random_schema, results_for, with_fix

RELEASE = builtin_release("2.13")


def argument(written, rule, span, meant=None, is_safe=True):
    template = "f(Tensor! first, Dict(str, int) second, {}) -> ()"
    return template.format(written), rule, span, meant and template.format(meant), is_safe


#: A schema, the rule and the span of its one finding, the schema after the fix, and whether that fix is safe.
MISTAKES = [
    argument("int64_t n=1", "legacy-type", "int64_t", "int n=1"),
    argument("unsigned int n", "legacy-type", "unsigned int", "int n"),
    argument("int a=1, IntArrayRef n", "legacy-type", "IntArrayRef", "int a=1, int[] n"),
    argument("const at::Tensor &x", "legacy-type", "const at::Tensor &", "Tensor x"),
    argument("Tensor& x", "legacy-type", "Tensor&", "Tensor! x", False),
    argument("std::optional<double> x=None", "legacy-type", "std::optional<double>", "float? x=None"),
    argument("Dict(str, double) x", "legacy-type", "double", "Dict(str, float) x"),
    argument("Tuple[int, int] x", "legacy-type", "Tuple[int, int]", "(int, int) x"),
    argument("torch.Tensor x", "legacy-type", "torch.Tensor", "Tensor x"),
    argument("void x", "legacy-type", "void"),
    argument("Symint n", "unknown-type", "Symint", "SymInt n"),
    argument("Tenser x=None", "unknown-type", "Tenser", "Tensor x=None", False),
    argument("Dict(Scalar, int) x", "unknown-type", "Scalar"),
    argument("Union(int, SymInt) x", "unknown-type", "Union(int, SymInt)"),
    argument("bool b=true", "legacy-default", "true", "bool b=True"),
    argument("Tensor? x=std::nullopt", "legacy-default", "std::nullopt", "Tensor? x=None"),
    argument("int[] n={1, 2}", "legacy-default", "{1, 2}", "int[] n=[1,2]"),
    argument("ScalarType t=torch.int8", "legacy-default", "torch.int8", "ScalarType t=int8"),
    argument("str mode=sum", "invalid-default", "sum", "str mode='sum'"),
    argument("int[] n=None", "invalid-default", "None", "int[]? n=None", False),
    argument("int[] n=(1, 2)", "invalid-default", "(1, 2)", "int[] n=[1, 2]", False),
    argument("Device d='gpu'", "invalid-default", "'gpu'"),
    argument("int n=None", "default-type-mismatch", "None", "int? n=None", False),
    argument("Tensor?! x", "invalid-annotation", "Tensor?!", "Tensor!? x"),
    argument("Tensor x(a!)", "invalid-annotation", "Tensor x(a!)", "Tensor(a!) x"),
    argument("Tensor(!a) x", "invalid-annotation", "Tensor(!a)", "Tensor(a!) x"),
    argument("int n,", "schema-syntax", ",", "int n"),
    argument("int n int m", "schema-syntax", " ", "int n, int m", False),
    argument("n: int", "schema-syntax", "n: int", "int n", False),
    argument("int n # rows, (all\n; int m", "schema-syntax", ";"),
    argument("int n /* rows */", "schema-syntax", "/*"),
    argument("int in", "reserved-argument-name", "in"),
    argument("int n=1, int m", "required-after-default", "m"),
    argument("int first", "duplicate-argument", "first"),
    argument(", ".join(f"int a{index}" for index in range(63)), "schema-syntax", "int a62"),
    ("f() -> void", "legacy-type", "void", "f() -> ()", True),
    ("f() -> Tensor, int", "schema-syntax", "Tensor, int", "f() -> (Tensor, int)", True),
    ("f() ->\n()", "schema-syntax", "\n", None, True),
    ("f.default() -> ()", "invalid-operator-name", ".default", "f() -> ()", True),
    ("f.default", "invalid-operator-name", ".default", None, True),
    ("ns:f() -> ()", "invalid-operator-name", ":", "ns::f() -> ()", True),
    ("f(Tensor x) -> Tensor(a)", "unbound-return-alias", "Tensor(a)", "f(Tensor x) -> Tensor", False),
]


@pytest.mark.parametrize(("text", "rule", "span", "meant", "is_safe"), MISTAKES, ids=lambda value: str(value)[-30:])
def test_one_mistake_gives_one_finding(text, rule, span, meant, is_safe):
    [(check, _, report)] = results_for(text)
    assert (check.name, report.place.span.of(text)) == (rule, span)
    if meant:
        assert (with_fix(text, report.fix), report.fix.is_safe) == (meant, is_safe)
        assert results_for(meant) == [] or not is_safe


def test_every_mistake_of_a_schema_is_found_at_once():
    text = "f(const Tensor& x, Tensor?! y, double z, bool b=true,) -> void"
    assert len(results_for(text)) == 6


@pytest.mark.parametrize(
    ("text", "is_readable"),
    [
        ("f", False),
        ("f(pkg.module.Opaque x) -> ()", False),
        ("aten::f(t[] x) -> t", False),
        ("f(__torch__.torch.classes.mine.Queue q, Tensor bias=None, float eps=0) -> ()", True),
        ("f(Tensor(a!)[](b!) x, ...) -> Tensor(a!)", True),
    ],
)
def test_what_proves_nothing_is_silent(text, is_readable):
    assert results_for(text) == []
    assert declaration_of(text).is_readable == is_readable


@pytest.mark.parametrize(
    ("arguments", "severities"),
    [
        ("SymBool b", {"2.4": ["error"], "2.13": []}),
        ("Dimname d", {"2.4": [], "2.13": ["error"]}),
        ("ScalarType t=half", {"2.4": ["error"], "2.13": []}),
        ("double x", {"2.3": ["warning"], "2.4": ["error"]}),
    ],
)
def test_releases_differ(arguments, severities):
    found = {name: [each.severity for each in results_for(f"f({arguments}) -> ()", name)] for name in severities}
    assert found == severities


def test_the_quick_path_gives_what_the_grammar_gives():
    def described(schema):
        items = [[getattr(each, name) for name in each.__slots__] for each in schema.arguments + schema.returns]
        return (
            {**vars(schema), "nested_types": list(schema.nested_types), "items": items}
            | {
                name: len(value)
                for name, value in vars(schema).items()
                if isinstance(value, list) and name != "nested_types"
            }
            | {"self_argument": schema.self_argument is None}
        )

    chance = random.Random(1)
    quick = [schema for _ in range(8000) if (schema := usual_schema(random_schema(chance)))]
    assert len(quick) > 1000
    for schema in quick:
        assert described(schema) == described(Builder(schema.text).schema(parse_tree(schema.text, "schema")))


def test_no_text_makes_a_rule_fail():
    chance = random.Random(2)
    texts = [(text := random_schema(chance))[: chance.randint(0, len(text) + 20)] for _ in range(1000)]
    for text in [*texts, "f(" + "(" * 3000, "f(int" + "[]" * 3000 + " a=1) -> ()", "f(" + "Dict(" * 900 + ") -> ()"]:
        assert all(each.report.place.span.end <= len(text) + 1 for each in results_for(text))
        assert all(each.span.end == len(text) for each in complete_schema(text, len(text), RELEASE))


def test_no_edit_lands_on_a_name_that_stands_for_text():
    source = '"ab" NAME "ef"'

    def literal(start):
        places = [Span(at, at + 1) for at in (start + 1, start + 2)]
        return SourceString(source[start + 1 : start + 3], source, Span(start, start + 4), lambda: places)

    string = SourceString.joined([literal(0), SourceString.standing_for("cd", source, Span(5, 9)), literal(10)])
    assert (string.value, string.locate(Span(2, 3)).of(source)) == ("abcdef", "NAME")
    assert [string.edits(part, "x") for part in (Span(1, 3), Span(2, 4), Span(3, 3))] == [[], [], []]
    assert [string.edits(part, "x")[0].span for part in (Span(2, 2), Span(4, 4), Span(4, 6))] == [
        (3, 3),
        (11, 11),
        (11, 13),
    ]


@pytest.mark.parametrize(
    ("typed", "offered", "left_out"),
    [
        ("f(", "Tensor!", "DimVector"),
        ("f(int a, Sym", "SymInt[]", "Dimname"),
        ("f() -> (Tensor, ", "int", "None="),
        ("f(Dict(", "str", "a!"),
        ("f(Tensor(a!) x, Tensor(", "b!", "a!"),
        ("f(Tensor(out!) x) -> Tensor(", "out!", "a"),
        ("f(int[]? a=", "None", "[]"),
        ("f(ScalarType t=bf", "bfloat16", "None"),
        ("f(bool b=", "True", "bfloat16"),
    ],
)
def test_completion(typed, offered, left_out):
    labels = [each.label for each in complete_schema(typed, len(typed), RELEASE)]
    assert offered in labels
    assert left_out not in labels


@pytest.mark.parametrize("typed", ["f", "f(Tensor ", "f(Tensor se", "f(str s='a, ", "f(int[] a=[1, ", "f(Tensor(a -> "])
def test_no_completion(typed):
    assert complete_schema(typed, len(typed), RELEASE) == []


def test_a_type_is_described_with_its_annotation():
    declaration = declaration_of("f(Tensor!? out) -> ()")
    assert describe_in_schema(declaration, 4, RELEASE) == (
        (2, 10),
        "A tensor. `?` allows `None`. The operator writes to it.",
    )
    assert describe_in_schema(declaration, 12, RELEASE) is None


@pytest.mark.parametrize(
    ("name", "beside", "severities"),
    [
        ("other.Queue", "", ["error"]),
        ("mylib.Queue", "", ["warning"]),
        ("other.Queue", "void push(c10::intrusive_ptr<Queue> queue);", []),
        ("c10d.ProcessGroup", "", []),
    ],
)
def test_a_class_that_the_project_never_mentions(tmp_path, name, beside, severities):
    text = f'TORCH_LIBRARY(mylib, m) {{ m.def("f(__torch__.torch.classes.{name} q) -> ()"); }}'
    write_files(tmp_path, {"ops.cpp": text, "queue.h": beside})
    output = shape_lsp("check", ".", cwd=tmp_path).stdout
    assert [each for each in ("error", "warning") if f"{each}[unknown-type]" in output] == severities


def test_fixes_land_in_the_literals_and_spare_a_macro(tmp_path):
    text = """#define COUNT "int64_t count, "
TORCH_LIBRARY(mylib, m) {
  m.def("f(const Tensor" /* x */ "& x, " COUNT R"(bool b=true,) -> void)");
}
"""
    write_files(tmp_path, {"ops.cpp": text})
    assert "`int64_t` is not a schema type" in shape_lsp("check", "--fix", ".", cwd=tmp_path).stdout
    assert '"f(Tensor" /* x */ " x, " COUNT R"(bool b=True) -> ())"' in (tmp_path / "ops.cpp").read_text()
