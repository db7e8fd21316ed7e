"""The kernels of custom operators, against their schemas."""

import json
import random

import pytest

from shape_lsp.formats.cpp_operators.file import CppFile
from shape_lsp.formats.cpp_operators.kernels.resolving import places_of
from shape_lsp.formats.cpp_operators.kernels.types import needed_signature
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.fixing import fixed
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.text import Document
from shape_lsp.workspace.snapshot import Extent
from tests.support.checking import FOLDER, brief, findings_in, shape_lsp, workspace_of, write_files

SCALE = "scale(Tensor x, int n) -> Tensor"
RIGHT = "at::Tensor f(const at::Tensor& x, int64_t n)"
WRONG = "at::Tensor f(const at::Tensor& x, int n)"
BODY = " { return x; }\n"
SIGNATURE = "kernel-signature"
AT_N = [("error", SIGNATURE, "int n")]


def block(kernel="&f", schema=SCALE, prefix=""):
    name = schema.partition("(")[0]
    return f'{prefix}TORCH_LIBRARY(lib, m) {{\n  m.def("{schema}");\n  m.impl("{name}", {kernel});\n}}\n'


def stable(schema, kernel="TORCH_BOX(&f)"):
    return (
        f'STABLE_TORCH_LIBRARY(lib, m) {{ m.def("{schema}"); }}\n'
        f'STABLE_TORCH_LIBRARY_IMPL(lib, CPU, m) {{ m.impl("op", {kernel}); }}\n'
    )


def found(text, name="ops.cpp", **beside):
    return brief(findings_in(text, name=name, beside={key.replace("_", "."): each for key, each in beside.items()}))


def after_fixes(text):
    return fixed(workspace_of({"ops.cpp": text}).snapshot(FOLDER / "ops.cpp"), Checker(), True).text


@pytest.mark.parametrize(
    ("code", "kernel"),
    [
        ("{}" + BODY, "f"),
        ("{}" + BODY, "TORCH_FN(f)"),
        ("{};\n", "torch::dispatch(torch::kCPU, TORCH_FN(::f))"),
        ("namespace a::b {{ static {} {{ return x; }} }}\n", "&a::b::f"),
        ("namespace {{ {} {{ return x; }} }}\n", "&f"),
        ("namespace a {{ {}; }}\nusing namespace a;\n", "&f"),
        ("namespace a {{ {}; }}\nusing a::f;\n", "&f"),
        ("namespace a {{ {}; }}\nnamespace b {{ " + RIGHT + "; }}\n", "&a::f"),
        ("template <bool b> class K final : Base {{ public: static {} {{ return x; }} }};\n", "TORCH_FN(K<true>::f)"),
        ("template <typename T, int N> {}" + BODY, "&f<float, 2>"),
        ("{};\n" + RIGHT + ";\n", "static_cast<at::Tensor (*)(const at::Tensor&, int)>(&f)"),
        ("{};\n" + RIGHT + ";\n", "(at::Tensor (*)(const at::Tensor&, int))&f"),
        ("", "[](const at::Tensor& x, int n) { return x; }"),
        ("#if 0\n" + RIGHT + ";\n#else\n{};\n#endif\n", "&f"),
    ],
)
def test_the_kernel_is_found(code, kernel):
    assert found(code.replace(BODY, ";").format(WRONG) + block(kernel)) == AT_N


