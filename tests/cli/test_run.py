import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml

from scene_nodes.classes import CLASS_ID
from scene_nodes.drawing import birds_eye
from scene_nodes.replay.sources import open_source
from scene_nodes.settings import Settings
from tests.builders import cli, read_records, write_kitti_folder

COMMAND = [sys.executable, "-m", "scene_nodes"]


@pytest.fixture(scope="module")
def drive(tmp_path_factory, frames):
    return write_kitti_folder(tmp_path_factory.mktemp("drive"), frames[:6])


def video_length(path):
    capture = cv2.VideoCapture(str(path))
    return sum(1 for _ in iter(capture.grab, False))


def test_the_demo_writes_its_video_and_records(tmp_path):
    assert cli("demo", "--out", tmp_path) == 0
    records = read_records(tmp_path / "demo.jsonl")
    assert len(records) == video_length(tmp_path / "demo.mp4") == 80
    assert all(each["status"] == "ok" and each["obstacles"] for each in records)


def test_a_drive_gives_records_masks_and_a_video_that_runs_again(drive, tmp_path):
    outputs = ("--jsonl", tmp_path / "a.jsonl", "--masks", tmp_path / "masks", "--video", tmp_path / "a.mp4")
    assert cli("run", drive, *outputs) == 0
    last = read_records(tmp_path / "a.jsonl")[-1]
    assert (last["frame"], last["stamp"], last["width"], last["height"]) == ("000005", 1.5, 1152, 480)
    assert last["timing_ms"].keys() == {"network", "pedestrians", "obstacles", "total"}
    fixed = "class score box depth range range_sigma position size id velocity ttc sources"
    assert last["obstacles"][0].keys() >= set(fixed.split())
    assert last["free_space"].keys() == {"angle_min", "angle_increment", "ranges", "blocked", "near", "obstacle_ranges"}
    mask = cv2.imread(str(tmp_path / "masks" / "000005.png"), cv2.IMREAD_UNCHANGED)
    assert mask.shape == (480, 1152) and mask[450, 560] == CLASS_ID["road"]
    assert cli("run", tmp_path / "a.mp4", "--hfov-deg", 80, "--jsonl", tmp_path / "b.jsonl") == 0
    assert [each["stamp"] for each in read_records(tmp_path / "b.jsonl")] == pytest.approx(np.arange(6) / 10)


def test_standard_output_holds_only_records_and_stills_have_no_tracks(drive, capsys):
    assert cli("run", drive, "--stills", "--jsonl", "-") == 0
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len(records) == 6 and {each["id"] for record in records for each in record["obstacles"]} == {None}


def test_a_large_jpeg_is_reported_in_its_own_pixels(frames, tmp_path):
    large = cv2.resize(frames[0].image, None, fx=3, fy=3)
    for name in ("lossless.png", "reduced.jpg"):
        cv2.imwrite(str(tmp_path / name), large)
    outputs = ("--jsonl", tmp_path / "out.jsonl", "--masks", tmp_path / "masks", "--video", tmp_path / "out.mp4")
    assert cli("run", tmp_path, "--stills", "--focal-px", 3 * frames[0].intrinsics.fx, *outputs) == 0
    exact, reduced = read_records(tmp_path / "out.jsonl")
    assert (reduced["width"], reduced["height"]) == (3456, 1440)
    assert cv2.imread(str(tmp_path / "masks" / "reduced.png")).shape == large.shape
    assert reduced["obstacles"][0]["box"] == pytest.approx(exact["obstacles"][0]["box"], abs=6)
    assert reduced["obstacles"][0]["depth"] == pytest.approx(exact["obstacles"][0]["depth"], rel=0.03)


def test_a_broken_frame_costs_only_itself(drive, tmp_path):
    (shutil.copytree(drive, tmp_path / "drive") / "image_2" / "000002.png").write_bytes(b"broken")
    assert cli("run", tmp_path / "drive", "--jsonl", tmp_path / "out.jsonl") == 0
    assert [each["status"] for each in read_records(tmp_path / "out.jsonl")] == ["ok", "ok", "blind", "ok", "ok", "ok"]


def test_a_first_frame_with_no_calibration_costs_only_itself(drive, tmp_path):
    (shutil.copytree(drive, tmp_path / "drive") / "calib" / "000000.txt").write_text("P2:" + " nan" * 12)
    assert cli("run", tmp_path / "drive", "--jsonl", tmp_path / "out.jsonl") == 0
    assert [each["status"] for each in read_records(tmp_path / "out.jsonl")] == ["blind"] + 5 * ["ok"]


