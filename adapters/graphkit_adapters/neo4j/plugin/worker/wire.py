"""Values on the plugin's pipes: a tag byte, then big-endian data. The other end is Wire.java."""

import struct
from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np

_CONSTANTS = {b"N": None, b"T": True, b"F": False}
_ARRAYS = {b"Q": np.dtype(">i8"), b"D": np.dtype(">f8")}


def read(pipe: BinaryIO) -> Any:
    tag = _exactly(pipe, 1)
    if tag in _CONSTANTS:
        return _CONSTANTS[tag]
    if tag in b"dq":
        return struct.unpack(b">" + tag, _exactly(pipe, 8))[0]
    size = int.from_bytes(_exactly(pipe, 4))
    if tag == b"L":
        return [read(pipe) for _ in range(size)]
    if tag == b"M":
        return {read(pipe): read(pipe) for _ in range(size)}
    data = _exactly(pipe, size)
    return data.decode() if tag == b"S" else np.frombuffer(data, _ARRAYS[tag])


def encode(value: object) -> Iterator[bytes]:
    match value:
        case None:
            yield b"N"
        case bool():
            yield b"T" if value else b"F"
        case int():
            yield b"q" + struct.pack(">q", value)
        case float():
            yield b"d" + struct.pack(">d", value)
        case str():
            yield from _sized(b"S", value.encode())
        case np.ndarray():
            tag = b"D" if value.dtype.kind == "f" else b"Q"
            yield from _sized(tag, value.astype(_ARRAYS[tag]).tobytes())
        case Mapping():
            yield b"M" + len(value).to_bytes(4)
            for pair in value.items():
                for item in pair:
                    yield from encode(item)
        case list() | tuple():
            yield b"L" + len(value).to_bytes(4)
            for item in value:
                yield from encode(item)
        case _:
            raise TypeError(f"a {type(value).__name__} cannot be sent to Neo4j")


def _sized(tag: bytes, data: bytes) -> Iterator[bytes]:
    yield tag + len(data).to_bytes(4)
    yield data


def _exactly(pipe: BinaryIO, size: int) -> bytes:
    data = pipe.read(size)
    if len(data) < size:
        raise EOFError
    return data
