"""OTT-JAX's Sinkhorn and its divergence: `ot conform -- python -m ot_adapters.ott`.

It is run in double precision, on probability vectors and finite costs. JAX compiles once for each
shape, which is most of the time that a run takes.
"""

from importlib.metadata import version
from typing import Any

import jax
import ott

from .protocol import Message, serve

COSTS: dict[str, Any] = {
    "sqeuclidean": ott.geometry.costs.SqEuclidean,
    "euclidean": ott.geometry.costs.Euclidean,
}
DESCRIPTION = {
    "name": f"OTT-JAX {version('ott-jax')}",
    "methods": ["sinkhorn", "divergence"],
    "lacks": ["forbidden-cells", "any-total", "validation"],
    "potentials": "absolute",
    "per_method": {"divergence": {"metrics": list(COSTS)}},
}


def sinkhorn(given: Message, max_iterations: int) -> tuple[Any, Message]:
    geometry = ott.geometry.geometry.Geometry(given["cost"], epsilon=given["epsilon"])
    limits = {"threshold": given["tolerance"], "max_iterations": max_iterations}
    out: Any = ott.solvers.linear.solve(geometry, given["a"], given["b"], **limits)
    reply = {
        "value": out.reg_ot_cost,
        "transport_cost": out.primal_cost,
        "plan": out.matrix,
    }
    return out.converged, reply | {"f": out.f, "g": out.g}


def divergence(given: Message, max_iterations: int, metric: str) -> tuple[Any, Message]:
    limits = {"threshold": given["tolerance"], "max_iterations": max_iterations}
    options: Message = {key: given[key] for key in ("a", "b", "epsilon")}

    def of_points(x: Any) -> Any:
        sinkdiv = ott.tools.sinkhorn_divergence.sinkdiv
        return sinkdiv(x, given["y"], cost_fn=COSTS[metric](), solve_kwargs=limits, **options)

    (value, out), gradient = jax.value_and_grad(of_points, has_aux=True)(given["x"])
    return jax.numpy.array(out.converged).all(), {"value": value, "grad_x": gradient}


COMPILED_SINKHORN = jax.jit(sinkhorn, static_argnums=1)
COMPILED_DIVERGENCE = jax.jit(divergence, static_argnums=(1, 2))

# Each compiled shape keeps about 250 memory maps, and Linux allows a process 65,530 by default.
SHAPE_LIMIT = 100
shapes: set[tuple[Any, ...]] = set()


def solve(request: Message) -> Message:
    points = (request["x"].shape, request["metric"]) if request["method"] == "divergence" else ()
    shapes.add((request["n"], request["m"], *points))
    if len(shapes) > SHAPE_LIMIT:
        shapes.clear()
        jax.clear_caches()
    given = {key: float(request[key]) for key in ("epsilon", "tolerance")}
    given |= {key: request[key] for key in ("a", "b", "cost")}
    if request["method"] == "sinkhorn":
        converged, reply = COMPILED_SINKHORN(given, request["max_iterations"])
    else:
        given |= {key: request[key] for key in "xy"}
        converged, reply = COMPILED_DIVERGENCE(given, request["max_iterations"], request["metric"])
    return {"status": "converged" if converged else "not-converged", **reply}


if __name__ == "__main__":
    # The cases are small, so compiling quickly matters more than running quickly.
    for option in ("jax_enable_x64", "jax_disable_most_optimizations"):
        jax.config.update(option, True)
    serve(DESCRIPTION, solve)
