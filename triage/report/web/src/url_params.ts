// The page's state, kept as parameters in the URL fragment so that it can be linked to. The manual lists the keys.

import { escapeControls } from "./data";
import { enterHistoryEntry } from "./view_state";

const KEYS = [
  ...["view", "target", "profile", "type", "from", "to", "base", "function", "callers", "inverted", "zoom"],
  ...["nodes", "search", "sort", "level", "series", "start", "end", "finding"],
] as const;

export type UrlParams = Partial<Record<(typeof KEYS)[number], string>>;

export function currentParams(): UrlParams {
  const query = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(
    KEYS.filter((key) => query.get(key)).map((key) => [key, escapeControls(query.get(key) ?? "")]),
  );
}

export function linkTo(params: UrlParams): string {
  const pairs = KEYS.filter((key) => params[key]).map((key) => [key, params[key] ?? ""]);
  return `#${new URLSearchParams(pairs).toString()}`;
}

/** The parameters that are kept when the user switches to another view. */
export function sharedParams({ target, profile, type, from, to, base, function: name }: UrlParams): UrlParams {
  return { target, profile, type, from, to, base, function: name };
}

/** Applies the changes as a new history entry, which redraws the page. An empty value removes a parameter. */
export function navigate(changes: UrlParams): void {
  location.hash = linkTo({ ...currentParams(), ...changes });
}

/** Applies the changes without a redraw, as a new history entry or to the current one. The caller updates the page. */
export function updateUrl(changes: UrlParams, historyEntry: "new" | "current"): void {
  const link = linkTo({ ...currentParams(), ...changes });
  if (historyEntry === "new") {
    history.pushState(null, "", link);
    enterHistoryEntry(true);
  } else {
    history.replaceState(history.state, "", link);
  }
  markDrawn();
}

/** Records which fragment has been drawn. Tests wait for this. */
export function markDrawn(): void {
  document.getElementById("view")?.setAttribute("data-place", location.hash);
}
