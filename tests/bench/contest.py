"""Runs one job at one size. As a script, it is the process in which one peer runs."""
import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from job import Allowance, Job, Timing, Work
from jobs import JOBS
from programs import Missing, Programs, checked

ENOUGH = 8  # seconds after which a slow contestant gets no further attempt
FAULTS = (OSError, RuntimeError, LookupError, TypeError, ValueError)


@dataclass
class Entry:
    """A contestant's best attempt, or why there is none."""

    timing: Timing | None = None
    remark: str = ""
    faulty: bool = False  # it failed, or its answer is wrong

    @property
    def counted(self) -> Timing | None:
        return None if self.faulty else self.timing


@dataclass
class Contest:
    name: str
    size: str
    description: str
    goal: float
    talweg: Entry = field(default_factory=Entry)
    peers: dict[str, Entry] = field(default_factory=dict)
    work: Work | None = None
    allowances: list[Allowance] = field(default_factory=list)

    @property
    def fastest_peer(self) -> tuple[float, str] | None:
        return min(((e.counted.seconds, peer) for peer, e in self.peers.items() if e.counted), default=None)

    @property
    def speedup(self) -> float | None:
        own, peer = self.talweg.counted, self.fastest_peer
        return peer[0] / own.seconds if own and peer else None

    @property
    def shortfalls(self) -> list[str]:
        found = [f"{a.what} {a.used:.3g} {a.unit}, allowed {a.allowed:.3g}"
                 for a in self.allowances if a.used > a.allowed]
        if self.talweg.faulty:
            found.append(self.talweg.remark)
        if any(entry.faulty for entry in self.peers.values()) and not self.fastest_peer:
            found.append("no peer got the right answer")
        if self.speedup and self.speedup < self.goal:
            found.append(f"{self.speedup:.2f}x the fastest peer, goal {self.goal}x")
        return found


def best_of(repeats: int, attempt: Callable[[], Timing]) -> Timing:
    began = time.perf_counter()
    timings = [attempt()]
    while len(timings) < repeats and time.perf_counter() - began < ENOUGH:
        timings.append(attempt())
    return min(timings, key=lambda timing: timing.seconds)


def time_peer(job: Job, peer: str, repeats: int) -> Timing:
    solve = job.peers()[peer]()

    def attempt() -> Timing:
        began = time.perf_counter()
        answer = solve()
        seconds = time.perf_counter() - began
        if isinstance(answer, Timing):
            return answer
        return Timing(seconds, answer() if callable(answer) else answer)

    first = attempt()  # pays for compilation and warms the caches
    if first.seconds > ENOUGH and "jax" not in sys.modules:  # only JAX compiles in its first call
        return first
    return min(first, best_of(repeats, attempt), key=lambda timing: timing.seconds)


def peer_main(name: str, peer: str, paths: list[str], large: bool, vary: int, repeats: int) -> None:
    build, scratch, folder = map(Path, paths)
    try:
        timing = time_peer(JOBS[name](Programs(build, scratch), folder, large, vary), peer, repeats)
        print(json.dumps([timing.seconds, timing.answer]))
    except (ModuleNotFoundError, Missing) as error:
        print(json.dumps(f"missing: {error}"))


def peer_entry(name: str, job: Job, peer: str, repeats: int) -> Entry:
    paths = [str(path) for path in (job.programs.build, job.programs.scratch, job.folder)]
    request = json.dumps([name, peer, paths, job.large, job.vary, repeats])
    try:
        reply = json.loads(checked(sys.executable, "-B", __file__, request).splitlines()[-1])
    except FAULTS as error:
        return Entry(remark=f"failed: {error}", faulty=True)
    return Entry(remark=reply) if isinstance(reply, str) else Entry(Timing(*reply))


def judge(job: Job, contest: Contest) -> None:
    expected = job.expected()
    answers = [entry.timing.answer for entry in contest.peers.values() if entry.timing]
    references = answers if expected is None else [expected]
    for entry in (contest.talweg, *contest.peers.values()):
        if entry.timing and not references:
            entry.remark = "unchecked: no peer gave an answer"
        elif entry.timing and not job.is_right(entry.timing.answer, references):
            entry.remark, entry.faulty = "wrong answer", True


def hold(name: str, size: str, programs: Programs, vary: int, repeats: int, with_peers: bool) -> Contest:
    with tempfile.TemporaryDirectory(dir=programs.scratch) as folder:
        job = JOBS[name](programs, Path(folder), size == "large", vary)
        contest = Contest(name, size, str(job), job.goal if job.large else 1)
        try:
            pipeline = job.prepare()
            if with_peers:
                contest.peers = {peer: peer_entry(name, job, peer, repeats) for peer in job.peers()}
            best = best_of(repeats, lambda: job.attempt(pipeline))
            if not 0 < best.seconds <= best.wall:
                raise RuntimeError(f"it reports {best.seconds} s for a command that took {best.wall:.3f} s")
            contest.work, contest.allowances = job.work(best), job.allowances(best, repeats)
            contest.talweg = Entry(best)
        except Missing as error:
            contest.talweg = Entry(remark=f"missing: {error}")
        except FAULTS as error:
            contest.talweg = Entry(remark=f"failed: {type(error).__name__}: {error}", faulty=True)
        judge(job, contest)
        return contest


if __name__ == "__main__":
    peer_main(*json.loads(sys.argv[1]))
