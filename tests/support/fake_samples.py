"""Plausible arguments for a schema, and what our interpreter and the real torch make of them."""

import json
import re
import subprocess
from pathlib import Path

from shape_lsp.formats.python_operators.running.operators import DYNAMIC
from shape_lsp.formats.shape_functions.interpreter.arguments import TypedShape, bind
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Raised, Stop

_INTEGRAL = r"ind(ex|ices)|offset|lengths|target|pivots|_ids|permute"


def sample_arguments(schema, chance, sizes=(1, 2, 3, 4)):
    """By name. Tensors tend to be alike, since most operators ask for that."""
    rank, size = chance.choice((0, 1, 2, 2, 2, 3, 3, 4, 4, 5)), chance.choice(sizes[1:])
    is_cube, is_mixed = chance.random() < 0.5, chance.random() < 0.4
    base = [size if is_cube else chance.choice(sizes) for _ in range(5)]
    dtype, length = chance.choice(("float32", "float32", "bfloat16", "int8")), chance.choice((1, 2, 2, 3))

    def value(type_, name):
        if type_.suffixes[-1:] == ("?",):
            return None if chance.random() < 0.5 else value(type_.element, name)
        if type_.suffixes:
            return [value(type_.element, name) for _ in range(int(type_.suffixes[-1][1:-1] or length))]
        if type_.base == "Tensor":
            shape = base[: chance.choice((1, 1, 2, rank)) if is_mixed else rank]
            return TypedShape(shape, "int64" if re.search(_INTEGRAL, name) else dtype)
        choices = {
            **dict.fromkeys(("int", "SymInt"), (-1, 0, 1) if "dim" in name[:4] else (1, 1, 2, size)),
            **dict.fromkeys(("float", "Scalar"), (0.5, 1.0)),
            **{"bool": (False, name != "pin_memory"), "str": ("sum",), "ScalarType": (6, 15), "Device": ("meta",)},
            **dict.fromkeys(("Layout", "MemoryFormat"), (0,)),
        }
        return chance.choice(choices.get(type_.base, (None,)))

    wanted = (each for each in schema.arguments if each.default is None or chance.random() < 0.3)
    return {each.name: value(each.type, each.name) for each in wanted}


def our_answer(fake, evaluator, named):
    """("shapes" or "unchecked", shapes), ("error", message) or ("unsupported", message)."""
    try:
        outcome = fake.run(evaluator, Budget(), [], named)
    except Stop as stop:
        return "error" if isinstance(stop, Raised) else "unsupported", str(stop)
    shapes = json.loads(json.dumps(outcome.value, default=lambda size: repr(DYNAMIC)))
    return "unchecked" if outcome.skipped else "shapes", shapes


def call_for_torch(fake, named):
    def encoded(value):
        if isinstance(value, TypedShape):
            return {"shape": list(value), "dtype": value.dtype}
        return [encoded(each) for each in value] if isinstance(value, list) else value

    values, count = [encoded(each) for each in bind(fake.schema, [], named)], len(fake.schema.positional)
    keywords = dict(zip((each.name for each in fake.schema.keyword_only), values[count:], strict=True))
    return {"name": f"{fake.namespace}::{fake.schema.name.text}", "positional": values[:count], "keywords": keywords}


def torch_answers(torch_python, calls, source=""):
    """For each call, its shapes or the text of its error. `source` defines the operators."""
    probe = Path(__file__).parents[1] / "clients" / "meta_probe.py"
    request = json.dumps({"source": source, "calls": calls})
    run = subprocess.run([torch_python, probe], input=request, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr[-3000:]
    return json.loads(run.stdout.splitlines()[-1])


def agrees(ours, theirs):
    kind, shapes = ours
    if isinstance(theirs, str):
        return kind != "shapes"
    return kind == "unsupported" or (kind != "error" and shapes == theirs)
