"""Ranged obstacles from a vehicle's camera. docs/python.md shows the API."""

import os

__version__ = "0.1.0"

# ONNX Runtime's own builds report to Microsoft, and only this, set before it loads, stops all of it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
