"""What users' scripts, settings and editors rely on. A name may be added; none in public_surface.json may go."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from tests.support.checking import shape_lsp, write_files
from tests.support.wire import connect

REPOSITORY = Path(__file__).parents[1]
#: By part, the names that earlier versions offered.
PROMISED = json.loads(Path(__file__).with_name("public_surface.json").read_text("utf-8"))
COMMANDS = ["", "check", "show", "eval", "rule", "server", "generate declarations", "generate registry"]
#: It fills every field of `show`.
CHECKOUT = {
    "aten/src/ATen/native/native_functions.yaml": """
        - func: glow(Tensor self) -> Tensor
          structured_delegate: glow.out
        - func: glow.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: glow_out
    """,
    "aten/src/ATen/native/Glow.cpp": """
        namespace at::meta { TORCH_META_FUNC(glow)(const Tensor& self) {} }
        namespace at::native { TORCH_IMPL_FUNC(glow_out)(const Tensor& self, const Tensor& out) {} }
    """,
    "aten/src/ATen/native/ts_native_functions.yaml": """
        backend: Lazy
        cpp_namespace: torch::lazy
        supported:
          - glow
    """,
    "tools/autograd/derivatives.yaml": """
        - name: glow(Tensor self) -> Tensor
          self: grad
    """,
    "torch/jit/_shape_functions.py": """
        def same(self: list[int]) -> list[int]:
            return [size for size in self]
        add_shape_compute_mapping("aten::glow(Tensor self) -> Tensor", same)
    """,
}


def fields_of(value, path=""):
    """Such as `related.line:int`, for each value that is not null."""
    if isinstance(value, dict):
        return {field for key, each in value.items() for field in fields_of(each, f"{path}.{key}".lstrip("."))}
    if isinstance(value, list):
        return {field for each in value for field in fields_of(each, f"{path}[]")}
    return set() if value is None else {f"{path}:{type(value).__name__}"}


def printed_json(folder, *arguments):
    return json.loads(shape_lsp(*arguments, "--output-format", "json", cwd=folder).stdout)


def flags(folder):
    for command in COMMANDS:
        text = shape_lsp(*command.split(), "--help", cwd=folder).stdout
        lead = "/".join(command.split())
        for line in re.findall(r"^  (-\S.*?)(?:  |$)", text, re.MULTILINE):
            yield from (f"{lead}:{flag}" for flag in re.findall(r"--?[a-z][\w-]*", line))
        for choices in re.findall(r"--output-format \{(.*?)\}", text):
            yield from (f"{lead}:--output-format={choice}" for choice in choices.split(","))


def rules(folder):
    return [line.split()[0] for line in shape_lsp("rule", cwd=folder).stdout.splitlines() if line.strip()]


def check_json(folder):
    return fields_of(printed_json(folder, "check", "native_functions.yaml"))


def check_lintrunner(folder):
    lines = shape_lsp("check", "native_functions.yaml", "--output-format", "lintrunner", cwd=folder).stdout
    return fields_of([json.loads(line) for line in lines.splitlines()])


def show_json(folder):
    return fields_of(printed_json(write_files(folder / "pytorch", CHECKOUT), "show", "glow"))


def eval_json(folder):
    calls = [("frames", "[8]", "4"), ("frames", "[2]", "4"), ("peaks", "[8]", "0.5")]
    return {field for call in calls for field in fields_of(printed_json(folder, "eval", *call))}


def hooks(folder):
    return [hook["id"] for hook in yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text("utf-8"))]


def vscode(folder):
    manifest = json.loads((REPOSITORY / "vscode-client/package.json").read_text("utf-8"))
    offered = manifest["contributes"]
    yield f"extension:{manifest['publisher']}.{manifest['name']}"
    yield from (f"command:{each['command']}" for each in offered["commands"])
    yield from (f"setting:{name}:{each['type']}" for name, each in offered["configuration"]["properties"].items())
    yield from (f"grammar:{each['scopeName']}" for each in offered["grammars"])


def server(folder):
    path = folder / "native_functions.yaml"
    with connect({}) as wire:
        yield from (name for name, value in wire.capabilities.items() if value)
        yield from (
            f"command:{name}" for name in wire.capabilities.get("executeCommandProvider", {}).get("commands", [])
        )
        item = {"uri": path.as_uri(), "languageId": "yaml", "version": 1, "text": path.read_text("utf-8")}
        wire.notify("textDocument/didOpen", textDocument=item)
        yield from fields_of(
            wire.request("shape-lsp/release", textDocument={"uri": path.as_uri()}), "shape-lsp/release"
        )


PARTS = [flags, rules, check_json, check_lintrunner, show_json, eval_json, hooks, vscode, server]


@pytest.fixture
def folder(tmp_path):
    for name in ("native_functions.yaml", "_shape_functions.py"):
        shutil.copy(REPOSITORY / "examples" / name, tmp_path)
    return tmp_path


@pytest.mark.parametrize("part", PARTS)
def test_every_promised_name_is_still_offered(part, folder):
    assert set(PROMISED[part.__name__]) - set(part(folder)) == set()


@pytest.mark.parametrize(("name", "heading"), [("shape-lsp.toml", ""), ("pyproject.toml", "[tool.shape-lsp]")])
def test_every_setting_is_still_read(name, heading, folder):
    (folder / name).write_text(f"""{heading}
        root = "."
        torch-version = "2.13"
        select = ["variant-drift"]
        extend-select = ["legacy-default", "legacy-type"]
        ignore = ["variant-drift", "legacy-type"]
        error-on-warning = true
    """)
    run = shape_lsp("check", "native_functions.yaml", "--output-format", "json", cwd=folder)
    found = [(each["severity"], each["rule"]) for each in json.loads(run.stdout)]
    assert (run.returncode, found) == (1, [("warning", "legacy-default")])


@pytest.mark.parametrize(
    ("name", "mark", "line"),
    [
        ("native_functions.yaml", "#", "- func: halve(Tensor self, bool exact=true) -> Tensor"),
        ("_shape_functions.py", "#", 'add_shape_compute_mapping("aten::peaks(", missing)'),
        ("symbolic_shape_registry.cpp", "//", '{"aten::peaks(", "unary"},'),
    ],
)
def test_ignore_comments_are_still_read_above_and_beside(name, mark, line, folder):
    def rules_found(text):
        text = f"static const OperatorMap<std::string> table{{\n{text}\n}};" if mark == "//" else text
        (folder / name).write_text(text + "\n")
        return [each["rule"] for each in printed_json(folder, "check", name)]

    found = rules_found(line)
    comment = f"{mark} shape-lsp: ignore[{', '.join(found)}]"
    assert found
    assert rules_found(f"{comment}\n{line}") == rules_found(f"{line}  {comment}") == []
