"""What the readers of HDF5 files share."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.meshes.numbers import check_bytes


def open_hdf5(path: Path, advice: str) -> Any:
    import h5py

    if not h5py.is_hdf5(path):
        raise InvalidInput(f"it is not an HDF5 file. {advice}")
    return h5py.File(path, "r")


def array_of(dataset: Any) -> NDArray[Any]:
    check_bytes(8 * dataset.size)
    if dataset.external or dataset.is_virtual:
        raise InvalidInput(f"the array {dataset.name} is stored in another file.")
    return np.asarray(dataset[()])


def text_of(characters: Any) -> str:
    return np.asarray(characters).tobytes().partition(b"\0")[0].decode(errors="replace").strip()
