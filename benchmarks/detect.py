"""Time `featpop detect` on a file, beside pandas merely reading that file."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile


def measure(name: str, *command: str | Path) -> None:
    with TemporaryFile() as out:
        _, status, used = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)
        if status:
            sys.exit(f"{name} failed")
        seconds, megabytes = used.ru_utime + used.ru_stime, used.ru_maxrss >> 10
        out.seek(0)
        rows = sum(1 for _ in out) - 1
    pace = f", {rows / seconds:,.0f} rows a second" if rows > 0 else ""
    print(f"{name}: {seconds:.1f} CPU seconds, {megabytes} MB{pace}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    featpop = Path(sys.executable).with_name("featpop")
    measure("featpop detect", featpop, "detect", options.model, options.file)
    read = "import pandas, sys; pandas.read_csv(sys.argv[1])"
    measure("pandas.read_csv", sys.executable, "-c", read, options.file)


if __name__ == "__main__":
    main()
