"""The thresholds by which groups are matched, scored and described."""

from typing import NamedTuple


class GroupConfig(NamedTuple):
    minor_share: float = 0.1  # A group that gains or loses a smaller share to a merge or a split counts as kept.
    second_choice_share: float = 0.25  # A group may take the number of another that gives it this share of its nodes.
    match_score: float = 0.25  # The overlap score from which two sets match, as in Nepusz, Yu and Paccanaro (2012).
    least_complex: int = 3  # Smaller groups and reference sets are not scored as complexes, as in that paper.
    hub_within_degree: float = 2.5  # From this z-score a node is a hub of its group (Guimerà, Amaral 2005).
    listed_nodes: int = 10  # A summary names this many brokers and hubs.

    # Unless asked, `analyze` runs MCL only if its first round stays within these. The fixed bounds are some seconds of
    # work, and those by arc admit a mesh of any size.
    quick_mcl_entries: float = 5e7
    quick_mcl_entries_per_arc: float = 10
    quick_mcl_products: float = 2e10
    quick_mcl_products_per_arc: float = 1000


CONFIG = GroupConfig()
