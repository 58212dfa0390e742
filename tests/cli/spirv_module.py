"""Writes SPIR-V data graphs, and folders of them for `frit check`."""

import struct
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import onnx
from ml_dtypes import bfloat16
from onnx import numpy_helper

TOSA = """ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FFT2D MATMUL MAX_POOL2D RFFT2D
TRANSPOSE_CONV2D CLAMP ERF SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT BITWISE_AND BITWISE_OR
BITWISE_XOR INTDIV LOGICAL_AND LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR LOGICAL_XOR
MAXIMUM MINIMUM MUL POW SUB TABLE ABS BITWISE_NOT CEIL CLZ COS EXP FLOOR LOG LOGICAL_NOT NEGATE
RECIPROCAL RSQRT SIN SELECT EQUAL GREATER GREATER_EQUAL REDUCE_ALL REDUCE_ANY REDUCE_MAX REDUCE_MIN
REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE REVERSE SLICE TILE TRANSPOSE GATHER SCATTER RESIZE
CAST RESCALE""".split()  # noqa: SIM905

MAGIC, VERSION_1_6 = 0x07230203, 0x10600
SHADER, FLOAT16, INT64, INT16, INT8, TENSORS, GRAPH, REPLICATED = 1, 9, 11, 22, 39, 4174, 4191, 6024
BF16 = 5116
BINDING, DESCRIPTOR_SET = 33, 34
UNIFORM_CONSTANT = BF16_ENCODING = 0


class Op(IntEnum):
    UNDEFINED = 1
    EXTENSION = 10
    IMPORT = 11
    EXT_INST = 12
    MEMORY_MODEL = 14
    SHADER_ENTRY_POINT = 15
    CAPABILITY = 17
    BOOL = 20
    INT = 21
    FLOAT = 22
    ARRAY = 28
    STRUCT = 30
    POINTER = 32
    TRUE = 41
    FALSE = 42
    CONSTANT = 43
    COMPOSITE = 44
    NULL = 46
    VARIABLE = 59
    DECORATE = 71
    EXTRACT = 81
    TENSOR = 4163
    GRAPH_CONSTANT = 4181
    ENTRY_POINT = 4182
    GRAPH = 4183
    INPUT = 4184
    SET_OUTPUT = 4185
    END = 4186
    GRAPH_TYPE = 4190
    REPLICATE = 4461


