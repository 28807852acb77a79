"""Stand-ins for pycuda.driver and tensorrt that fail where the real ones would fail, or silently give stale data.

Work on a stream happens only when the stream is synchronised, and an engine is ONNX Runtime on the parsed model.
"""

import itertools
import json
import threading
import weakref
from functools import lru_cache
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime

PLAN_HEADER = b"stand-in plan"


class Cuda:
    """`failing` holds names of calls that fail once. With `sticky`, every call fails from then on."""

    class Error(Exception):
        pass

    def __init__(self, gpu_name="Stand-in GPU", devices=1):
        self.calls, self.failing, self.misuses = [], set(), []
        self.memory, self.streams = weakref.WeakValueDictionary(), weakref.WeakValueDictionary()
        self.retained, self._pinned, self._threads = 0, weakref.WeakValueDictionary(), threading.local()
        self._handles, self._poisoned = itertools.count(1 << 32, 1 << 32), False
        self.sticky = False
        self.Context = SimpleNamespace(pop=lambda: self.stack.pop(), synchronize=lambda: self.call("context sync"))
        self.Device = lambda _: SimpleNamespace(
            name=lambda: gpu_name, compute_capability=lambda: (8, 7), retain_primary_context=self._retain
        )
        self.Device.count = lambda: devices

    @property
    def stack(self):
        return self._threads.__dict__.setdefault("stack", [])

    def init(self):
        self.calls.append("init")

    def call(self, name):
        assert self.stack, f"{name} on a thread with no current context"
        self.calls.append(name)
        if self._poisoned or name in self.failing:
            self.failing.discard(name)
            self._poisoned = self.sticky
            raise self.Error(f"{name} failed: {'an illegal memory access' if self.sticky else 'out of memory'}")

    def Stream(self):
        self.call("Stream")
        stream = _Stream(self, next(self._handles))
        self.streams[stream.handle] = stream
        return stream

    def pagelocked_empty(self, shape, kind):
        self.call("pagelocked_empty")
        array = np.full(shape, 77, kind)
        self._pinned[id(array)] = array
        return array

    def mem_alloc(self, size):
        self.call("mem_alloc")
        allocation = _Allocation(self, next(self._handles), size)
        self.memory[int(allocation)] = allocation
        return allocation

    def bytes_at(self, address, size):
        start = max(each for each in self.memory if each <= int(address))
        found = self.memory[start].data[int(address) - start :][:size]
        assert len(found) == size, "past the end of an allocation"
        return found

    def memcpy_htod_async(self, device, host, stream):
        self._copy("upload", stream, self.bytes_at(device, host.nbytes), self._pinned_bytes(host))

    def memcpy_dtoh_async(self, host, device, stream):
        self._copy("download", stream, self._pinned_bytes(host), self.bytes_at(device, host.nbytes))

    def memcpy_dtod_async(self, target, source, size, stream):
        self._copy("copy", stream, self.bytes_at(target, size), self.bytes_at(source, size))

    def _pinned_bytes(self, host):
        assert id(host) in self._pinned, "an asynchronous copy needs pinned memory"
        return host.view(np.uint8).ravel()

    def _copy(self, name, stream, target, source):
        self.call(name)
        stream.queue.append(lambda: np.copyto(target, source))

    def _retain(self):
        self.retained += 1

        def detach():
            self.retained -= 1

        return SimpleNamespace(push=lambda: self.stack.append("primary"), detach=detach)


class _Allocation:
    def __init__(self, cuda, address, size):
        self._cuda, self._address, self.data = cuda, address, np.full(size, 99, np.uint8)

    def __int__(self):
        return self._address

    def __del__(self):
        if not self._cuda.stack:
            self._cuda.misuses.append("device memory was freed with no current context")


class _Stream:
    def __init__(self, cuda, handle):
        self._cuda, self.handle, self.queue = cuda, handle, []
        self.set_aside = None  # the queue from before a capture

    def synchronize(self):
        assert self.set_aside is None, "a stream cannot be synchronised while it is captured"
        queued, self.queue = self.queue, []
        self._cuda.call("synchronize")
        for work in queued:
            work()


class Graphs:
    """cuda.bindings.driver. Captured work is recorded, and not run."""

    CUstreamCaptureMode = SimpleNamespace(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL=1)

    def __init__(self, cuda):
        self._cuda, self.refusing, self.alive = cuda, set(), 0

    def _status(self, name):
        assert self._cuda.stack
        self._cuda.calls.append(name)
        refused = name in self.refusing
        self.refusing.discard(name)
        return 900 * refused

    def cuStreamBeginCapture(self, handle, mode):
        stream = self._cuda.streams[handle]
        stream.set_aside, stream.queue = stream.queue, []
        return (self._status("begin capture"),)

    def cuStreamEndCapture(self, handle):
        stream = self._cuda.streams[handle]
        graph, stream.queue, stream.set_aside = stream.queue, stream.set_aside, None
        return self._status("end capture"), graph

    def cuGraphInstantiate(self, graph, flags):
        self.alive += 1
        return 0, list(graph)

    def cuGraphLaunch(self, graph, handle):
        if not (status := self._status("launch")):
            self._cuda.streams[handle].queue.extend(graph)
        return (status,)

    def cuGraphDestroy(self, graph):
        graph.clear()
        return (0,)

    def cuGraphExecDestroy(self, graph):
        self.alive -= 1
        return (0,)


