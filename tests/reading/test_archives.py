"""Logs as people pack them: nothing is lost, and damage is named."""

import bz2
import gc
import gzip
import io
import json
import lzma
import sqlite3
import sys
import tarfile
import tempfile
import zipfile
from contextlib import closing

import pytest

from normalizer import LogWarning, load_rates, read
from tools import ROOT

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

COMPRESSIONS = [gzip, bz2, lzma, zstd]


def lines(start, stop):
    usage = ({"prompt_tokens": n * 7_919 % 10_007, "completion_tokens": 1} for n in range(stop))
    rows = [{"id": f"call-{n}", "model": "m", "usage": one} for n, one in enumerate(usage)]
    return "".join(json.dumps(row) + "\n" for row in rows[start:]).encode()


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return data.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, contents in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(contents)
            archive.addfile(entry, io.BytesIO(contents))
    return data.getvalue()


def ids(*paths):
    return [record.request_id for record in read(*paths)]


FOLDER = {
    "logs/a.jsonl": lines(0, 2),
    "logs/rotated": gzip.compress(lines(2, 3)),
    "logs/export": b"id,model,prompt_tokens,completion_tokens\ncall-3,m,5,1\n",
    "__MACOSX/logs/._a.jsonl": b"\0\5\x16\7",
    "README.md": b"# Our logs\n",
}
PACKED = {
    **{library.__name__: library.compress(lines(0, 4)) for library in COMPRESSIONS},
    **{
        f"two of {c.__name__}": c.compress(lines(0, 1)) + c.compress(lines(1, 4))
        for c in COMPRESSIONS
    },
    **{f"tar in {library.__name__}": library.compress(tarred(FOLDER)) for library in COMPRESSIONS},
    "gzip twice": gzip.compress(gzip.compress(lines(0, 4))),
    "tar": tarred(FOLDER),
    "zip": zipped(FOLDER),
    "zip in tar": tarred({"inner.zip": zipped(FOLDER)}),
}


@pytest.mark.parametrize("form", PACKED)
def test_every_call_is_read_whatever_the_name(write_log, tmp_path, form):
    path = write_log(PACKED[form], name="download")
    assert ids(path) == ids(tmp_path) == [f"call-{n}" for n in range(4)]


@pytest.mark.parametrize("form", PACKED)
def test_a_cut_anywhere_is_named_or_loses_nothing(write_log, form):
    data = PACKED[form]
    # A file that ends with its first stream is a sound one.
    for size in [] if form.startswith("two") else range(20, len(data), len(data) // 23):
        with pytest.warns() as said:
            found = ids(write_log(data[:size]), write_log(b"{", name="cut.json"))
        assert len(found) == 4 or any("log.jsonl" in str(one.message) for one in said), size
    with pytest.warns(LogWarning, match="cut or damaged|not whole JSON"):
        ids(write_log(data[: len(data) // 7]))


@pytest.mark.parametrize("pack", [zipped, lambda files: gzip.compress(tarred(files))])
def test_a_line_is_placed_in_its_file(write_log, pack):
    path = write_log(pack({"../../a/b.jsonl": lines(0, 2) + b'{"usage": \n'}), name="logs")
    with pytest.warns(LogWarning, match=r"logs/\.\./\.\./a/b\.jsonl:3"):
        assert len(ids(path)) == 2


@pytest.mark.parametrize(
    "pack", [bz2.compress, zstd.compress, lambda data: zstd.compress(tarred({"a": data}))]
)
def test_an_enormous_expansion_is_stopped(write_log, pack):
    with pytest.warns(LogWarning, match="expands more than 500 times"):
        assert len(ids(write_log(pack(lines(0, 2) + b"\n" * 9_000_000)))) == 2


def test_an_encrypted_file_and_too_deep_a_nest_are_named(write_log):
    data = bytearray(zipped({"secret.jsonl": lines(0, 1), "open.jsonl": lines(1, 2)}))
    data[data.index(b"PK\1\2") + 8] |= 1
    with pytest.warns(LogWarning, match="encrypted.*secret.jsonl"):
        assert ids(write_log(bytes(data))) == ["call-1"]
    nest = lines(0, 1)
    for _ in range(5):
        nest = zipped({"in": nest})
    with pytest.warns(LogWarning, match="over 4 deep"):
        assert ids(write_log(nest)) == []


def test_a_database_keeps_its_write_ahead_log(write_log, tmp_path):
    with closing(sqlite3.connect(tmp_path / "db", isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE calls AS SELECT 7 prompt_tokens, 3 completion_tokens")
        files = {name: (tmp_path / name).read_bytes() for name in ("db-wal", "db")}
    assert [record.total for record in read(write_log(zipped(files)))] == [10]


def test_an_agents_zipped_folder_gives_the_same_records(write_log):
    folder = ROOT / "tests/programs/claude-code"
    files = {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*.jsonl")}
    for name, data in files.items():
        loose = write_log(data, name=f"loose/{name}").parents[name.count("/")]
    found = [sorted(r.buckets for r in read(path)) for path in (loose, write_log(zipped(files)))]
    assert found[0] == found[1] != []


def test_nothing_unpacked_is_left(write_log, tmp_path, monkeypatch):
    path = write_log(PACKED["zip in tar"])
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert len(ids(path)) == 4
    gc.collect()
    assert list(tmp_path.iterdir()) == [path]


def test_the_command_with_workers_and_a_pipe(write_log, run):
    path = write_log(PACKED["zip"], name="logs.zip")
    with path.open("rb") as piped:
        done = run("report", "--jobs", 2, "--format", "json", input=None, stdin=piped)
    assert json.loads(done.stdout)["total"]["requests"] == 4
    assert "standard input/README.md" in done.stdout
    assert "among the files to read" in run("report", path, "-o", path).stderr


def test_a_rate_table_may_be_packed(write_log):
    table = b"model,input,output\nm,1,2\n"
    for data in (lzma.compress(table), zipped({"rates.csv": table, "README": b"Ours"})):
        assert load_rates(write_log(data)).layers[0].table[0]["output"] == "2"


@pytest.mark.parametrize("library", [bz2, lzma])
def test_a_later_stream_is_read_or_named_as_damaged(write_log, library):
    first, second = library.compress(lines(0, 5)), library.compress(lines(5, 9))
    assert len(list(read(write_log(first + b"\0" * 4 + second)))) == 9
    with pytest.warns(LogWarning, match="damaged"):
        list(read(write_log(first + second[:20] + b"\xff" + second[21:])))
