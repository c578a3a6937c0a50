"""Stands in for ninja.exe: starts the commands of torch's build.ninja, as ninja for Windows does."""

import re
import subprocess
import sys
from pathlib import Path

if "--version" in sys.argv:
    sys.stdout.write("1.12\n")
    sys.exit()
text = Path("build.ninja").read_text()
variables = dict(re.findall(r"(?m)^(\w+) = (.*)", text))
commands = dict(re.findall(r"(?m)^rule (\w+)\n(?:  .*\n)*?  command = (.*)", text))
for output, rule, source in re.findall(r"(?m)^build (.*?)(?<!\$): (\w+) (.*)", text):
    for name, path in (("in", source), ("out", output)):
        variables[name] = subprocess.list2cmdline([re.sub(r"\$(.)", r"\1", path)])
    if subprocess.call(re.sub(r"\$(\w+)", lambda name: variables[name[1]], commands[rule])):
        sys.exit(1)
