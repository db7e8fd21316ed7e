"""A small project with every kind of file."""

from tests.formats.support import BACKEND, DERIVATIVES, EXECUTORCH
from tests.support.checking import PYTHON, YAML, dedent

_FILES = {
    YAML: """
        - func: gain.Tensor(Tensor self, Tensor other, int dim=0) -> Tensor
          structured_delegate: gain.out
          cpp_no_default_args: ['dim']
        - func: gain_.Tensor(Tensor(a!) self, Tensor other, int dim=0) -> Tensor(a!)
          structured_delegate: gain.out
        - func: gain.out(Tensor self, Tensor other, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          precomputed:
          - dim -> int dim
          dispatch:
            CPU: gain_out
        - func: gain.Scalar(Tensor self, Scalar other, int dim=0) -> Tensor
          dispatch:
            CPU: gain
          autogen: gain.Scalar_out
        - func: peaks(Tensor self) -> (Tensor values, Tensor positions)
          dispatch:
            CPU: peaks
        - func: peaks.values(Tensor self, *, Tensor(a!) values, Tensor(b!) positions) -> (Tensor(a!) values, Tensor(b!) positions)
          dispatch:
            CPU: peaks_out
        - func: part(Tensor(a) self, SymInt start) -> Tensor(a)
          dispatch:
            CompositeExplicitAutograd: part
        - func: part_copy(Tensor self, SymInt start) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: part_copy
          tags: view_copy
          autogen: part_copy.out
    """,
    DERIVATIVES: """
        - name: gain.Tensor(Tensor self, Tensor other, int dim=0) -> Tensor
          self, other: "gain_backward(grad, other, /*dim=*/dim, self.dim(), at::dim(other))"
          result: self_t * other_p + other_t
        - name: peaks(Tensor self) -> (Tensor values, Tensor positions)
          self: peaks_backward(grad_values, positions, values)
          values: self_t.gather(0, positions)
          output_differentiability: [True, False]
        - name: part(Tensor(a) self, SymInt start) -> Tensor(a)
          self: part_backward(grad, start)
    """,
    BACKEND: """
        backend: XLA
        cpp_namespace: demo
        supported:
          - gain.Tensor
          - gain.Scalar_out
          - part_copy
        symint: [part_copy]
    """,
    EXECUTORCH: """
        - op: aten::gain.out
          type_alias:
            T0: [Float]
          dim_order_alias:
            D0: [0]
          kernels:
            - arg_meta:
                other: [T0, D0]
              kernel_name: demo::gain_out
    """,
    PYTHON: """
        def same(self: list[int]) -> list[int]:
            return [size for size in self]


        add_shape_compute_mapping("aten::gain.Tensor(Tensor self, Tensor other, int dim=0) -> Tensor", same)
        add_shape_compute_mapping("aten::gain.Scalar(Tensor self, Scalar other, int dim=0) -> Tensor", same)
        add_shape_compute_mapping("aten::part(Tensor(a) self, " "int start) -> (Tensor(a))", same)
    """,
}
FILES = {name: dedent(text).rstrip() + "\n" for name, text in _FILES.items()}


def edited(name, old, new=None):
    """The project with the first `old` in one file replaced. Without `new`, `old` only places the cursor."""
    plain = old.replace("$0", "")
    assert plain in FILES[name]
    return {**FILES, name: FILES[name].replace(plain, new or old, 1)}
