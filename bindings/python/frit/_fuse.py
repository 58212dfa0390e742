"""Python functions as fused kernels."""

import functools
import inspect
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, overload

import numpy as np

from frit._device import Device, DeviceLike, Tensor, to_device
from frit._graph import Graph, Operator
from frit._plan import Plan
from frit._types import Precision
from frit._value import Value

MAX_OPERATORS = 32


class _Input(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: str

    def trace(self, graph: Graph) -> Value:
        return graph.input(*self)


class _Setting(NamedTuple):
    name: str
    value: Hashable
    text: str  # Tells 1 from 1.0, and 0.0 from -0.0.

    def trace(self, graph: Graph) -> Hashable:
        return self.value


def _is_input(argument: object) -> bool:
    return isinstance(argument, np.ndarray | Tensor)


def _read_argument(name: str, argument: Any) -> _Input | _Setting:
    if _is_input(argument):
        return _Input(name, argument.shape, argument.dtype.name)
    if not isinstance(argument, Hashable):
        raise TypeError(f'"{name}" is a {type(argument).__name__}: neither an array nor hashable')
    return _Setting(name, argument, repr(argument))


class Fused:
    """What `fuse` makes of a function."""

    def __init__(
        self, function: Callable[..., Any], device: DeviceLike, precision: Precision
    ) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        parameters = inspect.signature(function).parameters.values()
        self._names = [p.name for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
        if any(p.kind == p.POSITIONAL_ONLY for p in parameters):
            self._names = []  # A keyword may have the same name.
        self._device = device
        self._precision = precision
        self._compile = functools.lru_cache(MAX_OPERATORS)(self._trace)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if any(isinstance(a, Value) for a in (*arguments, *keywords.values())):
            return self._function(*arguments, **keywords)  # It joins its caller's graph.
        op, is_single, inputs = self._find(arguments, keywords)
        on_device = any(isinstance(data, Tensor) for data in inputs.values())
        results = (op.run_on_device if on_device else op.run)(None, inputs)
        return results[0] if is_single else tuple(results)

    def explain(self, *arguments: Any, **keywords: Any) -> Plan:
        """The kernels that a call with these arguments runs."""
        return self._find(arguments, keywords)[0].explain()

    def _find(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[Operator, bool, dict[str, Any]]:
        names = self._names + [f"argument {at}" for at in range(len(self._names), len(arguments))]
        named = [*zip(names, arguments, strict=False), *keywords.items()]
        key = tuple(_read_argument(*item) for item in named)
        device = next((a.device for _, a in named if isinstance(a, Tensor)), self._device)
        op, is_single = self._compile(to_device(self._device or device), key, len(arguments))
        return op, is_single, {name: a for name, a in named if _is_input(a)}

    def _trace(
        self, device: Device, key: tuple[_Input | _Setting, ...], positional_count: int
    ) -> tuple[Operator, bool]:
        graph = Graph()
        arguments = [item.trace(graph) for item in key[:positional_count]]
        result = self._function(
            *arguments, **{i.name: i.trace(graph) for i in key[positional_count:]}
        )
        is_single = not isinstance(result, tuple | list)
        for index, value in enumerate([result] if is_single else result):
            graph.output(f"result {index}", value)
        return graph.compile(device, self._precision), is_single


@overload
def fuse(
    function: Callable[..., Any], *, device: DeviceLike = None, precision: Precision = "f32"
) -> Fused: ...
@overload
def fuse(
    *, device: DeviceLike = None, precision: Precision = "f32"
) -> Callable[[Callable[..., Any]], Fused]: ...
def fuse(
    function: Callable[..., Any] | None = None,
    *,
    device: DeviceLike = None,
    precision: Precision = "f32",
) -> Fused | Callable[[Callable[..., Any]], Fused]:
    """Turns a function of Values into one of arrays or Tensors, which runs as fused kernels.

    It is traced and compiled for each new set of shapes and types, and of its other arguments,
    which must be hashable. The results are Tensors if any argument is one, and otherwise arrays.
    """
    if function is None:
        return lambda function: Fused(function, device, precision)
    return Fused(function, device, precision)
