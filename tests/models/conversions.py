"""An exported folder, after each of onnxruntime's tools that narrow a model."""

from collections import Counter

import onnx
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import optimizer
from onnxruntime.transformers.float16 import convert_float_to_float16

from exports import cached, record
from harness import Calibration, read_data_set

PRODUCTS = ["Conv", "ConvTranspose", "Gemm", "MatMul"]

# On processors without VNNI, onnxruntime's own sums overflow unless int8 weights keep to 7 bits.
SIGNED_WEIGHTS = {"weight_type": QuantType.QInt8, "reduce_range": True}


def to_f16(model, path, _):
    onnx.save(convert_float_to_float16(model, keep_io_types=True), path)


def to_fused_f16(model, path, _):
    fused = optimizer.optimize_model(model, opt_level=0)
    assert any(node.domain == "com.microsoft" for node in fused.nodes())
    fused.convert_float_to_float16(keep_io_types=True)
    fused.save_model_to_file(str(path))


def to_dynamic_int8(**options):
    def convert(model, path, _):
        quantization.quantize_dynamic(model, path, per_channel=True, **SIGNED_WEIGHTS, **options)

    return convert


def to_static_int8(layout, activations, **options):
    def convert(model, path, inputs):
        quantization.quantize_static(
            model,
            path,
            Calibration(inputs),
            layout,
            op_types_to_quantize=PRODUCTS,
            activation_type=activations,
            **SIGNED_WEIGHTS,
            **options,
        )

    return convert


def to_blocks(**options):
    def convert(model, path, _):
        quantizer = MatMulNBitsQuantizer(model, block_size=16, **options)
        quantizer.process()
        onnx.save(quantizer.model.model, path)

    return convert


CONVERTERS = {
    "f16": to_f16,
    "fused": to_fused_f16,
    "dynamic": to_dynamic_int8(),
    "lstm": to_dynamic_int8(op_types_to_quantize=["LSTM"]),
    "qdq": to_static_int8(QuantFormat.QDQ, QuantType.QInt8, per_channel=True),
    "qoperator": to_static_int8(QuantFormat.QOperator, QuantType.QUInt8),
    "nbits": to_blocks(op_types_to_quantize=("MatMul", "Gather")),
    "nbits8": to_blocks(bits=8, is_symmetric=True),
    "qdq4": to_blocks(quant_format=QuantFormat.QDQ),
}


def operator_counts(model):
    return Counter(node.op_type for node in model.graph.node)


def converted_folder(source, conversion):
    def write(folder):
        inputs, _ = read_data_set(source)
        model = onnx.load(source / "model.onnx")
        # The tools leave these stale, and then reject their own work.
        del model.graph.value_info[:]
        before = operator_counts(model)
        CONVERTERS[conversion](model, folder / "model.onnx", inputs)
        assert operator_counts(onnx.load(folder / "model.onnx")) != before, "nothing was converted"
        record(folder, inputs)

    return cached(f"{source.name}-{conversion}", write)
