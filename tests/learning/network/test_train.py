import shutil
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
import torch

from scene_nodes.demo.drive import INTRINSICS, MOUNTING, drive
from scene_nodes.demo.renderer import render
from scene_nodes.demo.street import build_street
from scene_nodes.geometry.intrinsics import Intrinsics
from scene_nodes.learning import recipe
from scene_nodes.learning.labelled.cityscapes import LABEL_IDS
from scene_nodes.learning.labelled.example import Example
from scene_nodes.learning.network import loop
from scene_nodes.learning.network.batches import Batches
from scene_nodes.learning.network.distillation import with_teacher
from scene_nodes.learning.network.encoders import mobilenet_v4
from scene_nodes.learning.network.export import exported
from scene_nodes.learning.network.finishing import calibrating_gains
from scene_nodes.learning.network.model import Architecture, Segmenter
from scene_nodes.learning.network.seen_head import SeenHead
from scene_nodes.learning.network.seen_training import fit_seen
from scene_nodes.learning.network.targets import make_targets
from scene_nodes.learning.network.weights import SHIPPED_WEIGHTS, load_weights
from scene_nodes.network.backends import open_runner
from scene_nodes.network.contract import SPOILT
from scene_nodes.settings import Settings
from tests.builders import cli, read_records, shot_of, write_kitti_folder

pytestmark = pytest.mark.usefixtures("quick_training")
QUICK = ("--steps", 2, "--batch", 2)


@pytest.fixture
def cityscapes_set(tmp_path):
    seen = render(build_street(), INTRINSICS, MOUNTING)
    files = {
        "leftImg8bit": ("leftImg8bit", seen.image),
        "gtFine": ("gtFine_labelIds", np.uint8(LABEL_IDS)[seen.classes]),
    }
    for part, (ending, pixels) in files.items():
        (folder := tmp_path / "set" / part / "train" / "town").mkdir(parents=True)
        cv2.imwrite(str(folder / f"town_0_{ending}.png"), pixels)
    return tmp_path / "set"


@pytest.fixture(scope="module")
def tuned_on_kitti(kitti_set, tmp_path_factory):
    out = tmp_path_factory.mktemp("tuned")
    assert cli("train", kitti_set, "--out", out, *QUICK) == 0
    return out


@pytest.fixture
def tuned_on_cityscapes(cityscapes_set, tmp_path):
    assert cli("train", cityscapes_set, "--out", tmp_path / "out", *QUICK) == 0
    return tmp_path / "out"


@pytest.mark.parametrize("run", ["tuned_on_kitti", "tuned_on_cityscapes"])
def test_fine_tuning_gives_a_model_that_run_takes(run, request, kitti_set, tmp_path):
    out = request.getfixturevalue(run)
    assert not torch.equal(
        *(load_weights(path).decoder.cues.weight for path in (SHIPPED_WEIGHTS, out / "model.safetensors"))
    )
    assert cli("run", kitti_set, "--end", 0.3, "--model", out / "model.onnx", "--jsonl", tmp_path / "out.jsonl") == 0
    assert all(each["obstacles"] for each in read_records(tmp_path / "out.jsonl"))


def samples_of(path):
    return recipe.gather_samples([path], [], None)


def trainee(start="shipped"):
    return recipe.starting_trainee(start, Architecture(), 0, with_strong=False)


