"""Checks JSON against the published schemas, and more strictly: it may hold no field they lack."""

import functools
import json
import os
from pathlib import Path

BUILD = Path(os.environ.get("JITPROBE_BUILD", Path(__file__).resolve().parent.parent / "build"))
FOLDER = BUILD / "schemas"


def load(name):
    return json.loads((FOLDER / f"{name}.schema.json").read_text())


def closed(node, home):
    """With references resolved, and no fields or finding ids allowed but the named ones."""
    if isinstance(node, list):
        return [closed(item, home) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        file, _, name = node["$ref"].partition("#/$defs/")
        home = load(file.removesuffix(".schema.json")) if file else home
        return closed(home["$defs"][name], home)
    extra = {"additionalProperties": False} if "properties" in node else {}
    if "examples" in node:
        extra["enum"] = node["examples"]
    return {**{key: closed(value, home) for key, value in node.items()}, **extra}


@functools.cache
def validator(name):
    import jsonschema

    return jsonschema.Draft202012Validator(closed(load(name), load(name)))


def validate(document, name):
    validator(name).validate(document)
