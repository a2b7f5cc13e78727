"""Dense blocks and transformer layers with seeded weights, so that they need no download.

minilm-layer-f32           An encoder layer of MiniLM's size: 128 tokens, 384 wide, 12 heads
minilm-layer-dynamic-int8  The same with 8-bit weights, and activations quantized as it runs
resnet-block-f32           Two 3x3 convolutions and a skip connection, on 64x56x56
resnet-block-int8          The same in QDQ form, with int8 at both ends and per-channel weights
"""

from pathlib import Path

from ..tools import SCRATCH
from ..workload import Workload
from . import as_onnx, as_tflite

# Winograd is off by 2e-5, another rounding by 2 steps, and another dynamic quantization by 0.06.
TOLERANCES = {
    "minilm-layer-dynamic-int8": 0.1,
    "minilm-layer-dynamic-int8-tflite": 0.1,
    "minilm-layer-f32": 1e-4,
    "resnet-block-f32": 2e-4,
    "resnet-block-int8": 2,
}


def _make_folder(name: str) -> Path:
    folder = SCRATCH / "seeded" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_seeded_models() -> list[Workload]:
    """TFLite's dynamic quantization is not ONNX Runtime's, so there is a model for each."""
    as_onnx.save(_make_folder("resnet-block-f32"), *as_onnx.resnet_block())
    as_onnx.save(_make_folder("resnet-block-int8"), *as_onnx.quantized_resnet_block())
    as_onnx.save(_make_folder("minilm-layer-f32"), *as_onnx.minilm_layer())
    as_onnx.save(_make_folder("minilm-layer-dynamic-int8"), *as_onnx.minilm_layer(), dynamic=True)
    folder = _make_folder("minilm-layer-dynamic-int8-tflite")
    as_tflite.save(folder, *as_tflite.minilm_layer(quantized=True))
    return [Workload(_make_folder(name), tolerance) for name, tolerance in TOLERANCES.items()]


def write_seeded_twins() -> list[tuple[str, Workload]]:
    """For the name of each ONNX model, the TFLite model with the same weights."""
    twins = {
        "minilm-layer-dynamic-int8": as_tflite.minilm_layer(quantized=True),
        "minilm-layer-f32": as_tflite.minilm_layer(quantized=False),
        "resnet-block-f32": as_tflite.resnet_block(quantized=False),
        "resnet-block-int8": as_tflite.resnet_block(quantized=True),
    }
    for name, twin in twins.items():
        as_tflite.save(_make_folder(f"{name}-twin"), *twin)
    return [(name, Workload(_make_folder(f"{name}-twin"))) for name in twins]
