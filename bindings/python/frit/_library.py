"""Calling the C library: its errors, its structs and its objects. Every call releases the GIL."""

import ctypes
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

NATIVE = Path(__file__).parent / "native"

_library = ctypes.CDLL(str(max(NATIVE.glob("lib/libfrit.so.*"))))


class Error(RuntimeError):
    """A failure of Frit's, or of the device."""


class InvalidError(Error, ValueError):
    """A wrong argument, graph or file."""


class UnsupportedError(Error):
    """Valid, but beyond Frit or beyond this device."""


def _check_text(kind: object, value: object) -> None:
    """For every argument and field that goes to C, which takes a zero byte for a string's end."""
    if kind is ctypes.c_char_p and isinstance(value, bytes) and b"\0" in value:
        raise InvalidError(f"{to_text(value)!r} holds a zero byte")


def declare(name: str, result: Any, *parameters: Any, gives_status: bool = False) -> Any:
    function: Any = _library[name]
    function.restype = result
    function.argtypes = parameters
    if gives_status:
        function.errcheck = _raise_failure

    def checked(*arguments: object) -> object:
        for kind, argument in zip(parameters, arguments, strict=False):
            _check_text(kind, argument)
        return function(*arguments)

    return checked if ctypes.c_char_p in parameters else function


def to_text(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")


def _raise_failure(status: Any, function: object, arguments: object) -> int:
    if not status:
        return 0
    from frit import c  # That module is made of this one's functions.

    kinds = {
        c.FritStatus.ERROR_INVALID: InvalidError,
        c.FritStatus.ERROR_UNSUPPORTED: UnsupportedError,
    }
    raise kinds.get(c.FritStatus(status), Error)(to_text(c.frit_last_error()))


class Struct(ctypes.Structure):
    """One that starts with its size has that filled in."""

    def __init__(self, **fields: object) -> None:
        for name, kind, *_ in self._fields_:
            if name in fields:
                _check_text(kind, fields[name])
        super().__init__(**fields)
        if self._fields_[0][0] == "size":
            self.size = ctypes.sizeof(self)


class Handle:
    """Owns a C object, and stands for it in calls. The handles in `needs` outlive it.

    What is left at exit stays, since threads and exit handlers may still use it. So does what a
    forked process inherits: the driver's threads are not there to answer.
    """

    def __init__(self, pointer: int | None, destroy: Callable[..., None], *needs: "Handle") -> None:
        self._as_parameter_ = ctypes.c_void_p(pointer)
        owner = os.getpid()

        def release(_needs: object) -> None:
            if os.getpid() == owner:
                destroy(pointer)

        weakref.finalize(self, release, needs).atexit = False

    @staticmethod
    def create(
        function: Callable[..., int], destroy: Callable[..., None], *arguments: object
    ) -> "Handle":
        """For a function whose last parameter receives the object."""
        pointer = ctypes.c_void_p()
        function(*arguments, pointer)
        return Handle(pointer.value, destroy, *(a for a in arguments if isinstance(a, Handle)))

    @property
    def pointer(self) -> ctypes.c_void_p:
        return self._as_parameter_
