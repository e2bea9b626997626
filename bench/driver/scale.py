"""Every verb, route and page at three sizes, each ten times the last, so that a cost that outgrows its job shows."""

import json
import re
from collections import defaultdict
from statistics import median
from urllib.parse import urlencode

from . import inputs
from .inputs import CONFIG, OPERATOR_TOKEN, REPO, USER, WORKER_TOKEN, Json
from .process import OURS, Stage
from .report import duration, expect, line, megabytes
from .services import Serve

SIZES = (1, 10, 100)
TURNS = 5


class Timings:
    def __init__(self) -> None:
        self.seconds = defaultdict[str, dict[int, list[float]]](lambda: defaultdict(list))

    def add(self, what: str, size: int, seconds: float) -> None:
        self.seconds[what][size].append(seconds)

    def cells(self, what: str) -> list[str]:
        return [duration(median(turns)) for turns in self.seconds[what].values()]


def offline(stage: Stage) -> None:
    """The verbs that need no service, with 10 to 1,000 graphs and one of 20 to 2,000 nodes."""
    timings, peaks = Timings(), {}
    for size in SIZES:
        graphs = {"big": inputs.steps(20 * size), **{f"team-{n}": inputs.steps(25) for n in range(10 * size)}}
        broken = graphs["big"].replace('"entry"', '"entyr"')
        files = {
            **inputs.files(graphs, 5 * size),
            "broken.yaml": broken,
            "scenario.yaml": inputs.scenario("big", 20 * size),
        }
        folder, comment = stage.folder(files), f"the-loop big\n{inputs.prose(640 * size)}"
        for verb in [
            "--version",
            "demo",
            "init --user alice --repo octo/app",
            "graph loops",
            "graph lint big.yaml",
            "graph lint broken.yaml",
            *(f"graph show big --format {format}" for format in ("text", "json", "mermaid", "dot")),
            "graph show big --at n5",
            "graph hooks",
            "graph test scenario.yaml",
            "control parse",
            "config schema",
            "completions bash",
        ]:
            for turn in range(TURNS + 1):
                config = stage.folder({}) / CONFIG if verb.startswith("init") else folder / CONFIG
                command, status = [str(OURS), "--config", str(config), *verb.split()], int("broken" in verb)
                if turn < TURNS:
                    timings.add(verb, size, stage.run(command, folder, comment, status).seconds)
                else:
                    # A child of this process would count this process's memory as its own.
                    ran = stage.run(["time", "--format", "%M", *command], folder, comment, status)
                    peaks[verb] = int(ran.errors.split()[-1]) * 1024
    line("", "small", "10 times", "100 times", "its memory")
    for verb, peak in peaks.items():
        line(verb, *timings.cells(verb), megabytes(peak))


