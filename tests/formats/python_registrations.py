"""Modules with the one finding that each should get. tests/clients holds the same list against the real torch."""

HEAD = """\
import torch
from torch import Tensor, library
from torch._decomp import register_decomposition
from torch._meta_registrations import register_meta
def f(x: Tensor) -> Tensor: return x.clone()
def back(ctx, grad): return grad
"""
LIB = 'lib = library.Library("mylib", "DEF")\n'
OP = LIB + 'lib.define("op(Tensor x) -> Tensor")\n'
CUSTOM = 'op = library.custom_op("mylib::op", f, mutates_args=())\n'
CALL, NAME, KEY = "invalid-registration", "invalid-operator-name", "unknown-dispatch-key"
NAMESPACE, SYNTAX, ORDER, CONFLICT = "invalid-namespace", "schema-syntax", "registration-order", "conflicting-kernels"

#: The module, the rule, and the text that the fix leaves in the module.
REFUSED = [
    ('library.Library("mylib", "def")', CALL, '"DEF"'),
    ('library.Library("mylib", "FRAG")', CALL, '"FRAGMENT"'),
    ('library.Library("mylib")', CALL, None),
    ('library.Library("prim", "FRAGMENT")', NAMESPACE, None),
    ('library.Library("mylib", "IMPL", "cpu")', KEY, '"CPU"'),
    (LIB + 'more = library.Library("mylib", "DEF")', "duplicate-library", '"FRAGMENT"'),
    (OP.replace("DEF", "IMPL"), "wrong-block", '"FRAGMENT"'),
    (OP + 'cpu = library.Library("mylib", "IMPL", "CPU")\ncpu.impl("op", f, "CUDA")', "wrong-block", None),
    (OP + 'lib.define("op(Tensor y) -> Tensor")', "duplicate-operator", None),
    (OP + CUSTOM, "duplicate-operator", None),
    (CUSTOM + 'library.define("mylib::op", "(Tensor x) -> Tensor")', "duplicate-operator", None),
    (LIB + 'for n in "a", "a": lib.define(n + "(Tensor x) -> Tensor")', "duplicate-operator", None),
    (LIB + 'lib.define("other::op(Tensor x) -> Tensor")', NAMESPACE, "mylib::op"),
    (LIB + 'lib.define("op")', SYNTAX, None),
    (LIB + 'lib.define("(Tensor x) -> Tensor")', NAME, None),
    (LIB + 'lib.define("op.default(Tensor x) -> Tensor")', NAME, '"op(T'),
    (LIB + 'lib.define("op", "(Tensor x) -> Tensor")', SYNTAX, None),
    (LIB + 'lib.define("op(Tensor x) -> Tensor", "PURE")', CALL, None),
    (LIB + 'N = "op"\nlib.define(f"{N}(Tensor x, " f"int64_t n) -> Tensor")', "legacy-type", 'f"int n)'),
    ('library.define("mylib::op", "op(Tensor x) -> Tensor")', SYNTAX, '"(Tensor'),
    ('library.define("mylib::op", "(Tensor x)->Tensor")', SYNTAX, ") -> T"),
    ('library.define("mylib::op", "(Tensor x,\\n int n) -> Tensor")', SYNTAX, None),
    ('library.define("mylib::op", "(Tensor x)")', SYNTAX, None),
    ('library.define("mylib::op(Tensor x) -> Tensor")', CALL, None),
    ('library.define("mylib.op", "(Tensor x) -> Tensor")', NAME, "mylib::op"),
    ('library.custom_op("mylib::op", f)', CALL, "f, mutates_args=())"),
    ('library.custom_op("mylib::op", f, mutate_args=())', CALL, "mutates_args"),
    ('library.custom_op(name="mylib::op", mutates_args=())(f)', CALL, 'custom_op("mylib'),
    ('library.custom_op("mylib::op", f, ())', CALL, "mutates_args=()"),
    ('library.custom_op("mylib::op", f, mutates_args=(), schema="op(Tensor x) -> Tensor")', SYNTAX, '"(Tensor'),
    ("@library.custom_op\ndef g(x: Tensor) -> Tensor: return x.clone()", CALL, None),
    (CUSTOM.replace("::op", "::op.default"), NAME, '::op"'),
    (CUSTOM.replace("::op", "::a::b"), NAME, "::a_b"),
    (CUSTOM.replace("::op", "::2d"), NAME, None),
    (CUSTOM.replace("::op", "::"), NAME, None),
    (CUSTOM.replace("mylib::", ""), NAME, None),
    (CUSTOM.replace("mylib", "my-lib"), NAME, None),
    (CUSTOM.replace("mylib", "my.lib"), NAME, None),
    (CUSTOM + "@op.register_fake()\ndef _(x): return x.clone()", CALL, "register_fake\n"),
    (CUSTOM + 'op.register_kernel("CPU", f)', KEY, '"cpu"'),
    (CUSTOM + 'op.register_kernel("default", f)', KEY, None),
    (CUSTOM + 'library.register_kernel("mylib::op", "gpu", f)', KEY, '"cuda"'),
    (CUSTOM + "op.register_autograd(back, None)", CALL, "setup_context=None"),
    (CUSTOM + 'library.register_fake("op", f)', NAME, 'fake("mylib::op"'),
    (CUSTOM + "library.register_fake(f, f)", CALL, None),
    (CUSTOM + LIB + 'lib.impl(op, f, "CUDA")', CALL, None),
    (CUSTOM + "register_meta(op)(f)", CALL, None),
    (OP + 'lib.impl("op", f, "cpu")', KEY, '"CPU"'),
    (OP + 'lib.impl("op", f, "default")', KEY, "CompositeExplicitAutograd"),
    (OP + 'lib.impl("op", "CPU", f)', CALL, None),
    (OP + 'lib.impl("op.default", f, "CPU")', NAME, '"op", f'),
    (OP + 'lib.impl("other::op", f, "CPU")', NAMESPACE, "mylib::op"),
    (OP + 'lib.impl(torch.ops.mylib.op, f, "CPU")', CALL, "op.default"),
    (OP + 'lib._register_fake("mylib::op", f)', NAMESPACE, 'fake("op"'),
    (OP + 'library.impl(lib, "op", "CPU", f)', CALL, None),
    (OP + 'library.impl("op", "cpu", f)', NAME, "mylib::op"),
    (OP + 'library.impl("mylib::op", ["cpu", "Cuda"], f)', KEY, None),
    (OP + '@library.impl("mylib::op", "cpu")\ndef g(x): return x.clone()\nlib.impl("op", g, "CUDA")', CALL, None),
    (OP + "library.register_fake(torch.ops.mylib.op, f)", CALL, "op.default"),
    (OP + 'library.register_fake("mylib::op", func=f)', CALL, 'op", f)'),
    (OP + 'library.register_autograd("mylib::op", backward=back)', CALL, 'op", back)'),
    (OP + '@library.register_autograd("mylib::op")\ndef g(ctx, grad): return grad', CALL, None),
    (OP + 'register_meta("mylib::op")(f)', CALL, None),
    (OP + "register_meta(torch.ops.mylib.op)(f)\nregister_meta([torch.ops.mylib.op.default])(f)", CONFLICT, None),
    (
        OP + "register_decomposition(torch.ops.mylib.op)(f)\nregister_decomposition(torch.ops.mylib.op)(f)",
        CONFLICT,
        None,
    ),
    (OP + 'lib.impl("op", f)\nlibrary.register_fake("mylib::op", f)', CONFLICT, None),
    (OP + 'lib.impl("op", f, "CompositeImplicitAutograd")\nlib.impl("op", f, "Meta")', CONFLICT, None),
    (OP + 'lib.impl("op", f, "CPU")\nlib.impl("op", f, "CPU", allow_override=False)', CONFLICT, None),
    ('library.register_fake("mylib::op", f)\n' + CUSTOM, ORDER, None),
    ('library.register_autograd("mylib::op", back)\n' + OP, ORDER, None),
    (OP.replace("lib.define", 'lib.impl("op", f, "Meta")\nlib.define'), ORDER, None),
    *(
        (f'library.define("mylib::op", "{schema}")\nlibrary.register_autograd("mylib::op", back)', CALL, None)
        for schema in (
            "(Tensor(a!) x) -> Tensor",
            "(Tensor x) -> ()",
            "(Tensor(a) x) -> Tensor(a)",
            "(Tensor x, *, Tensor y) -> Tensor",
        )
    ),
]

