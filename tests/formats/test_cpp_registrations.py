"""The rules for blocks, `def` and `impl`."""

import pytest

from shape_lsp.text import Edit
from tests.support.checking import YAML, brief, findings_in

DEF = 'm.def("halve(Tensor x) -> Tensor");'
IMPL = 'm.impl("halve", &run);'


def library(*lines, head="TORCH_LIBRARY(mylib, m)"):
    return "\n".join([head + " {", *lines, "}\n"])


def fragment(*lines):
    return library(*lines, head="TORCH_LIBRARY_FRAGMENT(mylib, m)")


def kernels(*lines, key="CPU", namespace="mylib"):
    return library(*lines, head=f"TORCH_LIBRARY_IMPL({namespace}, {key}, m)")


def found(text, beside=None):
    return findings_in(text, name="ops.cpp", beside=beside)


def fixed(finding):
    return finding.location.document.edited(Edit(*each) for each in finding.fix.edits).text


OWNER = library(DEF)
MISTAKES = [
    (library(DEF, DEF), "error duplicate-operator halve", None),
    (library(DEF, "#if A", DEF, "#endif"), "warning duplicate-operator halve", None),
    (library('m.def("halve", &a);', 'm.def("halve", &b);'), "error duplicate-operator halve", None),
    (library('m.def("halve.default", &a);'), "error invalid-operator-name .default", None),
    (OWNER + library(), "error duplicate-library mylib", OWNER + fragment()),
    (library(DEF, head='TORCH_LIBRARY("mylib", m)'), 'error invalid-namespace "mylib"', OWNER),
    (library(head="TORCH_LIBRARY(a::b, m)"), "error invalid-namespace a::b", None),
    (library(head="TORCH_LIBRARY_FRAGMENT(_, m)"), "error invalid-namespace _", None),
    (library('m.def("aten::f() -> ()");'), "error invalid-namespace aten", library('m.def("mylib::f() -> ()");')),
    (library('m.def(TORCH_SELECTIVE_SCHEMA("f() -> ()"));'), "warning invalid-namespace f", library('m.def(TORCH_SELECTIVE_SCHEMA("mylib::f() -> ()"));')),
    (library(head="TORCH_LIBRARY_IMPL(mylib, m)"), "error invalid-registration TORCH_LIBRARY_IMPL", None),
    (library('m.def("halve");'), "error invalid-registration halve", None),
    (library(DEF, 'm.impl("halve");'), "error invalid-registration halve", None),
    (library('m.def("f(int a",', '"int b) -> ()");'), "error invalid-registration ,", library('m.def("f(int a, "', '"int b) -> ()");')),
    (library('m.def("f() -> ()", &f);', head="STABLE_TORCH_LIBRARY(mylib, m)"), "error invalid-registration f", None),
    (kernels(DEF), "error wrong-block def", None),
    (kernels("m.fallback(f);"), "error wrong-block fallback", None),
    (OWNER + kernels('m.impl("halve", torch::kCUDA, &run);'), "error wrong-block kCUDA", None),
    (OWNER + kernels(IMPL, key="Cpu"), "error unknown-dispatch-key Cpu", OWNER + kernels(IMPL)),
    (OWNER + kernels(IMPL, key="META"), "error unknown-dispatch-key META", OWNER + kernels(IMPL, key="Meta")),
    (OWNER + kernels(IMPL, key="at::kCPU"), "error unknown-dispatch-key at::kCPU", OWNER + kernels(IMPL)),
    (library(head="STABLE_TORCH_LIBRARY_IMPL(mylib, AutogradHIP, m)"), "error unknown-dispatch-key AutogradHIP", None),
    (library(DEF, 'm.impl("halve", at::kMetal, &run);'), "error unknown-dispatch-key kMetal", None),
    (library(DEF, 'm.impl("halve", at::kCuda, &run);'), "error unknown-dispatch-key kCuda", library(DEF, 'm.impl("halve", at::kCUDA, &run);')),
    (library('m.def("f() -> ()", {at::Tag::pointwize});'), "error unknown-tag pointwize", library('m.def("f() -> ()", {at::Tag::pointwise});')),
    (OWNER + kernels('m.impl("halve.default", &run);'), "error invalid-operator-name .default", OWNER + kernels(IMPL)),
    (OWNER + kernels('m.impl("halve(Tensor x) -> ()", &run);'), "error invalid-operator-name (Tensor x) -> ()", OWNER + kernels(IMPL)),
    (OWNER + kernels('m.impl("mylib:halve", &run);'), 'error invalid-operator-name "mylib:halve"', None),
    (OWNER + kernels(IMPL, IMPL), "warning repeated-dispatch-key halve", None),
    (library(DEF, IMPL) + kernels(IMPL, key="CompositeImplicitAutograd"), "warning repeated-dispatch-key halve", None),
    (OWNER + kernels('m.impl("halv", &run);'), "warning unknown-operator halv", OWNER + kernels(IMPL)),
    (OWNER + kernels('m.impl("halve.out", &run);'), "warning unknown-operator halve.out", OWNER + kernels(IMPL)),
    (OWNER + kernels('m.impl("other", &run);'), "warning unknown-operator other", None),
    (OWNER + kernels(IMPL, namespace="my_lib"), "warning unknown-operator my_lib", OWNER + kernels(IMPL)),
    (library(DEF, "generated(m);") + kernels('m.impl("havle", &run);'), "warning unknown-operator havle", None),
    (library('m.def("n() -> int");', 'm.impl("n", at::kCPU, &n);'), "warning unreachable-kernel n", None),
    (library('m.def("f(__torch__.torch.classes.mylib.B b) -> ()");', 'm.class_<B>("B");'), "error unknown-type __torch__.torch.classes.mylib.B", None),
]  # fmt: skip


