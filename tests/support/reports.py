"""The published schema, and small bundles for the tests of reports."""

import json
from pathlib import Path

import jsonschema

from support import made_up
from support.programs import ROOT


def closed(schema):
    """A copy of the schema that forbids undescribed keys. The published one allows them, for later releases."""
    if not isinstance(schema, dict):
        return schema
    strict = {key: closed(value) for key, value in schema.items()}
    return {**strict, "additionalProperties": False} if schema.get("type") == "object" else strict


SCHEMA = closed(json.loads((ROOT / "docs/report.schema.json").read_text()))


def valid_lines(text, definition=None):
    schema = {"$ref": f"#/$defs/{definition}", "$defs": SCHEMA["$defs"]} if definition else SCHEMA
    lines = [json.loads(line) for line in text.splitlines()]
    for line in lines:
        jsonschema.Draft202012Validator(schema).validate(line)
    return lines


def write_busy(path, function, cores=2, at=made_up.START):
    """A CPU profile in which one function does all the work."""
    samples = [([made_up.SERVE, function], [int(cores * 30 * made_up.SECOND)])]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(made_up.pprof(["cpu/nanoseconds"], samples, at, 30))
    return path
