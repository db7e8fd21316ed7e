"""ATen's kernels against their schemas, through the command line and the server."""

import json
import re

import pytest
import yaml

from scripts.write_file_lists import ROOT
from shape_lsp.cli.project import with_kernels
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import KERNEL_RULES, Checker
from shape_lsp.rules.documentation import documentation_of
from shape_lsp.rules.fixing import fixed
from shape_lsp.workspace.search import find_files
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import YAML, brief, shape_lsp, write_files
from tests.support.editor import start_editor

NATIVE = "aten/src/ATen/native"
MIX = "- func: mix(Tensor self, Tensor other, int steps, float weight=0.5) -> Tensor\n  dispatch:\n    CPU: mix_cpu\n"
RIGHT = "const Tensor& self, const Tensor& other, int64_t steps, double weight"
FADE = """\
- func: fade(Tensor self, Scalar? floor) -> Tensor
  structured_delegate: fade.out
- func: fade.out(Tensor self, Scalar? floor, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: fade_out
"""
META = "namespace at::meta {\nTORCH_META_FUNC(fade)(const Tensor& self, OptionalScalarRef floor) {}\n}\n"
IMPL = "TORCH_IMPL_FUNC(fade_out)(const Tensor& self, OptionalScalarRef floor, const Tensor& out) {}"


def native(*lines):
    return "#include <ATen/NativeFunctions.h>\nnamespace at::native {\n" + "\n".join(lines) + "\n}\n"


def mix(parameters=RIGHT, before="Tensor", after=""):
    return f"{before} mix_cpu({parameters}){after} {{ return self; }}"


def snapshot_of(tmp_path, source, entries=MIX, name="Mix.cpp", release="2.13", **others):
    files = {YAML: entries, "Mix.cpp": source.encode(), **{key.replace("_", "."): each for key, each in others.items()}}
    folder = write_files(tmp_path / NATIVE, files)
    return with_kernels(Workspace(Settings(torch_version=release), RULES).snapshot(folder / name))


def found(*arguments, **options):
    findings = Checker().findings(snapshot_of(*arguments, **options))
    return brief(each for each in findings if each.rule in (*KERNEL_RULES, "unused-ignore"))


def reported(*arguments):
    findings = json.loads(shape_lsp("check", "--output-format", "json", *arguments).stdout)
    return [(each["path"].rpartition("/")[2], each["rule"]) for each in findings if each["rule"] in KERNEL_RULES]


@pytest.mark.parametrize("rule", [each for each in KERNEL_RULES if each != "missing-kernel"])
def test_the_documented_examples(tmp_path, rule):
    examples = documentation_of(RULES[rule]).examples
    assert [each[:2] for each in found(tmp_path, examples["Bad"], examples["Given"])] == [(RULES[rule].severity, rule)]
    assert found(tmp_path, examples["Good"], examples["Given"]) == []


@pytest.mark.parametrize(
    "source",
    [
        mix("at::Tensor const& a, const ::at::Tensor&, const std::int64_t n, double"),
        mix(RIGHT.replace("int64_t", "long")),
        mix(RIGHT.replace("int64_t", "index_t")),
        mix("const Tensor& self, MORE_PARAMETERS"),
        mix("const Tensor& self,\n#if A\nint a\n#else\nint b\n#endif\n"),
        "using Count = int64_t;\ntypedef const Tensor& In;\n" + mix("In self, In other, Count steps, double weight"),
        mix(before="auto", after=" -> Tensor"),
        mix("int helper") + mix(),
        f"#if A\n{mix()}\n#else\n{mix()}\n#endif",
        mix("int helper") + "\nDEFINE_ELSEWHERE(mix)",
    ],
)
def test_what_may_be_right_is_left_alone(tmp_path, source):
    assert found(tmp_path, native(source)) == []
    assert found(tmp_path, native(source), name=YAML) == []


