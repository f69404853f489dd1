"""The thresholds by which groups are matched, scored and described."""

from typing import NamedTuple


class GroupConfig(NamedTuple):
    minor_share: float = 0.1  # A group that gains or loses a smaller share to a merge or a split counts as kept.
    second_choice_share: float = 0.25  # A group may take the number of another that gives it this share of its nodes.
    match_score: float = 0.25  # The overlap score from which two sets match, as in Nepusz, Yu and Paccanaro (2012).
    least_complex: int = 3  # Smaller groups and reference sets are not scored as complexes, as in that paper.
    hub_within_degree: float = 2.5  # From this z-score a node is a hub of its group (Guimerà, Amaral 2005).
    connector_participation: float = 0.62  # Above this, a node that is no hub is a connector, in that paper.
    connector_hub_participation: float = 0.3  # Above this, a hub is.
    listed_nodes: int = 10  # A summary names this many brokers and hubs.


CONFIG = GroupConfig()
