# `make demo` and `make test` each set up what they need, inside this folder.
SHELL := bash
export ORT_DISABLE_TELEMETRY := 1
export YOLO_OFFLINE := true
# Container images often set this. Each process would then compile numpy, scipy and torch anew.
unexport PYTHONDONTWRITEBYTECODE
PYTHON ?= python3
DATA ?= ../shared/data
DRIVE ?= $(DATA)/clips/kitti_0005
CROWD ?= $(DATA)/people/eth-sunnyday
RUNS ?= runs
REPOSITORIES ?= $(RUNS)/repositories
WIDER ?= $(RUNS)/wider
STEPS ?= 40000
SEED ?= 0
WEIGHTS := scene_nodes/network/weights
CASCADES := scene_nodes/people/cascades
ROS_TEST := tests/ros/environment
TEST_PIP := .venv-test/bin/pip install --quiet --no-compile
ROS_WHEELS := -r $(ROS_TEST)/requirements-ros-jazzy-build.txt
# This setuptools suits both torch and colcon.
TEST_PACKAGES := --editable '.[dev]' 'setuptools>=77.0.3,<80'
IN_TEST_ENV = . .venv-test/bin/activate && \
	export AMENT_PREFIX_PATH=$${AMENT_PREFIX_PATH:-$$VIRTUAL_ENV} CMAKE_PREFIX_PATH=$${CMAKE_PREFIX_PATH:-$$VIRTUAL_ENV} &&

.PHONY: demo test test-install test-gpu lint workspace loops dinov2 baseline benchmark weights second-look illuminant saliency signals cascades

demo: .venv/ready
	.venv/bin/scene-nodes demo --out demo_output

# The nodes' tests run alone, since a busy machine makes their frames late.
test: lint loops dinov2 workspace .venv-test/stand_ins/ready
ifdef ARGS
	$(ROS_TEST)/run.sh python -m pytest $(ARGS)
else
	OMP_NUM_THREADS=1 $(ROS_TEST)/run.sh python -m pytest -p xdist.plugin -n 2 --dist loadfile --no-loadscope-reorder --ignore tests/ros
	$(ROS_TEST)/run.sh python -m pytest tests/ros
endif

test-install: .venv-test/ready
	.venv-test/bin/python -m pytest -o tmp_path_retention_policy=failed tests/install/on_ubuntu_versions.py

lint: .venv-test/large
	$(IN_TEST_ENV) ruff check . && ruff format --check . && mypy && lint-imports --no-cache

workspace: .venv-test/ready
	$(IN_TEST_ENV) cd ros2_ws && python -m colcon build

# Otherwise each of the tests' workers would compile them.
loops: .venv-test/ready
	.venv-test/bin/python -m scene_nodes doctor --compile

# The tests have no network. Those that need it skip where it cannot be had.
dinov2: .venv-test/ready
	-.venv-test/bin/python -c 'from scene_nodes.network.dinov2_weights import dinov2_weights; dinov2_weights()'

baseline: .venv-test/ready
	.venv-test/bin/python -m tests.baseline.replay

test-gpu: .venv/ready
	.venv/bin/pip install --quiet --editable '.[gpu,dev]'
	.venv/bin/python -m benchmarks.gpu

benchmark: workspace .venv-test/stand_ins/ready .venv-peers/ready
	$(ROS_TEST)/run.sh python -m benchmarks.speed .venv-peers $(DRIVE) $(CROWD)
	$(ROS_TEST)/run.sh python -m benchmarks.node $(DRIVE) $(CROWD)
	$(ROS_TEST)/run.sh python -m benchmarks.fusion
	$(ROS_TEST)/run.sh python -m benchmarks.closed_loop

# It goes on from the shipped weights, and resumes where it stopped. Raise STEPS to make a run longer.
weights: .venv/ready $(WIDER)/idd/index.csv
	.venv/bin/pip install --quiet --editable '.[train,teachers]'
	test -f $(RUNS)/signals/gtsdb/index.csv || .venv/bin/python -m datasets.signals $(REPOSITORIES) $(RUNS)/signals gtsdb
	.venv/bin/python -m datasets.ade $(REPOSITORIES) $(WIDER)
	.venv/bin/python -m datasets.bonnets $(WIDER)
	.venv/bin/scene-nodes train $(DATA) $(WIDER) $(RUNS)/signals/gtsdb --without bdd100k:unlabelled \
		--teachers $(RUNS)/teachers --out $(RUNS)/run --batch 16 --rate 1e-3 --teach-every 4 \
		--steps $(STEPS) --seen-steps 1200 --seed $(SEED)
	for kind in onnx int8.onnx safetensors; do cp $(RUNS)/run/model.$$kind $(WEIGHTS)/default.$$kind; done
	cp $(RUNS)/run/strong.own.onnx $(RUNS)/run/strong.safetensors $(WEIGHTS)

