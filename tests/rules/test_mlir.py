import pytest

from tests.support.checking import PYTHON, YAML, brief, check, findings_in

MLIR = "abstract_interp_lib_gen.py"


@pytest.mark.parametrize(
    ("schema", "header"),
    [
        (
            "f.x(Tensor?[] a, Scalar from=1, *, Generator? g=None, Device? d=None) -> (Tensor, Tensor[])",
            "aten〇f〇x〡shape(a: List[Optional[List[int]]], from_: float = 1, g: Any = None, d: Optional[device] = None) -> Tuple[List[int], List[List[int]]]:",
        ),
        (
            "f(SymInt[2] a=1, int[2] b=[], int[] c=[0,1], str d='x', ScalarType? e=long, int r=Mean) -> ()",
            'aten〇f〡shape(a: List[int] = (1, 1,), b: List[int] = (), c: List[int] = (0, 1,), d: str = "x", e: Optional[int] = 4, r: int = 1) -> None:',
        ),
        (
            "f(float a=1, float b=1e-05, Scalar c=1.0) -> Tensor",
            "aten〇f〡shape(a: float = 1., b: float = 1.0000000000000001e-05, c: float = 1.) -> List[int]:",
        ),
        (
            "f(Tensor? a, Scalar b) -> (Tensor, Scalar)",
            "aten〇f〡dtype(a_rank_dtype: Optional[Tuple[int, int]], b: Union[int, float, complex]) -> Tuple[int, int]:",
        ),
        ("f(Tensor a) -> Tensor", "aten〇f〡has_value_semantics() -> None:"),
    ],
)
def test_the_line_follows_from_the_schema(schema, header):
    beside = {YAML: f"- func: {schema}\n"}
    assert findings_in(f"def {header}\r\n    pass", name=MLIR, beside=beside) == []
    (finding,) = findings_in(f"def {header.partition('(')[0]}(\n    wrong,\n):\n    pass\n", name=MLIR, beside=beside)
    assert [edit.text for edit in finding.fix.edits] == [f"def {header}"]
    assert not finding.fix.is_safe


def test_each_function_is_checked_on_its_own():
    check(
        '''
        import torch.jit._shape_functions as upstream
        """
        def aten〇quoted〡shape():
        """
        def aten〇f〡shape(replaced):
            pass

        @check_shape_function([
            Invocation(),
        ])
        def aten〇f〡shape(input: List[int]) -> List[int]:
            ^^^^^^^^^^^^ warning mlir-duplicate
                         ^^^^^ error mlir-signature
            return upstream.unray(input)  # upstream.commented
                            ^^^^^ error undefined-shape-function

        def aten〇f〡shaep(self):
            ^^^^^^^^^^^^ error mlir-signature
            pass

        @not_present_in_registry
        def aten〇f〇mine〡shape(self):
            pass

        # shape-lsp: ignore[mlir-unknown-operator]
        def aten〇g〡shape(self):
            pass

        def aten〇tensor〇int〡shape(t: int):
            pass

        def prim〇NumToTensor〇Scalar〡shape(a: float):
            pass
        ''',
        name=MLIR,
        beside={YAML: "- func: f(Tensor self) -> Tensor\n", PYTHON: "def unary(self):\n    pass\n"},
    )


def test_a_syntax_error_is_the_only_finding():
    text = "def aten〇f〡shape(self)\n    pass\n\ndef aten〇f〡dtype(self):\n    pass\n"
    found = findings_in(text, name=MLIR, beside={YAML: "- func: f(Tensor self) -> Tensor\n"})
    assert [rule for _, rule, _ in brief(found)] == ["python-syntax"]
