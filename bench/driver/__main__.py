"""Runs the rows that are named, or all of them."""

import argparse
import os
import socket
import sys
from contextlib import ExitStack

from . import on_lambda, rivals, runners, scale
from .process import Stage

ROWS = {
    "cold-start": rivals.cold_start,
    "receive": rivals.receive,
    "acknowledge": rivals.acknowledge,
    "live": rivals.live,
    "graph-loops": rivals.graph_loops,
    "parse": rivals.parse,
    "cost": on_lambda.cost,
    "memory": on_lambda.memory,
    "offline": scale.offline,
    "online": scale.online,
    "runners": runners.runners,
}

rows = "\n".join(f"  {name:12} {row.__doc__}" for name, row in ROWS.items())
parser = argparse.ArgumentParser("bench/run", epilog=f"rows:\n{rows}", formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("rows", nargs="*", metavar="ROW", help="what to measure; everything unless given")
chosen = parser.parse_args().rows or ROWS
if unknown := [name for name in chosen if name not in ROWS]:
    parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")
if [name for _, name in socket.if_nameindex()] != ["lo"]:
    sys.exit("this must run with no network but loopback; start it with bench/run")

for name in chosen:
    print(f"\n{name}: {ROWS[name].__doc__} Load average {os.getloadavg()[0]:.1f}.", flush=True)
    with ExitStack() as ending:
        ROWS[name](Stage(ending))
