"""The table of the kinds of file that we know. Each has a folder under `formats/`, which is loaded on first use.

Folder search, the editors, the hooks and the docs all take their file names from here.
"""

from __future__ import annotations

import re
from fnmatch import translate
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from shape_lsp.text import Document

OPERATORS_NAME = "native_functions.yaml"
ATEN_SOURCES = "aten/src/ATen"
OPERATORS_IN_CHECKOUT = Path("aten/src/ATen/native", OPERATORS_NAME)
# A built checkout has both; the first is the one that people edit.
OPERATORS_IN_TREE = (OPERATORS_IN_CHECKOUT, Path("torchgen/packaged/ATen/native", OPERATORS_NAME))
DERIVATIVES_IN_TREE = ("tools/autograd/derivatives.yaml", "torchgen/packaged/autograd/derivatives.yaml")
HELPERS_NAME = "FunctionsManual.h"
DEPRECATED_IN_TREE = ("tools/autograd/deprecated.yaml", "torchgen/packaged/autograd/deprecated.yaml")
SHAPES_NAME = "_shape_functions.py"
SHAPES_IN_TREE = f"torch/jit/{SHAPES_NAME}"
REGISTRY_NAME = "serialized_shape_function_registry.cpp"
EXECUTORCH_NAMES = ("functions.yaml", "custom_ops.yaml", "quantized.yaml", "optimized.yaml")
_RUNTIME = "torch/csrc/jit/runtime"


class Language(NamedTuple):
    #: A pattern that the names of its files contain.
    suffix: str
    comment: str
    #: A file is of the first format that recognises it, rather than of all that do.
    has_one_format: bool = False


YAML = Language(r"(?i)\.ya?ml(?!.*\.(py|cpp|cc|h)$)", "#", has_one_format=True)
PYTHON = Language(r"\.py$", "#")
CPP = Language(r"\.(cpp|cc|h)$", "//")
#: With the dialects for GPUs.
KERNEL_CPP = Language(r"\.(cpp|cc|cu|mm|hip|h|hpp|cuh)$", "//")
_CPP_SUFFIXES = ("cpp", "cc", "cxx", "cu", "hip", "mm", "h", "hh", "hpp", "cuh", "inl")
ANY_CPP = Language(rf"\.({'|'.join(_CPP_SUFFIXES)})$", "//")
#: Any such file may hold custom operators.
SOURCE_SUFFIXES = (".py", *(f".{each}" for each in _CPP_SUFFIXES))


class ByContent(NamedTuple):
    """For a format whose files have any name, and whose meaning depends on the project's other sources.

    Each field is a dotted path. The first three are functions for `Sources.remembered`.
    """

    #: From `Sources` and a path to a `CustomFile`, or None if the file cannot be read.
    reader: str
    #: From `Sources` to the paths of all files that may declare or refer to operators.
    operator_files: str
    #: From `Sources` to the paths of the other files that can have findings, such as those with kernels.
    function_files: str
    #: From a document that is not recognised, and `Sources`, to whether it may be among those paths. Every unrelated
    #: file passes through it, so it has to say no quickly, without `Sources.named` or `Sources.containing`.
    may_belong: str
    #: A subclass of `custom_features.Features`, for the editor and the commands. A check does not load it.
    features: str


class Format(NamedTuple):
    title: str
    language: Language
    #: The file names, as glob patterns, that are searched for and that editors and hooks attach to.
    names: tuple[str, ...]
    # These four are dotted paths below `shape_lsp.formats`.
    #: A function that tells from a `Document` whether it is of this format. It should import little.
    recogniser: str
    #: A `ParsedFile`.
    parser: str
    #: A `FileChecker`.
    checker: str | None = None
    #: A function from a snapshot and an offset to completions.
    completer: str | None = None
    #: Where PyTorch's tree has such files, in the order in which they are read. A folder ends in `/`.
    places: tuple[str, ...] = ()
    #: Other repositories have such files too, and theirs refer to the installed torch.
    is_used_outside_pytorch: bool = False
    #: The dotted path of a function from a snapshot of such a file to the paths of the C++ sources with its kernels.
    #: A folder's check and `--with-related` check those too, each by the formats that recognise it.
    sources: str | None = None
    #: For files that only their place tells from others: patterns like `names`, for the end of a path. `**/` stands
    #: for any folders.
    paths: tuple[str, ...] = ()
    #: For files that only their content tells from others: a file with one of these words is ours.
    words: tuple[str, ...] = ()
    #: For a file with only one of these, an editor searches the repository for `words` before it starts the server.
    weak_words: tuple[str, ...] = ()
    #: These start an installed server. They are so common that an editor offers no missing one, even if in `words`.
    quiet_words: tuple[str, ...] = ()
    by_content: ByContent | None = None

    def has_name(self, name: str) -> bool:
        return _pattern(self.names).match(name) is not None

    def has_path(self, path: str) -> bool:
        """`path` is written with `/`."""
        return _path_pattern(self.paths).search(path) is not None


