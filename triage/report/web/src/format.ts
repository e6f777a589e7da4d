// Formats amounts and times in the same way as bundle/base/units.c.

import type { SampleType, Unit } from "./data";

const INTEGER_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export function number(value: number): string {
  const size = Math.abs(value);
  if (size > 0 && size < 0.01) return String(Number(value.toPrecision(3)));
  if (size < 99.95 && !Number.isInteger(value)) return value.toFixed(size < 0.995 ? 2 : 1);
  return INTEGER_FORMAT.format(value + 0); // adding 0 turns -0 into 0
}

export function bytes(value: number): string {
  const names = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  while (Math.abs(value) >= 1023.5 && unit + 1 < names.length) {
    value /= 1024;
    unit++;
  }
  const decimals = unit > 0 && Math.abs(value) < 99.95 ? 1 : 0;
  return `${value.toFixed(decimals)} ${names[unit]}`;
}

export function seconds(value: number): string {
  const size = Math.abs(value);
  if (size >= 0.9995) return `${value.toFixed(1)}s`;
  const scaled = (factor: number) => Number((value * factor).toPrecision(3));
  if (size < 0.9995e-6) return `${scaled(1e9)}ns`;
  if (size < 0.9995e-3) return `${scaled(1e6)}µs`;
  return `${scaled(1e3)}ms`;
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(1)}%`;
}

export function share(part: number, total: number): string {
  return percent(total ? part / Math.abs(total) : 0);
}

export function inUnit(value: number, unit: Unit): string {
  if (!value) return "0";
  const formatters = { number, bytes, seconds, percent };
  return formatters[unit](value);
}

export function amount(value: number, type: SampleType): string {
  return inUnit(value * type.scale, type.unit);
}

export function signed(text: string): string {
  return text === "0" || text.startsWith("-") ? text : `+${text}`;
}

export function count(value: number, singular: string, plural = `${singular}s`): string {
  return `${number(value)} ${value === 1 ? singular : plural}`;
}

/** Formats a time in UTC, as in "2026-03-01 10:00:00". Returns "" if it is unknown. */
export function dateTime(time: number): string {
  const date = new Date(time * 1000);
  if (!time || Number.isNaN(date.getTime())) return "";
  return date.toISOString().slice(0, 19).replace("T", " ");
}

export function timeOfDay(time: number): string {
  return dateTime(time).slice(11);
}
