"""Opens an SVG file in Debian's Chromium, and runs a test's script after the file's own."""

import html
import json
import re

from support.programs import from_debian, run

SVG = "{http://www.w3.org/2000/svg}"


def in_chromium(svg, folder, body):
    """Runs `body` as a JavaScript function in the SVG, and returns its result."""
    script = f"document.documentElement.dataset.result = JSON.stringify((() => {{{body}}})());"
    page = folder / "driven.svg"
    page.write_text(svg.removesuffix("</svg>\n") + f"<script><![CDATA[{script}]]></script></svg>", "utf-8")
    dom = run(from_debian("chromium"), "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
              "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}/chromium", "--dump-dom",
              page.as_uri())
    result = re.search(r'data-result="([^"]*)"', dom.stdout)
    assert result, dom.stdout[:1000]
    return json.loads(html.unescape(result[1]))