NATIVE_FUNCTIONS = Format(
    "Operators",
    YAML,
    ("*native_functions.yaml",),
    "native_functions.recognises",
    "native_functions.OperatorFile",
    "native_functions.rules.checker.OperatorChecker",
    "native_functions.completion.completions",
    sources="kernels.aten_sources",
)
KERNELS = Format(
    "ATen's kernels",
    KERNEL_CPP,
    (),
    "kernels.recognises",
    "kernels.file.KernelFile",
    "kernels.checker.KernelChecker",
    paths=tuple(f"{ATEN_SOURCES}/**/*.{suffix}" for suffix in ("cpp", "cu", "mm")),
)
EXECUTORCH = Format(
    "ExecuTorch",
    YAML,
    (*EXECUTORCH_NAMES, "functions_*.yaml", "operators.yaml"),
    "executorch.recognises",
    "executorch.file.ExecuTorchFile",
    "executorch.rules.ExecuTorchChecker",
    "executorch.completion.completions",
    is_used_outside_pytorch=True,
    sources="listed_kernels.executorch_rules.sources",
)
BACKENDS = Format(
    "Backends",
    YAML,
    ("*_functions.yaml",),
    "backends.recognises",
    "backends.file.BackendFile",
    "backends.rules.BackendChecker",
    "backends.completion.completions",
    is_used_outside_pytorch=True,
    sources="listed_kernels.backend_rules.sources",
)
CPP_OPERATORS = Format(
    "Custom operators in C++",
    ANY_CPP,
    (),
    "cpp_operators.recognises",
    "cpp_operators.file.CppFile",
    "cpp_operators.checker.CppChecker",
    "cpp_operators.completion.completions",
    is_used_outside_pytorch=True,
    sources="cpp_operators.kernels.resolving.kernel_sources",
    words=("TORCH_LIBRARY",),
    weak_words=("Tensor",),
    by_content=ByContent(
        "cpp_operators.file.read",
        "cpp_operators.operator_files.paths",
        "cpp_operators.kernels.resolving.function_files",
        "cpp_operators.may_belong",
        "cpp_operators.features.CppFeatures",
    ),
)
PYTHON_OPERATORS = Format(
    "Custom operators in Python",
    PYTHON,
    (),
    "python_operators.recognises",
    "python_operators.file.PythonFile",
    "python_operators.checker.PythonChecker",
    "python_operators.completion.completions",
    is_used_outside_pytorch=True,
    words=("torch.library", "torch._library", "torch.ops", "register_fake", "register_autograd"),
    weak_words=("torch",),
    quiet_words=(
        "torch.ops",
        "register_fake",
        "register_autograd",
        "from torch import library",
        "from torch import ops",
    ),
    by_content=ByContent(
        "python_operators.reading.read",
        "python_operators.operator_files.paths",
        "python_operators.function_files.paths",
        "python_operators.neighbours.may_belong",
        "python_operators.features.PythonFeatures",
    ),
)
FORMATS = (
    Format(
        "Shape functions",
        PYTHON,
        ("*shape_functions.py",),
        "shape_functions.recognises_python",
        "shape_functions.file.ShapeFile",
        "shape_functions.rules.checker.ShapeChecker",
        "shape_functions.completion.completions",
        places=(SHAPES_IN_TREE,),
    ),
    Format(
        "The C++ shape registry",
        CPP,
        ("symbolic_shape_registry*.cpp", REGISTRY_NAME, "shape_functions*.h"),
        "shape_functions.recognises_cpp",
        "shape_functions.tables.TableFile",
        "shape_functions.rules.checker.TableChecker",
        places=(
            # The headers are those of 1.11, whose wheel has a copy of them.
            *(
                f"{folder}/shape_functions{ending}.h"
                for ending in ("", "_1")
                for folder in (_RUNTIME, f"torch/include/{_RUNTIME}")
            ),
            f"{_RUNTIME}/symbolic_shape_registry.cpp",
            f"{_RUNTIME}/symbolic_shape_registry_util.cpp",
            f"{_RUNTIME}/{REGISTRY_NAME}",
        ),
    ),
    Format(
        "Meta functions and decompositions",
        PYTHON,
        (),
        "decorators.recognises",
        "decorators.file.DecoratedFile",
        "decorators.rules.DecoratedChecker",
        places=(
            "torch/_meta_registrations.py",
            "torch/_decomp/decompositions.py",
            "torch/_decomp/decompositions_for_jvp.py",
            "torch/_decomp/decompositions_for_rng.py",
            "torch/_refs/",
            "torch/_inductor/decomposition.py",
        ),
        paths=(
            "torch/_meta_registrations.py",
            "torch/_decomp/decompositions*.py",
            "torch/_refs/**/*.py",
            "torch/_inductor/decomposition.py",
        ),
    ),
    Format(
        "torch-mlir",
        PYTHON,
        ("abstract_interp_lib_gen.py",),
        "mlir.recognises",
        "mlir.file.MlirFile",
        "mlir.rules.MlirChecker",
        is_used_outside_pytorch=True,
    ),
    BACKENDS,
    Format(
        "A backend's kernels",
        CPP,
        (),
        "listed_kernels.recognises_backend",
        "listed_kernels.file.BackendSource",
        "listed_kernels.backend_rules.BackendSourceChecker",
        is_used_outside_pytorch=True,
        paths=("aten_*_type.cpp", "*_native_functions.cpp"),
    ),
    Format(
        "ExecuTorch's kernels",
        CPP,
        (),
        "listed_kernels.recognises_executorch",
        "listed_kernels.file.ExecuTorchSource",
        "listed_kernels.executorch_rules.ExecuTorchSourceChecker",
        is_used_outside_pytorch=True,
        paths=("op_*.cpp",),
    ),
    Format(
        "Deprecated calls",
        YAML,
        ("deprecated.yaml",),
        "deprecated.recognises",
        "deprecated.file.DeprecatedFile",
        "deprecated.rules.DeprecatedChecker",
        places=DEPRECATED_IN_TREE,
    ),
    Format(
        "Derivatives",
        YAML,
        ("derivatives.yaml",),
        "derivatives.recognises",
        "derivatives.file.DerivativeFile",
        "derivatives.rules.checker.DerivativeChecker",
        "derivatives.completion.completions",
        places=DERIVATIVES_IN_TREE,
        is_used_outside_pytorch=True,
    ),
    Format(
        "The helpers of derivative formulas",
        CPP,
        (),
        "formula_helpers.recognises",
        "formula_helpers.file.HelperFile",
        places=(f"torch/csrc/autograd/{HELPERS_NAME}", f"torch/include/torch/csrc/autograd/{HELPERS_NAME}"),
    ),
    KERNELS,
    # After the other formats of its language, since a file's first format tells which operators it refers to.
    CPP_OPERATORS,
    PYTHON_OPERATORS,
    EXECUTORCH,
    # Last, because backends and ExecuTorch use its name and its `func` key too.
    NATIVE_FUNCTIONS,
)
#: The formats that are found by their content.
CONTENT_FORMATS = {each: each.by_content for each in FORMATS if each.by_content}
FILE_NAMES = tuple(name for each in FORMATS for name in each.names)
FILE_PATHS = tuple(path for each in FORMATS for path in each.paths)


