"""Both programs' help, and what they say to a typo."""

import pytest

from support import helps
from support.programs import BIN, run

pytestmark = pytest.mark.parametrize("program", helps.PROGRAMS)


def test_every_help_fits_a_screen_and_leads_with_examples(program):
    commands = helps.commands(program)
    assert len(commands) >= 3
    for words in [[], *([command] for command in commands)]:
        lines = helps.text(program, *words, "--help").splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 80, words
        assert " ".join([program, *words]) in lines[2], words


def test_every_option_is_in_some_help(program):
    longest = "--help-all" if program == "cprof-triage" else "--help"
    pages = [helps.text(program, command, longest) for command in helps.commands(program)]
    assert max(map(len, helps.text(program, "--help-all").splitlines())) <= 80
    assert helps.declared(program) - helps.named_in("".join(pages) + helps.text(program, "--help-all")) == set()


def test_a_mistyped_command_gets_a_suggestion(program, tmp_path):
    for command in helps.commands(program):
        typo = command + command[-1]
        assert f"did you mean {command}?" in run(BIN / program, typo, status=2, cwd=tmp_path).stderr


def test_a_mistyped_option_gets_a_suggestion(program, tmp_path):
    for words in [[], ["redact" if program == "cprof-debug" else "top"]]:
        assert "did you mean --output?" in run(BIN / program, *words, "--otuput=x", status=2, cwd=tmp_path).stderr
    assert "did you mean --version?" in run(BIN / program, "--verison", status=2, cwd=tmp_path).stderr
