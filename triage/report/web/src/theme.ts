// The light or dark theme. It follows the system's setting unless the user has switched it.

import { load, save } from "./storage";

export const prefersDark = matchMedia("(prefers-color-scheme: dark)");

let override = load("localStorage", "theme");

function systemTheme(): string {
  return prefersDark.matches ? "dark" : "light";
}

export function currentTheme(): string {
  return override === "dark" || override === "light" ? override : systemTheme();
}

export function switchTheme(): void {
  const next = currentTheme() === "dark" ? "light" : "dark";
  override = next === systemTheme() ? "" : next;
  save("localStorage", "theme", override);
}
