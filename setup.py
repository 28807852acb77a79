"""colcon reads this file, so the package's metadata is here and not in pyproject.toml."""

from glob import glob

from setuptools import find_packages, setup

setup(
    name="scene_nodes",
    version="0.1.0",
    description="ROS 2 nodes that turn a vehicle's camera into ranged obstacles",
    python_requires=">=3.10",
    packages=find_packages(include=["scene_nodes", "scene_nodes.*"]),
    package_data={
        "scene_nodes": ["py.typed"],
        "scene_nodes.camera": ["weights/*"],
        "scene_nodes.messages": ["definitions/*/*.msg"],
        "scene_nodes.network": ["weights/*"],
        "scene_nodes.recognition": ["weights/*"],
        "scene_nodes.people": ["cascades/*.json", "weights/*"],
        "scene_nodes.saliency": ["weights/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/scene_nodes"]),
        ("share/scene_nodes", ["package.xml"]),
        *((f"share/scene_nodes/{folder}", glob(f"{folder}/*.*")) for folder in ("launch", "engines", "calibration")),
    ],
    install_requires=[
        "av>=15",
        "huggingface_hub",
        "lz4",
        "mcap>=1.2.1",
        "numba>=0.57",
        "numpy>=1.21",
        "onnx>=1.14",
        "onnxruntime>=1.16",
        "opencv-python-headless>=4.5,<5",
        "pillow>=9",
        "pillow-heif>=0.18",
        "psutil",
        "pyyaml>=5.4",
        "rosbags>=0.11",
        "safetensors",
        "scipy>=1.8",
        "tqdm>=4.60",
        "zstandard",
    ],
    extras_require={
        "gpu": ["cuda-bindings", "pycuda"],
        "report": ["matplotlib"],
        "train": ["matplotlib", "timm>=1.1", "torch>=2.5"],
        "teachers": ["torchvision", "transformers"],
        "dev": [
            "hypothesis",
            "import-linter>=2.18",
            "mypy",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
            "types-tqdm",
        ],
    },
    entry_points={
        "console_scripts": [
            "scene-nodes = scene_nodes.cli.main:main",
            *(f"{node} = scene_nodes.ros.{node}:main" for node in ("perception", "fusion", "watchdog", "playback")),
        ]
    },
    zip_safe=False,
)
