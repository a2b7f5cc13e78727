"""The benchmarks: see docs/performance.md."""

import os

# ONNX Runtime reads this when it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
