"""`ufunc_inner_loop`: elementwise kernels generated from one scalar function."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.native_functions.rules.edits import respelt
from shape_lsp.formats.native_functions.rules.families import others
from shape_lsp.model.entry import UFUNC_BACKENDS, Entry, Place
from shape_lsp.model.families import Family
from shape_lsp.rules.rule import ERROR, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.syntax.spelling import advise
from shape_lsp.syntax.yaml.nodes import Node, Scalar, string_of
from shape_lsp.text import Span

_KEY = "ufunc_inner_loop"
_LOOP = re.compile(r"([^ ]*) \((.*)\)")
_INTEGRAL, _FLOATING, _COMPLEX = (
    {"Byte", "Char", "Short", "Int", "Long"},
    {"Float", "Double"},
    {"ComplexFloat", "ComplexDouble"},
)
_DTYPE_CLASSES = {
    "Integral": _INTEGRAL,
    "Floating": _FLOATING,
    "Complex": _COMPLEX,
    "All": _INTEGRAL | _FLOATING,
    "AllAndComplex": _INTEGRAL | _FLOATING | _COMPLEX,
    "FloatingAndComplex": _FLOATING | _COMPLEX,
}
_SCALAR_FUNCTORS = ("CUDAFunctorOnSelf", "CUDAFunctorOnOther")


class _Loop(NamedTuple):
    name: str
    dtypes: set[str]
    node: Node


@rule("invalid-ufunc-loop", ERROR, keys=(_KEY,), breaks=Breaks.ENTRY)
def invalid_ufunc_loop(entry: Entry) -> Reports:
    """Each loop is `Key: name (Dtype, Class)`, with a known key and known dtypes. The loops replace the CPU and CUDA kernels.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: halve (Floats)
    Good:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: halve (Floating)
    """
    release = entry.release
    loops = entry.ufunc_loops()
    for key, value in loops:
        if key and (name := string_of(key) or "") not in release.ufunc_keys:
            yield respelt(
                Report(entry.at(key), f"There is no loop {quote(name)}. {advise(name, release.ufunc_keys)}"),
                name,
                release.ufunc_keys,
            )
        loop = _LOOP.fullmatch(string_of(value) or "")
        if not (loop and isinstance(value, Scalar)):
            yield Report(
                entry.at(value if value.end > value.start else key or value),
                "A loop is a function's name, one space, and its dtypes in parentheses: `add (All, Half)`.",
            )
            continue
        start = loop.start(2)
        for dtype in loop[2].split(", "):
            if dtype not in release.dtypes and dtype not in _DTYPE_CLASSES:
                advice = "Join dtypes with `, `." if "," in dtype else advise(dtype, [*release.dtypes, *_DTYPE_CLASSES])
                yield respelt(
                    Report(
                        Place(entry, value.locate(Span(start, start + max(len(dtype), 1)))),
                        f"There is no dtype {quote(dtype)}. {advice}",
                    ),
                    dtype,
                    [] if "," in dtype else [*release.dtypes, *_DTYPE_CLASSES],
                )
            start += len(dtype) + 2
    keys = [kernel.key for kernel in entry.kernels if kernel.key.text in UFUNC_BACKENDS]
    if loops and keys and entry.is_structured:
        message = "The CPU and CUDA kernels of a ufunc are generated from its loops. Remove them here."
        yield Report(entry.at(keys[0]), message, ((entry.at_key(_KEY), "The loops."),))


@rule("ufunc-not-generable", ERROR)
def ufunc_not_generable(family: Family) -> Reports:
    """The loops of a ufunc must be enough to generate a CPU and a CUDA kernel, and its arguments are tensors and Scalars.

    Bad:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            CPUVector: halve (Floating)
    Good:
        - func: halve(Tensor self) -> Tensor
          structured_delegate: halve.out
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: halve (Floating)
    """
    out = family.members.get(Kind.OUT)
    if not (out and family.is_group and out.is_structured and out.entry.ufunc_loops()):
        return
    entry = out.entry
    loops = {}
    for key, value in entry.ufunc_loops():
        if loop := _LOOP.fullmatch(string_of(value) or ""):
            dtypes = {each for dtype in loop[2].split(", ") for each in _DTYPE_CLASSES.get(dtype, {dtype})}
            loops[string_of(key) or "Generic"] = _Loop(loop[1], dtypes, value)
    all_loops = tuple((entry.at(loop.node), "A loop.") for loop in loops.values())

    inputs = out.schema.inputs
    tensors = [argument for argument in inputs if argument.type.base == "Tensor"]
    if complaint := _loop_complaint(loops, is_binary=len(tensors) == 2):
        yield Report(entry.at(complaint[0]) if complaint[0] else entry.at_key(_KEY), complaint[1], all_loops)
    elif odd := next((each for each in inputs if each.type.text not in ("Tensor", "Scalar")), None):
        message = f"A generated loop cannot take {quote(odd.type.text)}. Use `Tensor` or `Scalar`, or write the kernels by hand."
        yield Report(out.at(odd.type_span), message, ((entry.at_key(_KEY), "The loops."), *others(family, out)))
    elif len(tensors) == 2 and [each.name for each in tensors] != ["self", "other"]:
        odd = tensors[tensors[0].name == "self"]
        message = "The two tensors of a ufunc are named `self` and `other`. Rename this one."
        yield Report(out.at(odd.name_span), message, ((entry.at_key(_KEY), "The loops."), *others(family, out)))


def _loop_complaint(loops: dict[str, _Loop], is_binary: bool) -> tuple[Node | None, str] | None:
    def dtypes(*keys: str) -> set[str]:
        return {dtype for key in keys if key in loops for dtype in loops[key].dtypes}

    shared = [loops[key] for key in ("Generic", "ScalarOnly") if key in loops]
    functors = ("CUDAFunctor", *_SCALAR_FUNCTORS) if is_binary else ("CUDAFunctor",)
    if not is_binary and (key := next((key for key in _SCALAR_FUNCTORS if key in loops), None)):
        return loops[key].node, f"`{key}` is for a ufunc with two tensor inputs. Remove it."
    if missing := [key for key in functors if key not in loops]:
        if not shared:
            return None, f"Nothing provides `{missing[0]}`. Add a `Generic` or `ScalarOnly` loop."
        if len({loop.name for loop in shared}) > 1:
            return shared[1].node, f"`Generic` and `ScalarOnly` name the same function. Write {quote(shared[0].name)}."
    if lacking := dtypes("CPUVector") - dtypes("CPUScalar", "ScalarOnly", "Generic"):
        return loops[
            "CPUVector"
        ].node, f"{min(lacking)} has a vector loop but no scalar one. Add it to `Generic`, `ScalarOnly` or `CPUScalar`."
    on_cuda = dtypes(*functors) | (dtypes("Generic", "ScalarOnly") if missing else set())
    if lacking := on_cuda - (dtypes("CUDAFunctor") if "CUDAFunctor" in loops else dtypes("Generic", "ScalarOnly")):
        return None, f"{min(lacking)} has a CUDA loop for a scalar operand but no `CUDAFunctor`. Add it there."
    return None
