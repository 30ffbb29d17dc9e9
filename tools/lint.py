#!/usr/bin/env python3
"""Checks C++ with clang-format and clang-tidy, and Python with ruff and mypy.

clang-tidy is slow, so a pass is remembered, for all clones, until anything it depended on changes.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = (ROOT / ".env").resolve() / "bin"
PASSES = Path.home() / ".cache/anyrig/clang-tidy"
SETTINGS = [Path(".clang-tidy"), Path("environment.yml"), Path("environment-dev.yml")]
OPTIONAL = ("*_module.cpp", "nn/*", "nn/*/*", "bindings/*", "consumer/*")


def run(tool: str, *words: str | Path) -> bool:
    """Runs a tool of the environment, and shows its output only if it fails."""
    result = subprocess.run([TOOLS / tool, *words], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
    return result.returncode == 0


def project_files() -> list[Path]:
    folders = ("src", "python", "tests", "benchmarks", "tools")
    return sorted(path for folder in folders for path in Path(folder).rglob("*"))


@cache
def direct_includes(file: Path) -> set[Path]:
    names = re.findall(r'^\s*#\s*include "(.+?)"', file.read_text(), re.MULTILINE)
    candidates = (folder / name for name in names for folder in (file.parent, Path("src"), Path("tests")))
    return {path.resolve().relative_to(ROOT) for path in candidates if path.is_file()}


def with_includes(source: Path) -> set[Path]:
    found = {source}
    while more := set().union(*map(direct_includes, found)) - found:
        found |= more
    return found


def compiled_units() -> dict[Path, tuple[Path, str]]:
    """For each source, the file that is compiled, which may be a batch of several, and its command."""
    units = {}
    for entry in json.loads(Path("build/compile_commands.json").read_text()):
        unit = Path(entry["file"]).resolve().relative_to(ROOT)
        for source in direct_includes(unit) if unit.parent.name == "Unity" else [unit]:
            units[source] = unit, entry["command"]
    return units


def sources_for(files: list[Path]) -> list[Path]:
    """The sources that cover these files: a header is checked through a source that includes it."""
    units = [file for file in files if file.suffix == ".cpp"]
    sources = [file for file in project_files() if file.suffix == ".cpp"]
    for header in (file for file in files if file.suffix == ".hpp"):
        if not any(header in with_includes(unit) for unit in units):
            units.append(next((source for source in sources if header in with_includes(source)), header))
    return units


def fingerprint(unit: Path, context: str) -> str:
    """Equal in any clone in which clang-tidy would see the same thing."""
    digest = hashlib.sha256(context.replace(str(TOOLS.parent), ".env").replace(str(ROOT), ".").encode())
    for file in SETTINGS + sorted(with_includes(unit)):
        digest.update(f"{file}\0".encode() + file.read_bytes().replace(bytes(ROOT), b"."))
    return digest.hexdigest()


def tidy(files: list[Path], jobs: int) -> bool:
    version = subprocess.check_output([TOOLS / "clang-tidy", "--version"], text=True)
    compiled = compiled_units()
    # An optional module that is not built has no headers to be checked against.
    commands = dict(
        compiled.get(source, (source, ""))
        for source in sources_for(files)
        if source in compiled or not any(map(source.match, OPTIONAL))
    )
    marks = {unit: PASSES / fingerprint(unit, version + command) for unit, command in commands.items()}
    stale = [unit for unit, mark in marks.items() if not mark.exists()]
    print(f"clang-tidy: {len(stale)} to check, {len(marks) - len(stale)} unchanged", flush=True)

    def check(unit: Path) -> bool:
        passed = run("clang-tidy", "-p", "build", "--quiet", unit)
        if passed:
            marks[unit].touch()
        return passed

    PASSES.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(check, stale)))


def depend_one_way(files: list[Path]) -> bool:
    rows = re.findall(r"^\| (`.*?`) \|", Path("docs/architecture.md").read_text(), re.MULTILINE)
    order = re.findall(r"`(\w+)`", " ".join(rows))
    faults = [
        f"{file} includes {header}, from a later folder of docs/architecture.md"
        for file in files
        for header in direct_includes(file)
        if file.is_relative_to("src") and order.index(header.parts[1]) > order.index(file.parts[1])
    ]
    print(*faults, sep="\n", end="\n" * bool(faults))
    return not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the whole project")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--format", action="store_true", help="format the files instead of checking them")
    arguments = parser.parse_args()
    chosen = [file.resolve() for file in arguments.files]
    for file in chosen:
        if not (file.is_file() and file.is_relative_to(ROOT)):
            parser.error(f"{file} is not a file of this project")

    os.chdir(ROOT)
    files = [file.relative_to(ROOT) for file in chosen] or project_files()
    cpp = [file for file in files if file.suffix in (".cpp", ".hpp")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if not file.is_relative_to("tests")]

    if arguments.format:
        results = [not cpp or run("clang-format", "-i", *cpp), not python or run("ruff", "format", *python)]
    else:
        results = [
            not cpp or run("clang-format", "--dry-run", "--Werror", *cpp),
            not python or run("ruff", "format", "--diff", *python),
            not python or run("ruff", "check", *python),
            not typed or run("mypy", *typed),
            depend_one_way(cpp),
            not cpp or tidy(cpp, arguments.jobs),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