def test_the_starting_model_fills_in_what_a_set_lacks_and_nothing_else(cityscapes_set, kitti_set, demo):
    teacher = load_weights(SHIPPED_WEIGHTS).eval()

    def before_and_after(path):
        sample = samples_of(path)[0].load()
        targets = make_targets(replace(sample, image=sample.image[:448], codes=sample.codes[:448]))
        batch = {name: torch.from_numpy(each)[None] for name, each in targets._asdict().items()}
        return batch, with_teacher(batch, teacher(batch["image"].permute(0, 3, 1, 2).float()))

    painted, filled = before_and_after(cityscapes_set)
    assert not painted["object_weight"].any()
    car = min((each for each in demo[0][1] if each.actor.class_name == "car"), key=lambda each: each.depth)
    cell = 0, *(car.box.reshape(2, 2).mean(0)[::-1] // 8).astype(int)
    assert filled["centredness"][cell][0] > 0.4 and filled["distance_weight"][cell] > 0
    assert filled["log_real_size"][cell].exp() * INTRINSICS.fy == pytest.approx(car.depth, rel=0.15)

    boxed, filled = before_and_after(kitti_set)
    labelled = boxed["distance_weight"] > 0
    assert labelled.any()
    for name in ("edges", "kinds", "log_real_size", "centredness"):
        assert torch.equal(filled[name][labelled], boxed[name][labelled])


def test_a_pack_trains_like_its_folder(cityscapes_set, kitti_set, tmp_path):
    assert cli("train", kitti_set, cityscapes_set, "--out", tmp_path, "--pack") == 0
    packed = [each.load() for each in samples_of(tmp_path / "pack.zip")]
    plain = [each.load() for path in (kitti_set, cityscapes_set) for each in samples_of(path)]
    assert [(each.objects[0].box, each.focal_px) for each in packed[:-1]] == [
        (each.objects[0].box, each.focal_px) for each in plain[:-1]
    ]
    assert cv2.PSNR(packed[0].image, plain[0].image) > 30
    assert np.array_equal(packed[-1].codes[::2, ::2], plain[-1].codes[::2, ::2])


def test_no_image_is_read_until_it_is_drawn(kitti_set, monkeypatch):
    read = []
    monkeypatch.setattr(
        Example, "read_image", lambda example: read.append(example) or np.zeros((480, 1152, 3), np.uint8)
    )
    batches = Batches(samples_of(kitti_set), 2, 0)
    assert not read
    assert len(batches[0]["image"]) == len(read) == 2


def test_unlabelled_pictures_wait_for_a_step_with_a_teacher(kitti_set):
    labelled, other = (replace(each, weight=1) for each in samples_of(kitti_set)[:2])
    batches = Batches([labelled, replace(other, unlabelled=True)], 2, 0, teach_every=3)
    assert [batches.chances(step)[1] for step in range(4)] == [0.75, 0, 0, 0.75]


def test_the_teacher_runs_in_the_taught_steps_alone(kitti_set, tmp_path):
    (taught := trainee()).teacher.register_forward_hook(lambda *_: calls.append(1))
    calls, batches = [], Batches(samples_of(kitti_set)[:2], 2, 0, teach_every=2)
    loop.fit(taught, batches, loop.Schedule(3, 2), tmp_path / "checkpoint.pt")
    assert len(calls) == 2


def test_seen_learns_covers_alone_and_leaves_the_other_heads_as_they_were(kitti_set):
    model, batches = load_weights(SHIPPED_WEIGHTS), Batches(samples_of(kitti_set), 4, 0)
    model.seen = SeenHead(mobilenet_v4(False))
    before = {name: each.clone() for name, each in model.state_dict().items()}
    fit_seen(model, batches, 2)
    changed = {name.partition(".")[0] for name, each in model.state_dict().items() if not each.equal(before[name])}
    assert changed == {"seen"} and model.seen.states.weight.any()
    assert (batches.covered(0, 1)[0]["seen"] == SPOILT).flatten(1).any(1).all()


def test_a_resumed_run_ends_where_an_unbroken_one_does(kitti_set, tmp_path, monkeypatch):
    def interrupt(_, step):
        if step == 3:
            raise KeyboardInterrupt
        return 1e-3

    monkeypatch.setattr(loop, "CHECKPOINT_STEPS", 2)
    batches, schedule = Batches(samples_of(kitti_set)[:2], 2, 0), loop.Schedule(4, 2)
    monkeypatch.setattr(loop.Schedule, "rate_at", interrupt)
    with pytest.raises(KeyboardInterrupt):
        loop.fit(trainee(), batches, schedule, tmp_path / "broken.pt")
    monkeypatch.setattr(loop.Schedule, "rate_at", lambda *_: 1e-3)
    resumed = loop.fit(again := trainee(), batches, schedule, tmp_path / "broken.pt")
    unbroken = loop.fit(trainee(), batches, schedule, tmp_path / "whole.pt")
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict())
    torch.testing.assert_close(again.teacher.state_dict(), trainee().teacher.state_dict())