@pytest.mark.parametrize(
    ("code", "kernel"),
    [
        (f"{WRONG};", "wrap(&f)"),
        (f"{WRONG};", "&other::f"),
        (f"{WRONG};", "torch::CppFunction::makeFromBoxedFunction<&f>()"),
        (f"{WRONG};\n#if A\n#define f g\n#endif\n", "&f"),
        (f"#if A\n{WRONG};\n#else\n{RIGHT};\n#endif\n", "&f"),
        (f"{WRONG};\n{RIGHT};\n", "static_cast<Kernel>(&f)"),
        ("at::Tensor f(const at::Tensor& x, Count n);", "&f"),
        ("at::Tensor f(ARGUMENTS);", "&f"),
        ("at::Tensor f(c10::DispatchKeySet keys, at::Tensor x, const long n [[maybe_unused]]);", "&f"),
        ("template <typename... Rest> at::Tensor f(Rest... rest);", "&f<at::Tensor, int64_t>"),
        ("template <typename Scalar> at::Tensor f(at::Tensor x, Scalar n);", "&f<int64_t>"),
        ("#if A\nusing N = int;\n#else\nusing N = long;\n#endif\nat::Tensor f(at::Tensor x, N n);", "&f"),
        ("using N = long;\nnamespace a { using N = int; }\nat::Tensor f(at::Tensor x, N n);", "&f"),
        ("using A = B;\nusing B = A;\nat::Tensor f(at::Tensor x, A n);", "&f"),
    ],
)
def test_what_fits_or_is_not_known_is_silent(code, kernel):
    assert found(f"{code}\n{block(kernel)}") == []


@pytest.mark.parametrize(
    ("schema", "head", "place"),
    [
        ("op(Tensor x, float a) -> ()", "void f(at::Tensor x, float a)", "float a"),
        ("op(Tensor x, int[] a) -> ()", "void f(at::Tensor x, std::vector<int> a)", "std::vector<int> a"),
        ("op(Tensor? a) -> ()", "void f(std::optional<at::Tensor>& a)", "std::optional<at::Tensor>& a"),
        ("op(Tensor x, SymInt a) -> ()", "void f(at::Tensor x, const c10::SymInt& a)", "const c10::SymInt& a"),
        ("op(SymInt a, SymInt b) -> ()", "void f(c10::SymInt a, int64_t b)", "int64_t b"),
        ("op(Tensor x, bool a) -> ()", "void f(at::Tensor x)", ")"),
        ("op(Tensor x) -> ()", "void f(at::Tensor x, bool a)", "bool a"),
        ("op(Tensor x) -> SymInt", "int64_t f(at::Tensor x)", "int64_t"),
        (
            "op(Tensor x) -> (Tensor, Tensor)",
            "auto f(at::Tensor x) -> std::vector<at::Tensor>",
            "std::vector<at::Tensor>",
        ),
    ],
)
def test_a_difference_is_one_error_that_its_fix_removes(schema, head, place):
    text = f"{head} {{ throw 0; }}\n{block(schema=schema)}"
    assert found(text) == [("error", SIGNATURE, place)]
    assert found(after_fixes(text)) == []


def test_a_fix_keeps_comments_and_line_ends():
    text = f"at::Tensor f(at::Tensor x, // in\n  int /* how often */ n){BODY}{block()}".replace("\n", "\r\n")
    assert after_fixes(text) == text.replace("int /* how often */ n", "int64_t /* how often */ n")


def test_an_alias_in_a_header_is_followed():
    text = f'#include "types.h"\nat::Tensor f(at::Tensor x, my::count n);\n{block()}'
    assert found(text, types_h="namespace my { typedef int count; }") == [("error", SIGNATURE, "my::count n")]


def test_a_type_that_fits_no_schema_needs_none():
    assert found(f'{WRONG}{BODY}TORCH_LIBRARY(lib, m) {{ m.def("scale", &f); }}') == AT_N


def test_a_generator_has_to_be_optional():
    text = "void f(at::Generator g);\n"
    assert found(text + block(schema="op(Generator g) -> ()")) == [("error", SIGNATURE, "at::Generator g")]
    assert found(text + block(schema="op(Generator? g) -> ()")) == []


@pytest.mark.parametrize(
    ("argument", "parameter", "is_wrong"),
    [
        ("float a", "float a", True),
        ("int a", "double a", True),
        ("int? a", "int64_t a", True),
        ("Tensor a", "std::optional<Tensor> a", True),
        ("int a", "int a", False),
        ("SymInt a", "int64_t a", False),
        ("Tensor!? a", "std::optional<Tensor>& a", False),
        ("int[] a", "torch::headeronly::IntHeaderOnlyArrayRef a", False),
    ],
)
def test_the_stable_abi_loads_a_wrong_type(argument, parameter, is_wrong):
    text = f"using torch::stable::Tensor;\nvoid f(Tensor x, {parameter});\n" + stable(f"op(Tensor x, {argument}) -> ()")
    assert found(text) == [("warning", SIGNATURE, parameter)] * is_wrong


