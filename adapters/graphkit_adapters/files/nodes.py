"""What a file says of nodes: a node table in any table format, or the node attributes of a graph's file."""

import re

from graphkit.adapter import NodeRows, Request, StoredValues
from graphkit.model.errors import InvalidInput
from graphkit.model.network import Network
from graphkit_adapters.files.formats import FORMATS, values_format
from graphkit_adapters.files.record import InputFile
from graphkit_adapters.files.tables import parquet, values

_WITH_ATTRIBUTES = ("graphml", "gexf", "gml")


def node_rows(file: InputFile, header: bool) -> NodeRows:
    from graphkit_adapters.files.tables import node_rows

    if parquet.is_parquet(file.path):
        return NodeRows.of_frame(parquet.load_frame(file.path))
    if network := _network(file):
        return NodeRows(columns={**network.node_attributes, "id": network.ids})
    for each in FORMATS.values():
        if each.advice and file.suffix in each.suffixes and not each.read_values:
            raise InvalidInput(f"a node table cannot be a {file.suffix} file. Save it as .csv, .xlsx or .parquet.")
    match values_format(file).read_values:
        case values.read_json:
            return node_rows.from_json(file)
        case values.read_workbook:
            return node_rows.from_lines(values.workbook_lines(file), ",", header)
    return node_rows.from_lines(file.lines, None, header)


def node_values(file: InputFile) -> StoredValues:
    if network := _network(file):
        # GEXF gives every node a label, which is its id unless it has another.
        columns = {
            name: cells
            for name, cells in network.node_attributes.items()
            if list(map(str, cells)) != list(map(str, network.ids))
        }
        return values.from_records(
            [
                {name: cells[row] for name, cells in columns.items()} | {"id": node}
                for row, node in enumerate(network.ids)
            ]
        )
    if (reader := values_format(file).read_values) is None:
        raise InvalidInput("this format holds no values for nodes.")
    return reader(file)


def _network(file: InputFile) -> Network | None:
    for each in (FORMATS[name] for name in _WITH_ATTRIBUTES):
        if each.read and (file.suffix in each.suffixes or (each.signature and re.match(each.signature, file.start))):
            original = each.read(file.path, Request(weight=None)).original
            return original() if original else None
    return None
