"""The five functions as one deployment: what they use, and what that would cost."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from . import inputs
from .aws import Account, Invoked
from .inputs import OPERATOR_TOKEN, PHASES, REPO, USER, Delivery, Json
from .process import Stage
from .report import dollars, duration, expect, limit, line, megabytes, plain
from .world import World

FUNCTIONS = ("webhook", "dispatch", "poll", "validate", "api")
TEMPLATE = Path(__file__).parents[2] / "infra/template.yaml"

# Dollars for a million, in us-east-1 on arm64, with no free tier.
PRICES = {
    "write units": 0.625,
    "read units": 0.125,
    "webhook invocations": 1.20,  # With API Gateway.
    "dispatch invocations": 0.20,
    "poll invocations": 0.20,
    "GB-seconds": 13.3334,
    "S3 GET": 0.40,
    "KB of logs": 0.50,
}
MONTHLY_PRICES = {"alarms": 0.10, "metrics": 0.30}
# Seconds that a function is assumed to wait for a request, which loopback cannot show.
WAITS = {"DynamoDB": 0.008, "S3 GET": 0.03, "GitHub": 0.3}
MEGABYTES_OF_A_CORE = 1769


class Deployment:
    def __init__(self, stage: Stage, graphs: dict[str, str], repos: int) -> None:
        self.world = World(stage, repos)
        self.account = Account(stage, self.world)
        self.functions = {name: self.account.function(name) for name in FUNCTIONS}
        # By function.
        self.used = defaultdict[str, Counter[str]](Counter)
        self.files = inputs.files(graphs, repos, integrations=inputs.unlimited(self.world.github))
        self.account.objects = {f"config/{name}": text.encode() for name, text in self.files.items()}
        expect("the config", self.invoke("validate", {}).answer["verdict"], "activated")

    def invoke(self, name: str, event: Json) -> Invoked:
        invoked, used = self.functions[name].invoke(event), self.used[name]
        used.update({**self.account.used, f"{name} invocations": 1, "GitHub": len(self.world.calls())})
        used.update({"CPU µs": round(invoked.cpu * 1e6), "log bytes": invoked.log_bytes})
        self.account.used.clear()
        return invoked

    def deliver(self, deliveries: list[Delivery]) -> None:
        for delivery in deliveries:
            expect("the answer", self.invoke("webhook", delivery.through_gateway()).answer["statusCode"], 202)
        while self.account.new_mail:
            self.invoke("dispatch", self.account.stream_event())

    def api(self, method: str, target: str, body: Json = None) -> Json:
        headers = {"authorization": f"Bearer {OPERATOR_TOKEN}"}
        event = inputs.gateway_event(method, target, headers, "" if body is None else json.dumps(body))
        answer = self.invoke("api", event).answer
        expect(f"{target}, {answer['body'][:300]}", answer["statusCode"], 200)
        return json.loads(answer["body"])

    def take_bill(self, times: int) -> dict[str, float]:
        """What was used since the last bill, divided by `times`."""
        sizes = dict(re.findall(r"(\w+)Function:\n(?:    .*\n)*? +MemorySize: (\d+)", TEMPLATE.read_text()))
        bill = defaultdict[str, float](float)
        for name, used in self.used.items():
            size = int(sizes[name.title()])
            waiting = sum(used[service] * wait for service, wait in WAITS.items())
            bill["GB-seconds"] += (used["CPU µs"] / 1e6 * MEGABYTES_OF_A_CORE + waiting * size) / 1024
            bill["KB of logs"] += used["log bytes"] / 1024
            bill[f"{name} CPU"] = used["CPU µs"] / 1e6
            for what, count in used.items():
                bill[what] += count
        self.used.clear()
        return defaultdict(float, {what: count / times for what, count in bill.items()})


def priced(bill: dict[str, float], millions: float) -> float:
    costs = {what: bill[what] * millions * price for what, price in PRICES.items() if bill[what]}
    for what, cost in costs.items():
        line(f"  {what}", f"{bill[what]:.3g}", dollars(cost))
    return sum(costs.values())


def cost(stage: Stage) -> None:
    """Requests for a transition from gate to gate and for an idle minute, and their price."""
    deployment = Deployment(stage, {"gates": inputs.gates(6)}, 1)
    world = deployment.world
    numbers = [world.open_issue(REPO) for _ in range(20)]

    deployment.invoke("poll", {})
    deployment.invoke("poll", {})
    deployment.used.clear()
    deployment.invoke("poll", {})
    idle = deployment.take_bill(1)
    # A minute later the bundle's pointer would have been read again.
    idle["S3 GET"] = 1
    logged = deployment.functions["poll"].process.log.read_text()
    standing = {
        "alarms": TEMPLATE.read_text().count("AWS::CloudWatch::Alarm"),
        "metrics": len(set(re.findall(r'"Name":"\w+"', logged))),
    }

    for gate, body in enumerate(["the-loop gates", *["approved"] * 4]):
        if gate == 1:
            deployment.used.clear()
        for number in numbers:
            deployment.deliver([world.comment(REPO, number, body)])
            deployment.deliver(world.webhooks())
            expect("the labels", world.do("labels", repo=REPO, number=number), [f"loop:{PHASES[gate % 2]}"])
    transitions = 4 * len(numbers)
    stored_by_webhook = deployment.used["webhook"]["DynamoDB"] / transitions
    each = deployment.take_bill(transitions)

    limit("DynamoDB requests for a stored webhook", plain, stored_by_webhook, 1)
    line("DynamoDB requests for a transition", plain(each["DynamoDB"]))
    limit("calls to GitHub for a transition", plain, each["GitHub"], 5)
    line("CPU for a transition: webhook, dispatch", duration(each["webhook CPU"]), duration(each["dispatch CPU"]))
    line("A transition, and the webhooks of our own writes", "each", "a million")
    limit("a million transitions", dollars, priced(each, 1), 20)
    line("An idle minute with one repository", "each", "a month")
    month = priced(idle, 30 * 24 * 60 / 1e6)
    limit("an idle month, with CloudWatch's free ten of each", dollars, month, 1)
    for what, count in standing.items():
        line(f"  {what}", str(count), dollars(count * MONTHLY_PRICES[what]))
    limit(
        "an idle month, without",
        dollars,
        month + sum(standing[what] * price for what, price in MONTHLY_PRICES.items()),
        1,
    )


def memory(stage: Stage) -> None:
    """Each function's peak, in a small deployment and in one with large inputs of every kind."""

    def peaks(items: int, repos: int, nodes: int, text: int) -> list[int]:
        graphs = {"big": inputs.steps(nodes), **{f"team-{n}": inputs.steps(25) for n in range(repos // 5)}}
        deployment = Deployment(stage, graphs, repos)
        world = deployment.world
        deployment.invoke("poll", {})
        places = [(repo, world.open_issue(repo)) for repo in (f"octo/app{n % repos}" for n in range(items))]
        deployment.deliver([world.comment(*place, "the-loop big") for place in places])
        # One batch of the stream, of the longest comments.
        deployment.deliver([world.comment(*place, inputs.prose(text // 16)) for place in places[:100]])
        deployment.deliver([Delivery("ping", "large", json.dumps({"zen": inputs.prose(text * 5)}))])
        # The first polls read what has just happened.
        polls = [duration(deployment.invoke("poll", {}).cpu) for _ in range(4)]
        line(f"CPU for four polls of {repos} repositories", *polls)

        world.quietly(
            "push",
            repo=REPO,
            by=USER,
            branch="the-loop/issue-1",
            path="docs/specs/issue-1/plan0.md",
            text=inputs.artifact(text),
        )
        expect("the claim", deployment.api("POST", "/api/v1/item/claim?ref=octo/app0%231", {})["status"], "pass")
        deployment.api("GET", "/api/v1/item/check?ref=octo/app0%231")
        expect("the page", len(deployment.api("GET", "/api/v1/items?limit=500")["items"]), min(items, 500))
        files = {name: text + "\n" for name, text in deployment.files.items()}
        pushed = deployment.api("POST", "/api/v1/config/push", {"config": files.pop(inputs.CONFIG), "files": files})
        expect("the push", pushed["verdict"], "activated")
        expect("the config", deployment.invoke("validate", {}).answer["verdict"], "activated")
        return [deployment.functions[name].process.peak_memory() for name in FUNCTIONS]

    small, large = peaks(10, 5, 20, 10_000), peaks(10_000, 500, 2000, 1_000_000)
    for name, little, much in zip(FUNCTIONS, small, large, strict=True):
        limit(f"{name}: {megabytes(little)} small, and large", megabytes, much, 128 * 2**20)
