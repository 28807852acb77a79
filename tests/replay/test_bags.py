import gc
import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import zstandard
from rosbags import rosbag1
from rosbags.rosbag2 import CompressionMode, StoragePlugin
from rosbags.typesys import Stores, get_typestore

from scene_nodes.errors import Refusal
from scene_nodes.replay import compression as limits
from scene_nodes.replay.sources import open_source
from tests.builders import DATA, cli, needs_data, read_records
from tests.replay.bags import camera_messages, write_bag, write_drive

STORAGES = [StoragePlugin.MCAP, StoragePlugin.SQLITE3]


def assert_holds(path, frames):
    read = list(open_source(path).frames)
    assert [(each.stamp_ns, each.intrinsics.fx, each.motion) for each in read] == [
        (each.stamp_ns, each.intrinsics.fx, each.motion) for each in frames
    ]
    assert np.array_equal(read[-1].image, frames[-1].image) and read[0].mounting.height == frames[0].mounting.height


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("compression", [None, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_bag_gives_its_frames_with_or_without_its_metadata(tmp_path, frames, storage, compression):
    bag = write_drive(tmp_path / "bag", frames[:3], storage=storage, compression=compression)
    assert_holds(bag, frames[:3])
    assert_holds(bag / "metadata.yaml", frames[:3])
    (bag / "metadata.yaml").unlink()
    assert_holds(bag, frames[:3])


def test_a_split_bag_is_read_in_order(tmp_path, frames):
    (tmp_path / "split").mkdir()
    for number, part in ((2, frames[:2]), (10, frames[2:4])):
        (file,) = write_drive(tmp_path / str(number), part).glob("*.mcap")
        file.rename(tmp_path / "split" / f"drive_{number}.mcap")
    assert_holds(tmp_path / "split", frames[:4])


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("left", [b"", bytes(4096)], ids=["empty", "zeros"])
def test_a_power_loss_just_after_a_split_costs_only_the_last_file(tmp_path, frames, storage, left, caplog):
    (file,) = write_drive(tmp_path / "bag", frames[:3], storage=storage).glob("bag*")
    file.with_stem(f"{file.stem}_1").write_bytes(left)
    assert_holds(tmp_path / "bag", frames[:3])
    assert "cut short" in caplog.text


@pytest.mark.parametrize("unfinished", [None, 0, 1], ids=["neither", "packed", "unpacked"])
def test_a_file_that_is_there_packed_and_unpacked_counts_once(tmp_path, frames, unfinished):
    (plain,) = write_drive(tmp_path / "bag", frames[:4]).glob("*.mcap")
    (packed := plain.with_suffix(".mcap.zstd")).write_bytes(zstandard.compress(plain.read_bytes()))
    if unfinished is not None:
        file = (packed, plain)[unfinished]
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert_holds(tmp_path / "bag", frames[:4])


@pytest.mark.parametrize("room", [10**9, 0])
def test_packed_files_are_unpacked_once_where_there_is_room_and_leave_nothing(tmp_path, frames, monkeypatch, room):
    for number in range(2):
        (plain,) = write_drive(tmp_path / f"part{number}", frames[2 * number : 2 * number + 2]).glob("*.mcap")
        (tmp_path / f"bag_{number}.mcap.zstd").write_bytes(zstandard.compress(plain.read_bytes()))
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    monkeypatch.setattr("scene_nodes.replay.compression.MOST_KEPT_BYTES", room)
    monkeypatch.setattr(zstandard, "open", opened := mock.Mock(wraps=zstandard.open))
    assert_holds(tmp_path, frames[:4])
    assert [call.args[0].name[4] for call in opened.call_args_list] == list("01" if room else "011")
    gc.collect()
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("storage", STORAGES)
def test_a_recording_cut_by_a_power_loss_gives_what_it_holds(tmp_path, frames, storage, caplog):
    (bag := write_drive(tmp_path / "bag", frames[:10], storage=storage)).joinpath("metadata.yaml").unlink()
    (file,) = bag.iterdir()
    file.write_bytes(cut := file.read_bytes()[: file.stat().st_size * 55 // 100])
    assert_holds(bag, frames[:5])
    assert "cut short" in caplog.text and file.read_bytes() == cut


def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path, frames, caplog):
    (file,) = write_drive(tmp_path / "bag", frames[:8], compression=CompressionMode.STORAGE).glob("*.mcap")
    with file.open("r+b") as damaged:
        damaged.seek(file.stat().st_size * 45 // 100)
        damaged.write(bytes(8192))
    stamps = [each.stamp_ns for each in open_source(file).frames]
    assert len(stamps) == 7 and stamps[-1] == frames[7].stamp_ns and "damaged" in caplog.text


@pytest.mark.parametrize("compression", [CompressionMode.FILE, CompressionMode.MESSAGE, CompressionMode.STORAGE])
def test_what_unpacks_past_the_limit_is_refused(tmp_path, frames, compression, monkeypatch, capsys, caplog):
    monkeypatch.setattr(limits, "LARGEST_RECORD_BYTES", 100_000)
    bag = write_drive(tmp_path / "bag", [replace(frames[0], image=frames[0].image * 0)] * 20, compression=compression)
    monkeypatch.setattr(limits, "LARGEST_EXPANSION", 10)
    assert cli("run", bag) == 2
    assert "unpacks to over the limit" in capsys.readouterr().err + caplog.text


def test_messages_left_in_sqlites_log_are_read(tmp_path, frames):
    (file,) = write_drive(tmp_path / "bag", frames[:2], storage=StoragePlugin.SQLITE3).glob("*.db3")
    with closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute(
            "INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, timestamp, data FROM messages"
        )
        shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    assert len(list(open_source(tmp_path / "killed").frames)) == 4


def write_ros1_bag(path, compression, times=range(6)):
    """Its images, which fill a chunk each."""
    store, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(path)
    header = store.types["std_msgs/msg/Header"](0, store.types["builtin_interfaces/msg/Time"](1, 0), "camera")
    images = np.random.default_rng(0).integers(0, 16, (6, 1100, 1000), np.uint8)
    if compression:
        writer.set_compression(compression)
    with writer:
        connection = writer.add_connection("/image", "sensor_msgs/msg/Image", typestore=store)
        for time, image in zip(times, images, strict=True):
            message = store.types[connection.msgtype](header, 1100, 1000, "mono8", 0, 1000, image.ravel())
            writer.write(connection, time, store.serialize_ros1(message, connection.msgtype))
    return images


@pytest.mark.parametrize("compression", [None, rosbag1.Writer.CompressionFormat.LZ4])
def test_a_ros1_bag_that_a_converter_wrote_out_of_order_is_read_by_time(tmp_path, compression):
    images = write_ros1_bag(tmp_path / "drive.bag", compression, times := [5, 3 * 10**9, 1, 10**9, 4, 2])
    read = [frame.image[..., 0] for frame in open_source(tmp_path / "drive.bag").frames]
    np.testing.assert_array_equal(read, images[np.argsort(times)])


@pytest.mark.parametrize("compression", [None, *rosbag1.Writer.CompressionFormat])
def test_a_ros1_bag_unpacks_within_limits_and_needs_no_index(tmp_path, compression, caplog, monkeypatch):
    images = write_ros1_bag(path := tmp_path / "drive.bag.active", compression)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "LARGEST_RECORD_BYTES", 100_000)
        assert len(list(open_source(path).frames)) == (0 if compression else 6)
        assert ("unpacks to over the limit" in caplog.text) == bool(compression)
    caplog.clear()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    np.testing.assert_array_equal([frame.image[..., 0] for frame in open_source(path).frames], images[:3])
    assert "cut short" in caplog.text


@pytest.mark.parametrize("storage", STORAGES)
def test_a_bag_streams(tmp_path, frames, storage):
    bag = write_drive(
        tmp_path / "bag", [replace(frames[0], stamp_ns=10**9 + n * 10**8) for n in range(40)], storage=storage
    )
    source = open_source(bag)
    next(source.frames)
    tracemalloc.start()
    count = sum(1 for _ in source.frames)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 39 and peak < 12 * frames[0].image.nbytes


def test_several_cameras_are_listed_and_one_can_be_chosen(tmp_path, frames):
    bag = write_bag(tmp_path / "bag", [*camera_messages(frames[:1]), *camera_messages(frames[1:3], "/rear")])
    with pytest.raises(Refusal, match="/front/image_raw, /rear/image_raw"):
        open_source(bag)
    assert len(list(open_source(bag, "/rear/image_raw").frames)) == 2


@needs_data
@pytest.mark.parametrize(
    ("name", "topic", "count", "size"),
    [
        ("spot_raw.bag", "/spot/camera/hand_color/image", 1, (640, 480)),
        ("spot_compressed.bag", "/spot/camera/hand_mono/image/compressed", 1, (224, 171)),
        ("raspicam_aruco.bag", "/raspicam_node/image/compressed", 1, (1280, 960)),
        ("davis_mono.bag", "/dvs/image_raw", 4, (346, 260)),
        ("davis_mono_ros1_profile.mcap", "/dvs1/image_raw", 3, (346, 260)),
        ("early_ros2_bgr8_jpeg.db3", "/image", 1, (640, 480)),
        ("two_by_two", "/image", 3, (2, 2)),
    ],
)
def test_real_bags(tmp_path, name, topic, count, size):
    assert cli("run", DATA / "bags" / name, "--topic", topic, "--hfov-deg", 60, "--jsonl", tmp_path / "out.jsonl") == 0
    assert [(each["width"], each["height"]) for each in read_records(tmp_path / "out.jsonl")] == [size] * count


@needs_data
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["talker_no_camera"], "/rosout"), (["spot_raw.bag", "--topic", "/spot/depth/frontleft/image"], "depth image")],
)
def test_real_bags_with_no_picture_are_refused(arguments, cause, capsys):
    assert cli("run", DATA / "bags" / arguments[0], *arguments[1:]) == 2
    assert cause in capsys.readouterr().err
