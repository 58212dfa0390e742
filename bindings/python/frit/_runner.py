"""What a session and a compiled graph have in common: inputs and outputs by name."""

import abc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from frit import c
from frit._device import Device, Tensor
from frit._library import Error, InvalidError
from frit._types import Array, shape_of, to_array, to_desc, to_dtype, type_name

Data = Array | Tensor
Inputs = Mapping[str, ArrayLike | Tensor]

_ONNX_NAMES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class Port:
    """An input or an output. An open extent is its dimension's name, or None."""

    name: str
    element_type: c.FritType
    shape: list[int | str | None] | None  # None if even the rank is open.

    @property
    def dtype(self) -> np.dtype[Any]:
        return to_dtype(self.element_type)

    @property
    def type(self) -> str:
        """As onnxruntime writes it, such as "tensor(float)"."""
        name = type_name(self.element_type)
        return f"tensor({_ONNX_NAMES.get(name, name)})"


class RunOptions(Protocol):
    """What Frit reads of onnxruntime's. The rest of those is about that library's own work."""

    terminate: bool


def _positions(ports: Sequence[Port], names: Sequence[str], role: str) -> list[int]:
    known = {port.name: position for position, port in enumerate(ports)}
    for name in names:
        if name not in known:
            raise InvalidError(f'there is no {role} "{name}", only {list(known)}')
    return [known[name] for name in names]


class Runner(abc.ABC):
    """Several threads may use one, and their runs then take turns."""

    def __init__(
        self,
        device: Device,
        inputs: Sequence[Port],
        outputs: Sequence[Port],
        optional: Sequence[Port] = (),
    ) -> None:
        self.device = device
        self._inputs = tuple(inputs)
        self._optional = tuple(optional)
        self._outputs = tuple(outputs)

    def get_inputs(self) -> list[Port]:
        return list(self._inputs)

    def get_outputs(self) -> list[Port]:
        return list(self._outputs)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Inputs,
        run_options: RunOptions | None = None,
    ) -> list[Array]:
        """New arrays with the outputs that are named, or with all. An input may be a Tensor."""
        if run_options is not None and run_options.terminate:
            raise Error("the run does not start, since its options have `terminate` set")
        inputs, wanted = self._read_inputs(input_feed), self._find_outputs(output_names)
        descs = self._describe(inputs)
        arrays = {at: np.empty(shape_of(descs[at]), to_dtype(descs[at].type)) for at in wanted}
        self._run(inputs, [arrays.get(at) for at in range(len(descs))])
        return [arrays[at] for at in wanted]

    def run_on_device(
        self,
        output_names: Sequence[str] | None,
        input_feed: Inputs,
        *,
        into: Mapping[str, Tensor] | None = None,
    ) -> list[Tensor]:
        """The same, but the outputs stay on the device: in those of `into`, or else in new tensors.

        If every input is a Tensor, it only enqueues the run.
        """
        inputs, wanted = self._read_inputs(input_feed), self._find_outputs(output_names)
        descs = self._describe(inputs)
        into = into or {}
        for name, place in into.items():
            if not isinstance(place, Tensor):
                raise InvalidError(f'output "{name}" can only go into a frit.Tensor')
        tensors = dict(
            zip(_positions(self._outputs, list(into), "output"), into.values(), strict=True)
        )
        for at in set(wanted) - tensors.keys():
            tensors[at] = Tensor.empty(shape_of(descs[at]), to_dtype(descs[at].type), self.device)
        self._run(inputs, [tensors.get(at) for at in range(len(descs))])
        return [tensors[at] for at in wanted]

    def _find_outputs(self, names: Sequence[str] | None) -> Sequence[int]:
        if isinstance(names, str):
            raise TypeError(f'the outputs are a list of names, such as ["{names}"]')
        return _positions(self._outputs, names, "output") if names else range(len(self._outputs))

    def _read_inputs(self, feed: Inputs) -> list[Data | None]:
        """The optional ones follow the others, and are None where they are left out."""
        if not isinstance(feed, Mapping):
            raise TypeError(
                f"the inputs are a dict, with the keys {[p.name for p in self._inputs]}"
            )
        _positions(self._inputs + self._optional, list(feed), "input")
        inputs: list[Data | None] = [self._read_input(p, feed.get(p.name)) for p in self._inputs]
        return inputs + [
            self._read_input(p, feed[p.name]) if p.name in feed else None for p in self._optional
        ]

    def _read_input(self, port: Port, data: ArrayLike | Tensor | None) -> Data:
        if data is None:
            raise InvalidError(f'input "{port.name}" is missing')
        if isinstance(data, Tensor):
            return data
        try:
            array = to_array(data, port.dtype)
            to_desc(array.shape, array.dtype)
        except (ValueError, OverflowError) as error:
            raise InvalidError(f'input "{port.name}": {error}') from None
        return array

    @abc.abstractmethod
    def _describe(self, inputs: Sequence[Data | None]) -> Sequence[c.FritTensorDesc]:
        """Checks the inputs, and gives the outputs' types and shapes."""

    @abc.abstractmethod
    def _run(self, inputs: Sequence[Data | None], outputs: Sequence[Data | None]) -> None:
        """Each has an item for each port. An output that is None is dropped."""
