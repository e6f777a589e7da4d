// Matches text against what the user typed in a search box.

function includesInOrder(text: string, parts: string[]): boolean {
  let from = 0;
  for (const part of parts) {
    const at = text.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return true;
}

/**
 * Matches plain text or a regular expression, ignoring case. In plain text, "…" (of a shortened name) is a wildcard.
 */
export function searchMatcher(search = ""): (text: string) => boolean {
  const parts = search.trim().toLowerCase().split("…");
  const literal = (text: string) => includesInOrder(text.toLowerCase(), parts);
  try {
    const pattern = new RegExp(search, "i");
    return (text) => literal(text) || pattern.test(text);
  } catch {
    return literal;
  }
}
