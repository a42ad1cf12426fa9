import http.client
import socket
import struct
from contextlib import closing

import pytest

from lineglass.console.access import PASSWORD_VARIABLE, access_for
from lineglass.console.guard import MAX_BODY_BYTES, MAX_UPLOAD_BYTES, MOST_GUESSES
from lineglass.console.settings import ConsoleSettings
from lineglass_drivers.errors import InputError
from tests.console.rig import TRIGGERED, ServedStation, indentation_png
from tests.station.rig import RunningStation

PASSWORD = "pässword of the test"


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "line.example", ""])
def test_listening_beyond_loopback_needs_a_password(host, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE, raising=False)
    with pytest.raises(InputError, match="set password"):
        access_for(ConsoleSettings(host=host, port=1))
    with pytest.raises(InputError, match="at least"):
        access_for(ConsoleSettings(host=host, port=1, password="1234"))
    assert access_for(ConsoleSettings(host=host, port=1, password=PASSWORD)).password == PASSWORD


def test_a_taken_port_stops_the_start(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        station = RunningStation(tmp_path, TRIGGERED, "--console", f"127.0.0.1:{taken.getsockname()[1]}")
        assert station.wait() == 1
    assert "cannot serve the page" in station.log


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "localhost@other.example"},
        {"Host": "192.0.2.1"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_can_neither_read_nor_change(station, headers):
    for method, path in (("GET", "/"), ("GET", "/api/results"), ("GET", "/metrics"), ("POST", "/api/trigger")):
        response = station.http.request(method, path, headers=headers)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers
    assert not station.results


def test_another_site_may_link_to_the_page_but_not_frame_it(station):
    response = station.http.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert response.status_code == 200
    assert "frame-ancestors 'none'" in response.headers["content-security-policy"]


def test_a_password_guards_all_but_the_health_probe(tmp_path):
    with ServedStation(tmp_path, TRIGGERED, history=False, env={PASSWORD_VARIABLE: PASSWORD}) as station:
        get = station.ready().http.get
        for path in ("/", "/static/main.js", "/api/live", "/metrics", "/openapi.json"):
            assert get(path).status_code == get(path, auth=("me", "wrong")).status_code == 401
            assert get(path, auth=("me", PASSWORD)).status_code == 200
            assert get(path, headers={"Authorization": f"Bearer {PASSWORD}".encode()}).status_code == 200
        assert get("/", headers={"Authorization": "Basic é".encode()}).status_code == 401
        assert [get("/", auth=("me", str(guess))).status_code for guess in range(MOST_GUESSES)][-1] == 429


def test_an_upload_that_is_too_large_is_refused_unread(station):
    with closing(http.client.HTTPConnection("127.0.0.1", station.port, timeout=60)) as connection:
        connection.request("POST", "/api/images", headers={"Content-Length": str(MAX_UPLOAD_BYTES + 1)})
        assert connection.getresponse().status == 413


def test_a_body_of_unstated_length_has_the_same_limit(station):
    chunks = iter([b" " * MAX_BODY_BYTES, b"{}"])
    response = station.http.post("/api/specimens", content=chunks, headers={"content-type": "application/json"})
    assert response.status_code == 413


def test_an_image_with_too_many_pixels_is_refused_by_its_header(station):
    png = bytearray(indentation_png(700))
    struct.pack_into(">II", png, 16, 50_000, 50_000)
    response = station.http.post("/api/images", content=bytes(png))
    assert (response.status_code, "megapixels" in response.text) == (400, True)


def test_a_name_is_never_a_path(station):
    result = station.drop(indentation_png(700), "../../../escaped.png")
    assert result["source"] == "../../../escaped.png"
    assert not list(station.data.parent.rglob("escaped*"))
    assert station.http.get("/static/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/api/results?since=0001-01-01", None, 422),
        ("GET", f"/api/results?after={10**30}", None, 422),
        ("GET", f"/api/results/{10**30}", None, 422),
        ("GET", "/api/results/999", None, 404),
        ("GET", "/api/models/1", None, 400),
        ("POST", "/api/images?load=7", "x", 422),
        ("POST", "/api/images?objective=100x", "x", 400),
        ("POST", "/api/images", "", 400),
        ("PUT", "/api/recipe", '{"number": 3}', 404),
        ("POST", "/api/specimens", '{"name": " "}', 422),
        ("POST", "/api/specimens", '{"name": "\\ud800"}', 422),
        ("POST", "/api/specimens", '{"name": "a", "min_hv": NaN}', 422),
        ("POST", "/api/specimens", '{"name": "a", "minhv": 600}', 422),
    ],
)
def test_bad_requests_get_a_sentence(station, method, path, body, status):
    response = station.http.request(method, path, content=body, headers={"content-type": "application/json"})
    assert response.status_code == status
    assert isinstance(response.json()["detail"], str)
