"""The values of a graph, with Python's operators."""

import ctypes
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from frit import c
from frit._library import Handle, InvalidError
from frit._types import is_float, shape_of, to_array, to_desc, to_dtype, to_ints, to_type

Operand = Union["Value", ArrayLike]
Axes = int | Sequence[int] | None


def add_to_graph(graph: Handle, function: Callable[..., int], *arguments: object) -> int:
    """Raises the graph's error at once, and leaves the graph fit for use."""
    result = function(graph, *arguments)
    try:
        c.frit_graph_status(graph)
    finally:
        c.frit_graph_clear_error(graph)
    return result


def add_constant(graph: Handle, data: ArrayLike, name: bytes | None = None) -> "Value":
    array = to_array(data)
    desc = to_desc(array.shape, array.dtype)
    if array.ndim == 0 and float(array) == array.item():  # A kernel can hold it as a number.
        return Value(graph, add_to_graph(graph, c.frit_scalar, desc.type, float(array)))
    return Value(graph, add_to_graph(graph, c.frit_constant, name, desc, array.ctypes.data))


class Call:
    """One operator on its way into the graph of its operands.

    An operand that is no Value becomes a constant. Plain floats take the type of the first
    Value that is no bool, and so do integers if the operands are all to have `one_type`. NumPy's
    scalars then do the same, as `x / np.sqrt(8)` needs.
    """

    def __init__(self, *operands: Operand | None, one_type: bool = False) -> None:
        values = [operand for operand in operands if isinstance(operand, Value)]
        if not values:
            raise InvalidError("no operand is a value of a graph")
        self._graph = values[0].graph
        if any(value.graph is not self._graph for value in values):
            raise InvalidError("the operands are values of different graphs")
        self._dtype = next((value.dtype for value in values if value.dtype != bool), None)
        self._one_type = one_type
        self._has_float = any(type(operand) is float for operand in operands)

    def id(self, operand: Operand | None) -> int:
        if operand is None:
            return c.FRIT_NONE
        if isinstance(operand, Value):
            return operand.id
        if isinstance(operand, np.number) and self._one_type and self._dtype is not None:
            operand = operand.item()
        kind = np.asarray(operand).dtype.kind
        shares_type = self._one_type and kind != "b"
        dtype = self._dtype if shares_type else None
        if dtype is None and (kind == "f" or shares_type and self._has_float):
            dtype = (
                self._dtype if self._dtype is not None and is_float(self._dtype) else np.dtype("f")
            )
        return add_constant(self._graph, to_array(operand, dtype)).id

    def value(self, operand: Operand) -> "Value":
        return Value(self._graph, self.id(operand))

    def ids(self, operands: Sequence[Operand]) -> tuple[ctypes.Array[ctypes.c_uint32], int]:
        return (ctypes.c_uint32 * len(operands))(*map(self.id, operands)), len(operands)

    def make(self, function: Callable[..., int], *arguments: object) -> "Value":
        return Value(self._graph, add_to_graph(self._graph, function, *arguments))


def elementwise(op: c.FritOp, *operands: Operand) -> "Value":
    arity = c.frit_op_arity(op)
    if len(operands) != arity:
        raise TypeError(f"{op.name.lower()} takes {arity} operands, but got {len(operands)}")
    call = Call(*operands, one_type=True)
    return call.make(c.frit_elementwise, op, *map(call.id, (*operands, None, None)[:3]))


def split(x: "Value", axis: int, extents: Sequence[int]) -> list["Value"]:
    """Cuts an axis into parts, whose extents add up to it."""
    parts = (ctypes.c_uint32 * len(extents))()
    add_to_graph(x.graph, c.frit_split, x.id, axis, to_ints(extents), parts)
    return [Value(x.graph, part) for part in parts]


def _binary(op: c.FritOp) -> Callable[["Value", Operand], "Value"]:
    return lambda self, other: elementwise(op, self, other)


def _reflected(op: c.FritOp) -> Callable[["Value", Operand], "Value"]:
    return lambda self, other: elementwise(op, other, self)


def _divide(a: Operand, b: Operand) -> "Value":
    quotient = elementwise(c.FritOp.DIV, a, b)
    if not is_float(quotient.dtype):
        raise InvalidError(f"/ is for floats, and got {quotient.dtype}: use //, or astype first")
    return quotient


def _floor_divide(left: Operand, right: Operand) -> "Value":
    """A float's quotient may round up to a whole number, so the remainder comes off first."""
    call = Call(left, right, one_type=True)
    a, b = call.value(left), call.value(right)
    rest = elementwise(c.FritOp.FMOD, a, b)
    rounded_up = (rest != a % b).astype(a.dtype)
    if not is_float(a.dtype):
        return elementwise(c.FritOp.DIV, a, b) - rounded_up
    floor = elementwise(c.FritOp.ROUND, (a - rest) / b) - rounded_up
    return elementwise(c.FritOp.SELECT, b == 0, a / b, floor)


def _matmul(a: Operand, b: Operand) -> "Value":
    call = Call(a, b, one_type=True)
    return call.make(c.frit_matmul, call.id(a), call.id(b))


