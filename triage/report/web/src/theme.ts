// Light or dark: the system's choice, unless the reader has switched to the other.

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
