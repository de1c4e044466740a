"""Holds the man page and the manual to the program, whose path is DSPMV, and follows the manual's links."""

import os
import re
import subprocess
import textwrap
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAM = Path(os.environ["DSPMV"])
USAGE = ROOT / "docs" / "usage.md"
LAUNCHER_OPTIONS = {"-np"}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z0-9]*(?:-[a-z0-9]+)*", text))


def help_of(*job):
    command = [PROGRAM, *job, "--help"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout


@pytest.fixture(scope="module")
def jobs():
    """The options of each job, as the program lists them."""
    listing = help_of().partition("\nJobs:\n")[2].partition("\n\n")[0]
    found = {}
    for job in re.findall(r"^  ([a-z]+(?: [a-z]+)?)", listing, re.MULTILINE):
        names = re.findall(r"^ {2,16}(-[^\s,]+(?:, *-\S+)*)", help_of(*job.split()), re.MULTILINE)
        found[job] = options_in(" ".join(names))
        assert {"--help", "--backend"} <= found[job], f"the help of {job} was not understood"
    assert {"spmv", "bench spmv"} <= found.keys(), "the list of jobs was not understood"
    return found


def write_tables(page, result):
    command = [PROGRAM.with_name("dspmv_manual"), "tables", page, result]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    found = set()
    for heading in re.findall(r"^#+ +(.*?) *$", prose(page), re.MULTILINE):
        anchor = first = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{first}-{repeats}"
        found.add(anchor)
    return found


def test_the_man_page_has_the_jobs_and_options_of_the_program(jobs):
    source = PROGRAM.with_name("dspmv.1").read_text(encoding="utf-8")
    plain = re.sub(r"\\f[BIRP]", "", source).replace(r"\-", "-")
    assert re.findall(r"^\.SS ([a-z]+(?: [a-z]+)?)", plain, re.MULTILINE) == list(jobs)
    assert options_in(plain) - LAUNCHER_OPTIONS == set().union(*jobs.values()) - {"-h"}  # its long form will do


def test_the_tables_of_the_usage_page_are_fresh(tmp_path):
    assert write_tables(USAGE, tmp_path / "fresh.md").stderr == ""
    fresh = (tmp_path / "fresh.md").read_text(encoding="utf-8")
    assert USAGE.read_text(encoding="utf-8") == fresh, "run: cmake --build build --target dspmv_usage_tables"


def test_a_stale_table_is_rewritten(tmp_path):
    page = tmp_path / "usage.md"
    page.write_text(USAGE.read_text(encoding="utf-8").replace("| `--damp` |", "| `--stale` |"), encoding="utf-8")
    assert "--stale" in page.read_text(encoding="utf-8")
    assert write_tables(page, page).returncode == 0
    assert "--stale" not in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "fault"), [("", "needs a line <!-- table: norm -->"), ("<!-- table: nrom -->", "names no table")]
)
def test_every_table_has_its_place(tmp_path, line, fault):
    page = tmp_path / "usage.md"
    page.write_text(USAGE.read_text(encoding="utf-8").replace("<!-- table: norm -->", line), encoding="utf-8")
    outcome = write_tables(page, page)
    assert outcome.returncode == 1
    assert fault in outcome.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    text = re.sub(r"`[^`\n]*`|^ {4}.*", "", prose(page), flags=re.MULTILINE)
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)", text):
        url = urlsplit(link)
        if url.scheme or url.netloc:
            continue
        target = page.parent / unquote(url.path) if url.path else page
        if not target.exists() or (url.fragment and unquote(url.fragment) not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_library_page_opens_with_a_quote_of_its_example():
    quoted, *_ = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    assert textwrap.indent(quoted, "  ") in (ROOT / "examples/own_rows.cpp").read_text()