def test_another_runs_checkpoint_is_not_overwritten(kitti_set, tuned_on_kitti, tmp_path, capsys):
    shutil.copy(tuned_on_kitti / "checkpoint.pt", tmp_path)
    assert cli("train", kitti_set, "--out", tmp_path, *QUICK, "--seed", 1) == 2
    assert "seed was 0" in capsys.readouterr().err


def test_neither_the_starting_weights_nor_a_damaged_checkpoint_is_overwritten(kitti_set, tmp_path, capsys):
    (start := tmp_path / "model.safetensors").write_bytes(SHIPPED_WEIGHTS.read_bytes())
    assert cli("train", kitti_set, "--out", tmp_path, "--start", start, "--steps", 1) == 2
    assert "would be overwritten" in capsys.readouterr().err
    (tmp_path / "checkpoint.pt").write_bytes(b"")
    assert cli("train", kitti_set, "--out", tmp_path, *QUICK) == 2
    assert "is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("design", [("--encoder", "drn_d_22"), ("--branches", 1), ("--separate-weights",)])
def test_every_design_trains_and_exports(design, frames, tmp_path):
    small = write_kitti_folder(
        tmp_path / "set", *zip(*drive(Intrinsics.from_hfov(448, 192, 78), frames=2), strict=True)
    )
    assert cli("train", small, "--out", tmp_path, "--start", "random", "--steps", 1, "--batch", 2, *design) == 0
    (maps,) = open_runner(Settings(model=str(tmp_path / "model.onnx"))).run([shot_of(frames[0], 448 * 192)])
    assert (maps.classes.shape, maps.real_size.shape) == ((48, 112), (2, 24, 56))


def test_the_branches_share_their_weights_unless_told_not_to():
    for shared in (True, False):
        model = Segmenter(Architecture(shared_weights=shared)).backbone
        assert {a is b for a, b in zip(model.fine.parameters(), model.coarse.parameters(), strict=True)} == {shared}


def test_the_shipped_weights_are_those_of_the_shipped_model(frames, tmp_path):
    onnx.save(exported(load_weights(SHIPPED_WEIGHTS)), tmp_path / "again.onnx")
    runners = open_runner(Settings(model=str(tmp_path / "again.onnx"))), open_runner(Settings(cpu_precision="fp32"))
    (again,), (shipped,) = (each.run([shot_of(frames[0])]) for each in runners)
    np.testing.assert_allclose(again.real_size, shipped.real_size, rtol=2e-3)


def test_a_wrong_layout_and_an_empty_split_are_refused_before_training(cityscapes_set, tmp_path, capsys):
    assert cli("train", cityscapes_set / "gtFine", "--out", tmp_path / "out") == 2
    assert "holds no labelled set" in capsys.readouterr().err
    next(cityscapes_set.rglob("*labelIds.png")).unlink()
    assert cli("train", cityscapes_set, "--out", tmp_path / "out") == 2
    assert "has no labels" in capsys.readouterr().err
    next(cityscapes_set.rglob("*.png")).unlink()
    assert cli("train", cityscapes_set, "--out", tmp_path / "out") == 2
    assert "train split" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_calibrating_undoes_a_bias_and_an_overconfidence():
    random = np.random.default_rng(0)
    truths = random.uniform(5, 40, 20_000)
    depths = 1.1 * truths * np.exp(random.normal(0, 0.04, len(truths)))
    assert calibrating_gains(truths, depths, 0.02 * depths) == pytest.approx((1 / 1.1, 2), rel=0.02)


def test_a_run_that_diverges_says_so_and_saves_nothing(kitti_set, tmp_path, capsys):
    assert cli("train", kitti_set, "--out", tmp_path, "--steps", 3, "--batch", 2, "--rate", 1e30) == 2
    assert "diverged" in capsys.readouterr().err and not list(tmp_path.iterdir())
