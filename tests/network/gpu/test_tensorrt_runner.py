import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from scene_nodes.errors import Refusal
from scene_nodes.network.backends import open_runner
from scene_nodes.network.gpu import engine_cache
from scene_nodes.network.gpu.engine_cache import cache_folder
from scene_nodes.network.runner import NetworkFailure
from scene_nodes.pipeline import Pipeline
from scene_nodes.settings import Settings
from tests.builders import LENSES, ROOT, cli, shot_of, through_lens
from tests.network.agreement import assert_same_maps


@pytest.fixture
def gpu(install):
    cuda, trt = install()
    runner = open_runner(Settings())
    yield SimpleNamespace(cuda=cuda, trt=trt, runner=runner)
    runner.close()


def builds_needed(install, shot, settings=None, **gpu):
    cuda, _ = install(**gpu)
    runner = open_runner(settings or Settings())
    runner.run([shot])
    runner.close()
    return cuda.calls.count("build")


def test_auto_takes_the_gpu_and_gives_the_cpus_maps(caplog, install, runner, shots):
    caplog.set_level("INFO")
    install("11.4.1")
    on_gpu = open_runner(Settings())
    first, second = (on_gpu.run([shot]) for shot in shots)
    on_gpu.close()
    assert "backend: tensorrt 11.4.1 in fp16" in caplog.text
    assert_same_maps(first, runner.run([shots[0]]))
    assert_same_maps(second, runner.run([shots[1]]))


def test_a_frame_allocates_nothing_and_replays_as_graphs_while_the_cpu_works(gpu, runner, shots):
    gpu.runner.run(shots[:1])
    gpu.cuda.calls.clear()
    gpu.runner.run(shots[:1])
    recorded = ["begin capture", "upload", "execute", "end capture", "launch", "copy"]
    assert gpu.cuda.calls == [*recorded, "begin capture", "execute", "download", "end capture", "launch", "synchronize"]
    gpu.cuda.calls.clear()
    (ticket,) = gpu.runner.submit(shots[1:])
    assert gpu.cuda.calls == ["launch", "copy", "launch"]
    assert_same_maps([gpu.runner.collect(ticket)], runner.run(shots[1:]))
    assert gpu.cuda.calls[3:] == ["synchronize"]


def test_a_ticket_gives_its_own_frames_maps_whatever_was_submitted_since(gpu, runner, shots):
    (first,), _, (last,) = (gpu.runner.submit([each]) for each in (shots[0], shots[1], shots[1]))
    assert_same_maps([gpu.runner.collect(each) for each in (last, first)], runner.run(shots[::-1]))


@pytest.mark.parametrize("fault", ["no cuda-bindings", "end capture"])
def test_it_runs_without_graphs(gpu, runner, shots, fault, monkeypatch, caplog):
    if fault == "no cuda-bindings":
        monkeypatch.setitem(sys.modules, "cuda.bindings.driver", None)
    gpu.cuda.graphs.refusing.add(fault)
    for shot in shots * 2:
        assert_same_maps(gpu.runner.run([shot]), runner.run([shot]))
    assert "no CUDA graph" in caplog.text


def test_a_graph_that_fails_to_launch_gives_nothing_stale(gpu, shots):
    for shot in shots:
        gpu.runner.run([shot])
    gpu.cuda.graphs.refusing.add("launch")
    with pytest.raises(NetworkFailure, match="graph"):
        gpu.runner.run(shots[:1])


def test_a_new_calibration_needs_no_new_engine(gpu, runner, frames):
    seen = through_lens(frames[0], lens := LENSES["plumb_bob"])
    for shot in (shot_of(seen), shot_of(replace(seen, intrinsics=replace(lens, cx=lens.cx + 9)))):
        assert_same_maps(gpu.runner.run([shot]), runner.run([shot]))
    assert gpu.cuda.calls.count("build") == 2


