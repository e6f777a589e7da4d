"""Text from a bundle stays text in every report, index and picture, as the program that shows it parses it."""

import json
import re
import unicodedata
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from support import made_up
from support.pictures import SVG, in_chromium
from support.programs import from_debian, run, triage
from support.reports import valid_lines, write_busy

# Each is dangerous somewhere, and is wanted as it stands.
MARKUP = ["</script>", "<script>", "]]>", "<img/src=x>", "[a](b)", "http://evil.example", "www.evil.example",
          "me@evil.example", "@admin", "#123", "GH-7", "deadbeef0", ":smile:", "**bold**", "~~x~~", "$x$", "{code}",
          "&lt;", "&nope;", '"];', '[URL="x"]', "\\N\\G", "|cell|", "'"]
CONTROLS = {"\x1b]0;title\x07": r"\x1b]0;title\x07", "\u202egnp": r"\u202egnp", "\x9b2J": r"\u009b2J", "\r": r"\x0d"}
HOSTILE = " ".join([*MARKUP, "```", *CONTROLS, "\uffff", "end"])
FUNCTION = f"main.f {HOSTILE}\n# heading \udcff"
FILE = "@admin `x` <img src=x> [a](b) \x1b[2J\u202e\n# heading"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    bad = folder / "many" / FILE
    bad.mkdir(parents=True)
    samples = [([made_up.SERVE, FUNCTION], [60 * made_up.SECOND], {HOSTILE: HOSTILE})]
    (bad / "cpu.prof").write_bytes(made_up.pprof(["cpu/nanoseconds"], samples, made_up.START, 30))
    (bad / f"{FILE}.prof").write_bytes((bad / "cpu.prof").read_bytes()[:-20])
    (bad / "app.log").write_text(f"2026-03-01T10:00:00.000Z [ERROR] {HOSTILE}\n" * 500, "utf-8")
    (folder / "many" / f"{FILE}.empty").touch()
    write_busy(folder / f"good {FILE}/cpu.prof", "main.idle", cores=0.1)
    (folder / f"good {FILE}/app.log").write_text("2026-03-01T10:00:00.000Z [INFO] started\n" * 3)
    return folder


def outputs(folder, form):
    """A report, and an index."""
    one = triage(folder / "many" / FILE, "--baseline", folder / f"good {FILE}", "--format", form, encoding=None)
    many = triage("--batch", folder / "many", "--index", "--format", form, encoding=None, status=2)
    return [assert_no_controls(one.stdout), assert_no_controls(many.stdout + many.stderr * (form == "text"))]


def assert_no_controls(data):
    text = data.decode()
    assert {c for c in text if unicodedata.category(c) in ("Cc", "Cf")} <= {"\n"}
    assert "\n# heading" not in text
    return text


def assert_shown(text):
    assert [piece for piece in [*MARKUP, *CONTROLS.values()] if piece not in text] == []


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.in_code, self.code, self.prose = set(), False, "", ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, tag):
        self.in_code = False

    def handle_data(self, data):
        if self.in_code:
            self.code += f" {data}"
        else:
            self.prose += data


def test_text(folder):
    for text in outputs(folder, "text"):
        assert_shown(" ".join(text.split()))


def test_json(folder):
    one, many = outputs(folder, "json")
    whole = FUNCTION.replace("\udcff", "\ufffd")
    assert valid_lines(one)[0]["findings"][0]["culprit"] == valid_lines(many, "group")[0]["culprit"] == whole
    assert whole in [change["name"] for change in json.loads(one)["changes"]]


def test_markdown(folder):
    command = [from_debian("cmark-gfm"), "--unsafe", "-e", "autolink", "-e", "table", "-e", "strikethrough"]
    for text in outputs(folder, "markdown"):
        page = Page(run(*command, input=text).stdout)
        assert page.tags <= {"h2", "h3", "p", "ul", "li", "strong", "code", "pre"}
        assert_shown(page.code)
        # Trackers find mentions, references and emoji in what Markdown leaves as prose.
        assert re.findall(r"[@#$&<>{}\[\]|~*`\\!]|:\w+:|GH-|deadbeef|evil", page.prose) == []


@pytest.mark.parametrize("place", ["ticket", "note", "condition", "readings", "dropped"])
def test_what_the_manifest_says_of_the_occasion(tmp_path, place):
    said = {"ticket": "", "note": "", "condition": "", "readings": "", "dropped": "x", place: HOSTILE.replace("/", "")}
    write_busy(tmp_path / "profile.prof", "main.work")
    (tmp_path / "manifest.json").write_text(json.dumps({
        "format": 1, "tool": {}, "outcome": "complete", **said, "dropped": [{"path": said["dropped"]}],
        "trigger": {"cause": "condition", **said}}))
    text, markdown, data = (assert_no_controls(triage(tmp_path, "--format", form, encoding=None).stdout)
                            for form in ("text", "markdown", "json"))
    page = triage(tmp_path, "--format", "html").stdout
    assert "@admin #123" in " ".join(text.split())
    assert "@admin" not in Page(run(from_debian("cmark-gfm"), "--unsafe", input=markdown).stdout).prose
    assert "@admin" in markdown and json.dumps(said[place]) in json.dumps(valid_lines(data)[0]["bundle"])
    assert "@admin" in Page(page).prose and "<imgsrc=x>" not in page


def test_html_index(folder):
    page = Page(assert_no_controls(triage("--batch", folder / "many", "--format=html", encoding=None, status=2).stdout))
    assert not page.tags & {"script", "img", "a"}
    assert_shown(page.prose)


def test_flame_graph(folder, tmp_path):
    text = assert_no_controls(triage("flame", folder / "many" / FILE, encoding=None).stdout)
    tags = [element.tag.removeprefix(SVG) for element in ElementTree.fromstring(text).iter()]
    assert set(tags) == {"svg", "style", "rect", "title", "text", "g", "script"} and tags.count("script") == 1
    seen = in_chromium(text, tmp_path, """
        const last = document.getElementById("frames").lastElementChild;
        for (const type of ["click", "mouseover"])
          last.children[1].dispatchEvent(new MouseEvent(type, {bubbles: true}));
        return [document.getElementById("hint").textContent, document.querySelectorAll("text *, img").length];""")
    assert_shown(seen[0])
    assert seen[1] == 0


def test_call_graph(folder):
    from_debian("dot")
    assert_no_controls(triage("graph", folder / "many" / FILE, encoding=None).stdout)
    done = triage("graph", folder / "many" / FILE, "--format=svg", "--full-names", "--quiet")
    picture = ElementTree.fromstring(done.stdout)
    nodes = picture.findall(f".//{SVG}g[@class='node']")
    assert len(nodes) == 2 and done.stderr == ""
    assert_shown(".".join(text.text for text in nodes[0].iter(f"{SVG}text")))
    (link,) = nodes[0].iter(f"{SVG}a")
    assert_shown(link.get("{http://www.w3.org/1999/xlink}title").replace(r"\x26", "&"))
    assert not any("href" in key for element in picture.iter() for key in element.attrib)
