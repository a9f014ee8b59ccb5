import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def measured():
    """The folder of public ranging logs, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "measured"
    if not folder.is_dir():
        pytest.skip("the measured logs are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def rangelab():
    """Run the command in a fresh process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "explorer", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)

    return run
