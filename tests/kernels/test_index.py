import pytest

from shape_lsp.formats.native_functions.rules.kernel_checker import EntriesAgainstKernels
from shape_lsp.ide.navigation import definitions, implementations
from shape_lsp.ide.overview import overview
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.found import Role
from shape_lsp.model.release import builtin_release
from shape_lsp.syntax.schema.parser import parse_schema
from shape_lsp.text import Document
from shape_lsp.workspace.files import Disk, Files
from shape_lsp.workspace.kernel_index import KernelIndex
from tests.support.checking import YAML, cursor_in, dedent, underlined, write_files

NATIVE = "aten/src/ATen/native"
SOURCES = {
    "Trim.cpp": """
        namespace at::meta {
        TORCH_META_FUNC2(trim, dim)(const Tensor& self) {}
        }
        namespace at::native {
        static void run(Tensor& self) { trim_stub(kCPU, self); }
        TORCH_IMPL_FUNC(trim_out)(const Tensor& self, const Tensor& out) { run(out); }
        Tensor scale(const Tensor& self) {}
        Tensor scale(const Tensor& self, const Tensor& factor) {}
        Tensor scale(const Tensor& self, const Scalar& factor) {}
        Tensor shared(const Tensor& self) {}
        Tensor halve_cpu(const Tensor& self) {}
        #define CAST(_, n) Tensor _cast_##n(const Tensor& self) {}
        FOR_ALL_TYPES(CAST)
        }
    """,
    "cpu/TrimKernel.cpp": "REGISTER_AVX2_DISPATCH(trim_stub, &trim)\nREGISTER_VSX_DISPATCH(trim_stub, &trim)",
    "cuda/Trim.cu": """
        namespace at::native {
        Tensor shared(const Tensor& self) {}
        REGISTER_DISPATCH(trim_stub, &trim);
        }
    """,
}


def define(name):
    return f"namespace at::native {{ Tensor {name}() {{}} }}"


def lacks(index, kernel, key):
    text = f"- func: f() -> Tensor\n  dispatch:\n    {key}: {kernel}\n"
    return any("No C++ file" in each.message for each in missing(operator_file(index.sources / "native", text), index))


def lines(locations):
    return [(each.document.path.name, each.document.position(each.span.start).line + 1) for each in locations]


@pytest.fixture
def native(tmp_path):
    return write_files(tmp_path / NATIVE, SOURCES)


@pytest.fixture
def index(tmp_path, native):
    index = KernelIndex(tmp_path, lambda: Files(Disk(), {}))
    list(index.refresh())
    return index


def test_the_right_backend_comes_first(index):
    assert lines(index.definitions("shared", "SparseCUDA", False)) == [("Trim.cu", 2), ("Trim.cpp", 10)]
    assert lines(index.definitions("shared", "CPU", False)) == [("Trim.cpp", 10), ("Trim.cu", 2)]


@pytest.mark.parametrize(("more", "line"), [("", 7), (", Tensor factor", 8), (", Scalar factor", 9)])
def test_the_overload_that_fits_comes_first(index, more, line):
    schema = parse_schema(f"scale(Tensor self{more}) -> Tensor")
    assert lines(index.definitions("scale", "CPU", False, schema))[0] == ("Trim.cpp", line)


@pytest.mark.parametrize(
    ("argument", "other", "fitting"),
    [
        ("int n", "int n", "int64_t n"),
        ("int n", "c10::string_view n", "const int64_t n"),
        ("Tensor x", "Tensor& x", "at::Tensor const& x"),
        ("Tensor(a!) x", "const Tensor& x", "Tensor& x"),
        ("Tensor? x", "const Tensor& x", "const c10::optional<Tensor>& x"),
        ("Tensor?[] x", "TensorList x", "const torch::List<std::optional<Tensor>>& x"),
        ("SymInt[2] x", "SymIntArrayRef x", "ArrayRef<int64_t> x"),
        ("bool[3] x", "std::array<bool, 2> x", "std::array<bool, 3> x"),
        ("Tensor x", "const Scalar& x", "Tensor x"),
        ("const Tensor & x", "int64_t x", "const Tensor& x"),
    ],
)
def test_overloads_are_told_apart_by_their_types(index, native, argument, other, fitting):
    write_files(native, {"F.cpp": f"void at::native::f({other}) {{}}\nvoid at::native::f({fitting}) {{}}"})
    list(index.refresh())
    assert lines(index.definitions("f", "CPU", False, parse_schema(f"f({argument}) -> ()")))[0] == ("F.cpp", 2)