def test_cameras_share_a_batch_and_each_gets_its_own_scene(install, runner, frames):
    cuda, _ = install()
    settings, on_gpu = Settings(pixel_budget=150_000), open_runner(Settings(), cameras=4)
    pipelines = [Pipeline(settings, on_gpu, stills=True) for _ in range(4)]
    inputs = [frames[0], through_lens(frames[9], LENSES["equidistant"]), replace(frames[1], image=None), frames[20]]
    list(Pipeline.together(list(zip(pipelines, inputs, strict=True))))
    cuda.calls.clear()
    for chosen in ([0, 1, 2, 3], [3], [0, 3]):
        scenes = list(Pipeline.together([(pipelines[n], inputs[n]) for n in chosen]))
        assert [scene.status == "blind" for scene in scenes] == [n == 2 for n in chosen]
        alone = [Pipeline(settings, runner, stills=True)(inputs[n]).maps for n in chosen if n != 2]
        assert_same_maps([scene.maps for scene in scenes if scene.maps], alone)
    assert cuda.calls.count("synchronize") == 3
    on_gpu.close()


def test_an_int8_profile_needs_a_calibrated_model(install):
    install()
    with pytest.raises(Refusal, match="engine int8"):
        open_runner(Settings(engine_profile=str(ROOT / "engines" / "int8.yaml")))


def test_any_thread_may_run_it_and_closing_releases_everything(gpu, runner, shots):
    with ThreadPoolExecutor(4) as pool:
        for found, shot in zip(pool.map(lambda shot: gpu.runner.run([shot]), shots * 3), shots * 3, strict=True):
            assert_same_maps(found, runner.run([shot]))
    assert gpu.cuda.retained == 1
    gpu.runner.close()
    assert (gpu.cuda.retained, len(gpu.cuda.memory), gpu.cuda.graphs.alive) == (0, 0, 0)


@pytest.mark.parametrize("call", ["upload", "execute", "copy", "download", "synchronize"])
def test_a_passing_cuda_error_costs_one_frame_and_gives_nothing_stale(gpu, runner, shots, call):
    gpu.runner.run([shots[0]])
    gpu.cuda.failing.add(call)
    with pytest.raises(NetworkFailure, match=call):
        gpu.runner.run([shots[1]])
    assert not gpu.runner.lasting_fault
    assert_same_maps(gpu.runner.run([shots[1]]), runner.run([shots[1]]))
    assert gpu.cuda.calls.count("build") == 2


@pytest.mark.parametrize("call", ["execute", "synchronize"])
def test_after_a_sticky_error_the_library_says_so_and_stays_degraded(gpu, frames, call):
    pipeline = Pipeline(Settings(pixel_budget=150_000), gpu.runner)
    gpu.cuda.sticky, gpu.cuda.failing = True, {call}
    for scene in map(pipeline, frames[:3]):
        assert scene.status == "degraded" and "only a new process can use the GPU" in scene.reason
        assert "illegal memory access" in gpu.runner.lasting_fault


@pytest.mark.parametrize(
    ("call", "cause"),
    [("create_execution_context", "out of memory"), ("set_tensor_address", "buffer"), ("execute", "enqueue")],
)
def test_tensorrts_return_values_are_failures(gpu, runner, shots, call, cause):
    gpu.trt.refusing.add(call)
    with pytest.raises(NetworkFailure, match=cause):
        gpu.runner.run([shots[0]])
    assert_same_maps(gpu.runner.run([shots[0]]), runner.run([shots[0]]))


@pytest.mark.parametrize(("call", "cause"), [("parse", "unsupported operator"), ("build", "could not build")])
def test_a_failed_build_is_not_repeated_on_every_frame(gpu, shots, call, cause):
    gpu.trt.refusing.add(call)
    for _ in range(2):
        with pytest.raises(NetworkFailure, match=cause):
            gpu.runner.run([shots[0]])
    assert gpu.cuda.calls.count(call) == 1


def test_while_an_engine_builds_the_runner_says_so(gpu, shots, monkeypatch):
    seen, accepts = {}, gpu.trt.accepts
    monkeypatch.setattr(
        gpu.trt, "accepts", lambda call: seen.setdefault(call, gpu.runner.activity) is None or accepts(call)
    )
    gpu.runner.run(shots[:1])
    assert seen["build"].startswith("building a TensorRT engine") and seen["execute"] == ""


