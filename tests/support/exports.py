"""Wraps text as log systems export it, or damages it. Each function takes the lines and returns a file's content."""

import csv
import datetime
import io
import json
import random

import yaml

START = datetime.datetime(2026, 3, 1, 10, tzinfo=datetime.timezone.utc)


def moment(number, step=0.001):
    return START + datetime.timedelta(seconds=number * step)


def iso(number, step=0.001):
    return moment(number, step).isoformat(timespec="microseconds").replace("+00:00", "Z")


def millis(number):
    """A timestamp for line `number`. Several lines share a millisecond."""
    return int(START.timestamp() * 1000) + number // 3


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def each(wrap, newest_first=False):
    return lambda lines: text([wrap(n, line) for n, line in enumerate(lines)][::-1 if newest_first else 1])


def json_lines(entry, newest_first=False):
    return each(lambda n, line: json.dumps(entry(n, line)), newest_first)


def document(entry, around=lambda entries: entries, newest_first=False, indent=2):
    def export(lines):
        entries = [entry(n, line) for n, line in enumerate(lines)]
        return json.dumps(around(entries[::-1] if newest_first else entries), indent=indent)
    return export


def table(header, row, newest_first=False, **dialect):
    def export(lines):
        out = io.StringIO()
        rows = [row(n, line) for n, line in enumerate(lines) if line]
        csv.writer(out, **dialect).writerows([header, *(rows[::-1] if newest_first else rows)])
        return out.getvalue()
    return export


def chatter(count, seed=0):
    choose = random.Random(seed).choice
    forms = ["2026-03-01T10:00:00Z [INFO] synced peer={}", "dial tcp 10.0.0.{}:80", "step {} of the build (cached)", "",
             "2026/03/01 10:00:00 calling cart.flush() again, try {}", "  | {} rows |", '{{"rows": {}}}']
    return [choose(forms).format(n) for n in range(count)]


def with_chatter(lines):
    noise = iter(chatter(3 * len(lines)))
    return text(part for line in lines for part in (line, next(noise), next(noise), next(noise)))


def interleaved(wrap):
    """Interleaves the lines with a goroutine from another pod."""
    def export(lines):
        other = ["goroutine 9 [sleep]:", "other.Idle()", "\t/src/other.go:9 +0x1", "created by other.Start"]
        pairs = [(("web-1", line), *([("web-2", other[n])] if n < len(other) else [])) for n, line in enumerate(lines)]
        return text(wrap(n, pod, line) for n, pair in enumerate(pairs) for pod, line in pair)
    return export


def in_fragments(wrap, size):
    """Writes the text as one escaped entry, split into fragments as a container runtime does."""
    def export(lines):
        whole = json.dumps({"level": "error", "pad": "x" * (size - 80), "msg": text(lines)}) + "\n"
        return text(wrap(whole[at:at + size], at + size >= len(whole)) for at in range(0, len(whole), size))
    return export


def google(n, line):
    return {"insertId": f"k{n * 7919:x}", "resource": {"type": "k8s_container", "labels": {"pod_name": "web-1"}},
            "severity": "ERROR", "textPayload": line, "timestamp": iso(n)}


