"""Penalized linear classifiers, solved by the default optimizer; the answer is the objective."""
from functools import cached_property, partial
from typing import Any

import numpy as np

from job import Answer, Array, Job, Peers, Solve
from jobs.data import Documents, fashion, fashion_source
from programs import Json


class Regression(Job):
    loss, units = "sigmoid", 1
    rows: int
    columns: int
    l2: float
    gradient: float
    solvers: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.rows} rows, {self.columns} columns, l2 {self.l2}, gradient {self.gradient}"

    @cached_property
    def data(self) -> tuple[Any, Array]:
        raise NotImplementedError

    def source(self) -> Json:
        return {"path": self.saved("x.npy", self.data[0]), "labels": self.saved("y.npy", self.data[1])}

    def prepare(self) -> Json:
        return {"problem": {"use": "network", "data": self.source(), "loss": self.loss, "l2": self.l2,
                            "layers": [{"use": "dense", "units": self.units}]},
                "stop": {"gradient": self.gradient}}

    def peers(self) -> Peers:
        return {f"scikit-learn {solver}": partial(self.with_sklearn, solver=solver, tol=self.gradient)
                for solver in self.solvers}

    def fitted(self, **options: Any) -> Any:
        from sklearn.linear_model import LogisticRegression
        return LogisticRegression(C=1 / (self.l2 * self.rows), max_iter=10000, **options).fit(*self.data)

    def with_sklearn(self, **options: Any) -> Solve:
        from sklearn.metrics import log_loss
        x, y = self.data

        def solve() -> Answer:
            model = self.fitted(**options)
            return lambda: float(log_loss(y, model.predict_proba(x)) + self.l2 / 2 * (model.coef_ ** 2).sum())

        return solve


class Logistic(Regression):
    """Logistic regression on ill-conditioned columns."""

    goal, l2, gradient = 5, 1e-5, 1e-7
    solvers = ("newton-cholesky",)  # lbfgs and newton-cg take about a hundred times as long

    def choose_sizes(self) -> None:
        self.rows, self.columns = self.size(10000, 200000), self.size(30, 100)

    @cached_property
    def data(self) -> tuple[Any, Array]:
        n, normal = self.columns, self.rng.normal
        x = normal(size=(self.rows, n)) @ (normal(size=(n, n)) * np.logspace(0, -2, n)[:, None])
        z = x @ normal(size=n)
        return x, (2 * z / z.std() + self.rng.logistic(size=self.rows) > 0).astype(np.int64)


class Softmax(Regression):
    """Softmax regression on Fashion-MNIST."""

    goal, loss, units, columns, l2, gradient = 5, "softmax", 10, 784, 1e-3, 1e-5
    solvers, tolerance = ("lbfgs", "newton-cg"), 1e-4

    def choose_sizes(self) -> None:
        self.rows = self.size(1000, 10000)

    @cached_property
    def data(self) -> tuple[Any, Array]:
        return fashion(self.rows, "float64")

    def source(self) -> Json:
        return fashion_source(self.rows)


class SparseLogistic(Regression):
    """Logistic regression on sparse rows."""

    l2, gradient = 1e-5, 1e-7
    tolerance = 1e-4  # LIBLINEAR penalizes the bias too

    def choose_sizes(self) -> None:
        self.rows, self.columns = self.size(5000, 100000), self.size(5000, 50000)

    @cached_property
    def documents(self) -> Documents:
        return Documents.draw(self.rng, self.rows, self.columns)

    @cached_property
    def data(self) -> tuple[Any, Array]:
        return self.documents.matrix(), self.documents.labels

    def source(self) -> Json:
        return {"path": self.documents.write(self.folder / "rows.libsvm")}

    def peers(self) -> Peers:
        return {"liblinear primal": partial(self.with_liblinear, False),
                "liblinear dual": partial(self.with_liblinear, True)}

    def with_liblinear(self, dual: bool) -> Solve:
        """Its tolerance means something else, so it gets the loosest that gives the same gradient."""
        x, y = self.data
        for digits in range(1, 10):
            options = {"solver": "liblinear", "dual": dual, "tol": 0.1 ** digits, "random_state": 0}
            model = self.fitted(**options)
            g = x.T @ (model.predict_proba(x)[:, 1] - y) / self.rows + self.l2 * model.coef_[0]
            if abs(g).max() <= self.gradient:
                return self.with_sklearn(**options)
        raise RuntimeError(f"no tolerance gives a gradient of {self.gradient}")
