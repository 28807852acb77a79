import subprocess
import sys
import threading
import time

import pytest

from scene_nodes.support import cores
from scene_nodes.support.cores import SecondCore
from tests.builders import ROOT


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)


def test_two_jobs_run_at_once_and_keep_their_order():
    meeting = threading.Barrier(2, timeout=30)

    def job(name):
        meeting.wait()
        return name

    assert SecondCore(0).both(lambda: job("here"), lambda: job("there")) == ("here", "there")


@pytest.mark.parametrize(("threads", "usable"), [(1, 2), (0, 1), (4, 1)])
def test_one_thread_or_one_core_starts_no_other(monkeypatch, threads, usable):
    monkeypatch.setattr(cores, "usable_cores", lambda: usable)
    _, thread = SecondCore(threads).both(lambda: time.sleep(0.02), threading.current_thread)
    assert thread is threading.current_thread()


def test_an_error_comes_out_only_once_the_other_job_has_ended():
    begun, ended = threading.Event(), threading.Event()

    def slow():
        begun.set()
        time.sleep(0.05)
        ended.set()

    with pytest.raises(ZeroDivisionError):
        SecondCore(2).both(lambda: begun.wait(30) / 0, slow)
    assert ended.is_set()
    with pytest.raises(ZeroDivisionError):
        SecondCore(2).both(lambda: time.sleep(0.02), lambda: 1 / 0)


def test_it_works_in_a_forked_child_and_after_the_main_thread_has_ended():
    program = """
import os, threading
from scene_nodes.support.cores import SecondCore
second = SecondCore(2)
second.both(int, int)
if not os.fork():
    print(second.both(int, str), flush=True)
    os._exit(0)
os.wait()
threading.Thread(target=lambda: (threading.main_thread().join(), print(second.both(int, str)))).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT, timeout=60) == "(0, '')\n" * 2
