"""What every node shares: its lifecycle, its log and its exit."""

import logging
import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
import rclpy.executors
import rclpy.logging
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions

from scene_nodes.errors import Refusal
from scene_nodes.ros.bond import HEARTBEAT_PERIOD, Bond
from scene_nodes.ros.parameters import Parameters
from scene_nodes.ros.settings import NodeSettings
from scene_nodes.support.heap import collect_rarely, freeze_heap, thaw_heap

SPIN_SECONDS = 0.1
REFUSED, NEEDS_RESTART = 2, 3


class ManagedNode(LifecycleNode):
    """A lifecycle node that starts itself. Subclasses fill in `load`, `start`, `stop` and `unload`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._autostart = Parameters(self, NodeSettings()).current.autostart
        self._loaded = self._started = False
        self._refusal: Refusal | None = None
        self.fatal_error = ""  # Any thread may set this, to end the process.
        self._bond = None if self._autostart else Bond(self)
        if self._bond:
            steady_timer(self, HEARTBEAT_PERIOD, self._bond.beat)

    def load(self) -> None:
        raise NotImplementedError

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def unload(self) -> None:
        raise NotImplementedError

    def begin(self) -> None:
        for transition in (self.trigger_configure, self.trigger_activate) if self._autostart else ():
            if transition() != TransitionCallbackReturn.SUCCESS:
                raise self._refusal or RuntimeError("the node could not start")

    def end(self) -> None:
        self.on_shutdown(None)

    def on_configure(self, _: Any) -> Any:
        collect_rarely()
        try:
            self.load()
        except Refusal as refusal:
            self._refusal = refusal
            if not self._autostart:
                self.get_logger().error(str(refusal))
            return TransitionCallbackReturn.FAILURE
        except Exception:
            logging.getLogger(__name__).exception("configuring failed")  # rclpy would swallow the traceback.
            raise
        self._loaded = True
        freeze_heap()
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, _: Any) -> Any:
        self.start()
        self._started = True
        if self._bond:
            self._bond.form()
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> Any:
        if self._started:
            self._started = False
            if self._bond:
                self._bond.release()
            self.stop()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, _: Any) -> Any:
        if self._loaded:
            self._loaded = False
            self.unload()
            thaw_heap()
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: Any) -> Any:
        self.on_deactivate(state)
        return self.on_cleanup(state)


def steady_timer(node: Any, seconds: float, callback: Callable[[], None]) -> Any:
    """A timer that runs even when simulated time does not."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


class _ToRosLog(logging.Handler):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.logger = rclpy.logging.get_logger(name)

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each line that logs.
        if record.levelno >= logging.ERROR:
            self.logger.error(self.format(record))
        elif record.levelno >= logging.WARNING:
            self.logger.warning(self.format(record))
        else:
            self.logger.info(self.format(record))


def run_node(name: str, make: Callable[[], Any]) -> None:
    """Spin until a signal, or until the node sets `finished` or `fatal_error`."""
    # rclpy's own handlers would close the context under a thread that is still publishing.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    signals: list[int] = []
    log = logging.getLogger("scene_nodes")
    log.addHandler(handler := _ToRosLog(name))
    log.setLevel(logging.INFO)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    node = None
    try:
        node = make()
        handler.logger = node.get_logger()  # Only a node's own logger reaches /rosout.
        executor = rclpy.executors.SingleThreadedExecutor()
        executor.add_node(node)
        node.begin()
        while not signals and not getattr(node, "finished", False):
            executor.spin_once(SPIN_SECONDS)
            if cause := getattr(node, "fatal_error", ""):
                log.error("exiting, to be started again: %s", cause)
                sys.exit(NEEDS_RESTART)
    except Refusal as refusal:
        log.error("%s", refusal)
        sys.exit(REFUSED)
    finally:
        if node is not None:
            node.end()
            node.destroy_node()
        rclpy.try_shutdown()
