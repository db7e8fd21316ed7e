"""Our verdicts on run-time schemas, against those of the real torch."""

import json
import random
import subprocess
from functools import cache

from shape_lsp.model.release import builtin_release
from shape_lsp.syntax.problem import Fault
from shape_lsp.syntax.schema.jit_defaults import DTYPES
from tests.clients.programs import TIMEOUT_SECONDS
from tests.rules.test_custom_schemas import MISTAKES
from tests.support.runtime_schemas import declaration_of, random_schema, results_for, with_fix

_DEFINE = """
import json, sys, torch

def refusal(schema):
    library = torch.library.Library("ns", "FRAGMENT")
    try:
        library.m.define(schema, "", ())
    except Exception as error:
        return str(error).strip()[:80] or "refused"
    finally:
        library._destroy()

print(json.dumps([refusal(each) for each in json.load(sys.stdin)]))
"""
_WORDS = """
import json, sys, torch

print(json.dumps({
    "keys": [each for each in json.load(sys.stdin) if torch._C._parse_dispatch_key(each) is not None],
    "tags": list(torch.Tag.__members__),
    "dtypes": [name for name, value in vars(torch).items() if isinstance(value, torch.dtype)],
}))
"""


def ask(python, program, texts):
    done = subprocess.run(
        [python, "-c", program], input=json.dumps(texts), capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@cache
def errors_of(text):
    return [each.report for each in results_for(text) if each.severity == "error"]


def is_decided(text):
    """Another rule judges a namespace, a name without arguments, and a dotted type, which something may register."""
    schema = declaration_of(text).schema
    dotted = (name for name, _ in schema.named_types if "." in name and name != "torch.Tensor")
    is_foreign = schema.namespace not in ("", "ns") or any(
        not each.endswith(".LinearPackedParamsBase") for each in dotted
    )
    return bool(errors_of(text)) or not (is_foreign or any(each.fault is Fault.ONLY_A_NAME for each in schema.problems))


def disagreements(python, seed, count):
    """The schemas on which we differ; then the refusals of torch, before and after the safe fix of a lone error."""
    chance = random.Random(seed)
    texts = [*filter(is_decided, dict.fromkeys(random_schema(chance) for _ in range(count)))]
    errors = [errors_of(text) for text in texts]
    fixed = [
        with_fix(text, found[0].fix)
        for text, found in zip(texts, errors, strict=True)
        if len(found) == 1 and found[0].fix and found[0].fix.is_safe
    ]
    # A fix may uncover a second mistake.
    fixed = [text for text in fixed if is_decided(text)]
    refusals = ask(python, _DEFINE, texts + fixed)
    ours = [*errors, *map(errors_of, fixed)]
    wrong = [
        (text, refusal, [each.message for each in found])
        for text, refusal, found in zip(texts + fixed, refusals, ours, strict=True)
        if bool(refusal) != bool(found)
    ]
    return wrong, refusals[: len(texts)], refusals[len(texts) :]


def test_random_schemas_get_the_verdict_of_torch(torch_python):
    wrong, refusals, after_fixes = disagreements(torch_python, seed=16, count=6000)
    assert wrong == []
    assert 0.15 < refusals.count(None) / len(refusals) < 0.75
    assert after_fixes.count(None) > 100


def test_the_fixed_examples_are_taken(torch_python):
    fixed = [meant for *_, meant, _ in MISTAKES if meant]
    assert ask(torch_python, _DEFINE, fixed) == [None] * len(fixed)


def test_the_word_lists_are_those_of_torch(torch_python):
    release = builtin_release("2.13")
    real = ask(torch_python, _WORDS, sorted(release.cpp_dispatch_keys | builtin_release("2.4").cpp_dispatch_keys))
    assert set(real["keys"]) == release.string_dispatch_keys
    assert set(real["tags"]) == release.tags
    assert set(real["dtypes"]) == {*DTYPES, "float", "long"}
