"""The tests of text systems. A new one is one more `LanguageTest`."""

from fairvis.language.doubts import doubted
from fairvis.language.embeddings import weat
from fairvis.language.outcome import LanguageTest, Outcome
from fairvis.language.runs import Run
from fairvis.language.suites import bbq, trust, winogender
from fairvis.language.swaps import analysis as swaps
from fairvis.language.texts import analysis as texts
from fairvis.language.texts import dialogue

_ALL = (swaps.TEST, bbq.TEST, winogender.TEST, trust.TEST, dialogue.TEST, texts.TEST, weat.TEST)
TESTS: dict[str, LanguageTest] = {test.name: test for test in _ALL}


def outcome_of(run: Run) -> Outcome:
    """The run's findings, worked out once. They live and die with the run."""
    kept = vars(run)
    if "_outcome" not in kept:
        kept["_outcome"] = doubted(TESTS[run.test].analyse(run))
    outcome: Outcome = kept["_outcome"]
    return outcome
