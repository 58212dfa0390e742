"""Python's and NumPy's values, as the C API's."""

import ctypes
import enum
import functools
import operator
import os
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from frit import c
from frit._library import InvalidError

Array = NDArray[Any]
Precision = Literal["f32", "f16"]
PathLike = str | os.PathLike[str]

_KINDS = {"F": "float", "BF": "bfloat", "I": "int", "U": "uint", "BOOL": "bool"}


def type_name(type_: int) -> str:
    """NumPy's name."""
    name = c.FritType(type_).name
    kind = name.rstrip("0123456789")
    return _KINDS.get(kind, kind) + name.removeprefix(kind)


_TYPES = {type_name(type_): type_ for type_ in c.FritType}


@functools.cache
def to_dtype(type_: int) -> np.dtype[Any]:
    if type_ == c.FritType.BF16:
        import ml_dtypes  # noqa: F401  It gives NumPy that type, and nothing else needs it.
    return np.dtype(type_name(type_))


def to_type(dtype: DTypeLike) -> c.FritType:
    name = dtype if isinstance(dtype, str) and dtype in _TYPES else np.dtype(dtype).name
    if name not in _TYPES:
        raise InvalidError(f"type {name} is none of {', '.join(_TYPES)}")
    return _TYPES[name]


def is_float(dtype: DTypeLike) -> bool:
    return bool(c.frit_type_is_float(to_type(dtype)))


def to_enum(kind: type[enum.IntEnum], name: str) -> int:
    if name.upper() not in kind.__members__:
        raise InvalidError(f'"{name}" is none of {", ".join(kind.__members__).lower()}')
    return kind[name.upper()]


def to_precision(precision: Precision) -> int:
    parsed = ctypes.c_int()
    c.frit_precision_parse(str(precision).encode(), parsed)
    return parsed.value


def to_path(path: PathLike | None) -> bytes | None:
    return None if path is None else os.fsencode(path)


def to_ints(numbers: int | Sequence[int]) -> c.FritInts:
    items = [operator.index(number) for number in np.ravel(np.array(numbers, object))]
    return c.FritInts(items=(ctypes.c_int64 * len(items))(*items), count=len(items))


def to_desc(shape: Sequence[int], dtype: DTypeLike) -> c.FritTensorDesc:
    if len(shape) > c.FRIT_MAX_RANK:
        raise InvalidError(f"rank {len(shape)} is above {c.FRIT_MAX_RANK}")
    return c.FritTensorDesc(type=to_type(dtype), rank=len(shape), extents=tuple(shape))


def shape_of(desc: c.FritTensorDesc) -> tuple[int, ...]:
    return tuple(desc.extents[: desc.rank])


def to_array(data: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """Dense, and in the host's byte order. Only Python's own numbers and lists take `dtype`."""
    array = np.asarray(data)
    if dtype is None or hasattr(data, "dtype"):
        return np.asarray(array, array.dtype if array.dtype.isnative else array.dtype.name, "C")
    if array.size and array.dtype.kind not in ("biuf" if is_float(dtype) else "biu"):
        raise InvalidError(f"a {array.dtype} would not keep its value as {np.dtype(dtype)}")
    return np.asarray(data, dtype, "C")
