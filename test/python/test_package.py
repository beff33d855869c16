"""The command, the types, the manual's snippets and the example."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
import warmstone

ROOT = Path(__file__).resolve().parents[2]


def run(*arguments):
    ended = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def test_the_tool_reads_what_python_wrote(store):
    store[b"key"] = b"value"
    assert run("-m", "warmstone", "get", "data", "key").strip() == "value"
    assert warmstone.__version__ in run("-m", "warmstone", "--version")


def test_a_program_under_run_gets_the_library_and_ordinary_signals():
    maps, ignored = "grep -c warmstone_preload /proc/self/maps", "grep SigIgn /proc/self/status"
    mapped, signals = run("-m", "warmstone", "run", "--", "sh", "-c", f"{maps}; {ignored}").split(
        "\n", 1
    )
    assert int(mapped) > 0
    assert int(signals.split()[1], 16) & (1 << 12) == 0  # SIGPIPE


def test_the_stubs_match():
    run("-m", "mypy.stubtest", "warmstone")


def test_all_that_is_public_has_a_docstring():
    for name in set(warmstone.__all__) - {"__version__"}:
        thing = getattr(warmstone, name)
        assert thing.__doc__, name
        members = vars(thing).items() if inspect.isclass(thing) else ()
        assert all(member.__doc__ for key, member in members if not key.startswith("_")), name


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_snippets_of_a_page_run_in_order(page):
    snippets = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert "Earth" in run("-c", "\n".join(snippets))


def test_the_feature_store_example():
    example = ROOT / "examples/feature_store/feature_store.py"
    output = run(example, "data", "flash", "--users=3000", "--requests=4000")
    assert "All 4,000 requests are accounted for" in output
