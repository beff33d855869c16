import os
import random
import subprocess
import sys
import textwrap

import pytest
import warmstone


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store():
    with warmstone.open("data", flash="path=flash;size=16M") as opened:
        yield opened


@pytest.fixture
def chance():
    seed = int(os.environ.get("WARMSTONE_SEED", random.randrange(2**32)))
    print(f"WARMSTONE_SEED={seed}")
    return random.Random(seed)


@pytest.fixture
def run_python():
    """Runs a script in an interpreter of its own, which must end well and print no error."""

    def run(script):
        command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c"]
        source = "import warmstone\n" + textwrap.dedent(script)
        ended = subprocess.run([*command, source], capture_output=True, text=True, timeout=120)
        assert (ended.returncode, ended.stderr) == (0, "")
        return ended.stdout

    return run
