"""Measures `ot vocab`, and checks it against subword-nmt. Needs NumPy and subword-nmt."""

import contextlib
import importlib
import io
import math
import tempfile
import time
from collections import Counter
from pathlib import Path

from experiment import Experiment, heading, row

SIZE = 10_000


def apply_codes(codes: Path, corpus: Path) -> str:
    with codes.open(encoding="utf-8") as merges, corpus.open(encoding="utf-8") as lines:
        bpe = importlib.import_module("subword_nmt.apply_bpe").BPE(merges)
        return "".join(map(bpe.process_line, lines))


def entropy(segmented: str) -> float:
    counts = Counter(token for token in segmented.replace("\n", " ").split(" ") if token)
    total = counts.total()
    length = sum(len(token.removesuffix("@@")) for token in counts) / len(counts)
    return -sum(count / total * math.log(count / total) for count in counts.values()) / length


def compare(what: str, ours: Path, theirs: str) -> None:
    pairs = zip(ours.read_text(encoding="utf-8").split("\n"), theirs.split("\n"), strict=True)
    differing = [number for number, (one, other) in enumerate(pairs, 1) if one != other]
    print(
        f"{what}: "
        + (f"{len(differing)} lines differ, from line {differing[0]}" if differing else "identical")
    )


def reference(experiment: Experiment, codes: Path, pieces: Path) -> None:
    folder = experiment.data / "corpus" / "subword-nmt"
    plain = ["--method", "search", "--max-size", 1000]
    experiment.ot("vocab", folder / "corpus.en", *plain, "--output", codes, "--segmented", pieces)
    compare("merges and bpe.ref", codes, (folder / "bpe.ref").read_text(encoding="utf-8"))
    compare(
        "pieces and corpus.bpe.ref.en",
        pieces,
        (folder / "corpus.bpe.ref.en").read_text(encoding="utf-8"),
    )


def measure(experiment: Experiment, corpus: Path, codes: Path, pieces: Path) -> None:
    found, seconds = experiment.ot("vocab", corpus)
    print(f"\n{corpus.name}: {found['input']}, size {found['size']} chosen in {seconds:.2f} s")
    heading("size", "VOLT keeps", "entropy", "MUV", "search: entropy", "MUV")
    for ours, plain in zip(found["curve"], found["baseline"]["curve"], strict=True):
        figures = [
            text
            for point in [ours, plain]
            for text in [f"{point['entropy']:.4f}", f"{point['muv']:.2e}"]
        ]
        row(ours["size"], ours["kept"], *figures)

    found, _ = experiment.ot(
        "vocab", corpus, "--step", SIZE, "--output", codes, "--segmented", pieces
    )
    theirs = apply_codes(codes, corpus)
    compare("\nour pieces and subword-nmt's from our pruned codes", pieces, theirs)
    print(f"entropy of their pieces {entropy(theirs):.9f}; ours {found['curve'][0]['entropy']:.9f}")
    same, _ = experiment.ot(
        "vocab", corpus, "--method", "search", "--step", found["kept"], "--max-size", found["kept"]
    )
    print(
        f"entropy of plain BPE with as many merges, {found['kept']}: {same['curve'][0]['entropy']:.4f}"
    )

    _, seconds = experiment.ot(
        "vocab", corpus, "--method", "search", "--step", SIZE, "--output", codes
    )
    learned, start = io.StringIO(), time.perf_counter()
    with corpus.open(encoding="utf-8") as lines, contextlib.redirect_stderr(io.StringIO()):
        importlib.import_module("subword_nmt.learn_bpe").learn_bpe(lines, learned, SIZE)
    print(f"{SIZE} merges: ours {seconds:.2f} s, subword-nmt {time.perf_counter() - start:.1f} s")
    compare("our merges and subword-nmt's", codes, learned.getvalue())


if __name__ == "__main__":
    EXPERIMENT = Experiment(__doc__, ["reference", "en_war_and_peace", "uk_new_testament"])
    with tempfile.TemporaryDirectory() as scratch:
        FILES = Path(scratch, "codes"), Path(scratch, "pieces")
        for chosen in EXPERIMENT.parts:
            if chosen == "reference":
                reference(EXPERIMENT, *FILES)
            else:
                measure(EXPERIMENT, EXPERIMENT.data / "corpus" / f"{chosen}.txt", *FILES)
