"""Devices, and tensors in their memory."""

import atexit
import ctypes
import functools
import logging
import os
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from frit import c
from frit._library import Handle, InvalidError, to_text
from frit._types import Array, PathLike, shape_of, to_array, to_desc, to_dtype, to_path


@dataclass(frozen=True)
class DeviceInfo:
    id: str  # Such as "vulkan:0".
    name: str
    kind: str
    driver: str
    features: tuple[str, ...]


def _read_info(info: c.FritDeviceInfo) -> DeviceInfo:
    features = [bit for bit in c.FritFeature if bit & info.target.contents.features]
    return DeviceInfo(
        f"{to_text(c.frit_api_name(info.api))}:{info.index}",
        to_text(info.name),
        to_text(c.frit_device_kind_name(info.kind)),
        to_text(info.driver),
        tuple(to_text(c.frit_feature_name(bit)) for bit in features),
    )


def devices() -> list[DeviceInfo]:
    """Every usable device, best first."""
    found = Handle.create(c.frit_device_list_create, c.frit_device_list_destroy)
    count = c.frit_device_list_count(found)
    return [_read_info(c.frit_device_list_get(found, index).contents) for index in range(count)]


def _log_warning(level: int, message: bytes, user_data: int | None) -> None:
    logging.getLogger("frit").warning("%s", to_text(message))


_LOG_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)(_log_warning)


class Device:
    """An open device with its queue. `name` is "opencl[:N]" or "vulkan[:N]", or None for the best.

    Wherever a device is asked for, a name will do: it means one that the whole process shares.
    """

    def __init__(
        self, name: str | None = None, *, cache_dir: PathLike | None = None, no_cache: bool = False
    ) -> None:
        options = c.FritContextOptions(cache_dir=to_path(cache_dir), no_cache=no_cache)
        options.log = ctypes.cast(_LOG_FUNCTION, ctypes.c_void_p)
        options.logs_only_warnings = True  # An interrupt that lands in a callback is lost.
        if name is not None:
            c.frit_device_parse(str(name).encode(), options)
        self.handle = Handle.create(c.frit_context_create, c.frit_context_destroy, options)
        self.info = _read_info(c.frit_context_device(self.handle).contents)
        _open.add(self)

    def __repr__(self) -> str:
        return f"<frit.Device {self.info.id}, {self.info.name}>"

    def finish(self) -> None:
        """Waits for all work so far."""
        c.frit_context_finish(self.handle)


DeviceLike = Device | str | None

_open: weakref.WeakSet[Device] = weakref.WeakSet()
_shared: dict[str, Device] = {}

os.register_at_fork(after_in_child=_open.clear)


@atexit.register
def _finish_all() -> None:
    """A driver must not be at work while the process takes it down."""
    for device in list(_open):
        device.finish()


@functools.cache
def _open_shared(name: str | None) -> Device:
    """Names for one device give one object, so that its tensors go together."""
    device = Device(name)
    return _shared.setdefault(device.info.id, device)


def to_device(device: DeviceLike) -> Device:
    if isinstance(device, Device):
        return device
    return _open_shared(None if device is None else str(device))


class Tensor:
    """A dense tensor in a device's memory. `Tensor(array)` copies an array there."""

    def __init__(self, data: ArrayLike, device: DeviceLike = None) -> None:
        array = to_array(data)
        self._allocate(to_desc(array.shape, array.dtype), device)
        self.write(array)

    @staticmethod
    def empty(
        shape: Sequence[int], dtype: DTypeLike = "float32", device: DeviceLike = None
    ) -> "Tensor":
        """Its contents are undefined until it is written."""
        tensor = Tensor.__new__(Tensor)
        tensor._allocate(to_desc(shape, dtype), device)
        return tensor

    def _allocate(self, desc: c.FritTensorDesc, device: DeviceLike) -> None:
        self.device = to_device(device)
        self.shape = shape_of(desc)
        self.dtype = to_dtype(desc.type)
        self.handle = Handle.create(
            c.frit_tensor_create, c.frit_tensor_destroy, self.device.handle, desc
        )

    def __repr__(self) -> str:
        return f"<frit.Tensor {self.dtype}{list(self.shape)} on {self.device.info.id}>"

    def write(self, data: ArrayLike) -> None:
        array = to_array(data, self.dtype)
        if (array.dtype, array.shape) != (self.dtype, self.shape):
            raise InvalidError(f"the array is {array.dtype}{list(array.shape)}, unlike {self}")
        c.frit_tensor_write(self.handle, array.ctypes.data, array.nbytes)

    def numpy(self) -> Array:
        """A copy on the host, once the device's earlier work is done."""
        array = np.empty(self.shape, self.dtype)
        c.frit_tensor_read(self.handle, array.ctypes.data, array.nbytes)
        return array

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise InvalidError("a tensor reaches the host only as a copy")
        return np.asarray(self.numpy(), dtype)
