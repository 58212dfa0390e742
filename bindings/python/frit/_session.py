"""ONNX models."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

from frit import c
from frit._device import DeviceLike, Tensor, to_device
from frit._library import Handle, InvalidError, Struct, to_text
from frit._plan import Plan, read_plan
from frit._runner import Data, Inputs, Port, Runner
from frit._types import PathLike, Precision, to_desc, to_path, to_precision


def _load(model: PathLike | bytes) -> Handle:
    if isinstance(model, bytes):
        return Handle.create(c.frit_onnx_parse, c.frit_onnx_destroy, model, len(model))
    return Handle.create(c.frit_onnx_load, c.frit_onnx_destroy, to_path(model))


def _read_ports(model: Handle, get_port: Callable[[Handle, int], Any]) -> list[Port]:
    ports: list[Port] = []
    while pointer := get_port(model, len(ports)):
        port = pointer.contents
        shape = [
            to_text(port.dimensions[axis]) or None if extent == c.FRIT_ONNX_UNKNOWN else extent
            for axis, extent in enumerate(port.extents[: port.rank])
        ]
        has_rank = port.rank != c.FRIT_ONNX_UNKNOWN
        ports.append(Port(to_text(port.name), c.FritType(port.type), shape if has_rank else None))
    return ports


def _bind(kind: type[Struct], items: Sequence[Data | None]) -> ctypes.Array[Struct]:
    """Valid as long as the items are."""
    bound = (kind * len(items))()
    for entry, item in zip(bound, items, strict=True):
        if isinstance(item, Tensor):
            entry.tensor = item.handle.pointer
        elif item is not None:
            entry.desc = ctypes.pointer(to_desc(item.shape, item.dtype))
            entry.data = item.ctypes.data
    return bound


class Session(Runner):
    """Runs an ONNX model, from a path or from bytes, as onnxruntime's InferenceSession does.

    Each new set of input shapes builds a workload. The latest `max_workloads` are kept, and share
    their weights. `tuning` is a file from `frit tune`, by default that of the device's cache.
    """

    def __init__(
        self,
        model: PathLike | bytes,
        device: DeviceLike = None,
        precision: Precision = "f32",
        *,
        max_workloads: int = 8,
        tuning: PathLike | None = None,
    ) -> None:
        if max_workloads < 1:
            raise InvalidError(f"max_workloads is {max_workloads}, and must be at least 1")
        options = c.FritSessionOptions(
            precision=to_precision(precision),
            max_workloads=max_workloads,
            tuning_path=to_path(tuning),
            takes_optional_inputs=True,
        )
        loaded = _load(model)
        getters = c.frit_onnx_input, c.frit_onnx_output, c.frit_onnx_optional_input
        super().__init__(to_device(device), *(_read_ports(loaded, get) for get in getters))
        self.handle = Handle.create(
            c.frit_session_create, c.frit_session_destroy, self.device.handle, loaded, options
        )

    def get_overridable_initializers(self) -> list[Port]:
        """The inputs that a run may leave out, since the model has values for them."""
        return list(self._optional)

    @property
    def workload_count(self) -> int:
        return int(c.frit_session_workload_count(self.handle))

    def explain(self, input_feed: Inputs) -> Plan:
        """The kernels that a run on these inputs uses."""
        inputs = self._read_inputs(input_feed)
        bound = _bind(c.FritSessionInput, inputs)
        return read_plan(
            Handle.create(c.frit_session_build, c.frit_workload_destroy, self.handle, bound)
        )

    def _describe(self, inputs: Sequence[Data | None]) -> list[c.FritTensorDesc]:
        bound = _bind(c.FritSessionInput, inputs)
        pack = Handle.create(c.frit_session_describe, c.frit_desc_pack_destroy, self.handle, bound)
        descs = [c.frit_desc_pack_get(pack, at + 1).contents for at in range(len(self._outputs))]
        return [c.FritTensorDesc.from_buffer_copy(desc) for desc in descs]

    def _run(self, inputs: Sequence[Data | None], outputs: Sequence[Data | None]) -> None:
        c.frit_session_run(
            self.handle, _bind(c.FritSessionInput, inputs), _bind(c.FritSessionOutput, outputs)
        )
