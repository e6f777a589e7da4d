// Zoom and search for flame.c's picture. Text from a bundle is only ever read and written as textContent.
"use strict";
(() => {
  const svg = document.documentElement;
  const [margin, padding, character, total] =
    ["margin", "padding", "character", "total"].map((key) => Number(svg.dataset[key]));
  const hint = document.getElementById("hint");
  const frames = [];
  const frameOf = new Map();
  for (const group of document.getElementById("frames").children) {
    const [title, rect, text] = group.children;
    const [name, amount] = title.textContent.split("\n");
    const { parent, start, width, label } = group.dataset;
    const frame = { group, rect, text, name, amount, label, parent: frames[parent], start: +start, width: +width };
    frames.push(frame);
    frameOf.set(group, frame);
  }

  const box = document.createElementNS(svg.namespaceURI, "foreignObject");
  const input = document.createElementNS("http://www.w3.org/1999/xhtml", "input");
  Object.assign(input, { type: "search", placeholder: "Search, as text or a regular expression" });
  input.setAttribute("aria-label", "Search");
  input.style.cssText = "width:296px;height:24px;margin:2px;box-sizing:border-box";
  place(box, { y: 6, width: 300, height: 28 });
  box.append(input);
  svg.append(box);

  let focus = frames[0];
  let status = "";

  function place(element, attributes) {
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  }

  function fitted(label, width) {
    const columns = Math.floor((width - 2 * padding) / character);
    if (columns < 3) return "";
    if (label.length <= columns) return label;
    const lastPart = label.slice(label.lastIndexOf(".") + 1);
    if (lastPart.length + 2 <= columns) return "…" + label.slice(1 - columns);
    return lastPart.length <= columns ? lastPart : lastPart.slice(0, columns - 1) + "…";
  }

  function draw() {
    const room = Math.max(600, window.innerWidth - 20) - 2 * margin;
    place(svg, { width: room + 2 * margin });
    place(box, { x: room + margin - 300 });
    const above = new Set();
    for (let frame = focus.parent; frame; frame = frame.parent) above.add(frame);
    const scale = room / (focus.width || 1);
    for (const frame of frames) {
      frame.inside = frame === focus || Boolean(frame.parent?.inside);
      const width = frame.inside ? frame.width * scale : room;
      const shown = above.has(frame) || (frame.inside && width >= 0.2);
      frame.group.classList.toggle("away", !shown);
      frame.group.classList.toggle("above", above.has(frame));
      if (!shown) continue;
      const x = margin + (frame.inside ? (frame.start - focus.start) * scale : 0);
      place(frame.rect, { x, width });
      place(frame.text, { x: x + padding });
      frame.text.textContent = fitted(frame.label, width);
    }
  }

  function matcher(typed) {
    let pattern = null;
    try {
      pattern = new RegExp(typed);
    } catch {
      // A pasted name, such as "(*Server).Serve", is no regular expression.
    }
    return (frame) => frame.name.includes(typed) || frame.label.includes(typed) || Boolean(pattern?.test(frame.name));
  }

  // A stack counts once, however many of its frames match.
  function search() {
    const matches = matcher(input.value);
    let matched = 0;
    for (const frame of frames) {
      const found = Boolean(input.value && frame.parent) && matches(frame);
      frame.group.classList.toggle("match", found);
      if (found && !frame.parent.counted) matched += frame.width;
      frame.counted = found || Boolean(frame.parent?.counted);
    }
    status = input.value
      ? `Matched: ${((100 * matched) / (total || 1)).toFixed(1)}%`
      : "Click a frame to zoom. / searches, and Esc starts over.";
    hint.textContent = status;
  }

  function zoom(frame) {
    focus = frame;
    draw();
  }

  const frameAt = (event) => frameOf.get(event.target.parentNode);
  svg.addEventListener("click", (event) => frameAt(event) && zoom(frameAt(event)));
  svg.addEventListener("mouseover", (event) => {
    const frame = frameAt(event);
    hint.textContent = frame ? `${frame.amount}  ${frame.name}` : status;
  });
  input.addEventListener("input", search);
  window.addEventListener("resize", draw);
  window.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      input.value = "";
      input.blur();
      search();
      zoom(frames[0]);
    } else if (event.key === "/" && event.target !== input) {
      event.preventDefault();
      input.focus();
    }
  });
  input.value = new URLSearchParams(location.hash.slice(1)).get("search") ?? "";
  search();
  draw();
})();
