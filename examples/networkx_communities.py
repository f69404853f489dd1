"""Who belongs together in Les Misérables, and how tightly?"""

import networkx as nx

import graphkit as gk

novel = nx.les_miserables_graph()
gk.write(gk.analyze(novel), novel)

for character in ("Valjean", "Marius", "Myriel"):
    found = novel.nodes[character]
    print(f"{character}: community {found['community']}, held together by λ2 = {found['community_connectivity']:.2f}")
