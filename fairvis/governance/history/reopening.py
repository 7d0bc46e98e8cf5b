"""What a saved run holds, as objects again."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from datetime import date, datetime
from types import SimpleNamespace
from typing import Any

from fairvis.core.errors import InputError
from fairvis.core.findings import Doubt, Estimate, Finding, Verdict, Withholds
from fairvis.core.formats import check_format
from fairvis.core.plain import RESULT_FORMAT, to_plain
from fairvis.core.roles import Roles
from fairvis.core.slices import Slice
from fairvis.data.direction import worked_out
from fairvis.data.phrases import BAD_OUTCOME
from fairvis.data.recipe import Recipe, apply_choices, as_choices
from fairvis.data.spelling import key
from fairvis.data.tasks.multiclass import tiers_of
from fairvis.governance.history.store import Entry, SavedRun
from fairvis.governance.policy_file import parse_policy
from fairvis.governance.signatures import Waiver
from fairvis.metrics.catalogue import SELECTION_RATE, metrics_of
from fairvis.study.policy import recipe_of
from fairvis.study.study import Provenance, Study

# These roles change neither who is in a group nor what counts as a decision.
_INCIDENTAL = {"feature", "ignore", "as_of", "date_order", "id", "count", "favourable", "checked"}
_INCIDENTAL |= {"use_case"}
_INFERRED, _BAD_EVENT = "inferred", "bad_event"
# The parts of a run's document that say how its findings are to be read.
MEANING = ("format", "choices", _INFERRED, _BAD_EVENT)
RUN_FORMAT = 1


def title_of(run: Entry) -> str:
    """Its number and name. A run that is kept with an audit has only a name."""
    if run.id is None:
        return run.name or f"the run of {run.time:%Y-%m-%d}"
    return f"run {run.id} ({run.name})" if run.name else f"run {run.id}"


def dump_run(run: SavedRun) -> bytes:
    """The whole run as JSON, for keeping outside the table of runs."""
    parts = {each.name: to_plain(getattr(run, each.name)) for each in fields(SavedRun)}
    stored = {"format": RUN_FORMAT, **parts, "time": run.time.isoformat()}
    return json.dumps(stored, separators=(",", ":")).encode()


def load_run(content: bytes) -> SavedRun:
    """The run that `dump_run` wrote. Raises InputError if it is damaged, or of a later format."""
    try:
        stored = json.loads(content)
        check_format(stored["format"], RUN_FORMAT, "This audit's result")
        parts = {each.name: stored[each.name] for each in fields(SavedRun)}
        sources = {each.name: stored["provenance"][each.name] for each in fields(Provenance)}
        parts["provenance"] = Provenance(**sources)
        parts["time"] = datetime.fromisoformat(stored["time"])
        parts["document"] = dict(stored["document"])
        return SavedRun(**parts)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError):
        raise InputError(
            "This audit's saved result is damaged. Open the audit with its file to work it out "
            "again."
        ) from None


def waivers_in(run: SavedRun) -> list[Waiver]:
    """The justifications that released something in a gate's run, the first to expire first."""
    rulings = (run.document.get("gate") or {}).get("rulings", ())
    used = {w["signature"]: w for ruling in rulings if (w := ruling.get("justification"))}
    return sorted(map(_waiver, used.values()), key=lambda waiver: waiver.expires)


def findings_of(run: SavedRun) -> list[Finding[Any]]:
    """Each finding's details have their stored names as attributes, with plain values."""
    check_format(run.document.get("format"), RESULT_FORMAT, f"Run {run.id}", option="history")
    return [_finding(each) for each in run.document.get("findings", ())]


def recipe_in(run: SavedRun) -> Recipe | None:
    """The run's roles: those of its policy, or else the choices that were saved with it.

    Nothing is inferred anew: a run that records no direction took yes as favourable.
    """
    if run.policy_text:
        recipe = recipe_of(parse_policy(run.policy_text, has_model=True))
    elif (choices := run.document.get("choices")) is not None:
        recipe = apply_choices(Recipe(), choices)
    else:
        return None
    return apply_choices(recipe, run.document.get(_INFERRED, {}))


def inferred_in(study: Study) -> dict[str, Any]:
    """What a run's document must hold beside its policy or choices, to say what it measured."""
    choices = worked_out(study.recipe.roles, study.population.roles)
    rate = metrics_of(study.population).get(SELECTION_RATE)
    parts = {_INFERRED: to_plain(choices), _BAD_EVENT: rate and rate.bad_event}
    return {name: part for name, part in parts.items() if part}


def bad_event_in(run: SavedRun) -> str:
    """What its audit told in place of the selection rate, such as "were flagged". Or "".

    An older run has no such words, but its roles say whether yes was a harm.
    """
    if event := run.document.get(_BAD_EVENT):
        return str(event)
    with suppress(InputError):
        if (recipe := recipe_in(run)) and recipe.roles.adverse and recipe.roles.task is None:
            return BAD_OUTCOME
    return ""


def recipe_as_read(study: Study) -> Recipe:
    """The study's recipe, as `recipe_in` would give it for a run of the study."""
    return apply_choices(study.recipe, worked_out(study.recipe.roles, study.population.roles))


def meaning_of(recipe: Recipe) -> dict[str, Any]:
    """The choices that decide what the findings are about."""
    wanted = {each.name for each in fields(Roles)} - _INCIDENTAL | {"rename"}
    # The order of tiers says which are better. Any other order only shapes a search.
    wanted -= set() if tiers_of(recipe.roles) and recipe.roles.task else {"ordered"}
    return {name: to_plain(v) for name, v in as_choices(recipe).items() if name in wanted}


def roles_that_differ(one: Recipe, other: Recipe) -> list[str]:
    first, second = meaning_of(one), meaning_of(other)
    return [n for n in first | second if _spelled(first.get(n)) != _spelled(second.get(n))]


def _spelled(value: object) -> object:
    if isinstance(value, Mapping):
        return {key(name): _spelled(each) for name, each in value.items()}
    return sorted(map(key, value)) if isinstance(value, list) else key(value)


def _finding(plain: Mapping[str, Any]) -> Finding[Any]:
    parts = {each.name: plain.get(each.name) for each in fields(Finding)}
    reference, verdict = plain.get("reference"), plain.get("verdict")
    made: dict[str, Any] = {
        "slice": Slice(plain["slice"]),
        "reference": Slice(reference) if isinstance(reference, Mapping) else reference,
        "verdict": verdict and Verdict(verdict),
        "details": SimpleNamespace(**plain.get("details") or {}),
        "doubts": tuple(map(_doubt, plain.get("doubts", ()))),
        **{name: Estimate(**plain[name]) for name in ("ratio", "gap") if plain.get(name)},
    }
    return Finding(**parts | made)  # type: ignore[arg-type]


def _waiver(plain: Mapping[str, Any]) -> Waiver:
    parts = {each.name: plain[each.name] for each in fields(Waiver)}
    parts |= {name: date.fromisoformat(plain[name]) for name in ("signed", "expires")}
    parts["verdict"] = Verdict(plain["verdict"])
    return Waiver(**parts)


def _doubt(plain: Mapping[str, Any]) -> Doubt:
    return Doubt(
        code=plain["code"],
        reason=plain["reason"],
        withholds=Withholds(plain["withholds"]),
        slice=Slice(plain["slice"]),
        attributes=tuple(plain["attributes"]),
        metrics=tuple(plain["metrics"]),
    )
