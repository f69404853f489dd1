"""Draws the README's picture."""

from pathlib import Path

import meshio
import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import graphkit as gk

around, across = np.meshgrid(
    np.linspace(0, 2 * np.pi, 160, endpoint=False), np.linspace(0, 2 * np.pi, 56, endpoint=False)
)
radii = 3 + 1.1 * np.cos(across)
points = np.column_stack(
    [each.ravel() for each in (radii * np.cos(around), radii * np.sin(around), 1.1 * np.sin(across))]
)
numbers = np.arange(around.size).reshape(around.shape)
corners = [np.roll(numbers, shift, axis=(0, 1)).ravel() for shift in ((0, 0), (0, 1), (1, 1), (1, 0))]
torus = meshio.Mesh(
    points, [("triangle", np.vstack([np.column_stack(corners[:3]), np.column_stack(corners[2:] + corners[:1])]))]
)

figure = Figure(figsize=(12, 4.4), dpi=100, layout="constrained")
left, right = figure.subplots(ncols=2, width_ratios=[2, 3])
gk.plot(gk.partition(torus, 12), ax=left)
gk.plot(gk.leiden(nx.les_miserables_graph()), ax=right)
figure.savefig(Path(__file__).with_name("picture.png"))
