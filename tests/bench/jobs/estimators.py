"""The approximations to a Hessian, against the same formulas derived by hand for NumPy and SciPy.

The analysis ends in a whole n x n matrix, so the peers write one too."""
import numpy as np

from job import Answer, Array, Peers, Solve
from jobs.curvature import Curvature, norm_of


def with_ones(x: Array) -> Array:
    return np.column_stack([x, np.ones(len(x))])


class Estimator(Curvature):
    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(200, 1000), (self.size(16, 64), self.size(8, 24), 10)

    def matrix(self) -> Array:
        """With the weights in any order, which the norm does not see."""
        raise NotImplementedError

    def expected(self) -> float:
        return float(np.linalg.norm(self.matrix()))

    def peers(self) -> Peers:
        return {"numpy": lambda: lambda: norm_of(self.matrix())}

    def factors(self) -> list[tuple[Array, Array]]:
        """Each layer's inputs a, [rows x in], and slopes d, [rows x classes x out]. The outer product
        is the mean over the rows of the sum over the classes of j j', where j has each layer's d (x) a."""
        x = self.data[0]
        hidden, p = self.forward(x)
        outputs = np.sqrt(p)[:, :, None] * (np.eye(p.shape[1]) - p[:, None, :])
        back = outputs.reshape(-1, p.shape[1]) @ self.split(self.start)[1][0]
        units = back.reshape(*p.shape, -1) * (1 - hidden ** 2)[:, None, :]
        return [(with_ones(x), units), (with_ones(hidden), outputs)]

    def outer_product(self) -> Array:
        first, second = ((d[..., None] * a[:, None, None, :]).reshape(self.rows * self.widths[-1], -1)
                         for a, d in self.factors())
        cross = first.T @ second
        return np.block([[first.T @ first, cross], [cross.T, second.T @ second]]) / self.rows


class OuterProduct(Estimator):
    """The Gauss-Newton matrix."""

    analysis = {"use": "hessian", "estimator": "outer-product"}

    def matrix(self) -> Array:
        return self.outer_product()


class SequentialInverse(Estimator):
    """The inverse of the Gauss-Newton matrix plus alpha I."""

    alpha = 1e-3
    analysis = {"use": "hessian", "estimator": {"use": "sequential-inverse", "alpha": alpha}, "inverse": True}

    def shifted(self) -> Array:
        b = self.outer_product()
        b[np.diag_indices_from(b)] += self.alpha
        return b

    def matrix(self) -> Array:
        return np.linalg.inv(self.shifted())

    def peers(self) -> Peers:
        return {"numpy + scipy cholesky": self.with_scipy}

    def with_scipy(self) -> Solve:
        from scipy.linalg.lapack import dpotrf, dpotri

        def solve() -> Answer:
            upper = dpotri(dpotrf(self.shifted().T, overwrite_a=True)[0], overwrite_c=True)[0]
            return norm_of(upper + np.triu(upper, 1).T)

        return solve


class OverManyRows(Estimator):
    """A cheap estimator gets enough rows to outweigh the writing of its matrix."""

    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(2000, 50000), (self.size(16, 64), self.size(8, 24), 10)

    def zeros(self) -> Array:
        return np.full((len(self.start),) * 2, 0.0)  # np.zeros would put off the writing


class Diagonal(OverManyRows):
    """The diagonal of the Gauss-Newton matrix."""

    analysis = {"use": "hessian", "estimator": {"use": "diagonal", "of": "outer-product"}}

    def matrix(self) -> Array:
        b = self.zeros()
        parts = [(np.einsum("rco,rco->ro", d, d).T @ (a * a)).ravel() for a, d in self.factors()]
        b[np.diag_indices_from(b)] = np.concatenate(parts) / self.rows
        return b


class Kronecker(OverManyRows):
    """Each layer's Kronecker factors, multiplied out."""

    analysis = {"use": "hessian", "estimator": "kronecker"}

    def matrix(self) -> Array:
        b, at = self.zeros(), 0
        for a, d in self.factors():
            slopes = d.reshape(-1, d.shape[2])
            end = at + a.shape[1] * d.shape[2]
            b[at:end, at:end] = np.kron(slopes.T @ slopes / self.rows, a.T @ a / self.rows)
            at = end
        return b


class QuasiNewton(Estimator):
    """BFGS along n conjugate steps, which ends in the inverse Hessian of a logistic regression."""

    loss, tolerance = "sigmoid", 1e-6
    analysis = {"use": "hessian", "estimator": "quasi-newton", "inverse": True}

    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(1000, 4000), (self.size(50, 400), 1)

    def __str__(self) -> str:
        return f"{self.rows} rows, {self.widths[0]} columns"

    def weighted_rows(self) -> Array:
        """The Hessian is A'A."""
        x = with_ones(self.data[0])
        p = 1 / (1 + np.exp(-x @ self.start))
        a: Array = x * np.sqrt(p * (1 - p) / self.rows)[:, None]
        return a

    def matrix(self) -> Array:
        a = self.weighted_rows()
        return np.linalg.inv(a.T @ a)

    def peers(self) -> Peers:
        return {"scipy bfgs": self.with_scipy}

    def with_scipy(self) -> Solve:
        from scipy.optimize import BFGS
        n = len(self.start)

        def solve() -> Answer:
            a, bfgs = self.weighted_rows(), BFGS()
            bfgs.initialize(n, "inv_hess")
            steps, changes = np.eye(n), np.empty((n, n))
            for k, s in enumerate(steps):
                s -= (changes[:k] @ s) @ steps[:k]
                y = (a @ s) @ a
                length = np.sqrt(s @ y)
                steps[k], changes[k] = s / length, y / length
                bfgs.update(steps[k], changes[k])
            return norm_of(bfgs.get_matrix())

        return solve