@pytest.mark.parametrize(
    ("source", "severity", "rule", "underlined"),
    [
        ("using Count = int;\n" + mix(RIGHT.replace("int64_t", "Count")), "error", "kernel-signature", "Count steps"),
        (mix(RIGHT.replace("int64_t", "long long")), "warning", "kernel-signature", "long long steps"),
        (f"#if A\n{mix()}\n#else\n{mix(RIGHT + ', int a')}\n#endif", "warning", "kernel-signature", "int a"),
        (mix(before="const Tensor"), "error", "kernel-signature", "const Tensor"),
        (mix(after=" noexcept"), "error", "kernel-signature", "noexcept"),
        (mix(RIGHT + " = 0.5"), "error", "kernel-signature", "double weight = 0.5"),
        (mix(before="inline Tensor"), "warning", "kernel-linkage", "inline"),
        (f"namespace {{ {mix()} }}", "error", "kernel-linkage", "mix_cpu"),
        (f"namespace detail {{ {mix()} }}", "error", "kernel-linkage", "mix_cpu"),
    ],
)
def test_a_mistake_is_shown_in_the_source_and_on_the_entry(tmp_path, source, severity, rule, underlined):
    assert found(tmp_path, native(source)) == [(severity, rule, underlined)]
    assert found(tmp_path, native(source), name=YAML) == [(severity, rule, "mix_cpu")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "Tensor a, Tensor& /*b*/, int /* few */ n, double w",
            "const Tensor& a, const Tensor& /*b*/, int64_t /* few */ n, double w",
        ),
        ("const Tensor& self, const Tensor& other, double weight, int64_t steps", RIGHT),
        ("const Tensor& self, const Tensor& other, double weight", RIGHT),
        ("const Tensor& self, bool a, const Tensor& other, int64_t steps, double weight, bool b = f(1, 2)", RIGHT),
        ("", RIGHT),
        (RIGHT + " = 0.5", RIGHT),
        (
            "\n  const Tensor& a, // first\n  const Tensor& b, // second\n  double /*w*/",
            "\n  const Tensor& a, // first\n  const Tensor& b, // second\n  int64_t steps,\n  double /*w*/",
        ),
        (
            "\n  const Tensor& a,\n  const Tensor& b,\n  int64_t /*n*/",
            "\n  const Tensor& a,\n  const Tensor& b,\n  int64_t /*n*/,\n  double weight",
        ),
    ],
)
def test_the_fix_keeps_names_comments_and_layout(tmp_path, before, after, line_end):
    snapshot = snapshot_of(tmp_path, native(mix(before)).replace("\n", line_end))
    assert fixed(snapshot, Checker(), allow_unsafe=False).text == snapshot.document.text
    assert fixed(snapshot, Checker(), allow_unsafe=True).text == native(mix(after)).replace("\n", line_end)


def test_a_macro_is_not_rewritten(tmp_path):
    source = native("#define MIX(N) Tensor N##_cpu(int a) {}", "MIX(mix)")
    assert [each.fix for each in Checker().findings(snapshot_of(tmp_path, source))] == [None]


@pytest.mark.parametrize(
    ("body", "count"), [("(N) Tensor N##_cpu() {}", 0), ("(N) Tensor mix_cpu() {}", 0), ("(N) int N##_count;", 1)]
)
def test_a_macro_of_another_file_may_define_the_kernel(tmp_path, body, count):
    assert len(found(tmp_path, native("MAKE(mix)"), name=YAML, Make_h=f"#define MAKE{body}\n")) == count


def test_a_backend_without_its_sources_proves_nothing(tmp_path):
    assert found(tmp_path, native(mix("int helper")), MIX.replace("CPU", "CUDA")) == []


def test_which_spellings_are_equal_depends_on_the_release(tmp_path):
    entries = "- func: mix_cpu(str mode) -> Tensor\n"
    source = native(mix("std::string_view mode"))
    assert [len(found(tmp_path, source, entries, release=each)) for each in ("2.4", "2.13")] == [1, 0]