def instruction(op, *operands):
    body = b"".join(
        item.encode().ljust(len(item) // 4 * 4 + 4, b"\0")
        if isinstance(item, str)
        else struct.pack("<I", item)
        for item in operands
    )
    return struct.pack("<HH", op, len(body) // 4 + 1) + body


@dataclass
class Value:
    """An id, and the numbers that it should have."""

    id: int
    data: np.ndarray


class Module:
    """With `open_shapes`, the graph's tensors declare only their rank."""

    def __init__(self, open_shapes=False):
        self.open_shapes = open_shapes
        self.bound = 2  # Id 1 is the instruction set.
        self.declared = {}
        self.decorations, self.declarations, self.body = [], [], []
        self.inputs, self.outputs, self.constants = [], [], {}
        self.operators = set()

    def new_id(self):
        self.bound += 1
        return self.bound - 1

    def declare(self, op, *operands, type_id=None):
        key = (op, type_id, operands)
        if key not in self.declared:
            self.declared[key] = self.new_id()
            typed = () if type_id is None else (type_id,)
            self.declarations.append(instruction(op, *typed, self.declared[key], *operands))
        return self.declared[key]

    def scalar_type(self, dtype):
        if dtype.kind == "b":
            return self.declare(Op.BOOL)
        if dtype == bfloat16:
            return self.declare(Op.FLOAT, 16, BF16_ENCODING)
        if dtype.kind == "f":
            return self.declare(Op.FLOAT, dtype.itemsize * 8)
        return self.declare(Op.INT, dtype.itemsize * 8, 0)

    def tensor_type(self, data, is_open=False):
        operands = [self.scalar_type(data.dtype), self.literal(data.ndim)]
        if not is_open:
            array = self.declare(Op.ARRAY, self.scalar_type(np.dtype("i4")), operands[1])
            extents = map(self.literal, data.shape)
            operands.append(self.declare(Op.COMPOSITE, *extents, type_id=array))
        return self.declare(Op.TENSOR, *operands)

    def literal(self, value):
        """Python's integers and lists are i32. Uniform tensors are null or replicated."""
        data = np.asarray(value, np.int32 if type(value) in (int, list) else None)
        if data.ndim == 0:
            type_id = self.scalar_type(data.dtype)
            if data.dtype == bool:
                return self.declare(Op.TRUE if data else Op.FALSE, type_id=type_id)
            words = np.frombuffer(data.tobytes().ljust(4, b"\0"), "<u4").tolist()
            return self.declare(Op.CONSTANT, *words, type_id=type_id)
        type_id = self.tensor_type(data)
        if not data.any():
            return self.declare(Op.NULL, type_id=type_id)
        if data.size > 1 and (data == data.flat[0]).all():
            return self.declare(Op.REPLICATE, self.literal(data.flat[0]), type_id=type_id)
        return self.declare(Op.COMPOSITE, *map(self.literal, data), type_id=type_id)

    def input(self, data):
        self.inputs.append(Value(self.new_id(), data))
        return self.inputs[-1]

    def constant(self, data):
        number = 10 + len(self.constants)
        self.constants[number] = data
        return Value(self.declare(Op.GRAPH_CONSTANT, number, type_id=self.tensor_type(data)), data)

    def add(self, op, type_id, *operands):
        result = self.new_id()
        self.body.append(instruction(op, type_id, result, *operands))
        return result

    def tosa(self, name, expected, *operands):
        """`expected` gives the result's type too. A tuple of arrays gives a list of values."""
        self.operators.add(name)
        ids = [item.id if isinstance(item, Value) else self.literal(item) for item in operands]
        members = expected if isinstance(expected, tuple) else (expected,)
        types = [self.tensor_type(member, self.open_shapes) for member in members]
        type_id = self.declare(Op.STRUCT, *types) if len(types) > 1 else types[0]
        result = self.add(Op.EXT_INST, type_id, 1, TOSA.index(name), *ids)
        if len(types) == 1:
            return Value(result, expected)
        return [Value(self.add(Op.EXTRACT, types[i], result, i), members[i]) for i in (0, 1)]

    def expect(self, name, expected, *operands):
        """The same, with each result as an output."""
        result = self.tosa(name, expected, *operands)
        self.outputs += result if isinstance(result, list) else [result]

    def variable(self, type_id, binding):
        pointer = self.declare(Op.POINTER, UNIFORM_CONSTANT, type_id)
        result = self.new_id()
        self.declarations.append(instruction(Op.VARIABLE, pointer, result, UNIFORM_CONSTANT))
        self.decorations.append(instruction(Op.DECORATE, result, DESCRIPTOR_SET, 0))
        self.decorations.append(instruction(Op.DECORATE, result, BINDING, binding))
        return result

    def graph(self):
        types = [self.tensor_type(v.data, self.open_shapes) for v in self.inputs + self.outputs]
        variables = [self.variable(type_id, i) for i, type_id in enumerate(types)]
        graph = self.new_id()
        return [
            instruction(Op.ENTRY_POINT, graph, "main", *variables),
            instruction(Op.GRAPH, self.declare(Op.GRAPH_TYPE, len(self.inputs), *types), graph),
            *(
                instruction(Op.INPUT, types[i], v.id, self.literal(i))
                for i, v in enumerate(self.inputs)
            ),
            *self.body,
            *(
                instruction(Op.SET_OUTPUT, v.id, self.literal(i))
                for i, v in enumerate(self.outputs)
            ),
            instruction(Op.END),
        ]

    def finish(self):
        graph = self.graph()
        capabilities = SHADER, FLOAT16, INT64, INT16, INT8, BF16, TENSORS, GRAPH, REPLICATED
        extensions = "ARM_tensors", "ARM_graph", "EXT_replicated_composites", "KHR_bfloat16"
        return b"".join(
            [
                struct.pack("<5I", MAGIC, VERSION_1_6, 0, self.bound, 0),
                *(instruction(Op.CAPABILITY, number) for number in capabilities),
                *(instruction(Op.EXTENSION, f"SPV_{name}") for name in extensions),
                instruction(Op.IMPORT, 1, "TOSA.001000.1"),
                instruction(Op.MEMORY_MODEL, 0, 1),
                *self.decorations,
                *self.declarations,
                *graph,
            ]
        )

    def save(self, folder: Path) -> Path:
        data = folder / "test_data_set_0"
        data.mkdir(parents=True)
        (folder / "model.spv").write_bytes(self.finish())
        files = {folder / f"constant_{number}.pb": item for number, item in self.constants.items()}
        files |= {data / f"input_{i}.pb": value.data for i, value in enumerate(self.inputs)}
        files |= {data / f"output_{i}.pb": value.data for i, value in enumerate(self.outputs)}
        for path, array in files.items():
            onnx.save_tensor(numpy_helper.from_array(np.ascontiguousarray(array)), path)
        return folder

    def constant_flags(self, folder: Path) -> list[str]:
        return [f"--constant={number}={folder}/constant_{number}.pb" for number in self.constants]
