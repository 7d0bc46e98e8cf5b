"""What a report says that the data cannot: who made it, about what, and her own notes."""

from dataclasses import dataclass

from fairvis.reports.documents.signing import Signature


@dataclass(frozen=True, kw_only=True)
class Particulars:
    """The fields have the names of the command line's flags. An empty one is still to be given.

    A `public` report hides small counts. `by` is the column of jobs or sites, and `stages` the
    steps of a hiring funnel, in order.
    """

    title: str = ""
    organisation: str = ""
    system: str = ""
    author: str = ""
    notes: str = ""
    public: bool = False

    purpose: str = ""
    data_source: str = ""
    audit_date: str = ""
    first_used: str = ""

    access: str = ""
    audit_form: str = ""
    # Whether the auditor knows what really happened, if that differs from what the data holds.
    ground_truth: bool | None = None

    by: str | None = None
    stages: tuple[str, ...] = ()

    # The auditor's reason for leaving categories under 2% out of Local Law 144's impact ratios.
    exclude_small: str = ""
    # The dashboard always has a yes or no decision, so it names a column of scores or of tiers
    # here. These have no flags: a command leaves out the cut-off, or the values that mean yes.
    scores: str | None = None
    tiers: str | None = None
    # Nor have these: a person signs what she has read, on the page.
    signatures: tuple[Signature, ...] = ()

    def for_other_data(self, *, same_system: bool) -> "Particulars":
        """What still holds when another file is opened. Nothing that was said of the data does."""
        kept = ["organisation", "author"]
        if same_system:
            kept += ["title", "system", "purpose", "first_used", "by", "stages", "scores", "tiers"]
        return Particulars(**{name: getattr(self, name) for name in kept})
