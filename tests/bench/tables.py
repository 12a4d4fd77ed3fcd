"""Contests as text for a terminal, and as Markdown for docs/performance.md."""
from contest import Contest, Entry
from machine import Machine, peer_versions


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"


def entry_line(name: str, entry: Entry) -> str:
    figures = f"{duration(entry.timing.seconds):>10}  {entry.timing.answer:<20.12g}" if entry.timing else ""
    return f"  {name:28}{figures}{entry.remark}".rstrip()


def text(c: Contest, machine: Machine) -> str:
    lines = [f"{c.name}, {c.size}: {c.description}"]
    lines += [entry_line(name, entry) for name, entry in (c.peers | {"talweg": c.talweg}).items()]
    if own := c.talweg.counted:
        facts = [f"{c.speedup:.2f}x the fastest peer, goal {c.goal}x"] if c.speedup else []
        facts += [f"whole command {duration(own.wall)}", f"peak {own.memory / 1e6:.0f} MB"]
        facts += [machine.rate(c.work, own.seconds)] if c.work else []
        lines.append(f"    {'; '.join(facts)}")
        lines += [f"    {a.what}: {a.used:.3g} {a.unit}, allowed {a.allowed:.3g}" for a in c.allowances]
    return "\n".join(lines)


def cells(c: Contest, machine: Machine) -> list[str]:
    own, peer = c.talweg.counted, c.fastest_peer
    if not own:
        return [f"`{c.name}`", c.description, c.talweg.remark.split(":")[0], *[""] * 6]
    return [f"`{c.name}`", c.description, duration(own.seconds) + (" (unchecked)" if c.talweg.remark else ""),
            duration(own.wall), f"{own.memory / 1e6:.0f} MB",
            machine.rate(c.work, own.seconds) if c.work else "",
            f"{peer[1]}: {duration(peer[0])}" if peer else "",
            *([f"{c.speedup:.2f}", f"{c.goal}"] if c.speedup else ["", ""])]


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def markdown(contests: list[Contest], machine: Machine, command: str) -> str:
    parts = [f"Measured by `{command}` on {machine}."]
    if any(c.fastest_peer for c in contests):
        parts.append(f"Peers: {peer_versions()}.")
    header = ["job", "size", "talweg", "whole command", "peak memory", "rate (of the limit)", "fastest peer",
              "speed-up", "goal"]
    for size in ("large", "small"):
        if rows := [cells(c, machine) for c in contests if c.size == size]:
            parts += [f"### {size.capitalize()} jobs", table(header, rows)]
    if rows := [[f"`{c.name}`, {c.size}", a.what, f"{a.used:.3g} {a.unit}", f"{a.allowed:.3g}"]
                for c in contests if c.talweg.counted for a in c.allowances]:
        parts += ["### Allowances", table(["job", "what", "measured", "allowed"], rows)]
    return "\n\n".join(parts)
