import platform
import subprocess
import sys

import pytest

from tests.builders import ROOT

PROGRAM = """
import resource
from scene_nodes.support.heap import freeze_heap, thaw_heap

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    images = [b"x" * 25_000_000 for _ in range(3)]
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

freeze_heap()
first, second = faults(), faults()
thaw_heap()
print(first, second, faults())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_the_pages_of_large_images_are_used_again_until_the_heap_is_thawed():
    first, second, thawed = map(int, subprocess.check_output([sys.executable, "-c", PROGRAM], cwd=ROOT).split())
    assert second < first / 10 < thawed
