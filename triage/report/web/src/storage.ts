// Web storage. A browser may refuse it, as in a sandboxed frame; the page then works without it.

type Area = "localStorage" | "sessionStorage";

export function load(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(`cprof-${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function save(area: Area, key: string, value: string): void {
  try {
    window[area].setItem(`cprof-${key}`, value);
  } catch {
    // Storage is off or full.
  }
}
