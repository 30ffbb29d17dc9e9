"""Copies the conda libraries that a package needs into it, with their licences.

Usage: bundle.py PACKAGE ENVIRONMENT

They get names of their own, so that another package's OpenCV or an older libstdc++ cannot stand in for them.
auditwheel would leave libstdc++ out, and the wheel would then need a newer one than most systems have.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from elftools.elf.elffile import ELFFile

NOTICE = """\
These libraries are conda-forge's builds, changed only in how the loader finds and binds them. Each is linked
dynamically, and may be replaced by a compatible file of the same name. Each package's folder holds its
licences and its recipe, which gives the address of its source code and the patches applied.

"""


def output_of(*words: str | Path) -> str:
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_by(binary: Path, environment: Path) -> dict[str, Path]:
    """The environment's libraries that it loads, even indirectly, by the names they are asked for."""
    listing = output_of("ldd", binary)
    if "not found" in listing:
        sys.exit(f"{binary} lacks libraries:\n{listing}")
    found = {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (.+) \(0x", listing)}
    return {name: path for name, path in found.items() if path.is_relative_to(environment)}


def own_name(name: str) -> str:
    # A process must have one unwinder, and every system has this one.
    return name if name.startswith("libgcc_s.") else name.replace(".so", "-anyrig.so", 1)


def relink(binary: Path, libraries: dict[str, Path], run_path: str, *more: str) -> None:
    asked = [name for name in output_of("patchelf", "--print-needed", binary).split() if name in libraries]
    renames = [word for name in asked for word in ("--replace-needed", name, own_name(name))]
    if renames or more:
        output_of("patchelf", *renames, *more, binary)
    output_of("patchelf", "--force-rpath", "--set-rpath", run_path, binary)


def keep_symbols_apart(library: Path) -> None:
    """The loader shares "unique" symbols with any other libstdc++ in the process, which garbles locales."""
    weak, unique, entry_size = 2, 10, 24
    with library.open("r+b") as file:
        table = ELFFile(file).get_section_by_name(".dynsym")
        entries = bytearray(table.data())
        for info in range(4, len(entries), entry_size):
            if entries[info] >> 4 == unique:
                entries[info] = weak << 4 | entries[info] & 15
        file.seek(table["sh_offset"])
        file.write(entries)


def write_notices(folder: Path, environment: Path, files: set[Path]) -> None:
    names = {str(file.relative_to(environment)) for file in files}
    lines = []
    folder.mkdir()
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if names.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license', 'see its folder')}\n")
        info = Path(package["extracted_package_dir"]) / "info"
        if not info.is_dir():
            sys.exit(f"The licence of {package['name']} is gone from {info}; delete .env and build again")
        for part in ("licenses", "recipe"):
            if (info / part).is_dir():
                shutil.copytree(info / part, folder / package["name"] / part)
    if (environment / "share/licenses").is_dir():  # where GCC's run-time libraries keep theirs
        shutil.copytree(environment / "share/licenses", folder / "others")
    (folder / "README.txt").write_text(NOTICE + "".join(lines))


def main(package: Path, environment: Path) -> None:
    binaries = [package / "anyrig", *package.glob("*.so")]
    libraries = {name: path for binary in binaries for name, path in needed_by(binary, environment).items()}
    folder = package / "libraries"
    folder.mkdir()
    for name, path in libraries.items():
        copy = shutil.copyfile(path, folder / own_name(name))
        if name.startswith("libstdc++."):
            keep_symbols_apart(copy)
        relink(copy, libraries, "$ORIGIN", "--set-soname", copy.name)
    for binary in binaries:
        relink(binary, libraries, "$ORIGIN:$ORIGIN/libraries")
    write_notices(folder / "licences", environment, set(libraries.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
