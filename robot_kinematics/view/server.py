"""A viser server that lets in only the address with its token, and loads nothing from elsewhere.

The token is the first part of the path, which viser's page keeps when it opens its websocket. viser
has no hook for requests, so ours go in where it calls `websockets.asyncio.server.serve`. If a
release of viser goes round that call, the server refuses to run.
"""

import asyncio
import contextlib
import io
import secrets
import socket
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ..errors import KinematicsError
from .dead_man import DeadMan

try:
    import viser
    import websockets.asyncio.server
    from websockets import ConnectionClosed, Headers, Request
except ImportError as error:
    raise KinematicsError(
        f"the view needs viser ({error}); install it with: pip install 'robot_kinematics[view]'"
        " or, in a ROS workspace, scripts/install --view"
    ) from error

_BEAT = 0.05  # s between two times that go to the page
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob:; frame-ancestors 'none'; "
    "script-src 'unsafe-inline' 'unsafe-eval' blob: data:; style-src 'unsafe-inline'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class _Private(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """A page may ask viser for a public tunnel. It gets none."""


class Server:
    """`address` opens the page. Call `beat` as the picture is kept up, or the page shows as old.

    If `port` is taken, the next free one is used. With 0, any.
    """

    def __init__(self, host: str = "127.0.0.1", port: int = 8080) -> None:
        _check_address(host, port)
        self.dead_man, self._token = DeadMan(), secrets.token_urlsafe(16)
        self._guarded, self._serve = False, websockets.asyncio.server.serve
        self.beat()
        with (
            patch.object(websockets.asyncio.server, "serve", self._guarded_serve),
            contextlib.redirect_stdout(io.StringIO()),  # viser prints an address with no token
        ):
            self.viser = _Private(host, port, verbose=False)
        if not self._guarded:
            self.close()
            raise KinematicsError(
                f"cannot guard the server of viser {viser.__version__} with a token; "
                "install the version that the extra [view] names"
            )
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else host
        shown = f"[{shown}]" if ":" in shown else shown
        self.address = f"http://{shown}:{self.viser.get_port()}/{self._token}/"
        self.clear()
        self.viser.on_client_disconnect(lambda _: self.dead_man.end())

    def clear(self) -> None:
        """Empty the page."""
        self.viser.scene.reset()
        self.viser.gui.reset()
        self.viser.gui.configure_theme(show_logo=False, show_share_button=False)
        self.viser.gui.main_panel.dock_right()

    def beat(self) -> None:
        self._time = time.monotonic()

    @property
    def watched(self) -> bool:
        return bool(self.viser.get_clients())

    def close(self) -> None:
        self.dead_man.end()
        with contextlib.redirect_stdout(io.StringIO()):
            self.viser.stop()

    def _guarded_serve(self, handler: Any, *args: Any, process_request: Any, **more: Any) -> Any:
        def admit(connection: Any, request: Request) -> Any:
            token, rest = _split(request.path)
            own = [f"http://{host}" for host in request.headers.get_all("Host")]
            foreign = any(origin not in own for origin in request.headers.get_all("Origin"))
            if foreign or not secrets.compare_digest(ascii(token), ascii(self._token)):
                return connection.respond(
                    HTTPStatus.FORBIDDEN, "Open the whole address that the view has printed.\n"
                )
            if "Upgrade" in request.headers:
                return None
            if rest:
                return connection.respond(HTTPStatus.NOT_FOUND, "Not found.\n")
            return _extended(process_request(connection, Request("/", Headers())))

        async def route(connection: Any) -> None:
            is_link = _split(connection.request.path)[1] == "link"
            await (self._link if is_link else handler)(connection)

        self._guarded = True
        return self._serve(route, *args, process_request=admit, **more)

    async def _link(self, connection: Any) -> None:
        async def send_times() -> None:
            with contextlib.suppress(ConnectionClosed):
                while True:
                    await connection.send(repr(self._time))
                    await asyncio.sleep(_BEAT)

        sender = asyncio.create_task(send_times())
        try:
            with contextlib.suppress(ConnectionClosed):
                async for answer in connection:
                    self.dead_man.hear(connection, answer)
        finally:
            self.dead_man.forget(connection)
            sender.cancel()


def _split(path: str) -> tuple[str, str]:
    token, _, rest = path.partition("?")[0].removeprefix("/").partition("/")
    return token, rest


def _extended(response: Any) -> Any:
    ours = Path(__file__).with_name("page.html").read_bytes()
    before, end, after = response.body.rpartition(b"</body>")
    response.body = before + ours + end + after
    del response.headers["Content-Length"]
    response.headers.update({**_HEADERS, "Content-Length": str(len(response.body))})
    return response


def _check_address(host: str, port: int) -> None:
    """viser would wait for ever on an address that it cannot have."""
    if not (port == 0 or 1024 <= port <= 64000):
        raise KinematicsError(f"the port is {port}; give 1024 to 64000, or 0 for any free one")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        raise KinematicsError(
            f"cannot listen on {host!r} ({error}); give an address of this machine"
        ) from error
