"""One mistake is planted in a real entry. The safe fixes restore the entry or leave it, and touch nothing else."""

import json
import random
import re

import pytest
import yaml

from shape_lsp.rules.checker import Checker
from shape_lsp.rules.fixing import fixed
from tests.support.checking import FOLDER, YAML, findings_in, workspace_of
from tests.support.mutations import related_entries
from tests.support.torch_sources import OPERATORS

#: What to find in a schema, and what may be put in its place.
IN_SCHEMA = [
    (r", ", [",", " , ", ",  ", " ", ", , "]),
    (r"\*, ", ["", "*,", "*, *, "]),
    (r",(?= \*)| (?=\*)", [""]),
    (r"(?<=\)) -> ", ["->", " ->", "  -> ", " => ", " "]),
    (r"=", [" = ", "= ", " =", "=="]),
    (r"(?<!\.)\bint\b(?!\[)", ["int64_t", "long", "Int", "itn"]),
    (r"(?<!\.)\bfloat\b", ["double", "Float"]),
    (r"\bint\[\]", ["IntArrayRef", "List[int]", "std::vector<int64_t>"]),
    (r"\bTensor(?= )", ["const Tensor &", "tensor", "Tenser", "at::Tensor", "Tensor &"]),
    (r"\bTensor\?(?= )", ["Optional[Tensor]", "std::optional<Tensor>"]),
    (r"=True", ["=true"]),
    (r"=False", ["=false"]),
    (r"(bool \w+=)False", [r"\1{}", r"\1nullptr"]),
    (r"=None", ["=nullptr", "=none", "=std::nullopt"]),
    (r"(int \w+=)\d+", [r"\1{}", r"\1None", r"\g<1>1,5"]),
    (r"(?<=int dim)=\d", ["=true"]),
    (r"=\[\]", ["={}"]),
    (r"(?<=\d),(?=\d)", [", ", " "]),
    (r"""=['"](\w+)['"]""", [r"=\1"]),
    (r"\(([a-z])!\)", ["", r"(\1)", r"(!\1)", r"(\1! )"]),
    (r"\([a-z]\)", ["", "(z)"]),
    (r"^\w+", [r"\g<0>_", r"\g<0>_out", r"\g<0> ", r"\g<0>x"]),
    (r"_(?=[.(])", [""]),
    (r"(?<=\) -> ).*", ["bool", "()", "Tensor[]", r"(\g<0>)"]),
    (r"(?<=\) -> )\((Tensor\(a!\) values), Tensor\(b!\) indices\)", [r"(\1)", r"\1"]),
    (r"(?<=\) -> )\((.+)\)$", [r"\1", r"(\1"]),
    (r"\) -> ", [r",\g<0>", r" \g<0>"]),
    (r"^[^*]*?[^(*](?=, \*|\) -> )", [r"\g<0>, bool strict=False"]),
    (r", \w+ \w+(=\w+)?(?=[,)].*-> )", [""]),
]
#: The same, for the lines below the schema.
IN_KEYS = [
    (r"function, method", ["function,method", "[function, method]", "Function, method", "function, metod"]),
    (r"CPU, CUDA", ["CPU CUDA", "cpu, CUDA", "CPU, CUDA,", "CPU, CDUA"]),
    (r"\bTrue\b", ['"True"', "Ture"]),
    (r"NoCheck", ["nocheck", "NoChek"]),
    (r"(?<=tags: )\[(.*)\]", [r"\1"]),
    (r"(?<=structured_delegate: )\S+", [r"aten::\g<0>", r"\g<0>x", r"x\g<0>"]),
    (r"(?<=autogen: )\S+$", [r"\g<0>x", r"[\g<0>]", r"x\g<0>"]),
    (r"(?<=^  )\w+(?=:)", [r"\g<0>s", r"x\g<0>"]),
    (r"^  (structured|structured_delegate|autogen): .*\n|^  tags: \w+\n", [""]),
]
#: How a schema may be written in YAML.
STYLES = [str, str, json.dumps, lambda text: "'" + text.replace("'", "''") + "'", ">-\n    {}".format]


def planted(text, rng, count):
    """Yields the real entries of a name, the index of one, and that entry with a mistake."""
    sets = related_entries(text)
    while count:
        entries = rng.choice(sets)
        index = rng.randrange(len(entries))
        line, _, keys = entries[index].partition("\n")
        parts = [yaml.safe_load(line)[0]["func"], keys]
        part = int(rng.random() < 0.25)
        pattern, replacements = rng.choice((IN_SCHEMA, IN_KEYS)[part])
        if matches := list(re.finditer(pattern, parts[part], re.MULTILINE)):
            match = rng.choice(matches)
            parts[part] = (
                parts[part][: match.start()] + match.expand(rng.choice(replacements)) + match.string[match.end() :]
            )
            count -= 1
            yield entries, index, f"- func: {rng.choice(STYLES)(parts[0])}\n{parts[1]}"


def fix(text, unsafe=False):
    return fixed(workspace_of({YAML: text}, "2.13").snapshot(FOLDER / YAML), Checker(), unsafe).text


def meaning(text):
    """Without the choice of quotes, and the order of tags and `autogen`."""
    [entry] = yaml.load(text, yaml.CSafeLoader)
    tags = entry.get("tags", [])
    return entry | {
        "func": entry["func"].replace('"', "'"),
        "tags": sorted([tags] if isinstance(tags, str) else tags),
        "autogen": sorted(str(entry.get("autogen")).split(", ")),
    }


def harm(entries, index, wrong):
    """What the safe fixes have damaged, if anything, and whether they have restored the entry."""
    above, below = "".join(entries[:index]), "".join(entries[index + 1 :])
    result = fix(above + wrong + below)
    if not (result.startswith(above) and result.endswith(below)):
        return f"Another entry has changed:\n{wrong}\n{result}", False
    entry = result[len(above) : len(result) - len(below)]
    if entry != wrong and meaning(entry) != meaning(entries[index]):
        return f"Neither restored nor left:\n{entries[index]}{wrong}{entry}", False
    return None, entry != wrong


@pytest.mark.parametrize("seed", [1, 2])
def test_safe_fixes_restore_the_entry_or_leave_it(torch_213, seed):
    restored = 0
    for case in planted((torch_213 / OPERATORS).read_text("utf-8"), random.Random(seed), 400):
        damage, is_restored = harm(*case)
        assert damage is None, damage
        restored += is_restored
    assert restored > 100


def test_no_guess_is_made_where_safe_fixes_are_enough(torch_213):
    for entries, index, wrong in planted((torch_213 / OPERATORS).read_text("utf-8"), random.Random(3), 200):
        text = "".join([*entries[:index], wrong, *entries[index + 1 :]])
        if not findings_in(safely := fix(text)):
            assert fix(text, unsafe=True) == safely
