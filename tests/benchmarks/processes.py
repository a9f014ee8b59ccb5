"""Timing a fresh process."""

import subprocess
import sys

# A child's peak memory starts at its parent's, so the parent must be small.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "explorer", *sys.argv[1:]], capture_output=True, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def command(words):
    """Seconds from start to exit, and the peak memory in MB."""
    return tuple(map(float, subprocess.check_output([sys.executable, "-c", _LAUNCHER, *words.split()]).split()))
