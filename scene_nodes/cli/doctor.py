"""scene-nodes doctor. Each check runs in a process of its own, since a broken library may abort as it is imported."""

import argparse
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from scene_nodes.cli.options import Commands, add_command
from scene_nodes.errors import Refusal

ROS_PACKAGES = {
    "rclpy": "source /opt/ros/<distro>/setup.bash",
    "scene_msgs": "run ./install.sh, then source ros2_ws/install/setup.bash",
    "tf2_msgs": "install ros-<distro>-tf2-msgs to read the mounting from TF",
    "vision_msgs": "install ros-<distro>-vision-msgs for the detections topics",
    "autoware_perception_msgs": "install ros-<distro>-autoware-perception-msgs for fusion's objects topic",
}
REINSTALL = "in the project's folder, run ./install.sh beside ROS, or else pip install ."
OPENCV_REMEDY = "install OpenCV 4: python3-opencv from apt beside ROS, or else pip install 'opencv-python-headless<5'"
OPENCV_CHECK = "import cv2; assert hasattr(cv2, 'HOGDescriptor'), cv2.__version__ + ' has no HOG people model'"
PACKAGE_CHECK = "import scene_nodes.cli.processing, scene_nodes.replay.sources; print(scene_nodes.__path__[0])"
GPU_CHECK = "import pycuda.driver as cuda; cuda.init(); print(cuda.Device(0).name())"
COMPILE_CHECK = (
    "from scene_nodes.people.gate import read_gate; from scene_nodes.pipeline.warm_up import warm_up; "
    "warm_up(read_gate('scene'), read_gate('image')); print('compiled')"
)
PRECISION_CHECK = "from scene_nodes.tuning.cpu_precision import advice, network_ms; print(advice(**network_ms()))"
OLDEST_TENSORRT = 10
PATIENCE_SECONDS = 900  # A small board takes minutes to compile.


class Finding(NamedTuple):
    part: str
    found: str
    remedy: str = ""
    fatal: bool = False  # Nothing runs until it is mended.


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "doctor", "Check this machine, and give the remedy for what is missing.", _doctor)
    parser.add_argument("--compile", action="store_true", help="Compile the loops now, so that no start waits for it.")


def _doctor(arguments: argparse.Namespace) -> None:
    numpy = _module("numpy", "install python3-numpy from apt beside ROS, or else pip install numpy", fatal=True)
    # ROS's and JetPack's own modules are built against this numpy, so each remedy holds it where it is.
    held = "" if numpy.remedy else f" numpy=={numpy.found}"
    basics, gpu = [numpy, *_libraries()], list(_gpu_path(held))
    if not any(finding.fatal for finding in basics):
        basics.append(_check("scene_nodes", PACKAGE_CHECK, REINSTALL, fatal=True))
    if arguments.compile and not any(finding.fatal for finding in basics):
        basics.append(_check("loops", COMPILE_CHECK, REINSTALL, fatal=True))
    has_gpu = not any(finding.remedy for finding in gpu if finding.part != "cuda.bindings")
    basics.append(_onnx_runtime(has_gpu))
    if not has_gpu and not any(finding.fatal for finding in basics):
        basics.append(_check("CPU", PRECISION_CHECK, REINSTALL))
    findings = [*basics, *gpu, *_ros(), _engine_cache()]
    for part, found, remedy, fatal in findings:
        print(f"{'FAIL' if fatal else 'off' if remedy else 'ok':<5}{part}: {found}")
        if remedy:
            print(f"     remedy: {remedy}")
    if failed := [finding.part for finding in findings if finding.fatal]:
        raise Refusal(f"nothing can run until this is mended: {', '.join(failed)}")


def _check(part: str, code: str, remedy: str, *, fatal: bool = False) -> Finding:
    """What `code` prints last, or why it failed. It imports from where this process would."""
    command = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}; {code}"]
    try:
        child = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=PATIENCE_SECONDS)
    except subprocess.TimeoutExpired:
        return Finding(part, f"no answer in {PATIENCE_SECONDS} seconds", remedy, fatal)
    last_line = (child.stderr if child.returncode else child.stdout).strip().rpartition("\n")[2]
    if child.returncode < 0:
        last_line = f"it crashes the process ({signal.strsignal(-child.returncode)}) {last_line}".strip()
    return Finding(part, last_line, remedy, fatal) if child.returncode else Finding(part, last_line)


def _module(name: str, remedy: str, *, fatal: bool = False) -> Finding:
    return _check(name, f"import {name}; print(getattr({name}, '__version__', 'installed'))", remedy, fatal=fatal)


def _libraries() -> Iterator[Finding]:
    yield _check("OpenCV", f"{OPENCV_CHECK}; print(cv2.__version__)", OPENCV_REMEDY, fatal=True)
    yield _module("numba", REINSTALL, fatal=True)
    yield _module("scipy", REINSTALL, fatal=True)
    yield _module("av", f"to read video, {REINSTALL}")._replace(part="PyAV")


def _onnx_runtime(has_gpu: bool) -> Finding:
    """Only the CPU path needs it."""
    finding = _module("onnxruntime", "pip install --no-deps onnxruntime", fatal=not has_gpu)
    if "crashes" in finding.found:
        return finding._replace(remedy="use TensorRT, which does without it, or a build of it that suits this CPU")
    return finding


def _gpu_path(held_numpy: str) -> Iterator[Finding]:
    pycuda_remedy = f"with NVIDIA's driver installed and nvcc on the PATH, pip install pycuda{held_numpy}"
    yield (pycuda := _module("pycuda.driver", pycuda_remedy))
    if pycuda.remedy:
        yield Finding("GPU", "not looked for", "mend pycuda first. Until then the network runs on the CPU")
    else:
        yield _check("GPU", GPU_CHECK, "check NVIDIA's driver, and in a container that the GPU is passed in")
    tensorrt = _module("tensorrt", "on a Jetson, sudo apt install nvidia-jetpack; elsewhere, pip install tensorrt")
    major = tensorrt.found.partition(".")[0]
    if major.isdecimal() and int(major) < OLDEST_TENSORRT:
        tensorrt = tensorrt._replace(remedy=f"use TensorRT {OLDEST_TENSORRT} or later (JetPack 6.1)")
    yield tensorrt._replace(part="TensorRT")
    yield _module("onnx", f"pip install onnx{held_numpy}")
    yield _module("cuda.bindings", "for CUDA graphs, pip install the cuda-bindings of your CUDA's major version")


def _ros() -> Iterator[Finding]:
    distribution = os.environ.get("ROS_DISTRO", "<distro>")
    for name, remedy in ROS_PACKAGES.items():
        yield _module(name, remedy.replace("<distro>", distribution))._replace(part=f"ROS {name}")


def _engine_cache() -> Finding:
    from scene_nodes.network.gpu.engine_cache import cache_folder, load_plan

    folder = cache_folder()
    try:
        tempfile.TemporaryFile(dir=next(each for each in (folder, *folder.absolute().parents) if each.exists())).close()
    except OSError as error:
        remedy = "set SCENE_NODES_ENGINES to a writable folder, or every start builds anew"
        return Finding("engine cache", f"{folder}: {error.strerror}", remedy)
    whole = [load_plan(path) is not None for path in folder.glob("*.engine")]
    remedy = "" if all(whole) else "run `scene-nodes engine build`, or the next start rebuilds what is damaged"
    return Finding("engine cache", f"{folder} holds {sum(whole)} engines, and {whole.count(False)} damaged", remedy)
