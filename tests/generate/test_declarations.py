import json
import random
import shutil
from pathlib import Path

import pytest
import yaml

from shape_lsp.generate.declarations.output import to_json, to_yaml
from shape_lsp.generate.declarations.records import declarations
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import builtin_release
from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError
from tests.model.test_cpp_signatures import UNUSUAL
from tests.support.checking import YAML, dedent
from tests.support.torch_sources import OPERATORS, run_with_torchgen, torch_tree


def records_of(text, release="2.13"):
    return declarations(OperatorFile(Document(Path(YAML), text), builtin_release(release)))


def assert_equal_to_torchgen(tree, release, folder):
    source = (tree / "torchgen/gen.py").read_text("utf-8")
    backends = [flag for flag in ("--mps", "--xpu", "--mtia") if f'"{flag}"' in source]
    paths = ["--source-path", tree / "torchgen/packaged/ATen", "--install_dir", folder]
    if '"--aoti-install-dir"' in source:
        paths += ["--aoti-install-dir", folder]
    run_with_torchgen(tree, "-m", "torchgen.gen", "--generate", "declarations_yaml", *paths, *backends)
    expected = (folder / "Declarations.yaml").read_text("utf-8")
    written = to_yaml(records_of((tree / OPERATORS).read_text("utf-8"), release))
    # Record by record, so that a failure shows one of them.
    for ours, theirs in zip(written.split("\n- "), expected.split("\n- "), strict=True):
        assert ours == theirs


def test_the_text_equals_torchgens(version, tmp_path):
    assert_equal_to_torchgen(torch_tree(version), version.rpartition(".")[0], tmp_path)


def test_types_that_no_real_operator_uses_equal_torchgens(torch_213, tmp_path):
    shutil.copytree(torch_213 / "torchgen", tmp_path / "torchgen")
    (tmp_path / OPERATORS).write_text(dedent(UNUSUAL))
    assert_equal_to_torchgen(tmp_path, "2.13", tmp_path / "out")


def test_the_2019_dialect_puts_outs_first_and_folds_options():
    text = """
        - func: peak(Tensor self, int[2] size=1, *, Tensor(a!) top) -> (Tensor(a!) values)
          device_guard: False
          dispatch:
            CPU: peak_out
        - func: blank(int n, *, ScalarType? dtype=long, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    """
    peak, blank = records_of(dedent(text), "legacy")
    assert (peak["name"], peak["device_guard"]) == ("peak_out", False)
    assert peak["type_method_definition_dispatch"] == {"CPU": "peak_out"}
    assert [(each["name"], each["type"], each.get("field_name"), each.get("size")) for each in peak["arguments"]] == [
        ("top", "Tensor", "values", None),
        ("self", "Tensor", None, None),
        ("size", "IntArrayRef", None, 2),
    ]
    assert [(each["type"], each.get("default")) for each in blank["arguments"]] == [
        ("int64_t", None),
        ("TensorOptions", "at::kLong"),
    ]


@pytest.mark.parametrize("entry", ["- func: f(Tenser self) -> Tensor", "- func: f(Tensor self", "- func: f_() -> ()"])
def test_an_entry_that_cannot_be_described_is_refused_by_its_line(entry):
    with pytest.raises(UserError, match=rf"^{YAML}:2: "):
        records_of(f"- func: g() -> ()\n{entry}\n")


def test_a_2019_value_is_copied_with_its_yaml_types():
    [record] = records_of("- func: f() -> void\n  arguments: [&a {size: 2, default: no, x: 0x_}, *a]\n", "legacy")
    assert record["arguments"] == [{"size": 2, "default": False, "x": "0x_"}] * 2


def test_any_value_survives_both_formats():
    generator = random.Random(0)
    pieces = [
        "",
        " ",
        "\n",
        "a",
        ": ",
        " #",
        "- ",
        "*",
        "&",
        "'",
        '"',
        "\\",
        "é",
        "\u2028",
        "\x1b",
        "no",
        "1",
        "{}",
        "~",
    ]

    def value(depth):
        text = "".join(generator.choices(pieces, k=generator.randrange(4)))
        kind = generator.randrange(4 if depth else 2)
        if kind < 2:
            return text if kind else generator.choice([None, True, False, 0, 1, 1.0, 0.0, -0.0, 1e-05])
        items = [value(depth - 1) for _ in range(generator.randrange(3))]
        return items if kind == 2 else {f"{text}{index}": item for index, item in enumerate(items)}

    for records in ([], [{"value": value(3)} for _ in range(500)]):
        assert repr(yaml.safe_load(to_yaml(records))) == repr(records)
        assert repr(json.loads(to_json(records))) == repr(records)


def test_an_infinite_default_stays_valid_json():
    records = records_of("- func: f(float limit=inf) -> ()")
    assert json.loads(to_json(records))[0]["arguments"][0]["default"] == "Infinity"
