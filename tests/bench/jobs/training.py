"""Epochs of Adam on a network; the answer is the training loss at the end."""
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from job import Allowance, Answer, Array, Peers, Solve, Timing, Work
from jobs.data import fashion, fashion_source
from jobs.network import Layers, Network
from programs import Command, Json


class Minibatch(Network):
    epochs: int
    batch: int

    def prepare(self) -> Json:
        return {"problem": self.problem(), "stop": {"epochs": self.epochs},
                "optimizer": {"use": "adam", "step": 1e-3, "batch": self.batch}}

    def outcome(self, command: Command, runs: list[Json]) -> tuple[float, float]:
        taken, steps = runs[0]["iterations"], self.epochs * (self.rows // self.batch)
        if taken < steps:  # the loss alone would not show a missing epoch
            raise RuntimeError(f"{taken} iterations, where {self.epochs} epochs take {steps} steps")
        return super().outcome(command, runs)

    def is_right(self, answer: float, references: list[float]) -> bool:
        return min(references) / 1.15 <= answer <= 1.15 * max(references)  # the order of the rows differs

    def work(self, best: Timing) -> Work:
        first, others = self.weight_counts()
        return Work(self.epochs * self.rows * (4 * first + 6 * others), self.dtype)

    def peers(self) -> Peers:
        return {"pytorch fused adam": self.with_torch, "jax jit+scan": self.with_jax}

    def with_torch(self) -> Solve:
        torch, loss, start, x, y = self.torch_loss()

        def solve() -> Answer:
            layers = [tuple(p.clone().requires_grad_() for p in layer) for layer in self.split(start)]
            adam = torch.optim.Adam(chain(*layers), lr=1e-3, fused=True)
            for _ in range(self.epochs):
                for rows in torch.randperm(len(x)).split(self.batch):
                    adam.zero_grad()
                    loss(layers, x.index_select(0, rows), y[rows]).backward()
                    adam.step()
            return lambda: float(loss(layers, x, y).detach())

        return solve

    def with_jax(self) -> Solve:
        import optax
        jax, loss, start, x, y = self.jax_loss()
        adam, steps = optax.adam(1e-3), len(x) // self.batch
        order = np.concatenate([self.rng.permutation(len(x))[:steps * self.batch].reshape(steps, -1)
                                for _ in range(self.epochs)])

        def train(layers: Layers, x: Any, y: Any, order: Any) -> Any:
            def step(carry: Any, rows: Any) -> Any:
                updates, state = adam.update(jax.grad(loss)(carry[0], x[rows], y[rows]), carry[1])
                return (optax.apply_updates(carry[0], updates), state), None

            return jax.lax.scan(step, (layers, adam.init(layers)), order)[0][0]

        compiled = jax.jit(train)

        def solve() -> Answer:
            layers = jax.block_until_ready(compiled(self.split(start), x, y, order))
            return lambda: float(loss(layers, x, y))

        return solve


class ImageNetwork(Minibatch):
    """Adam on Fashion-MNIST, and its peak memory."""

    goal, activation, dtype, epochs = 1.5, "relu", "float32", 3

    def choose_sizes(self) -> None:
        self.rows = 60000 if self.large else 15000
        self.widths, self.batch = (784, self.size(32, 128), 10), self.size(128)

    @cached_property
    def data(self) -> tuple[Array, Array]:
        return fashion(self.rows, self.dtype)

    def source(self) -> Json:
        return fashion_source(self.rows)

    def allowances(self, best: Timing, repeats: int) -> list[Allowance]:
        return [Allowance("peak memory", best.memory / (self.rows * 784 * 4), 1.3, "x the data as float32")]


class TableNetwork(Minibatch):
    """Adam on a small network, where a step's overhead counts."""

    goal, loss, epochs = 2, "squared", 20

    def choose_sizes(self) -> None:
        self.rows, self.batch = self.size(2000, 20000), self.size(64)
        self.widths = (self.size(10), self.size(32), self.size(32), 1)

    @cached_property
    def data(self) -> tuple[Array, Array]:
        x = self.rng.uniform(-1, 1, (self.rows, self.widths[0]))
        return x, np.sin(3 * x[:, 0] * x[:, 1]) + x[:, 2] ** 2 + 0.3 * self.rng.normal(size=self.rows)


class DeepNetwork(TableNetwork):
    """Adam on a deep, narrow network."""

    goal, gain = 1, 3 ** 0.5  # the signal keeps its size from layer to layer

    def choose_sizes(self) -> None:
        self.rows, self.batch = self.size(2000, 20000), self.size(64)
        self.widths = (4, *[self.size(16)] * self.size(8, 16), 1)

    def __str__(self) -> str:
        return f"{len(self.widths) - 2} tanh layers of {self.widths[1]}, {self.rows} rows, {self.dtype}"

    def peers(self) -> Peers:
        return {"jax jit+scan": self.with_jax}  # PyTorch is far behind on small layers
