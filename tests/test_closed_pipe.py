import os
import subprocess

from commands import EXECUTABLE


def test_output_that_nobody_reads_ends_without_a_traceback():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([EXECUTABLE, "targets", "gfx942", "--json"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 141 and b"Traceback" not in done.stderr
