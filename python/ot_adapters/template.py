"""An adapter to copy. It needs only the standard library, and passes as it stands.

    ot conform -- python adapter.py

Put your library in `solve`, and say in DESCRIPTION what it promises.
"""

import json
import sys
from fractions import Fraction
from typing import Any

DESCRIPTION = {
    "protocol": 1,
    "name": "template 1.0",
    "methods": ["north-west"],  # or "exact", "sinkhorn", "divergence", "minibatch"
    "precision": "f64",  # or "f32", "integer"
    # Also "forbidden-cells", "negative-costs", "zero-weights", "any-total", "any-weights",
    # "cost-matrix" and "vertex".
    "lacks": ["validation"],
}


def solve(request: dict[str, Any]) -> dict[str, Any]:
    """Return a `status`, and a `value`, a dense `plan` or sparse `entries`.

    Raise ValueError to reject the input. `request["cost"]` is a list of rows, in which a
    forbidden cell is the string "inf": pass each cost through `float`.
    """
    a, b = ([Fraction(float(weight)) for weight in request[side]] for side in "ab")
    entries, i, j = [], 0, 0
    while i < len(a) and j < len(b):
        mass = min(a[i], b[j])
        entries.append((i, j, float(mass)))
        a[i] -= mass
        b[j] -= mass
        i, j = (i + 1, j) if a[i] == 0 else (i, j + 1)
    return {"status": "feasible", "entries": entries}  # an exact solver says "optimal"


def main() -> None:
    """Speak the protocol on stdout. What your library prints goes to stderr."""
    replies, sys.stdout = sys.stdout, sys.stderr
    print(json.dumps(DESCRIPTION), file=replies, flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = {"id": request["id"], **solve(request)}
        except ValueError as error:
            reply = {"id": request["id"], "status": "rejected", "message": str(error)}
        # `default` turns NumPy's arrays and scalars into lists and floats.
        print(
            json.dumps(reply, default=lambda array: array.tolist()),
            file=replies,
            flush=True,
        )


if __name__ == "__main__":
    main()
