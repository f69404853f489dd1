import pytest

import graphkit as gk


@pytest.fixture
def read(tmp_path):
    def read(text, name="edges.txt", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return gk.read(tmp_path / name, **options)

    return read
