"""The manual's pages, and the commands, links and code in them."""

import re
import shlex

from support.programs import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Where a command can start: after a prompt, a pipe, a variable, or another command that runs it.
PROGRAM = re.compile(r"(?:^|\| |&& |-- |sudo |ssh \S+ |[A-Z_]+=\S+ )(?:\./)?(cprof-(?:debug|triage))(?= |$)")


def blocks(page, *languages):
    return [text for language, text in FENCED.findall(page.read_text()) if language in languages]


def prose(page):
    return FENCED.sub("", page.read_text())


def shell_lines(page):
    """The shell commands on a page. Skips output lines in blocks with prompts, and spans that are only a program's
    name."""
    for block in blocks(page, "", "sh", "console"):
        lines = block.replace("\\\n", " ").splitlines()
        yield from [line[2:] for line in lines if line.startswith("$ ")] or lines
    yield from (span.replace("\n", " ") for span in re.findall(r"`([^`]+)`", prose(page)) if " " in span)


def commands_in(line):
    """The words of each use of our programs, up to the next pipe or redirection."""
    for found in PROGRAM.finditer(line.strip()):
        words = shlex.split(line.strip()[found.start(1):], comments=True)
        yield words[:next((at for at, word in enumerate(words) if re.match(r"[|>]|&&", word)), None)]


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`]+`", "code", prose(page)))


def anchors(page):
    """The page's anchors, derived from its headings as GitHub does."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
