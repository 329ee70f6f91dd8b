"""What calls.py times, and where."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import write_synced

THREADS = 2
WRITE = "A synced write of the result"


@dataclass
class Seconds:
    """The result of work that has timed itself."""

    value: float


@dataclass
class Call:
    title: str
    ours: Callable[[], object]
    beside: str = ""
    theirs: Callable[[], object] | None = None
    makes: Path | None = None  # A file that later calls need.


@dataclass
class Bench:
    program: Path
    folder: Path
    is_large: bool

    def command(self, *arguments: object) -> Callable[[], object]:
        words = [str(word) for word in (self.program, *arguments)]
        return lambda: self._run(words)

    def writes(self, output: str, *arguments: object) -> Callable[[], object]:
        return self.command(*arguments, "-o", output, "--overwrite")

    def cpp(self, *arguments: object) -> Callable[[], Seconds]:
        words = [str(word) for word in (self.program.parent / "tests/time_calls", *arguments)]
        return lambda: Seconds(float(self._run(words)))

    def rewrite(self, name: str) -> Callable[[], Seconds]:
        """A bare synced write of the bytes of a file, or of a folder's files."""

        def write() -> Seconds:
            path = self.folder / name
            data = b"".join(map(Path.read_bytes, path.iterdir() if path.is_dir() else [path]))
            return Seconds(write_synced(self.folder / "bare", memoryview(data)))

        return write

    def _run(self, words: list[str]) -> str:
        result = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(f"{' '.join(words)} failed:\n{result.stderr}")
        return result.stdout
