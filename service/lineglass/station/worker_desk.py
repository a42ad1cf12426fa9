"""The socket at which workers, local or remote, ask for frames and hand in findings."""

import time

import zmq

from lineglass.defects.tracking import BeltSettings
from lineglass.recipe import LoadedRecipe
from lineglass.station import wire
from lineglass.station.dispatcher import Dispatcher
from lineglass.station.messages import Found, Free, Job, Message, Ping, RecipeCard
from lineglass.station.wire import Letter, Payload, Socket

PING_S = 0.05
GIVE_UP_S = 600.0  # for a remote worker that is stuck; the supervisor ends a local one much sooner

Worker = tuple[Socket, bytes]


class WorkerDesk:
    def __init__(self, recipes: dict[str, LoadedRecipe], *, belt: BeltSettings | None) -> None:
        self.dispatcher: Dispatcher[Worker] = Dispatcher()
        self.secrets: dict[Socket, str] = {}
        """The sockets to poll, each with the secret that its messages bear."""
        self._recipes, self._belt = recipes, belt
        self._joined: set[Worker] = set()
        self._sent: set[tuple[Worker, str]] = set()
        self._pinged_s = 0.0

    @property
    def workers(self) -> int:
        return len(self._joined)

    def serve(self, socket: Socket, secret: str) -> None:
        """Take a ROUTER socket into service."""
        socket.router_mandatory = True
        self.secrets[socket] = secret

    def receive(self, socket: Socket, recipe_hash: str) -> None:
        identity, *parts = wire.receive(socket)
        worker = socket, identity.bytes
        match wire.unpack(self.secrets[socket], parts):
            case Letter(Free(recipe_hashes=held)) if worker not in self.dispatcher.busy:
                # A worker gets frames only once it has loaded the recipe, which at first means compiling.
                if recipe_hash in held:
                    self._joined.add(worker)
                    self._sent.update((worker, each) for each in held)
                    self.dispatcher.worker_free(worker)
                elif recipe_hash:
                    self._send_recipe(worker, recipe_hash)
            case Letter(Found() as found):
                self.dispatcher.worker_done(worker, found)
            case None:  # the answer shows a worker of another release what this one is
                self._send(worker, Ping())

    def dispatch(self) -> None:
        now_s = time.monotonic()
        if now_s - self._pinged_s > PING_S:  # a ROUTER learns that a peer has gone only by sending to it
            self._pinged_s = now_s
            for worker in [worker for worker in self._joined if self._is_gone(worker, now_s)]:
                self._forget(worker, had_the_frame=True)
        for worker, task in self.dispatcher.assignments(now_s):
            self._send_recipe(worker, task.taken.recipe_hash)
            job = Job(taken=task.taken, shape=task.pixels.shape, dtype=task.pixels.dtype.name, belt=self._belt)
            if not self._send(worker, job, task.pixels):
                self._forget(worker, had_the_frame=False)

    def _is_gone(self, worker: Worker, now_s: float) -> bool:
        task = self.dispatcher.busy.get(worker)
        return not self._send(worker, Ping()) or (task is not None and now_s - task.started_s > GIVE_UP_S)

    def _forget(self, worker: Worker, *, had_the_frame: bool) -> None:
        self._joined.remove(worker)
        self._sent = {sent for sent in self._sent if sent[0] != worker}
        self.dispatcher.worker_gone(worker, had_the_frame=had_the_frame)

    def _send_recipe(self, worker: Worker, recipe_hash: str) -> None:
        """Once a connection, though a worker keeps asking for as long as a model is on its way."""
        if (worker, recipe_hash) not in self._sent and self._send(worker, *RecipeCard.of(self._recipes[recipe_hash])):
            self._sent.add((worker, recipe_hash))

    def _send(self, worker: Worker, message: Message, payload: Payload = b"") -> bool:
        socket, identity = worker
        try:
            wire.send(socket, [identity, *wire.pack(self.secrets[socket], message, payload)])
        except zmq.ZMQError:
            return False
        return True
