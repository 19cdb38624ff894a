# SPDX-License-Identifier: GPL-2.0
"""Prints libCacheSim's misses on a string. A script, for the environment that has that package.

Arguments: FILE ACCESSES WARM_UP CACHE_PAGES ALGORITHM...
"""

import sys

import libcachesim


def misses(algorithm: str, path: str, accesses: int, warm_up: int, cache_pages: int) -> int:
    layout = libcachesim.ReaderInitParam(
        ignore_obj_size=True, obj_id_is_num=True, obj_id_is_num_set=True
    )
    reader = libcachesim.TraceReader(path, libcachesim.TraceType.PLAIN_TXT_TRACE, layout)
    # The default table takes 128 MiB, whatever the cache's size. It grows as needed.
    cache = getattr(libcachesim, algorithm)(cache_pages, hashpower=16)
    # A limit of 0 would mean the whole string.
    if warm_up:
        cache.process_trace(reader, max_req=warm_up)
    ratio: float = cache.process_trace(reader, start_req=warm_up)[0]
    return round(ratio * (accesses - warm_up))


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[2:5]]
    print(*(misses(algorithm, sys.argv[1], *sizes) for algorithm in sys.argv[5:]))
