"""Time the installed command, as a user runs it."""

import os
import subprocess
import sys
import time
from pathlib import Path


def emphora(*arguments, repeats=3):
    """Seconds, standard output, and the command's peak memory in MB."""
    results = []
    for _ in range(repeats):
        started = time.perf_counter()
        command = [Path(sys.executable).with_name("emphora"), *arguments]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(output)
        results.append((time.perf_counter() - started, output, usage.ru_maxrss / 1024))
    return min(results)
