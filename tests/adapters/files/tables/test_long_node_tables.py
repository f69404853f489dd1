"""A long node table gives the same rows whether Arrow parses its tail or not."""

import pytest

from graphkit.model.errors import InvalidInput
from graphkit_adapters.files.tables import node_rows

ROWS = [f'{node},"P, ""{node}""", {node / 4},{node % 3 or "NA"}\r\n' for node in range(450)]
ODD = [
    "",
    "\n",
    ",,,\n",
    "# a,b,c,d\n",
    "id,name,x,k\n",
    "a,b\n",
    "a,b,c,d,e\n",
    'a,"b\nc",1,2\n',
    'a,b,1,"2',
    "é,,,\n",
]


def outcome(lines, header):
    try:
        table = node_rows.from_lines(lines, None, header)
    except InvalidInput as error:
        return str(error)
    return table.columns, table.texts, table.lines, table.notes


@pytest.mark.parametrize("top", ["id,name,x,k\n", "name,x,k\n", "People\nid,name,x,k\n", "id,name,x,k,more\n", ""])
@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("place", [399, 420, 450])
def test_same_rows(monkeypatch, top, odd, place):
    lines = "".join([top, *ROWS[:place], odd, *ROWS[place:]]).splitlines(keepends=True)
    fast = outcome(lines, bool(top))
    monkeypatch.setattr(node_rows, "_head_and_tail", lambda *_: None)
    assert fast == outcome(lines, bool(top))


def test_a_plain_tail_is_parsed_by_arrow():
    _, tail = node_rows._head_and_tail(["id,name,x,k\n", *ROWS], ",")
    assert tail[1][-1] == 'P, "449"'
