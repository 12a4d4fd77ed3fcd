"""L-BFGS with ten pairs on the extended Rosenbrock function, until its value is at most 1e-8.

The C programs share one callback, and their clock runs round the library's whole call."""
from functools import partial
from typing import Any

import numpy as np

from job import Array, Peers, Solve, Timing, ToZero
from programs import Json


def pipeline(n: int) -> Json:
    return {"optimizer": {"use": "lbfgs", "memory": 10}, "problem": {
        "use": "formula", "define": {"n": n // 2},
        "variables": {"x": {"size": "n", "start": -1.2}, "y": {"size": "n", "start": 1}},
        "minimize": "sum((1 - x[i])^2 + 100*(y[i] - x[i]^2)^2 for i in 1..n)"}}


class Rosenbrock(ToZero):
    count = 1

    def choose_sizes(self) -> None:
        self.n = 2 * self.size(5000, 500000)

    def __str__(self) -> str:
        return f"{self.n} variables"

    def peers(self) -> Peers:
        return {library: partial(self.with_library, library) for library in ("liblbfgs", "nlopt")}

    def with_library(self, library: str) -> Solve:
        return partial(self.in_c, library)

    def in_c(self, library: str) -> Timing:
        arguments = map(str, (self.count, self.n, self.tolerance))
        command = self.programs.watch(self.programs.rosenbrock(library), *arguments)
        seconds, worst = map(float, command.output.split())
        return Timing(seconds, worst, command.wall, command.memory)


class Formula(Rosenbrock):
    """`lbfgs` on many variables, typed as a formula."""

    def prepare(self) -> Json:
        return pipeline(self.n) | {"stop": {"objective": self.tolerance}}


class Callbacks(Rosenbrock):
    """`lbfgs` on many variables, through the C API."""

    def attempt(self, pipeline: Json) -> Timing:
        return self.in_c("talweg")


class ManySolves(Callbacks):
    """Many solves of two variables, through the C API; the answer is the worst value."""

    def choose_sizes(self) -> None:
        self.n, self.count = 2, self.size(100, 2000)

    def __str__(self) -> str:
        return f"{self.count} solves of {self.n} variables"

    def peers(self) -> Peers:
        return super().peers() | {"scipy l-bfgs-b": self.with_scipy}

    def with_scipy(self) -> Solve:
        from scipy.optimize import minimize

        def evaluate(x: Array) -> tuple[float, Array]:
            along, across = 1 - x[0], x[1] - x[0] ** 2
            return along ** 2 + 100 * across ** 2, np.array([-2 * along - 400 * x[0] * across, 200 * across])

        def stop(intermediate_result: Any) -> None:
            if intermediate_result.fun <= self.tolerance:
                raise StopIteration

        return lambda: max(float(minimize(evaluate, [-1.2 + k / self.count, 1], jac=True, method="L-BFGS-B",
                                          tol=0, callback=stop).fun) for k in range(self.count))
