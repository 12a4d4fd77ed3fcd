"""The hardware, its limits, and the peers' versions."""
import platform
import re
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from job import Work
from programs import Programs, checked, library_version

PACKAGES = {"NumPy": "numpy", "SciPy": "scipy", "pandas": "pandas", "JAX": "jax", "Optax": "optax",
            "PyTorch": "torch", "scikit-learn (with its LIBLINEAR)": "scikit-learn", "CasADi": "casadi"}


@dataclass
class Machine:
    operations: float  # a second, in float64
    bandwidth: float  # bytes a second
    threads: float

    @staticmethod
    def measure(programs: Programs) -> "Machine":
        peak = programs.compiled("peak", "-march=native", "-ffp-contract=fast", "-fopenmp")
        return Machine(*map(float, checked(peak).split()))

    def __str__(self) -> str:
        model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        return (f"{model[1] if model else platform.machine()}, {self.threads:.0f} threads: at most "
                f"{self.operations / 1e9:.0f} GFLOP/s in float64 and twice that in float32, and "
                f"{self.bandwidth / 1e9:.0f} GB/s from memory")

    def rate(self, work: Work, seconds: float) -> str:
        """The rate of some work, with its share of the limit."""
        limit = {"float64": self.operations, "float32": 2 * self.operations, "bytes": self.bandwidth}
        rate, unit = work.amount / seconds, "GB/s" if work.kind == "bytes" else "GFLOP/s"
        return f"{rate / 1e9:.3g} {unit} ({rate / limit[work.kind]:.0%})"


def peer_versions() -> str:
    installed = {package.name: package.version for package in metadata.distributions()}
    versions = {name: installed.get(package) for name, package in PACKAGES.items()}
    for record in Path(sys.prefix).glob("conda-meta/ipopt-*.json"):
        versions["Ipopt"] = record.name.split("-")[1]
    versions |= {"libLBFGS": library_version("liblbfgs"), "NLopt": library_version("nlopt")}
    return ", ".join(f"{name} {version}" for name, version in versions.items() if version)
