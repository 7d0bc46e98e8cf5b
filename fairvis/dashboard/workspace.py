"""One audit in the dashboard. Every tab that is open on it shares it."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast
from weakref import WeakKeyDictionary

from fairvis.analyses.groups.pooling import comparing_within
from fairvis.core.errors import InputError
from fairvis.core.settings import Settings
from fairvis.dashboard import kept_results, own_tables, tabs
from fairvis.dashboard.state import (
    OUTDATED,
    AnalysisRun,
    AuditedData,
    Draft,
    Focus,
    MeetingWork,
    ModelWork,
    PolicyWork,
    Received,
    in_doubt,
)
from fairvis.dashboard.stored_audit import StoredAudit
from fairvis.dashboard.systems import new_values
from fairvis.dashboard.systems.earlier import earlier_period
from fairvis.data.engines.choosing import Opened
from fairvis.data.loading import Loader
from fairvis.data.population import Population
from fairvis.data.reading.source import Upload
from fairvis.data.recipe import Recipe
from fairvis.data.table import DataTable
from fairvis.documents.kinds import AUDIT, ReportKind, particulars_for
from fairvis.documents.particulars import OwnWords, Particulars, Words
from fairvis.governance import signatures
from fairvis.governance.gate import GateRun
from fairvis.governance.history.audits import AuditEntry
from fairvis.governance.kinds import needs_decision
from fairvis.governance.monitoring.windows import Schedule
from fairvis.models.check import with_check_or_doubt
from fairvis.models.model import Model
from fairvis.models.opening import Connection, sample_connection
from fairvis.models.scoring import Scored, without_decision
from fairvis.server import allowlist
from fairvis.server.allowlist import DataLocation
from fairvis.study.opening import study_of
from fairvis.study.study import Release, Study

if TYPE_CHECKING:
    from fairvis.dashboard.saving.autosave import Autosave

MOST_UNDONE = 50
T = TypeVar("T")


@dataclass(eq=False)
class Workspace:
    """The current draft, those before it, and what follows from it, each worked out once.

    With an `autosave`, setting a field stores it. A copy is for trying things, and stores nothing.
    """

    draft: Draft = field(default_factory=Draft)
    history: tuple[Draft, ...] = ()
    particulars: Particulars = field(default_factory=Particulars)
    own_words: OwnWords = field(default_factory=dict)
    policy_work: PolicyWork = field(default_factory=PolicyWork)
    with_the_model: ModelWork = field(default_factory=ModelWork)
    meeting: MeetingWork = field(default_factory=MeetingWork)
    # By the name of the analysis: the options chosen for the open file, and its runs by slot.
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    runs: Mapping[str, Mapping[str, AnalysisRun]] = field(default_factory=dict)
    # By the name of the analysis: results that rest on no file, which every study includes.
    attached: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    # By the name of a page: the result on show there that needs no open file, and what the page
    # keeps for itself. That may hold a key, and is never saved.
    standalone: Mapping[str, Any] = field(default_factory=dict)
    page_states: Mapping[str, Any] = field(default_factory=dict, repr=False)
    data: AuditedData = field(default_factory=AuditedData)
    # While the audit lacks its rows: those of its files that have come so far, by their number.
    found: Mapping[int, Upload | Path | DataLocation] = field(default_factory=dict, repr=False)
    saved_audit: Received | None = None
    # Decisions that came with the audit, and whose model had changed by the time they were saved.
    outdated: Scored | None = field(default=None, repr=False)
    report_kind: str | None = None
    schedule: Schedule = field(default_factory=Schedule)
    more_trends: tuple[str, ...] = ()
    baseline_run: int = 0
    opened_run: int = 0
    compared_run: int = 0
    stored: StoredAudit = field(default_factory=StoredAudit, repr=False)
    autosave: "Autosave | None" = field(default=None, repr=False)
    _focuses: WeakKeyDictionary[tabs.Tab, Focus] = field(default_factory=WeakKeyDictionary)
    _last_focus: Focus = field(default_factory=Focus)
    _loaded: tuple[object, Loader] | None = field(default=None, repr=False)
    _worked_out: Mapping[str, tuple[object, Any]] = field(default_factory=dict)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if self.autosave is not None and not name.startswith("_"):
            self.autosave.save()

    def __copy__(self) -> "Workspace":
        stored = StoredAudit(entry=self.audit)
        stored.parts = self.parts
        return replace(
            self,
            autosave=None,
            stored=stored,
            meeting=replace(self.meeting, on_change=None),
            _focuses=WeakKeyDictionary(),
            _last_focus=copy.copy(self.focus),
        )

    @property
    def audit(self) -> AuditEntry | None:
        """Its id, name, system and period. None until there is something to keep."""
        return self.stored.entry

    @property
    def parts(self) -> Mapping[str, bytes]:
        return self.stored.parts

    def store_part(self, name: str, content: bytes | None) -> None:
        """Keep a part, from any thread. None removes it. `rows/...` needs her tick for the disk."""
        self.stored.put({name: content})

    @property
    def focus(self) -> Focus:
        """This tab's own. A new tab starts from a copy of the one that was last looked at."""
        if (tab := tabs.current()) is None:
            return self._last_focus
        self._last_focus = focus = self._focuses.setdefault(tab, copy.copy(self._last_focus))
        return focus

    @focus.setter
    def focus(self, focus: Focus) -> None:
        self._last_focus = focus
        if (tab := tabs.current()) is not None:
            self._focuses[tab] = focus

    @property
    def has_data(self) -> bool:
        """Whether it is the audit of some data, even if the rows are not at hand."""
        return self.draft.source is not None or bool(self.data.files)

    @property
    def lacks_rows(self) -> bool:
        """Whether its data is awaited. The draft then has its answers and policy, and no source."""
        return self.draft.source is None and bool(self.data.files)

    @property
    def recipe(self) -> Recipe:
        return self.draft.recipe

    @property
    def settings(self) -> Settings:
        return comparing_within(self.recipe.settings, self.particulars.by)

    def revise(self, draft: Draft) -> None:
        """Move on to a new draft of the same data. Other data is for `sessions.start_audit`."""
        if draft.source != self.draft.source and self.has_data:
            raise InputError("This audit is of other data. Open the new data on the Data page.")
        if (draft := self._settled(draft)) != self.draft:
            is_first = draft.source != self.draft.source
            self.history = () if is_first else (*self.history, self.draft)[-MOST_UNDONE:]
            self.draft = draft

    def change(self, part: str, **values: Any) -> None:
        """Revise some fields of the recipe's reading, cleaning, roles, wording or settings."""
        self.put(**{part: replace(getattr(self.recipe, part), **values)})

    def put(self, **parts: Any) -> None:
        """Revise whole parts of the recipe. Settings alone are no step for Undo to take back."""
        if parts.keys() == {"settings"}:
            self._set(parts["settings"])
        else:
            self.revise(replace(self.draft, recipe=replace(self.recipe, **parts)))

    def amend(self, **parts: Any) -> None:
        """Like `put`, as part of the latest step instead of a new one."""
        self.draft = self._settled(replace(self.draft, recipe=replace(self.recipe, **parts)))

    def undo(self) -> None:
        if self.history:
            self.draft, self.history = self.history[-1], self.history[:-1]

    def particulars_of(self, kind: ReportKind) -> Particulars:
        return particulars_for(kind, self.particulars, self.own_words)

    def write(self, report: str, **typed: Any) -> None:
        """Change the notes or particulars of the report with this name."""
        if report == AUDIT.name:
            self.particulars = replace(self.particulars, **typed)
        else:
            words = replace(self.own_words.get(report, Words()), **typed)
            self.own_words = {**self.own_words, report: words}

    def loader(self) -> Loader:
        """What reads the open data. A new draft repeats only the steps that it touches."""
        draft, known = self.draft, self._loaded
        if not isinstance(draft.source, DataLocation):
            allowlist.check_source(draft.source)
        earlier = known[1] if known and known[0] == draft.source else _loader_of(draft.source)
        open_table = self.once("own tables", own_tables.opener, own_tables.among(self.parts))
        loader = earlier.revised(
            recipe=draft.recipe, second=draft.second, added=draft.scored, open_table=open_table
        )
        self._loaded = draft.source, loader
        return loader

    def learn_from(self, trial: "Workspace", *worked_out: str) -> None:
        """Take over what a trial of the same data has read, and these of its results."""
        self._loaded = self._loaded or trial._loaded
        known = {name: it for name, it in trial._worked_out.items() if name in worked_out}
        self._worked_out = {**self._worked_out, **known}

    def opened(self) -> Opened | None:
        """The engine behind a place. Of a large one, `file` and `table` are only a sample."""
        return self.loader().opened() if isinstance(self.draft.source, DataLocation) else None

    def file(self) -> DataTable:
        return self.loader().file()

    def table(self) -> DataTable:
        return self.loader().table()

    def population(self) -> Population:
        population = self.once("population", self._refocused, self.loader().population())
        if new_values.unexplained(self):
            return self.once("unexplained", new_values.doubted, population)
        return population

    def audited(self) -> Population:
        """The people, with any doubt that the connected model casts on their decisions."""
        population = self.population()
        if self.model_work().connection is None and not self.has_outdated_scores:
            return population
        studied = self.study().population
        return population if studied.doubts == population.doubts else studied

    def bare_population(self) -> Population:
        """The people, even if no decision has been named."""
        if (roles := self.recipe.roles.bare()) is self.recipe.roles:
            return self.population()
        loader, recipe = self.loader(), replace(self.recipe, roles=roles)
        inputs = loader.table(), roles, recipe.wording
        return self.once("bare", lambda *_: _worded(loader.people(recipe)), *inputs)

    def gated_study(self) -> Study:
        """The study, without need of a decision if the policy's rules have none."""
        study = self.study()
        return study if needs_decision(study.policy) else self.once("gated", Study.bare, study)

    def model_work(self) -> ModelWork:
        """A model belongs to the file that it was connected for."""
        is_ours = self.with_the_model.source == self.draft.source
        return self.with_the_model if is_ours else ModelWork(self.draft.source)

    def with_model(self, **values: Any) -> None:
        self.with_the_model = replace(self.model_work(), **values)

    def connection(self) -> Connection | None:
        own = self.model_work().connection
        return own or self.once("sample's model", sample_connection, self.draft.sample)

    @property
    def is_scored(self) -> bool:
        """Whether the decisions being audited are those that a connected model was asked for."""
        scored = self.draft.scored
        return scored is not None and scored.decisions.name == self.recipe.roles.decision

    def scoring_basis(self) -> object:
        """What the model's decisions depend on, of all that can be set beside it."""
        own, model = self.connection(), self.model(for_scoring=True)
        if own is None or model is None:
            return None
        return model.identity, own.positive, own.threshold, own.types, self.recipe.roles.feature

    @property
    def has_outdated_scores(self) -> bool:
        if (scored := self.draft.scored) is None or not self.is_scored:
            return False
        if scored is self.outdated:
            return True
        then, now = self.model_work().scored_with.get(scored), self.scoring_basis()
        return None not in (then, now) and then != now

    def model(self, *, for_scoring: bool = False) -> Model | None:
        """The connected model, or the sample's own. Its answers are read by the present roles."""
        if (connection := self.connection()) is None:
            return None
        return self.model_of(connection, for_scoring=for_scoring)

    def model_of(
        self, connection: Connection, slot: str = "", *, for_scoring: bool = False
    ) -> Model:
        """A connection's model, read by the present roles. Each `slot` is remembered apart."""
        data = None if self.draft.source is None else self.loader().data
        if for_scoring or self.is_scored:
            roles = without_decision(self.recipe.roles)
            return self.once(f"{slot}scorer", Connection.model, connection, roles, None, data)
        try:
            population = self.population()
        except InputError:
            population = None
        return self.once(
            f"{slot}model", Connection.model, connection, self.recipe.roles, population, data
        )

    def under_test(self) -> tuple[object, ...]:
        """All that a test of the model rests on, beside its own options."""
        try:
            return self.bare_population(), self.model(), self.settings
        except InputError:
            return ()

    def choose(self, name: str, **options: Any) -> None:
        self.options = {**self.options, name: {**self.options.get(name, {}), **options}}

    def keep(self, name: str, slot: str, run: AnalysisRun | None) -> None:
        """Put a run of the analysis `name` in place of the one in its `slot`, which is stopped."""
        runs = dict(self.runs.get(name, {}))
        if (earlier := runs.pop(slot, None)) is not None:
            earlier.job.cancel()
        self.runs = {**self.runs, name: runs if run is None else {**runs, slot: run}}

    def results(self) -> dict[str, tuple[Any, ...]]:
        """What each analysis has found of the present people, model and settings."""
        if not self.runs:
            return {}
        now = self.under_test()
        return {
            name: tuple(run.job.result for run in runs.values() if run.holds_for(now))
            for name, runs in self.runs.items()
        }

    def study(self) -> Study:
        """The people with their origin and policy, for a gate, a report or a saved run.

        Roles that give no yes or no, such as a score with no cut-off, are refused only when the
        study's people are asked for: a report may read the data by roles of its own.
        """
        try:
            population = self.population()
        except InputError:
            population = None
        # A check that is tried again may end otherwise.
        trial = self.model_work().jobs.get("trial")
        study = self.once("study", self._study, self.draft, population, self.model(), trial)
        study = self.once("within", _within, study, self.particulars.by)
        if self.attached:
            study = self.once("attached", _with_work, study, self.attached, {})
        return study

    def once(self, what: str, compute: Callable[..., T], *inputs: object) -> T:
        """The result of `compute`, kept until its inputs change."""
        known = self._worked_out.get(what)
        if known is None or known[0] != inputs:
            known = inputs, compute(*inputs)
            # Replaced, not updated: a copy of the workspace shares the old mapping.
            self._worked_out = {**self._worked_out, what: known}
        return cast(T, known[1])

    def _settled(self, draft: Draft) -> Draft:
        """A new draft, without the wording and the policy that no longer fit its answers."""
        return replace(draft, recipe=draft.recipe.following(self.recipe)).within_its_policy()

    def _set(self, settings: Settings) -> None:
        """Change the settings of this file, in its earlier drafts too."""
        old = vars(self.recipe.settings)
        changed = {name: value for name, value in vars(settings).items() if value != old[name]}

        def with_them(draft: Draft) -> Draft:
            if draft.source is not self.draft.source or draft.policy is not None:
                return draft
            own = replace(draft.recipe.settings, **changed)
            return replace(draft, recipe=replace(draft.recipe, settings=own))

        self.history = tuple(map(with_them, self.history))
        self.amend(settings=settings)

    def _study(
        self, draft: Draft, population: Population | None, model: Model | None, _: object
    ) -> Study:
        loader = self.loader()
        # A file that cannot be read, or joined, is refused at once.
        loader.combined()
        is_said_to_decide = self.model_work().connection is not None and not self.is_scored
        is_outdated, has_new_values = self.has_outdated_scores, bool(new_values.unexplained(self))

        def load(recipe: Recipe) -> Population:
            if recipe != draft.recipe or population is None:
                people = _worded(loader.people(recipe))
                return new_values.doubted(people) if has_new_values else people
            noted = population.noting([OUTDATED]) if is_outdated else population
            if model is not None and is_said_to_decide and population.roles.task is None:
                noted = with_check_or_doubt(model, population)
            if noted.doubts == population.doubts:
                return noted
            return self.once("in doubt", in_doubt, population, noted.row_changes)

        def load_table() -> DataTable:
            table, doubts = loader.in_memory().table(), [OUTDATED] if is_outdated else []
            if has_new_values and population is not None:
                own = _worded(loader.population()).row_changes
                doubts += (each for each in population.row_changes if each not in own)
            return replace(table, changes=(*table.changes, *doubts))

        study = study_of(loader, draft.policy)
        return replace(study, load=load, connected=model, load_table=load_table)

    def _refocused(self, population: Population) -> Population:
        self._focuses, self._last_focus = WeakKeyDictionary(), Focus()
        return _worded(population)