class TensorRt:
    """Only what TensorRT 10.3 and 11 share. `refusing` holds names of calls that return their failure value once."""

    __name__ = "tensorrt"
    NetworkDefinitionCreationFlag = SimpleNamespace(STRONGLY_TYPED=1)
    MemoryPoolType = SimpleNamespace(WORKSPACE=0)

    class Logger:
        WARNING = 2

        def __init__(self, severity):
            self.severity = severity

    def __init__(self, cuda, version="10.3.0"):
        self.__version__, self.cuda, self.refusing = version, cuda, set()
        self.miscomputing = {}  # For a precision and an output's name, this holds what spoils that output.

    def accepts(self, name):
        self.cuda.call(name)
        refused = name in self.refusing
        self.refusing.discard(name)
        return not refused

    @staticmethod
    def nptype(kind):
        return {"tensor(uint8)": np.uint8, "tensor(float)": np.float32}[kind]

    def Builder(self, _):
        def create_network(flags):
            assert flags == 1 << self.NetworkDefinitionCreationFlag.STRONGLY_TYPED
            network = SimpleNamespace(model=None)
            network.get_input = lambda _: SimpleNamespace(shape=next(iter(_declared_shapes(network.model).values())))
            return network

        def create_profile():
            profile = SimpleNamespace()
            profile.set_shape = lambda name, least, usual, most: setattr(profile, "limits", (least, most))
            return profile

        def create_config():
            config = SimpleNamespace(set_memory_pool_limit=lambda pool, size: None, limits=None)
            config.add_optimization_profile = lambda profile: setattr(config, "limits", profile.limits)
            return config

        def build(network, config):
            assert bool(config.limits) == (-1 in network.get_input(0).shape), "a dynamic shape needs a profile"
            plan = b"\n".join([PLAN_HEADER, json.dumps(config.limits).encode(), network.model])
            return plan if self.accepts("build") else None

        return SimpleNamespace(
            create_network=create_network,
            create_builder_config=create_config,
            create_optimization_profile=create_profile,
            build_serialized_network=build,
        )

    def OnnxParser(self, network, _):
        def parse(model):
            network.model = model
            return self.accepts("parse")

        return SimpleNamespace(parse=parse, num_errors=1, get_error=lambda _: "unsupported operator")

    def Runtime(self, _):
        def deserialize(plan):
            assert plan.startswith(PLAN_HEADER), "TensorRT may crash on a damaged plan"
            _, limits, model = plan.split(b"\n", 2)
            return _Engine(self, model, json.loads(limits)) if self.accepts("deserialize") else None

        return SimpleNamespace(deserialize_cuda_engine=deserialize)


@lru_cache(8)
def _declared_shapes(model):
    inputs = onnx.load_from_string(model).graph.input
    return {each.name: tuple(side.dim_value or -1 for side in each.type.tensor_type.shape.dim) for each in inputs}


@lru_cache(8)
def _session_and_precision(model):
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    types = {each.data_type for each in onnx.load_from_string(model).graph.initializer}
    precision = "int8" if onnx.TensorProto.INT8 in types else "fp16" if onnx.TensorProto.FLOAT16 in types else "fp32"
    if precision == "int8":  # ONNX Runtime fuses Q/DQ nodes wrongly if their scales are FP16
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options), precision


@lru_cache(32)
def _outputs(session, inputs):
    """Most tests give one model the same few pictures. The key holds every byte of them."""
    return session.run(None, {name: np.frombuffer(data, kind).reshape(shape) for name, kind, shape, data in inputs})


class _Engine:
    def __init__(self, trt, model, limits):
        self.trt, self.limits, self.shapes = trt, limits, _declared_shapes(model)
        self.session, self.precision = _session_and_precision(model)
        self.kinds = {each.name: each.type for each in (*self.session.get_inputs(), *self.session.get_outputs())}
        self.get_tensor_shape, self.get_tensor_dtype = self.shapes.get, self.kinds.get
        self.num_io_tensors, self.get_tensor_name = len(self.kinds), list(self.kinds).__getitem__

    def create_execution_context(self):
        return _Execution(self) if self.trt.accepts("create_execution_context") else None


class _Execution:
    def __init__(self, engine):
        self._engine, self._trt, self._shapes, self._addresses = engine, engine.trt, dict(engine.shapes), {}

    def set_input_shape(self, name, shape):
        self._shapes[name] = shape
        return all(least <= side <= most for side, least, most in zip(shape, *self._engine.limits, strict=True))

    def get_tensor_shape(self, name):
        if name not in self._shapes:
            blanks = {each: np.zeros(self._shapes[each], self._kind(each)) for each in self._engine.shapes}
            self._shapes |= {each: result.shape for each, result in self._results(blanks)}
        return self._shapes[name]

    def set_tensor_address(self, name, address):
        assert address % 256 == 0
        self._addresses[name] = address
        return self._trt.accepts("set_tensor_address")

    def execute_async_v3(self, handle):
        assert self._addresses.keys() == self._engine.kinds.keys()
        if accepted := self._trt.accepts("execute"):
            self._trt.cuda.streams[handle].queue.append(self._execute)
        return accepted

    def _execute(self):
        for name, result in self._results(
            {each: self._tensor(each, self._shapes[each]) for each in self._engine.shapes}
        ):
            self._tensor(name, result.shape)[:] = self._trt.miscomputing.get((self._engine.precision, name), np.copy)(
                result
            )

    def _results(self, inputs):
        session = self._engine.session
        frozen = tuple((name, each.dtype, each.shape, each.tobytes()) for name, each in inputs.items())
        return zip((each.name for each in session.get_outputs()), _outputs(session, frozen), strict=True)

    def _tensor(self, name, shape):
        size = np.prod(shape) * self._kind(name).itemsize
        return self._trt.cuda.bytes_at(self._addresses[name], size).view(self._kind(name)).reshape(shape)

    def _kind(self, name):
        return np.dtype(self._trt.nptype(self._engine.kinds[name]))
