"use strict";

// The scripts of this folder are joined into one, in the order that CMakeLists.txt gives.

const byId = (id) => document.getElementById(id);

// Strings become text nodes, so nothing from a report is ever read as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const badge = (kind, text = kind) => html("span", { class: `badge ${kind}` }, text);
const section = (title, body) => body && html("section", {}, html("h3", {}, title), body);
const definitions = (pairs) =>
  pairs.length > 0 &&
  html("dl", {}, pairs.map(([term, text]) => [html("dt", {}, term), html("dd", {}, text)]));
const place = ({ file, line, column }) => [file, line, column].filter(Boolean).join(":");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count == 1 ? "" : "s"}`;