def newest_first_with_stable_ties(lines):
    entries = [{"timestamp": millis(n // 2), "message": line} for n, line in enumerate(lines)]
    return text(json.dumps(entry) for entry in sorted(entries, key=lambda entry: -entry["timestamp"]))


def grafana_text(lines):
    rows = each(lambda n, line: f"{millis(n)}\t{iso(n // 3)}\t{line}", newest_first=True)(lines)
    return f'Common labels: {{"app":"shop"}}\nLine limit: 1000\nTotal bytes processed: "12 kB"\n\n\n{rows}'


def loki_result(rows):
    streams = [{"stream": {"pod": "a"}, "values": rows}]
    return {"status": "success", "data": {"resultType": "streams", "result": streams}}


def detected_level(line):
    return "error" if "error" in line.lower() else "unknown"


EXPORTS = {
    "long preamble": lambda lines: text(["Building the image, one layer at a time"] * 15000 + lines),
    "text between all lines": with_chatter,
    "copytruncate": lambda lines: "\0" * 70000 + text(lines),
    "power cut": lambda lines: "2026-03-01T10:00:00Z [INFO] wri" + "\0" * 4096 + text(lines),
    "JSON first": lambda lines: text(['{"port": 80}', *lines]),
    "colors": each(lambda n, line: f"\x1b[31m{line}\x1b[0m"),
    "quoted in a mail": each(lambda n, line: f"> {line}"),
    "journal": each(lambda n, line: f"Mar 01 10:00:{n // 100:02} node-1 shop[812]: {line.expandtabs()}"),
    "rsyslog": each(lambda n, line: f"{iso(n)} node-1 shop: {line.replace(chr(9), '#011')}"),
    "rsyslog, one message": lambda lines: f"Mar  1 10:00:00 node-1 shop[812]: {'#012'.join(lines)}\n",
    "journal as JSON": json_lines(
        lambda n, line: {"__REALTIME_TIMESTAMP": f"{millis(n)}000", "_PID": "8", "MESSAGE": line}),
    "CRI": each(lambda n, line: f"{iso(n)} stderr F {line}"),
    "CRI, split": in_fragments(
        lambda part, last: f"{iso(0)} stderr {'F' if last else 'P'} {part.rstrip(chr(10))}", 2000),
    "Docker": json_lines(lambda n, line: {"log": line + "\n", "stream": "stderr", "time": iso(n)}),
    "Docker, split": in_fragments(lambda part, last: json.dumps({"log": part, "time": iso(0)}), 16384),
    "Compose": interleaved(lambda n, pod, line: f"{pod}  | {line}"),
    "kubectl --prefix": interleaved(lambda n, pod, line: f"[pod/{pod}/app] {iso(n)} {line}"),
    "stern": interleaved(lambda n, pod, line: f"{pod} app {line}"),
    "stern as JSON": interleaved(lambda n, pod, line: json.dumps({"message": line, "podName": pod, "nodeName": "a"})),
    "GitHub Actions": each(lambda n, line: f"test\tRun the tests\t{iso(n)} {line}"),
    "an id on each line": each(lambda n, line: f"req{n * 7919:x}z {line}"),
    "go test -json": json_lines(
        lambda n, line: {"Time": iso(n), "Action": "output", "Package": "p", "Output": line + "\n"}),
    "logcli": each(
        lambda n, line: f'{iso(0)} {{detected_level="{detected_level(line)}", pod="a"}} {line.strip()}', True),
    "logcli -o raw": each(lambda n, line: line, newest_first=True),
    "logcli -o jsonl": json_lines(lambda n, line: {"labels": {"pod": "a"}, "line": line, "timestamp": iso(n)}, True),
    "Loki's API": document(lambda n, line: [f"{millis(0)}{n * 1000:06}", line], loki_result, True, None),
    "Grafana text": grafana_text,
    "Grafana JSON": document(
        lambda n, line: {"line": line, "timestamp": f"{millis(n)}000000", "fields": {}}, newest_first=True),
    "Grafana CSV": table(["labels", "Time", "Line", "id"], lambda n, line: ['{"a":"b"}', millis(n), line, n], True),
    "aws logs tail": interleaved(lambda n, pod, line: f"{iso(n)} ecs/{pod}/0a1b {line}"),
    "CloudWatch events": document(lambda n, line: {"logStreamName": "a", "timestamp": millis(n), "message": line},
                                  lambda events: {"events": events, "searchedLogStreams": []}),
    "CloudWatch Insights": document(lambda n, line: [{"field": "@timestamp", "value": iso(n)},
                                                     {"field": "@message", "value": line}],
                                    lambda rows: {"results": rows, "status": "Complete"}, True),
    "CloudWatch CSV of Fluent Bit": table(
        ["@timestamp", "@message"], lambda n, line: [iso(n), json.dumps({"log": line})], True),
    "newest first, ties in order": newest_first_with_stable_ties,
    "Google Cloud JSON": document(google, newest_first=True),
    "JSON in a ticket": lambda lines: f"$ gcloud logging read\n```\n{document(google)(lines)}\n```\n",
    "Google Cloud YAML": each(lambda n, line: "---\n" + yaml.safe_dump(google(n, line)).rstrip(), True),
    "Google Cloud CSV": table(["insertId", "jsonPayload.message", "severity", "textPayload", "timestamp"],
                              lambda n, line: [n, "", "ERROR", line, iso(n)], True),
    "Google Cloud, one entry": lambda lines: json.dumps([google(0, text(lines))], indent=2),
    "Elasticsearch": document(lambda n, line: {"_id": str(n), "_source": {"@timestamp": iso(n), "message": line}},
                              lambda hits: {"took": 3, "hits": {"hits": hits}}, True),
    "a level beside each line": json_lines(lambda n, line: {"level": "error", "ts": iso(n), "msg": line, "n": n}),
    "a field of its own": json_lines(lambda n, line: {"ts": iso(n), "stderr_text": line}),
    "a spreadsheet": table(["Date ", " Message"], lambda n, line: [iso(n), line], delimiter=";"),
    "one cell": lambda lines: table(["timestamp", "message"], lambda n, line: [millis(n), line])([text(lines)]),
    "logfmt": lambda lines: f'time="{iso(0)}" level=error msg={json.dumps(text(lines))} id=7\n',
    "a JSON entry's field": lambda lines: json.dumps(
        {"level": "error", "ts": iso(0), "msg": "child failed", "stderr": text(lines)}),
}
