"""Where is the network of Les Misérables weakest, and which three new ties would strengthen it most?"""

import networkx as nx

import graphkit as gk

novel = nx.les_miserables_graph()

neck = gk.bottleneck(novel)
print(f"{neck.smaller_side_size} characters hang on by {len(neck.edges)} ties; conductance {neck.conductance:.3f}")
print(f"No cut can be below {neck.cheeger_lower:.3f}")
print("Losing any of these cuts someone off:", gk.critical_edges(novel, 3).edges)

advice = gk.suggest_edges(novel, 3, together=True)
novel.add_edges_from(advice.edges, weight=1)
print(f"Adding {advice.edges} takes λ2 from {advice.algebraic_connectivity:.3f} to {gk.fiedler(novel).value:.3f}")
