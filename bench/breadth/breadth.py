"""Times every kind of operation and layer beside a peer, on one core, and lists the worst first.

A ratio says how many times as fast Jiffy is. The two take turns, and the least CPU time of each
counts. Exits 1 if a target is missed or a result differs.
"""

# ruff: noqa: E402

import argparse
import importlib
import itertools
import os
import random
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from statistics import geometric_mean
from typing import NamedTuple

# Before the peers' libraries count the cores.
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import contenders
import numpy as np
from case import Case
from contenders import MODES, Call

import jiffy as jf

SOURCES = ("operations", "layers", "table")
# The least geometric mean, and the least ratio of all.
TARGETS = {
    ("operations", "small", "eager"): (0.75, 0.33),
    ("operations", "large", "eager"): (2, 0.5),
    **{("windows", size, mode): (2.5, 0.9) for size in ("small", "large") for mode in MODES},
}


class Timing(NamedTuple):
    group: str
    size: str
    mode: str
    name: str
    seconds: float
    peer: str
    peers_seconds: float

    @property
    def ratio(self) -> float:
        return self.peers_seconds / self.seconds


def race(calls: Iterable[Call], seconds: float) -> list[float]:
    """The least time of each call, in five turns that take about so long in all."""
    timers = [call.timer() for call in calls]
    counts = [int(seconds / 5 / len(timers) / min(t.repeat(2, 1))) + 1 for t in timers]
    turns = [[t.timeit(n) / n for t, n in zip(timers, counts, strict=True)] for _ in range(5)]
    return [min(times) for times in zip(*turns, strict=True)]


def agree(ours: Call, theirs: Call) -> bool:
    for mine, other in zip(ours.results(), theirs.results(), strict=True):
        got, wanted = (np.asarray(x) * 1.0 for x in (mine, other))
        scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        if got.shape != wanted.shape or not np.allclose(got, wanted, 1e-3, 1e-4 * scale, True):
            return False
    return True


def measure(case: Case, modes: list[str], seconds: float, short: list[str]) -> Iterator[Timing]:
    for mode in modes:
        if (found := contenders.peer_of(case, mode)) is None:
            continue
        peer, theirs = found
        ours = contenders.in_jiffy(case, mode)
        is_comparable = not MODES[mode][1] and not isinstance(case.ours, jf.nn.Module)
        # The tests check the table's values, with their own tolerances.
        if ours and is_comparable and case.group != "table" and not agree(ours, theirs):
            short.append(f"{case.name}, {case.size}, {mode} differs from {peer}")
        other, *mine = race([theirs, ours] if ours else [theirs], seconds)
        if mine:
            yield Timing(case.group, case.size, mode, case.name, mine[0], peer, other)
        if in_cpp := case.seconds_in_cpp.get(mode):
            yield Timing("table, C++", case.size, mode, f"C++ {case.name}", in_cpp, peer, other)


def cases_of(source: str, args: argparse.Namespace) -> Iterable[Case]:
    cases: Callable[..., Iterable[Case]] = importlib.import_module(source).cases
    if source == "table":
        return cases(args.rows, args.seed, args.seconds, args.only)
    return cases(random.Random(args.seed))


def report(timings: list[Timing], worst: int) -> list[str]:
    for t in sorted(timings, key=lambda t: t.ratio)[:worst]:
        times = f"{t.seconds * 1e6:10.4g} us  {t.peer:6}{t.peers_seconds * 1e6:10.4g} us"
        print(f"{t.ratio:7.2f}x {times}  {t.size:6}{t.mode:11}{t.name}")
    print(f"\n{'':33}{'cases':>6}{'mean':>8}{'worst':>8}")
    short = []
    for key, members in itertools.groupby(sorted(timings), lambda t: t[:3]):
        ratios = [t.ratio for t in members]
        mean, least = geometric_mean(ratios), min(ratios)
        line = f"{key[0]:11}{key[1]:6}{key[2]:16}{len(ratios):6}{mean:8.2f}{least:8.2f}"
        if target := TARGETS.get(key):
            line += f"  want {target[0]} and {target[1]}"
            if mean < target[0] or least < target[1]:
                short.append(" ".join(key))
        print(line)
    return short


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=SOURCES, help=f"of {', '.join(SOURCES)}")
    parser.add_argument("--only", default="", help="a pattern, sought in 'GROUP SIZE NAME'")
    parser.add_argument("--modes", type=lambda text: text.split(","), default=list(MODES))
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="for the shapes")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each case and mode")
    parser.add_argument("--worst", type=int, default=60, help="how many cases to list")
    parser.add_argument("--rows", default="build/release/bin/jiffy-rows", help="that program")
    args = parser.parse_intermixed_args()
    if unknown := {*args.sources, *args.modes} - {*SOURCES, *MODES}:
        parser.error(f"no source or mode is named {', '.join(sorted(unknown))}")
    print(f"seed {args.seed}", flush=True)
    timings: list[Timing] = []
    short: list[str] = []
    for source in args.sources:
        for case in cases_of(source, args):
            if re.search(args.only, f"{case.group} {case.size} {case.name}"):
                timings += measure(case, args.modes, args.seconds, short)
    short += report(timings, args.worst)
    print(f"{len(short)} short: {'; '.join(short)}" if short else "all targets met")
    sys.exit(bool(short))


if __name__ == "__main__":
    main()