def test_the_pipeline_is_degraded_while_the_gpu_fails(gpu, frames):
    pipeline = Pipeline(Settings(pixel_budget=150_000), gpu.runner)
    assert pipeline(frames[0]).status == "ok"
    gpu.cuda.failing.add("synchronize")
    failed = pipeline(frames[1])
    assert (failed.status, failed.free_space) == ("degraded", None)
    assert all(each.sources == ("hog",) for each in failed.obstacles)
    assert pipeline(frames[2]).status == "ok"


def test_the_cache_is_keyed_by_all_that_an_engine_depends_on(install, shots, tmp_path):
    (fp32 := tmp_path / "fp32.yaml").write_text("precision: fp32")
    shot = shots[0]
    assert builds_needed(install, shot) == 2
    assert builds_needed(install, shot) == 0
    assert builds_needed(install, shot, version="10.16.2") == 2
    assert builds_needed(install, shot, gpu_name="Another") == 2
    assert builds_needed(install, shot, Settings(engine_profile=str(fp32))) == 2
    assert builds_needed(install, shot_of(shots[0].frame, 70_000)) == 2


@pytest.mark.parametrize("damage", [lambda _: b"", lambda plan: plan[:-99], lambda plan: b"foreign" + plan[7:]])
def test_a_damaged_engine_is_rebuilt(install, shots, damage):
    builds_needed(install, shots[0])
    (path,) = cache_folder().glob("network-*")
    path.write_bytes(damage(path.read_bytes()))
    assert [builds_needed(install, shots[0]) for _ in range(2)] == [1, 0]


def test_a_cache_that_cannot_be_written_does_not_stop_it(install, shots, caplog):
    cache_folder().write_text("a file where the folder should be")
    assert builds_needed(install, shots[0]) == 2
    assert "cannot cache the engine" in caplog.text


def test_nodes_that_start_at_once_never_read_half_an_engine():
    path, plans = engine_cache.engine_path("network", b"model"), [bytes([node]) * 2_000_000 for node in range(4)]

    def start(plan):
        engine_cache.store_plan(path, plan)
        return engine_cache.load_plan(path)

    with ThreadPoolExecutor(len(plans)) as nodes:
        assert all(loaded in plans for loaded in nodes.map(start, plans * 10))
    assert list(path.parent.iterdir()) == [path]


def test_engine_build_leaves_nothing_for_the_first_frame(install, frames):
    settings = Settings(engine_profile=str(ROOT / "engines" / "orin_nano.yaml"), pixel_budget=100_000)
    install()
    options = ("--engine-profile", settings.engine_profile, "--pixel-budget", settings.pixel_budget)
    assert cli("engine", "build", "--size", *frames[0].image.shape[1::-1], *options) == 0
    cuda, _ = install()
    runner = open_runner(settings)
    assert Pipeline(settings, runner)(frames[0]).status == "ok"
    runner.close()
    assert "build" not in cuda.calls


@pytest.mark.parametrize("encoding", ["jpeg", "yuyv", "nv12", "nv24", "bgra8", "mono16", "bayer_rggb16", "bayer_rggb8"])
def test_engine_build_takes_each_kind_of_encoding(install, encoding):
    install()
    assert cli("engine", "build", "--size", 320, 240, "--encoding", encoding, "--pixel-budget", 65_536) == 0
    assert len(list(cache_folder().glob("*.engine"))) == 2


@pytest.mark.parametrize(("machine", "cause"), [({"devices": 0}, "no GPU"), ({"version": "8.6.2"}, "older than 10")])
def test_with_no_usable_gpu_auto_says_why_and_tensorrt_refuses(install, caplog, machine, cause):
    caplog.set_level("INFO")
    install(**machine)
    assert open_runner(Settings()).name == "onnxruntime"
    assert cause in caplog.text
    with pytest.raises(Refusal, match=cause):
        open_runner(Settings(backend="tensorrt"))


def test_a_white_balanced_picture_reaches_the_gpu(gpu, runner, frames):
    tinted = replace(frames[0], image=(frames[0].image * (0.4, 0.7, 1)).astype("uint8"))
    settings = Settings(white_balance="true", pixel_budget=70_000)
    assert_same_maps(*([Pipeline(settings, each)(tinted).maps] for each in (gpu.runner, runner)))
