"""Fits small models on FOLDER/people.csv, writes their own decisions, and serves them.

Run as `serve.py FOLDER MLFLOW_PORT KSERVE_PORT`, by a Python that has requirements.txt.
"""

import asyncio
import sys
from pathlib import Path

HOST = "127.0.0.1"
ARRAY = ["hours", "is_woman", "member", "years"]
BLIND = ["years", "hours"]


def fitted(folder):
    """Each model, with the rows that it was fitted on."""
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    people = pd.read_csv(folder / "people.csv", dtype={"office": str})
    hired = people.pop("hired")
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["office", "job", "member", "insured"]),
        (SimpleImputer(add_indicator=True), ["years", "hours", "bonus", "is_woman"]),
    )
    inputs = {
        "pipeline": people,
        "array": people[ARRAY].to_numpy(dtype=float),
        "blind": people[BLIND],
        "blind-array": people[BLIND].to_numpy(dtype=float),
    }
    models = {}
    for name, rows in inputs.items():
        steps = [columns] if name == "pipeline" else []
        models[name] = make_pipeline(*steps, LogisticRegression(max_iter=2000)).fit(rows, hired)
    decisions = {name: model.predict(inputs[name]) for name, model in models.items()}
    pd.DataFrame(decisions).to_csv(folder / "decisions.csv", index=False)
    return {name: (model, inputs[name]) for name, model in models.items()}


def mlflow_server(models, folder, port):
    """The scoring server's own application for each model, with a signature and without."""
    import fastapi
    import mlflow.pyfunc
    import mlflow.sklearn
    import uvicorn
    from mlflow.models import infer_signature
    from mlflow.pyfunc import scoring_server

    app = fastapi.FastAPI()
    for name, (model, rows) in models.items():
        for kind, signature in (("plain", False), ("signed", infer_signature(rows))):
            path = str(folder / kind / name)
            mlflow.sklearn.save_model(
                model,
                path,
                signature=signature,
                pip_requirements=[],
                serialization_format="cloudpickle",
            )
            app.mount(f"/{kind}/{name}", scoring_server.init(mlflow.pyfunc.load_model(path)))
    return uvicorn.Server(uvicorn.Config(app, host=HOST, port=port)).serve()


def kserve_server(models, port):
    """Only the REST server, which also holds the metrics. The gRPC one is never started."""
    import kserve
    from kserve.errors import InferenceError
    from kserve.protocol.rest.server import RESTServer
    from kserve.utils.utils import get_predict_input, get_predict_response

    class Served(kserve.Model):
        def predict(self, payload, headers=None):
            try:
                decisions = models[self.name][0].predict(get_predict_input(payload))
            except ValueError as error:
                raise InferenceError(str(error)) from error
            return get_predict_response(payload, decisions, self.name)

    owner = kserve.ModelServer(enable_grpc=False)
    for name in models:
        (served := Served(name)).ready = True
        owner.register_model(served)
    rest = RESTServer(
        "kserve.model_server:app", owner.dataplane, owner.model_repository_extension, port
    )
    # KServe has no setting for this, and would listen on every interface.
    rest.config.host = HOST
    return rest.start()


async def main(folder, mlflow_port, kserve_port):
    models = fitted(folder)
    await asyncio.gather(
        mlflow_server(models, folder, mlflow_port), kserve_server(models, kserve_port)
    )


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
