"""Valid C++ that is easy to misread. Each has no finding, and a mistake beside it still has one."""

import pytest

from shape_lsp.rules.checker import Checker
from shape_lsp.workspace.snapshot import Extent
from tests.support.checking import brief, workspace_of

PARAMETERS = "const at::Tensor& x, int64_t n"
BODY = "{ return x; }"
RIGHT = f"at::Tensor f({PARAMETERS}) {BODY}\n"
WRONG = RIGHT.replace("int64_t", "int")
SCHEMA = '"op(Tensor x, int n) -> Tensor"'
DEF = f"m.def({SCHEMA});"


def library(*lines, head="TORCH_LIBRARY(lib, m)"):
    return "\n".join([head + " {", *lines, "}\n"])


def kernels(*lines):
    return library(*lines, head="TORCH_LIBRARY_IMPL(lib, CPU, m)")


def block(kernel="&f", before="", schema=SCHEMA):
    return library(before, f"m.def({schema}, {kernel});")


def taking(parameter):
    return RIGHT.replace("int64_t n", parameter)


def inside(namespace, *code):
    return "".join([f"namespace {namespace} {{\n", *code, "}\n"])


def found(text, header=""):
    """`header` is included. A dictionary gives other files instead."""
    files = header if isinstance(header, dict) else {"ops.h": header}
    workspace = workspace_of({"ops.cpp": f'#include "ops.h"\n{text}', **files}, "2.13")
    snapshots = (workspace.snapshot(path, Extent(files=workspace.open)) for path in workspace.open)
    return [each for snapshot in snapshots for each in brief(Checker().findings(snapshot))]


def cases(table):
    return pytest.mark.parametrize("case", [each if isinstance(each, tuple) else (each,) for each in table])


BEGIN = "#define BEGIN namespace a {\n#define END }\n"


@cases([
    WRONG + inside("a // ops\n", RIGHT, block()),
    WRONG + inside('a __attribute__((visibility("hidden")))', RIGHT) + inside("a", block()),
    WRONG + inside("a", RIGHT) + inside("[[deprecated]] a", block()),
    WRONG + inside("a::inline b", RIGHT, block()),
    f"#define NAME a\n{WRONG}" + inside("NAME", RIGHT, block()),
    f"{BEGIN}{WRONG}BEGIN\n{RIGHT}{block()}END",
    (f"BEGIN\n{WRONG}END\n{RIGHT}{block()}", BEGIN),
    (inside("a", '#include "a.h"\n') + RIGHT + block(), {"a.h": WRONG}),
    (RIGHT + block() + '#include "a.h"\n', {"a.h": WRONG}),
    (f'#if A\n#include "a.h"\n#else\n{RIGHT}{block()}#endif', {"a.h": WRONG}),
    (inside("", RIGHT, block()), inside("a", WRONG)),
    inside("a", RIGHT, inside("", WRONG)) + block("&a::f"),
    inside("a", WRONG) + inside("b", RIGHT) + inside("c", "namespace a = b;", block("&a::f")),
    inside("a", WRONG) + inside("b", RIGHT) + block("&a::f", "namespace a = b;"),
    f"struct K {{ static {WRONG} }};\n" + inside("a", "using K = Other;", block("&K::f")),
    WRONG + inside("a", "using other::f;", block()),
    WRONG + inside("a", f"at::Tensor (*f)({PARAMETERS}) = &g;", block("f")),
    WRONG + block("f", "Kernel f = &g;"),
    WRONG + 'void add(torch::Library& m, Kernel f) { m.impl("op", f); }\n' + library(DEF, "add(m, &g);"),
    WRONG + f"struct K {{ static {RIGHT} }};\nvoid K::add(torch::Library& m) {{ m.def({SCHEMA}, &f); }}\n",
    (block(), {"ops.h": f'extern "C" at::Tensor f({PARAMETERS});', "f.cu": '#include "ops.h"\n' + inside("a", 'extern "C" ', RIGHT)}),
    (block("&a::f"), {"ops.h": BEGIN + inside("a", f"at::Tensor f({PARAMETERS});"), "f.cu": f'#include "ops.h"\nBEGIN\n{RIGHT}END'}),
    (block(), {"include/ops.h": RIGHT, "examples/ops.h": WRONG}),
    (block(), {"a/ops.h": WRONG, "b/ops.h": RIGHT}),
])  # fmt: skip
def test_a_namesake_is_not_taken_for_the_kernel(case):
    assert found(*case) == []


