"""Cells in a Jupyter kernel, by the clock on the wall, from the request to the last of their output."""

import time
from collections.abc import Iterator

from jupyter_client.manager import start_new_kernel

from benchmarks.measure import Row
from sure_core.catalog import source

_FIRST = "%load_ext sure_core\nfrom sure_core import analyse, load, run\nanalyse(load('axpy'), (1, 1))"
_CELLS = {
    "the first cell: import, load and analyse": _FIRST,
    "%%sure, on matmul": f"%%sure product\n{source('matmul')}",
    "analyse: matmul, N = 100": "analyse(load('matmul', N=100))",
    "run: matmul, N = 100": "run(load('matmul', N=100))",
    "analyse: axpy, N = 1,000,000": "analyse(load('axpy', N=10**6))",
    "the first picture, with imports": "from sure_core.views import *\ndraw_lattice(load('axpy'), (1, 1))",
    "explore: axpy": "lanes = explore('axpy'); lanes",
    "its slider, to N = 5": "lanes.controls['N'].value = 5",
    "explore_array: matmul": "cells = explore_array('matmul'); cells",
    "its slider, to N = 8": "cells.controls['N'].value = 8",
}


def rows() -> Iterator[Row]:
    manager, client = start_new_kernel()
    try:
        for case, code in _CELLS.items():
            start = time.perf_counter()
            reply = client.execute_interactive(code, output_hook=lambda _: None)["content"]
            if reply["status"] != "ok":
                raise RuntimeError(f"{case}: {reply['evalue']}")
            yield case, f"{1e3 * (time.perf_counter() - start):.0f} ms", ""
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
