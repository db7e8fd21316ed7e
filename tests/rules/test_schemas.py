import pytest

from tests.support.checking import brief, check, findings_in, underlined


@pytest.mark.parametrize(
    ("written", "replacement"),
    [
        ("int64_t", "int"),
        ("double", "float"),
        ("std::array<bool,3>", "bool[3]"),
        ("std::array<bool, 3>", "bool[3]"),
        ("IntArrayRef", "int[]"),
        ("at::TensorList", "Tensor[]"),
        ("Generator*", "Generator?"),
        ("std::string", "str"),
        ("const Tensor&", "Tensor"),
        ("const at::Tensor &", "Tensor"),
        ("Tensor&", "Tensor(a!)"),
        ("c10::optional<int64_t>", "int?"),
        ("List[int]", "int[]"),
        ("TensorOptions", "*, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"),
    ],
)
def test_a_legacy_type_is_underlined_alone_and_told_its_replacement(written, replacement):
    (finding,) = findings_in(f"- func: f(Tensor self, {written} x, int y) -> Tensor\n")
    assert brief([finding]) == [("error", "legacy-type", written)]
    assert finding.message.endswith(f"Write `{replacement}`.")


@pytest.mark.parametrize(
    ("type_", "written", "replacement", "severity"),
    [
        ("bool", "true", "True", "warning"),
        ("Generator?", "nullptr", "None", "warning"),
        ("int?", "c10::nullopt", "None", "error"),
        ("Tensor?", "{}", "None", "warning"),
        ("int[]", "{}", "[]", "error"),
        ("int[2]", "{0, 1}", "[0,1]", "error"),
        ("int", "Reduction::Mean", "Mean", "error"),
    ],
)
def test_a_legacy_default_is_an_error_only_where_torchgen_refuses_it(type_, written, replacement, severity):
    (finding,) = findings_in(f"- func: f({type_} x={written}) -> Tensor\n  tags: nondeterministic_seeded\n")
    assert brief([finding]) == [(severity, "legacy-default", written)]
    assert finding.message.endswith(f"Write `{replacement}`.")


def test_every_mistake_of_a_schema_is_reported():
    check("""
        - func: f_(Tensor self, int64_t a,double b=true) -> Tensor(a!)
                   ^^^^^^ error inplace-self-not-mutable
                                ^^^^^^^ error legacy-type
                                         ^ error schema-spacing
                                          ^^^^^^ error legacy-type
                                                   ^^^^ warning legacy-default
        - func: g(Tensor self) -> void
                                  ^^^^ error legacy-type
    """)


def test_spans_follow_quoted_and_folded_schemas():
    check("""
        - func: 'f(str s=''é'', int64_t a=1) -> Tensor'
                                ^^^^^^^ error legacy-type
        - func: "g(str s=\\"\\u00e9\\", int64_t a=1) -> Tensor"
                                     ^^^^^^^ error legacy-type
        - func: >-
            h(Tensor self,
            int64_t a) -> Tensor
            ^^^^^^^ error legacy-type
    """)


def test_out_arguments():
    check("""
        - func: a.out(Tensor self, Tensor(a!) out) -> Tensor(a!)
                                   ^^^^^^^^^^^^^^ error out-not-keyword-only
        - func: b.out(Tensor self, *, Tensor out) -> Tensor(a!)
                                      ^^^^^^ error out-not-mutable
        - func: c.out(Tensor self, *, Tensor(a!) x, Tensor(b!) y) -> (Tensor(a!), Tensor(c!))
                                                                                  ^^^^^^^^^^ error out-return-mismatch
        - func: d_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
                 ^^^^ error out-suffix
        - func: e.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          variants: function, method
                              ^^^^^^ error out-as-method
    """)


@pytest.mark.parametrize(
    ("arguments", "span", "says"),
    [
        ("Tensor self, int axis, bool keep=False, *", "axis", "has `dim` in the place of `axis`"),
        ("Tensor self, SymInt dim, bool keep=False, *", "SymInt", "`dim` is `SymInt` here but `int` in `f`"),
        ("Tensor self, int dim, bool keep=True, *", "True", "`keep` defaults to `False`"),
        ("Tensor self, int dim, *, bool keep=False", "bool keep=False", "`keep` is positional"),
        ("Tensor self, bool keep=False, *", "bool keep=False", "also takes `int dim`"),
        ("Tensor self, int n, int dim, bool keep=False, *", "int n", "does not take `int n`"),
    ],
)
def test_drift_names_the_argument_and_links_the_functional_variant(arguments, span, says):
    text = f"- func: f(Tensor self, int dim, bool keep=False) -> Tensor\n- func: f.out({arguments}, Tensor(a!) out) -> Tensor(a!)\n  dispatch:\n    CPU: k\n"
    (finding,) = findings_in(text)
    assert brief([finding]) == [("error", "variant-drift", span)]
    assert says in finding.message
    assert finding.related[0][0].span.end < text.index("\n")


def test_the_odd_one_of_three_variants_is_blamed():
    (finding,) = check("""
        - func: f(Tensor self, int axis) -> Tensor
                                   ^^^^ error variant-drift
          structured_delegate: f.out
        - func: f_(Tensor(a!) self, int dim) -> Tensor(a!)
          structured_delegate: f.out
        - func: f.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: k
    """)
    assert underlined(finding.related[0][0]) == "dim"


@pytest.mark.parametrize(
    ("entry", "suggestion"),
    [
        ("f(Tensro self) -> Tensor", "Tensor"),
        ("f(Tensor self) -> Tensor\n  dispach: {CPU: k}", "dispatch"),
        ("f(Tensor self) -> Tensor\n  dispatch: {SparseCpu: k}", "SparseCPU"),
        ("f(Tensor self) -> Tensor\n  tags: [core, point_wise]", "pointwise"),
    ],
)
def test_did_you_mean(entry, suggestion):
    (finding,) = findings_in(f"- func: {entry}\n")
    assert finding.message.endswith(f"Did you mean `{suggestion}`?")


def test_the_2019_dialect_refuses_less():
    check(
        """
        - func: add(Tensor self, Tensor other) -> Tensor
        - func: add(Tensor self, IntArrayRef sizes, double alpha) -> void
                                 ^^^^^^^^^^^ warning legacy-type
                                                    ^^^^^^ error legacy-type
          variant: method
          ^^^^^^^ warning unknown-key
        - func: add_(Tensor(a!) self, bool exact=true) -> Tensor(a!) self
                                                 ^^^^ error legacy-default
                                                          ^^^^^^^^^^^^^^^ error inplace-return-mismatch
        - func: add(Tensor self, *, Tensor?(a!) out) -> Tensor(b!)
                                                        ^^^^^^^^^^ error out-return-mismatch
        """,
        release="legacy",
    )


def test_a_later_namesake_hides_a_structured_out_variant_from_its_delegates():
    findings = findings_in("""\
- func: f(Tensor self) -> Tensor
  structured_delegate: f.out
- func: f.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: f_out
- func: f.out(Tensor self, int n) -> Tensor
""")
    assert ("error", "unknown-delegate", "f.out") in brief(findings)
