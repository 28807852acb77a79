"""How memory is freed. It affects the whole process, so only the nodes and the command line use this."""

import ctypes
import gc
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # These are mallopt's, from glibc's malloc.h.
MOST_SPARE_BYTES = 256 << 20
STARTING_THRESHOLD, _USUAL_THRESHOLDS = 200_000, gc.get_threshold()  # in new objects between collections

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def collect_rarely() -> None:
    """Until `freeze_heap`. Start-up makes objects by the hundred thousand, and little garbage."""
    gc.set_threshold(STARTING_THRESHOLD)


def freeze_heap() -> None:
    """Call it after start-up. The libraries' objects live for ever, and a collection that walks them stalls a frame.

    Large blocks are also kept for the next frame. The kernel would take longer to clear and map a raw 4K image's
    pages again than the image takes to arrive.
    """
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)
    if _glibc:
        _glibc.mallopt(M_MMAP_MAX, 0)
        _glibc.mallopt(M_TRIM_THRESHOLD, MOST_SPARE_BYTES)


def thaw_heap() -> None:
    """Free whatever was frozen and has since become garbage."""
    gc.unfreeze()
    gc.collect()
    if _glibc:
        _glibc.malloc_trim(0)
