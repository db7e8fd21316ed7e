"""Finding custom operators in C++, however they are spelt."""

import random

import pytest

from shape_lsp.formats.cpp_operators.file import CppFile
from tests.support.checking import FOLDER, brief, dedent, findings_in, underlined, workspace_of

WRAPPERS = r"""
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define QUOTE_(a) #a
#define QUOTE(a) QUOTE_(a)
#define LIBRARY(name, m) TORCH_LIBRARY(name, m)
#define ON_CPU(name, f) m.impl(name, torch::dispatch(c10::DispatchKey::CPU, TORCH_FN(f)))
#define KERNEL_BLOCK(key, name, ...) TORCH_LIBRARY_IMPL(lib, key, m) { m.impl(name, &__VA_ARGS__); }
"""
INCLUDE = '#include "lib/wrappers.h"\n'


def parsed(text):
    files = {"ops.cpp": INCLUDE + dedent(text), "include/lib/wrappers.h": WRAPPERS}
    return workspace_of(files, "2.13").snapshot(FOLDER / "ops.cpp").file(CppFile)


def in_block(body):
    return parsed(f"TORCH_LIBRARY(lib, m) {{\n{body}\n}}\n")


def names(items):
    return [f"{each.id.namespace}::{each.id.text}" for each in items]


@pytest.mark.parametrize(
    "body",
    [
        'm.def("f(int n=4) -> ()");',
        'm.def("f(int n" /* rows */ "=4) " // none\n "-> ()");',
        'm.def(R"x(f(int n=4) -> ())x");',
        'm.def("f(int n=4) \\\n-> ()");',
        'm.set_python_module("lib").def("f(int n=4) -> ()", {at::Tag::pointwise});',
        'm.def(torch::schema("f(int n=4) -> ()", c10::AliasAnalysisKind::FROM_SCHEMA));',
        '#define ROWS 4\nm.def("f(int n=" QUOTE(ROWS) ") -> ()");',
        '#define DEFINE(name, n) m.def(#name "(int n=" #n ") -> ()")\nDEFINE(f, 4);\n#undef DEFINE',
        '#define SCHEMA "f(int n=4) " \\\n "-> ()"\nm.def(SCHEMA);',
        'const std::string schema = "f(int n=4) -> ()";\nm.def(schema.c_str());',
        '#if 0\nm.def("old() -> ()");\n#else\nm.def("f(int n=4) -> ()");\n#endif',
        'm.class_<Box>("Box").def("size", &Box::size);\nother.def("g");\nm.def("f(int n=4) -> ()");',
    ],
)
def test_spellings_of_one_definition(body):
    file = in_block(body)
    assert [each.schema.text for each in file.declarations] == ["f(int n=4) -> ()"]
    assert (underlined(file.declarations[0].location), file.hidden, file.registrations) == ("f", [], [])


@pytest.mark.parametrize(
    ("call", "key"),
    [
        ('m.impl("f", &ns::run<1, 2>);', ""),
        ('m.impl("f", torch::kCUDA, TORCH_FN(run));', "CUDA"),
        ('m.impl(TORCH_SELECTIVE_NAME("lib::f"), c10::DispatchKey::Meta, run);', "Meta"),
        ('m.impl("f", device, static_cast<Tensor (*)(Tensor)>(&run));', None),
        ('ON_CPU("f", run);', "CPU"),
        ('m.def("f", &run);', ""),
    ],
)
def test_spellings_of_one_kernel(call, key):
    [kernel] = in_block(call).registrations
    assert (underlined(kernel.location), underlined(kernel.function), kernel.dispatch_key) == ("f", "run", key)


def test_blocks_from_the_macros_of_a_header():
    file = parsed("""
        namespace a::b { namespace {
        LIBRARY(JOIN(TORCH_EXTENSION_NAME, _cache), ops) { ops.def("f() -> ()"); }
        }}
        KERNEL_BLOCK(CUDA, "g.out", run<1, 2>)
        """)
    assert names(file.declarations + file.registrations) == ["{TORCH_EXTENSION_NAME}_cache::f", "lib::g.out"]
    assert [each.scope for each in file.blocks] == [("a", "b"), ()]


def test_braces_that_only_some_builds_have_keep_the_namespace():
    function = "void f() {\n#if A\nrun([] {\n#else\nrun();\n#endif\n#if A\n});\n#endif\n}\n"
    [block] = parsed("namespace a {\n" + function + "TORCH_LIBRARY(lib, m) {}\n}").blocks
    assert block.scope == ("a",)


