"""A binary min-heap of integer pairs in a caller's array, for searches that may not allocate."""

from gym_gridwar.compiled.jit import inline
from gym_gridwar.compiled.records import Array


@inline
def _precedes(heap: Array, index: int, major: int, minor: int) -> bool:
    earlier: bool = (heap[index, 0] < major) | (
        (heap[index, 0] == major) & (heap[index, 1] < minor)
    )
    return earlier


@inline
def push(heap: Array, size: int, major: int, minor: int) -> int:
    """Add a pair to a heap that has room for it, and return the new size."""
    hole = size
    while hole > 0 and not _precedes(heap, (hole - 1) >> 1, major, minor):
        parent = (hole - 1) >> 1
        heap[hole, 0], heap[hole, 1] = heap[parent, 0], heap[parent, 1]
        hole = parent
    heap[hole, 0], heap[hole, 1] = major, minor
    return size + 1


@inline
def pop(heap: Array, size: int) -> tuple[int, int, int]:
    """Remove the least pair, and return it with the new size."""
    least_major, least_minor = heap[0, 0], heap[0, 1]
    size -= 1
    major, minor = heap[size, 0], heap[size, 1]
    hole, child = 0, 1
    while child < size:
        child += int(_precedes(heap, child + 1, heap[child, 0], heap[child, 1]))
        if not _precedes(heap, child, major, minor):
            break
        heap[hole, 0], heap[hole, 1] = heap[child, 0], heap[child, 1]
        hole, child = child, 2 * child + 1
    heap[hole, 0], heap[hole, 1] = major, minor
    return least_major, least_minor, size
