"""Write the triply periodic cube again with Gmsh's Python package."""

import gzip
from pathlib import Path

if __name__ == "__main__":
    import gmsh
    import numpy as np

    gmsh.initialize()
    model = gmsh.model
    model.occ.addBox(0, 0, 0, 1, 1, 1)
    model.occ.synchronize()
    model.mesh.setSize(model.getEntities(0), 0.5)
    for axis in range(3):
        translation = np.eye(4)
        translation[axis, 3] = 1
        model.mesh.setPeriodic(2, [2 * axis + 2], [2 * axis + 1], translation.ravel().tolist())
    model.addPhysicalGroup(3, [1], 7, "fluid")
    model.addPhysicalGroup(2, [5, 6], 3, "lids")
    model.mesh.generate(3)
    for name, version in {"v41": 4.1, "v22": 2.2}.items():
        gmsh.option.setNumber("Mesh.MshFileVersion", version)
        if version < 4:  # This version links only the surfaces that it saves.
            model.addPhysicalGroup(2, [1, 2, 3, 4], 4, "sides")
        gmsh.write(str(path := Path(__file__).with_name(f"periodic_{name}.msh")))
        path.with_suffix(".msh.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        path.unlink()
