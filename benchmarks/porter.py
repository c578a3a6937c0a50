"""Times the porter on trees of 100,000 and 1,000,000 lines, made from the test cases' sources.

It fails if the smaller takes over 3 s or 200 MB, or the larger over 15 times as long.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from rocm_env.port import port_tree

CASES = Path(__file__).resolve().parent.parent / "tests/cases"


def seconds_to_port(lines: int, files: int) -> float:
    sample = "".join(path.read_text() for path in sorted(CASES.rglob("*.cu")))
    text = sample * round(lines / files / sample.count("\n"))
    with tempfile.TemporaryDirectory() as folder:
        for number in range(files):
            Path(folder, f"{number}.cu").write_text(text)
        start = time.process_time()
        port_tree(Path(folder), None)
        seconds = time.process_time() - start
    written = files * text.count("\n")
    print(f"{written:>9,} lines in {files:>4} files: {seconds:5.2f} s of CPU time")
    return seconds * lines / written


def main() -> int:
    small = [seconds_to_port(100_000, files) for files in (1, 110)]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory so far: {megabytes:.0f} MB")
    large = [seconds_to_port(1_000_000, files) for files in (1, 1100)]
    ratio = max(big / little for big, little in zip(large, small, strict=True))
    print(f"ten times the lines take {ratio:.1f} times as long")
    return int(max(small) > 3 or megabytes > 200 or ratio > 15)


if __name__ == "__main__":
    sys.exit(main())
