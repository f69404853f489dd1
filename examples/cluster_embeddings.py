"""Cluster embeddings by direction, without saying how many topics there are."""

import networkx as nx
import numpy as np

import graphkit as gk

random = np.random.default_rng(0)
topics = random.normal(size=(4, 64))
documents = nx.Graph()
for number in range(400):
    is_off_topic = number % 40 == 0
    documents.add_node(
        f"doc{number}", embedding=random.normal(size=64) * 0.6 + (0 if is_off_topic else topics[number % 4])
    )

result = gk.sync_clustering(documents, features="embedding")
gk.write(result, documents)
print(result, "Off topic:", [name for name, label in documents.nodes(data="community") if label < 0])
