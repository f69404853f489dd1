"""A rolled-up sheet: PCA leaves it rolled, and a diffusion map lays it out. Needs matplotlib."""

from matplotlib.figure import Figure
from sklearn.datasets import make_swiss_roll
from sklearn.decomposition import PCA

import graphkit as gk

points, along = make_swiss_roll(2_000, random_state=0)
views = {"PCA": PCA(2).fit_transform(points)}
for options in ({}, {"neighbors": 60}, {"neighbors": 60, "bandwidth": 1.5}, {"time": 500}, {"time": 3_000}):
    title = ", ".join(f"{name} {value}" for name, value in options.items()) or "diffusion map"
    views[title] = gk.diffusion_map(points, alpha=1, **options).coordinates

figure = Figure(figsize=(11, 7), layout="constrained")
for axes, (title, view) in zip(figure.subplots(2, 3).flat, views.items(), strict=True):
    axes.scatter(*view.T, c=along, s=4)
    axes.set(title=title, xticks=[], yticks=[])
    axes.set_aspect("equal", "datalim")
figure.savefig("diffusion.png")
print("Saved diffusion.png")
