// What is on the screen, kept in the URL fragment so that it can be linked to. docs/reports.md lists the keys.

import { visible } from "./data";
import { enterHistoryEntry } from "./view_state";

const KEYS = [
  ...["view", "target", "profile", "type", "from", "to", "base", "function", "callers", "inverted", "zoom"],
  ...["nodes", "search", "sort", "level", "series", "start", "end", "finding"],
] as const;

export type Place = Partial<Record<(typeof KEYS)[number], string>>;

export function here(): Place {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.filter((key) => given.get(key)).map((key) => [key, visible(given.get(key) ?? "")]));
}

export function linkTo(place: Place): string {
  const pairs = KEYS.filter((key) => place[key]).map((key) => [key, place[key] ?? ""]);
  return `#${new URLSearchParams(pairs).toString()}`;
}

/** What stays the same from one view to the next. */
export function carried({ target, profile, type, from, to, base, function: name }: Place): Place {
  return { target, profile, type, from, to, base, function: name };
}

/** Draws the page again with these changes, as a step that Back undoes. */
export function go(changes: Place): void {
  location.hash = linkTo({ ...here(), ...changes });
}

/** Records changes that the caller draws by itself: as a step that Back undoes, or as a part of the current step. */
export function remember(changes: Place, step: "new" | "current"): void {
  const link = linkTo({ ...here(), ...changes });
  if (step === "new") {
    history.pushState(null, "", link);
    enterHistoryEntry(true);
  } else {
    history.replaceState(history.state, "", link);
  }
  markDrawn();
}

/** Says which fragment is on the screen. Tests wait for it. */
export function markDrawn(): void {
  document.getElementById("view")?.setAttribute("data-place", location.hash);
}

function includesInOrder(text: string, parts: string[]): boolean {
  let from = 0;
  for (const part of parts) {
    const at = text.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return true;
}

/** Takes plain text or a regular expression, and ignores case. In plain text, the "…" of a shortened name matches anything. */
export function matcher(search = ""): (text: string) => boolean {
  const parts = search.trim().toLowerCase().split("…");
  const literal = (text: string) => includesInOrder(text.toLowerCase(), parts);
  try {
    const pattern = new RegExp(search, "i");
    return (text) => literal(text) || pattern.test(text);
  } catch {
    return literal;
  }
}
