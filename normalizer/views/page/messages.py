"""What passes between the page and its Python."""

from typing import Literal

from msgspec import Struct


class Ask(Struct):
    action: str
    value: str = ""  # of the control that was used
    form: dict[str, str] = {}  # every named control
    folder: str = ""  # where the files that came with this ask are mounted


class Download(Struct):
    name: str
    text: str


class Reply(Struct, omit_defaults=True):
    regions: dict[str, str] = {}  # new HTML, by element id
    values: dict[str, str] = {}  # new values, by control name
    shows: dict[str, bool] = {}  # by element id
    opens: list[str] | None = None  # the definition panels to open
    view: Literal["paste"] | None = None  # a log's line was put into the box
    then: str | None = None  # the action to ask for next: long work is done in short steps
    progress: float | None = None
    say: str | None = None
    copy: str | None = None
    fragment: str | None = None  # of a link to copy
    download: Download | None = None
    remember: str | None = None  # the rate table to keep in this browser
    keep: list[Download] = []  # price files to keep there too
    forget: str | None = None  # one to keep no longer
    needs_extras: bool = False  # ask again, once the second bundle is there
    self_test: Literal["pass", "fail"] | None = None
