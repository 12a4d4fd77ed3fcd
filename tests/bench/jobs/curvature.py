"""A network's exact Hessian, its differences and its spectrum, against automatic differentiation."""
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from job import Answer, Array, Peers, Solve, Timing, Work
from jobs.data import fashion, fashion_source
from jobs.network import Network
from programs import Command, Json


def norm_of(matrix: Any) -> Answer:
    return lambda: float(np.linalg.norm(matrix))


class Curvature(Network):
    """An analysis at the starting weights. For a matrix, the answer is its Frobenius norm."""

    tolerance = 1e-9
    analysis: Json

    def prepare(self) -> Json:
        return super().prepare() | {"analyses": [self.analysis]}

    def outcome(self, command: Command, runs: list[Json]) -> tuple[float, float]:
        return runs[0]["analyses"][0]["seconds"], float(np.linalg.norm(np.load(self.out / "hessian.npy")))

    def is_right(self, answer: float, references: list[float]) -> bool:
        return abs(answer / float(np.median(references)) - 1) <= self.tolerance


class DenseHessian(Curvature):
    """The whole exact Hessian."""

    goal = 10
    analysis = {"use": "hessian", "estimator": "exact"}

    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(200, 1000), (self.size(16, 64), self.size(8, 24), 10)

    def peers(self) -> Peers:
        return {"jax, 32 columns at a time": self.with_jax, "pytorch func, 32 at a time": self.with_torch}

    def with_jax(self) -> Solve:
        jax, loss, start, x, y = self.jax_loss()

        def hessian(flat: Any, x: Any, y: Any) -> Any:
            _, product = jax.linearize(jax.grad(lambda w: loss(self.split(w), x, y)), flat)
            return jax.lax.map(product, jax.numpy.eye(len(flat)), batch_size=32)

        compiled = jax.jit(hessian)
        return lambda: norm_of(compiled(start, x, y).block_until_ready())

    def with_torch(self) -> Solve:
        torch, loss, start, x, y = self.torch_loss()
        hessian = torch.func.jacrev(torch.func.grad(lambda w: loss(self.split(w), x, y)), chunk_size=32)
        return lambda: norm_of(hessian(start))


class GradientDifferences(Curvature):
    """The Hessian from central differences of gradients, with the same step for all contestants."""

    tolerance, step = 1e-6, 1e-5
    analysis: Json = {"use": "hessian", "estimator": {"use": "finite-difference", "step": step}}

    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(200, 1000), (self.size(16, 32), self.size(8, 16), 10)

    def peers(self) -> Peers:
        return {"jax, 32 at a time": self.with_jax}

    def with_jax(self) -> Solve:
        jax, loss, start, x, y = self.jax_loss()
        compiled = jax.jit(lambda w, x, y: self.differences(jax, lambda w: loss(self.split(w), x, y), w))
        return lambda: norm_of(compiled(start, x, y).block_until_ready())

    def differences(self, jax: Any, f: Any, w: Any) -> Any:
        step, gradient = self.step, jax.grad(f)
        return jax.lax.map(lambda e: (gradient(w + e) - gradient(w - e)) / (2 * step),
                           step * jax.numpy.eye(len(w)), batch_size=32)


class ValueDifferences(GradientDifferences):
    """The Hessian from central differences of values."""

    tolerance = 1e-5
    analysis = {"use": "hessian", "estimator": {"use": "finite-difference", "of": "values"}}

    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(100, 400), (self.size(4, 8), self.size(4, 8), 3)

    def differences(self, jax: Any, f: Any, w: Any) -> Any:
        step, (i, j) = 1e-4, np.tril_indices(len(w))
        steps = step * jax.numpy.eye(len(w))

        def entry(pair: Any) -> Any:
            a, b = steps[pair[0]], steps[pair[1]]
            return (f(w + a + b) - f(w + a - b) - f(w - a + b) + f(w - a - b)) / (4 * step * step)

        entries = jax.lax.map(entry, (i, j), batch_size=32)
        return jax.numpy.zeros_like(steps).at[i, j].set(entries).at[j, i].set(entries)


class Spectrum(Curvature):
    """The Hessian's ten largest eigenvalues, to 1e-3; the answer is their sum."""

    goal, dtype, tolerance = 2, "float32", 1e-3
    analysis = {"use": "spectrum", "top": 10, "tolerance": 1e-3}

    def choose_sizes(self) -> None:
        self.rows, self.widths = self.size(1000, 10000), (784, self.size(16, 64), 10)

    @cached_property
    def data(self) -> tuple[Array, Array]:
        return fashion(self.rows, self.dtype)

    def source(self) -> Json:
        return fashion_source(self.rows)

    def outcome(self, command: Command, runs: list[Json]) -> tuple[float, float]:
        return runs[0]["analyses"][0]["seconds"], sum(runs[0]["analyses"][0]["eigenvalues"])

    def work(self, best: Timing) -> Work:
        first, others = self.weight_counts()
        products = best.runs[0]["analyses"][0]["products"]
        return Work(products * self.rows * (4 * first + 12 * others), self.dtype)

    def peers(self) -> Peers:
        return {"jax + arpack": self.with_jax, "pytorch + arpack": self.with_torch}

    def arpack(self, product: Callable[[Array], Any], threads: int | None) -> float:
        from scipy.sparse.linalg import LinearOperator, eigsh
        from threadpoolctl import threadpool_limits
        operator = LinearOperator((len(self.start),) * 2, product, dtype=self.dtype)
        with threadpool_limits(threads, user_api="blas"):
            return float(eigsh(operator, 10, which="LA", tol=1e-3, return_eigenvectors=False).sum())

    def with_jax(self) -> Solve:
        jax, loss, start, x, y = self.jax_loss()
        linearize = jax.jit(
            lambda w, x, y: jax.linearize(jax.grad(lambda w: loss(self.split(w), x, y)), w)[1])
        apply = jax.jit(lambda linear, v: linear(v))

        def solve() -> Answer:
            hessian = linearize(start, x, y)
            return self.arpack(lambda v: np.array(apply(hessian, v)), 1)  # two thread pools would fight

        return solve

    def with_torch(self) -> Solve:
        torch, loss, start, x, y = self.torch_loss()
        start.requires_grad_()

        def solve() -> Answer:
            grad = torch.autograd.grad
            g, = grad(loss(self.split(start), x, y), start, create_graph=True)
            return self.arpack(lambda v: grad(g, start, torch.tensor(v), retain_graph=True)[0].numpy(), None)

        return solve
