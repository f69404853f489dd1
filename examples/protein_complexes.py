"""From a protein network to scored complexes.

Give the path of a weighted edge list, such as a STRING download. Without one, a made-up network stands in.
"""

import sys

import networkx as nx
import numpy as np

import graphkit as gk

if sys.argv[1:]:
    network, known = gk.read(sys.argv[1]), None
else:
    made_up = nx.random_partition_graph(np.random.default_rng(0).integers(4, 16, 40).tolist(), 0.8, 0.002, seed=0)
    network, known = gk.read(made_up), dict(made_up.nodes(data="block"))

complexes = gk.mcl(network, "auto")
print(complexes.reason)

scores = gk.evaluate(network, complexes, truth=known)
sound = np.flatnonzero(scores.sizes >= 3)
for group in sound[np.argsort(scores.conductances[sound])][:5]:
    hub = complexes.attractors[scores.groups[group]]
    print(
        f"Around {hub}: {scores.sizes[group]} proteins, "
        f"conductance {scores.conductances[group]:.2f}, λ2 {scores.connectivities[group]:.2f}"
    )
if known:
    print(f"{scores.macro_recall:.0%} of a planted complex is recovered, on average")
