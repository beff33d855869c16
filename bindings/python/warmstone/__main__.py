"""The `warmstone` command, which is a program of its own inside this package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and so would the tool and any program that it runs.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).with_name("bin") / "warmstone", ["warmstone", *sys.argv[1:]])


if __name__ == "__main__":
    main()
