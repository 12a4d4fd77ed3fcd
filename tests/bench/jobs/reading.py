"""Reading each format. The answer is the loss of a given linear model, which depends on every cell.

The time is that of reading alone, in a warm process. Talweg's includes checking every cell."""
import struct
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from job import Answer, Array, Job, Peers, Solve, Timing, Work
from jobs.data import Documents, write_csv
from programs import Command, Json, checked


class Reading(Job):
    tolerance = 1e-10
    name: str
    rows: int
    columns: int

    def __str__(self) -> str:
        return f"{self.rows} rows, {self.columns} columns"

    @cached_property
    def start(self) -> Array:
        return np.random.default_rng(self.vary + 1).normal(size=self.columns + 1)

    def write(self) -> Json:
        raise NotImplementedError

    def prepare(self) -> Json:
        return {"optimizer": "gd", "stop": {"iterations": 0}, "problem": {
            "use": "network", "data": self.write(), "layers": [{"use": "dense", "units": 1}],
            "loss": "squared", "start": self.saved("start.npy", self.start)}}

    def outcome(self, command: Command, runs: list[Json]) -> tuple[float, float]:
        program = self.programs.compiled("pipeline", *self.programs.linking("talweg"))
        seconds = float(checked(program, self.out.with_suffix(".yaml")))
        return min(seconds, command.wall), runs[0]["objective"]  # the command does all of that too

    def work(self, best: Timing) -> Work:
        return Work((self.folder / self.name).stat().st_size, "bytes")

    def loss(self, x: Any, y: Array) -> float:
        return float(np.mean((x @ self.start[:-1] + self.start[-1] - y) ** 2) / 2)


class Table(Reading):
    """The last column is the target."""

    @cached_property
    def table(self) -> Array:
        return np.round(self.rng.normal(size=(self.rows, self.columns + 1)), 6)

    def table_loss(self, table: Any) -> float:
        cells = np.asarray(table)
        return self.loss(cells[:, :-1], cells[:, -1])

    def expected(self) -> float:
        return self.table_loss(self.table)

    def reader(self, read: Callable[..., Any], **options: Any) -> Solve:
        return lambda: partial(self.table_loss, read(self.folder / self.name, **options))


class Csv(Table):
    """Reading CSV."""

    name = "table.csv"

    def choose_sizes(self) -> None:
        self.rows, self.columns = self.size(10000, 200000), self.size(20)

    def write(self) -> Json:
        return {"path": write_csv(self.folder / self.name, self.table, 8)}

    def peers(self) -> Peers:
        return {"pandas read_csv": self.with_pandas,
                "numpy loadtxt": partial(self.reader, np.loadtxt, delimiter=",", skiprows=1)}

    def with_pandas(self) -> Solve:
        import pandas
        return self.reader(pandas.read_csv)


class GzippedCsv(Csv):
    """Reading gzipped CSV."""

    name = "table.csv.gz"


class Npy(Table):
    """Reading a NumPy array."""

    name = "table.npy"

    def choose_sizes(self) -> None:
        self.rows, self.columns = self.size(20000, 300000), self.size(100)

    def write(self) -> Json:
        return {"path": self.saved(self.name, self.table)}

    def peers(self) -> Peers:
        return {"numpy load": partial(self.reader, np.load)}


class Idx(Reading):
    """Reading images in IDX."""

    name, columns = "images.idx", 28 * 28

    def choose_sizes(self) -> None:
        self.rows = self.size(10000, 120000)

    @cached_property
    def data(self) -> tuple[Array, Array]:
        cells = self.rng.integers(0, 256, (self.rows, self.columns + 1), np.uint8)
        return cells[:, :-1], cells[:, -1]

    def write(self) -> Json:
        images, labels = self.data
        (self.folder / self.name).write_bytes(struct.pack(">4I", 0x803, self.rows, 28, 28) + images.tobytes())
        (self.folder / "labels.idx").write_bytes(struct.pack(">2I", 0x801, self.rows) + labels.tobytes())
        return {"path": self.name, "labels": "labels.idx"}

    def expected(self) -> float:
        return self.loss(*self.data)

    def peers(self) -> Peers:
        return {"numpy fromfile": lambda: self.with_numpy}

    def with_numpy(self) -> Answer:
        images = np.fromfile(self.folder / self.name, np.uint8, offset=16).reshape(self.rows, -1)
        return partial(self.loss, images, np.fromfile(self.folder / "labels.idx", np.uint8, offset=8))


class Libsvm(Reading):
    """Reading sparse rows in LIBSVM's format."""

    name = "rows.libsvm"

    def choose_sizes(self) -> None:
        self.rows = self.size(5000, 100000)
        self.documents = Documents.draw(self.rng, self.rows, self.size(5000, 50000))
        self.columns = int(self.documents.indices.max()) + 1

    def write(self) -> Json:
        return {"path": self.documents.write(self.folder / self.name)}

    def expected(self) -> float:
        rows = self.documents
        z = (rows.values * self.start[rows.indices]).sum(axis=1) + self.start[-1]
        return float(np.mean((z - rows.labels) ** 2) / 2)

    def peers(self) -> Peers:
        return {"scikit-learn": self.with_sklearn}

    def with_sklearn(self) -> Solve:
        from sklearn.datasets import load_svmlight_file
        return lambda: partial(self.loss, *load_svmlight_file(self.folder / self.name, zero_based=False))
