"""Random edits to real entries, of the kinds that people make and a few that they do not."""

import re
from collections import defaultdict

TYPES = """Tensor Tensor? Tensor[] Tensor?[] Tensor[]? Tensor(a) Tensor(a!) Tensor(b!) Tensor(c!) Tensor(a!)[]
    Tensor(a!)? Tensor(a)[] Tensor(b) Tensor(a)? Tensor(a|b) int int? int[] int[2] int[]? int[][] int?[]
    SymInt SymInt? SymInt[] SymInt[2]? SymInt?[] SymBool float float? float[]? bool bool? bool[] bool[3]
    bool[3]? Scalar Scalar? Scalar[] str str? str[] Generator? ScalarType? Layout Device MemoryFormat? Dimname
    Dimname[] DimVector Stream Storage QScheme DeviceIndex GraphModule ConstQuantizerPtr int64_t Tensor& void
    Tensor[2]""".split()
DEFAULTS = [
    "None",
    "1",
    "[]",
    "[1,2]",
    "[1, 2]",
    "True",
    "true",
    "'a'",
    '"a b"',
    "1.5",
    "Mean",
    "{}",
    "nullptr",
    "a::b",
    "",
]
NAMES = [
    "self",
    "other",
    "out",
    "dim",
    "dtype",
    "from",
    "memory_format",
    "options",
    "dropout_p",
    "_scratch_a",
    "base",
    "x",
]
OPTIONS = "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
LINES = """structured: True|structured: False|structured_delegate: NAME.out|structured_inherits: TensorIteratorBase|device_guard: False
    |device_check: NoCheck|manual_cpp_binding: True|manual_kernel_registration: True|use_const_ref_for_mutable_tensors: True|variants: method
    |variants: function, method|python_module: nn|tags: core|tags: inplace_view|tags: view_copy|tags: generated|tags: [core, pointwise]
    |tags: nondeterministic_seeded|autogen: NAME.out|autogen: NAME, NAME.out|autogen: NAME|autogen: NAME_functional, NAME.out|dispatch: {}|dispatch:
    |dispatch: {CPU: k}|dispatch: {CompositeExplicitAutograd: k}|dispatch: {CompositeImplicitAutograd: k_symint}|dispatch: {Meta: k, CPU: a::k}
    |dispatch: {CompositeImplicitAutograd: k, CPU: k}|dispatch: {CompositeImplicitAutogradNestedTensor: k}|precomputed: [dim -> int dim]
    |precomputed: [int extra]|precomputed: []|cpp_no_default_args: [dim]|ufunc_inner_loop: f (All)|category_override: factory"""
KEYS = """CPU CUDA MPS XPU MTIA Meta SparseCPU ZeroTensor XLA CompositeImplicitAutograd CompositeExplicitAutograd
    CompositeExplicitAutogradNonFunctional CompositeImplicitAutogradNestedTensor Generic ScalarOnly CPUScalar
    CPUVector CUDAFunctor CUDAFunctorOnSelf""".split()
TYPE = r"(?<=[( ])(?:Tensor|Scalar|SymInt|int|float|bool|str)\b(?:\([^)]*\))?[\[\]\d?]*"


def related_entries(text):
    """The file's entries in small sets that torchgen can judge alone."""
    sets = defaultdict(list)
    for entry in re.findall(r"^- func:.*\n(?: .*\n)*", text, re.MULTILINE):
        name = re.match(r"- func: (\w+)", entry)[1]
        sets[re.sub(r"_copy|_functional|_scatter|_inverse|^__i?|_+$", "", name)].append(entry)
    return [entries for entries in sets.values() if len(entries) <= 8]


def _replace_one(pattern, replacement, text, random, everywhere=False):
    matches = list(re.finditer(pattern, text, re.MULTILINE))
    if not matches:
        return text
    match = random.choice(matches)
    new = replacement.replace("@", match[0])
    return (
        text.replace(match[0], new)
        if everywhere and len(match[0]) > 3
        else text[: match.start()] + new + text[match.end() :]
    )


def mutate(text, random):
    pick = random.choice
    name = pick(re.findall(r"func: (\w+?)_?[.(]", text) or ["f"])
    argument = f"{pick(TYPES)} {pick(NAMES)}" + pick(["", "", f"={pick(DEFAULTS)}"])
    pattern, replacement = pick(
        [
            (TYPE, pick(TYPES)),
            (TYPE + r" \w+", argument),
            (r"\(Tensor(?:\(a!?\))? self", f"@, {argument}"),
            (r" self(?=[,)])", f"@, {argument}"),
            (r"\*, ", pick(["", f"@{argument}, ", f"@{OPTIONS}, "])),
            (r"\) -> ", pick([f", {argument}@", f", *, {argument}@", f", *, {OPTIONS}@"])),
            (
                r"\) -> .*",
                ") -> " + pick([pick(TYPES), "()", f"({pick(TYPES)}, {pick(TYPES)})", f"(Tensor, {pick(TYPES)})"]),
            ),
            (r"(?<==)[^,)]+", pick(DEFAULTS)),
            (r" \w+(?=[,)=])", " " + pick(NAMES)),
            (r"\([a-z]!?( -> \*)?\)", pick(["", "(a)", "(a!)", "(b!)", "(a -> *)", "(a! -> *)"])),
            (r"(?<=func: )\w+", pick(["@_", "@_copy", "@_functional", "@_out", "ns::@", name, "@_like", "@_inverse"])),
            (r"(?<=\w)\.\w+(?=\()", pick(["", ".out", ".functional", "@_out"])),
            (r"^- func:.*\n", f"@  {pick(LINES.split('|')).strip().replace('NAME', name)}\n"),
            (r"^- func:.*\n", f"@  {pick(LINES.split('|')).strip().replace('NAME', name)}\n"),
            (r"^  \w.*\n(?:  [ -].*\n)*", ""),
            (r"^- func:.*\n(?: .*\n)*", pick(["", "", "@@"])),
            (
                r"^    .*\n",
                pick(["", f"@    {pick(KEYS)}: {pick(['k', 'k_symint', 'a::k', 'a::b::c::k', 'f (Half)'])}\n"]),
            ),
            (r"(?<=^    )\w+", pick(KEYS)),
            (r"\W", pick(["", "@@", " @", "@ ", ",", ")", "'", ":", "\n"])),
        ]
    )
    return _replace_one(pattern, replacement, text, random, everywhere=random.random() < 0.4)


def mutated_files(text, random, count):
    sets = related_entries(text)
    # Plain entries are the great majority, and would crowd out those with the most rules.
    rare = [
        [each for each in sets if word in "".join(each)]
        for word in ("view_copy", "inplace_view", "precomputed", "autogen", "structured")
    ]
    rare.append([re.findall(r"^- func: add_?\.(?:Tensor|out)\(.*\n(?: .*\n)*", text, re.MULTILINE)])
    for _ in range(count):
        mutant = "\n".join(random.choice(random.choice([sets, sets, *filter(None, rare)])))
        for _ in range(random.choice([1, 1, 2, 3])):
            mutant = mutate(mutant, random)
        yield mutant
