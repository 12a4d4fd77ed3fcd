"""Whole commands: `predict`, a comparison with its report, the core's loop, and start-up."""
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from job import Allowance, Answer, Array, Job, Peers, Solve, Timing, ToZero
from jobs import rosenbrock
from jobs.data import write_csv
from jobs.network import Network
from programs import Command, Json


class Predict(Network):
    """A stored network's predictions, from CSV to CSV; the answer is a weighted sum of them all."""

    tolerance = 1e-9

    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(5000, 100000), (self.size(20), self.size(64), 5)

    @cached_property
    def data(self) -> tuple[Array, Array]:
        x = np.round(self.rng.normal(size=(self.rows, self.widths[0])), 6)
        return x, np.arange(self.rows) % self.widths[-1]

    def prepare(self) -> Json:
        write_csv(self.folder / "rows.csv", self.data[0], 8)
        self.programs.run(super().prepare(), self.out)
        return {}

    def attempt(self, pipeline: Json) -> Timing:
        command = self.programs.talweg("predict", self.out, self.folder / "rows.csv")
        return Timing(command.wall, self.answer_in(command.output.splitlines()), command.wall, command.memory)

    def predictions(self, x: Array) -> Array:
        p = self.forward(x)[1]
        return np.column_stack([p.argmax(axis=1), p])

    @staticmethod
    def weighted_sum(table: Array) -> float:
        return float(np.sum(table * np.random.default_rng(0).random(table.shape)))

    def answer_in(self, lines: Iterable[str]) -> float:
        return self.weighted_sum(np.loadtxt(lines, delimiter=",", skiprows=1))

    def expected(self) -> float:
        return self.weighted_sum(self.predictions(self.data[0]))

    def peers(self) -> Peers:
        return {"pandas + numpy": self.with_pandas}

    def with_pandas(self) -> Solve:
        import pandas
        path = self.folder / "predictions.csv"

        def solve() -> Answer:
            x = pandas.read_csv(self.folder / "rows.csv").to_numpy()
            np.savetxt(path, self.predictions(x), "%.17g", ",", header="class and probabilities")
            return lambda: self.answer_in(path.read_text().splitlines())

        return solve


class Report(ToZero):
    """Problems x 10 settings x seeds, with the report; the answer is the worst of the problems' bests."""

    def choose_sizes(self) -> None:
        self.problems, self.seeds = self.size(3, 10), self.size(3, 10)

    def __str__(self) -> str:
        return f"{self.problems} problems x 10 settings x {self.seeds} seeds"

    def prepare(self) -> Json:
        valley = {"use": "formula", "variables": {"x": -1.2, "y": 1}, "optimum": 0}
        return {"problems": [valley | {"label": f"valley {k}", "minimize": f"(1 - x)^2 + {k * k}*(y - x^2)^2"}
                             for k in range(1, self.problems + 1)],
                "optimizers": [{"use": "lbfgs", "memory": {"sweep": [2, 3, 5, 10, 20]}},
                               {"use": "adam", "step": {"sweep": [0.003, 0.01, 0.03, 0.1, 0.3]}}],
                "repeats": self.seeds, "scatter": 0.2, "stop": {"iterations": 1000}}

    def outcome(self, command: Command, runs: list[Json]) -> tuple[float, float]:
        if len(runs) != self.problems * 10 * self.seeds:
            raise RuntimeError(f"only {len(runs)} runs")
        return command.wall, max(min(run["objective"] for run in runs if run["problem"] == problem)
                                 for problem in {run["problem"] for run in runs})

    def allowances(self, best: Timing, repeats: int) -> list[Allowance]:
        return [Allowance("whole command", best.wall, 2 * sum(run["seconds"] for run in best.runs) + 2, "s"),
                Allowance("page", (self.out / "report.html").stat().st_size / 1e6, 5, "MB")]


class Iteration(Job):
    """Fixed steps down a bowl of two variables, which cost little besides the core's loop."""

    def choose_sizes(self) -> None:
        self.steps = self.size(300000, 3000000)

    def __str__(self) -> str:
        return f"{self.steps} steps on 2 variables"

    def prepare(self) -> Json:
        return {"problem": {"use": "formula", "variables": {"x": 1, "y": 1}, "minimize": "x^2/2 + y^2"},
                "optimizer": {"use": "gd", "step": 1 / self.steps}, "stop": {"iterations": self.steps}}

    def expected(self) -> float:
        x, y = ((1 - curvature / self.steps) ** self.steps for curvature in (1, 2))
        return x * x / 2 + y * y

    def allowances(self, best: Timing, repeats: int) -> list[Allowance]:
        return [Allowance("whole command", 1e6 * best.wall / self.steps, 1, "µs an iteration")]


class StartUp(ToZero):
    """A one-run pipeline, from start to exit."""

    def choose_sizes(self) -> None:
        self.n = 2 * self.size(1, 100)

    def __str__(self) -> str:
        return f"one run on {self.n} variables"

    def prepare(self) -> Json:
        return {"problem": rosenbrock.pipeline(self.n)["problem"]}

    def outcome(self, command: Command, runs: list[Json]) -> tuple[float, float]:
        return command.wall, runs[0]["objective"]

    def allowances(self, best: Timing, repeats: int) -> list[Allowance]:
        if self.large:  # here the run itself is no longer negligible
            return [Allowance("besides the run", 1e3 * (best.wall - best.runs[0]["seconds"]), 30, "ms")]
        return [Allowance("whole command", 1e3 * best.wall, 30, "ms")]
