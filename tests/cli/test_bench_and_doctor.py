import json
import os
import subprocess
import sys

import cv2

from scene_nodes.network.gpu.engine_cache import cache_folder
from scene_nodes.tuning.cpu_precision import advice
from tests.builders import cli

ABORT = "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()"


def test_bench_reports_each_stage_as_a_table_and_as_json(frames, tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "still.png"), frames[0].image)
    assert cli("bench", tmp_path / "still.png", "--hfov-deg", 78, "--frames", 8, "--json") == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["frames"], figures["image"]) == (8, "1152x480")
    assert list(figures["stages"]) == ["network", "pedestrians", "obstacles", "total"]
    assert cli("bench", "--frames", 2) == 0
    assert "peak memory" in capsys.readouterr().out


def test_bench_does_not_time_blind_frames(frames, tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "still.png"), frames[0].image)
    assert cli("bench", tmp_path / "still.png") == 2
    assert "no focal length" in capsys.readouterr().err


def test_doctor_gives_a_remedy_for_each_finding(capsys):
    cache_folder().mkdir()
    (cache_folder() / "cut.engine").write_bytes(b"cut")
    assert cli("doctor") == 0
    lines = capsys.readouterr().out.splitlines()
    assert "1 damaged" in lines[-2] and any(line.startswith("ok   CPU: the network takes") for line in lines)
    assert all("remedy" in lines[number + 1] for number, line in enumerate(lines) if line.startswith("off"))


def test_int8_is_advised_only_where_it_is_clearly_faster():
    assert advice(10, 25).endswith("keep cpu_precision at int8") and advice(40, 42).endswith("cpu_precision to fp32")


def doctor_with(folder, **modules):
    """Each module's source hides the installed module of that name."""
    for name, source in modules.items():
        (folder / f"{name}.py").write_text(source)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}
    return subprocess.run(
        [sys.executable, "-m", "scene_nodes", "doctor"], env=environment, capture_output=True, text=True
    )


def test_doctor_survives_libraries_that_are_missing_or_broken(tmp_path):
    doctor = doctor_with(tmp_path, numpy="raise ImportError('no numpy')", cv2="__version__ = '5.1'", onnxruntime=ABORT)
    assert doctor.returncode == 2 and "Traceback" not in doctor.stderr
    assert "FAIL numpy: ImportError: no numpy" in doctor.stdout and "numpy==" not in doctor.stdout
    assert "5.1 has no HOG people model" in doctor.stdout and "opencv-python-headless<5" in doctor.stdout
    assert "FAIL onnxruntime: it crashes the process (Aborted)" in doctor.stdout


def test_doctor_names_any_other_library_that_is_too_old(tmp_path):
    doctor = doctor_with(tmp_path, tqdm="tqdm = None")
    assert doctor.returncode == 2 and "FAIL scene_nodes: ModuleNotFoundError" in doctor.stdout


def test_an_onnx_runtime_that_aborts_is_not_fatal_where_tensorrt_runs(tmp_path):
    (tmp_path / "pycuda").mkdir()
    gpu = "def init(): pass\nclass Device(int):\n    def name(self): return 'Orin'"
    modules = {"pycuda/__init__": "", "pycuda/driver": gpu, "tensorrt": "__version__ = '10.3.0'", "onnxruntime": ABORT}
    doctor = doctor_with(tmp_path, **modules)
    assert doctor.returncode == 0 and "off  onnxruntime: it crashes" in doctor.stdout and "GPU: Orin" in doctor.stdout
