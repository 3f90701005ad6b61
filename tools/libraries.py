"""The pure Python that the page loads: the standard library and our dependencies."""

from tools import PYODIDE, Files
from tools.archives import read_zip
from tools.bytecode import compiled

# Standard modules of no use in the page. Everything else ships.
UNUSED = """
    __hello__ __phello__ _pydatetime _pyio _pyrepl antigravity argparse bdb cProfile cmd code
    compileall configparser ctypes dbm doctest email/mime filecmp fileinput ftplib getopt getpass
    http imaplib mailbox modulefinder multiprocessing netrc optparse pdb pickletools
    plistlib poplib profile pstats pty py_compile pyclbr pydoc rlcompleter runpy sched shelve
    smtplib socketserver symtable tabnanny this timeit tomllib trace tracemalloc tty
    unittest urllib/request urllib/robotparser wave webbrowser wsgiref xmlrpc zipapp
"""
FOR_WORKBOOKS = ("mimetypes.py", "xml/")
# Of these packages, only the modules that start like this load at once; the rest are extras.
PARTLY_AT_START = {
    "email": ("__init__",),
    "sqlite3": (),
    "encodings": ("__init__", "aliases", "ascii", "cp437", "latin_1", "raw_", "unicode_", "utf_"),
}
# Start-up makes almost no garbage, so looking for it is wasted. The worker turns it back on.
SITE_CUSTOMIZE = {"sitecustomize.py": b"import gc; gc.disable()"}


def libraries(
    at_start: list[Files], later: list[Files], for_workbooks: list[Files]
) -> dict[str, Files]:
    """What loads at the start, with the first log, and with the first workbook."""
    unused = tuple(module + end for module in UNUSED.split() for end in (".py", "/"))
    standard = read_zip(PYODIDE / "python_stdlib.zip")
    files = {name: data for name, data in standard.items() if not name.startswith(unused)}
    rare = {name: files.pop(name) for name in list(files) if _can_wait(name)}
    xml = {name: files.pop(name) for name in list(files) if name.startswith(FOR_WORKBOOKS)}
    packs = {
        "library": files | SITE_CUSTOMIZE | _site_packages(at_start),
        "extras": rare | _site_packages(later),
        "workbooks": xml | _site_packages(for_workbooks),
    }
    return {name: compiled(pack, docstrings=False) for name, pack in packs.items()}


def _can_wait(name: str) -> bool:
    folder, _, module = name.partition("/")
    return folder in PARTLY_AT_START and not module.startswith(PARTLY_AT_START[folder])


def _site_packages(distributions: list[Files]) -> Files:
    return {
        f"site-packages/{name}": data
        for files in distributions
        for name, data in files.items()
        if ".dist-info/" not in name and not name.endswith((".pyi", ".typed"))
    }
