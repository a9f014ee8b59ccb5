"""Giving departed visitors' memory back to the system."""

import ctypes
import gc
import platform

from tornado.ioloop import IOLoop

_due = False


def reclaim_soon(loop: IOLoop) -> None:
    """One collection for all who leave within a few seconds: each pauses the other visitors."""
    global _due
    if not _due:
        _due = True
        loop.call_later(2, reclaim)


def reclaim() -> None:
    """If anyone has left. Called before a page is built too, since Python keeps the most memory that it ever held."""
    global _due
    if not _due:
        return
    _due = False
    gc.collect()
    if platform.libc_ver()[0] == "glibc":  # which otherwise keeps what threads have freed
        ctypes.CDLL(None).malloc_trim(0)
