"""What graphs and results offer as methods, and higher layers compute.

The model may import no kernel, solver or file reader. So it names the function that does each job, and that is
loaded at its first call.
"""

from graphkit.model.deferred import deferred

convert = deferred("graphkit.io.conversion:convert")
drill_down = deferred("graphkit.arguments.subgraphs:drill_down")
group_table = deferred("graphkit.communities.group_table:group_table")
layout = deferred("graphkit.viz.positions:layout")
