import pytest

import graphkit as gk
from tests.stores import edges_of

SYMMETRIC = "%%MatrixMarket matrix coordinate real symmetric\n"


@pytest.mark.parametrize(
    ("text", "mirrored"),
    [
        (SYMMETRIC + "3 3 2\n2 1 5\n3 2 7\n", 0),
        (SYMMETRIC + "3 3 2\n1 2 5\n\n3 2 7\n\n", 0),
        (SYMMETRIC + "3 3 3\n1 2 5\n2 1 5\n3 2 7\n", 1),
        (SYMMETRIC[1:] + "3 3 4\n1 2 5\n2 1 5\n3 2 7\n2 3 7\n", 2),
        (SYMMETRIC.lower() + "% a remark\r\n3 3 2\r\n2 1 5\r\n3 2 7", 0),
    ],
)
def test_a_symmetric_matrix_may_list_either_triangle_or_both(read, text, mirrored):
    graph = read(text, "matrix.txt")
    assert edges_of(graph) == edges_of(read(SYMMETRIC.replace("coordinate", "array") + "3 3\n0\n5\n0\n0\n7\n0\n"))
    assert sorted(graph.weights) == [5, 5, 7, 7]
    assert graph.origin.notes["mirrored_entries_merged"] == mirrored
    assert graph.origin.notes["comment_lines_skipped"] == text.count("remark")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SYMMETRIC + "3 3 1\n2 1 5\n3 2 7\n", "promises 1 entries, but there are 2"),
        (SYMMETRIC + "3 3 2\n\n\n2 1 5\n", "promises 2 entries, but there are 1"),
        (SYMMETRIC.replace("coordinate", "array") + "3 3\n0\n5\n0\n0\n7\n", "promises 6 entries, but there are 5"),
        (SYMMETRIC + "3 3 2\n2 1 5\n1 2 7\n", "1 2 and 2 1 differ"),
    ],
)
def test_entries_are_checked_against_the_header(read, text, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(text, "a.mtx")


@pytest.mark.parametrize("odd", ["\n3 1 2\n", "3\t1  2.\r\n\n", " 3 1 .2e1 \n"])
def test_plain_entries_may_be_followed_by_others(tmp_path, odd):
    path, top = tmp_path / "mixed.mtx", "%%MatrixMarket matrix coordinate real general\n3 3 3\n2 1 1.5e0\n"
    path.write_text(f"{top}{odd}3 2 4\n")
    assert gk.read(path).weights.tolist() == [1.5, 2, 1.5, 4, 2, 4]
    path.write_text(f"{top}{odd}3 2 4e\n")
    with pytest.raises(gk.InvalidInput, match="'3 2 4e' is no entry"):
        gk.read(path)