@cache
def load(path: str) -> Any:
    """What a row of the table names."""
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"shape_lsp.formats.{module}"), name)


def formats_of(document: Document) -> tuple[Format, ...]:
    """Empty for a file that is not ours. The content decides, since a name alone does not."""
    if is_for_another_generator(document):
        return ()
    found = []
    for each in FORMATS:
        if re.search(each.language.suffix, document.path.name) and load(each.recogniser)(document):
            found.append(each)
            if each.language.has_one_format:
                break
    return tuple(found)


def is_for_another_generator(document: Document) -> bool:
    return bool(re.search(YAML.suffix, document.path.name) and load("dialects.is_other_dialect")(document))


def format_parsed_by(parser: type) -> Format:
    # By name, so that no other format is loaded.
    return next(each for each in FORMATS if each.parser.endswith(f".{parser.__name__}"))


def has_known_name(name: str) -> bool:
    """Whether a search through folders picks up this file."""
    return _pattern(FILE_NAMES).match(name) is not None


def has_known_path(path: str) -> bool:
    """Whether a search picks up this file for its place. `path` is written with `/`."""
    return _path_pattern(FILE_PATHS).search(path) is not None


def glob_as_regex(glob: str) -> str:
    return ".*".join(part.replace(".", r"\.").replace("*", "[^/]*") for part in glob.split("**/"))


@cache
def _path_pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"/(?:{'|'.join(map(glob_as_regex, globs)) or '(?!)'})$")


@cache
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, globs)) or "(?!)")
