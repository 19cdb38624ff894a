#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Show each cgroup's working set by idle time, and reclaim what is idle.

Each sample opens a generation in the multi-gen LRU, which finds the pages used
since the last one. Idle time is therefore resolved no finer than samples are
taken, and over no more than the kernel's four generations. A cgroup's figures
do not include its descendants'.
"""

import argparse
import errno
import itertools
import json
import mmap
import os
import re
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath

LRU_GEN = Path("/sys/kernel/debug/lru_gen")
UNEVICTABLE_GENERATIONS = 2  # the kernel refuses to evict the youngest two
SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
MAX_SECONDS = (2**32 - 1) // 1000  # the kernel prints ages as 32 bits of milliseconds
BAR_WIDTH = 30
CLEAR_SCREEN = "\033[H\033[J"


class ToolError(Exception):
    """A failure that its message explains in full."""


@dataclass(frozen=True)
class Generation:
    """Pages that were last used between min_idle_ms and max_idle_ms ago."""

    seq: int
    min_idle_ms: int
    max_idle_ms: int
    anon_bytes: int
    file_bytes: int

    @property
    def size(self) -> int:
        return self.anon_bytes + self.file_bytes


@dataclass
class Node:
    node: int
    generations: list[Generation] = field(default_factory=list)  # youngest first

    @property
    def size(self) -> int:
        return sum(gen.size for gen in self.generations)


@dataclass
class Cgroup:
    id: int
    path: str
    nodes: list[Node]
    reclaimed_bytes: int = 0

    @property
    def size(self) -> int:
        return sum(node.size for node in self.nodes)


def parse_node(text: str) -> Node:
    number, *rows = text.split("\n")
    if not rows:
        raise ValueError(f"node {number.strip()} has no generation")
    node = Node(int(number))
    next_born_ms = 0
    # The rows come oldest first. A generation stopped filling when the next was born.
    for row in reversed(rows):
        seq, born_ms, anon, file = map(int, row.split())
        node.generations.append(
            Generation(seq, next_born_ms, born_ms, anon * mmap.PAGESIZE, file * mmap.PAGESIZE)
        )
        next_born_ms = born_ms
    return node


def parse_cgroup(text: str) -> Cgroup:
    header, *nodes = text.split("\n node ")
    cgroup_id, _, path = header.lstrip().partition(" ")
    return Cgroup(int(cgroup_id), path or "/", [parse_node(node) for node in nodes])


def parse(listing: str) -> list[Cgroup]:
    lines = re.sub(r"(\r?\n)+", "\n", f"\n{listing}").rstrip("\n")
    preamble, *cgroups = lines.split("\nmemcg ")
    if preamble or not cgroups:
        raise ValueError("it does not start with a memcg line")
    return [parse_cgroup(cgroup) for cgroup in cgroups]


class Kernel:
    """The debugfs file, as far as it concerns one subtree of cgroups."""

    def __init__(self, file: Path, top: PurePosixPath) -> None:
        self.file = file
        self.top = top

    def read(self) -> list[Cgroup]:
        try:
            cgroups = parse(os.fsdecode(self.file.read_bytes()))
        except ValueError as error:
            raise ToolError(f"{self.file} is not a multi-gen LRU listing: {error}") from error
        if not any(cgroup.size for cgroup in cgroups):
            raise ToolError("the multi-gen LRU is off: write y to /sys/kernel/mm/lru_gen/enabled")
        selected = [cg for cg in cgroups if PurePosixPath(cg.path).is_relative_to(self.top)]
        if not selected:
            raise ToolError(f"no memory cgroup {self.top} in {self.file}")
        return selected

    def write(self, command: str) -> None:
        with self.file.open("r+b", buffering=0) as file:
            file.write(command.encode())

    def command(self, cgroup: Cgroup, command: str) -> None:
        try:
            self.write(command)
        except OSError as error:
            if error.errno == errno.EEXIST:  # someone else has just aged it
                return
            if not any(cg.id == cgroup.id and cg.size for cg in self.read()):  # or removed it
                return
            raise ToolError(f"{cgroup.path}: '{command}' failed: {error.strerror}") from error

    def age(self) -> None:
        # A removed cgroup can stay listed, empty, for long, and refuses commands.
        for cgroup in filter(lambda cgroup: cgroup.size, self.read()):
            for node in cgroup.nodes:
                # A swappiness of 1 walks both types, with or without swap.
                self.command(cgroup, f"+ {cgroup.id} {node.node} {node.generations[0].seq} 1 1")

    def reclaim(self, idle_seconds: float) -> list[Cgroup]:
        """Evict what is idle for at least that long, and return what is left."""
        size_before: dict[int, int] = {}
        for cgroup in self.read():
            for node in cgroup.nodes:
                candidates = node.generations[UNEVICTABLE_GENERATIONS:]
                idle = [gen for gen in candidates if gen.min_idle_ms >= idle_seconds * 1000]
                if any(gen.size for gen in idle):
                    self.command(cgroup, f"- {cgroup.id} {node.node} {idle[0].seq}")
                    size_before[cgroup.id] = cgroup.size
        after = self.read()
        for cgroup in after:
            cgroup.reclaimed_bytes = max(0, size_before.get(cgroup.id, 0) - cgroup.size)
        return after


def mib(size: int) -> str:
    return f"{size / 2**20:.1f}M"


def histogram(cgroup: Cgroup) -> Iterator[str]:
    # Whoever made the cgroup chose its name, which must not steer the terminal.
    name = "".join(char if char.isprintable() else "?" for char in cgroup.path)
    reclaimed = f", {mib(cgroup.reclaimed_bytes)} reclaimed" if cgroup.reclaimed_bytes else ""
    yield f"{name}: {mib(cgroup.size)}{reclaimed}"
    for node in cgroup.nodes:
        if not node.size:
            continue
        yield f"  {f'node {node.node}':<8}{'idle seconds':>18} {'anon':>10} {'file':>10}"
        for gen in node.generations:
            idle = f"{gen.min_idle_ms / 1000:.1f} - {gen.max_idle_ms / 1000:.1f}"
            bar = "#" * round(BAR_WIDTH * gen.size / cgroup.size)
            yield f"  {idle:>26} {mib(gen.anon_bytes):>10} {mib(gen.file_bytes):>10} {bar}".rstrip()


def show(cgroups: Sequence[Cgroup], as_json: bool, live: bool) -> None:
    if as_json:
        print(json.dumps({"cgroups": [asdict(cgroup) for cgroup in cgroups]}), flush=True)
        return
    if live:
        print(CLEAR_SCREEN if sys.stdout.isatty() else "\n", end="")
    shown = [cgroup for cgroup in cgroups if cgroup.size or cgroup.reclaimed_bytes] or cgroups[:1]
    print("\n".join(line for cgroup in shown for line in histogram(cgroup)), flush=True)


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)?", text.strip().lower())
    seconds = float(match[1]) * SECONDS[match[2] or "s"] if match else 0
    if not 0 < seconds <= MAX_SECONDS:
        raise argparse.ArgumentTypeError(f"'{text}' is not a time like 500ms, 30s or 2h, up to 49d")
    return seconds


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def cgroup_path(text: str) -> PurePosixPath:
    return PurePosixPath("/", re.sub(r"^/sys/fs/cgroup(/|$)", "", text))


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("-c", "--cgroup", type=cgroup_path, default="/", help="only this cgroup and those below")
    add("-j", "--json", action="store_true", help="print each sample as one line of JSON")
    add("-i", "--interval", type=duration, metavar="TIME", help="sample again and again, live")
    add("-n", "--count", type=positive, help="with --interval: stop after this many samples")
    add("--file", type=Path, default=LRU_GEN, help="the debugfs file (default: %(default)s)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--no-age", action="store_true", help="only read; shows what the kernel last saw")
    add(
        "-r",
        "--reclaim",
        type=duration,
        metavar="TIME",
        help="evict memory idle for at least TIME, memory.min notwithstanding; "
        "with --interval, TIME can span at most two intervals",
    )
    args = parser.parse_args(argv)
    if args.count and not args.interval:
        parser.error("--count needs --interval")
    if args.reclaim and args.interval and args.reclaim > 2 * args.interval:
        parser.error(
            "four generations span too little: --interval must be half of --reclaim or more"
        )
    return args


def sample(kernel: Kernel, args: argparse.Namespace) -> list[Cgroup]:
    if not args.no_age:
        kernel.age()
    return kernel.reclaim(args.reclaim) if args.reclaim else kernel.read()


def main(argv: Sequence[str] | None = None) -> int:
    args = parse_arguments(argv)
    kernel = Kernel(args.file, args.cgroup)
    try:
        for number in itertools.count(1):
            show(sample(kernel, args), args.json, live=bool(args.interval))
            if not args.interval or number == args.count:
                break
            time.sleep(args.interval)
    except ToolError as error:
        sys.exit(f"working-set: {error}")
    except OSError as error:
        sys.exit(f"working-set: {args.file}: {error.strerror} (needs root, debugfs and LRU_GEN)")
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main())
