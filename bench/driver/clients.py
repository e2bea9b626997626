"""Sixteen clients on one thread. On sixteen threads, their waits for Python's lock would count as the server's."""

import json
import selectors
import socket
import time
from collections.abc import Sequence
from dataclasses import dataclass

CLIENTS = 16
# GitHub gives a delivery up after this many seconds.
DEADLINE = 10


@dataclass
class Answer:
    seconds: float
    # The `status` of a 202, or else `refused`.
    status: str


class Exchange:
    def __init__(self, address: tuple[str, int], request: bytes) -> None:
        self.start, self.unsent, self.received = time.perf_counter(), request, b""
        self.connection = socket.socket()
        self.connection.setblocking(False)
        self.connection.connect_ex(address)

    def advance(self) -> bool:
        """True once it is over."""
        try:
            if self.unsent:
                self.unsent = self.unsent[self.connection.send(self.unsent) :]
                return False
            more = self.connection.recv(4096)
        except OSError:
            self.received = more = b""
        self.received += more
        return not more

    def end(self) -> Answer:
        seconds = time.perf_counter() - self.start
        self.connection.close()
        is_taken = seconds < DEADLINE and self.received[9:12] == b"202"
        return Answer(seconds, json.loads(self.received.partition(b"\r\n\r\n")[2])["status"] if is_taken else "refused")


def send_all(address: tuple[str, int], requests: Sequence[bytes]) -> tuple[float, list[Answer]]:
    """Gives the time that it began at, and the answers in the order of the requests."""
    start, waiting = time.perf_counter(), list(enumerate(requests))[::-1]
    under_way, answers = dict[int, Exchange](), dict[int, Answer]()
    with selectors.DefaultSelector() as selector:
        while waiting or under_way:
            while waiting and len(under_way) < CLIENTS:
                n, request = waiting.pop()
                under_way[n] = Exchange(address, request)
                selector.register(under_way[n].connection, selectors.EVENT_WRITE, n)
            ready, now = {key.data for key, _ in selector.select(1)}, time.perf_counter()
            for n, exchange in list(under_way.items()):
                if n in ready and exchange.advance() or now > exchange.start + DEADLINE:
                    selector.unregister(exchange.connection)
                    answers[n] = under_way.pop(n).end()
                elif n in ready and not exchange.unsent:
                    selector.modify(exchange.connection, selectors.EVENT_READ, n)
    return start, [answers[n] for n in range(len(requests))]
