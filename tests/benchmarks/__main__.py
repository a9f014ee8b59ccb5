"""`python -m tests.benchmarks [NAME…]` runs all the benchmarks, or those named, one after another."""

import os
import subprocess
import sys
from pathlib import Path

scripts = sorted(
    path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "def main(" in path.read_text("utf-8")
)
one_thread = os.environ | dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "1")
failed = []
for name in sys.argv[1:] or scripts:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}"], env=one_thread).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
