"""Runs clang-tidy in parallel: tidy.py FILE..."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE_FOLDERS = ("include", "src", "tests", "tests/emulator")
CLANG_FLAGS = (
    "-Wno-unknown-warning-option",
    # Highway would otherwise include each vectorised file once for every instruction set.
    "-DHWY_COMPILE_ONLY_STATIC",
    # The deep mode spends most of its time inside the standard library.
    *("-Xclang", "-analyzer-config", "-Xclang", "mode=shallow"),
)
LEAST_JOINED = 6  # Fewer sources are read one by one, which shows that each compiles alone.


@dataclass
class Unit:
    """Sources that the build compiles together, or one that it compiles alone."""

    sources: list[Path]
    flags: list[str]


def host_units() -> list[Unit]:
    """clang-tidy reads .cu files as the emulator compiles them."""
    subprocess.run(["cmake", "--preset", "dev"], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    entries = json.loads((ROOT / "build/dev/compile_commands.json").read_text())
    units = {}
    for entry in entries:
        if "nvcc " in entry["command"]:
            continue
        file = Path(entry["file"])
        names = re.findall(r'^#include "(/.*)"', file.read_text(), re.MULTILINE)
        flags = shlex.split(entry["command"].partition(" -o ")[0])[1:]
        units[file] = Unit([Path(name) for name in names] or [file], flags)
    return list(units.values())


def headers_of(source: Path) -> set[Path]:
    """The project's own, direct or not."""
    found: set[Path] = set()
    unread = [source]
    while unread:
        file = unread.pop()
        for name in re.findall(r'^#include "(.*)"', file.read_text(), re.MULTILINE):
            for folder in (file.parent, *(ROOT / top for top in INCLUDE_FOLDERS)):
                if (header := folder / name).exists() and header not in found:
                    found.add(header)
                    unread.append(header)
    return found


def sources_for(named: list[Path], built: list[Path]) -> list[Path]:
    """clang-tidy reads a header through a source, so each gets one that includes it."""
    sources = [file for file in named if file in built]
    headers = {file for file in named if file.suffix in (".h", ".cuh")}
    if len(sources) + len(headers) < len(named):
        print(
            f"clang-tidy skips {len(named) - len(sources) - len(headers)} files that are not built"
        )
    for source in sources + built:
        if reached := headers & headers_of(source):
            headers -= reached
            sources += [] if source in sources else [source]
    return sources


def tidy(source: Path, flags: list[str], *options: str) -> str:
    """The complaints."""
    # Older releases walk all the system headers, which takes several times as long.
    command = ["clang-tidy-22", "--quiet", *options, str(source), "--", *flags, *CLANG_FLAGS]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout or result.stderr or f"{source} failed"


def tidy_joined(unit: Unit) -> str:
    """Reading the libraries' headers is most of the work, so the sources are read as one text. It
    takes the first one's place, since some checks look only at the main file."""
    with tempfile.TemporaryDirectory() as folder:
        joined, overlay = Path(folder, "joined"), Path(folder, "overlay.json")
        joined.write_text("".join(source.read_text() for source in unit.sources))
        file = {"type": "file", "name": str(unit.sources[0]), "external-contents": str(joined)}
        overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [file]}))
        return tidy(unit.sources[0], unit.flags, f"--vfsoverlay={overlay}")


def main() -> int:
    units = host_units()
    built = [source for unit in units for source in unit.sources]
    wanted = sources_for([Path(name).resolve() for name in sys.argv[1:]], built)
    for unit in units:
        unit.sources = [source for source in unit.sources if source in wanted]
    large = [unit for unit in units if len(unit.sources) >= LEAST_JOINED]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = zip(large, pool.map(tidy_joined, large), strict=True)
        clean = [unit for unit, complaints in verdicts if not complaints]
        # The complaints of a joined text would have the wrong files and lines.
        runs = [
            pool.submit(tidy, source, unit.flags)
            for unit in units
            if unit not in clean
            for source in unit.sources
        ]
    complaints = "".join(run.result() for run in runs)
    print(complaints, end="")
    return 1 if complaints else 0


if __name__ == "__main__":
    sys.exit(main())
