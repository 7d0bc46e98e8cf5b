"""A synthetic hiring export as untidy as real ones, and the survey file that goes with it."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from openpyxl import Workbook

APPLICANTS = 2400
REPEATED = 30
JOBS = ("Warehouse Associate", "Driver", "Customer Service", "Shift Supervisor")
# Each category's share of applicants, its chance of advancing, and how the survey spells it.
RACES = {
    "White": (0.40, 0.46, ["White", "white", "Caucasian"]),
    "Black": (0.22, 0.30, ["Black or African American", "Black"]),
    "Hispanic": (0.19, 0.40, ["Hispanic or Latino", "Hispanic/Latino"]),
    "Asian": (0.10, 0.44, ["Asian", "ASIAN "]),
    "Two": (0.03, 0.40, ["Two or More Races"]),
    "Native": (0.01, 0.40, ["American Indian or Alaska Native"]),
    "Declined": (0.05, 0.40, ["Declined", "I do not wish to answer", ""]),
}
SEXES = ("Female", "F", "female", "Male", "M", "MALE", "Declined", "")
SEX_SHARES = (0.36, 0.06, 0.03, 0.40, 0.07, 0.03, 0.04, 0.01)


def write_hiring_files(folder: Path) -> tuple[Path, Path]:
    """The workbook of applications, and the CSV of what applicants said about themselves."""
    rng = np.random.default_rng(144)
    races = rng.choice(list(RACES), APPLICANTS, p=[race[0] for race in RACES.values()])
    workbook, survey = folder / "Applicants 2025.xlsx", folder / "EEO survey.csv"
    _write_workbook(workbook, _applications(races, rng))
    with survey.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["Candidate No.", "Gender", "Race/Ethnicity", "Date of birth"])
        for number, race in enumerate(races):
            born = datetime(1962, 1, 1) + timedelta(days=int(rng.integers(15_000)))
            said = [rng.choice(SEXES, p=SEX_SHARES), rng.choice(RACES[race][2]), f"{born:%m/%d/%Y}"]
            if rng.random() > 0.06:
                rows.writerow([f"{4001 + number:06}", *said])
    return workbook, survey


def _applications(races: np.ndarray, rng: np.random.Generator) -> list[list[object]]:
    rows: list[list[object]] = []
    for number, race in enumerate(races):
        advances = rng.random() < RACES[race][1]
        status = rng.choice(
            ["Advanced", "advanced", "Advanced "] if advances else ["Rejected", "REJECTED"]
        )
        other = rng.random()
        rows.append(
            [
                4001 + number if rng.random() < 0.8 else f"{4001 + number:06}",
                str(rng.choice(JOBS)),
                datetime(2025, 1, 2) + timedelta(days=int(rng.integers(300))),
                int(rng.integers(15)) if rng.random() < 0.95 else None,
                "Withdrew" if other < 0.03 else None if other < 0.04 else str(status),
            ]
        )
    return rows + [rows[at] for at in rng.choice(APPLICANTS, REPEATED, replace=False)]


def _write_workbook(path: Path, rows: list[list[object]]) -> None:
    book = Workbook()
    notes = book.active
    notes.title = "Read me"
    notes.append(["Synthetic data: nobody in this workbook exists."])
    notes.append(["Exported from the applicant tracking system."])
    sheet = book.create_sheet("Applications")
    sheet.append(["Applicant flow report, January to October 2025"])
    sheet.merge_cells("A1:E1")
    sheet.append(["Confidential"])
    sheet.append([])
    sheet.append(
        ["Applicant ID", "Job title", "Applied on", "Years of experience", "Screen result"]
    )
    for row in rows:
        sheet.append(row)
    sheet.append(["Total", None, None, None, len(rows)])
    openings = book.create_sheet("Openings")
    openings.append(["Job title", "Openings", "Site"])
    for job in JOBS:
        openings.append([job, 25, "Queens"])
    book.save(path)
