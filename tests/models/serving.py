"""A model served on this computer, in each format, that misbehaves when it is told to."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pandas as pd


def staff(size=60):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "sex": rng.choice(["Female", "Male"], size),
            "years": rng.integers(0, 20, size),
            "hours": rng.uniform(10, 60, size).round(3),
        }
    )


def hires(rows):
    """Men need five years, and women ten."""
    return (rows["years"] >= np.where(rows["sex"] == "Male", 5, 10)).astype(int)


def _answer(path, body, decide):
    """Each request is read as its own server reads it."""
    if path.endswith("/invocations"):
        rows = pd.DataFrame(**body["dataframe_split"])
        return rows, {"predictions": decide(rows).tolist()}
    if path.endswith(":predict"):
        rows = pd.concat(map(pd.DataFrame, body["instances"]))
        return rows, {"predictions": decide(rows).tolist()}
    if path.endswith("/infer"):
        assert body["parameters"] == {"content_type": "pd"}
        types = {"BYTES": object, "INT64": "int64", "FP64": "float64", "BOOL": bool}
        rows = pd.DataFrame(
            {
                each["name"]: np.array(each["data"], types[each["datatype"]]).reshape(each["shape"])
                for each in body["inputs"]
            }
        )
        output = {"name": "output-0", "shape": [len(rows), 1], "datatype": "INT64"}
        return rows, {"model_name": "m", "outputs": [output | {"data": decide(rows).tolist()}]}
    rows = pd.DataFrame(body)
    return rows, decide(rows).tolist()


@contextmanager
def served(decide=hires):
    """`script` has an entry for each request: None to answer, "hang", a status, a reply or both."""
    seen = SimpleNamespace(script=[], answered=[], times=[], tokens=[], retry_after="0")
    seen.decide = decide
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.times.append(time.monotonic())
            seen.tokens.append(self.headers["Authorization"])
            step = seen.script.pop(0) if seen.script else None
            if step == "hang":
                done.wait()
                return
            status = step if isinstance(step, int) else 200
            if isinstance(step, tuple):
                status, step = step
            elif step is None:
                try:
                    rows, step = _answer(self.path.partition("?")[0], body, seen.decide)
                    seen.answered.append(len(rows))
                except (KeyError, ValueError) as error:
                    status, step = 400, {"error": str(error)}
            content = step if isinstance(step, bytes) else json.dumps(step).encode()
            self.send_response(status)
            self.send_header("Retry-After", seen.retry_after)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        seen.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield seen
        finally:
            done.set()
            server.shutdown()
