"""The formats of particular tools and fields: sequence searches, interaction databases, networkx and APOC."""
