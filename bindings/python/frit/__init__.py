"""Frit fuses a graph of operators into a few kernels, and runs them on OpenCL or Vulkan.

`Session` runs an ONNX model. `fuse` and `Graph` make kernels of your own from the operators.
`frit.ort` is the plug-in for ONNX Runtime, and `frit.c` the whole C API.
"""

from frit import c as c
from frit import ort as ort
from frit._device import Device as Device
from frit._device import DeviceInfo as DeviceInfo
from frit._device import Tensor as Tensor
from frit._device import devices as devices
from frit._fuse import Fused as Fused
from frit._fuse import fuse as fuse
from frit._graph import Graph as Graph
from frit._graph import Operator as Operator
from frit._library import Error as Error
from frit._library import InvalidError as InvalidError
from frit._library import UnsupportedError as UnsupportedError
from frit._plan import Kernel as Kernel
from frit._plan import Plan as Plan
from frit._runner import Port as Port
from frit._session import Session as Session
from frit._value import Value as Value
from frit._value import split as split
from frit.operators import *  # noqa: F403

__version__: str = c.frit_version().decode()
