"""Runs the command as a user would. `make sanitize` points ANYRIG_BIN at another build."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("ANYRIG_BIN", ROOT / "build/bin")).absolute()
ANYRIG = BIN / "anyrig"


def anyrig(*arguments, status=0, program=ANYRIG, **options):
    result = subprocess.run(
        [program, *arguments], capture_output=True, text=True, errors="replace", timeout=900, **options
    )
    assert result.returncode == status, result.stderr
    return result


def error_of(*arguments, **options):
    line = anyrig(*arguments, status=1, **options).stderr.splitlines()[-1]
    assert line.startswith("anyrig: ")
    return line


def info(*arguments):
    return json.loads(anyrig("info", *arguments, "--json").stdout)


def summary_of(run):
    return json.loads((run / "summary.json").read_text())


def contents(folder, names=None):
    return {path.name: path.read_bytes() for path in folder.iterdir() if names is None or path.name in names}
