"""Damaged and outsized files get a message, quickly and in little memory."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.mutations import assert_survives_damage

SAMPLES = {
    "a.csv": 'Title\n\nsource,target,weight\n"a,1",b,1.5\nb,c,2\n# note\nc,a,3\n',
    "a.txt": "% sym\n1 2 0,5\n2 3 1\n3\t1 2\n",
    "b.csv": ":START_ID(A),weight:float,:END_ID(B),:TYPE\n1,2.5,1,X\n2,3,1,Y\n",
    "a.graph": "% c\n3 2 011 1\n1 2 5\n2 1 5 3 1\n3 2 1\n",
    "a.mesh": "2\n1 2 3\n2 3 4\n",
    "a.mci": "(mclheader\nmcltype matrix\ndimensions 2x2\n)\n(mcldoms 3 7 $)\n(mclmatrix\nbegin\n3 7:0.5 $\n7 3 $\n)\n",
    "a.mtx": "%%MatrixMarket matrix coordinate real symmetric\n%\n3 3 2\n2 1 1.5\n3 2 2\n",
    "a.net": '*Vertices 3\n1 "a"\n2 "b" 0.1 0.2\n*Arcs\n1 2 2\n*Edges\n2 3\n',
    "a.gml": 'graph [\n node [ id 1 label "a" ]\n node [ id 2 ]\n edge [ source 1 target 2 value 1e-3 ]\n]\n',
}

CAPPED = """
import resource, sys
import graphkit as gk
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
for path in sys.argv[1:]:
    try:
        print(gk.read(path))
    except gk.InvalidInput as error:
        print(error)
"""


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_a_sound_graph_or_a_message(read, name):
    assert_survives_damage(lambda content: read(content, name), SAMPLES[name], 250)


def outsized_files(folder):
    for claim in (10**12, 2 * 10**9):
        for name, text in {
            "mtx": f"%%MatrixMarket matrix coordinate pattern general\n{claim} {claim} 1\n1 2\n",
            "entries.mtx": f"%%MatrixMarket matrix coordinate pattern general\n9 9 {claim // 2}\n1 2\n",
            "net": f"*Vertices {claim}\n*Edges\n1 2\n",
            "graph": f"{claim} 1\n2\n1\n",
            "mci": f"(mclheader mcltype matrix dimensions {claim}x{claim} ) (mclmatrix begin 0 1 $ )",
        }.items():
            (folder / f"{claim}.{name}").write_text(text)
    for suffix, unit in {"csv": b"a,b\n", "txt": b"a", "graph": b"\n", "mci": b" ", "mtx": b" ", "gml": b" "}.items():
        (folder / f"endless.{suffix}.gz").write_bytes(gzip.compress(unit * 2**22) * 3000)
    laughs = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
    (folder / "laughs.graphml").write_text(f'<!DOCTYPE g [<!ENTITY e0 "ha">{laughs}]><graphml>&e12;</graphml>')
    with (folder / "huge.gexf").open("wb") as file:
        file.truncate(2**30)
    openpyxl.Workbook().save(folder / "endless.xlsx")
    with zipfile.ZipFile(folder / "endless.xlsx", "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 2**26)
    ones = pa.chunked_array([np.ones(2**20, np.int8)] * 30)
    pq.write_table(pa.table({"source": ones, "target": ones}), folder / "endless.parquet")
    return sorted(folder.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.slow
def test_outsized_files_are_refused_under_caps_on_memory_and_time(tmp_path):
    paths = outsized_files(tmp_path)
    run = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    for path, message in zip(paths, run.stdout.splitlines(), strict=True):
        assert message.startswith(f"{path}: ")
        assert any(cause in message for cause in ("limit", "claims", "promises")), message
