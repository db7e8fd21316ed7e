from tests.support.checking import PYTHON, check, findings_in


def test_a_comment_silences_one_rule_in_one_entry():
    check("""
        # shape-lsp: ignore[legacy-type]
        - func: a(int64_t n) -> Tensor
        - func: b(int64_t n, bool x=true) -> Tensor  # shape-lsp: ignore[legacy-type] because
                                    ^^^^ warning legacy-default
        - func: c(int64_t n, bool x=true) -> Tensor
          # shape-lsp: ignore[legacy-type, legacy-default]
        - func: d(int64_t n) -> Tensor
                  ^^^^^^^ error legacy-type
    """)


def test_a_comment_silences_one_statement():
    check(
        """
        from shapes import f
        # shape-lsp: ignore[mapping-without-namespace]
        add_shape_compute_mapping("a() -> Tensor", f)
        add_shape_compute_mapping(  # shape-lsp: ignore[mapping-without-namespace]
            "b() -> Tensor", f
        )
        add_shape_compute_mapping("c() -> Tensor", f)
                                   ^ error mapping-without-namespace
        """,
        name=PYTHON,
    )


def test_a_misspelt_rule_is_pointed_out():
    hint = check("""
        - func: a(int64_t n) -> Tensor  # shape-lsp: ignore[legacy-typ]
                  ^^^^^^^ error legacy-type
                                                            ^^^^^^^^^^ hint unused-ignore
    """)[1]
    assert "Did you mean `legacy-type`?" in hint.message


def test_a_comment_on_the_first_line_works_behind_a_bom():
    assert findings_in("\ufeff# shape-lsp: ignore[legacy-type]\n- func: f(double x) -> ()\n") == []
