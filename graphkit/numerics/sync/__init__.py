"""Clustering by synchronisation: unit vectors pull on each other until they bunch."""
