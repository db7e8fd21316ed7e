"""Our table of C++ types, against what the real dispatcher loads."""

import json
import subprocess
from pathlib import Path

from tests.clients.programs import TIMEOUT_SECONDS
from tests.support.checking import findings_in

CPP_TYPES = (
    "at::Tensor;const at::Tensor&;int64_t;int8_t;double;bool;c10::complex<double>;std::string_view;at::Scalar;"
    "at::ScalarType;at::Device;at::Generator;std::optional<at::Generator>;c10::SymInt;const c10::SymInt&;c10::SymBool;"
    "std::optional<c10::SymInt>;std::optional<at::IntArrayRef>;std::optional<c10::SymIntArrayRef>;"
    "at::OptionalArrayRef<double>;at::OptionalIntArrayRef;at::OptionalSymIntArrayRef;at::IntArrayRef;"
    "c10::SymIntArrayRef;std::vector<c10::SymInt>;at::ArrayRef<int>;std::array<bool, 3>;at::TensorList;"
    "std::vector<std::vector<int64_t>>;c10::List<std::optional<at::Tensor>>;std::tuple<int64_t, double>;"
    "c10::Dict<std::string, int64_t>;c10::IValue"
).split(";")
SCHEMA_TYPES = (
    "Tensor;int;SymInt;float;bool;SymBool;complex;str;Scalar;ScalarType;Device;DeviceIndex;Generator?;Any;int?;SymInt?;"
    "int[2];SymInt[];bool[];int[]?;SymInt[]?;float[]?;int[][];SymInt[][];Tensor[];Tensor?[];(int, float);Dict(str, int)"
).split(";")
#: The head of a kernel, and the schemas that it is tried with.
PROBES = [
    *(
        (f"void k{i}({each} a)", [f"f({type_} a) -> ()" for type_ in (*SCHEMA_TYPES, "Generator")])
        for i, each in enumerate(CPP_TYPES)
    ),
    *((f"{each} r{i}()", [f"f() -> {type_}" for type_ in SCHEMA_TYPES]) for i, each in enumerate(CPP_TYPES)),
]
_PROGRAM = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>
#include <iostream>

void probe(torch::CppFunction (*kernel)(), std::vector<const char*> schemas) {
  for (auto schema : schemas) {
    try {
      torch::Library m(torch::Library::FRAGMENT, "lib", std::nullopt, "", 0);
      m.def(schema);
      m.impl("f", kernel());
      std::cout << 1;
    } catch (const std::exception&) {
      std::cout << 0;
    }
  }
  std::cout << std::endl;
}
"""


def name_in(head):
    return head.partition("(")[0].split()[-1]


def loaded_by_torch(python, folder):
    [torch] = Path(python).parents[1].glob("lib/python*/site-packages/torch")
    kernels = "".join(f"{head} {{ throw 0; }}\n" for head, _ in PROBES)
    calls = "".join(
        f"probe([] {{ return torch::CppFunction(&{name_in(head)}); }}, {{{json.dumps(schemas)[1:-1]}}});\n"
        for head, schemas in PROBES
    )
    (folder / "probe.cpp").write_text(f"{_PROGRAM}{kernels}int main() {{\n{calls}}}\n")
    linking = [f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib", "-ltorch_cpu", "-lc10"]
    for command in (["g++", "-std=c++20", "-w", f"-I{torch}/include", "probe.cpp", *linking], ["./a.out"]):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
        assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout.split()


def test_we_refuse_the_kernels_that_torch_refuses(torch_python, tmp_path):
    differences = []
    for (head, schemas), verdicts in zip(PROBES, loaded_by_torch(torch_python, tmp_path), strict=True):
        for schema, verdict in zip(schemas, verdicts, strict=True):
            text = f'{head};\nTORCH_LIBRARY(lib, m) {{ m.def("{schema}", &{name_in(head)}); }}'
            is_accepted = all(each.severity != "error" for each in findings_in(text, name="ops.cpp"))
            if is_accepted != (verdict == "1"):
                differences.append((head, schema, verdict))
    assert differences == []
