"""OpenFOAM's polyMesh folder, and where a case keeps it."""

import re
from pathlib import Path

import numpy as np

from graphkit.model.errors import InvalidInput, listing
from graphkit_adapters.files.openfoam.face_mesh import FaceMesh, Geometry, Patch
from graphkit_adapters.files.openfoam.foam_file import find_file, opened
from graphkit_adapters.meshes.ragged import Integers

_FILES = ("owner", "neighbour", "faces", "points", "boundary")


def is_case(path: Path) -> bool:
    """Return whether the path is a case, its .foam file, a folder on the way to its mesh, or a file of the mesh."""
    if path.is_dir():
        marks = ("polyMesh", "constant/polyMesh", "system/controlDict", "processor0/constant")
        return path.name == "polyMesh" or _has_mesh(path) or any((path / mark).exists() for mark in marks)
    is_mesh_file = path.name.removesuffix(".gz") in _FILES and path.absolute().parent.name == "polyMesh"
    return is_mesh_file or path.suffix.lower() in (".foam", ".openfoam")


def load_poly_mesh(path: Path) -> FaceMesh:
    folder = _mesh_folder(path)
    with opened(folder, "owner") as file:
        owners, owner_note = file.labels(), file.header.get("note", "")
    with opened(folder, "neighbour") as file:
        neighbours, neighbour_note = file.labels(), file.header.get("note", "")
    inner_count = int(np.count_nonzero(neighbours != -1))  # OpenFOAM 1 gives each boundary face a -1.
    if len(neighbours) > len(owners) or owners.min(initial=0) < 0 or neighbours[:inner_count].min(initial=0) < 0:
        raise InvalidInput(
            f"owner and neighbour do not belong together: they list {len(owners):,} and {len(neighbours):,} faces, "
            "and each face needs an owner, with the internal faces first."
        )
    cell_count = int(max(owners.max(initial=-1), neighbours.max(initial=-1))) + 1
    counts = {"nCells": cell_count, "nFaces": len(owners), "nInternalFaces": inner_count}
    geometry = None
    if find_file(folder, "faces") and find_file(folder, "points"):
        with opened(folder, "faces") as file:
            sizes, corners = file.faces()
        with opened(folder, "points") as file:
            geometry = Geometry(file.points(), sizes, corners)
        counts["nPoints"] = len(geometry.points)
    for name, stated in re.findall(r"(n[A-Za-z]+):\s*(\d{1,18})", f"{owner_note} {neighbour_note}"):
        if counts.get(name, int(stated)) != int(stated):
            raise InvalidInput(f"the header's note promises {name} {int(stated):,}, but there are {counts[name]:,}.")
    patches, coupled = _boundary(folder, inner_count, len(owners))
    neighbours = np.concatenate([neighbours[:inner_count], np.full(len(owners) - inner_count, -1, neighbours.dtype)])
    mesh = FaceMesh(3, cell_count, owners, neighbours, patches, coupled, geometry)
    mesh.check()
    return mesh


def _has_mesh(folder: Path) -> bool:
    return find_file(folder, "owner") is not None


def _mesh_folder(path: Path) -> Path:
    path.stat()  # A missing .foam file is named as such.
    case = path if path.is_dir() else path.parent
    if _has_mesh(case):
        return case
    # A mesher or a solver may leave another mesh in a time folder. Regions count only where there is no main mesh.
    times = sorted(each for each in case.glob("[0-9]*/polyMesh") if re.fullmatch(r"[\d.e+-]+", each.parent.name))
    found = list(filter(_has_mesh, [case / "polyMesh", case / "constant/polyMesh", *times]))
    found = found or sorted(filter(_has_mesh, case.glob("constant/*/polyMesh")))
    if len(found) > 1:
        names = listing([each.relative_to(case).as_posix() for each in found])
        raise InvalidInput(f"the case has several meshes: {names}. Give the polyMesh folder that you mean.")
    if not found:
        is_decomposed = any(case.glob("processor*"))
        advice = "Join its parts with reconstructParMesh." if is_decomposed else "Run blockMesh or another mesher."
        raise InvalidInput(f"the OpenFOAM case has no polyMesh folder with a file 'owner'. {advice}")
    return found[0]


def _boundary(folder: Path, inner_count: int, face_count: int) -> tuple[list[Patch], Integers]:
    """Return the patches, and the pairs of faces that cyclic patches couple."""
    pairs = [np.empty((0, 2), np.int64)]
    if not find_file(folder, "boundary"):
        return [], pairs[0]
    with opened(folder, "boundary") as file:
        patches, first, listed = [], inner_count, file.dictionaries()
        for name, entries in listed:
            size, start = entries.get("nFaces", ""), entries.get("startFace", "")
            if not re.fullmatch(r"[0-9]{1,18}", size) or (int(size) and start != str(first)):
                raise InvalidInput(f"the patch {name!r} must have nFaces, and startFace {first}.")
            faces = range(first, first := first + int(size))
            patches.append(Patch(name, entries.get("type", "patch"), faces, _partner(name, entries, listed)))
        if first != face_count:
            raise InvalidInput(f"the patches end at face {first:,}, but owner lists {face_count:,} faces.")
        faces_of = {patch.name: patch.faces for patch in patches}
        for patch in (each for each in patches if each.kind in ("cyclic", "cyclicSlip", "nonuniformTransformCyclic")):
            # Before OpenFOAM 2, one patch held both sides, as its halves.
            own, half = patch.faces, len(patch.faces) // 2
            one, other = (own, faces_of.get(patch.partner)) if patch.partner is not None else (own[:half], own[half:])
            if other is None or len(one) != len(other):
                raise InvalidInput(f"the cyclic patch {patch.name!r} has no other side with as many faces.")
            if one.start < other.start:
                pairs.append(np.arange(len(one))[:, None] + np.array([one.start, other.start]))
    return patches, np.concatenate(pairs)


def _partner(name: str, entries: dict[str, str], listed: list[tuple[str, dict[str, str]]]) -> str | None:
    """A cyclic patch names its other side, or a group that holds just the two."""
    if "neighbourPatch" in entries or "coupleGroup" not in entries:
        return entries.get("neighbourPatch")
    group = entries["coupleGroup"]
    return next((other for other, own in listed if other != name and own.get("coupleGroup") == group), "")