#: PyTorch imports these. The rule is that of the warning, if there is one.
ACCEPTED = [
    (CUSTOM + "@op.register_kernel\ndef _(x): return x.clone()", CALL),
    (CUSTOM + CUSTOM, "duplicate-operator"),
    (OP + 'lib.impl("op", f, "CPU")\nlib.impl("op", f, "CPU")', "repeated-dispatch-key"),
    (OP + 'lib.impl("opp", f, "CPU")', "unknown-operator"),
    ('library.Library("mylib", "DEF").define("op(Tensor x) -> Tensor")', "collected-library"),
    ('def never():\n    library.Library("mylib", "def")', CALL),
    (CUSTOM.replace("::op", "::op.other"), None),
    (CUSTOM + 'op.register_kernel(["cpu", "cuda"], f)\nlibrary.register_fake(op, f)', None),
    (CUSTOM + 'library.register_fake("mylib::op", f)\nlibrary.register_fake("mylib::op", f)', None),
    (LIB + 'lib.define(" mylib::op (Tensor x)->Tensor")', None),
    (LIB + '@library.define(lib, "op(Tensor x) -> Tensor")\ndef g(x): return x.clone()', None),
    (OP + 'library.impl("mylib::op", "default", f)\nlibrary.register_kernel("mylib::op", "CPU", f)', None),
    (OP + 'lib.impl(torch.ops.mylib.op.default, f, "CPU")\nlib.impl("mylib::op", f, "CUDA")', None),
    (OP + 'library.register_fake(torch.ops.mylib.op.default, f)\nlib.impl("op", f)', None),
    (OP.replace("lib.define", 'lib.impl("op", f, "CPU")\nlib.impl("op", f, "Meta")\nlib.define'), None),
    (OP + 'try:\n    lib.define("op(Tensor x) -> Tensor")\nexcept RuntimeError:\n    pass', None),
    (OP + 'if not hasattr(torch.ops.mylib, "op"):\n    lib.define("op(Tensor x) -> Tensor")', None),
    (OP + 'if hasattr(torch.ops.mylib, "opp"):\n    library.register_fake("mylib::opp", f)', None),
    (OP + "lib._destroy()\n" + OP, None),
    (2 * 'with library._scoped_library("mylib", "DEF") as lib:\n    lib.define("op(Tensor x) -> Tensor")\n', None),
    (LIB + 'if f.__doc__:\n    lib.define("op(int n) -> int")\nelse:\n    lib.define("op(float n) -> int")', None),
    ("def make():\n    " + OP.replace("\n", "\n    ") + "return lib\nkept = make()", None),
]