def test_a_file_with_nothing_but_a_wrapper_is_checked():
    assert brief(
        findings_in(
            INCLUDE + 'KERNEL_BLOCK(Cuda, "f", run)\nKERNEL_BLOCK(CPU, "f", run)',
            name="a.cu",
            beside={"lib/wrappers.h": WRAPPERS},
        )
    ) == [("error", "unknown-dispatch-key", "Cuda")]


def test_a_function_takes_the_namespace_of_the_block_that_calls_it():
    file = parsed("""
        void add(torch::Library& lib) { lib.def("f() -> ()"); }
        void other(torch::Library& lib) { lib.def("g() -> ()"); }
        TORCH_LIBRARY(lib, m) { add(m); }
        """)
    assert (names(file.declarations), file.hidden) == (["lib::f", "{?}::g"], [])


@pytest.mark.parametrize(
    ("body", "hidden"),
    [
        ("define_all(m);", "{?}"),
        ("DEFINE_ALL();", "{?}"),
        ('#include "generated.inc"', "{?}"),
        ('m.def(("f_" + suffix + "() -> ()").c_str());', "f_{?}"),
        ('m.def("f_" QUOTE(BITS) "() -> ()");', "f_{BITS}"),
        ('auto s = "f() -> ()"; s = other; m.def(s);', "{?}"),
        ('#if A\n#define N "f"\n#else\n#define N "g"\n#endif\nm.def(N "() -> ()");', "{?}"),
    ],
)
def test_what_is_not_understood_is_hidden(body, hidden):
    file = in_block(body)
    assert (file.declarations, [each.name for each in file.hidden], file.not_understood) == ([], [hidden], 1)


def test_a_schema_that_differs_between_builds_has_only_its_name():
    [declaration] = in_block('m.def("f(int a"\n#if A\n", int b"\n#endif\n") -> ()");').declarations
    assert (declaration.id.name, declaration.is_readable) == ("f", False)


def test_a_template_is_not_read():
    file = parsed('TORCH_LIBRARY(lib, m) {\n{% for n in names %}\nm.def("{{ n }}(double x) -> ()");\n{% endfor %}\n}')
    assert (file.blocks, file.hidden[0].namespace) == ([], "lib")


def test_a_call_that_is_being_typed_hides_nothing_after_it():
    file = parsed('TORCH_LIBRARY(a, m) {\nm.impl("f\nm.def("g() -> ()");\nTORCH_LIBRARY(b, m) { m.def("h() -> ()"); }')
    assert names(file.declarations) == ["a::g", "b::h"]
    assert [each.is_closed for each in file.blocks[0].calls] == [False, True]


@pytest.mark.parametrize(
    "body",
    [
        "#define A B\n#define B A\nm.def(A);",
        "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(30)) + "m.def(M30);",
        "m.def(" + "QUOTE(" * 3000 + ")" * 3001,
        "ON_CPU(" * 3000,
    ],
    ids=["cycle", "doubling", "deep", "unclosed"],
)
def test_macros_without_end_define_nothing(body):
    assert in_block(body).declarations == []


def test_damaged_text_keeps_every_finding_inside_the_file():
    text = WRAPPERS + dedent("""
        constexpr auto kSchema = R"(g(Tensor x) -> ())";
        void add(torch::Library& m) { m.def(kSchema); }
        LIBRARY(JOIN(l, ib), m) {
          add(m); m.class_<A>("A");
          if (x) m.def(TORCH_SELECTIVE_SCHEMA("lib::f(int n=" QUOTE(4) ") -> ()"), {at::Tag::pointwise});
          ON_CPU("f", run); m.impl("g", torch::kCPU, [](Tensor x) { return; });
        }
        KERNEL_BLOCK(CUDA, "f", run)
        """)
    chance = random.Random(0)
    for _ in range(150):
        damaged = text
        for _ in range(3):
            at = chance.randrange(len(damaged))
            damaged = damaged[:at] + chance.choice(["", *'(){},"#;\n', "##"]) + damaged[at + chance.randrange(8) :]
        for finding in findings_in(damaged, name="ops.cpp"):
            assert 0 <= finding.location.span.start <= finding.location.span.end <= len(damaged)
