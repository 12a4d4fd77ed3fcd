"""Times talweg beside its peers on the same jobs. tests/bench/setup installs the peers, which are optional.

Each contestant runs in a process of its own. Every time is the best of several, and counts only if the
answer is right. A peer's time leaves out imports and compilation, and reading unless that is the job.
The exit status is 1 if talweg fails, is wrong, or misses a goal or an allowance.
"""
import argparse
import shlex
import sys
import tempfile
from pathlib import Path

import tables
from contest import hold
from jobs import JOBS
from machine import Machine
from programs import ROOT, Programs


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("tests/bench/run", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="default: all")
    parser.add_argument("--size", choices=["small", "large"], help="default: both")
    parser.add_argument("--vary", type=int, default=0, metavar="N", help="draws other sizes and data")
    parser.add_argument("--repeats", type=int, default=3, metavar="N", help="attempts each; default: 3")
    parser.add_argument("--no-peers", action="store_true", help="time talweg alone")
    parser.add_argument("--list", action="store_true", help="list the jobs")
    parser.add_argument("--markdown", action="store_true", help="print tables; the rest goes to stderr")
    parser.add_argument("--build", type=Path, default=ROOT / "build", metavar="DIR", help="default: build")
    args = parser.parse_intermixed_args()
    if unknown := [name for name in args.jobs if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]}; the jobs are {', '.join(JOBS)}")
    if args.vary < 0 or args.repeats < 1:
        parser.error("--vary takes 0 or more, and --repeats 1 or more")
    if not args.list and not (args.build / "talweg").exists():
        parser.error(f"{args.build / 'talweg'} is not built")
    return args


def main() -> int:
    args = arguments()
    if args.list:
        print("\n".join(f"{name:22}{job.__doc__}" for name, job in JOBS.items()))
        return 0
    log, contests = sys.stderr if args.markdown else sys.stdout, []
    with tempfile.TemporaryDirectory() as scratch:
        programs = Programs(args.build.resolve(), Path(scratch))
        machine = Machine.measure(programs)
        print(machine, file=log, flush=True)
        for name in args.jobs or JOBS:
            for size in [args.size] if args.size else ["small", "large"]:
                contests.append(hold(name, size, programs, args.vary, args.repeats, not args.no_peers))
                print(tables.text(contests[-1], machine), file=log, flush=True)
    if args.markdown:
        print(tables.markdown(contests, machine, shlex.join(["tests/bench/run", *sys.argv[1:]])))
    shortfalls = [f"{c.name}, {c.size}: {shortfall}" for c in contests for shortfall in c.shortfalls]
    if shortfalls:
        print("\nShort:", *shortfalls, sep="\n  ", file=log)
    return 1 if shortfalls else 0


if __name__ == "__main__":
    sys.exit(main())
