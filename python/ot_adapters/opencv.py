"""OpenCV's earth mover's distance: `ot conform -- python -m ot_adapters.opencv`.

It works in single precision on distances, and by design accepts totals that differ.
"""

import cv2  # type: ignore[import-not-found,unused-ignore]
import numpy as np

from .protocol import Message, serve

DESCRIPTION = {
    "name": f"OpenCV {cv2.__version__}",
    "methods": ["exact"],
    "precision": "f32",
    "lacks": ["forbidden-cells", "negative-costs", "validation"],
}


def solve(request: Message) -> Message:
    a, b, cost = (request[key].astype(np.float32) for key in ("a", "b", "cost"))
    try:
        mean, _, plan = cv2.EMD(a[:, None], b[:, None], cv2.DIST_USER, cost)
    except cv2.error as error:
        status = "not-converged" if error.code == cv2.Error.StsNoConv else "rejected"
        return {"status": status, "message": str(error)}
    # It returns the cost for each unit of mass.
    return {"status": "optimal", "value": mean * request["a"].sum(), "plan": plan}


if __name__ == "__main__":
    serve(DESCRIPTION, solve)
