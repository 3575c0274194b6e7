"""Measures `ot impute` beside the column mean and five nearest neighbours. Needs NumPy."""

import tempfile
from pathlib import Path

import numpy as np
from experiment import Experiment, Floats, heading, row

MISSING = 0.3
NEIGHBOURS = 5
SEEDS = range(10, 15)  # Not those on which the defaults were tuned.


def sinkhorn(experiment: Experiment, holed: Floats) -> tuple[Floats, float]:
    with tempfile.TemporaryDirectory() as folder:
        given, filled = Path(folder, "holed.csv"), Path(folder, "filled.csv")
        np.savetxt(given, holed, delimiter=",")
        _, seconds = experiment.ot("impute", given, "--output", filled)
        return np.loadtxt(filled, delimiter=","), seconds


def neighbours(holed: Floats) -> Floats:
    """Each gap is the mean of the rows that have that cell and are nearest in the standardised cells they share."""
    scale = np.nanstd(holed, axis=0)
    standard, filled = holed / np.where(scale > 0, scale, 1), holed.copy()
    for index, column in np.argwhere(np.isnan(holed)):
        donors = np.flatnonzero(~np.isnan(holed[:, column]))
        squares = (standard[donors] - standard[index]) ** 2
        shared = (~np.isnan(squares)).sum(axis=1)
        distances = np.where(shared > 0, np.nansum(squares, axis=1) / np.maximum(shared, 1), np.inf)
        nearest = (
            donors[np.argsort(distances, kind="stable")[:NEIGHBOURS]] if shared.any() else donors
        )
        filled[index, column] = holed[nearest, column].mean()
    return filled


def measure(experiment: Experiment, name: str) -> None:
    truth, _ = experiment.uci(name)
    standard, raw, times = [], [], []
    for seed in SEEDS:
        gaps = np.random.default_rng(seed).random(truth.shape) < MISSING
        holed = np.where(gaps, np.nan, truth)
        ours, seconds = sinkhorn(experiment, holed)
        guesses = [np.where(gaps, np.nanmean(holed, axis=0), truth), neighbours(holed), ours]
        standard.append(
            [
                np.sqrt(np.mean(((guess - truth) / truth.std(axis=0))[gaps] ** 2))
                for guess in guesses
            ]
        )
        raw.append([np.sqrt(np.mean((guess - truth)[gaps] ** 2)) for guess in guesses])
        times.append(seconds)
    gains = [1 - np.array(errors)[:, 2] / np.array(errors)[:, 0] for errors in [standard, raw]]
    row(
        f"{name}, {truth.shape[0]} by {truth.shape[1]}",
        *[f"{error:.2f}" for error in np.mean(standard, axis=0)],
        *[f"{gain.mean():.0%} ({gain.min():.0%})" for gain in gains],
        f"{max(times):.1f} s",
    )


if __name__ == "__main__":
    EXPERIMENT = Experiment(__doc__, ["wine", "seeds", "iris", "glass", "ecoli", "yeast"])
    heading(
        "table",
        "column mean",
        "5 neighbours",
        "Sinkhorn",
        "gain (least)",
        "gain in raw units (least)",
        "time",
    )
    for chosen in EXPERIMENT.parts:
        measure(EXPERIMENT, chosen)
