"""Today's public surface, as headings with a word for each promise.

At a release, run `python -m tests.surface.listing`. It adds what is new to released.txt, and takes
nothing away.
"""

import inspect
import re
import textwrap
import typing
from dataclasses import fields, is_dataclass
from pathlib import Path

import typer

import fairvis
from fairvis.cli.main import app
from fairvis.dashboard.navigation import PAGES
from fairvis.models.language.access import Access
from tests.making import RANDOM, random_people

RELEASED = Path(__file__).with_name("released.txt")
ROOT = Path(__file__).parents[2]
FORMATS = ROOT / "tests" / "formats"
DOCUMENT = "JSON of "
ROUTES, VARIABLES = "addresses of pages", "environment variables"


def released():
    promises = {}
    for block in RELEASED.read_text(encoding="utf-8").strip().split("\n\n"):
        heading, _, words = block.partition("\n")
        promises[heading] = words.split()
    return promises


def python_surface():
    promises = {"keywords of fairvis.llm's **access": [each.name for each in fields(Access)]}
    for prefix, module in {"fairvis": fairvis, "fairvis.llm": fairvis.llm}.items():
        promises[prefix] = list(module.__all__)
        for name in module.__all__:
            if callable(thing := getattr(module, name)):
                promises |= _callable(f"{prefix}.{name}", thing)
    return promises


def _callable(path, thing):
    if inspect.isclass(thing):
        # Results are returned, never made, so their constructors promise nothing.
        is_made = thing in (fairvis.InputError, fairvis.llm.Scale, fairvis.llm.Scorer)
        return _members(path, thing) | ({f"{path}()": _parameters(thing)} if is_made else {})
    returned = inspect.signature(thing).return_annotation
    own = {} if returned is fairvis.Result else _members(f"{path}(…)", returned, fairvis.Result)
    return {f"{path}()": _parameters(thing), **own}


def _members(path, kind, promised=object):
    """Its attributes and methods, but for those that it inherits from `promised`."""
    names = {*dir(kind), *(each.name for each in fields(kind))} if is_dataclass(kind) else dir(kind)
    is_heir = promised is not object and issubclass(kind, promised)
    inherited = {*dir(promised), *(each.name for each in fields(promised))} if is_heir else ()
    builtin = {*dir(str), *dir(Exception)} if issubclass(kind, str | Exception) else ()
    public = sorted(n for n in names if n[0] != "_" and n not in (*inherited, *builtin))
    methods = (name for name in public if inspect.isfunction(getattr(kind, name, None)))
    return {path: ([f"is-a-{promised.__name__}"] if is_heir else []) + public} | {
        f"{path}.{name}()": _parameters(getattr(kind, name)) for name in methods
    }


def _parameters(function):
    """`0:data` may be given first. What is `needed` is one word, so that a new need breaks it."""
    every = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    words, needed = [], []
    for place, each in enumerate(every):
        if each.kind is each.VAR_KEYWORD:
            table = typing.get_args(each.annotation)
            words += ["**", *(table[0].__annotations__ if table else ())]
            continue
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            words.append(f"{place}:{each.name}")
        if each.default is each.empty:
            needed.append(each.name)
        else:
            words.append(each.name + _default(each.default))
    return [f"needed:{','.join(sorted(needed))}", *words]


def _default(value):
    return "" if value is None or callable(value) else f"={value}".replace(" ", "")


def command_surface(command=None, path="$ fairvis"):
    command = command or typer.main.get_command(app)
    needed = sorted(each.opts[0] for each in command.params if each.required and _is_flag(each))
    arguments = [each for each in command.params if not _is_flag(each)]
    words = [
        f"needed:{','.join(needed)}",
        f"arguments:{sum(each.required for each in arguments)}",
        *(word for each in command.params if _is_flag(each) for word in _flags(each)),
    ]
    promises = {path: words}
    for name, each in getattr(command, "commands", {}).items():
        promises |= command_surface(each, f"{path} {name}")
    return promises


def _is_flag(parameter):
    return parameter.param_type_name == "option"


def _flags(option):
    """`:` takes a value, and `…` repeats."""
    shape = "" if option.is_flag else ":" + "…" * option.multiple
    default = "" if option.required or option.is_flag else _default(option.default)
    # A flag that is made from a declared option leaves its default to that, and says what it is.
    declared = re.findall(r"Default: ([\w.-]+?)\.(?: |$)", option.help or "")
    defaults = dict.fromkeys((default, *(f"={each}" for each in declared)))
    flags = (*option.opts, *option.secondary_opts)
    return [f"{flag}{shape}{each}" for flag in flags for each in defaults]


def setting_surface():
    """A page's address works only if it has a file and the frame lists it."""
    listed = [name for section in PAGES.values() for name in section]
    source = "".join(file.read_text(encoding="utf-8") for file in (ROOT / "fairvis").rglob("*.py"))
    return {
        ROUTES: [f"/{name}" for name in listed if (ROOT / "pages" / f"{name}.py").exists()],
        VARIABLES: sorted(set(re.findall(r'"(FAIRVIS_[A-Z_]+)"', source))),
    }


def document_surface():
    """The keys of each analysis's JSON, and of the details of each kind of finding in it."""
    promises = {}
    for name, result in _results():
        document = result.to_dict()
        promises[DOCUMENT + name] = [
            *document,
            *(f"{part}.{key}" for part in _FIXED for key in document.get(part) or ()),
        ]
        for finding in (*document["findings"], *document["criteria"]):
            words = promises.setdefault(f"{DOCUMENT}a finding of {finding['check']}", [])
            words += [key for key in finding["details"] or () if key not in words]
    return promises


# The parts whose keys do not come from the data.
_FIXED = ("rows", "search", "provenance", "gate", "monitor", "run")


def _results():
    people = random_people(0, 1500)
    people.loc[(people.sex == "Female") & (people.race == "Black"), "decision"] = 0
    kept = {"policy": FORMATS / "policy-1.toml", "history": "none"}
    for analysis in (fairvis.audit, fairvis.suggest, fairvis.search, fairvis.check):
        yield analysis.__name__, analysis(people, **RANDOM)
    yield "explain", fairvis.explain(people, slice={"sex": "Female"}, **RANDOM)
    yield "alternatives", fairvis.alternatives(people, trials=1, **RANDOM)
    yield "probe", fairvis.probe(people, model=lambda rows: rows.years > 9, **RANDOM)
    yield "gate", fairvis.gate(FORMATS / "loans.csv", model_version="credit@1", **kept)
    yield "monitor", fairvis.monitor(FORMATS / "dated-loans.csv", time="day", window=7, **kept)
    yield "a language test", fairvis.llm.load(FORMATS / "language-run-1.json")


def release():
    promises = released() if RELEASED.exists() else {}
    today = python_surface() | command_surface() | setting_surface() | document_surface()
    for heading, words in today.items():
        promises[heading] = list(dict.fromkeys([*promises.get(heading, ()), *words]))
    wrap = textwrap.TextWrapper(100, "    ", "    ", break_long_words=False, break_on_hyphens=False)
    blocks = ("\n".join([name, *wrap.wrap(" ".join(words))]) for name, words in promises.items())
    RELEASED.write_text("\n\n".join(blocks) + "\n", encoding="utf-8")


if __name__ == "__main__":
    release()
