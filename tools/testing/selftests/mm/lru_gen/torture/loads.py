# SPDX-License-Identifier: GPL-2.0
"""The programs that check their own data. Each function returns whether one ran to its end."""

import os
import signal
import time
from random import Random

from harness import programs
from harness.model import MIB, Failure
from torture.arena import Arena

CHURNER_STEPS = 60
# All else crawls while the machine is full, and a slow one would take minutes over the stream.
FULL_S = 20
STRESSORS = ("fork", "madvise", "mincore", "mlock", "mmap", "mremap", "vm")
# stress-ng's own statuses for a stressor that could not get its memory, or was killed.
NO_RESOURCE, KILLED = 3, 5


def churn(arena: Arena, random: Random) -> bool:
    epoch = arena.faults_epoch
    argv = [programs.built("lru_gen_churner"), arena.dir, random.getrandbits(63), CHURNER_STEPS, 1]
    with arena.process(random.choice(arena.leaves), *argv) as churner:
        errors = churner.communicate()[1]
    excused = [-signal.SIGKILL]
    if arena.saw_faults_since(epoch):
        # A page that could not be read back is a bus error, or within execve() a SIGSEGV.
        excused += [-signal.SIGBUS, -signal.SIGSEGV]
    if churner.returncode and churner.returncode not in excused:
        raise Failure(f"a churner ended with status {churner.returncode}: {errors}")
    return not churner.returncode


def stress_ng(arena: Arena, random: Random) -> bool:
    name = random.choice(STRESSORS)
    argv = ["stress-ng", f"--{name}=1", "--verify", "--timeout=4", "--oomable", "--no-oom-adjust"]
    argv += [f"--seed={random.getrandbits(31)}", "--quiet"]
    argv += [f"--{stressor}-bytes=16m" for stressor in ("mmap", "mremap", "vm")]
    with arena.faults_lock, arena.process(random.choice(arena.leaves), *argv) as stress:
        output = "".join(stress.communicate())
    if stress.returncode not in (0, NO_RESOURCE, KILLED, -signal.SIGKILL):
        raise Failure(f"stress-ng --{name} ended with status {stress.returncode}: {output}")
    return not stress.returncode


def fill_the_machine(arena: Arena, random: Random) -> bool:
    """Leave little memory free and stream a hole through it, for kswapd and direct reclaim."""
    # With an equal share of the CPUs, it takes minutes to fault in the whole machine.
    balloon = ("nice", "-n", "-15", programs.built("lru_gen_balloon"))
    with arena.process(None, *balloon, random.randint(8, 64)) as process:
        assert process.stdout
        filled = bool(process.stdout.readline())
        with open(os.open(arena.dir, os.O_TMPFILE | os.O_RDWR), "r+b", buffering=0) as file:
            file.truncate(random.randint(64, 256) * MIB)
            deadline = time.monotonic() + FULL_S
            while time.monotonic() < deadline and (chunk := file.read(MIB)):
                if chunk != bytes(len(chunk)):
                    raise Failure("wrong data: a hole does not read as zeroes")
    return filled
