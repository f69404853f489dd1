"""Communities of high modularity, Q = Σ over communities (w_in/m - γ·(vol/2m)²), by the Leiden algorithm.

An iteration moves nodes between communities, refines each community into connected subcommunities, contracts those,
and repeats that on the smaller graph. multilevel.py runs the iterations, local_moving.py and refinement.py are the two
phases, and schedule.py orders their visits. graphkit departs from the paper in these ways, whose constants are in
config.py:

1. Refinement takes the best merge, not a random one, and does not test that a subcommunity is well connected.
2. Nodes move again at each level on the way back down (multilevel refinement; Rotta and Noack 2011). Those moves can
   disconnect a community, so each is split into its connected pieces at the end. The pieces that were cut off, and
   nodes that are alone, then join a neighbour if that gains (fragments.py).
3. On a large level, chunks of nodes move side by side, and exchange their moves after each sub-round (Gottesbüren and
   Hamann 2022). They stop when a sweep gains little, which is short of a local optimum.

References:
    V. A. Traag, L. Waltman and N. J. van Eck, From Louvain to Leiden: guaranteeing well-connected communities,
    Scientific Reports 9, 2019.
    R. Rotta and A. Noack, Multilevel local search algorithms for modularity clustering, ACM J. Exp. Algorithmics 16,
    2011.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated

import numpy as np

from graphkit.arguments.checked import checked
from graphkit.arguments.graphs import graph_with_previous, rows_of, undirected_graph
from graphkit.communities.leiden.multilevel import Optimiser, Run
from graphkit.communities.matching import Communities, Earlier, earlier_labels, matched
from graphkit.model.graph import Graph
from graphkit.model.options import NodeValues, Range, Seed, Threads
from graphkit.model.result import result_class
from graphkit.runtime.arrays import Ints
from graphkit.sparse.csr import Csr
from graphkit.sparse.groups import by_falling_size, group_count, group_sizes
from graphkit.sparse.metrics import modularity
from graphkit.sparse.pieces import pieces_of

Resolution = Annotated[float, Range(above=0, at_most=1e9)]


@result_class
class LeidenClustering(Communities):
    """The result of `leiden`. The property `levels` gives the hierarchy of communities.

    Attributes:
        labels: Each node's community, or -1 if that is smaller than `min_size`. With `previous`, the numbers may have
            gaps.
        count: The number of communities.
        largest_size: The number of nodes in the largest community.
        modularity: The modularity at resolution 1, so that runs can be compared, before `min_size` drops any community.
        resolution: The resolution that was used.
        history: What became of the communities in `previous`. It is None without that option.
    """

    source: Graph
    count: int
    largest_size: int
    modularity: float
    resolution: float
    _parents: tuple[Ints, ...]

    @cached_property
    def levels(self) -> tuple[Ints, ...]:
        """Return nested labellings into connected groups, from fine to coarse. The last is `labels`."""
        return nested_levels(rows_of(self.source), self.labels, self._parents)

    def _headline(self) -> Mapping[str, object]:
        return {"count": self.count, "modularity": self.modularity, "resolution": self.resolution}


@checked
def leiden(
    graph: object,
    resolution: Resolution = 1.0,
    *,
    min_size: Annotated[int, Range(at_least=1)] = 1,
    previous: NodeValues | None = None,
    seed: Seed = 0,
    threads: Threads = None,
) -> LeidenClustering:
    """Find connected communities of high modularity by the Leiden algorithm.

    Modularity is the share of the edge weight that lies within communities, less `resolution` times the share that
    a random graph with the same degrees would have there (Traag, Waltman and van Eck 2019). Directions are ignored.
    A self-loop lies within its node's community, and adds twice its weight to the degree.

    Args:
        resolution: Higher values give more, smaller communities; 0.5 to 5 is usual.
        min_size: The nodes of smaller communities get the label -1.
        previous: The labels of an earlier run, whose nodes may differ. The search starts from them, and communities
            keep their numbers.

    >>> import networkx as nx
    >>> leiden(nx.ring_of_cliques(3, 4)).labels.tolist()
    [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]
    """
    graph = undirected_graph(graph_with_previous(graph, previous))
    earlier = earlier_labels(graph, previous)
    run = _optimised(graph, resolution, earlier, seed)
    labels = by_falling_size(run.labels)
    sizes = group_sizes(labels, group_count(labels))
    count = int(np.count_nonzero(sizes >= min_size))
    if count < len(sizes):
        labels[labels >= count] = -1
    labels, history = matched(labels, earlier)
    return LeidenClustering(
        source=graph,
        labels=labels,
        history=history,
        count=count,
        largest_size=int(sizes[0]) if count else 0,
        modularity=run.modularity,
        resolution=resolution,
        _parents=run.parents,
    )


def _optimised(graph: Graph, resolution: float, earlier: Earlier | None, seed: int) -> Run:
    if not graph.edge_count:
        alone = np.arange(graph.node_count, dtype=np.int32)
        return Run(alone, 0.0, modularity(rows_of(graph), alone, directed=False, loops=graph.loops), ())
    optimiser = Optimiser(rows_of(graph), resolution, seed, 0.0 if graph.loops is None else 2 * graph.loops)
    if earlier is None:
        return optimiser.from_singletons()
    labels, is_new = earlier.groups.copy(), earlier.groups < 0
    labels[is_new] = group_count(labels) + np.arange(np.count_nonzero(is_new))
    return optimiser.from_labels(labels)


def nested_levels(graph: Csr, labels: Ints, parents_by_level: tuple[Ints, ...]) -> tuple[Ints, ...]:
    """Return ever coarser clusterings that nest within the communities, and then the communities themselves."""
    is_member, count = labels >= 0, len(np.unique(labels[labels >= 0]))
    clusters, levels, last_count = np.arange(len(labels)), list[Ints](), int(is_member.sum())
    ranks = np.unique(labels, return_inverse=True)[1]
    for parents in parents_by_level:
        # Nodes moved after their cluster was contracted, so it may lie in several communities.
        clusters = parents.take(clusters).astype(np.int64)
        overlaps = np.unique(clusters << 32 | ranks, return_inverse=True)[1].astype(np.int32)
        level = np.full(len(labels), -1, np.int32)
        level[is_member] = by_falling_size(pieces_of(graph, overlaps)[0][is_member])
        if count < group_count(level) < last_count:
            level.flags.writeable, last_count = False, group_count(level)
            levels.append(level)
    return (*levels, labels)
