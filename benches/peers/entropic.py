"""Sinkhorn beside POT and OTT-JAX: checks who is right, and prints times and memory."""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import Array, Timing, Workload, arguments, gaussians, time_ours, time_peer
from scipy.spatial.distance import cdist

TOLERANCE = 1e-6
# A peer is right if its transport cost is this near ours, relative to it.
AGREEMENT = 1e-5
# Epsilon, and the ratio to the fastest peer that is right.
TARGETS = {1.0: 3, 0.2: 8, 0.05: 20}
# A peer that has not converged by then is not the fastest.
MAX_ITERATIONS = 2000
DIVERGENCE_MEGABYTES = 300


def matrix(workload: Workload) -> Array:
    """The peers work on a matrix, so building it is part of their time."""
    cost: Array = cdist(workload.x, workload.y, metric=workload.metric)
    return cost


def with_pot(epsilon: float, workload: Workload) -> tuple[float, float]:
    """POT's default method. It stops on the L2 error, which is at least the L1 error over √m."""
    import ot

    start = time.perf_counter()
    cost = matrix(workload)
    threshold = TOLERANCE / np.sqrt(cost.shape[1])
    with warnings.catch_warnings(action="ignore"):
        plan = ot.sinkhorn([], [], cost, epsilon, stopThr=threshold, numItermax=MAX_ITERATIONS)
    return float(np.vdot(plan, cost)), time.perf_counter() - start


@cache
def compiled_ott(epsilon: float, shape: tuple[int, int]) -> Any:
    """OTT-JAX in double precision, with its adaptive momentum."""
    import jax
    from ott.geometry.geometry import Geometry
    from ott.solvers import linear
    from ott.solvers.linear.acceleration import Momentum

    jax.config.update("jax_enable_x64", True)

    def solve(cost: Any) -> Any:
        geometry = Geometry(cost_matrix=cost, epsilon=epsilon)
        momentum = Momentum(start=30)  # type: ignore[call-arg]
        options: dict[str, Any] = {"threshold": TOLERANCE, "max_iterations": MAX_ITERATIONS}
        return linear.solve(geometry, momentum=momentum, **options).primal_cost

    return jax.jit(solve).lower(jax.ShapeDtypeStruct(shape, np.float64)).compile()


def with_ott(epsilon: float, workload: Workload) -> tuple[float, float]:
    """The transport cost, and the seconds without those of compiling."""
    assert workload.x is not None
    assert workload.y is not None
    solve = compiled_ott(epsilon, (len(workload.x), len(workload.y)))
    start = time.perf_counter()
    return float(solve(matrix(workload))), time.perf_counter() - start


def with_exact_pot(workload: Workload) -> float:
    """POT's network simplex, which is the yardstick for the large divergence."""
    import ot

    return float(ot.emd2([], [], matrix(workload), numItermax=10**9))


def ours(binary: Path, folder: Path, *options: str) -> list[Timing]:
    """On two threads and on one."""
    timings = [time_ours(binary, folder, threads, *options) for threads in (2, 1)]
    if timings[0].result["status"] != "converged":
        sys.exit(f"we did not converge: {timings[0].result}")
    if timings[0].result["value"] != timings[1].result["value"]:
        sys.exit("our result depends on the number of threads")
    return timings


def row(name: str, timings: list[Timing], peers: str, ratio: float, target: float) -> None:
    """Prints a line of the table."""
    both, alone = timings
    cells = [name, f"{both.seconds:.3f}", f"{alone.seconds:.3f}", f"{both.megabytes:.0f}"]
    cells += [str(both.result["iterations"]), peers, f"{ratio:.1f}", f"{target:g}"]
    print("| " + " | ".join(cells) + " |", flush=True)


def sinkhorn(binary: Path, scratch: Path, seed: int, epsilon: float) -> bool:
    """Compares one epsilon on 2,000 points, and says whether the target is met."""
    gaussians(2000, seed).save(folder := scratch / "problem")
    timings = ours(binary, folder, "sinkhorn", str(epsilon))
    right, notes = [], []
    for name, solve in {"POT": with_pot, "OTT-JAX": with_ott}.items():
        timing = time_peer(partial(solve, epsilon), folder)
        value, seconds = timing.result[0], min(timing.seconds, timing.result[1])
        if abs(value / timings[0].result["value"] - 1) <= AGREEMENT:
            right.append(seconds)
            notes.append(f"{name} {seconds:.3f}")
        else:
            notes.append(f"{name} wrong: {value:.4f}")
    if not right:
        sys.exit(f"no peer agrees with our {timings[0].result['value']}: {notes}")
    ratio = min(right) / timings[0].seconds
    row(f"sinkhorn-{epsilon:g}", timings, ", ".join(notes), ratio, TARGETS[epsilon])
    return ratio >= TARGETS[epsilon]


def divergence(binary: Path, scratch: Path, seed: int) -> bool:
    """The divergence of 50,000 points to a gap of 0.1%, against POT's exact solve of 10,000."""
    gaussians(50_000, seed).save(large := scratch / "large")
    gaussians(10_000, seed).save(small := scratch / "small")
    timings = ours(binary, large, "divergence", "0.2", "1e-3")
    seconds = time_peer(with_exact_pot, small).seconds
    ratio = seconds / timings[0].seconds
    row("divergence-50000", timings, f"POT exact on 10,000: {seconds:.1f}", ratio, 2)
    return ratio >= 2 and not timings[0].megabytes > DIVERGENCE_MEGABYTES


def main() -> None:
    """Prints the table. Exits with 1 if a target is missed."""
    options = arguments(__doc__)
    runs: dict[str, Callable[[Path, Path, int], bool]] = {
        f"sinkhorn-{epsilon:g}": partial(sinkhorn, epsilon=epsilon) for epsilon in TARGETS
    }
    runs["divergence-50000"] = divergence
    print("| workload | 2 threads, s | 1 thread, s | MB | passes | peers, s | ratio | target |")
    print("|---" * 8 + "|")
    missed = []
    for name, run in runs.items():
        with tempfile.TemporaryDirectory() as scratch:
            if fnmatch(name, options.only) and not run(options.binary, Path(scratch), options.seed):
                missed.append(name)
    if missed:
        sys.exit(f"targets missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()