@pytest.mark.parametrize("stamp", ["1e999999", "nan", "soon"])
def test_a_time_that_is_not_in_seconds_is_refused(drive, tmp_path, stamp, capsys):
    (shutil.copytree(drive, tmp_path / "drive") / "timestamps.txt").write_text(f"{stamp}\n" * 6)
    assert cli("run", tmp_path / "drive") == 2
    assert f"line 1: '{stamp}' is not a time in seconds" in capsys.readouterr().err


def test_a_text_file_is_no_video(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("a line of notes\n" * 500)
    assert cli("run", tmp_path / "notes.txt", "--hfov-deg", 60) == 2
    assert "not a bag, an image or a video" in capsys.readouterr().err


def test_a_broken_frame_of_a_video_costs_only_itself(frames, tmp_path):
    video = cv2.VideoWriter(str(path := tmp_path / "dashcam.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (1152, 480))
    for frame in frames[:6]:
        video.write(frame.image)
    video.release()
    parts = path.read_bytes().split(start_of_image := b"\xff\xd8\xff")
    parts[3] = bytes(2000) + parts[3][2000:]
    path.write_bytes(start_of_image.join(parts))
    read = list(open_source(path).frames)
    assert [each.image is not None for each in read] == [True, True, False, True, True, True]
    assert (read[-1].name, read[-1].stamp) == (5, 0.5)


def test_masks_do_not_overwrite_the_images_that_links_lead_to(drive, tmp_path, capsys):
    (tmp_path / "000000.png").symlink_to(drive / "image_2" / "000000.png")
    assert cli("run", tmp_path, "--hfov-deg", 60, "--masks", drive / "image_2") == 2
    assert "overwrite the input" in capsys.readouterr().err


def test_a_focal_length_that_disagrees_with_the_inputs_is_used_with_a_warning(drive, caplog):
    assert cli("run", drive, "--focal-px", 500) == 0
    assert "given focal length of 500 px, though the input's own is 711" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["image_2"], "--calibration FILE, --focal-px F or --hfov-deg A"),
        (["nowhere"], "does not exist"),
        (["timestamps.txt", "--focal-px", 500], "timestamps.txt"),
        ([".", "--drivable", "road,lava"], "unknown class 'lava'"),
        ([".", "--video", "out.gif"], "must end in"),
        ([".", "--masks", "image_2"], "overwrite the input"),
        ([".", "--annotated", "image_2"], "overwrite the input"),
        ([".", "--start", 9, "--jsonl", "out.jsonl"], "after the last frame, at 0.5 s"),
        ([".", "--start", 2, "--end", 1], "before the end"),
        ([".", "--show", "--jsonl", "out.jsonl"], "--show needs"),
        ([".", "--jsonl", "timestamps.txt"], "part of the input"),
        ([".", "--bag", "calib"], "never written over"),
        ([".", "--bag", "timestamps.txt/bag"], "Not a directory"),
        ([".", "--bag", "out", "--jsonl", "out/records.jsonl"], "two outputs"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(drive, arguments, cause, capsys, monkeypatch):
    monkeypatch.chdir(drive)
    monkeypatch.delenv("DISPLAY", raising=False)
    before = {path: path.stat().st_mtime_ns for path in drive.rglob("*")}
    assert cli("run", *arguments) == 2
    assert cause in capsys.readouterr().err
    assert {path: path.stat().st_mtime_ns for path in drive.rglob("*")} == before


def test_a_full_disk_is_a_refusal(drive, capsys):
    assert cli("run", drive, "--jsonl", "/dev/full") == 2
    assert "No space left" in capsys.readouterr().err


def test_onnx_runtime_keeps_no_device_id_and_queues_no_telemetry(drive, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([*COMMAND, "run", drive, "--backend", "onnxruntime"], env=environment, check=True)
    assert list(tmp_path.rglob("*onnxruntime*")) == []


def test_a_disk_that_fills_leaves_a_video_that_opens(frames, tmp_path, monkeypatch, capsys):
    drive, room = write_kitti_folder(tmp_path / "drive", frames[:12]), iter([10**9] * 7)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=next(room, 1000)))
    assert cli("run", drive, "--video", tmp_path / "out.mp4") == 2
    assert "nearly full" in capsys.readouterr().err and video_length(tmp_path / "out.mp4") == 7


def test_records_cut_off_by_the_file_system_end_on_a_whole_line(drive, tmp_path):
    # The limit comes after the compiled loops have been stored and found, or they would all be compiled again.
    assert cli("run", drive, "--end", 0.1, "--jsonl", tmp_path / "first.jsonl") == 0
    script = "import resource, runpy, scene_nodes.pipeline; resource.setrlimit(resource.RLIMIT_FSIZE, (12288,) * 2)"
    limited = [sys.executable, "-c", f"{script}; runpy.run_module('scene_nodes', run_name='__main__')"]
    process = subprocess.run([*limited, "run", drive, "--jsonl", tmp_path / "out.jsonl"], capture_output=True)
    assert process.returncode == 2
    assert 0 < len(read_records(tmp_path / "out.jsonl")) < 6


def test_a_start_and_an_end_choose_frames_by_their_times_and_each_gets_a_picture(drive, tmp_path, capsys):
    assert cli("run", drive, "--start", 0.2, "--end", 0.5, "--annotated", tmp_path / "stills") == 0
    assert sorted(path.name for path in (tmp_path / "stills").iterdir()) == ["000002.jpg", "000003.jpg", "000004.jpg"]
    picture = cv2.imread(str(tmp_path / "stills" / "000002.jpg"))
    assert picture.shape == (480, 1152 + birds_eye.WIDTH, 3)
    assert np.median(cv2.absdiff(picture[:, :1152], cv2.imread(str(drive / "image_2" / "000002.png")))[30:200]) < 3
    assert [frame.name for frame in open_source(drive / "image_2", start=0.4).frames] == ["000004", "000005"]


def test_annotated_pictures_do_not_overwrite_a_photograph(frames, tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "photo.jpg"), frames[0].image)
    assert cli("run", tmp_path / "photo.jpg", "--hfov-deg", 60, "--annotated", tmp_path) == 2
    assert "overwrite the input" in capsys.readouterr().err


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_shows_only_on_a_terminal(drive, capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    assert cli("run", drive, "--end", 0.1) == 0
    assert ("frame/s" in capsys.readouterr().err) == is_terminal


def test_a_sqlite3_bag_has_what_humble_reads(drive, tmp_path):
    assert cli("run", drive, "--bag", tmp_path / "bag", "--bag-storage", "sqlite3", "--camera-height", 1.5) == 0
    metadata = yaml.safe_load((tmp_path / "bag" / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (metadata["storage_identifier"], metadata["compression_format"]) == ("sqlite3", "")
    topics = [each["topic_metadata"] for each in metadata["topics_with_message_count"]]
    assert all(isinstance(each["offered_qos_profiles"], str) for each in topics)
    with closing(sqlite3.connect(tmp_path / "bag" / metadata["relative_file_paths"][0])) as database:
        query = "SELECT COUNT(*) FROM messages JOIN topics ON topic_id = topics.id WHERE name = '/perception/obstacles'"
        assert database.execute(query).fetchone() == (6,)


@pytest.mark.parametrize("given", [["road", "sidewalk"], ("road", "sidewalk"), "road, sidewalk", "['road', sidewalk]"])
def test_drivable_takes_a_list_in_any_form(given):
    assert Settings(drivable=given).drivable_classes == ["road", "sidewalk"]


@pytest.fixture(scope="module")
def long_drive(tmp_path_factory, frames):
    return write_kitti_folder(tmp_path_factory.mktemp("long"), frames * 3)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, None], ids=["Ctrl-C", "kill", "a closed pipe"])
def test_what_was_written_opens_after_an_early_end(long_drive, tmp_path, ending):
    outputs = ("--jsonl", "-", "--video", tmp_path / "out.mp4", "--bag", tmp_path / "bag")
    command = [*COMMAND, "run", long_drive, *outputs]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it, and so would its children.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert [json.loads(process.stdout.readline())["frame"] for _ in range(3)][-1] == "000002"
        if ending:
            process.send_signal(ending)
            process.stdout.read()
        process.stdout.close()
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == (130 if ending else 0)
    assert 3 <= video_length(tmp_path / "out.mp4") < 75
    assert sum(each.image is not None for each in open_source(tmp_path / "bag", "/perception/annotated").frames) >= 3


@pytest.mark.parametrize("options", [["--cascade", "none"], ["--cascade", "image"], ["--erase-people"]])
def test_people_needs_no_calibration(drive, tmp_path, options):
    assert cli("people", drive / "image_2", "--jsonl", tmp_path / "out.jsonl", *options) == 0
    records = read_records(tmp_path / "out.jsonl")
    assert len(records) == 6 and all(
        each["status"] == "ok" and each["timing_ms"]["pedestrians"] > 0 for each in records
    )
