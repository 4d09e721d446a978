"""Opening the explorer, in a notebook or a browser."""

from __future__ import annotations

import html
import os
import sys
import threading
from contextlib import suppress
from urllib.parse import urlencode

from . import _native
from ._analyses import Launch, launch_json
from ._document import Source, parse

PANES = "source tree summary lines table anatomy code accesses graph run inspector problems uses"

_NO_SITE = (
    "this build of ptxplore does not have the explorer, since the site had not been built. "
    "In a checkout, run `./x wheel` and then `pip install --force-reinstall python/build/*.whl`."
)


class Explorer:
    """Serves the explorer on a text at `url`, until it is closed or Python ends.

    `launch` is as for `accesses`. `panes` are those of an embedded explorer, and `height` is in a notebook.
    """

    def __init__(
        self, source: Source, *, launch: Launch | None = None, panes: str = PANES, height: int = 720
    ) -> None:
        # The HTTP modules are slow to import.
        from ._server import PAGE, TEXT, Server

        if _native.site_file(PAGE) is None:
            raise RuntimeError(_NO_SITE)
        document = parse(source)
        query = {
            "src": TEXT,
            "name": os.path.basename(document.name),
            "panes": panes,
            **({} if launch is None else {"launch": launch_json(launch)}),
        }
        self.height = height
        self._server = Server(document.text.encode())
        self.url = f"http://{self._server.host}{self._server.prefix}{PAGE}?{urlencode(query)}"
        self._thread = threading.Thread(target=self._server.serve_forever, name="ptxplore", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Explorer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<ptxplore.Explorer at {self.url}>"

    def _repr_html_(self) -> str:
        size = f'width="100%" height="{int(self.height)}" style="border: 0"'
        return f'<iframe title="PTX Explorer" src="{html.escape(self.url)}" {size}></iframe>'


def show(
    source: Source,
    *,
    launch: Launch | None = None,
    panes: str = PANES,
    height: int = 720,
    wait: bool | None = None,
) -> Explorer:
    """Opens the explorer on PTX or a compiled Triton kernel.

    A notebook shows the result inline. Elsewhere it opens a browser, and a script then waits for Ctrl+C
    unless `wait` is false, since the page loads its parts as they are needed.
    """
    import webbrowser

    explorer = Explorer(source, launch=launch, panes=panes, height=height)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return explorer
    if wait is None:
        wait = shell is None and not hasattr(sys, "ps1") and not sys.flags.interactive
    print(f"PTX Explorer is at {explorer.url}" + "\nCtrl+C closes it." * wait, file=sys.stderr)
    webbrowser.open(explorer.url)
    if wait:
        with explorer, suppress(KeyboardInterrupt):
            # On Windows, only a wait with a limit can be interrupted.
            while explorer._thread.is_alive():
                explorer._thread.join(0.5)
    return explorer
