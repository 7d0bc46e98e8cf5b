"""A study of saved language runs alone, with no table of people."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairvis.core.errors import InputError
from fairvis.core.roles import Roles
from fairvis.core.wording import Wording
from fairvis.governance.kinds import needs_data
from fairvis.governance.origin import Origin
from fairvis.governance.policy import Policy
from fairvis.governance.study import Study
from fairvis.language.files import dump_run
from fairvis.language.runs import Run
from fairvis.tables.population import Population, RowCounts
from fairvis.tables.reading import Upload
from fairvis.tables.recipe import Recipe


class _CallCounts(RowCounts):
    @property
    def noun(self) -> str:
        return "calls"


def runs_study(
    runs: Sequence[Run], policy: Policy | None = None, origin: Origin | None = None
) -> Study:
    """Without an `origin`, the hash is that of the first run's file, as it would be saved."""
    if policy is not None and needs_data(policy):
        raise InputError(
            "This policy has rules on a table of decisions, which a run does not hold. Give that "
            "table as the data, with the run beside it.",
            option="run",
        )
    reasons = dict.fromkeys(reason for run in runs for reason in run.rows.excluded)
    rows = _CallCounts(
        sum(run.rows.read for run in runs),
        sum(run.rows.analysed for run in runs),
        {reason: sum(run.rows.excluded.get(reason, 0) for run in runs) for reason in reasons},
    )
    nobody = Population(
        pd.DataFrame(), Roles().bare(), Wording(), np.zeros(0, dtype=int), None, None, rows, ()
    )
    origin = origin or Origin(Upload(f"a run of {runs[0].model}", dump_run(runs[0])))
    return Study(Recipe(), origin, lambda _: nobody, policy, language=tuple(runs), has_table=False)
