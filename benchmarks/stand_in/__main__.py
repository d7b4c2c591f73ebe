"""Serve the stand-ins until interrupted, printing the variables that point morphcat at them."""

import argparse
import contextlib
import sys
import threading

from benchmarks.stand_in import FAULTS, FIELD_CONE, StandIn
from benchmarks.stand_in.legacy import LegacyStandIn

parser = argparse.ArgumentParser(prog="python -m benchmarks.stand_in", description=__doc__)
parser.add_argument("--port", type=int, default=0, help="default: any free port")
parser.add_argument("--crowd", type=int, default=0, metavar="N", help="add N made-up catalog rows that have no frames")
parser.add_argument("--efigi", type=int, default=0, metavar="N", help="put N of EFIGI's galaxies on the Legacy sky")
parser.add_argument("--table", default="targets.csv", help="where to list them")
parser.add_argument("--row-limit", type=int, default=500_000, help="drop a reply's later rows without a word")
parser.add_argument(
    "--fault",
    action="append",
    default=[],
    metavar="KIND[:MATCH[:TIMES]]",
    help="fail requests whose query or path holds MATCH. " + "; ".join(f"{k}: {v}" for k, v in FAULTS.items()),
)
options = parser.parse_args()

with (
    StandIn(options.port, options.crowd) as stand_in,
    LegacyStandIn() as legacy,
    contextlib.suppress(KeyboardInterrupt),
):
    if options.efigi:
        legacy.add_efigi(options.efigi).write(options.table)
    stand_in.row_limit = options.row_limit
    for fault in options.fault:
        kind, match, times = (*fault.split(":"), "", "")[:3]
        for each in (stand_in, legacy) if kind in legacy.faults else (stand_in,):
            each.fail(kind, match, float(times or "inf"))
    print("export", *(f"{name}={url}" for name, url in (stand_in.environment | legacy.environment).items()), flush=True)
    print("Try: morphcat ingest sdss --cone", *FIELD_CONE, file=sys.stderr)
    print('or:  morphcat ingest legacy "59.1067 -30.4848"', file=sys.stderr)
    threading.Event().wait()