SCALAR = block(schema='"op(Tensor x, Scalar n) -> Tensor"')


@cases([
    "using N = int;\n" + block(f"[](at::Tensor x, N n) {BODY}", "using N = int64_t;"),
    f"using N = int;\nstruct Base {{ using N = int64_t; }};\nstruct K : Base {{ static {taking('N n')} }};\n" + block("&K::f"),
    f"template <typename Scalar> struct K {{ static {taking('Scalar n')} }};\n" + block("&K<int64_t>::f"),
    f"template <std::integral Scalar> {taking('Scalar n')}" + block("&f<int64_t>"),
    inside("a", "using N = int;") + inside("b", "namespace a = wide;", taking("a::N n"), block()),
    (taking("Scalar n") + block(), inside("a", "using Scalar = int64_t;") + "using namespace a;"),
    "using Scalar = float;\n" + inside("at", taking("Scalar n"), SCALAR),
    "#if A\nusing Scalar = float;\n#else\nusing namespace at;\n#endif\n" + taking("Scalar n") + SCALAR,
    "using N = const int64_t;\n" + taking("N& n") + block(),
    f"#ifdef _WIN32\n{taking('long long n')}{block()}#endif",
    (f"at::Tensor f(at::Tensor x MORE);\n{block()}", "#define MORE , int64_t n"),
    (f"at::Tensor f(common);\n{block()}", f"#define common {PARAMETERS}"),
    (f'#define N int64_t\n#include "a.h"\n{block()}', {"a.h": "#ifndef N\n#define N int\n#endif\n" + taking("N n")}),
    f"#define KERNEL(listed...) at::Tensor f(listed);\nKERNEL({PARAMETERS})\n{block()}",
    f"#define KERNEL(...) at::Tensor f(at::Tensor x __VA_OPT__(,) __VA_ARGS__);\nKERNEL(int64_t n)\n{block()}",
    f"#if A\nvoid\n#else\nat::Tensor\n#endif\nf({PARAMETERS}) {BODY}\n{block()}",
    f"#if A\nat::Tensor f(int n)\n#else\nat::Tensor f({PARAMETERS})\n#endif\n{BODY}\n{block()}",
])  # fmt: skip
def test_a_type_with_another_meaning_is_not_compared(case):
    assert found(*case) == []


@pytest.mark.parametrize("default", ["1 << 20", "N < 2", "std::max(8 >> 1, 2)", "Pick<1, 2>::value", "Sum{1, 2}"])
def test_a_default_hides_no_parameter(default):
    text = taking(f"int64_t n = {default}, float a = 0") + block(schema='"op(Tensor x, int n, float a) -> Tensor"')
    assert found(text) == [("error", "kernel-signature", "float a")]


@cases([
    inside("a // ops\n", WRONG, block()),
    inside("a", "inline ", inside("b", WRONG, block())),
    WRONG + block(before="auto other = &f; use(f);"),
    "using N = int;\n" + inside("a", taking("N n"), block()),
    (f"BEGIN\n{WRONG}{block()}END", BEGIN),
    (RIGHT + block(), "at::Tensor f(at::Tensor x);"),
    inside("a", "void add(torch::Library& m) {", DEF, "}") + kernels("a::add(m);"),
    f"#if 1\n{WRONG}#else\n{RIGHT}#endif\n{block()}",
])  # fmt: skip
def test_a_mistake_in_such_code_is_still_an_error(case):
    assert [each[0] for each in found(*case)] == ["error"]


