"""Write the triply periodic cubes again with Gmsh's Python package."""

import gzip
from pathlib import Path


def cube(hexahedra=None):
    gmsh.clear()
    model.occ.addBox(0, 0, 0, 1, 1, 1)
    model.occ.synchronize()
    model.mesh.setSize(model.getEntities(0), 0.5)
    if hexahedra:
        model.mesh.setTransfiniteAutomatic()
        for _, curve in model.getEntities(1):
            axis = np.ptp(np.reshape(model.getBoundingBox(1, curve), (2, 3)), axis=0).argmax()
            model.mesh.setTransfiniteCurve(curve, hexahedra[axis] + 1)
    for axis in range(3):
        translation = np.eye(4)
        translation[axis, 3] = 1
        model.mesh.setPeriodic(2, [2 * axis + 2], [2 * axis + 1], translation.ravel().tolist())
    model.addPhysicalGroup(3, [1], 7, "fluid")
    model.mesh.generate(3)


def name_sides():
    """Version 2.2 links only the surfaces that it saves."""
    for surface, name in enumerate(["x0", "x1", "y0", "y1", "z0", "z1"], start=1):
        model.addPhysicalGroup(2, [surface], 10 + surface, name)


def save(name, version):
    gmsh.option.setNumber("Mesh.MshFileVersion", version)
    gmsh.write(str(path := Path(__file__).with_name(f"{name}.msh")))
    path.with_suffix(".msh.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    path.unlink()


if __name__ == "__main__":
    import gmsh
    import numpy as np

    gmsh.initialize()
    model = gmsh.model
    cube()
    model.addPhysicalGroup(2, [5, 6], 3, "lids")
    save("periodic_v41", 4.1)
    cube()
    name_sides()
    save("periodic_v22", 2.2)
    cube((3, 4, 1))
    save("transfinite_v40", 4.0)
    save("transfinite_v41", 4.1)
    name_sides()
    save("transfinite_v22", 2.2)
    cube((3, 4, 1))
    model.mesh.setOrder(2)
    model.mesh.partition(2)
    save("transfinite_v41_order2_partitioned", 4.1)
