"""Configs, graphs and deliveries, which are the same for every side. JSON is YAML."""

import hmac
import json
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

from .process import PEERS

SECRET, OPERATOR_TOKEN, WORKER_TOKEN = "bench-secret", "bench-operator-token", "bench-worker-token"
REPO, USER, CONFIG = "octo/app0", "alice", "cli-config.yaml"
PHASES = ("requirements-definition", "design")

Json = Any


def gates(count: int) -> str:
    """A row of gates, each of which changes the label and asks a question."""
    entry, exit = ["set-phase-label", "request-review"], ["classify-feedback"]
    return chain([{"actor": "human", "phase": PHASES[n % 2], "entry": entry, "exit": exit} for n in range(count)])


def steps(count: int) -> str:
    """An agent writes a document and a person approves it, and so on to the last of `count` nodes."""

    def node(n: int) -> Json:
        if n % 2:
            return {"actor": "human", "entry": ["request-review"], "exit": ["classify-feedback"]}
        check = {"hook": "validate-artifacts", "with": {"sections": ["Summary"]}}
        entry = ["set-phase-label", "deliver-assignment"]
        return {"phase": PHASES[n // 2 % 2], "produces": [f"plan{n}.md"], "entry": entry, "exit": [check]}

    return chain([node(n) for n in range(count - 1)])


def chain(nodes: list[Json]) -> str:
    edges = []
    for n, node in enumerate(nodes):
        onward = ["approved", "approved-with-comments"] if node.get("actor") == "human" else ["pass"]
        edges += [{"from": f"n{n}", "to": f"n{n + 1}", "on": outcome} for outcome in onward]
        if node.get("actor") == "human":
            edges.append({"from": f"n{n}", "to": f"n{max(n - 1, 0)}", "on": "changes-requested"})
    last = {"phase": "complete", "terminal": True, "entry": ["set-phase-label"]}
    named = [{"id": f"n{n}", **node} for n, node in enumerate([*nodes, last])]

    def listed(entries: list[Json]) -> str:
        # Quoted, or the reference would read the key `on` as true.
        return "".join(
            "  - " + "\n    ".join(f'"{k}": {json.dumps(v)}' for k, v in it.items()) + "\n" for it in entries
        )

    return f"nodes:\n{listed(named)}edges:\n{listed(edges)}"


def scenario(graph: str, nodes: int) -> str:
    """One that walks `steps(nodes)` to its end."""

    def step(n: int) -> Json:
        return {"comment": "approved"} if n % 2 else {"claim": f"n{n}", "files": {f"plan{n}.md": artifact(0)}}

    walk = [{"comment": f"the-loop {graph}"}, *({**step(n), "expect": {"node": f"n{n + 1}"}} for n in range(nodes - 1))]
    return json.dumps({"scenarios": [{"name": "to the end", "steps": walk}]})


def files(
    graphs: dict[str, str], repos: int = 1, routing: Json = None, guests: bool = False, **more: Json
) -> dict[str, str]:
    """A config and its graphs. The comment `the-loop NAME` starts the graph of that name."""
    config = {
        "version": "0.12.0",
        "repositories": [f"octo/app{n}" for n in range(repos)],
        "graphs": [{"name": name, "path": f"{name}.yaml", **({"guest": True} if guests else {})} for name in graphs],
        "routing": {
            "enabled": True,
            "spawnOnUnmatched": "always",
            "authorizedUsers": [USER],
            "control": {"commands": {name: {"graph": name} for name in graphs}},
            # The reference gives the API's address only to the blocks that are written out.
            "reactions": {"enabled": True},
            "announce": {"enabled": True},
            **(routing or {}),
        },
        **more,
    }
    return {CONFIG: json.dumps(config, indent=1), **{f"{name}.yaml": text for name, text in graphs.items()}}


def unlimited(github: str) -> Json:
    """The `integrations` of the-loop, without the budget that keeps it under GitHub's limits."""
    return {
        "github": {"host": "github.com", "api": {"baseUrl": github}, "writesPerMinute": 10**8, "writesPerHour": 10**8}
    }


def prose(size: int) -> str:
    line = "The build fails on the second try, and then the log shows the same stack trace as the first time.\n"
    return (line * (size // len(line) + 1))[:size]


def artifact(size: int) -> str:
    """A document that passes the checks of `steps`."""
    parts = "".join(f"## Part {n}\n\n{prose(980)}\n\n" for n in range(size // 1000))
    return f"# A plan\n\n{parts}## Summary\n\nThat is all.\n"


@dataclass
class Delivery:
    event: str
    id: str
    body: str

    def headers(self) -> dict[str, str]:
        return {
            "content-type": "application/json",
            "x-github-event": self.event,
            "x-github-delivery": self.id,
            "x-hub-signature-256": "sha256=" + hmac.new(SECRET.encode(), self.body.encode(), "sha256").hexdigest(),
        }

    def through_gateway(self) -> Json:
        return gateway_event("POST", "/gh-webhook", self.headers(), self.body)


def gateway_event(method: str, target: str, headers: dict[str, str], body: str) -> Json:
    path, _, query = target.partition("?")
    http = {"method": method, "path": path, "protocol": "HTTP/1.1", "sourceIp": "192.0.2.1", "userAgent": "bench"}
    return {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": path,
        "rawQueryString": query,
        "headers": {"host": "loop.example", **headers},
        "requestContext": {"http": http, "routeKey": "$default", "stage": "$default", "timeEpoch": 0},
        "body": body,
        "isBase64Encoded": False,
    }


@cache
def real_comment() -> str:
    """Of the new comments on issues that Octokit has recorded, the one nearest to 13 KB."""
    events = json.loads((PEERS / "node_modules/@octokit/webhooks-examples/api.github.com/index.json").read_text())
    examples = next(event["examples"] for event in events if event["name"] == "issue_comment")
    bodies = [json.dumps(it, separators=(",", ":")) for it in examples if it["action"] == "created"]
    return min(bodies, key=lambda body: abs(len(body) - 13_000))


def passing_remark(n: int) -> Delivery:
    """The real payload as the `n`th comment by an authorized person, on one of 100 issues that nobody has started."""
    payload = json.loads(real_comment())
    owner, name = REPO.split("/")
    payload["repository"].update(full_name=REPO, name=name)
    payload["repository"]["owner"]["login"] = owner
    payload["issue"]["number"] = n % 100 + 1
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    payload["comment"].update(id=n + 1, created_at=now, updated_at=now)
    payload["sender"]["login"] = payload["comment"]["user"]["login"] = USER
    return Delivery("issue_comment", f"remark-{n}", json.dumps(payload, separators=(",", ":")))