@pytest.mark.parametrize(
    ("source", "entries", "expected"),
    [
        (META + native(IMPL), FADE, []),
        (native(IMPL), FADE, [(YAML, "missing-kernel")]),
        (META + native("struct structured_own;", IMPL.replace("fade_out", "own")), FADE, [(YAML, "missing-kernel")]),
        (META.replace("(fade)", "(fading)") + native(IMPL), FADE, [("Mix.cpp", "missing-kernel")]),
        (META.replace("TORCH_", "TORCH_PRECOMPUTE_") + native(IMPL), FADE, [("Mix.cpp", "kernel-linkage")]),
        (
            META + native(IMPL),
            FADE + "  precomputed:\n  - int area\n",
            [("Mix.cpp", "kernel-linkage"), ("Mix.cpp", "kernel-signature")],
        ),
        (
            META + META.replace("fade", "dim") + native(IMPL),
            FADE + re.sub(r"fade(?!_)", "dim", FADE),
            [(YAML, "duplicate-kernel")],
        ),
        (native(mix()), MIX.replace("mix_cpu", "at::native::mix_cpu"), [(YAML, "kernel-linkage")]),
    ],
)
def test_a_folder_shows_each_mistake_once(tmp_path, source, entries, expected):
    write_files(tmp_path / NATIVE, {YAML: entries, "Mix.cpp": source})
    assert reported("--torch-version", "2.13", tmp_path) == expected


def test_which_runs_read_the_sources(tmp_path):
    folder = write_files(tmp_path / NATIVE, {YAML: MIX, "Mix.cpp": native(mix("int a"))})
    in_source = [("Mix.cpp", "kernel-signature")]
    assert reported(folder / YAML) == []
    assert reported(folder / YAML, "--extend-select", "kernel-signature") == [(YAML, "kernel-signature")]
    assert reported(folder / YAML, "--with-related") == reported(folder / "Mix.cpp") == in_source
    assert reported(tmp_path, "--fix", "--unsafe-fixes") == reported(tmp_path) == []


def test_a_source_without_operators_is_not_passed_as_checked(tmp_path):
    folder = write_files(tmp_path / NATIVE, {"Mix.cpp": native(mix("int a"))})
    run = shape_lsp("check", folder / "Mix.cpp")
    assert "skipped" in run.stderr and "Found nothing" not in run.stdout


def test_an_ignore_comment_covers_the_whole_head(tmp_path):
    assert found(tmp_path, native("// shape-lsp: ignore[kernel-signature]", mix("\n  int a"))) == []


@pytest.mark.parametrize(
    ("path", "is_ours"),
    [(f"{NATIVE}/cuda/A.cu", True), ("aten/src/ATen/A.cpp", True), ("src/A.cpp", False), (f"my{NATIVE}/A.cpp", False)],
)
def test_only_atens_sources_are_ours_for_their_place(tmp_path, path, is_ours):
    write_files(tmp_path, {path: ""})
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    assert bool(find_files(tmp_path)) is is_ours
    # Any source may hold a custom operator, so the hooks pass them all.
    assert all(re.search(hook["files"], path) for hook in hooks)


async def test_both_open_files_follow_an_edit_of_either(tmp_path):
    entries = MIX + "  autogen: mix.out\n"
    folder = write_files(tmp_path / NATIVE, {YAML: entries, "Mix.cpp": native(mix())})
    operators, source = folder / YAML, folder / "Mix.cpp"
    async with start_editor() as editor:
        editor.open(operators)
        editor.open(source)
        editor.replace(operators, "int steps", "bool steps")
        await editor.diagnostics(operators, ["kernel-signature"])
        await editor.diagnostics(source, ["kernel-signature"])
        editor.replace(source, "int64_t steps", "bool steps")
        await editor.diagnostics(source, [])
        await editor.diagnostics(operators, [])
