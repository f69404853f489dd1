"""Write these samples again with Gmsh's Python package, and print the counts that Gmsh gives for them."""

import gzip
from collections import Counter
from pathlib import Path

HERE = Path(__file__).parent


def build(order):
    """Prisms beside hexahedra, with tetrahedra under the prisms, and one periodic pair of edges."""
    gmsh.clear()
    model, geo = gmsh.model, gmsh.model.geo
    points = [geo.addPoint(x, y, 0, 2) for x, y in [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1)]]
    for one, other in [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (0, 5), (1, 4)]:
        geo.addLine(points[one], points[other])
    left, right = (geo.addPlaneSurface([geo.addCurveLoop(loop)]) for loop in ([1, 7, 5, -6], [2, 3, 4, -7]))
    geo.mesh.setTransfiniteSurface(right)
    geo.mesh.setRecombine(2, right)
    geo.extrude([(2, left), (2, right)], 0, 0, 1, [2], recombine=True)
    geo.extrude([(2, left)], 0, 0, -1)
    geo.synchronize()
    model.mesh.setPeriodic(1, [3], [6], [1, 0, 0, 2, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1])
    model.addPhysicalGroup(3, [1, 2, 3], 1, "all of it")
    model.addPhysicalGroup(3, [1], 2, "prisms")
    model.addPhysicalGroup(2, [right], 3, "floor")
    model.addPhysicalGroup(1, [3, 6], 4, "periodic")
    model.mesh.generate(3)
    model.mesh.setOrder(order)
    faces, cells = Counter(), 0
    for kind in model.mesh.getElementTypes(3):
        cells += len(model.mesh.getElementsByType(kind)[0])
        for size in (3, 4):
            faces.update(map(frozenset, model.mesh.getElementFaceNodes(kind, size, primary=True).reshape(-1, size)))
    print(cells, "cells,", sum(count == 2 for count in faces.values()), "inner faces")


def save(name, version=4.1, binary=0, save_all=0):
    for option, value in {"MshFileVersion": version, "Binary": binary, "SaveAll": save_all}.items():
        gmsh.option.setNumber(f"Mesh.{option}", value)
    gmsh.write(str(path := HERE / name))
    if path.suffix not in (".med", ".cgns"):
        (HERE / f"{name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
        path.unlink()


if __name__ == "__main__":
    import gmsh

    gmsh.initialize()
    gmsh.option.setNumber("General.Terminal", 0)
    build(1)
    for suffix in ("inp", "bdf", "su2", "vtk", "med", "cgns"):
        save(f"linear.{suffix}")
    save("v22.msh", 2.2)
    save("v40.msh", 4.0)
    save("v41_all.msh", save_all=1)
    gmsh.model.mesh.partition(3)
    save("v22_partitioned_binary.msh", 2.2, binary=1)
    save("v41_partitioned.msh")
    build(2)
    save("v22_order2.msh", 2.2)
    save("v41_order2_binary.msh", binary=1)
    build(3)
    save("v41_order3.msh")
