"""Protobuf by field number, so that the tests' server shares no definition with ebb."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

Fields = Mapping[int, Any]


def _varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def _read_varint(data: Iterator[int]) -> int | None:
    value = 0
    for index, byte in enumerate(data):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value - (1 << 64) if value >> 63 else value
    return None


def encode(fields: Fields) -> bytes:
    """A value is an int, a float, text, bytes, a message's fields, or a list of those."""
    out = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                out += _varint(number << 3) + _varint(value)
            elif isinstance(value, float):
                out += _varint(number << 3 | 1) + struct.pack("<d", value)
            else:
                body = encode(value) if isinstance(value, Mapping) else value
                body = body.encode() if isinstance(body, str) else body
                out += _varint(number << 3 | 2) + _varint(len(body)) + body
    return out


def decode(message: bytes) -> defaultdict[int, list[Any]]:
    """Each field's values. Text and nested messages stay bytes."""
    fields: defaultdict[int, list[Any]] = defaultdict(list)
    data = iter(message)
    while (tag := _read_varint(data)) is not None:
        if tag & 7 == 0:
            fields[tag >> 3].append(_read_varint(data))
            continue
        body = bytes(next(data) for _ in range(8 if tag & 7 == 1 else _read_varint(data) or 0))
        fields[tag >> 3].append(struct.unpack("<d", body)[0] if tag & 7 == 1 else body)
    return fields


def text(fields: Fields, number: int) -> str:
    return b"".join(fields[number]).decode()


def pairs(entries: Mapping[str, Any]) -> list[Fields]:
    return [{1: key, 2: value} for key, value in entries.items()]
