from dataclasses import replace

import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not sourced: run `make test`")

from tests.builders import cli
from tests.recognition.painting import marker, paste, write_folders
from tests.ros.graph import Camera, stamped


def test_a_users_thing_is_published_with_its_name_and_box(graph, frames, tmp_path):
    things, frame = tmp_path / "things.safetensors", replace(frames[0], image=frames[0].image.copy())
    assert cli("recognise", "train", write_folders(tmp_path / "things", dock=[marker(1)]), "--out", things) == 0
    paste(frame.image, marker(1), 200, 120)
    heard = graph.listen("perception/signals", "vision_msgs/Detection2DArray")
    graph.start("perception", recognise=things, pixel_budget=200_000, timeout=20)
    Camera(graph).connect(frame).result_of(frame)
    message = graph.until(lambda: stamped(heard, frame), "signals", 20)
    (box,) = (each.bbox for each in message.detections if each.results[0].hypothesis.class_id == "custom/dock")
    assert (box.center.position.x, box.center.position.y, box.size_x) == pytest.approx((200, 120, 160), abs=5)
