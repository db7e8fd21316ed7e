"""What `torch.library` refuses."""

import pytest

from shape_lsp.text import Document, Edit
from tests.formats.python_registrations import ACCEPTED, CUSTOM, HEAD, OP, REFUSED
from tests.support.checking import FOLDER, findings_in

#: Many modules here have no fake, which is not what they are about.
OTHER_RULES = ("missing-fake",)


def found(text, release="2.13", **beside):
    findings = findings_in(
        HEAD + text + "\n", release, "ops.py", {name.replace("_", "."): each for name, each in beside.items()}
    )
    return [each for each in findings if each.rule not in OTHER_RULES]


def verdicts(text, release="2.13", **beside):
    return [(each.severity, each.rule) for each in found(text, release, **beside)]


@pytest.mark.parametrize(("text", "rule", "fixed"), REFUSED)
def test_what_torch_refuses_is_one_error(text, rule, fixed):
    assert verdicts(text) == [("error", rule)]
    if fixed:
        (finding,) = found(text)
        edits = [Edit(span, new) for span, new in finding.fix.edits]
        after = Document(FOLDER / "ops.py", HEAD + text + "\n").edited(edits).text.removeprefix(HEAD)
        assert fixed in after
        assert ("error", rule) not in verdicts(after)


@pytest.mark.parametrize(("text", "rule"), ACCEPTED)
def test_what_torch_imports_is_no_error(text, rule):
    assert verdicts(text) == ([("warning", rule)] if rule else [])


def test_older_releases_refuse_a_second_kernel_or_fake():
    kernels = OP + 2 * 'lib.impl("op", f, "CPU")\n'
    fakes = OP + 'lib.impl("op", f, "Meta")\nlibrary.register_fake("mylib::op", f)'
    for release in ("2.6", "2.8", "2.12"):
        assert verdicts(kernels, release) == verdicts(fakes, release) == [("error", "conflicting-kernels")]
    assert verdicts(fakes.removesuffix(")") + ", allow_override=True)", "2.12") == []
    assert verdicts(fakes) == []


@pytest.mark.parametrize(
    ("call", "last_without", "first_with"),
    [
        ('register_vmap("mylib::op", f)', "2.4", "2.5"),
        ('register_torch_dispatch("mylib::op", Tensor, f)', "2.4", "2.5"),
        ('register_autocast("mylib::op", "cuda", torch.half)', "2.6", "2.7"),
        ('register_fake("mylib::op", f, allow_override=True)', "2.7", "2.8"),
    ],
)
def test_the_release_that_brought_a_function_or_keyword(call, last_without, first_with):
    refusal = "error", "invalid-registration"
    assert refusal in verdicts(f"{OP}library.{call}", last_without)
    assert refusal not in verdicts(f"{OP}library.{call}", first_with)


@pytest.mark.parametrize(
    ("key", "severity"),
    [
        *((key, None) for key in ("NPU", "AutogradNPU", "MLU", "SparseMUSA")),
        *((key, "warning") for key in ("SIPU", "AutogradGCU")),
        *((key, "error") for key in ("npu", "GPU", "CUDE", "META", "AutogardNPU", "AutogradHIP")),
    ],
)
def test_a_package_may_rename_the_private_backend(key, severity):
    assert verdicts(OP + f'lib.impl("op", f, "{key}")') == ([(severity, "unknown-dispatch-key")] if severity else [])


def test_a_function_or_keyword_that_the_release_lacks():
    triton = CUSTOM.replace("custom_op", "triton_op")
    assert verdicts(triton, "2.4") == [("error", "invalid-registration")]
    assert verdicts(triton, "2.6") == verdicts('if torch.__version__ >= "2.6":\n    ' + triton, "2.4") == []
    assert verdicts(CUSTOM.replace("=()", "=(), tags=()"), "2.6") == [("error", "invalid-registration")]


def test_the_private_infer_schema_takes_its_older_arguments():
    private = "from torch._library.infer_schema import infer_schema\n"
    assert verdicts(private + "infer_schema(f)\ninfer_schema(f, ())", "2.4") == []


def test_both_languages_share_their_operators():
    cpp = 'TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def("op(Tensor x) -> Tensor"); }'
    assert verdicts(OP, ops_cpp=cpp) == verdicts(OP, other_cpp=cpp) == [("warning", "duplicate-operator")]
    assert verdicts('library.register_fake("mylib::op", f)', ops_cpp=cpp) == []
    assert verdicts('library.register_fake("mylib::opp", f)', ops_cpp=cpp) == [("warning", "unknown-operator")]


def test_a_module_that_cannot_be_read_may_define_anything():
    fake = OP + 'library.register_fake("mylib::elsewhere", f)'
    assert verdicts(fake) == [("warning", "unknown-operator")]
    assert verdicts(fake, more_py="import torch\ntorch.library.define(") == []


def test_syntax_errors_are_errors_only_if_no_later_python_takes_them():
    assert verdicts(OP + "def g(:") == [("error", "python-syntax")]
    assert verdicts(OP + "type Shape = list[int]\ndef g[T: (int, str)](x: T): pass") == []
    assert verdicts(OP + 'text = t"{f}"') in ([], [("warning", "python-syntax")])
    assert verdicts(OP + 'text = f"{"a"}"') in ([], [("warning", "python-syntax")])
