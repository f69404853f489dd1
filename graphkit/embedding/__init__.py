"""Methods on points: similarity graphs, diffusion maps and synchronisation."""
