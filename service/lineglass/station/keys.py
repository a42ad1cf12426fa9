"""The CURVE keys with which a station and its remote workers know each other."""

import asyncio
import shutil
import threading
from pathlib import Path

import zmq
import zmq.auth

from lineglass.station.wire import Socket
from lineglass_drivers.errors import InputError

KEY_LENGTH = 40


def make_keys(folder: Path) -> tuple[Path, Path]:
    """Write a folder for the station and one for its workers, each with its own secret and the other's public key."""
    station, worker = folder / "station", folder / "worker"
    if station.exists() or worker.exists():
        raise InputError(f"{folder}: holds keys already; name another folder")
    for side in (station, worker):
        side.mkdir(mode=0o700, parents=True)
    for side, other in ((station, worker), (worker, station)):
        public, secret = zmq.auth.create_certificates(side, side.name)
        Path(secret).chmod(0o600)
        shutil.move(public, other)
    return station, worker


def station_keys(folder: Path) -> tuple[bytes, bytes]:
    """The station's public and secret key, from a folder that admits at least one worker."""
    pair = _key_pair(folder / "station.key_secret")
    if not list(folder.glob("*.key")):
        raise InputError(f"{folder}: holds no worker's public key (*.key); `lineglass keys` makes one")
    return pair


def secure_desk(socket: Socket, folder: Path) -> None:
    """Admit only workers whose public key is a `*.key` file in `folder`."""
    socket.curve_publickey, socket.curve_secretkey = station_keys(folder)
    socket.curve_server = True
    authenticator = zmq.auth.Authenticator(socket.context)
    authenticator.start()
    authenticator.configure_curve(location=folder)

    # pyzmq's ThreadAuthenticator watches its socket from an event loop, which Windows' default one cannot do.
    async def answer() -> None:
        while True:
            await authenticator.handle_zap_message(authenticator.zap_socket.recv_multipart())

    threading.Thread(target=asyncio.run, args=[answer()], daemon=True).start()


def secure_worker(socket: Socket, folder: Path) -> None:
    socket.curve_publickey, socket.curve_secretkey = _key_pair(folder / "worker.key_secret")
    socket.curve_serverkey = _read(folder / "station.key")[0]


def _key_pair(file: Path) -> tuple[bytes, bytes]:
    public, secret = _read(file)
    if secret is None:
        raise InputError(f"{file}: holds no secret key")
    return public, secret


def _read(file: Path) -> tuple[bytes, bytes | None]:
    try:
        public, secret = zmq.auth.load_certificate(file)
    except (OSError, ValueError, IndexError):
        raise InputError(f"{file}: missing, or not a key file; `lineglass keys` makes them") from None
    if any(len(key) != KEY_LENGTH for key in (public, secret or public)):
        raise InputError(f"{file}: the key is damaged")
    return public, secret
