import json
import subprocess
import sys
import webbrowser
from http.client import HTTPConnection
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from support import EXAMPLES, SAXPY

import ptxplore


@pytest.fixture(scope="module")
def explorer():
    with ptxplore.Explorer(SAXPY) as explorer:
        yield explorer


def get(explorer, path, method="GET", **headers):
    """`path` follows the explorer's folder unless it is absolute, and is sent as it is."""
    url = urlsplit(explorer.url)
    connection = HTTPConnection(url.netloc, timeout=60)
    connection.request(
        method, path if path[:1] == "/" else url.path.replace("embed.html", path), None, headers
    )
    with connection.getresponse() as response:
        return response.status, response.read()


def test_it_serves_the_page_and_the_text_on_loopback(explorer):
    assert explorer._server.socket.getsockname()[0] == "127.0.0.1"
    assert get(explorer, "source.ptx") == (200, SAXPY.read_bytes())
    assert [get(explorer, path)[0] for path in ("embed.js", "", "examples/saxpy.ptx")] == [200] * 3


@pytest.mark.parametrize("path", ["../embed.js", "../../__init__.py", "%2e%2e/py.typed", "reference/"])
def test_it_serves_nothing_else(explorer, path):
    assert get(explorer, path)[0] == 404


def test_it_needs_its_own_host_and_path(explorer):
    assert get(explorer, "source.ptx", Host="rebound.invalid") == (403, b"")
    assert get(explorer, "/source.ptx") == get(explorer, "/") == (403, b"")
    assert get(explorer, "source.ptx", "PUT")[0] == 501
    with ptxplore.Explorer(SAXPY) as other:
        assert get(explorer, urlsplit(other.url).path)[0] == 403


def test_a_browser_is_opened_unless_in_a_notebook(monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with ptxplore.show(SAXPY, wait=False) as explorer:
        assert opened == [explorer.url]
    monkeypatch.setitem(
        sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1))
    )
    with ptxplore.show(SAXPY):
        assert len(opened) == 1


def test_a_build_without_the_site_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(ptxplore._native, "site_file", lambda _: None)
    with pytest.raises(RuntimeError, match=r"\./x wheel"):
        ptxplore.show(SAXPY)


def test_the_explorer_works_in_a_frame_and_asks_no_other_host(tmp_path):
    tabs = {"Anatomy": "by wgmma, fed by TMA", "Code": "__global__"}
    with ptxplore.Explorer(EXAMPLES / "hopper.ptx") as explorer:
        (notebook := tmp_path / "notebook.html").write_text(explorer._repr_html_())
        command = ["node", Path(__file__).with_name("show.mjs"), notebook.as_uri()]
        seen = json.loads(subprocess.check_output(command, input=json.dumps(tabs), text=True, timeout=300))
    assert ".target sm_90a" in seen["source"]
    assert seen["problems"] == []
    own = (notebook.as_uri(), explorer.url.partition("embed.html")[0])
    assert [url for url in seen["requests"] if not url.startswith(own)] == []
