"""Downloads are tested against a server of our own on loopback. The real addresses are never called."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pandas as pd
import pytest

import sbmlkit
from sbmlkit.datasets import humphrey2013
from sbmlkit.datasets.download import RemoteFile, fetch

CONTENT = b"gene\tvalue\nA\t1\n" * 50
INTERACTIONS = b"source\ttarget\tsource_genesymbol\ttarget_genesymbol\tsources\nP1\tP2\tAkt1\tGsk3b\tA;B\n"
ENZSUB = b"enzyme_genesymbol\tsubstrate_genesymbol\tresidue_type\tresidue_offset\nAkt1\tGsk3b\tS\t9\n"


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("SBMLKIT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "cache" / "data"


@pytest.fixture
def server():
    """Answers each path in `replies` with (status, body, promised length)."""
    replies, asked = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            status, body, length = replies.get(unquote(urlsplit(self.path).path), (404, b"absent", None))
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{running.server_port}", replies=replies, asked=asked)
        running.shutdown()


def pinned(origin):
    return RemoteFile("table.tsv", origin, "a folder/table.tsv", hashlib.sha256(CONTENT).hexdigest())


def test_a_pinned_file_is_downloaded_whole(server, tmp_path):
    server.replies["/a folder/table.tsv"] = (200, CONTENT, None)

    assert fetch([pinned(server.url)], None, tmp_path)["table.tsv"].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((503, b"<html>Down</html>", None), "503"),
        ((200, b"<html>Sign in</html>", None), "sha256"),
        ((200, b"", None), "is empty"),
        ((200, CONTENT[:100], len(CONTENT)), "IncompleteRead"),
        ((200, CONTENT.replace(b"1", b"2"), None), "sha256"),
    ],
    ids=["error status", "error page", "empty", "cut off", "wrong hash"],
)
def test_a_bad_reply_is_named(server, tmp_path, reply, cause):
    server.replies["/a folder/table.tsv"] = reply

    with pytest.raises(sbmlkit.RunError, match=cause):
        fetch([pinned(server.url)], None, tmp_path)


def test_every_fault_of_a_local_folder_is_listed(command, tmp_path, stored):
    (tmp_path / "interactionsOmni.mat").write_bytes(b"edited")

    status, printed = command("data", "humphrey2013", "--from", tmp_path)

    assert status == 2
    assert "3 problems" in printed and "sha256" in printed and "has no responders_sequence.mat" in printed
    assert not stored.exists()


def test_an_omnipath_snapshot_is_dated_and_asks_for_the_organism(server, command, tmp_path):
    server.replies |= {"/interactions": (200, INTERACTIONS, None), "/enzsub": (200, ENZSUB, None)}

    status, _ = command(
        "data", "omnipath", "--organism", "mouse", "--from", server.url, "--out", tmp_path / "out"
    )

    assert status == 0
    (snapshot,) = (tmp_path / "out").glob("interactions-*")
    assert re.fullmatch(r"interactions-mouse-\d{4}-\d\d-\d\d\.tsv", snapshot.name)
    assert snapshot.read_bytes() == INTERACTIONS
    assert [parse_qs(urlsplit(path).query)["organisms"] for path in server.asked] == [["10090"]] * 2


def test_omnipath_is_asked_for_a_licence_and_its_none_is_no_gene(server, command, stored):
    reply = b"source_genesymbol\ttarget_genesymbol\nAkt1\tNone\n"
    server.replies |= {"/interactions": (200, reply, None), "/enzsub": (200, ENZSUB, None)}

    default = sbmlkit.data("omnipath", source=server.url)
    status, printed = command("data", "omnipath", "--license", "commercial", "--from", server.url)

    asked = [parse_qs(urlsplit(path).query)["license"] for path in server.asked]
    assert status == 0 and asked == [["academic"]] * 2 + [["commercial"]] * 2
    assert "interactions-human-commercial-" in printed and len(list(default.folder.glob("enzsub-*"))) == 2
    assert next(iter(default.tables.values())).values.tolist() == [["Akt1", ""]]
    with pytest.raises(sbmlkit.InputError, match="only academic and commercial"):
        sbmlkit.data("omnipath", source=server.url, license="free")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"Something is not entirely good:\n\n ==> Unknown argument", "not an OmniPath table"),
        (INTERACTIONS[:-12], "cut off"),
        (INTERACTIONS.splitlines()[0], "no rows"),
        (b"", "is empty"),
    ],
)
def test_a_bad_omnipath_reply_saves_nothing(server, command, stored, body, cause):
    server.replies |= {"/interactions": (200, body, None), "/enzsub": (200, ENZSUB, None)}

    status, printed = command("data", "omnipath", "--from", server.url)

    assert status == 1 and cause in printed
    assert not stored.exists()


def test_unknown_names_and_options_are_refused(tmp_path):
    with pytest.raises(sbmlkit.InputError, match="Did you mean 'humphrey2013'"):
        sbmlkit.data("humphrey", source=tmp_path)
    with pytest.raises(sbmlkit.InputError, match="no option organism"):
        sbmlkit.data("humphrey2013", source=tmp_path, organism="rat")
    with pytest.raises(sbmlkit.InputError, match="no organism 'yeast'"):
        sbmlkit.data("omnipath", source=tmp_path, organism="yeast")


def test_humphrey2013_converts_to_the_reference_tables(server, reference):
    folder = reference / "phosphoproteome"
    for file in humphrey2013.files():
        server.replies[f"/{file.path}"] = (200, (folder / "upstream" / file.name).read_bytes(), None)

    tables = sbmlkit.data("humphrey2013", source=server.url).tables

    expected = pd.read_csv(folder / "timecourses.tsv.gz", sep="\t").set_index(["site", "time"])[
        ["mean", "sem"]
    ]
    found = tables["sites"].groupby(["site", "time"])["value"].agg(["mean", "sem"])
    np.testing.assert_allclose(found, expected.sort_index(), rtol=1e-6)
    expected = pd.read_csv(folder / "inhibitors.tsv", sep="\t").set_index(["site", "inhibitor"])["mean"]
    found = tables["perturbations"].groupby(["site", "condition"])["value"].mean()
    np.testing.assert_allclose(found, expected.sort_index(), rtol=1e-6)
    expected = pd.read_csv(folder / "published_model.tsv", sep="\t").fillna({"input2": ""})
    found = tables["published_model"]
    pd.testing.assert_frame_equal(found, expected[found.columns], check_dtype=False, rtol=1e-8)
    assert tables["sites"].groupby("site")["responder"].first().sum() == 813