class Installation:
    """A `serve` with live items, on some of which each route and verb is tried."""

    def __init__(self, stage: Stage, size: int, timings: Timings) -> None:
        self.stage, self.size, self.timings = stage, size, timings
        repos = 5 * size
        self.serve = Serve(stage, {"big": inputs.steps(20 * size)}, repos)
        self.world = self.serve.world
        places = [(repo, self.world.open_issue(repo)) for repo in (f"octo/app{n % repos}" for n in range(100 * size))]
        self.settle([self.world.comment(*place, "the-loop big") for place in places])
        self.unused = [number for repo, number in places if repo == REPO]
        self.long = self.unused.pop()
        self.settle([self.world.comment(REPO, self.long, f"Remark {n}.") for n in range(50 * size)])
        stage.variables |= {
            "THE_LOOP_URL": self.serve.url,
            "THE_LOOP_TOKEN": OPERATOR_TOKEN,
        }

    def settle(self, deliveries: list[inputs.Delivery]) -> None:
        self.serve.deliver_surely(deliveries)
        self.serve.process.wait_until_idle()
        self.world.webhooks()

    def route(self, what: str, query: str = "", body: Json = None, token: str = OPERATOR_TOKEN) -> Json:
        method, path = what.split()[:2]
        called = self.serve.api(method, f"{path}{query}", body, token)
        self.timings.add(what, self.size, called.seconds)
        return called.json()

    def try_pages(self) -> None:
        login = self.serve.call("POST", "/login", {}, f"token={OPERATOR_TOKEN}", status=303)
        item = f"item?ref={REPO}%23{self.long}"
        for page in ("overview", "items", f"items?repo={REPO}", item, "failures", "loops", "loop?name=big", "config"):
            called = self.serve.call("GET", f"/{page}", {"cookie": login.cookie})
            self.timings.add(f"the page {page.partition('%')[0]}", self.size, called.seconds)
        for action in ("pause", "resume", "retry"):
            page = self.serve.call("GET", f"/{item}", {"cookie": login.cookie}).text
            form = {**dict(re.findall(r'name="(proof|id|ref)" value="(.*?)"', page)), "action": action}
            called = self.serve.call("POST", "/act", {"cookie": login.cookie}, urlencode(form), status=303)
            self.timings.add(f"the button {action}", self.size, called.seconds)

    def verb(self, what: str, *more: str, status: int = 0, config: str = CONFIG) -> str:
        ran = self.stage.run([OURS, "--config", config, *what.split(), *more], self.serve.folder, status=status)
        self.timings.add(what, self.size, ran.seconds)
        return ran.output

    def item_with_work(self) -> int:
        number, text = self.unused.pop(), inputs.artifact(10_000 * self.size)
        path = f"docs/specs/issue-{number}/plan0.md"
        self.world.quietly("push", repo=REPO, by=USER, branch=f"the-loop/issue-{number}", path=path, text=text)
        return number

    def try_routes(self) -> None:
        route, long = self.route, f"?ref={REPO}%23{self.long}"
        route("GET /openapi.json")
        expect("the page of items", len(route("GET /items")["items"]), 100)
        route("GET /items of one repository", f"?repo={REPO}")
        expect("the page of events", len(route("GET /events")["items"]), 100)
        route("GET /events of the long thread", long)
        expect("the failures", route("GET /failures")["items"], [])
        route("GET /item", long)
        route("POST /item/comment", long, {"body": "A remark."})
        route("POST /tasks/lease", "", {"worker": "bench"}, WORKER_TOKEN)

        item = f"?ref={REPO}%23{self.item_with_work()}"
        route("GET /item/check", item)
        run = route("POST /item/take", item)["runToken"]
        route("GET /task", token=run)
        route("POST /task/heartbeat", token=run)
        pull = route("POST /task/pull-request", token=run)["pullRequest"].rpartition("#")[2]
        route("POST /item/link-pr", f"{item}&pr={pull}")
        route("POST /item/repos", item, {"repos": [REPO]})
        expect("the claim", route("POST /item/claim", item, {})["currentNode"], "n1")
        route("POST /item/force", item, {"to": "n2", "reason": "To time it."})
        route("POST /task/finish", token=route("POST /item/take", item)["runToken"])
        route("POST /item/skip", item, {"nodes": ["n4"], "reason": "To time it."})
        route("POST /item/ask", item, {"body": "Which one?"})
        route("POST /item/session", item, {"action": "pause"})
        route("POST /item/retry", item, {})

        route("GET /config")
        files = {name: f"{text}\n" for name, text in self.serve.files.items()}
        pushed = route("POST /config/push", "", {"config": files.pop(CONFIG), "files": files})
        expect(
            "the push and the rollback",
            [pushed["verdict"], route("POST /config/rollback", "", {})["verdict"]],
            ["activated"] * 2,
        )

    def try_verbs(self) -> None:
        verb, long, item = self.verb, f"{REPO}#{self.long}", f"{REPO}#{self.item_with_work()}"
        expect("the items listed", len(json.loads(verb("sessions list", "--format", "json"))), 100 * self.size)
        verb("events")
        verb("graph status", long)
        verb("check", item)
        verb("comment", long, "--body", "A remark.")
        verb("graph take", item)
        verb("graph repos", item, "--repository", REPO)
        expect("the claim", json.loads(verb("graph complete", item, "--format", "json"))["currentNode"], "n1")
        verb("graph force", item, "--to", "n2", "--reason", "To time it.")
        verb("graph skip", item, "--node", "n4", "--reason", "To time it.", status=1)
        verb("graph retry", item, status=1)
        verb("ask", item, "--body", "Which one?")
        branch = f"the-loop/issue-{item.partition('#')[2]}"
        pull = self.world.quietly("open-pull", repo=REPO, by=USER, branch=branch, body="")
        verb("sessions link-pr", item, "--pr", str(pull))
        for action in ("pause", "resume", "stop", "start"):
            verb(f"sessions {action}", item)
        verb("doctor")
        verb("config status")
        (self.serve.folder / "pushed.yaml").write_text(self.serve.files[CONFIG] + "\n")
        verb("config push", config="pushed.yaml")
        verb("config rollback")


def online(stage: Stage) -> None:
    """Routes, pages and verbs against `serve`, up to 10,000 items, 500 repositories, 2,000 nodes and 1 MB files."""
    timings, peaks = Timings(), []
    for size in SIZES:
        installation = Installation(stage, size, timings)
        for _ in range(TURNS):
            installation.try_routes()
            installation.try_pages()
            installation.try_verbs()
        installation.verb("sessions cleanup", f"{REPO}#{installation.long}")
        peaks.append(megabytes(installation.serve.process.peak_memory()))
        installation.serve.process.kill()
    line("", "small", "10 times", "100 times")
    for what in timings.seconds:
        line(what, *timings.cells(what))
    line("the memory of serve", *peaks)
