"""The build backend: scikit-build-core, after choosing the libraries to build against.

A checkout that has its environment in .env uses that, and so does one on a system that lacks libraries, which
fetches it first. Those libraries are then copied into the wheel. ANYRIG_LIBRARIES overrides this choice.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

ROOT = Path(__file__).resolve().parents[2]


def system_suffices() -> bool:
    """CMake says what is missing."""
    if not shutil.which("cmake"):
        return False
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run(["cmake", "-S", ROOT, "-B", folder], check=False).returncode == 0


def should_bundle() -> bool:
    choice = os.environ.get("ANYRIG_LIBRARIES")
    if choice not in (None, "system", "bundled"):
        sys.exit(f"ANYRIG_LIBRARIES is system or bundled, not {choice}")
    return choice == "bundled" if choice else (ROOT / ".env").exists() or not system_suffices()


def use_environment() -> dict[str, str]:
    """Returns CMake's settings. They are the Makefile's, so that both share the compile cache."""
    subprocess.run([ROOT / "tools/environment.sh"], check=True)
    environment = (ROOT / ".env").resolve()
    os.environ["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"  # for its CMake
    os.environ.setdefault("CCACHE_DIR", str(Path.home() / ".cache/anyrig/ccache"))
    os.environ.update(
        CCACHE_BASEDIR=str(ROOT), CCACHE_NOHASHDIR="1", CCACHE_COMPILERCHECK="%compiler% --version"
    )
    return {
        "build-dir": "build-wheel",
        "cmake.define.ANYRIG_BUNDLE": str(environment),
        "cmake.define.CMAKE_DISABLE_FIND_PACKAGE_CURL": "ON",  # only the networks download anything
        "cmake.define.CMAKE_PREFIX_PATH": str(environment),
        "cmake.define.CMAKE_CXX_COMPILER": str(environment / "bin/g++"),
        "cmake.define.CMAKE_CXX_COMPILER_LAUNCHER": str(environment / "bin/ccache"),
    }


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, list[str] | str] | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = use_environment() if should_bundle() else {}
    name: str = build.build_wheel(
        wheel_directory, {**settings, **(config_settings or {})}, metadata_directory
    )
    return name