def test_structured_kernels_and_meta_functions(index):
    assert lines(index.definitions("trim_out", "CUDA", True)) == [("Trim.cpp", 6)]
    assert index.definitions("trim_out", "CUDA", False) == []
    assert lines(index.meta_definitions(parse_schema("trim.dim(Tensor self) -> Tensor"))) == [("Trim.cpp", 2)]
    assert index.kernel_names() == {"trim_out", "scale", "shared", "halve_cpu"}


def test_a_name_that_a_foreign_macro_completes_is_found(index):
    assert lines(index.definitions("_cast_Half", "CompositeImplicitAutograd", False)) == [("Trim.cpp", 13)]


def test_the_stub_hop_goes_through_helpers(index):
    assert lines(index.implementations("trim_out", "CUDA", True)) == [("Trim.cu", 3), ("TrimKernel.cpp", 1)]
    assert lines(index.implementations("trim_out", "CPU", True)) == [("TrimKernel.cpp", 1), ("Trim.cu", 3)]
    assert index.implementations("scale", "CPU", False) == []


@pytest.mark.parametrize(
    ("kernel", "key", "is_missing"),
    [
        ("absent", "CPU", True),
        ("absent", "CUDA", True),
        ("absent", "CompositeExplicitAutograd", True),
        ("run", "CPU", True),
        ("shared", "CPU", False),
        ("absent", "MPS", False),
        ("absent", "SparseCPU", False),
        ("absent", "XPU", False),
        ("custom::absent", "CPU", False),
        ("ufunc_add_CUDA", "CUDA", False),
        ("view_copy_symint", "CompositeExplicitAutogradNonFunctional", False),
    ],
)
def test_a_kernel_is_missing_only_where_its_sources_are(index, kernel, key, is_missing):
    assert lacks(index, kernel, key) is is_missing


def test_a_wheel_misses_nothing(torch_213):
    index = KernelIndex(torch_213, lambda: Files(Disk(), {}))
    assert list(index.refresh())[-1] == (0, 0)
    assert index.is_complete and not lacks(index, "absent", "CPU")


def test_a_refresh_follows_the_disk(index, native):
    generation = index.generation
    assert set(index.refresh()) == {(0, 0)}
    assert index.generation == generation

    (native / "cuda/Trim.cu").unlink()
    write_files(native, {"New.cpp": define("fresh"), "Trim.cpp": define("edited")})
    assert list(index.refresh())[-1] == (3, 3)
    assert index.generation != generation
    assert index.kernel_names() == {"fresh", "edited"}
    assert not lacks(index, "absent", "CUDA")


def test_nothing_is_missing_until_an_abandoned_refresh_is_made_up_for(tmp_path, native):
    index = KernelIndex(tmp_path, lambda: Files(Disk(), {}))
    next(index.refresh())
    assert not index.is_complete and not lacks(index, "absent", "CPU")
    list(index.refresh())
    assert lacks(index, "absent", "CPU")


def test_a_look_up_notices_that_its_file_has_changed(index, native):
    write_files(native, {"Trim.cpp": "\n// moved\n" + define("shared")})
    (native / "cuda/Trim.cu").unlink()
    assert [underlined(each) for each in index.definitions("shared", "CUDA", False)] == ["shared"]


def test_odd_files_break_nothing(index, native):
    write_files(native, {"Old.cpp": b"\xef\xbb\xbf// caf\xe9\r\n" + define("old").encode(), "Dir.cpp/notes.txt": ""})
    (native / "Broken.cpp").symlink_to("nowhere")
    (native / "loop").symlink_to(".")
    list(index.refresh())
    assert [underlined(each) for each in index.definitions("old", "CPU", False)] == ["old"]


def operator_file(folder, text):
    return OperatorFile(Document(folder / YAML, dedent(text)), builtin_release("2.13"))


def missing(file, index):
    results = EntriesAgainstKernels().check(file, index)
    reports = [each.report for each in results if each.check.name == "missing-kernel"]
    return sorted(reports, key=lambda each: file.locate(each.place).span)


