"""Stands in for app.py, to test the runtime apart from the page."""

import gc
import importlib
import json
import os
from pathlib import Path


def handle(message):
    request = json.loads(message)
    return json.dumps(globals()[request.pop("do")](**request))


def echo(value):
    return value


def collects_garbage():
    return gc.isenabled()


def complain(text):
    raise ValueError(text)


def crash():
    os.abort()


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def where(folder):
    return folder


def failed_imports(modules):
    failures = {}
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError as error:
            failures[module] = str(error)
    return failures


def use_extras(data):
    from zoneinfo import ZoneInfo

    from dateutil.parser import parse

    from normalizer.reading.texts import decode

    moment = parse("4 July 2026 12:00 UTC").astimezone(ZoneInfo("Asia/Tokyo"))
    return [moment.isoformat(), decode(bytes(data))]
