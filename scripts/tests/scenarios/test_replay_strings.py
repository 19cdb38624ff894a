# SPDX-License-Identifier: GPL-2.0
"""The access patterns, and the reference policies."""

import random
import statistics
import subprocess
from collections import Counter

import pytest

from harness.model import PAGES_PER_MIB


def brute_force(accesses, capacity, choose_victim):
    cache, misses = [], 0
    for now, page in enumerate(accesses):
        if page in cache:
            cache.remove(page)
        else:
            misses += now >= len(accesses) // 3
            if len(cache) == capacity:
                cache.remove(choose_victim(cache, accesses[now:]))
        cache.append(page)
    return misses


def least_recent(cache, _future):
    return cache[0]


def needed_last(cache, future):
    return max(cache, key=[*future, *cache].index)


@pytest.mark.parametrize("seed", range(30))
def test_references_match_brute_force(programs, tmp_path, seed):
    generator = random.Random(seed)
    pages, capacity = generator.randint(1, 50), generator.randint(1, 20)
    accesses = [int(pages * generator.random() ** 2) for _ in range(generator.randint(1, 400))]
    (tmp_path / "t").write_text("\n".join(map(str, accesses)))
    argv = [programs / "lru_gen_replay", "simulate", "-t", tmp_path / "t", "-c", str(capacity)]
    expected = [brute_force(accesses, capacity, rule) for rule in (least_recent, needed_last)]
    assert list(map(int, subprocess.check_output(argv).split())) == expected


def test_a_loop_defeats_lru_but_not_the_optimum(scenario):
    _, _, lru, _, optimal = scenario("replay", "read-loop", "--simulate").stdout.split()
    assert int(lru) == 300_000
    assert int(optimal) == pytest.approx(300_000 * (1 - 63 / 80), rel=0.03)


def test_the_seed_decides_the_string(dump):
    first, again, other = (
        dump("mixed-zipf", "--accesses", 1000, "--seed", seed) for seed in (5, 5, 6)
    )
    assert len(first) == 1000
    assert first == again != other


def test_zipf_is_skewed_and_scattered(dump):
    accesses, pages = dump("read-zipf"), 192 * PAGES_PER_MIB
    hottest = Counter(accesses).most_common(pages // 100)
    assert sum(count for _, count in hottest) / len(accesses) == pytest.approx(0.01**0.2, rel=0.02)
    assert statistics.mean(page for page, _ in hottest) == pytest.approx(pages / 2, rel=0.15)


def test_shift_moves_the_hottest_page_by_fifths(dump):
    accesses, pages = dump("read-shift"), 192 * PAGES_PER_MIB
    hottest = [statistics.mode(accesses[start:][:90_000]) for start in range(0, 450_000, 90_000)]
    assert hottest == [(hottest[0] + phase * (pages // 5)) % pages for phase in range(5)]


def test_gauss(dump):
    accesses, pages = dump("anon-gauss", "--accesses", 50_000), 128 * PAGES_PER_MIB
    assert statistics.fmean(accesses) == pytest.approx(pages / 2, rel=0.01)
    assert statistics.pstdev(accesses) == pytest.approx(pages / 6, rel=0.03)


def test_streams_are_drawn_by_weight_and_keep_their_order(dump):
    accesses, hot_pages = dump("read-hot+scan", "--accesses", 30_000), 48 * PAGES_PER_MIB
    scan = [page - hot_pages for page in accesses if page >= hot_pages]
    assert scan == list(range(len(scan)))
    assert len(scan) == pytest.approx(10_000, rel=0.03)


def test_switch_leaves_each_working_set_for_good(dump):
    window = 48 * PAGES_PER_MIB
    windows = [page // window for page in dump("read-switch", "--accesses", 500)]
    assert windows == [position // 100 for position in range(500)]


def test_moving_loop(dump):
    window = PAGES_PER_MIB
    accesses = dump("--stream", "Read:Moving-Loop:4M:1:1M", "--accesses", 3 * window)
    assert accesses == [lap * window // 8 + page for lap in range(3) for page in range(window)]


def test_twice_uses_each_page_twice(dump):
    accesses, window = dump("read-twice"), int(0.3 * 64 * PAGES_PER_MIB)
    counts = Counter(accesses)
    assert {counts[page] for page in range(max(accesses) - window)} == {2}
    assert max(counts.values()) == 2
    first = accesses.index(2 * window)
    assert accesses.index(2 * window, first + 1) - first == 2 * window - 1


def test_scale_multiplies_size_and_length(dump):
    pages = 20 * PAGES_PER_MIB
    assert dump("anon-loop", "--scale", "0.25") == [step % pages for step in range(112_500)]
