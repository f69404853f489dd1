"""Meshes that list their faces with the cell on either side: OpenFOAM's and Fluent's."""