def _worded(population: Population) -> Population:
    """The people, with any doubts in the dashboard's words."""
    return in_doubt(population, population.row_changes) if population.doubts else population


def _loader_of(source: Upload | Path | DataLocation | None) -> Loader:
    assert source is not None
    if isinstance(source, DataLocation):
        return Loader(allowlist.address_of(source), table_name=source.table)
    return Loader(source)


def _within(study: Study, column: str | None) -> Study:
    return study.with_settings(comparing_within(study.recipe.settings, column))


def _with_work(
    study: Study, results: Mapping[str, tuple[Any, ...]], options: Mapping[str, Mapping[str, Any]]
) -> Study:
    for name, found in results.items():
        study = study.with_results(name, *found)
    for name, chosen in options.items():
        study = study.with_options(name, chosen)
    return study


def whole_study(workspace: Workspace) -> Study:
    """The study with the results and options of every page, for a report or a saved audit."""
    study = workspace.study()
    study = workspace.once("whole", _with_work, study, workspace.results(), workspace.options)
    study = workspace.once("kept", Study.with_kept, study, kept_results.lasting(workspace))
    study = workspace.once("with earlier", Study.with_earlier, study, earlier_period(workspace))
    return released(workspace, study, "reports")


def credited(workspace: Workspace, kind: ReportKind, particulars: Particulars) -> Particulars:
    """With what she need not type: the audit's system, and a sample as its own source."""
    particulars = with_system(workspace, kind, particulars)
    if (sample := workspace.draft.sample) is None or particulars.data_source:
        return particulars
    return replace(particulars, data_source=f"{sample.title}. {sample.credit}")


def with_system(workspace: Workspace, kind: ReportKind, particulars: Particulars) -> Particulars:
    """Unless she typed one, the system is the version that the gate ran on, or the audit's."""
    if particulars.system or not kind.names_system or workspace.audit is None:
        return particulars
    run = current_run(workspace)
    return replace(particulars, system=run.model_version if run else workspace.audit.system)


def current_run(workspace: Workspace) -> GateRun | None:
    """The last run, unless the data, the policy or the version has changed since."""
    run, work = workspace.policy_work.run, workspace.policy_work
    if run is None or workspace.draft.policy is None or run.model_version != work.model_version:
        return None
    if run.release.justifications != work.justifications:
        return None
    try:
        return run if run.study is workspace.gated_study() else None
    except InputError:
        return None


def released(workspace: Workspace, study: Study, use: str) -> Study:
    """The study with the current run's version and justifications, so that other pages agree."""
    if (run := current_run(workspace)) is None:
        return study
    return workspace.once(f"released for {use}", _on_day, study, run.release, signatures.today())


def _on_day(study: Study, release: Release, _day: date) -> Study:
    """A new study each day, since a justification may have expired overnight."""
    return study.with_release(release)