def test_the_stable_abi_needs_a_boxed_kernel():
    blocks = stable("op(Tensor x) -> ()", "&f")
    text = f"void f(torch::stable::Tensor x);\n{blocks}"
    assert found(text) == [("error", "unusable-kernel", "&f")]
    assert "TORCH_BOX(&f)" in after_fixes(text)
    assert found(f"void f(StableIValue* stack, uint64_t inputs, uint64_t outputs);\n{blocks}") == []


def test_exchanged_parameters():
    text = "void f(at::Tensor b, at::Tensor a) {}\n" + block(schema="op(Tensor a, Tensor b) -> ()")
    assert found(text) == [("warning", "kernel-parameter-order", "at::Tensor b")]


@pytest.mark.parametrize(
    ("body", "writes"),
    [
        ("x.copy_(y);", True),
        ("x.narrow(0, 0, n).zero_();", True),
        ("x[0] = 1;", True),
        ("x += y;", True),
        ("at::add_out(x, y, y);", True),
        ("x.data_ptr<float>()[0] = 1;", True),
        ("float* p = x.mutable_data_ptr<float>(); p[n] += 1;", True),
        ("float* p = x.mutable_data_ptr<float>(); use(p[n]);", False),
        ("at::add_out(y, x, x); y.copy_(x); a.x.zero_();", False),
        ("x = x.clone(); x.zero_();", False),
        ("x.clone().zero_(); x.requires_grad_(); // x.zero_();", False),
        ("[](at::Tensor x) { x.zero_(); }(y);", False),
    ],
)
def test_a_write_without_a_mark(body, writes):
    text = f"void f(at::Tensor x) {{ {body}\n}}\n" + block(schema="op(Tensor x) -> ()")
    assert found(text) == [("warning", "undeclared-write", "x")] * writes
    assert ("op(Tensor(a!) x)" in after_fixes(text)) == writes


def impl(key, head):
    return f'static {head}{BODY}TORCH_LIBRARY_IMPL(lib, {key}, m) {{ m.impl("scale", &f); }}\n'


@pytest.mark.parametrize(("key", "severity"), [("CPU", "error"), ("XPU", "warning")])
def test_two_kernels_need_one_signature(key, severity):
    first = f'TORCH_LIBRARY(lib, m) {{ m.def("{SCALE}"); }}\n' + impl(key, RIGHT)
    second = impl("CUDA", RIGHT.replace("const ", ""))
    assert found(second, "b.cpp", a_cpp=first) == [(severity, "conflicting-kernels", "at::Tensor& x")]
    assert found(first, "a.cpp", b_cpp=second) == []


def test_a_kernel_for_pytorchs_operator_has_the_dispatchers_signature():
    beside = {"native_functions.yaml": "- func: scale(Tensor self, int n) -> Tensor\n"}

    def rules(head):
        text = impl("PrivateUse1", head).replace("lib", "aten")
        return [each.rule for each in findings_in(text, name="ops.cpp", beside=beside)]

    assert [rules(each) for each in (RIGHT, WRONG, RIGHT.replace("const ", ""))] == [
        [],
        [SIGNATURE],
        ["conflicting-kernels"],
    ]


def project(declared=WRONG, defined=WRONG, comment=""):
    include = '#include "ops.h"\n'
    return {"ops.h": f"{declared};\n", "f.cu": f"{include}{comment}{defined}{BODY}", "ops.cpp": include + block()}


def places(folder, *arguments):
    run = shape_lsp("check", "--output-format", "json", *arguments, cwd=folder)
    return [(each["path"], each["severity"]) for each in json.loads(run.stdout)]


