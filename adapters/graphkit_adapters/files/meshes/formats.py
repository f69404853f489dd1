"""The records of the mesh formats, and of the label files of their solvers."""

import re
from functools import partial

from graphkit_adapters.files.graphs import metis
from graphkit_adapters.files.meshes import labels, mesh_files, vtk_export
from graphkit_adapters.files.record import Format

_MESH_OPTIONS = ("mesh_graph", "common_points", "periodic")

MESH_FORMATS = (
    Format(
        "metis-mesh",
        # Medit's files have the same suffix, but start with a word.
        recognises=lambda file: file.suffix == ".mesh" and bool(re.match(rb"[\d%]", file.start)),
        read=metis.read_metis_mesh,
        options=("mesh_graph", "common_points"),
        output_name=r"\.mesh",
        write_graph=metis.save_metis_mesh,
    ),
    Format(
        "mesh",
        recognises=mesh_files.is_mesh,
        read=mesh_files.read_mesh,
        options=_MESH_OPTIONS,
        output_name=r"\.vt[uk]",
        write_table=vtk_export.save_mesh,
    ),
    *(
        Format(name, signature=reader.signature, read=partial(mesh_files.read_as, name), options=_MESH_OPTIONS)
        for name, reader in mesh_files.READERS.items()
    ),
    Format("parts", output_name=r"\.part(\.\d+)?", write_table=labels.save_parts),
    Format("cell-parts", output_name=r"\.epart(\.\d+)?", write_table=labels.save_cell_parts),
    Format("point-parts", output_name=r"\.npart(\.\d+)?", write_table=labels.save_point_parts),
    Format(
        "openfoam",
        holds_values=lambda file: any(line.strip() == "FoamFile" for line in file.lines),
        read_values=labels.read_openfoam,
        output_name=r"^cell(decomposition|dist)",
        write_table=labels.save_openfoam,
    ),
)
