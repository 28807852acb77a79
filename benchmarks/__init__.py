"""Everything that is timed, or too slow for the tests. Run each from the project's folder with python -m."""

import scene_nodes  # noqa: F401  # before onnxruntime, whose telemetry it turns off
