"""As much of AWS as the functions use: Lambda's Runtime API, DynamoDB, S3 and Parameter Store."""

import hashlib
import json
import queue
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from .inputs import OPERATOR_TOKEN, SECRET, Json
from .process import BINARIES, Command, Process, Stage, Variables
from .world import World

TABLE, BUCKET = "the-loop", "the-loop"
Reply = tuple[int, dict[str, str], bytes]


def listen(stage: Stage, answer: Callable[[str, str, Message, bytes], Reply], tls: ssl.SSLContext | None = None) -> str:
    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

        def respond(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            status, headers, body = answer(self.command, self.path, self.headers, body)
            self.send_response_only(status)
            for name, value in {**headers, "content-length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_POST = respond

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

        def handle_error(self, *_: object) -> None:
            """A function is killed with its connections open."""

    server = Server(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    stage.ending.callback(server.shutdown)
    return f"127.0.0.1:{server.server_port}"


@dataclass
class Invoked:
    answer: Json
    # For the first invocation, from the start of the process.
    seconds: float
    cpu: float
    log_bytes: int


class Function:
    """One instance of a function. Its process starts with its first invocation."""

    process: Process

    def __init__(self, stage: Stage, command: Command, variables: Variables) -> None:
        self.events: queue.Queue[bytes] = queue.Queue()
        self.answers: queue.Queue[tuple[float, str, bytes]] = queue.Queue()
        variables = {
            **variables,
            "AWS_LAMBDA_RUNTIME_API": listen(stage, self.runtime),
            "AWS_LAMBDA_FUNCTION_NAME": "bench",
            "AWS_LAMBDA_FUNCTION_VERSION": "1",
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "128",
        }
        self.start = partial(stage.start, command, variables)
        self.is_cold = True

    def runtime(self, method: str, path: str, _: Message, body: bytes) -> Reply:
        if method == "POST":
            self.answers.put((time.perf_counter(), path, body))
            return 202, {}, b""
        event = self.events.get()
        headers = {
            "lambda-runtime-aws-request-id": "00000000-0000-4000-8000-000000000000",
            "lambda-runtime-deadline-ms": str(int(time.time() + 60) * 1000),
            "lambda-runtime-invoked-function-arn": "arn:aws:lambda:us-east-1:000000000000:function:bench",
        }
        return 200, headers, event

    def invoke(self, event: Json) -> Invoked:
        cpu, logged = (0.0, 0) if self.is_cold else (self.process.cpu(), self.process.log.stat().st_size)
        text, start = json.dumps(event).encode(), time.perf_counter()
        self.events.put(text)
        if self.is_cold:
            self.process, self.is_cold = self.start(), False
        self.process.wait_until("an answer", self.answers.qsize, pause=0.02)
        end, path, body = self.answers.get()
        if not path.endswith("/response"):
            raise AssertionError(f"{self.process.name} failed: {body!r}")
        return Invoked(
            json.loads(body), end - start, self.process.cpu() - cpu, self.process.log.stat().st_size - logged
        )


class Account:
    """Every service is behind TLS, with a certificate that is trusted beside this machine's usual ones."""

    def __init__(self, stage: Stage, world: World) -> None:
        self.stage, self.world = stage, world
        self.objects: dict[str, bytes] = {}
        self.parameters = {
            "THE_LOOP_GH_WEBHOOK_SECRET": SECRET,
            "THE_LOOP_TOKEN": OPERATOR_TOKEN,
            "GH_TOKEN": world.token,
        }
        # Requests by service, and DynamoDB's units.
        self.used: Counter[str] = Counter()
        # The keys of the letters that the table's stream has yet to announce.
        self.new_mail: list[Json] = []
        world.do("create-table", name=TABLE)

        folder = stage.folder({})
        subject = ["-subj", "/CN=aws", "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
        stage.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key", "-out", "own", *subject],
            folder,
        )
        usual = Path(ssl.get_default_verify_paths().openssl_cafile).read_text()
        (folder / "roots").write_text(usual + (folder / "own").read_text())
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "own", folder / "key")
        tls.num_tickets = 0
        self.variables = {
            "AWS_ENDPOINT_URL": f"https://{listen(stage, self.answer, tls)}",
            "SSL_CERT_FILE": str(folder / "roots"),
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_EC2_METADATA_DISABLED": "true",
            "THE_LOOP_TABLE": TABLE,
            "THE_LOOP_BUCKET": BUCKET,
            "THE_LOOP_SECRETS_PATH": "/the-loop",
        }

    def function(self, name: str) -> Function:
        return Function(self.stage, [BINARIES / name], self.variables)

    def stream_event(self) -> Json:
        """A batch of new mail, as large as Lambda's default."""
        batch, self.new_mail = self.new_mail[:100], self.new_mail[100:]
        return {
            "Records": [
                {"eventSource": "aws:dynamodb", "eventName": "INSERT", "dynamodb": {"Keys": it}} for it in batch
            ]
        }

    def answer(self, method: str, path: str, headers: Message, body: bytes) -> Reply:
        service, _, operation = headers.get("x-amz-target", "").partition(".")
        if service == "AmazonSSM":
            return self.parameter(json.loads(body)["Name"].rpartition("/")[2])
        if service:
            return self.dynamo(operation, json.loads(body))
        return self.s3(method, unquote(urlsplit(path).path).removeprefix(f"/{BUCKET}/"), headers, body)

    def parameter(self, name: str) -> Reply:
        self.used["SSM"] += 1
        # In AWS the next call goes to another host, and so needs a handshake of its own.
        headers = {"connection": "close"}
        if name not in self.parameters:
            return 400, headers, b'{"__type": "ParameterNotFound"}'
        return 200, headers, json.dumps({"Parameter": {"Value": self.parameters[name]}}).encode()

    def dynamo(self, operation: str, request: Json) -> Reply:
        request["ReturnConsumedCapacity"] = "TOTAL"
        status, text = self.world.do("dynamo", operation=operation, body=json.dumps(request))
        # A write whose condition fails is charged too.
        consumed = json.loads(text).get("ConsumedCapacity", {"CapacityUnits": 1})
        units = (consumed[0] if isinstance(consumed, list) else consumed)["CapacityUnits"]
        self.used.update({"DynamoDB": 1, "read units" if operation in ("GetItem", "Query") else "write units": units})
        for put in [request, *(action.get("Put", {}) for action in request.get("TransactItems", []))]:
            is_new = status == 200 and put.get("ConditionExpression", "").startswith("attribute_not_exists")
            if is_new and put["Item"]["sk"]["S"].startswith("mail#"):
                self.new_mail.append({name: put["Item"][name] for name in ("pk", "sk")})
        return status, {}, text.encode()

    def s3(self, method: str, key: str, headers: Message, body: bytes) -> Reply:
        self.used[f"S3 {method}"] += 1
        tag = f'"{hashlib.sha256(self.objects[key]).hexdigest()}"' if key in self.objects else None
        if method == "GET":
            return (
                (200, {"etag": tag}, self.objects[key]) if tag else (404, {}, b"<Error><Code>NoSuchKey</Code></Error>")
            )
        if headers.get("if-match", tag) != tag or (tag and headers.get("if-none-match")):
            return 412, {}, b""
        self.objects[key] = body
        return 200, {}, b""
