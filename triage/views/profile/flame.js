// Zoom and search for the SVG that flame_svg.c writes. Text from a bundle is only ever read and written as textContent.
"use strict";
(() => {
  const svg = document.documentElement;
  const margin = Number(svg.dataset.margin);
  const padding = Number(svg.dataset.padding);
  const charWidth = Number(svg.dataset.character);
  const total = Number(svg.dataset.total);
  const hint = document.getElementById("hint");
  // A parent comes before its children, so one pass over `frames` can propagate a flag down the tree.
  const frames = [];
  const frameOf = new Map();
  for (const group of document.getElementById("frames").children) {
    const [title, rect, text] = group.children;
    const [name, amount] = title.textContent.split("\n");
    const { parent, start, width, label } = group.dataset;
    const frame = {
      group, rect, text, name, amount, label,
      parent: frames[parent],
      start: Number(start),
      width: Number(width),
    };
    frames.push(frame);
    frameOf.set(group, frame);
  }

  const searchBox = document.createElementNS(svg.namespaceURI, "foreignObject");
  const input = document.createElementNS("http://www.w3.org/1999/xhtml", "input");
  Object.assign(input, { type: "search", placeholder: "Search, as text or a regular expression" });
  input.setAttribute("aria-label", "Search");
  input.style.cssText = "width:296px;height:24px;margin:2px;box-sizing:border-box";
  setAttributes(searchBox, { y: 6, width: 300, height: 28 });
  searchBox.append(input);
  svg.append(searchBox);

  let zoomed = frames[0];
  let status = "";

  function setAttributes(element, attributes) {
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  }

  // Shortens a label to fit a frame, in the same way as flame_svg.c.
  function fitLabel(label, width) {
    const columns = Math.floor((width - 2 * padding) / charWidth);
    if (columns < 3) return "";
    if (label.length <= columns) return label;
    const lastPart = label.slice(label.lastIndexOf(".") + 1);
    if (lastPart.length + 2 <= columns) return "…" + label.slice(1 - columns);
    if (lastPart.length <= columns) return lastPart;
    return lastPart.slice(0, columns - 1) + "…";
  }

  function draw() {
    const graphWidth = Math.max(600, window.innerWidth - 20) - 2 * margin;
    setAttributes(svg, { width: graphWidth + 2 * margin });
    setAttributes(searchBox, { x: graphWidth + margin - 300 });
    const ancestors = new Set();
    for (let frame = zoomed.parent; frame; frame = frame.parent) ancestors.add(frame);
    const scale = graphWidth / (zoomed.width || 1);
    for (const frame of frames) {
      frame.inside = frame === zoomed || Boolean(frame.parent?.inside);
      const width = frame.inside ? frame.width * scale : graphWidth;
      const shown = ancestors.has(frame) || (frame.inside && width >= 0.2);
      frame.group.classList.toggle("away", !shown);
      frame.group.classList.toggle("above", ancestors.has(frame));
      if (!shown) continue;
      const x = margin + (frame.inside ? (frame.start - zoomed.start) * scale : 0);
      setAttributes(frame.rect, { x, width });
      setAttributes(frame.text, { x: x + padding });
      frame.text.textContent = fitLabel(frame.label, width);
    }
  }

  function matcher(query) {
    let pattern = null;
    try {
      pattern = new RegExp(query);
    } catch {
      // A pasted name, such as "(*Server).Serve", is no regular expression.
    }
    return (frame) => frame.name.includes(query) || frame.label.includes(query) || Boolean(pattern?.test(frame.name));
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
    zoomed = frame;
    draw();
  }

  const frameAt = (event) => frameOf.get(event.target.parentNode);
  svg.addEventListener("click", (event) => {
    const frame = frameAt(event);
    if (frame) zoom(frame);
  });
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
