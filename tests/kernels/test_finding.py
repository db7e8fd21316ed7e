import random

import pytest

from shape_lsp.model.kernels.finding import calls_of, find_kernels
from shape_lsp.model.kernels.found import Found, Role
from tests.support.checking import dedent


def scanned(text):
    found = Found()
    list(find_kernels(text, found))
    return found


def kernels_in(text):
    """Name, role and the text that go-to lands on."""
    definitions = scanned(text).definitions
    return [(each.name, each.role, each.span.of(text)) for each in definitions if each.role is not Role.HELPER]


def names_in(body):
    return [name for name, _, _ in kernels_in(f"namespace at::native {{\n{body}\nvoid last() {{}}\n}}")]


@pytest.mark.parametrize(
    "text",
    [
        "namespace at::native { Tensor f(const Tensor& self) { return self; } }",
        "namespace at { namespace native { std::tuple<Tensor&, Tensor&> f(int a = g(), IntArrayRef b = {}) {} }}",
        "Tensor at::native::f() {}",
        'namespace at::native { inline namespace V1 { extern "C" { auto f() noexcept(true) -> decltype(g()) {} }}}',
        "namespace at::native { PUSH_WARNING(x)\nTensor f() __ubsan_ignore_undefined__ {} }",
        "namespace at::native { template <class T = int> Tensor f(T) {} }",
    ],
)
def test_a_plain_function_is_found(text):
    assert kernels_in(text) == [("f", Role.PLAIN, "f")]


@pytest.mark.parametrize(
    "body",
    [
        "Tensor f(const Tensor& self);",
        "static Tensor f() {}",
        "namespace { Tensor f() {} }",
        "namespace detail { Tensor f() {} }",
        "struct S : Base { Tensor f() {} };",
        "S::S(int a) : f(a) {}",
        "Shape::~Shape() {}",
        "S operator+(S a, S b) {}",
        "auto g = f([](int) { return 1; });",
        "// Tensor f() {\n/* Tensor f() { */",
        "const char* s = \"Tensor f() {\"; char c = '{'; int n = 1'000;",
        'const char* s = R"x(\n)" Tensor f() {\n)x";',
        "#if 0\nTensor f() {\n#endif",
        "#define UNUSED Tensor f() { \\\n }}",
    ],
)
def test_what_is_no_kernel_is_passed_over(body):
    assert names_in(body) == ["last"]


def test_only_native_namespaces_count():
    assert kernels_in("namespace at { Tensor f() {} } namespace mine::native { Tensor g() {} }") == [
        ("mine::g", Role.PLAIN, "g")
    ]


def test_every_branch_is_read_even_if_each_opens_a_brace():
    assert names_in("#ifdef A\nTensor f() {\n#elif B\nTensor g() {\n#else\nTensor h() {\n#endif\n}") == [*"fgh", "last"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_macros_of_the_same_file_are_expanded(line_end):
    text = dedent(r"""
        namespace at::meta {
        TORCH_META_FUNC(neg)(const Tensor& self) {}
        TORCH_PRECOMPUTE_META_FUNC2(sum, dim_IntList) (const Tensor& self) {}
        }
        namespace at::native {
        #define ONE(op, ...) /* pasted */ \
          TORCH_IMPL_FUNC(op ## _out)(__VA_ARGS__) { check(#op "}"); op##_stub(kCPU); }
        #define BOTH(op) ONE(op, int a, float b) Tensor& _##op##_(Tensor& self) {}
        BOTH(sin)
        #undef BOTH
        BOTH(cos)
        }
    """).replace("\n", line_end)
    assert kernels_in(text) == [
        ("neg", Role.META, "neg"),
        ("sum_dim_IntList", Role.META, "dim_IntList"),
        ("sin_out", Role.IMPL, "sin"),
        ("_sin_", Role.PLAIN, "sin"),
    ]
    impl = scanned(text).definitions[2]
    assert (impl.parameters, calls_of(impl, text)) == (("int", "float"), ["check", "sin_stub"])


def test_a_macro_given_to_an_unknown_one_defines_a_pattern():
    assert names_in("#define CAST(_, n) Tensor _cast_##n() {}\nFOR_ALL(Half, CAST)") == ["_cast_$", "last"]


@pytest.mark.parametrize(
    "macros",
    [
        "#define M0(x) M0(x) M0(x)",
        "#define M0(x) M1(x)\n#define M1(x) M0(x x)",
        "".join(f"#define M{n}(x) M{n + 1}(x x x x x x x x)\n" for n in range(30)),
        "".join(f"#define M{n}(x) M{n + 1}(x) M{n + 1}(x)\n" for n in range(30)),
        "".join(f"#define M{n} M{n + 1} M{n + 1}\n" for n in range(30)),
        "".join(f"#define M{n}(x) M{n + 1}(x)\n" for n in range(2000)),
    ],
    ids=["itself", "each other", "growing", "doubling", "doubling without arguments", "deep"],
)
def test_runaway_macros_end_soon(macros):
    text = f"{macros}\nM0(a);"
    assert names_in(text) == ["last"]
    # The scan pauses once for each expansion, so this counts its work without a clock.
    assert len(list(find_kernels(text, Found()))) < 10_000


def test_what_lies_in_absurdly_deep_namespaces_is_passed_over():
    found = scanned("namespace a {" * 1000 + "void deep() {}" + "}" * 1000 + "void after() {}")
    assert [each.name for each in found.definitions] == ["after"]


def test_calls_leave_out_methods_comments_and_the_dispatcher():
    text = "void f() { /* old_stub(x) */ a.add(b); at::mul(a); at::native::g<int>(a); h(a, abs_stub); }"
    assert calls_of(scanned(text).definitions[0], text) == ["g", "h", "abs_stub"]


def test_registrations_are_found_also_in_macros():
    text = dedent("""
        #define KERNEL(op) ALSO_REGISTER_AVX512_DISPATCH(op##_stub, &op##_kernel)
        REGISTER_DISPATCH(a_stub, &a)
        REGISTER_CUDA_DISPATCH(native::b_stub, [](int) { run(); });
        REGISTER_NO_CPU_DISPATCH(b_stub);
        KERNEL(sin)
    """)
    assert [(each.stub, each.span.of(text), each.variant) for each in scanned(text).registrations] == [
        ("a_stub", "a_stub", ""),
        ("b_stub", "b_stub", "CUDA"),
        ("sin_stub", "sin", "AVX512"),
    ]


def test_any_text_gives_spans_inside_it():
    pieces = 'namespace at::native :: { } ( ) ; , f structured_f impl TORCH_IMPL_FUNC M ## " \' /* // R"( \\ \n'.split(
        " "
    )
    pieces += ["\n#define M(x) ", "\n#if 0\n", "\n#if A\n", "\n#else\n", "\n#endif\n", "f() {", "REGISTER_DISPATCH("]
    generator = random.Random(0)
    spans = 0
    for _ in range(2000):
        text = " ".join(generator.choices(pieces, k=25))
        found = scanned(text)
        for each in found.definitions + found.registrations:
            assert 0 <= each.span.start < each.span.end <= len(text), text
            spans += 1
    assert spans
