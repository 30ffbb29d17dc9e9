"use strict";
// Makes elements and words. Strings only ever become text nodes or attribute values, never markup.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

const polyline = (points) => "M" + points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L") + "h0";
const legendKey = (colour, label) => html("span", {}, html("i", { style: `background: ${colour}` }), label);

// Gives a canvas one pixel for each of the screen's, up to what can be drawn quickly. Returns that ratio.
function fitCanvas(canvas) {
  const ratio = Math.min(devicePixelRatio, 2);
  canvas.width = Math.max(1, canvas.clientWidth * ratio);
  canvas.height = Math.max(1, canvas.clientHeight * ratio);
  return ratio;
}

const formatCount = (count) => count.toLocaleString("en-US");
const formatNumber = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const inWords = (key) => key.replaceAll("_", " ");

function formatLength(length, inMetres) {
  if (!inMetres) return `${formatNumber(length)} ${length === 1 ? "unit" : "units"}`;
  return length < 1000 ? `${formatNumber(length)} m` : `${formatNumber(length / 1000)} km`;
}

// The largest of 1, 2 or 5 times a power of ten that is within the limit.
function roundStep(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * ([5, 2].find((digit) => digit * power <= limit) ?? 1);
}

function ticksBetween(low, high, roughCount) {
  const step = roundStep((2 * (high - low)) / roughCount);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step + 0);
}
