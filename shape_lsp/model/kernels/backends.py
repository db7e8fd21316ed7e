"""Which backend a dispatch key, a source file or a registration belongs to."""

from __future__ import annotations

from shape_lsp.model.kernels.found import Registration

CPU = "CPU"
HEADERS = (".h", ".hpp", ".cuh")
_DEVICES = (CPU, "CUDA", "MPS", "XPU", "MTIA", "HPU", "HIP")
_DEVICE_OF_FOLDER = {"cuda": "CUDA", "cudnn": "CUDA", "miopen": "CUDA", "hip": "HIP", "mps": "MPS", "xpu": "XPU"}
_DEVICE_OF_SUFFIX = {"cu": "CUDA", "cuh": "CUDA", "mm": "MPS", "hip": "HIP"}
#: The folder below `native/` for what a key has before its device.
_FUNCTIONALITY_FOLDERS = {"Sparse": "sparse", "NestedTensor": "nested", "Quantized": "quantized", "Mkldnn": "mkldnn"}


def device_of_key(dispatch_key: str) -> str | None:
    """None for a key that serves every device."""
    return next((device for device in _DEVICES if dispatch_key.endswith(device)), None)


def device_of_file(path: str) -> str:
    """`path` is relative to `ATen/`. Code that all devices share counts as the CPU's."""
    *folders, name = path.split("/")
    by_folder = (_DEVICE_OF_FOLDER[folder] for folder in folders if folder in _DEVICE_OF_FOLDER)
    return next(by_folder, None) or _DEVICE_OF_SUFFIX.get(name.rpartition(".")[2], CPU)


def device_of_registration(registration: Registration, path: str) -> str:
    return registration.variant if registration.variant in _DEVICES else device_of_file(path)


def source_folders(dispatch_key: str) -> list[str] | None:
    """The folders that a tree needs to hold all kernels of a key. None if they live in another repository."""
    device = device_of_key(dispatch_key)
    if device not in (None, CPU, "CUDA", "MPS"):
        return None
    folders = [folder for word, folder in _FUNCTIONALITY_FOLDERS.items() if word in dispatch_key]
    if device and device != CPU:
        folders.append(device.lower())
    return ["native", *(f"native/{folder}" for folder in folders)]
