"""Which columns of a Parquet file hold durations.

Parquet has no such type. Arrow's writers store integers, and put their own schema in the file's metadata, as
a FlatBuffer that Arrow's Message.fbs and Schema.fbs define. Only names and units are read from it, so a
column of a type that is new to Arrow does not stand in the way.
"""

import base64
import struct

# Each field's place in its table.
_MESSAGE_HEADER, _SCHEMA_FIELDS, _FIELD_NAME, _FIELD_TYPE_TAG, _FIELD_TYPE, _DURATION_UNIT = 2, 1, 0, 2, 3, 0
_DURATION_TAG = 18
_UNITS, _DEFAULT_UNIT = ("s", "ms", "us", "ns"), "ms"


def duration_units(encoded: bytes) -> dict[str, str]:
    """The unit of each column of durations, from the value of the key `ARROW:schema`."""
    data = base64.b64decode(encoded).removeprefix(b"\xff" * 4)[4:]  # a marker and a length come first

    def number(form: str, at: int) -> int:
        return int(struct.unpack_from(form, data, at)[0])

    def follow(at: int) -> int:
        return at + number("<I", at)

    def field(table: int, place: int) -> int:
        """Where a field is, or 0 if it has its default value."""
        offsets = table - number("<i", table)
        listed = 4 + 2 * place < number("<H", offsets)
        offset = number("<H", offsets + 4 + 2 * place) if listed else 0
        return table + offset if offset else 0

    schema = follow(field(follow(0), _MESSAGE_HEADER))
    columns = follow(field(schema, _SCHEMA_FIELDS))
    units = {}
    for index in range(number("<I", columns)):
        column = follow(columns + 4 + 4 * index)
        if number("B", field(column, _FIELD_TYPE_TAG)) == _DURATION_TAG:
            start = follow(field(column, _FIELD_NAME))
            name = data[start + 4 : start + 4 + number("<I", start)].decode()
            unit = field(follow(field(column, _FIELD_TYPE)), _DURATION_UNIT)
            units[name] = _UNITS[number("<h", unit)] if unit else _DEFAULT_UNIT
    return units
