"""Runs clang-tidy in parallel: tidy.py FILE..."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE_FOLDERS = ("include", "src", "tests", "tests/emulator")
CLANG_FLAGS = (
    "-Wno-unknown-warning-option",
    # Highway would otherwise include each vectorised file once for every instruction set.
    "-DHWY_COMPILE_ONLY_STATIC",
)
LEAST_SHARING = 12  # So many sources repay precompiling a header.


def host_commands() -> dict[Path, dict[str, str]]:
    """One command for each source. clang-tidy reads .cu files as the emulator compiles them."""
    subprocess.run(["cmake", "--preset", "lint"], cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    entries = json.loads((ROOT / "build/lint/compile_commands.json").read_text())
    return {Path(entry["file"]): entry for entry in entries if "nvcc " not in entry["command"]}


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


def libraries_of(source: Path) -> set[str]:
    """The headers of other libraries, but for Highway's, which depend on the source's macros."""
    text = "".join(file.read_text() for file in (source, *headers_of(source)))
    return set(re.findall(r"^#include <((?!hwy/|edgestep/).*)>", text, re.MULTILINE))


def share_libraries(entries: list[dict[str, str]], folder: Path) -> None:
    """Precompiles the headers that many sources with the same flags include, and adds them to those
    sources' commands. Parsing the libraries is otherwise most of the lint's time."""
    groups = defaultdict(list)
    for entry in entries:
        if entry["file"].endswith(".cpp"):
            groups[entry["command"].partition(" -o ")[0]].append(entry)
    for number, (command, group) in enumerate(groups.items()):
        uses = Counter(name for entry in group for name in libraries_of(Path(entry["file"])))
        shared = sorted(name for name in uses if uses[name] >= max(LEAST_SHARING, len(group) / 10))
        if not shared:
            continue
        header = folder / f"{number}.h"
        header.write_text("".join(f"#include <{name}>\n" for name in shared))
        flags = [*shlex.split(command)[1:], *CLANG_FLAGS, "-fpch-instantiate-templates"]
        subprocess.run(
            ["clang++-22", *flags, "-x", "c++-header", header, "-o", f"{header}.pch"], check=True
        )
        for entry in group:
            entry["command"] += f" -include-pch {header}.pch"


def is_tidy(source: Path, database: str) -> bool:
    command = [
        # Older releases walk all the system headers, which takes several times as long.
        "clang-tidy-22",
        "--quiet",
        f"-p={database}",
        *(f"--extra-arg={flag}" for flag in CLANG_FLAGS),
        # The deep mode spends most of its time inside the standard library.
        *(
            f"--extra-arg={flag}"
            for flag in ("-Xclang", "-analyzer-config", "-Xclang", "mode=shallow")
        ),
        str(source),
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    commands = host_commands()
    sources = sources_for([Path(name).resolve() for name in sys.argv[1:]], list(commands))
    with tempfile.TemporaryDirectory() as database:
        share_libraries([commands[source] for source in sources], Path(database))
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            verdicts = list(pool.map(lambda source: is_tidy(source, database), sources))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
