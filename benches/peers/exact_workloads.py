"""The workloads of the exact benchmark, each with its peers and its target ratio."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import Array, Workload, gaussians
from scipy.spatial.distance import cdist

SIZE = 2000


@dataclass
class Entry:
    """A row of the table. Without a stated target, the aim is not to be slower."""

    name: str
    make: Callable[[], Workload]
    peers: tuple[str, ...] = ("POT",)
    target: float = 1


def entries(seed: int, data: Path | None) -> Iterator[Entry]:
    """All the rows. Those of DOTmark need its folder."""
    assignment = ("POT", "lap", "SciPy")
    plane = partial(gaussians, SIZE, seed)
    yield Entry("gaussians-2000", plane, assignment, 15)
    yield Entry("gaussians-2000-matrix", lambda: as_matrix(plane()), target=8)
    yield Entry("gaussians-10000", partial(gaussians, 10_000, seed), target=50)
    yield Entry("gaussians-50000", partial(gaussians, 50_000, seed), peers=())
    yield Entry("random-costs", lambda: weighted(random_costs(seed), seed, 0), target=8)
    yield Entry("random-assignment", partial(random_costs, seed), assignment, 4)
    yield Entry("normal-64d", partial(normal, (SIZE, SIZE), 64, seed), assignment, 3)
    yield Entry("euclidean", lambda: replace(plane(), metric="euclidean"), target=4)
    yield Entry("cityblock", lambda: replace(plane(), metric="cityblock"), target=3)
    yield Entry("chebyshev", lambda: replace(plane(), metric="chebyshev"))
    yield Entry("clusters", partial(clusters, 20, 0.01, seed), target=12)
    yield Entry("duplicates", partial(clusters, 100, 0, seed), target=12)
    yield Entry("pareto-weights", lambda: weighted(plane(), seed, 1.2), target=25)
    yield Entry("5000-against-50", partial(normal, (5000, 50), 2, seed), target=3)
    yield Entry("3000-against-700", partial(normal, (3000, 700), 2, seed))
    yield Entry("10-against-30000", lambda: Workload(cost=uniform(seed, (10, 30_000))))
    yield Entry("cosine-384d", lambda: replace(normal((SIZE, SIZE), 384, seed), metric="cosine"))
    for dimension in (2, 3, 5, 10, 16):
        yield Entry(f"normal-{dimension}d", partial(normal, (SIZE, SIZE), dimension, seed))
    yield Entry("tied-costs", lambda: Workload(cost=np.floor(10 * uniform(seed))))
    for count in (10, 100, 500):
        yield Entry(f"gaussians-{count}", partial(gaussians, count, seed))
    for folder in sorted((data / "dotmark").iterdir()) if data else ():
        yield Entry(f"dotmark-{folder.name}", partial(images, folder))


def uniform(seed: int, shape: tuple[int, int] = (SIZE, SIZE)) -> Array:
    """A matrix of numbers from 0 to 1."""
    return np.random.default_rng(seed).random(shape)


def random_costs(seed: int) -> Workload:
    """Costs without any structure."""
    return Workload(cost=uniform(seed))


def as_matrix(workload: Workload) -> Workload:
    """The same problem with its points hidden."""
    return Workload(cost=cdist(workload.x, workload.y, workload.metric))


def weighted(workload: Workload, seed: int, tail: float) -> Workload:
    """Pareto weights of this tail index, or uniformly random ones for an index of 0."""
    rng = np.random.default_rng(seed + 1)
    a, b = rng.pareto(tail, (2, SIZE)) if tail else rng.random((2, SIZE))
    return replace(workload, a=a / a.sum(), b=b / b.sum())


def normal(shape: tuple[int, int], dimension: int, seed: int) -> Workload:
    """Two samples of one standard normal."""
    rng = np.random.default_rng(seed)
    x, y = (rng.normal(size=(count, dimension)) for count in shape)
    return Workload(x=x, y=y)


def clusters(centres: int, spread: float, seed: int) -> Workload:
    """Points around a few centres of each side's own; with no spread, copies of them."""
    rng = np.random.default_rng(seed)
    x, y = (
        rng.choice(rng.normal(size=(centres, 2)), SIZE) + spread * rng.normal(size=(SIZE, 2))
        for _ in range(2)
    )
    return Workload(x=x, y=y)


def images(folder: Path) -> Workload:
    """The first two 64 by 64 images of a DOTmark class."""
    a, b = (np.loadtxt(folder / f"data64_100{k}.csv", delimiter=",").ravel() for k in (1, 2))
    cells = np.indices((64, 64), dtype=np.float64).reshape(2, -1).T
    return Workload(x=cells, y=cells, a=a, b=b)
