"""A multilayer perceptron with given starting weights, in talweg's, NumPy's, JAX's and PyTorch's terms."""
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from job import Array, Job
from programs import Json

Layers = list[tuple[Any, Any]]


class Network(Job):
    activation, loss, dtype = "tanh", "softmax", "float64"
    gain = 1.0  # of the starting weights
    rows: int
    widths: tuple[int, ...]

    def __str__(self) -> str:
        return f"{'-'.join(map(str, self.widths))} {self.activation}, {self.rows} rows, {self.dtype}"

    @cached_property
    def start(self) -> Array:
        rng = np.random.default_rng(self.vary + 1)
        return np.concatenate([self.gain * rng.uniform(-1, 1, (m + 1) * n) / np.sqrt(m)
                               for m, n in pairwise(self.widths)])

    @cached_property
    def data(self) -> tuple[Array, Array]:
        classes = max(self.widths[-1], 2)
        return self.rng.normal(size=(self.rows, self.widths[0])), self.rng.integers(0, classes, self.rows)

    def source(self) -> Json:
        x, y = self.data
        return {"path": self.saved("x.npy", x), "labels": self.saved("y.npy", y)}

    def problem(self) -> Json:
        layers = [layer for n in self.widths[1:] for layer in ({"use": "dense", "units": n}, self.activation)]
        return {"use": "network", "data": self.source(), "layers": layers[:-1], "loss": self.loss,
                "precision": self.dtype, "start": self.saved("start.npy", self.start)}

    def prepare(self) -> Json:
        return {"problem": self.problem(), "optimizer": "gd", "stop": {"iterations": 0}}

    def weight_counts(self) -> tuple[int, int]:
        """Of the first layer, which passes nothing back to its inputs, and of the others together."""
        first, *others = (m * n for m, n in pairwise(self.widths))
        return first, sum(others)

    def split(self, flat: Any) -> Layers:
        layers, at = [], 0
        for m, n in pairwise(self.widths):
            layers.append((flat[at:at + m * n].reshape(n, m), flat[at + m * n:at + m * n + n]))
            at += m * n + n
        return layers

    def forward(self, x: Array) -> tuple[Array, Array]:
        """The hidden units and the classes' probabilities, with one tanh layer and softmax."""
        (w1, b1), (w2, b2) = self.split(self.start)
        hidden = np.tanh(x @ w1.T + b1)
        odds = np.exp(hidden @ w2.T + b2)
        return hidden, odds / odds.sum(axis=1, keepdims=True)

    def jax_loss(self) -> tuple[Any, ...]:
        """The module, the loss, and the start and the data as its arrays."""
        import jax
        import optax
        jax.config.update("jax_enable_x64", self.dtype == "float64")

        def loss(layers: Layers, x: Any, y: Any) -> Any:
            for w, b in layers[:-1]:
                x = getattr(jax.nn, self.activation)(x @ w.T + b)
            z = x @ layers[-1][0].T + layers[-1][1]
            if self.loss == "squared":
                return ((z[:, 0] - y) ** 2).mean() / 2
            return optax.softmax_cross_entropy_with_integer_labels(z, y).mean()

        return jax, loss, *map(jax.numpy.asarray, (self.start.astype(self.dtype), *self.data))

    def torch_loss(self) -> tuple[Any, ...]:
        import torch
        from torch.nn import functional

        def loss(layers: Layers, x: Any, y: Any) -> Any:
            for w, b in layers[:-1]:
                x = getattr(torch, self.activation)(functional.linear(x, w, b))
            z = functional.linear(x, *layers[-1])
            if self.loss == "squared":
                return functional.mse_loss(z[:, 0], y) / 2
            return functional.cross_entropy(z, y)

        return torch, loss, *map(torch.tensor, (self.start.astype(self.dtype), *self.data))
