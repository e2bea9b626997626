"""What agents' runners use, and the creation of an App, at the sizes of the other large inputs."""

import base64
import html
import json
import re
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

from . import inputs
from .aws import listen
from .inputs import CONFIG, REPO, USER, WORKER_TOKEN, Json
from .process import OURS, Stage
from .report import expect, line
from .scale import SIZES, TURNS, Timings
from .services import Serve
from .world import World

ONE_STEP = """\
nodes:
  - {id: write, produces: notes.md, exit: [validate-artifacts]}
  - {id: read, actor: human, entry: [request-review], exit: [classify-adhoc-reply]}
  - {id: complete, terminal: true}
edges:
  - {from: write, to: read, on: pass}
  - {from: read, to: write, on: more-work}
  - {from: read, to: complete, on: done}
"""
AGENT = """
folder=docs/specs/issue-$(git branch --show-current | tr -cd 0-9)
mkdir -p "$folder" && echo Done. >"$folder/notes.md" && git add docs && git commit --quiet --message Notes
"""
WORKFLOW = ".github/workflows/the-loop.yml"
GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]


def start_item(serve: Serve) -> str:
    """Gives the query that names it."""
    number = serve.world.open_issue(REPO)
    serve.deliver_surely([serve.world.comment(REPO, number, "the-loop one")])
    serve.process.wait_until_idle()
    return f"?ref={REPO}%23{number}"


def work(stage: Stage, size: int, timings: Timings) -> None:
    """From the start of `work` until the gate is reached, with an agent that commits one file."""
    bare, world = stage.folder({}), World(stage, 0)
    world.do("create-repo", repo=REPO, folder=str(bare))
    code = stage.folder({f"src/{n // 100}/{n}.txt": f"{n}\n{inputs.prose(2000)}" for n in range(100 * size)})
    for step in ("init -b main", f"pull {bare} main", "add .", "commit -m Code", f"push {bare} main"):
        stage.run([*GIT, *step.split()], code)
    serve = Serve(stage, {"one": ONE_STEP}, routing={"agents": {"runner": "worker"}}, world=world)
    variables = {"THE_LOOP_URL": serve.url, "THE_LOOP_WORKER_TOKEN": WORKER_TOKEN, "HOME": str(stage.folder({}))}

    def run(item: str) -> float:
        start, worker = time.perf_counter(), stage.start([OURS, "work", "--", "sh", "-c", AGENT], variables)
        worker.wait_until("the gate", lambda: serve.api("GET", f"/item{item}").json()["currentNode"] == "read")
        seconds = time.perf_counter() - start
        worker.child.terminate()
        worker.child.wait()
        return seconds

    timings.add("work: its first task in a repository", size, run(start_item(serve)))
    for _ in range(TURNS):
        timings.add("work: a later task", size, run(start_item(serve)))
    serve.process.kill()


def upload(stage: Stage, size: int, timings: Timings) -> None:
    serve, text = Serve(stage, {"one": ONE_STEP}, guests=True), inputs.artifact(10_000 * size)
    for turn in range(TURNS):
        item, files = start_item(serve), {"notes.md": f"{text}{turn}\n"}
        claimed = serve.api("POST", f"/item/claim{item}", {"files": files})
        expect("the claim", claimed.json()["currentNode"], "read")
        timings.add("POST /item/claim with an upload", size, claimed.seconds)
        serve.api("POST", f"/item/force{item}", {"to": "write", "reason": "To time it."})
        token = serve.api("POST", f"/item/take{item}").json()["runToken"]
        fetched = serve.api("GET", "/task/upload?name=notes.md", token=token)
        expect("the upload", fetched.json()["text"], files["notes.md"])
        timings.add("GET /task/upload", size, fetched.seconds)
    serve.process.kill()


