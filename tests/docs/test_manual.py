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
LAUNCHER_OPTIONS = {"-np"}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z0-9]*(?:-[a-z0-9]+)*", text))


def help_of(*job):
    command = [os.environ["DSPMV"], *job, "--help"]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout


@pytest.fixture(scope="module")
def jobs():
    """The options of each job, as the program lists them."""
    listing = help_of().partition("\nJobs:\n")[2].partition("\n\n")[0]
    found = {}
    for job in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        found[job] = options_in(" ".join(re.findall(r"^ {2,16}(-[^\s,]+(?:, *-\S+)*)", help_of(job), re.MULTILINE)))
        assert {"--help", "--backend"} <= found[job], f"the help of {job} was not understood"
    assert {"spmv", "bench"} <= found.keys(), "the list of jobs was not understood"
    return found


def man_page():
    """The source without changes of font, and with plain dashes."""
    source = (ROOT / "docs" / "dspmv.1.in").read_text(encoding="utf-8")
    return re.sub(r"\\f[BIRP]", "", source).replace(r"\-", "-")


def man_entries(job):
    """The options that have an entry under a heading that names the job, or under that of every job."""
    options = man_page().partition("\n.SH OPTIONS\n")[2].partition("\n.SH ")[0]
    tags = []
    for part in options.split("\n.SS ")[1:]:
        heading = part.partition("\n")[0]
        if heading == "Every job" or job in re.findall(r"\w+", heading):
            tags += re.findall(r"^\.T[PQ]\n(.*)", part, re.MULTILINE)
    return options_in(" ".join(tags))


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


def test_the_man_page_has_every_job(jobs):
    section = man_page().partition("\n.SH JOBS\n")[2].partition("\n.SH ")[0]
    assert set(re.findall(r"^\.TP\n(\w+)", section, re.MULTILINE)) == set(jobs)


def test_the_man_page_has_every_option_under_its_job(jobs):
    missing = [(job, option) for job, options in jobs.items() for option in sorted(options - man_entries(job))]
    assert not missing


def test_the_man_page_names_no_other_option(jobs):
    unknown = sorted(options_in(man_page()).difference(LAUNCHER_OPTIONS, *jobs.values()))
    assert not unknown


def test_the_usage_page_has_every_option(jobs):
    usage = (ROOT / "docs" / "usage.md").read_text(encoding="utf-8")
    missing = sorted(set().union(*jobs.values()) - options_in(usage) - {"-h"})  # its long form will do
    assert not missing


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


def test_the_library_page_quotes_its_example():
    (quoted,) = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    assert textwrap.indent(quoted, "  ") in (ROOT / "examples/own_rows.cpp").read_text()
