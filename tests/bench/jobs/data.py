"""Data that several jobs use."""
import gzip
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from job import Array
from programs import Json, Missing

FASHION = Path("/usr/share/datasets/fashion-mnist")
IMAGES, LABELS = FASHION / "train-images-idx3-ubyte.gz", FASHION / "train-labels-idx1-ubyte.gz"


def fashion(rows: int, dtype: str) -> tuple[Array, Array]:
    def read(path: Path, header: int, width: int) -> Array:
        with gzip.open(path) as file:
            return np.frombuffer(file.read(header + rows * width), np.uint8, offset=header)

    return (read(IMAGES, 16, 784).reshape(-1, 784) / 255).astype(dtype), read(LABELS, 8, 1).astype(np.int64)


def fashion_source(rows: int) -> Json:
    if not IMAGES.exists():
        raise Missing("Fashion-MNIST is not installed")
    return {"path": str(IMAGES), "format": "idx", "scale": 1 / 255, "labels": str(LABELS), "rows": rows}


def write_csv(path: Path, table: Array, digits: int) -> str:
    """Columns are named x1, x2, and so on. A name that ends in .gz is gzipped."""
    header = ",".join(f"x{k + 1}" for k in range(table.shape[1]))
    with gzip.open(path, "wb", compresslevel=4) if path.suffix == ".gz" else path.open("wb") as file:
        np.savetxt(file, table, f"%.{digits}g", ",", header=header, comments="")
    return path.name


@dataclass
class Documents:
    """Sparse rows of unit length with two classes, like texts: a few columns are common, most are rare."""

    indices: Array  # [rows x entries], rising within a row
    values: Array
    labels: Array

    @staticmethod
    def draw(rng: np.random.Generator, rows: int, columns: int, entries: int = 40) -> "Documents":
        indices = np.sort((columns - entries) * rng.random((rows, entries)) ** 4).astype(np.int32)
        indices += np.arange(entries, dtype=np.int32)
        values = rng.uniform(0.1, 1, (rows, entries)) * np.log(2 + indices)
        values = np.round(values / np.linalg.norm(values, axis=1, keepdims=True), 5)
        z = (values * rng.normal(size=columns)[indices]).sum(axis=1)
        return Documents(indices, values, 1 * (3 * (z - z.mean()) / z.std() + rng.logistic(size=rows) > 0))

    def write(self, path: Path) -> str:
        rows, entries = self.values.shape
        pairs = np.stack([self.indices + 1, self.values], axis=2).reshape(rows, -1)
        np.savetxt(path, np.column_stack([self.labels, pairs]), "%d" + " %d:%.5f" * entries)
        return path.name

    def matrix(self) -> Any:
        from scipy.sparse import csr_matrix
        starts = np.arange(0, self.values.size + 1, self.values.shape[1])
        return csr_matrix((self.values.ravel(), self.indices.ravel(), starts))
