"""Exact transport beside POT, lap and SciPy: checks the values, and prints times and memory."""

import math
import statistics
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import lap
import numpy as np
import ot
from exact_workloads import Entry, entries
from harness import Array, Timing, Workload, arguments, time_ours, time_peer
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

# The width of our certificate, relative to the value, is at most this.
AGREEMENT = 1e-9


def matrix(workload: Workload) -> Array:
    """The peers need a matrix, so for points, building it is part of their time."""
    if workload.cost is not None:
        return workload.cost
    assert workload.x is not None
    # POT's matrix product is the quicker in many dimensions, and SciPy's loop in few.
    build = ot.dist if workload.x.shape[1] > 8 else cdist
    cost: Array = build(workload.x, workload.y, metric=workload.metric)
    return cost


def with_pot(workload: Workload) -> float:
    """POT's network simplex; an empty array is its uniform weights."""
    a, b = (np.empty(0) if weights is None else weights for weights in (workload.a, workload.b))
    return float(ot.emd2(a, b, matrix(workload), numItermax=10**9))


def with_lap(workload: Workload) -> float:
    """Jonker and Volgenant's assignment solver."""
    cost = matrix(workload)
    return float(lap.lapjv(cost)[0]) / len(cost)


def with_scipy(workload: Workload) -> float:
    """SciPy's assignment solver."""
    cost = matrix(workload)
    return float(cost[linear_sum_assignment(cost)].mean())


PEERS = {"POT": with_pot, "lap": with_lap, "SciPy": with_scipy}


def compare(entry: Entry, binary: Path) -> tuple[Timing, float]:
    """Prints the row of one workload. Returns our timing and the fastest peer's seconds."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / entry.name
        entry.make().save(folder)
        ours, alone = (time_ours(binary, folder, threads) for threads in (2, 1))
        peers = {name: time_peer(PEERS[name], folder) for name in entry.peers}
    if ours.result["status"] != "optimal":
        sys.exit(f"{entry.name}: our answer is {ours.result['status']}")
    for name, peer in peers.items():
        if not math.isclose(peer.result, ours.result["value"], rel_tol=AGREEMENT):
            sys.exit(f"{entry.name}: {name} gives {peer.result}, we give {ours.result['value']}")
    row = f"| {entry.name} | {ours.seconds:.3g} | {alone.seconds:.3g} | {ours.megabytes:.0f} "
    row += f"| {ours.result['rounds']} | {ours.result['pivots']} "
    if not peers:
        print(row + "| | | | | |", flush=True)
        return ours, math.nan
    name, peer = min(peers.items(), key=lambda item: item[1].seconds)
    ratio = peer.seconds / ours.seconds
    verdict = "" if ratio >= entry.target else " missed"
    row += f"| {name} | {peer.seconds:.3g} | {peer.megabytes:.0f} "
    print(row + f"| {ratio:.1f} | {entry.target:g}{verdict} |", flush=True)
    return ours, peer.seconds


def main() -> None:
    """Prints a Markdown table, then the figures that span several rows."""
    options = arguments(__doc__)
    print("| workload | s | s, 1 thread | MB | rounds | pivots | peer | s | MB | ratio | target |")
    print("|---|--:|--:|--:|--:|--:|---|--:|--:|--:|--:|")
    chosen = (e for e in entries(options.seed, options.data) if fnmatch(e.name, options.only))
    rows = {entry.name: compare(entry, options.binary) for entry in chosen}
    images = [peer / ours.seconds for name, (ours, peer) in rows.items() if "dotmark" in name]
    if images:
        print(f"\nDOTmark, geometric mean: {statistics.geometric_mean(images):.0f} (target 60)")
    if {"gaussians-10000", "gaussians-50000"} <= rows.keys():
        ratio = rows["gaussians-10000"][1] / rows["gaussians-50000"][0].seconds
        print(f"\nPOT on 10,000 points against us on 50,000: {ratio:.1f} (target 4)")


if __name__ == "__main__":
    main()
