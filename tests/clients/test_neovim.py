from functools import partial

import pytest

from tests.clients.neovim import VERSIONS, run_scenario
from tests.clients.samples import KNOWN_NAMES, MENDED_OPERATORS, OPERATORS, SHAPES, UNRELATED_CPP, UNRELATED_NAMES


@pytest.fixture(params=VERSIONS)
def neovim(request, project):
    return partial(run_scenario, request.param, project)


def test_a_finding_marks_the_right_text_after_non_ascii_characters(neovim):
    assert neovim("diagnostics") == [{"rule": "legacy-type", "marked": "int64_t"}]


def test_hover_shows_the_shape_function(neovim):
    assert "def framed(" in neovim("hover")


def test_definition_lands_on_the_shape_function(neovim):
    assert neovim("definition") == {"file": "_shape_functions.py", "word": "framed"}


def test_a_quick_fix_changes_only_the_mistake(neovim):
    assert neovim("quick_fix") == MENDED_OPERATORS


def test_a_dispatch_key_is_completed(neovim):
    assert neovim("completion").startswith("    SparseCUDA")


def test_the_result_of_an_example_is_shown(neovim, project):
    (project / "_shape_functions.py").write_text(f"{SHAPES}# >>> framed([10], 4, 2)\n", "utf-8")
    assert [hint.strip() for hint in neovim("inlay_hints")] == ["→ [4, 4]"]


def test_settings_reach_the_server(neovim):
    assert neovim("settings") == {"name": "2.4"}


def test_only_the_known_files_are_attached(neovim, project):
    (project / "last").mkdir()
    (project / "last/native_functions.yaml").write_text(OPERATORS, "utf-8")
    assert neovim("attached", *UNRELATED_NAMES, *KNOWN_NAMES) == KNOWN_NAMES


def test_the_example_extension(neovim, extension):
    seen = neovim("extension")
    assert seen["tokens"] == ["fade_ function", "Tensor type", "(a!) modifier", "signal parameter"]
    assert seen["fixed"] == 'm.def("downsample(Tensor signal, int factor=2) -> Tensor");'
    assert "float decay=0.5" in seen["hover"]
    assert "double decay" in seen["hover"]
    assert seen["definition"].startswith('m.def("echo(')
    assert seen["completed"].startswith('m.impl("fade_')


def test_the_python_half_of_the_example(neovim, extension):
    seen = neovim("python_half")
    assert seen["tokens"] == ["peak function", "Tensor type", "signal parameter"]
    assert seen["fixed"] == "torch.ops.audio.fade_(wet, length=200)"
    assert "audio::amplify_(Tensor" in seen["hover"]
    assert seen["completed"] == "torch.ops.audio.echo(wet, 1"
    assert "echo(Tensor signal, int delay, float decay=0.5)" in seen["signature"]
    assert seen["definition"].startswith('m.def("echo(')
    assert [(extension / name).read_text().count("reverb") for name in ("audio.py", "ops.cpp")] == [3, 2]


def test_a_module_is_attached_while_its_first_call_is_typed(neovim, extension):
    (extension / "model.py").write_text("import os\n")
    assert neovim("call_is_typed") == {"before": False, "completed": "torch.ops.audio"}


def test_a_file_of_kernels_alone_starts_the_server_of_its_repository(neovim, extension):
    (extension / "kernels.cpp").rename(extension / "kernels.hip")
    assert neovim("kernel_first") == extension.name


def test_a_source_is_attached_once_it_gets_a_library(neovim, project):
    (project / "main.cpp").write_text(UNRELATED_CPP)
    assert neovim("becomes_ours") == 1
