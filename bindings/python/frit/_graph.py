"""Graphs, and what they compile to."""

import threading
from collections.abc import Sequence

from numpy.typing import ArrayLike, DTypeLike

from frit import c
from frit._device import Device, DeviceLike, Tensor, to_device
from frit._library import Handle, InvalidError, to_text
from frit._plan import Plan, read_plan
from frit._runner import Data, Port, Runner
from frit._types import Precision, shape_of, to_desc, to_dtype, to_precision
from frit._value import Value, add_constant, add_to_graph


class Graph:
    """Tensors and operators, as you state them. It needs no device, and is for one thread."""

    def __init__(self) -> None:
        self.handle = Handle(c.frit_graph_create(), c.frit_graph_destroy)
        self._inputs: dict[str, int] = {}
        self._outputs: dict[str, int] = {}

    def input(self, name: str, shape: Sequence[int], dtype: DTypeLike = "float32") -> Value:
        if name in self._inputs:
            raise InvalidError(f'there is an input "{name}" already')
        desc = to_desc(shape, dtype)
        self._inputs[name] = add_to_graph(self.handle, c.frit_input, name.encode(), desc)
        return Value(self.handle, self._inputs[name])

    def constant(self, data: ArrayLike, name: str | None = None) -> Value:
        """It copies the data. An array that is an operand becomes a constant by itself."""
        return add_constant(self.handle, data, name.encode() if name else None)

    def output(self, name: str, value: Value) -> None:
        if name in self._outputs:
            raise InvalidError(f'there is an output "{name}" already')
        if not isinstance(value, Value) or value.graph is not self.handle:
            raise InvalidError(f'output "{name}" is no value of this graph')
        self._outputs[name] = add_to_graph(self.handle, c.frit_output, name.encode(), value.id)

    def explain(
        self, device: DeviceLike = None, precision: Precision = "f32", *, target: str | None = None
    ) -> Plan:
        """The kernels for a device or, with no need of one, for a preset such as "vulkan-h100"."""
        if target is None:
            return read_plan(
                self._build(c.frit_context_target(to_device(device).handle), precision)
            )
        if preset := c.frit_target_preset(target.encode()):
            return read_plan(self._build(preset, precision))
        raise InvalidError(to_text(c.frit_last_error()))

    def compile(self, device: DeviceLike = None, precision: Precision = "f32") -> "Operator":
        device = to_device(device)
        workload = self._build(c.frit_context_target(device.handle), precision)
        return Operator(device, workload, self._inputs, self._outputs)

    def _build(self, target: object, precision: Precision) -> Handle:
        options = c.FritBuildOptions(precision=to_precision(precision))
        return Handle.create(
            c.frit_workload_build, c.frit_workload_destroy, self.handle, target, options
        )


class Operator(Runner):
    """What `Graph.compile` makes. It runs as a Session does, on inputs of the graph's shapes."""

    def __init__(
        self, device: Device, workload: Handle, inputs: dict[str, int], outputs: dict[str, int]
    ) -> None:
        self._workload = workload
        self._input_ids, self._output_ids = list(inputs.values()), list(outputs.values())
        super().__init__(device, self._read_ports(inputs), self._read_ports(outputs))
        self.handle = Handle.create(
            c.frit_operator_create, c.frit_operator_destroy, device.handle, workload
        )
        c.frit_operator_prepare(self.handle, None)
        self._lock = threading.Lock()  # For what follows.
        self._own_tensors: dict[int, Tensor] = {}  # For the host's arrays, from run to run.

    def explain(self) -> Plan:
        return read_plan(self._workload)

    def _desc(self, id: int) -> c.FritTensorDesc:
        desc: c.FritTensorDesc = c.frit_desc_pack_get(
            c.frit_workload_interface(self._workload), id
        )[0]
        return desc

    def _read_ports(self, ids: dict[str, int]) -> list[Port]:
        descs = {name: self._desc(id) for name, id in ids.items()}
        return [Port(name, c.FritType(d.type), list(shape_of(d))) for name, d in descs.items()]

    def _describe(self, inputs: Sequence[Data | None]) -> list[c.FritTensorDesc]:
        for port, data in zip(self._inputs, inputs, strict=True):
            if data is not None and (data.dtype, list(data.shape)) != (port.dtype, port.shape):
                raise InvalidError(
                    f'input "{port.name}" is {data.dtype}{list(data.shape)}, '
                    f"but the graph expects {port.dtype}{port.shape}"
                )
        return [self._desc(id) for id in self._output_ids]

    def _bind(self, pack: Handle, id: int, role: c.FritRole, data: Data | None) -> Tensor:
        if not isinstance(data, Tensor) and id not in self._own_tensors:
            desc = self._desc(id)
            self._own_tensors[id] = Tensor.empty(shape_of(desc), to_dtype(desc.type), self.device)
        tensor = data if isinstance(data, Tensor) else self._own_tensors[id]
        c.frit_tensor_pack_add(pack, id, role, tensor.handle)
        return tensor

    def _run(self, inputs: Sequence[Data | None], outputs: Sequence[Data | None]) -> None:
        pack = Handle.create(c.frit_tensor_pack_create, c.frit_tensor_pack_destroy)
        with self._lock:
            for id, data in zip(self._input_ids, inputs, strict=True):
                tensor = self._bind(pack, id, c.FritRole.SOURCE, data)
                if data is not None and tensor is not data:
                    tensor.write(data)
            places = list(zip(self._output_ids, outputs, strict=True))
            results = [
                (self._bind(pack, id, c.FritRole.DESTINATION, place), place) for id, place in places
            ]
            c.frit_operator_run(self.handle, pack, None, None)
            for tensor, place in results:
                if place is not None and not isinstance(place, Tensor):
                    c.frit_tensor_read(tensor.handle, place.ctypes.data, place.nbytes)
