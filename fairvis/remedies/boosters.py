"""A booster made fit to be copied and trained many times, quietly and with no evaluation set."""

from copy import deepcopy
from typing import Any

from fairvis.models.declared import library_of

_LIGHTGBM_STOPPING = ("early_stopping", "early_stopping_round", "early_stopping_rounds")
_CATBOOST_DROPPED = (
    *("verbose", "verbose_eval", "silent", "use_best_model", "class_names"),
    *("early_stopping_rounds", "od_type", "od_wait", "od_pval"),
)
_CATBOOST_ROUNDS = ("iterations", "n_estimators", "num_boost_round", "num_trees")


def trainable(estimator: Any) -> Any:
    """A copy in which each booster, alone or in a pipeline, keeps the rounds that it stopped at."""
    if library := library_of(estimator):
        return {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}[library](
            estimator
        )
    inner = {name: each for name, each in estimator.get_params().items() if library_of(each)}
    if not inner:
        return estimator
    return deepcopy(estimator).set_params(**{name: trainable(each) for name, each in inner.items()})


def _lightgbm(model: Any) -> Any:
    settings = {n: v for n, v in model.get_params().items() if n not in _LIGHTGBM_STOPPING}
    if model.__sklearn_is_fitted__() and model.best_iteration_:
        settings["n_estimators"] = model.best_iteration_
    return type(model)(**settings | {"verbose": -1, "verbosity": -1})


def _xgboost(model: Any) -> Any:
    settings = model.get_params() | {"early_stopping_rounds": None, "callbacks": None}
    if model.__sklearn_is_fitted__():
        # A DMatrix or a file can give it categories without this setting.
        settings["enable_categorical"] |= "c" in (model.get_booster().feature_types or ())
        if (best := model.get_booster().attr("best_iteration")) is not None:
            settings["n_estimators"] = int(best) + 1
    return type(model)(**settings)


def _catboost(model: Any) -> Any:
    class CatBoostClassifier(type(model)):  # type: ignore[misc]
        def __sklearn_clone__(self) -> Any:
            """scikit-learn's own way fails on any setting that is a list."""
            return type(self)(**self.get_params())

    settings = {n: v for n, v in model.get_params().items() if n not in _CATBOOST_DROPPED}
    if model.is_fitted():
        # These are often given to `fit`, and are then no settings.
        settings["cat_features"] = model.get_cat_feature_indices() or None
        settings["text_features"] = model.get_text_feature_indices() or None
        settings = {n: v for n, v in settings.items() if n not in _CATBOOST_ROUNDS}
        settings["n_estimators"] = model.tree_count_
    quiet = {"logging_level": "Silent", "allow_writing_files": False}
    return CatBoostClassifier(**settings | quiet)
