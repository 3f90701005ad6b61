"""The files that the workspace saves."""

from normalizer import jobs
from normalizer.errors import InputError
from normalizer.views.html import standalone
from normalizer.views.page.controls import Controls
from normalizer.views.page.dropped import require_unchanged
from normalizer.views.page.messages import Download, Reply
from normalizer.views.page.sections import result_of
from normalizer.views.records import RecordWriter
from normalizer.views.text import csv_lines, json_parts

_INVENTED = "This is an example: the log is synthetic and the rates are invented."


def save(file: str, controls: Controls) -> Reply:
    """`file` is a name such as report.csv."""
    workspace, (name, _, ending) = controls.workspace, file.partition(".")
    say = f"The file has no costs. {controls.rates_problem}" if controls.rates_problem else None
    if name == "rates":
        text, say = workspace.grid.csv(), None
    elif name == "skus":
        text, say = "".join(csv_lines(workspace.sku_sheet)), None
    elif name == "records":
        require_unchanged(files := workspace.spans("log"))
        with jobs.records(files, frozenset()) as records:
            export = RecordWriter(records, frozenset(), controls.rates)
            text = "".join(export.lines(ending, flat=ending == "csv"))
        say = " ".join(
            filter(None, ["It has every request, whatever the filters.", export.omitted(), say])
        )
    elif (result := result_of(name, controls)) is None:
        raise InputError("There is no result to save yet.")
    elif ending == "html":
        document = result.document()
        document.lines += [_INVENTED] * workspace.is_example
        text = standalone(document)
    elif ending == "json":
        text = "".join(json_parts(result.data()))
    else:
        text = "".join(
            csv_lines(result.focus() if result.focus and "focus" in ending else result.sheet())
        )
    return Reply(download=Download("invented-" * workspace.is_example + file, text), say=say)
