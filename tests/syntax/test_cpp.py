import pytest

from shape_lsp.syntax.cpp.directives import exclude_each_other
from shape_lsp.syntax.cpp.expressions import free_words
from shape_lsp.syntax.cpp.functions import Function
from shape_lsp.syntax.cpp.scanner import Body, UnknownMacro, scan
from shape_lsp.syntax.cpp.strings import cpp_string, tokens_of


def events(text, kind):
    return [event for event in scan(text) if isinstance(event, kind)]


def strings_in(text):
    return [cpp_string(text, token).value for token in tokens_of(text) if token.bodies]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('"a" /* "x" */ "b" // "y"\n "c", "d"', ["abc", "d"]),
        (r'"a\"\n" R"x(\n)")x"', ['a"\n\\n)"']),
        ('"a\\\r\nb"', ["ab"]),
        ('\'"\', "a", 1\'000, "b', ["a", "b"]),
        ('// continued \\\n "x"\r"a"', ["a"]),
        ('#include "x"\n#define URL "http://x" /* one\n "two" */\n"a"', ["a"]),
        ('#if 0 // off\n"x"\n#if A\n#else\n"y"\n#endif\n#else\n"a"\n#endif\n"b"', ["a", "b"]),
        ('#if 0 && A\n"x"\n#endif\n#if 0 || A\n"a"\n#endif', ["a"]),
    ],
)
def test_string_values(text, values):
    assert strings_in(text) == values


def test_tokens_know_their_branches():
    a, b, c, d = tokens_of("#  if defined(A)  // why\na\n#elif B\nb\n#else\nc\n#endif\nd")
    assert [each.branches[0].directive for each in (a, b, c)] == ["#if defined(A)", "#elif B", "#else of #elif B"]
    assert exclude_each_other(a.branches, c.branches)
    assert not exclude_each_other(a.branches, d.branches)


@pytest.mark.parametrize(
    ("written", "type_", "name"),
    [
        ("int n", "int", "n"),
        ("const int64_t N", "int64_t", "N"),
        ("Tensor &self", "Tensor&", "self"),
        ("at :: Tensor const & self", "const at::Tensor&", "self"),
        ("const ::std::optional< at::Tensor >& /*unused*/ x", "const ::std::optional<at::Tensor>&", "x"),
        ("std::array<bool,3> mask", "std::array<bool, 3>", "mask"),
        ("ArrayRef<const T*> items", "ArrayRef<const T*>", "items"),
        ("char const* const text", "const char*", "text"),
        ("float* __restrict__ data", "float*", "data"),
        ("int sizes[3]", "int[3]", "sizes"),
        ("[[maybe_unused]] bool flag", "bool", "flag"),
        ("C10_UNUSED bool flag", "bool", "flag"),
        ("unsigned long", "unsigned long", ""),
        ("const Scalar", "Scalar", ""),
        ("at::Tensor", "at::Tensor", ""),
        ("const Tensor&", "const Tensor&", ""),
    ],
)
def test_a_parameter_has_a_type_a_name_and_a_span(written, type_, name):
    text = f"void f(int first = g(1, 2), {written} = {{}}, double last) {{}}"
    (function,) = events(text, Function)
    assert [(each.type, each.name, each.span.of(text)) for each in function.parameters()] == [
        ("int", "first", "int first"),
        (type_, name, written),
        ("double", "last", "double last"),
    ]


@pytest.mark.parametrize(
    ("head", "result"),
    [
        ("void f(void)", "void"),
        ("static inline Tensor const & ns::f()", "const Tensor&"),
        ("TORCH_API ::std::tuple<Tensor&,Tensor> f()", "::std::tuple<Tensor&, Tensor>"),
        ("template <class T, int N = 2> std::vector<T> f()", "std::vector<T>"),
        ("PUSH_WARNING(x) [[nodiscard]] unsigned int f()", "unsigned int"),
        ("std::function<void(int)> f()", "std::function<void(int)>"),
        ("auto f() noexcept -> int64_t", "int64_t"),
        ("Shape::Shape()", ""),
    ],
)
def test_a_function_has_a_result(head, result):
    (function,) = events(head + " {}", Function)
    assert (function.result(), function.parameters()) == (result, [])


def test_a_function_knows_its_scope_and_body():
    text = "namespace a::b { namespace { void f() {} } int C::g() { if (x) {} } REGISTER(g); }"
    assert [(each.scope, each.name.text, each.is_local) for each in events(text, Function)] == [
        (("a", "b", "(anonymous)"), "f", True),
        (("a", "b", "C"), "g", False),
    ]
    assert [(each.function_index, each.span.of(text)) for each in events(text, Body)] == [
        (0, "{}"),
        (1, "{ if (x) {} }"),
    ]
    assert [each.name.text for each in events(text, UnknownMacro)] == ["C", "REGISTER"]


def test_literals_and_stringified_arguments_survive_an_expansion():
    text = r"""
        #define OP(name, rest) void def_ ## name(int64_t name) { m.def(#name "(name ## x) // " rest, # rest); }
        OP(add, /* a schema */ "->  \"()"   + 1)
    """
    (function,), (body,) = events(text, Function), events(text, Body)
    assert (function.name.text, function.name.locate().of(text)) == ("def_add", "add")
    assert strings_in(body.span.of(body.source.text)) == ['add(name ## x) // ->  "()', r'"->  \"()" + 1']


def test_a_body_that_every_branch_closes_is_not_read_again_without_end():
    text = "void f() {" + " " * 100_000 + "\n#if A\n" + "}\n#elif A\n" * 1000
    assert len(events(text, Body)) == 12


def test_free_words_leave_out_members_namespaces_comments_and_literals():
    text = "at::mul(grad, self.conj()) * f (x->y, 1e5, \"a\", 'b') /* c */ // d"
    assert [(each.text, each.span.of(text), each.is_called) for each in free_words(text)] == [
        ("grad", "grad", False),
        ("self", "self", False),
        ("f", "f", True),
        ("x", "x", False),
    ]
