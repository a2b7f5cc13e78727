"""Adds the op that ends an SSD detector to a .tflite file."""

from flatbuffers import flexbuffers

SETTINGS = {
    "max_detections": 10,
    "max_classes_per_detection": 1,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.5,
    "y_scale": 10.0,
    "x_scale": 10.0,
    "h_scale": 5.0,
    "w_scale": 5.0,
}


def add_detection(graph, inputs, **settings):
    """`inputs` are the boxes' encodings, the scores and the anchors."""
    outputs = [graph.tensor(name=name) for name in ("boxes", "classes", "scores", "count")]
    op = graph.op("TFLite_Detection_PostProcess", inputs, outputs)
    op.customOptions = list(flexbuffers.Dumps(SETTINGS | settings))
