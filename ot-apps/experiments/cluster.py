"""Measures `ot cluster` beside k-means on the means, and its time beside POT. Needs NumPy and POT."""

import importlib
import itertools
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from experiment import Experiment, Floats, heading, row

SEEDS = range(5)
COPIES = 10


def cluster_sets(
    experiment: Experiment, sets: Iterable[Floats], classes: Sequence[object], *options: object
) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sets.csv")
        lines = [
            ",".join(map(str, [number, label, *point]))
            for number, (points, label) in enumerate(zip(sets, classes, strict=True))
            for point in points
        ]
        path.write_text("\n".join(lines))
        return experiment.ot(
            "cluster", path, "--group", 1, "--labels", 2, "-k", len(set(classes)), *options
        )


def scores(runs: Sequence[Any]) -> list[str]:
    """The mean accuracies of both methods, and the longest time."""
    ours = np.mean([found["accuracy"] for found, _ in runs])
    baseline = np.mean([found["baseline"]["accuracy"] for found, _ in runs])
    return [f"{ours:.3f}", f"{baseline:.3f}", f"{max(seconds for _, seconds in runs):.2f} s"]


def spreads(experiment: Experiment) -> None:
    heading("sets", "Wk-means", "k-means on the means", "time")
    classes = [0.5, 1.0, 2.0] * 30
    runs = []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        runs.append(
            cluster_sets(
                experiment, [rng.normal(0, spread, (50, 2)) for spread in classes], classes
            )
        )
    row("90 of 50 points around the origin, with deviation 0.5, 1 or 2", *scores(runs))


def motions(experiment: Experiment) -> None:
    path = experiment.data / "sensors" / "basic_motions.csv"
    command = ["cluster", path, "--group", "recording", "--labels", "class", "-k", 4]
    heading("options", "J", "accuracy", "baseline J", "baseline accuracy", "time")
    starts = [f"--start {start}" for start in ["random", "uniform", "mean"]]
    for options in ["", *starts, "--centre barycentre", "--epsilon 5"]:
        found, seconds = experiment.ot(*command, *options.split())
        both = [
            [f"{run['objective']:.2f}", f"{run['accuracy']:.3f}"]
            for run in [found, found["baseline"]]
        ]
        row(f"`{options}`" if options else "default", *both[0], *both[1], f"{seconds:.2f} s")
    objectives = [
        round(experiment.ot(*command, "--seed", seed)[0]["objective"], 2) for seed in range(20)
    ]
    print("\nJ over 20 seeds:", {value: objectives.count(value) for value in sorted(objectives)})

    pot = importlib.import_module("ot")
    sets = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(3, 9)).reshape(80, 100, 6)
    start = time.perf_counter()
    matrix = np.zeros((80, 80))
    for i, j in itertools.combinations(range(80), 2):
        matrix[i, j] = matrix[j, i] = pot.emd2([], [], pot.dist(sets[i], sets[j]))
    print(f"POT {pot.__version__}, all pairwise distances: {time.perf_counter() - start:.2f} s")
    found, _ = experiment.ot(*command)
    total = sum(
        matrix[int(name), int(found["centres"][cluster])]
        for name, cluster in found["assignments"].items()
    )
    print(f"J of the default run from POT's distances: {total:.6f}; ours: {found['objective']:.6f}")


def thames(experiment: Experiment) -> None:
    path = experiment.data / "sensors" / "thames_water_quality.csv"
    found, seconds = experiment.ot("cluster", path, "--group", "Site", "-k", 4, "--standardize")
    print(
        f"\nThames: J {found['objective']:.2f}, baseline {found['baseline']['objective']:.2f}, {seconds:.2f} s"
    )
    print(found["input"]["notes"], found["input"]["gaps"])


def copies(experiment: Experiment) -> None:
    heading("table", "sets", "k", "noise", "Wk-means", "k-means on the means", "time")
    for name, noise in itertools.product(["iris", "wine", "glass", "yeast"], [0.1, 0.5]):
        table, classes = experiment.uci(name)
        runs = []
        for seed in SEEDS:
            errors = np.random.default_rng(seed).normal(size=(len(table), COPIES, table.shape[1]))
            sets = table[:, None, :] + noise * table.std(axis=0) * errors
            runs.append(cluster_sets(experiment, sets, classes, "--standardize", "--seed", seed))
        row(name, len(table), len(set(classes)), noise, *scores(runs))


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in [spreads, motions, thames, copies]}
    EXPERIMENT = Experiment(__doc__, list(PARTS))
    for chosen in EXPERIMENT.parts:
        PARTS[chosen](EXPERIMENT)