class Value:
    """A tensor of a graph. Its operators and methods are NumPy's, but never change a type."""

    __array_ufunc__ = None  # Has `array + value` come here.

    def __init__(self, graph: Handle, id: int) -> None:
        desc = c.frit_value_desc(graph, id).contents
        self.graph = graph
        self.id = id
        self.shape = shape_of(desc)
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self.dtype = to_dtype(desc.type)

    def __repr__(self) -> str:
        return f"<frit.Value {self.dtype}{list(self.shape)}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError(f"{self} has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        raise InvalidError("a value is not known until the graph runs: use frit.select")

    __add__, __radd__ = _binary(c.FritOp.ADD), _reflected(c.FritOp.ADD)
    __sub__, __rsub__ = _binary(c.FritOp.SUB), _reflected(c.FritOp.SUB)
    __mul__, __rmul__ = _binary(c.FritOp.MUL), _reflected(c.FritOp.MUL)
    __mod__, __rmod__ = _binary(c.FritOp.MODULO), _reflected(c.FritOp.MODULO)
    __pow__, __rpow__ = _binary(c.FritOp.POW), _reflected(c.FritOp.POW)
    __and__, __rand__ = _binary(c.FritOp.AND), _reflected(c.FritOp.AND)
    __or__, __ror__ = _binary(c.FritOp.OR), _reflected(c.FritOp.OR)
    __xor__, __rxor__ = _binary(c.FritOp.XOR), _reflected(c.FritOp.XOR)
    __lshift__, __rlshift__ = _binary(c.FritOp.SHIFT_LEFT), _reflected(c.FritOp.SHIFT_LEFT)
    __rshift__, __rrshift__ = _binary(c.FritOp.SHIFT_RIGHT), _reflected(c.FritOp.SHIFT_RIGHT)
    __lt__, __le__ = _binary(c.FritOp.LESS), _binary(c.FritOp.LESS_EQUAL)
    __gt__, __ge__ = _binary(c.FritOp.GREATER), _binary(c.FritOp.GREATER_EQUAL)

    def __eq__(self, other: Operand) -> "Value":  # type: ignore[override]
        return elementwise(c.FritOp.EQUAL, self, other)

    def __ne__(self, other: Operand) -> "Value":  # type: ignore[override]
        return elementwise(c.FritOp.NOT_EQUAL, self, other)

    def __truediv__(self, other: Operand) -> "Value":
        return _divide(self, other)

    def __rtruediv__(self, other: Operand) -> "Value":
        return _divide(other, self)

    def __floordiv__(self, other: Operand) -> "Value":
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: Operand) -> "Value":
        return _floor_divide(other, self)

    def __matmul__(self, other: Operand) -> "Value":
        return _matmul(self, other)

    def __rmatmul__(self, other: Operand) -> "Value":
        return _matmul(other, self)

    def __neg__(self) -> "Value":
        return elementwise(c.FritOp.NEG, self)

    def __pos__(self) -> "Value":
        return self

    def __abs__(self) -> "Value":
        return elementwise(c.FritOp.ABS, self)

    def __invert__(self) -> "Value":
        return elementwise(c.FritOp.NOT if self.dtype == bool else c.FritOp.COMPLEMENT, self)

    def __getitem__(self, key: Any) -> "Value":
        """Takes integers, slices, None and `...`."""
        indices = list(key) if isinstance(key, tuple) else [key]
        rest = self.ndim - sum(index is not None and index is not ... for index in indices)
        if rest < 0 or sum(index is ... for index in indices) > 1:
            raise IndexError(f"too many indices for {self}")
        result, axis = self, 0
        for index in indices:
            if index is ...:
                axis += rest
            elif index is None:
                result, axis = result._apply(c.frit_unsqueeze, to_ints(axis)), axis + 1
            elif isinstance(index, slice):
                result, axis = result._take(axis, range(result.shape[axis])[index]), axis + 1
            elif isinstance(index, bool | Value) or np.ndim(index):
                raise IndexError("a mask or an array is no index: use frit.select or frit.gather")
            else:
                at = range(result.shape[axis])[operator.index(index)]
                result = result._take(axis, range(at, at + 1))._apply(c.frit_squeeze, to_ints(axis))
        return result

    def _apply(self, function: Callable[..., int], *arguments: object) -> "Value":
        return Call(self).make(function, self.id, *arguments)

    def _take(self, axis: int, places: range) -> "Value":
        """A negative bound would count from the end, so one before the start is put further out."""
        places = places or range(0)
        end = places.stop if places.stop >= 0 else -self.shape[axis] - 1
        return self._apply(c.frit_slice, axis, places.start, end, places.step)

    def _reduce(self, reduction: c.FritReduction, axis: Axes, keepdims: bool) -> "Value":
        axes = to_ints(range(self.ndim) if axis is None else axis)
        return Call(self).make(c.frit_reduce, reduction, self.id, axes, keepdims)

    def sum(self, axis: Axes = None, keepdims: bool = False) -> "Value":
        return self._reduce(c.FritReduction.SUM, axis, keepdims)

    def mean(self, axis: Axes = None, keepdims: bool = False) -> "Value":
        return self._reduce(c.FritReduction.MEAN, axis, keepdims)

    def max(self, axis: Axes = None, keepdims: bool = False) -> "Value":
        return self._reduce(c.FritReduction.MAX, axis, keepdims)

    def min(self, axis: Axes = None, keepdims: bool = False) -> "Value":
        return self._reduce(c.FritReduction.MIN, axis, keepdims)

    def astype(self, dtype: DTypeLike) -> "Value":
        return self._apply(c.frit_cast, to_type(dtype))

    def reshape(self, *extents: Any) -> "Value":
        return self._apply(c.frit_reshape, to_ints(extents))

    def transpose(self, *order: Any) -> "Value":
        return self._apply(c.frit_transpose, to_ints(order or range(self.ndim)[::-1]))

    @property
    def T(self) -> "Value":
        return self.transpose()
