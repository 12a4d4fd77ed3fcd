"""Builds the benchmark's C programs, and runs any program under the stopwatch."""
import json
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PATIENCE = 300  # seconds for one command

Json = dict[str, Any]


class Missing(Exception):
    """Something optional is not installed."""


@dataclass
class Command:
    """A finished command. Its memory is the peak of its largest process, in bytes."""

    wall: float
    memory: float
    output: str


@dataclass
class Programs:
    build: Path  # holds talweg and its library
    scratch: Path

    def compiled(self, name: str, *flags: str | Path) -> Path:
        program = self.scratch / name
        if not program.exists():
            checked("cc", "-O3", "-D_GNU_SOURCE", "-o", program, HERE / "c" / f"{name}.c", *flags, "-lm")
        return program

    def linking(self, library: str) -> list[str]:
        """The compiler's flags for talweg, or for a library that pkg-config knows."""
        if library == "talweg":
            return [f"-I{ROOT}/include", f"-L{self.build}", f"-Wl,-rpath,{self.build}", "-ltalweg"]
        if not library_version(library):
            raise Missing(f"pkg-config does not find {library}")
        return checked("pkg-config", "--cflags", "--libs", library).split()

    def rosenbrock(self, library: str) -> Path:
        return self.compiled(f"with_{library}", HERE / "c/rosenbrock.c", *self.linking(library))

    def watch(self, *command: str | Path) -> Command:
        times, output = self.scratch / "times", self.scratch / "output"
        with output.open("w") as file:  # a pipe would make the command wait for its reader
            checked(self.compiled("stopwatch"), times, *command, stdout=file.fileno())
        wall, memory = map(float, times.read_text().split())
        return Command(wall, memory, output.read_text())

    def talweg(self, *arguments: str | Path) -> Command:
        return self.watch(self.build / "talweg", *arguments)

    def run(self, pipeline: Json, out: Path) -> tuple[Command, list[Json]]:
        """Runs a pipeline from the folder above `out`, and gives its runs' records."""
        shutil.rmtree(out, ignore_errors=True)
        path = out.with_suffix(".yaml")
        path.write_text(json.dumps(pipeline))  # JSON is YAML
        command = self.talweg("run", path, "--quiet", "--out", out)
        return command, json.loads((out / "results.json").read_text())["runs"]


def checked(*command: str | Path, stdout: int = subprocess.PIPE) -> str:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE,
                              text=True, errors="replace", timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        raise RuntimeError(f"no answer in {PATIENCE} s") from None
    if done.returncode:
        raise RuntimeError(f"exit {done.returncode}: {' '.join(done.stderr.split())[-300:]}")
    return done.stdout


def library_version(library: str) -> str | None:
    try:
        return checked("pkg-config", "--modversion", library).strip()
    except (OSError, RuntimeError):
        return None
