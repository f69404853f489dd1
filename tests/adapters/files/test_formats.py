import inspect
import subprocess
import sys

from graphkit_adapters import files
from graphkit_adapters.files import formats


def test_no_two_records_share_a_name_or_a_suffix():
    records = [*formats.TABLE_FORMATS, *formats.MESH_FORMATS, *formats.GRAPH_FORMATS, *formats.DIALECT_FORMATS]
    records += formats.FACE_MESH_FORMATS
    suffixes = [suffix for record in records for suffix in record.suffixes]
    assert len(records) == len(formats.FORMATS)
    assert len(suffixes) == len(set(suffixes))


def test_each_record_can_read_what_it_recognises():
    for record in formats.FORMATS.values():
        assert set(record.options) <= inspect.signature(files.read).parameters.keys()
        assert record.read_values or not record.holds_values
        if record.claims_path or record.signature or record.suffixes or record.recognises:
            assert record.read or record.advice


def test_the_records_load_no_slow_library():
    slow = {"pandas", "pyarrow", "meshio", "networkx", "igraph", "PIL", "openpyxl", "scipy.io"}
    code = f"import sys, graphkit_adapters.files; print(*{slow} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