@pytest.mark.parametrize(("text", "expected", "repaired"), MISTAKES, ids=[each[1] for each in MISTAKES])
def test_one_mistake_gives_one_finding(text, expected, repaired):
    findings = found(text)
    assert [" ".join(each) for each in brief(findings)] == [expected]
    assert brief(found(text.replace("\n", "\r\n").rstrip())) == brief(findings)
    if repaired:
        assert (fixed(findings[0]), found(repaired)) == (repaired, [])


@pytest.mark.parametrize(
    "text",
    [
        library("#ifdef A", DEF, "#else", DEF, "#endif"),
        library("#ifdef A", DEF, "#endif", "#ifndef A", DEF, "#endif"),
        library("if (a)", DEF, "else", DEF),
        library("switch (a) { case 1: f();", DEF, "break; default: f();", DEF, "}"),
        library(f"#define EITHER if (a) {{ {DEF} }} else {{ {DEF} }}", "EITHER"),
        "#if A\nTORCH_LIBRARY(a, m) {\n#else\nTORCH_LIBRARY(b, m) {\n#endif\n" + DEF + "}\n" + kernels(IMPL, namespace="a"),
        OWNER + kernels(IMPL, key="BACKEND"),
        OWNER + kernels('m.impl("halve", c10::DispatchKey::CPU, &run);'),
        library('m.def("mylib::f() -> ()");', head="TORCH_LIBRARY(NS, m)"),
        library('m.def(torch::schema("f(t x) -> t", true));'),
        kernels("m.fallback(f);", namespace="_"),
        kernels('m.impl("nms", &run);', namespace="torchvision"),
        library(DEF, "generated(m);") + kernels('m.impl("halve_", &a);', 'm.impl("halve2", &b);', 'm.impl("c", &c);'),
        'OTHER_PACKAGE(mylib, "twice(Tensor x) -> Tensor");\n' + OWNER + kernels('m.impl("twice", &run);'),
        library('m.def("twice(Tensor x) -> Tensor");', head="OTHER_TORCH_LIBRARY(mylib, m)") + OWNER + kernels('m.impl("twice", &run);'),
        library('m.def("n() -> int");', 'm.impl("n", at::kCPU, &n);', 'm.impl("n", c10::DispatchKey::BackendSelect, &n);'),
        library(DEF, "// shape-lsp: ignore[duplicate-operator]", 'm.def(', '"halve(Tensor x) -> Tensor");'),
    ],
)  # fmt: skip
def test_silent(text):
    assert brief(found(text)) == []


@pytest.mark.parametrize(
    ("text", "beside", "rules"),
    [
        (OWNER, {"more.cpp": fragment(DEF)}, ["duplicate-operator"]),
        (OWNER, {"more.cpp": library('m.def("f() -> ()");')}, ["duplicate-library"]),
        (kernels(IMPL), {"more.cpp": OWNER + kernels(IMPL)}, ["repeated-dispatch-key"]),
        (OWNER, {"ops_stable.cpp": library(DEF, head="STABLE_TORCH_LIBRARY(mylib, m)")}, []),
        (OWNER, {"rocm/ops.cpp": fragment(DEF)}, []),
        (OWNER, {"ops_test.cpp": fragment(DEF)}, []),
        (OWNER, {"more.cpp": fragment("#if A", DEF, "#endif")}, []),
    ],
)
def test_repeats_across_files_are_warnings_unless_the_build_chooses(text, beside, rules):
    assert [(each.severity, each.rule) for each in found(text, beside)] == [("warning", each) for each in rules]


@pytest.mark.parametrize(
    ("python", "count"),
    [
        ('import torch.library\nlib = find()\nlib.define("twice(Tensor x) -> Tensor")', 0),
        ('@torch.library.custom_op("mylib::twice", mutates_args=())\ndef twice(x): ...', 0),
        ('for name in names: torch.library.define(f"mylib::{name}", "(Tensor x) -> Tensor")', 0),
        ("torch.ops.mylib.twice(x)", 1),
    ],
)
def test_python_may_define_an_operator(python, count):
    assert len(found(OWNER + kernels('m.impl("twice", &run);'), {"ops.py": f"import torch\n{python}"})) == count


@pytest.mark.parametrize(
    ("macro", "key", "severities"),
    [
        *(("STABLE_TORCH_LIBRARY_IMPL", key, []) for key in ("NPU", "AutogradMLU")),
        ("STABLE_TORCH_LIBRARY_IMPL", "GCU", ["warning"]),
        *(("STABLE_TORCH_LIBRARY_IMPL", key, ["error"]) for key in ("GPU", "kCPU", "META", "CUDE", "AutogradCUDE")),
        ("TORCH_LIBRARY_IMPL", "NPU", ["error"]),
    ],
)
def test_the_stable_abi_takes_a_renamed_private_backend(macro, key, severities):
    assert [each.severity for each in found(library(head=f"{macro}(mylib, {key}, m)"))] == severities


def test_aten_names_are_looked_up_in_the_operators():
    text = kernels(IMPL, 'm.impl("havle", &run);', namespace="aten")
    assert found(text) == []
    [finding] = found(text, {YAML: "- func: halve(Tensor self) -> Tensor\n"})
    assert (finding.severity, fixed(finding)) == ("warning", kernels(IMPL, IMPL, namespace="aten"))
