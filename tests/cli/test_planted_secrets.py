"""Redaction on secrets in the formats of real products, and on lines that only look like them."""

import random
import re
import string
import uuid
from pathlib import Path

import pytest

from support.programs import DEBUG, run
from support.servers import clean_environment

LISTS = Path(__file__).parent / "fixtures/secrets"
ALNUM = string.ascii_letters + string.digits
ALPHABETS = {"a": ALNUM, "b": ALNUM + "+/", "h": "0123456789abcdef", "d": string.digits,
             "U": string.ascii_uppercase + string.digits, "l": string.ascii_lowercase + string.digits}
SEPARATOR = "\n\n\n\n\n\nnext case\n"


def expand(line, generator):
    line = re.sub(r"%uuid%", lambda _: str(uuid.UUID(int=generator.getrandbits(128), version=4)), line)
    line = re.sub(r"%([abhdUl])(\d+)%", lambda m: "".join(generator.choices(ALPHABETS[m[1]], k=int(m[2]))), line)
    return line if line.startswith('{"log"') else line.replace(r"\e", "\x1b").replace(r"\n", "\n")


def redacted_cases(path, seed):
    """Pairs of a case, with its marks, and what redaction makes of it."""
    generator = random.Random(seed)
    cases = [expand(line, generator) for line in path.read_text().splitlines() if line and not line.startswith("# ")]
    text = re.sub("[«»]", "", SEPARATOR.join(cases))
    masked = run(DEBUG, "redact", "-", "-o", "-", input=text, env=clean_environment()).stdout
    return list(zip(cases, masked.split(SEPARATOR), strict=True))


def survives(case, masked):
    """Whether any eight bytes in a row of a secret are left, or all of a shorter one."""
    secrets = re.findall("«(.*?)»", case)
    return any(secret[at:at + 8] in masked for secret in secrets for at in range(max(1, len(secret) - 7)))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_planted_secret_survives(seed):
    assert [masked for case, masked in redacted_cases(LISTS / "planted.txt", seed) if survives(case, masked)] == []


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_harmless_line_changes(seed):
    assert [masked for case, masked in redacted_cases(LISTS / "harmless.txt", seed) if masked != case] == []
