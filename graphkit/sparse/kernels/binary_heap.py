"""A binary max-heap of nodes. A node may be in it twice; callers check a key when they pop it."""

from typing import NamedTuple

from graphkit.runtime.arrays import Floats, Ints
from graphkit.runtime.jit import step


class Heap(NamedTuple):
    keys: Floats
    nodes: Ints


@step
def push(heap: Heap, size: int, key: float, node: int) -> int:
    """Return the new size. Among equal keys the newest comes out first; a full heap takes nothing."""
    if size == len(heap.keys):
        return size
    place = size
    while place > 0 and heap.keys[(place - 1) >> 1] <= key:
        parent = (place - 1) >> 1
        heap.keys[place], heap.nodes[place] = heap.keys[parent], heap.nodes[parent]
        place = parent
    heap.keys[place], heap.nodes[place] = key, node
    return size + 1


@step
def drop_top(heap: Heap, size: int) -> int:
    size -= 1
    key, node, place = heap.keys[size], heap.nodes[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heap.keys[child + 1] > heap.keys[child]
        if heap.keys[child] < key or child == size:
            break
        heap.keys[place], heap.nodes[place] = heap.keys[child], heap.nodes[child]
        place = child
    heap.keys[place], heap.nodes[place] = key, node
    return size