def warnings(file, index):
    reports = missing(file, index)
    return [(underlined(file.locate(each.place)), each.fix and each.fix.edits[0][1]) for each in reports]


def test_the_rule_reports_each_name_once_and_fixes_only_mistakes(index, native):
    text = """
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU, CUDA: havle_cpu
            MPS: halve_mps
        - func: halve.more(Tensor self, int n) -> Tensor
          dispatch:
            CUDA: halve_cuda
        - func: trim.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          dispatch:
            CPU: trimm_out
        - func: scale(Tensor self) -> Tensor
        - func: scale.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
        - func: by_hand(Tensor self) -> Tensor
          manual_kernel_registration: True
        - func: broken(Tensor self
    """
    file = operator_file(native, text)
    assert warnings(file, index) == [
        ("havle_cpu", "halve_cpu"),
        ("halve_cuda", None),
        ("trimm_out", "trim_out"),
        ("scale.out", None),
    ]
    first = missing(file, index)[0]
    assert first.message == "No C++ file defines `havle_cpu`. Did you mean `halve_cpu`?"
    assert not first.fix.is_safe


def test_the_warning_goes_once_the_kernel_is_written(index, native):
    file = operator_file(native, "- func: fresh(Tensor self) -> Tensor")
    assert warnings(file, index) == [("fresh", None)]
    write_files(native, {"New.cpp": define("fresh")})
    list(index.refresh())
    assert warnings(file, index) == []


def test_the_rule_leaves_another_projects_file_alone(index, tmp_path):
    assert warnings(operator_file(tmp_path / "xpu/native", "- func: fresh(Tensor self) -> Tensor"), index) == []


def test_a_ufunc_leads_to_the_function_that_its_loop_names(index, native):
    header = "namespace at::native::ufunc {\ntemplate <typename T>\nT trim(T self) NO_CHECKS { return self; }\nT fast(T self) {}\n}"
    write_files(native, {"ufunc/trim.h": header})
    list(index.refresh())
    text = """
        - func: $0trim(Tensor self) -> Tensor
          structured_delegate: trim.out
        - func: trim.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          ufunc_inner_loop:
            Generic: trim (Float)
            CPUVector: fast (Float)
          dispatch:
            MPS: trim_out
    """
    snapshot, offset = cursor_in({YAML: text})
    snapshot = snapshot.with_kernels(index)
    kernels = overview(snapshot, snapshot.operators.find("trim")).kernels
    assert [each.dispatch_keys for each in kernels] == [["CPU"], ["CUDA"], ["MPS"]]
    assert lines([each.definition for each in kernels[:2]]) == [("trim.h", 3)] * 2
    assert lines(implementations(snapshot, offset))[0] == ("trim.h", 3)
    assert lines(definitions(snapshot, snapshot.document.text.index("fast"))) == [("trim.h", 4)]
    assert "trim" not in index.kernel_names()


def test_the_stub_of_a_utility_in_another_file_is_not_the_kernels(index, native):
    files = {
        "Sum.cpp": "void at::native::sum_sparse() { flatten(); }\nvoid at::native::flatten_out() { flatten(); }",
        "Utilities.cpp": "void at::native::flatten() { flatten_stub(); }\nREGISTER_DISPATCH(flatten_stub, &f)",
    }
    write_files(native, files)
    list(index.refresh())
    assert index.implementations("sum_sparse", "CPU", False) == []
    assert lines(index.implementations("flatten_out", "CPU", False)) == [("Utilities.cpp", 2)]


def test_a_tree_that_is_scanned_on_all_cores_gives_the_same_index(tmp_path, native):
    padding = f"// {'x' * 100_000}\n"
    write_files(native, {f"Large{number}.cpp": padding + define(f"large_{number}") for number in range(30)})
    in_slices, at_once = (KernelIndex(tmp_path, lambda: Files(Disk(), {})) for _ in range(2))
    list(in_slices.refresh())
    at_once.refresh_at_once()
    assert at_once.is_complete
    assert {"large_29", "trim_out"} <= at_once.kernel_names()
    assert [at_once.sites_of(role) for role in Role] == [in_slices.sites_of(role) for role in Role]
    assert lines(at_once.implementations("trim_out", "CPU", True)) == [("TrimKernel.cpp", 1), ("Trim.cu", 3)]
