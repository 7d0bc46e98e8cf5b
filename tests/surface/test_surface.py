"""What a release has promised must keep working. Never take a word out of released.txt."""

import importlib

import pytest

import fairvis
from tests.surface import listing


def broken(today, is_about):
    """Heading → the promises that are no longer kept."""
    promised = {name: words for name, words in listing.released().items() if is_about(name)}
    assert promised
    lost = {
        name: [w for w in words if not is_kept(w, today[name])] if name in today else ["itself"]
        for name, words in promised.items()
    }
    return {name: words for name, words in lost.items() if words}


def is_kept(word, today):
    """To need fewer arguments than before breaks no program."""
    if not word.startswith("needed:"):
        return word in today
    before, now = (
        {*each.removeprefix("needed:").split(",")} - {""}
        for each in (word, next(each for each in today if each.startswith("needed:")))
    )
    return now <= before


def is_python(heading):
    return heading.startswith(("fairvis", "keywords"))


def test_released_names_keep_their_arguments_and_attributes():
    assert broken(listing.python_surface(), is_python) == {}


def test_released_commands_keep_their_flags():
    assert broken(listing.command_surface(), lambda name: name.startswith("$")) == {}


def test_released_pages_keep_their_addresses_and_variables_their_names():
    headings = (listing.ROUTES, listing.VARIABLES)
    assert broken(listing.setting_surface(), lambda name: name in headings) == {}


@pytest.mark.slow
def test_released_documents_keep_their_keys():
    assert broken(listing.document_surface(), lambda name: name.startswith(listing.DOCUMENT)) == {}


def test_a_changed_signature_is_noticed(monkeypatch):
    def load(path, mode) -> fairvis.Result: ...

    monkeypatch.setattr(fairvis.llm, "load", load)
    found = broken(listing.python_surface(), is_python)
    assert found["fairvis.llm.load()"] == ["needed:run", "0:run"]


@pytest.mark.parametrize("name", ["fairvis", "fairvis.llm"])
def test_only_the_public_names_are_offered(name):
    module = importlib.import_module(name)
    assert [each for each in dir(module) if not each.startswith("_")] == sorted(module.__all__)
    assert len(module.__all__) <= 25
