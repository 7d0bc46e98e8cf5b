import re
import subprocess
import sys

import pandas as pd
from IPython.lib.pretty import pretty

import fairvis
from tests.making import COUNTED, counts


def test_the_picture_of_all_groups_leads_and_each_table_starts_folded():
    people = counts(a=(1000, 10_000), b=(6000, 10_000))
    halves = pd.concat([people.assign(site=site) for site in ("East", "West")])
    roles = COUNTED | {"protected": [COUNTED["protected"], "site"]}
    html = fairvis.audit(halves, **roles)._repr_html_()
    assert re.findall(r"<(summary|figcaption)>Selection rate by", html) == ["summary"] * 3
    # The group, and its two crossings.
    assert "3 outside the limit" in html.partition("<details")[0]


def test_a_narrow_interval_has_the_digits_to_show_its_ends():
    # 1.96 × √(0.25 / 1,000,000) is a tenth of a point.
    result = fairvis.audit(counts(a=(500_000, 10**6), b=(600_000, 10**6)), **COUNTED)
    assert "50.0% (49.9% to 50.1%)" in str(result)


def test_a_finding_shows_as_its_sentence():
    (finding,) = fairvis.audit(counts(a=(10, 100), b=(60, 100)), **COUNTED).flagged
    assert pretty(finding) == f"<Finding: {finding.summary}>"


def test_importing_the_package_loads_no_library():
    code = "import sys, fairvis; sys.exit(len({'numpy', 'pandas', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