second-look: .venv/ready $(WIDER)/idd/index.csv
	.venv/bin/pip install --quiet --editable '.[train]'
	.venv/bin/python -m scene_nodes.learning.recognition.second_look $(DATA) $(WIDER)

illuminant: .venv/ready $(WIDER)/idd/index.csv
	.venv/bin/pip install --quiet --editable '.[train]'
	.venv/bin/python -m scene_nodes.learning.illuminant \
		$(addprefix $(WIDER)/,ecssd coco close_people road_anomaly floors robots pavements corridor bdd100k_boxes)

saliency: .venv/ready $(WIDER)/idd/index.csv
	.venv/bin/pip install --quiet --editable '.[train]'
	.venv/bin/python -m scene_nodes.learning.saliency $(WIDER)/ecssd

# The shipped network supplies the proposals that miss.
signals: .venv/ready $(WIDER)/idd/index.csv
	.venv/bin/pip install --quiet --editable '.[train]'
	.venv/bin/python -m datasets.signals $(REPOSITORIES) $(RUNS)/signals
	.venv/bin/python -m scene_nodes.learning.recognition.signals fast $(WIDER)/bdd100k_boxes $(WIDER)/floors $(RUNS)/signals

$(WIDER)/idd/index.csv: | .venv/ready
	test -f $(WIDER)/bdd100k_boxes/boxes.csv || .venv/bin/python $(DATA)/wider/build.py $(REPOSITORIES) $(WIDER)
	sed -i '/^hospital/s/,train/,val/' $(WIDER)/floors/index.csv
	.venv/bin/python -m datasets.convert $(REPOSITORIES) $(WIDER)

# Stages are timed, so leave the machine idle. These costs suit a core on which OpenCV's HOG takes 65 ms at 640x480.
cascades: .venv/ready
	.venv/bin/scene-nodes cascade train $(DATA) --miss-cost 15 --out $(CASCADES)/image.json
	.venv/bin/scene-nodes cascade train $(DATA) --miss-cost 4 --out $(CASCADES)/image_fast.json
	.venv/bin/scene-nodes cascade train $(DATA) --miss-cost 6 --scene --out $(CASCADES)/scene.json

.venv/ready: setup.py
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

# A sourced ROS is used where there is one. Otherwise rclpy comes from third-party wheels, which suit tests only.
# uv is several times faster than pip, but sees neither the system's packages nor pip's mirror.
.venv-test/ready: setup.py $(wildcard $(ROS_TEST)/*.txt)
ifdef ROS_DISTRO
	$(PYTHON) -m venv --system-site-packages .venv-test
	$(TEST_PIP) $(TEST_PACKAGES)
else
	$(PYTHON) -m venv .venv-test
	$(TEST_PIP) uv
	.venv-test/bin/uv pip install --quiet --python .venv-test $(ROS_WHEELS) $(TEST_PACKAGES) || \
		$(TEST_PIP) $(ROS_WHEELS) $(TEST_PACKAGES)
	.venv-test/bin/python $(ROS_TEST)/fix_ros_wheel_cmake.py
endif
	touch $@

# torch and TensorRT take minutes, so other jobs run meanwhile. Naming `.[train]` would reinstall the project under them.
.venv-test/large: .venv-test/ready tests/requirements.txt
	.venv-test/bin/python -c 'from importlib.metadata import requires; print(*requires("scene_nodes"), sep="\n")' | \
		sed -n 's/;.*extra == .train.//p' > $@.txt
	$(TEST_PIP) -r $@.txt -r tests/requirements.txt
	touch $@

.venv-test/stand_ins/ready: .venv-test/ready
	$(IN_TEST_ENV) $(ROS_TEST)/build_stand_ins.sh $(@D)
	touch $@

# ultralytics is AGPL, so it lives apart and the product never imports it.
.venv-peers/ready: | .venv-test/large
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet ultralytics onnx
	.venv-peers/bin/python benchmarks/export_peers.py .venv-peers
	.venv-test/bin/python -m benchmarks.export_drn .venv-peers/drn_d_22.onnx
	touch $@
