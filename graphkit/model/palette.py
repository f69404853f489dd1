"""Paul Tol's muted colours, which colour-blind readers can tell apart."""

COLOURS = ("#332288", "#cc6677", "#44aa99", "#ddcc77", "#88ccee", "#882255", "#117733", "#999933", "#aa4499")
GREY = "#c4c4c4"
INK = "#222222"
