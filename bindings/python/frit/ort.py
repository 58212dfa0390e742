"""Frit as a plug-in execution provider of ONNX Runtime.

onnxruntime.register_execution_provider_library("frit", frit.ort.get_library_path())
devices = [d for d in onnxruntime.get_ep_devices() if d.ep_name == frit.ort.get_ep_name()]
options.add_provider_for_devices(devices, {"precision": "f16"})
"""

from frit._library import NATIVE, UnsupportedError


def get_library_path() -> str:
    path = NATIVE / "lib/libfrit_onnxruntime.so"
    if not path.exists():
        raise UnsupportedError(
            "this package was built without ONNX Runtime's headers, which come from conda-forge: "
            "put micromamba, mamba or conda on the path, and install Frit again"
        )
    return str(path)


def get_ep_name() -> str:
    return "FritExecutionProvider"
