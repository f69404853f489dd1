"""How the input was read, in whole sentences."""

from graphkit.model.formatting import counted, readable
from graphkit.model.graph import Origin

# For each count: what is counted, in the singular, and what became of it.
_COUNTS = {
    "parallel_edges_merged": ("repeated edge", "merged"),
    "reciprocal_edges_merged": ("pair", "of opposite edges, a → b and b → a, merged into one edge each"),
    "mirrored_entries_merged": ("matrix cell", "listed on both sides of the diagonal, and counted once"),
    "self_loops_dropped": ("self-loop", "left out of the edges; only modularity counts loops"),
    "zero_weights_dropped": ("edge", "of weight zero dropped; their nodes stay"),
    "missing_weights_filled": ("edge", "without a weight given the default one"),
    "missing_node_weights_filled": ("node", "without a weight given the default one"),
    "dangling_relationships_dropped": ("relationship", "dropped, whose ends came or went during the read"),
    "rows_without_partner_dropped": ("row", "with only one interactor dropped"),
    "negative_interactions_dropped": ("interaction", "marked as not occurring dropped"),
    "id_spellings_merged": ("other spelling", "of an id, such as 2.0 for 2, taken as the same node"),
    "lone_nodes_added": ("node", "of the node table added without edges"),
    "undeclared_nodes_added": ("node", "that only an edge names added"),
    "stated_nodes_without_edges": ("node", "that the header counts but no edge names"),
    "duplicate_node_rows_merged": ("repeated row", "of the node table merged"),
    "node_rows_skipped": ("row", "of the node table skipped"),
    "node_table_lines_skipped": ("line", "of the node table's file skipped"),
    "title_lines_skipped": ("line", "above the table skipped"),
    "repeated_headers_skipped": ("repeat", "of the header skipped"),
    "other_files_skipped": ("other file", "in the archive skipped"),
    "earlier_values_dropped": ("attribute value", "replaced by a later one"),
    "lifetimes_ignored": ("time span", "ignored, so that all times are read as one graph"),
    "drawing_words_ignored": ("drawing instruction", "ignored"),
    "markup_values_ignored": ("attribute value", "made of markup ignored"),
    "column_values_ignored": ("value", "given to a whole column of the matrix ignored"),
    "periodic_face_pairs_joined": ("pair", "of periodic faces joined"),
    "periodic_points_joined": ("periodic point", "joined to an image"),
    "periodic_points_not_joined": ("periodic point", "not joined to an image"),
    "coupled_face_pairs_not_joined": ("pair", "of coupled faces not joined by an edge"),
}
_FATES = ("_merged", "_dropped", "_skipped", "_ignored", "_added", "_filled", "_set_apart", "_left_out")
_FACTS = {
    "read_as": "The input was read as: {}.",
    "unused_numeric_columns": "These numeric columns were not used: {}.",
    "node_id": "The node table was matched to the graph by {}.",
    "dimensions": "Each point has {} features.",
    "similarity": "Points are joined in a similarity graph of the kind {}.",
    "mesh_graph": "The mesh was read as its {} graph.",
}


def reading_of(origin: Origin) -> list[str]:
    notes = dict(origin.notes)
    lines = []
    if ends := notes.pop("ends", None):
        lines.append(f"Edges join the columns {ends[0]!r} and {ends[1]!r}.")
    if "weight" in notes:
        weight = notes.pop("weight")
        lines.append(f"Weights come from {weight!r}." if weight else "No weights were read: every edge counts as 1.")
    changes, facts = [], []
    for name, value in notes.items():
        if value and isinstance(value, int) and (words := _words_for(name)):
            changes.append(f"{counted(value, words[0])} {words[1]}.")
        elif value:
            form = _FACTS.get(name, name.replace("_", " ").capitalize() + ": {}.")
            facts.append(form.replace("{}", f"{readable(value):.300}"))
    return [*lines, *(changes or ["Nothing was merged or dropped."]), *facts]


def _words_for(name: str) -> tuple[str, str] | None:
    """Most counts are named as they read, such as `comment_lines_skipped`, and so may be a third party's."""
    for fate in _FATES:
        if name not in _COUNTS and name.endswith(f"s{fate}"):
            return name.removesuffix(f"s{fate}").replace("_", " "), fate[1:].replace("_", " ")
    return _COUNTS.get(name)
