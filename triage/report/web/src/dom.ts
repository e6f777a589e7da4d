// Helpers that build elements. Strings only ever become text nodes and attribute values, never markup.

/** Falsy children are skipped, so `condition && element` adds an element conditionally. */
export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

export function add<Parent extends Element>(parent: Parent, ...children: Child[]): Parent {
  for (const child of children) if (child) parent.append(child);
  return parent;
}

function initElement<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    element.setAttribute(name, value === true ? "" : String(value));
  }
  return add(element, ...children);
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return initElement(document.createElement(tag), attributes, children);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[Tag] {
  return initElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Appends `child` and returns it. A chart can measure its width only once it is in the document. */
export function attach<E extends Element>(parent: Element, child: E): E {
  return parent.appendChild(child);
}

export function button(label: string, action: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

export function note(...children: Child[]): HTMLElement {
  return html("p", { class: "note" }, ...children);
}

export function emptyMessage(text: string): HTMLElement {
  return html("p", { class: "empty" }, text);
}

/** Sets a CSS custom property. The Content Security Policy forbids `style` attributes. */
export function setCssVariable<E extends HTMLElement | SVGElement>(element: E, name: string, value: number): E {
  element.style.setProperty(`--${name}`, value.toFixed(3));
  return element;
}

export function isPrinting(): boolean {
  return document.documentElement.classList.contains("paper");
}

export function showTooltip(x: number, y: number, title: string, lines: string[]): void {
  hideTooltip();
  const tip = html("div", { id: "tip", role: "tooltip" }, html("code", {}, title));
  attach(document.body, add(tip, ...lines.map((line) => html("div", {}, line))));
  const fitsBelow = y + 20 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${fitsBelow ? y + 20 : y - tip.offsetHeight - 12}px`;
}

export function hideTooltip(): void {
  document.getElementById("tip")?.remove();
}
