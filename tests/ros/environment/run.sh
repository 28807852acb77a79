#!/bin/bash
# Run a command in the test environment that `make test` has built, with DDS on loopback.
set -e
root=$(cd "$(dirname "$0")/../../.." && pwd)
. "$root/.venv-test/bin/activate"
export AMENT_PREFIX_PATH=${AMENT_PREFIX_PATH:-$VIRTUAL_ENV}
. "$root/.venv-test/stand_ins/install/local_setup.bash"
. "$root/ros2_ws/install/local_setup.bash"
# The nodes then share the checkout's compiled loops with the tests.
export PYTHONPATH=$root:$PYTHONPATH
export ROS_PYTHON_CHECK_FIELDS=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 HF_HUB_OFFLINE=1
export FASTRTPS_DEFAULT_PROFILES_FILE=$root/launch/fastdds_large_images.xml
exec sh "$root/tests/ros/environment/isolated.sh" "$@"
