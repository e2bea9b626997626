"""`the-loop serve` and the reference's receiver, each with a GitHub of its own."""

import json
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPConnection

from . import clients, inputs
from .clients import Answer
from .inputs import CONFIG, OPERATOR_TOKEN, REPO, SECRET, WORKER_TOKEN, Delivery, Json
from .process import OURS, PATIENCE, REFERENCE_PYTHON, Command, Stage, Variables
from .report import expect
from .world import World

TMUX = """#!/bin/sh
case $1 in
    new-session) : > "$HOME/$4" ;;
    has-session) test -e "$HOME/$3" ;;
esac
"""


@dataclass
class Called:
    seconds: float
    text: str
    cookie: str

    def json(self) -> Json:
        return json.loads(self.text)


class Service:
    def __init__(self, stage: Stage, world: World) -> None:
        self.stage, self.world = stage, world
        self.variables = {"GH_TOKEN": self.world.token, "THE_LOOP_GH_WEBHOOK_SECRET": SECRET}
        self.folder = stage.root
        self.command: Command = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = free.getsockname()
        self.url = f"http://127.0.0.1:{self.address[1]}"

    def start(self) -> None:
        def is_listening() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(self.address) == 0

        self.process = self.stage.start(self.command, self.variables, self.folder)
        self.process.wait_until("listening", is_listening)
        self.process.wait_until_idle()

    def deliver(self, deliveries: Sequence[Delivery]) -> tuple[float, list[Answer]]:
        """Each on a connection of its own, as GitHub does. Gives the time that it began at, too."""

        def written(delivery: Delivery) -> bytes:
            body = delivery.body.encode()
            headers = {**delivery.headers(), "host": "127.0.0.1", "connection": "close", "content-length": len(body)}
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            return f"POST /gh-webhook HTTP/1.1\r\n{lines}\r\n".encode() + body

        return clients.send_all(self.address, [written(delivery) for delivery in deliveries])

    def deliver_surely(self, deliveries: Sequence[Delivery]) -> float:
        start, answers = self.deliver(deliveries)
        if refused := [it for it, answer in zip(deliveries, answers, strict=True) if answer.status == "refused"]:
            self.deliver_surely(refused)
        return start


class Serve(Service):
    def __init__(
        self,
        stage: Stage,
        graphs: dict[str, str],
        repos: int = 1,
        routing: Json = None,
        world: World | None = None,
        guests: bool = False,
    ) -> None:
        super().__init__(stage, world or World(stage, repos))
        integrations = inputs.unlimited(self.world.github)
        self.files = inputs.files(graphs, repos, routing, guests, integrations=integrations, polling={"enabled": False})
        self.folder = stage.folder(self.files)
        self.variables |= {"THE_LOOP_TOKEN": OPERATOR_TOKEN, "THE_LOOP_WORKER_TOKEN": WORKER_TOKEN}
        self.command = [OURS, "--config", CONFIG, "serve", "--data", "data", "--listen", f"127.0.0.1:{self.address[1]}"]
        self.start()

    def call(self, method: str, path: str, headers: Variables, body: str = "", status: int = 200) -> Called:
        connection, start = HTTPConnection("127.0.0.1", self.address[1], timeout=PATIENCE), time.perf_counter()
        connection.request(method, path, body, headers)
        answer = connection.getresponse()
        text, seconds = answer.read().decode(), time.perf_counter() - start
        connection.close()
        expect(f"{method} {path}, {text[:500]}", answer.status, status)
        return Called(seconds, text, answer.headers.get("set-cookie", "").partition(";")[0])

    def api(self, method: str, target: str, body: Json = None, token: str = OPERATOR_TOKEN) -> Called:
        text = "" if body is None else json.dumps(body)
        return self.call(method, f"/api/v1{target}", {"authorization": f"Bearer {token}"}, text)


class Reference(Service):
    """Its tmux and its agent are programs that end at once, which spares it their cost."""

    def __init__(self, stage: Stage, graphs: dict[str, str]) -> None:
        super().__init__(stage, World(stage))
        integrations = {"github": {"host": "github.com", "api": {"baseUrl": self.world.github}}}
        webhooks = {"ghWebhook": {"enabled": True, "host": "127.0.0.1", "port": self.address[1]}}
        self.folder = stage.folder(inputs.files(graphs, integrations=integrations, webhooks=webhooks))
        stage.run(["git", "init", "--quiet"], self.folder)
        stage.run(["git", "remote", "add", "origin", f"https://github.com/{REPO}.git"], self.folder)
        stubs = stage.folder({"tmux": TMUX, "claude": "#!/bin/sh\n"})
        for stub in stubs.iterdir():
            stub.chmod(0o755)
        self.variables |= {"PATH": f"{stubs}:{stage.variables['PATH']}", "HOME": str(stage.folder({}))}
        self.variables["THE_LOOP_CLI_CONFIG"] = str(self.folder / CONFIG)
        self.command = [REFERENCE_PYTHON, "-m", "the_loop.daemon_entry", "gh-webhook"]
        self.start()