@cases([
    library('std::string s = "op(Tensor x";', 's.append(") -> ()");', "m.def(s.c_str());"),
    'const char* s = "";\nvoid pick() { s = other; }\n' + library("pick();", "m.def(s);"),
    'const char* s = "lib";\nvoid add(torch::Library& m, const char* s) { m.def(s); }\n',
    'void add(torch::Library& m, const char* s = "") { m.def(s); }\n',
    library('m.def(schema("op"));', 'm.def(my::schema("other", "Tensor x"));'),
    library('m.def(std::string("op() -> ();", 10).c_str());'),
    library(r'm.def("op(Tensor x,\x20int n,\040int k) -> ()");'),
    library("m.def(", "#if A", f"{SCHEMA},", "#else", '"op() -> ()",', "#endif", "&g);"),
    library(DEF) + library(head="TORCH_LIBRARY_IMPL(lib,\n#if A\nHIP,\n#else\nCUDA,\n#endif\nm)"),
    *(f"{lines}\n" + library('m.def("op(double a) -> ()");') + "#endif" for lines in ("#if false", "#if (0)", "#if A\n#elif 0", "#if 1\n#else")),
    (library('m.def("lib::op() -> ()");', head="TORCH_LIBRARY(name, m)"), "#define name lib"),
    (library(head="TORCH_LIBRARY_IMPL(lib, Accelerator, m)"), "#define Accelerator CUDA"),
    library(f"m.def({SCHEMA}, {{my::Tag::compliant}});"),
    library(DEF, 'm.impl("op", my::DispatchKey::Fast, &g);', 'm.impl("op", at::kNPU, &g);'),
    WRONG + block("my::dispatch(at::kCPU, &f)"),
    library('m.def("get_tag", get_tag);', 'm.def("op", TORCH_FN(g<Tag>));'),
    "std::vector<at::Tag> usual;\n" + library(f"m.def({SCHEMA}, usual);", 'm.impl("op", &g);'),
])  # fmt: skip
def test_an_argument_means_what_the_compiler_sees(case):
    assert found(*case) == []


WITH_CLASS = 'm.def("op(__torch__.torch.classes.lib.C c) -> ()");'


@cases([
    f"void add(torch::Library& m, bool all) {{ if (all) {DEF} }}\n" + kernels("add(m, false);"),
    'void add(torch::Library& a, torch::Library& b) { a.def("other::op() -> ()"); }\n' + library("add(other, m);"),
    inside("a", f"void add(torch::Library& m) {{ {DEF} }}") + kernels("b::add(m);"),
    library("{ static auto m = MAKE_TORCH_LIBRARY(other);", 'm.def("other::op() -> ()"); }'),
    'void fill(Library& books) { books.def("a title"); }\n' + library(DEF),
    library("classes(m);", WITH_CLASS) + 'void classes(torch::Library& m) { m.class_<C>("C"); }',
    library(f"auto later = [&] {{ {WITH_CLASS} }};", 'm.class_<C>("C");', "later();"),
    RIGHT + library(DEF) + '#if A\nTORCH_LIBRARY_IMPL(lib, CPU, m) {\n#else\nSTABLE_TORCH_LIBRARY_IMPL(lib, CPU, m) {\n#endif\n#if A\nm.impl("op", &f);\n#endif\n}',
    "void f(unsigned long* stack, size_t inputs, size_t outputs);\n" + library(DEF, 'm.impl("op", f);', head="STABLE_TORCH_LIBRARY(lib, m)"),
])  # fmt: skip
def test_a_call_is_judged_only_with_its_own_library(case):
    assert found(*case) == []


@pytest.mark.parametrize("body", ["auto fill = [](float* x) { x[0] = 1; };", "\n#if 0\nx.zero_();\n#endif\n"])
def test_what_only_looks_like_a_write(body):
    assert found(RIGHT.replace("return", f"{body} return") + block()) == []
