// State outside the URL that Back and a reload restore, such as the scroll position and the open sections.
// Each history entry has an id in `history.state`, under which its values are kept.

import { load, save } from "./storage";

type Values = Record<string, number | undefined>;

const entries = new Map<string, Values>();
let current: { id: string; values: Values } | undefined;

export function getState(key: string): number | undefined {
  return current?.values[key];
}

export function setState(key: string, value: number): void {
  if (current) current.values[key] = value;
}

function storedValues(id: string): Values | undefined {
  const text = load("sessionStorage", id);
  return text ? (JSON.parse(text) as Values) : undefined;
}

function saveEntry(): void {
  if (!current) return;
  current.values.scrollY = scrollY;
  entries.set(current.id, current.values);
  save("sessionStorage", current.id, JSON.stringify(current.values));
}

/**
 * Switches to the browser's current history entry, before the page is drawn for it. With `inherit`, a new entry starts
 * with the values of the one before. Returns whether the entry is new.
 */
export function enterHistoryEntry(inherit: boolean): boolean {
  saveEntry();
  const id: unknown = history.state;
  if (typeof id === "string") {
    const values = entries.get(id) ?? storedValues(id);
    current = { id, values: values ?? {} };
    return !values;
  }
  current = { id: `entry-${Math.random()}`, values: inherit ? { ...current?.values } : {} };
  history.replaceState(current.id, "");
  return true;
}

export function trackHistory(): void {
  history.scrollRestoration = "manual";
  addEventListener("pagehide", saveEntry);
}

/** Restores and tracks whether `details` is open. `fill` runs once, when it is first open. */
export function trackOpen(details: HTMLDetailsElement, key: string, openByDefault: boolean, fill?: () => void): void {
  let open = Boolean(getState(`open ${key}`) ?? openByDefault);
  let filled = open;
  details.open = open;
  if (open) fill?.();
  details.addEventListener("toggle", () => {
    if (details.open === open) return;
    open = details.open;
    setState(`open ${key}`, Number(open));
    if (!filled) fill?.();
    filled = true;
  });
}
