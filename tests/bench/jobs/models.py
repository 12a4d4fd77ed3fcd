"""Problems typed as formulas: a curve fit, and optimal control."""
from functools import cached_property, partial
from typing import Any

import numpy as np

from job import Allowance, Array, Job, Peers, Solve, Timing
from jobs.data import write_csv
from programs import Json


class CurveFit(Job):
    """Two peaks on a decaying background; the peers get a hand-derived Jacobian."""

    goal = 5
    start = {"a": 97, "k": 0.009, "b": 100, "m": 65, "s": 20, "c": 70, "n": 178, "w": 16.5}

    def choose_sizes(self) -> None:
        self.rows = self.size(5000, 500000)

    def __str__(self) -> str:
        return f"8 parameters, {self.rows} rows"

    @staticmethod
    def model(p: Any, t: Array) -> Any:
        return p[0] * np.exp(-p[1] * t) + sum(h * np.exp(-((t - m) / s) ** 2) for h, m, s in (p[2:5], p[5:8]))

    @cached_property
    def data(self) -> tuple[Array, Array]:
        t, truth = np.linspace(1, 250, self.rows), [98.8, 0.0105, 100.5, 67.5, 23.1, 72, 179, 18.4]
        return t, self.model(truth, t) + 2.5 * self.rng.normal(size=self.rows)

    def prepare(self) -> Json:
        path = write_csv(self.folder / "peaks.csv", np.column_stack(self.data), 17)
        data = {"path": path, "names": ["t", "y"]}
        return {"problem": {"use": "fit", "data": data, "variables": self.start,
                            "model": "y = a*exp(-k*t) + b*exp(-((t - m)/s)^2) + c*exp(-((t - n)/w)^2)"}}

    def peers(self) -> Peers:
        return {f"scipy {method}": partial(self.with_scipy, method) for method in ("lm", "trf")}

    def with_scipy(self, method: str) -> Solve:
        from scipy.optimize import least_squares
        t, y = self.data

        def jacobian(p: Array) -> Array:
            decay = np.exp(-p[1] * t)
            columns = [decay, -p[0] * t * decay]
            for h, m, s in (p[2:5], p[5:8]):
                u = (t - m) / s
                peak = np.exp(-u * u)
                slope = 2 * h / s * u * peak
                columns += [peak, slope, slope * u]
            return np.array(columns).T

        return lambda: float(least_squares(lambda p: self.model(p, t) - y, list(self.start.values()),
                                           jacobian, method=method, x_scale="jac").cost)


class Control(Job):
    """A large sparse constrained problem: steering a Van der Pol oscillator with a bounded force."""

    goal = 2

    def choose_sizes(self) -> None:
        self.steps = self.size(300, 10000)

    def __str__(self) -> str:
        return f"{3 * self.steps} variables, {2 * self.steps} equalities, bounds"

    def prepare(self) -> Json:
        return self.pipeline(self.steps)

    @staticmethod
    def pipeline(steps: int) -> Json:
        return {"optimizer": "kkt", "stop": {"gradient": 1e-8}, "problem": {
            "use": "formula",
            "define": {"n": steps, "h": "10/n"},
            "variables": {"p": {"size": "n", "start": 0, "min": -0.25}, "q": {"size": "n", "start": 0},
                          "u": {"size": "n", "start": 0, "min": -1, "max": 1}},
            "minimize": "sum(p[i]^2 + q[i]^2 + u[i]^2 for i in 1..n)",
            "subject_to": ["p[1] == 0", "q[1] == 1",
                           "p[i+1] == p[i] + h*((1 - q[i]^2)*p[i] - q[i] + u[i]) for i in 1..n-1",
                           "q[i+1] == q[i] + h*p[i] for i in 1..n-1"]}}

    def peers(self) -> Peers:
        return {"ipopt + casadi": self.with_ipopt}

    def with_ipopt(self) -> Solve:
        import casadi
        n, h = self.steps, 10 / self.steps
        p, q, u = (casadi.SX.sym(name, n) for name in "pqu")
        rules = casadi.vertcat(p[0], q[0] - 1, p[1:] - (p + h * ((1 - q ** 2) * p - q + u))[:-1],
                               q[1:] - (q + h * p)[:-1])
        x = casadi.vertcat(p, q, u)
        solver = casadi.nlpsol("control", "ipopt", {"x": x, "f": casadi.sumsqr(x), "g": rules},
                               {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes"}})
        low, high = np.repeat([-0.25, -np.inf, -1], n), np.repeat([np.inf, np.inf, 1], n)
        return lambda: float(solver(x0=0, lbx=low, ubx=high, lbg=0, ubg=0)["f"])


class TenfoldControl(Control):
    """`control` at ten times the size, and how its time and memory grow."""

    goal = 1

    def choose_sizes(self) -> None:
        super().choose_sizes()
        self.steps *= 10

    def allowances(self, best: Timing, repeats: int) -> list[Allowance]:
        usual = min((self.attempt(self.pipeline(self.steps // 10)) for _ in range(repeats)),
                    key=lambda timing: timing.seconds)
        return [Allowance("time", best.seconds / usual.seconds, 15, "x that of a tenth"),
                Allowance("peak memory", best.memory / usual.memory, 10, "x that of a tenth")]
