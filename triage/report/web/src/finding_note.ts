// In a view that a finding's link has opened: what the finding says, and why the view's figure differs where it does.

import { portion, type Choice } from "./choice";
import type { Data, Finding } from "./data";
import { html, type Child } from "./dom";
import * as format from "./format";
import { findingAt, quotes, quotesFigure } from "./lead";
import type { Place } from "./place";
import { hiddenValue, sumWhere } from "./stacks";

function differenceReason(choice: Choice, finding: Finding, fn: number): string {
  const { kind } = choice.slice.profile;
  const hidden = hiddenValue(choice.slice, fn);
  if (hidden) {
    const drawn = sumWhere(choice.traces, (other) => other === fn).value;
    const isAll = quotes(finding, format.share(drawn + hidden, choice.total));
    return (
      `The graph has ${portion(choice, drawn)} for the culprit. Another ${portion(choice, hidden)} is in calls ` +
      "that it made, but whose stacks lack its frame, as happens without frame pointers or after a tail call. " +
      `The graph shows those under its caller. Together: ${portion(choice, drawn + hidden)}` +
      (isAll ? "." : ", of which the finding counts a part.")
    );
  }
  if (kind === "goroutine" || kind === "thread")
    return (
      `The finding counts the ${kind}s that wait in one place or for one lock. ` +
      "The graph counts all that have a marked function on their stack, waiting or not, at the chosen time."
    );
  if (kind === "cpu" && finding.kind.startsWith("cpu"))
    return (
      "The finding counts the samples that it attributes to the culprit, with truncated stacks joined to their " +
      "likeliest callers. The graph counts every stack that has the function, as recorded, in the chosen time."
    );
  return (
    "The finding's figure is a rate, a growth or a part of the culprit's stacks. " +
    `The graph has the ${choice.type.name} of all its stacks, for the chosen time.`
  );
}

/** Nothing unless `place` names a finding. `remark` says how the view relates to it. */
export function findingNote(data: Data, place: Place, remark?: string): Child {
  const finding = findingAt(data, place);
  if (!finding) return false;
  return html(
    "div",
    { id: "finding-note", class: finding.severity },
    html("strong", {}, finding.title),
    html("div", {}, finding.evidence.at(0)?.text),
    remark && html("div", { class: "remark" }, remark),
  );
}

export function profileFindingNote(choice: Choice, place: Place): Child {
  const finding = findingAt(choice.data, place);
  if (!finding) return false;
  if (quotesFigure(finding, choice)) return findingNote(choice.data, place);
  return findingNote(choice.data, place, differenceReason(choice, finding, choice.data.names.indexOf(finding.culprit)));
}
