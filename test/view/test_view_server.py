"""Who gets in."""

import contextlib
import http.client
from urllib.parse import urlsplit

import pytest

import robot_kinematics as rk

pytest.importorskip("viser")

import viser
from websockets import InvalidStatus
from websockets.sync.client import connect

from robot_kinematics.view.server import Server


@pytest.fixture(scope="module")
def server():
    with contextlib.closing(Server(port=0)) as server:
        yield server


def get(server, path):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(server.address).netloc)) as link:
        link.request("GET", path)
        response = link.getresponse()
        return response.status, response.headers, response.read()


def websocket(server, path, **options):
    address = f"ws://{urlsplit(server.address).netloc}{path}"
    return connect(address, subprotocols=[f"viser-v{viser.__version__}"], **options)


def test_it_listens_on_loopback_with_a_new_token_each_time(server):
    assert server.viser.get_host() == urlsplit(server.address).hostname == "127.0.0.1"
    with contextlib.closing(Server(port=0)) as other:
        assert urlsplit(other.address).path != urlsplit(server.address).path


def test_the_printed_address_gets_the_page_and_both_websockets(server):
    path = urlsplit(server.address).path
    status, headers, body = get(server, path)
    assert status == 200 and b"data-hold" in body
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    for ending in ("", "link"):
        with websocket(server, path + ending, origin=server.address.removesuffix(path)) as link:
            assert link.recv(60)


@pytest.mark.parametrize(
    "path",
    ["/", "/index.html", "/link", "//link", "/{short}/", "/{token}x/link", "/?{token}", "/%ff"],
)
def test_no_other_address_gets_anything(server, path):
    token = urlsplit(server.address).path.strip("/")
    path = path.format(token=token, short=token[:-1])
    status, _, body = get(server, path)
    assert status == 403 and token.encode() not in body
    with pytest.raises(InvalidStatus, match="403"):
        websocket(server, path)


def test_another_site_is_refused_even_with_the_token(server):
    with pytest.raises(InvalidStatus, match="403"):
        websocket(server, urlsplit(server.address).path + "link", origin="http://other.invalid")


def test_a_bad_port_is_refused():
    with pytest.raises(rk.KinematicsError, match="the port is 70000"):
        Server(port=70000)
