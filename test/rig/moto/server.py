"""Serves moto, corrected to behave as AWS does, on a free loopback port that it prints."""

import gc
import importlib
import json
import logging
import os
import traceback
from collections.abc import Callable, Iterable
from typing import Any

from hooks import CONTROLS, run_due_timers
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

CORRECTIONS = [
    "ec2",
    "network",
    "nat",
    "endpoints",
    "images",
    "instances",
    "autoscaling",
    "iam",
    "s3",
    "quotas",
    "inventory",
]
for name in CORRECTIONS:
    importlib.import_module(name)
# moto's tables are large and never freed, and scanning them would slow every collection.
gc.freeze()

moto = DomainDispatcherApplication(create_backend_app)


def application(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterable[bytes]:
    path = environ["PATH_INFO"]
    try:
        run_due_timers()
        if not path.startswith("/_rig/"):
            return moto(environ, start_response)
        result = CONTROLS[path.removeprefix("/_rig/")](**json.loads(Request(environ).data))
        response = Response(json.dumps(result))
    except Exception:
        traceback.print_exc()
        # A 5xx would be retried for minutes, and hide that the rig is at fault.
        response = Response(traceback.format_exc(), 400, {"x-rig-crash": "true"})
    return response(environ, start_response)


logging.getLogger("werkzeug").setLevel(logging.ERROR)
# One request at a time: moto's models are not safe across threads.
server = make_server("127.0.0.1", 0, application)
server.socket.listen(1024)
print(server.port, flush=True)
os.dup2(2, 1)
server.serve_forever()
