// The note at the top of a view that was opened from a finding. It repeats the finding, and explains any difference
// between the finding's number and the view's.

import type { Data, Finding } from "./data";
import { html, type Child } from "./dom";
import { selectedFinding, mentionsFigure, mentionsSelection } from "./finding_links";
import * as format from "./format";
import { formatWithShare, type ProfileSelection } from "./selection";
import { missingFrameValue, sumWhere } from "./stacks";
import type { UrlParams } from "./url_params";

function differenceReason(selection: ProfileSelection, finding: Finding, fn: number): string {
  const { kind } = selection.slice.profile;
  const hidden = missingFrameValue(selection.slice, fn);
  if (hidden) {
    const drawn = sumWhere(selection.samples, (other) => other === fn).value;
    const explainsAll = mentionsFigure(finding, format.share(drawn + hidden, selection.total));
    return (
      `The graph has ${formatWithShare(selection, drawn)} for the culprit. ` +
      `Another ${formatWithShare(selection, hidden)} is in calls ` +
      "that it made, but whose stacks lack its frame, as happens without frame pointers or after a tail call. " +
      `The graph shows those under its caller. Together: ${formatWithShare(selection, drawn + hidden)}` +
      (explainsAll ? "." : ", of which the finding counts a part.")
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
    `The graph has the ${selection.type.name} of all its stacks, for the chosen time.`
  );
}

/** Returns false unless the URL names a finding. `remark` says how the view relates to the finding. */
export function findingNote(data: Data, params: UrlParams, remark?: string): Child {
  const finding = selectedFinding(data, params);
  if (!finding) return false;
  return html(
    "div",
    { id: "finding-note", class: finding.severity },
    html("strong", {}, finding.title),
    html("div", {}, finding.evidence.at(0)?.text),
    remark && html("div", { class: "remark" }, remark),
  );
}

export function profileFindingNote(selection: ProfileSelection, params: UrlParams): Child {
  const finding = selectedFinding(selection.data, params);
  if (!finding) return false;
  if (mentionsSelection(finding, selection)) return findingNote(selection.data, params);
  return findingNote(
    selection.data,
    params,
    differenceReason(selection, finding, selection.data.names.indexOf(finding.culprit)),
  );
}
