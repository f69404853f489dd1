"""PageRank on symmetric weights, by pipelined conjugate gradients (Ghysels, Vanroose 2014).

With the visits y = Dx, the system y = s + αWD⁻¹y becomes Mx = D⁻¹s for M = I − αD⁻¹W, which is symmetric and positive
definite under the inner product that the degrees weigh. The pipelined form keeps M times each vector by a recurrence of
its own, so that a step is a single loop.
"""

import math
from typing import NamedTuple

import numpy as np

from graphkit.runtime.arrays import Floats
from graphkit.runtime.jit import index, signed, step
from graphkit.runtime.parallel import Chunk, parallel, row_chunks
from graphkit.runtime.simd import prefetch
from graphkit.runtime.timers import timed
from graphkit.sparse.csr import Csr
from graphkit.walks.inflows import add_inflows, workspaces
from graphkit.walks.iteration import Iteration, Stepper, finish_chunk, is_stopped, steps_taken, stop
from graphkit.walks.states import States

_FEWEST_STEPS = 12  # Progress is judged after no fewer steps.
_USEFUL_NORM = 1e-3  # With a residual below this, an unfinished solution is still a better guess than the start.
_AHEAD = 96  # A state's entries are asked for this many states in advance.
_RESIDUAL, _DIRECTION, _DIRECTION_IMAGE, _SECOND_IMAGE = range(4)
_STEP_SIZE, _MOMENTUM, _LAST_SQUARE = range(3)


class _Solver(NamedTuple):
    damping: float
    tolerance: float
    solution: Floats
    images: tuple[Floats, Floats]
    """Steps read Mr from one of these and write it to the other. The first step reads r instead, and does not move."""
    vectors: Floats
    """The columns are the residual r, the direction p, Mp and M²p."""
    coefficients: Floats
    """The step size, the share of the last direction in the next, and the last ⟨r, r⟩."""


@timed("conjugate gradients")
def conjugate_gradients(graph: Csr, states: States, restart: float, tolerance: float) -> Floats | None:
    """Return x, or None if the iteration breaks down or stalls early.

    It aims at a residual of `tolerance` times the visits. That is known only by a recurrence, so x needs a check.
    """
    size = graph.node_count
    solver = _Solver(
        damping=1.0 - restart,
        tolerance=tolerance,
        solution=np.empty(size),
        images=(states.first_outflows()[0], np.empty(size)),
        vectors=np.empty((size, 4)),
        coefficients=np.array([1.0, 0.0, math.inf]),
    )
    stepper = Stepper(row_chunks(graph.indptr), sum_count=4)
    loop = _move.bind(graph, states.degrees, solver, stepper.iteration, workspaces(stepper.threads))
    # By Chebyshev's bound, so many steps shrink the error over a hundredfold. Widely spread degrees can hide that from
    # the 1-norm until rounding has taken over.
    steps = max(int(4 / math.sqrt(restart)), _FEWEST_STEPS)
    last_norm = 1.0
    while True:
        has_stopped = stepper.run(loop, steps)
        _, _, norm, _ = stepper.iteration.totals
        if has_stopped or not norm < last_norm / 2:
            return solver.solution if norm < _USEFUL_NORM else None
        last_norm = norm


@parallel
def _move(chunk: Chunk, graph: Csr, degrees: Floats, solver: _Solver, iteration: Iteration, workspaces: Floats) -> None:
    """Move along the next direction, and add up ⟨r, r⟩, ⟨r, Mr⟩, the 1-norm of Dr and the visits."""
    if is_stopped(iteration):
        return
    number = steps_taken(iteration)
    image = solver.images[number % 2]
    next_image = solver.images[1 - number % 2]
    vectors = solver.vectors
    step_size = solver.coefficients[_STEP_SIZE]
    momentum = solver.coefficients[_MOMENTUM]
    add_inflows(chunk, graph, image, next_image, workspaces)
    square = curvature = norm = visits = 0.0
    for state in range(index(chunk.first), index(chunk.stop)):
        prefetch(vectors[state], 4 * _AHEAD)
        prefetch(solver.solution, signed(state) + _AHEAD)
        prefetch(degrees, signed(state) + _AHEAD)
        degree = degrees[state]
        residual_image = image[state]
        product = residual_image - solver.damping * next_image[state] / degree
        if number == 0:
            residual = residual_image
            residual_image = product
            direction = direction_image = second_image = solution = 0.0
        else:
            direction = vectors[state, _RESIDUAL] + momentum * vectors[state, _DIRECTION]
            direction_image = residual_image + momentum * vectors[state, _DIRECTION_IMAGE]
            second_image = product + momentum * vectors[state, _SECOND_IMAGE]
            solution = solver.solution[state] + step_size * direction
            residual = vectors[state, _RESIDUAL] - step_size * direction_image
            residual_image -= step_size * second_image
        vectors[state, _RESIDUAL] = residual
        vectors[state, _DIRECTION] = direction
        vectors[state, _DIRECTION_IMAGE] = direction_image
        vectors[state, _SECOND_IMAGE] = second_image
        solver.solution[state] = solution
        next_image[state] = residual_image
        square += degree * residual * residual
        curvature += degree * residual * residual_image
        norm += abs(degree * residual)
        visits += degree * solution
    if finish_chunk(iteration, chunk, (square, curvature, norm, visits)):
        _prepare_next_step(solver, iteration)


@step
def _prepare_next_step(solver: _Solver, iteration: Iteration) -> None:
    square, curvature, norm, visits = iteration.totals
    momentum = square / solver.coefficients[_LAST_SQUARE]
    curvature -= momentum * square / solver.coefficients[_STEP_SIZE]  # This gives ⟨p, Mp⟩ of the next direction.
    if norm <= solver.tolerance * visits or not curvature > 0:
        stop(iteration)
    solver.coefficients[_STEP_SIZE] = square / curvature
    solver.coefficients[_MOMENTUM] = momentum
    solver.coefficients[_LAST_SQUARE] = square