def test_a_mistake_is_shown_once_whatever_is_checked(tmp_path):
    write_files(tmp_path, project())
    assert places(tmp_path, ".") == [("f.cu", "error")]
    assert places(tmp_path, "f.cu") == [("f.cu", "error")]
    assert places(tmp_path, "ops.cpp") == [("ops.cpp", "error")]
    assert places(tmp_path, "--with-related", "ops.cpp") == [("f.cu", "error")]


def findings_by_file(workspace):
    return {
        path.name: brief(Checker().findings(workspace.snapshot(path, Extent(files=workspace.open))))
        for path in workspace.open
    }


def test_a_definition_that_differs_from_its_prototype():
    nothing = {"ops.h": [], "f.cu": [], "ops.cpp": []}
    assert findings_by_file(workspace_of(project(RIGHT))) == nothing | {"f.cu": [("warning", SIGNATURE, "int n")]}
    assert findings_by_file(workspace_of(project(defined=RIGHT))) == nothing | {"ops.h": AT_N}


@pytest.mark.parametrize("namespace", ["", "other"])
def test_a_definition_in_another_namespace(namespace):
    files = project(RIGHT) | {"f.cu": f'#include "ops.h"\nnamespace {namespace} {{ {RIGHT}{BODY}}}'}
    assert findings_by_file(workspace_of(files)) == {"ops.h": [], "f.cu": [("warning", SIGNATURE, "f")], "ops.cpp": []}


def test_a_comment_at_the_kernel_silences_the_impl_too():
    workspace = workspace_of(project(comment=f"// shape-lsp: ignore[{SIGNATURE}]\n"))
    assert [Checker().findings(workspace.snapshot(path)) for path in workspace.open] == [[], [], []]


def test_the_place_of_a_kernel_is_its_definition():
    snapshot = workspace_of(project()).snapshot(FOLDER / "ops.cpp")
    [place] = places_of(snapshot.project.sources, snapshot.file(CppFile).registrations[0])
    assert (place.document.path.name, place.span.of(place.document.text)) == ("f.cu", "f")


@pytest.mark.parametrize("is_stable", [False, True])
def test_the_needed_signature_fits(is_stable):
    schema = "op(Tensor! a, Tensor? b, SymInt[]? c, str d, bool[2] e, Tensor[] g, ScalarType h) -> (Tensor, int[])"
    head = needed_signature(parse_jit_schema(schema), "f", is_stable)
    assert "auto" not in head
    assert found(f"{head};\n{stable(schema) if is_stable else block(schema=schema)}") == []


def test_after_any_edit_the_findings_equal_fresh_ones():
    chance, files = random.Random(0), project()
    workspace = workspace_of(files)
    pieces = (
        "(",
        ")",
        "<",
        "{",
        "}",
        ",",
        ";",
        "&",
        "[",
        "::",
        "\n#if A\n",
        "struct ",
        "using ",
        "template ",
        "64_t",
        "",
    )
    for _ in range(150):
        name = chance.choice(sorted(files))
        text = project()[name]
        at = chance.randrange(len(text))
        files[name] = text[:at] + chance.choice(pieces) + text[at + chance.randrange(3) :]
        workspace.open[FOLDER / name] = Document(FOLDER / name, files[name])
        assert findings_by_file(workspace) == findings_by_file(workspace_of(files)), files


@pytest.mark.parametrize(
    ("schema", "kernel", "message"),
    [
        ("op() -> None", "[]() -> void {}", "No C++ result fits the schema's `None`. For no result, write `-> ()` there."),
        ("op(complex z) -> ()", "[](std::complex<double> z) {}", "The lambda takes `z` as `std::complex<double>`. Write `c10::complex<double>`."),
        ("op() -> Capsule", "[]() -> void {}", "The lambda returns `void`, which does not fit the schema. Change one of the two."),
    ],
)  # fmt: skip
def test_the_advice_names_only_what_can_be_written(schema, kernel, message):
    assert [each.message for each in findings_in(block(kernel, schema), name="ops.cpp")] == [message]