class Issuer:
    """Signs tokens for jobs, as GitHub Actions does."""

    def __init__(self, stage: Stage) -> None:
        self.stage, self.folder = stage, stage.folder({})
        stage.run(["openssl", "genrsa", "-out", "key", "2048"], self.folder)
        modulus = stage.run(["openssl", "rsa", "-in", "key", "-noout", "-modulus"], self.folder).output
        key = {"kid": "only", "n": self.encode(bytes.fromhex(modulus.partition("=")[2])), "e": "AQAB"}
        self.url: str = "http://" + listen(
            stage, lambda *_: (200, {}, json.dumps({"jwks_uri": self.url, "keys": [key]}).encode())
        )

    @staticmethod
    def encode(part: bytes) -> str:
        return base64.urlsafe_b64encode(part).decode().rstrip("=")

    def sign(self, claims: Json) -> str:
        parts = [{"alg": "RS256", "kid": "only"}, {"iss": self.url, "exp": int(time.time()) + 300, **claims}]
        signed = ".".join(self.encode(json.dumps(part).encode()) for part in parts)
        self.stage.run(["openssl", "dgst", "-sha256", "-sign", "key", "-out", "signature"], self.folder, signed)
        return f"{signed}.{self.encode((self.folder / 'signature').read_bytes())}"


def exchange(stage: Stage, size: int, timings: Timings) -> None:
    issuer, agents = Issuer(stage), {"runner": "github-actions", "maxConcurrent": TURNS}
    stage.variables["THE_LOOP_OIDC_ISSUER"] = issuer.url
    serve = Serve(stage, {"one": inputs.steps(20 * size)}, 5 * size, {"agents": agents})
    serve.world.quietly("push", repo=REPO, by=USER, branch="main", path=WORKFLOW, text="on: workflow_dispatch")
    job = {
        "repository": REPO,
        "repository_id": str(serve.world.do("create-repo", repo=REPO)),
        "workflow_ref": f"{REPO}/{WORKFLOW}@refs/heads/main",
        "ref": "refs/heads/main",
        "event_name": "workflow_dispatch",
        "run_attempt": "1",
    }
    for turn in range(TURNS):
        task = serve.api("GET", f"/item{start_item(serve)}").json()["tasks"][-1]["id"]
        token = issuer.sign({**job, "aud": f"the-loop:{task}", "run_id": str(turn)})
        granted = serve.api("POST", "/tasks/exchange", {"task": task, "token": token})
        expect("the task granted", granted.json()["task"], task)
        timings.add("POST /tasks/exchange", size, granted.seconds)
    serve.process.kill()


def visit(url: str) -> str:
    """Follows no redirect, since the last one leads to GitHub."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    connection.request("GET", f"{parts.path}?{parts.query}")
    return connection.getresponse().read().decode()


def create_app(stage: Stage, size: int, timings: Timings) -> None:
    """With a browser, and a person, who take no time."""
    world = World(stage)
    folder = stage.folder(inputs.files({}, 5 * size, integrations=inputs.unlimited(world.github)))

    def run(file: str) -> float:
        start = time.perf_counter()
        process = stage.start([OURS, "--config", CONFIG, "github-app", "create", "--env-file", file], {}, folder)
        process.wait_until("its address", lambda: process.log.read_text().endswith("\n"), pause=0.001)
        page = visit(process.log.read_text().split()[-1])
        action, manifest = (html.unescape(re.findall(f'{name}="(.*?)"', page)[0]) for name in ("action", "value"))
        waited = time.perf_counter() - start
        code = world.do("submit-manifest", manifest=json.loads(manifest))
        start = time.perf_counter()
        visit(f"{json.loads(manifest)['redirect_url']}?code={code}&{urlsplit(action).query}")
        expect("the exit, and the key", (process.child.wait(), "PRIVATE KEY" in (folder / file).read_text()), (0, True))
        return waited + time.perf_counter() - start

    for turn in range(TURNS):
        timings.add("github-app create", size, run(f"app-{turn}.env"))


def runners(stage: Stage) -> None:
    """`work` on up to 10,000 files, uploads of up to 1 MB, a job's exchange of tokens, and `github-app create`."""
    timings = Timings()
    for size in SIZES:
        for measure in (work, upload, exchange, create_app):
            measure(stage, size, timings)
    line("", "small", "10 times", "100 times")
    for what in timings.seconds:
        line(what, *timings.cells(what))
