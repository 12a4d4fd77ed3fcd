"""What a job is: talweg's pipeline, its peers, and what a right answer is."""
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from programs import Command, Json, Programs

Array = NDArray[Any]


@dataclass
class Timing:
    """One attempt. Only talweg's have more than seconds and an answer."""

    seconds: float
    answer: float
    wall: float = 0  # of the whole command
    memory: float = 0
    runs: list[Json] = field(default_factory=list)


@dataclass
class Allowance:
    what: str
    used: float
    allowed: float
    unit: str


@dataclass
class Work:
    """The least that a job must do: operations in "float64" or "float32", or "bytes" to read."""

    amount: float
    kind: str


# A peer is an untimed set-up that returns the timed call. That call returns its answer, or a function
# that works the answer out after the clock has stopped, or the Timing of a program with its own clock.
Answer = float | Callable[[], float] | Timing
Solve = Callable[[], Answer]
Peers = dict[str, Callable[[], Solve]]


class Job:
    goal: float = 1  # times the fastest peer, at the large size; at the small size it is 1
    tolerance = 1e-6

    def __init__(self, programs: Programs, folder: Path, large: bool, vary: int) -> None:
        self.programs, self.folder, self.large, self.vary = programs, folder, large, vary
        self.out = folder / "out"
        self.rng = np.random.default_rng(vary)
        self.choose_sizes()

    def choose_sizes(self) -> None:
        pass

    def size(self, small: int, large: int | None = None) -> int:
        usual = large if self.large and large else small
        return round(usual * self.rng.uniform(0.6, 1.4)) if self.vary else usual

    def saved(self, name: str, array: Array) -> str:
        np.save(self.folder / name, array)
        return name

    def prepare(self) -> Json:
        """Writes the job's files, once and before any contestant starts, and gives the pipeline."""
        return {}

    def attempt(self, pipeline: Json) -> Timing:
        command, runs = self.programs.run(pipeline, self.out)
        return Timing(*self.outcome(command, runs), command.wall, command.memory, runs)

    def outcome(self, command: Command, runs: list[Json]) -> tuple[float, float]:
        """Talweg's seconds and answer."""
        return runs[0]["seconds"], runs[0]["objective"]

    def peers(self) -> Peers:
        return {}

    def expected(self) -> float | None:
        """The answer, where mathematics or NumPy gives it. Otherwise the peers' answers decide."""
        return None

    def is_right(self, answer: float, references: list[float]) -> bool:
        return abs(answer / min(references) - 1) <= self.tolerance  # too low is another problem's answer

    def work(self, best: Timing) -> Work | None:
        return None

    def allowances(self, best: Timing, repeats: int) -> list[Allowance]:
        return []


class ToZero(Job):
    """A job whose least value is 0."""

    tolerance = 1e-8

    def expected(self) -> float:
        return 0

    def is_right(self, answer: float, references: list[float]) -> bool:
        return 0 <= answer <= self.tolerance
