"""How work over all pairs is cut up, to bound the memory and suit the device."""

from collections.abc import Iterator

from torch import Tensor

BLOCK_PAIRS = 2**26  # pairs whose distances are held at once
CPU_STEP_PAIRS = 2**19  # pairs worked on at once: a CPU wants them in its cache,
GPU_STEP_PAIRS = 2**24  # and a GPU wants few launches
CPU_STRIP_ROWS = 512  # a CPU's matrix product needs about this many rows to reach full speed


def runs(stop: int, length: int, start: int = 0) -> Iterator[slice]:
    """Cover range(start, stop) with slices of `length`, or of 1 if that is more."""
    length = max(length, 1)
    return (slice(first, min(first + length, stop)) for first in range(start, stop, length))


def blocks(rows: range, pairs_per_row: int) -> Iterator[slice]:
    return runs(rows.stop, BLOCK_PAIRS // pairs_per_row, rows.start)


def steps(rows: int, pairs_per_row: int, like: Tensor) -> Iterator[slice]:
    return runs(rows, (CPU_STEP_PAIRS if like.is_cpu else GPU_STEP_PAIRS) // pairs_per_row)


def strips(pairs: Tensor) -> Iterator[slice]:
    """Runs of rows of `pairs` for a matrix product."""
    rows, columns = pairs.shape
    most = GPU_STEP_PAIRS // columns
    return runs(rows, min(most, CPU_STRIP_ROWS) if pairs.is_cpu else most)


def triangle_strips(pairs: Tensor) -> Iterator[slice]:
    """Runs of rows of a symmetric matrix: thin, because only the part from the diagonal on is worked out."""
    return runs(len(pairs), CPU_STRIP_ROWS // 4) if pairs.is_cpu else strips(pairs)
