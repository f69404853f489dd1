"""Split a lattice between six processes."""

import igraph as ig

import graphkit as gk

lattice = ig.Graph.Lattice([60, 40], circular=False)
result = gk.partition(lattice, 6)
gk.write(result, lattice)

print(result)
print("Part sizes:", ig.VertexClustering.FromAttribute(lattice, "part").sizes())
