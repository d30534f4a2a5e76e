
"use strict";

const [run, ...launches] = JSON.parse(document.getElementById("data").textContent);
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

// Source

const CHARACTERS_BEFORE = 110;
const CHARACTERS_AFTER = 260;

// Splits a line into what precedes the marked token, the token, its subscript and the rest.
function splitLine(text, byteColumn) {
  const before = new TextDecoder().decode(new TextEncoder().encode(text).slice(0, byteColumn - 1));
  const [token] = text.slice(before.length).match(/^(\w+|.?)/u);
  const start = before.length + token.length;
  let end = start;
  for (let depth = 0; end < text.length && (depth > 0 || text[end] === "["); ++end)
    depth += (text[end] === "[") - (text[end] === "]");
  return [before, token, text.slice(start, end), text.slice(end)];
}

function markedText(text, column, isWhole) {
  const [before, token, subscript, rest] = splitLine(text, column || text.search(/\S|$/) + 1);
  const [head, tail] = isWhole ? [Infinity, Infinity] : [CHARACTERS_BEFORE, CHARACTERS_AFTER];
  const cutsHead = before.length > head;
  const cutsTail = subscript.length + rest.length > tail;
  const toggle = () => span.replaceWith(markedText(text, column, !isWhole));
  const span = html("span", { class: "text" },
    cutsHead ? "… " + before.slice(-head) : before,
    html("mark", {}, token),
    html("span", { class: "subscript" }, subscript.slice(0, tail)),
    rest.slice(0, Math.max(0, tail - subscript.length)),
    cutsTail && " …",
    (isWhole || cutsHead || cutsTail) && [" ", html("button", { class: "small", click: toggle },
      isWhole ? "show less" : `show all ${text.length.toLocaleString("en")} columns`)]);
  return span;
}

function source(launch, location, context) {
  const lines = (launch.source_lines ?? []).filter(
    ({ file, line }) => file === location.file && Math.abs(line - location.line) <= context);
  return lines.length > 0 && html("div", { class: "source" }, lines.map(({ line, text }) =>
    html("div", { class: line === location.line ? "marked" : "" },
      html("span", { class: "number" }, line),
      line === location.line
        ? markedText(text, location.column, false)
        : html("span", { class: "text" }, text))));
}

// Expressions

const PRECEDENCE = {
  "*": 9, "/": 9, "//": 9, "%": 9, "+": 8, "-": 8, "<<": 7, ">>": 7, "<": 6, "<=": 6, ">": 6,
  ">=": 6, "==": 5, "!=": 5, "&": 4, "^": 3, "|": 2, "&&": 1, "||": 0,
};
const isInfix = (node) => Object.hasOwn(PRECEDENCE, node.label) && node.operands?.length > 1;

// What lies below `depth` is shown as its value.
function formula(node, depth, least = 0) {
  if (!node.operands) return node.label.replace(/^(.{11}).{4,}(.{9})$/, "$1…$2");
  if (depth === 0) return `‹${node.value ?? "…"}›`;
  if (!isInfix(node)) {
    const [a, b, c] = node.operands.map((operand) => formula(operand, depth - 1, 10));
    if (node.label === "?:" && c) return least > 0 ? `(${a} ? ${b} : ${c})` : `${a} ? ${b} : ${c}`;
    if (/^[-!~]$/.test(node.label)) return node.label + a;
    const inner = node.operands.map((operand) => formula(operand, depth - 1));
    if (node.label === "[]") return `${a}[${inner.slice(1).join("][")}]`;
    if (node.label === "load" && node.operands[0].label === "[]") return inner[0];
    return `${node.label}(${inner.join(", ")})`;
  }
  const level = PRECEDENCE[node.label];
  const text = terms(node).map((term, i) => formula(term, depth - 1, level + Math.min(i, 1)));
  return level < least ? `(${text.join(` ${node.label} `)})` : text.join(` ${node.label} `);
}

const DEEPEST_FORMULA = 8;
const FORMULA_WIDTH = 48;

// As much detail as fits a row, so that the node's own operator is never cut off.
function shortFormula(node) {
  if (!node.operands) return node.label;
  let depth = DEEPEST_FORMULA;
  while (depth > 1 && formula(node, depth).length > FORMULA_WIDTH) --depth;
  return formula(node, depth);
}

// Generated indices are long sums, which read better as one list than as a staircase.
const terms = (node) => (node.operands ?? []).flatMap((operand) =>
  ["+", "&&", "||"].includes(node.label) && operand.label === node.label && isInfix(operand) && !operand.culprit
    ? terms(operand) : [operand]);

const holdsCulprit = (node) => (node.operands ?? []).some((o) => o.culprit || holdsCulprit(o));
const isCondition = (node) => /^([<>]=?|[=!]=|&&|\|\||!)$/.test(node.label);

function tree(node, isOpen) {
  const isAddress = node.label === "[]";
  // A load's row would repeat that of its address.
  if (node.label === "load" && node.operands?.[0].label === "[]")
    node = { ...node.operands[0], value: node.value, culprit: node.culprit };
  const text = shortFormula(node);
  const value = String(isCondition(node) && node.value !== undefined ? node.value != 0 : node.value ?? text);
  const row = html(node.operands ? "summary" : "div", { class: node.culprit ? "node culprit" : "node" },
    html("span", { class: "formula", title: formula(node, DEEPEST_FORMULA) }, text),
    value !== text && html("span", { class: "value" }, `${isAddress ? "at" : "="} ${value}`),
    node.culprit && html("span", { class: "value" }, "← goes wrong"));
  if (!node.operands) return row;
  const expand = () => {
    const parts = terms(node).filter((term, i) => node.label !== "[]" || i > 0 || term.operands);
    if (details.children.length === 1) details.append(...parts.map((term) => tree(term, node.label === "[]")));
  };
  const details = html("details", { toggle: expand }, row);
  if (isOpen || node.culprit || holdsCulprit(node)) {
    expand();
    details.open = true;
  }
  return details;
}

// The buffer

// The buffer fills the middle. What lies outside is drawn on a logarithmic scale, since an overrun
// of four bytes and one of gigabytes must both be seen.
function bufferPicture(name, witness) {
  if ([witness?.byte_offset, witness?.access_bytes, witness?.buffer_bytes].includes(undefined)) return null;
  const [start, size] = [BigInt(witness.byte_offset), BigInt(witness.buffer_bytes)];
  const end = start + BigInt(witness.access_bytes);
  const reach = witness.reach?.map(BigInt) ?? [start, end];
  const left = start < 0n || reach[0] < 0n ? 130 : 10;
  const right = end > size || reach[1] > size ? 470 : 590;
  const outside = (bytes) => Math.min(110, 14 + 3 * Math.log2(Number(bytes)));
  const x = (byte) => byte < 0n ? left - outside(-byte) : byte > size ? right + outside(byte - size)
    : left + ((right - left) * Number(byte)) / Math.max(1, Number(size));
  const box = (kind, from, to) =>
    svg("rect", { class: kind, x: from, y: 24, width: Math.max(to - from, 5), height: 30 });
  const label = (kind, at, y, text, anchor = at < 200 ? "start" : at > 400 ? "end" : "middle") =>
    svg("text", { class: kind, x: at, y, "text-anchor": anchor }, text);
  const bytes = (count) => `${count.toLocaleString("en")} byte${count === 1n ? "" : "s"}`;
  const verdict = start < 0n ? `, ${bytes(-start)} before the start`
    : end > size ? `, ${bytes(end - size)} past the end` : "";
  const caption = `bytes ${start}..${end - 1n}${verdict}`;
  const from = size === 0n && start === 0n ? right : x(start);
  return svg("svg", { class: "picture", viewBox: `0 0 600 ${witness.reach ? 104 : 74}`, role: "img", "aria-label": caption },
    start < 0n && box("overrun", from, left),
    end > size && box("overrun", right, x(end)),
    box("buffer", left, right),
    box("access", from, x(end)),
    label("", (left + right) / 2, 43, `${(name ?? "buffer").slice(0, 22)}: ${bytes(size)}`, "middle"),
    label("bad", from < 200 ? from : x(end), 16, caption),
    label("", left, 68, "0", "start"),
    label("", right, 68, String(size), "end"),
    witness.reach && [
      svg("path", { class: "reach", d: `M${x(reach[0])} 74v7H${x(reach[1])}v-7` }),
      label("reach", (x(reach[0]) + x(reach[1])) / 2, 97, `all threads stay within bytes ${reach[0]}..${reach[1] - 1n}`),
    ]);
}

// Launches

function command(text) {
  const block = html("pre", {}, text);
  const copy = () => {
    getSelection().selectAllChildren(block);
    document.execCommand("copy");
  };
  return html("div", { class: "command" }, block, html("button", { class: "small", click: copy }, "copy"));
}

function findingView(launch, finding, index) {
  const { witness, location, expression, guards, causes } = finding;
  const replay = witness && launch.command && finding.confirmed !== "launch" &&
    `${launch.command.replace(/^kcheck/, "kcheck -o witness.json")}; kcheck replay witness.json`;
  return html("article", {},
    html("h2", {}, badge(finding.status, finding.check), " ", finding.accepted && [badge("accepted"), " "], finding.message),
    section(place(location), source(launch, location, 2)),
    witness?.other && section(`The other thread: ${place(witness.other.location)}`, source(launch, witness.other.location, 0)),
    section("Cause", causes.length > 0 && causes.map((cause) =>
      [html("p", { class: "cause" }, cause.message), cause.location && source(launch, cause.location, 0)])),
    html("div", { class: "columns" },
      section(witness ? "Counterexample" : "Details", definitions(launch.finding_details[index])),
      section("Buffer (not to scale)", bufferPicture(finding.buffer, witness))),
    html("div", { class: "columns" },
      section("Index, with the counterexample's values", expression && html("div", { class: "tree" }, tree(expression, true))),
      section("Guards that let it through", (guards || expression) && html("div", { class: "tree" },
        guards?.map((guard) => tree(guard, guards.length < 3)) ?? html("span", { class: "dim" }, "none")))),
    section("Replay", replay && command(replay)));
}

const FINDINGS_AT_FIRST = 10;

function launchView(launch) {
  const views = (from, to) => launch.findings.slice(from, to).map((f, i) => findingView(launch, f, from + i));
  const others = html("button", { click: () => others.replaceWith(...views(FINDINGS_AT_FIRST)) },
    `Show ${launch.findings.length - FINDINGS_AT_FIRST} more findings`);
  const facts = [
    ["kernel", launch.kernel], ["source", launch.source], ["result", !launch.error && launch.outcome],
    ["checks", launch.checks.join(", ")], ...launch.details,
    ...(launch.warnings ?? []).map((warning) => ["warning", warning]),
    ["command", launch.command && html("code", {}, launch.command)],
  ];
  return html("tr", { class: "body" }, html("td", { colspan: 5 },
    launch.error && html("article", {}, html("pre", {}, launch.error)),
    views(0, FINDINGS_AT_FIRST),
    launch.findings.length > FINDINGS_AT_FIRST && others,
    definitions(facts.filter(([, text]) => text))));
}

function toggleRow(row, launch) {
  const opens = row.getAttribute("aria-expanded") !== "true";
  row.setAttribute("aria-expanded", opens);
  if (!opens) return row.nextSibling.remove();
  row.after(launchView(launch));
  for (const box of row.nextSibling.querySelectorAll(".tree"))
    box.scrollTop = (box.querySelector(".culprit")?.offsetTop ?? 0) - box.clientHeight / 2;
}

const isAccepted = (launch) => launch.findings.length > 0 && launch.findings.every((f) => f.accepted);

function launchRow(launch) {
  const { kernel, origin, findings } = launch;
  const result = findings.length > 0 ? findings[0].message : launch.outcome.split("\n")[0];
  const row = html("tr", {
    class: "launch", tabindex: 0, "aria-expanded": false,
    click: () => toggleRow(row, launch),
    keydown: (event) => event.key === "Enter" && toggleRow(row, launch),
  },
    html("td", {}, isAccepted(launch) ? badge("accepted") : badge(launch.verdict)),
    html("td", { class: "mono", title: kernel }, kernel),
    html("td", { class: "mono path", title: origin }, html("bdi", {}, origin)),
    html("td", { title: result }, findings.length > 1 && `${findings.length} findings: `, result),
    html("td", { class: "time" }, launch.cached ? "cached" : `${Math.round(launch.seconds * 1000)} ms`));
  return row;
}

// The table

const VERDICTS = ["refuted", "error", "unknown", "proved"];
const ROWS_AT_A_TIME = 200;
const rank = (launch) => VERDICTS.indexOf(isAccepted(launch) ? "unknown" : launch.verdict);
launches.sort((a, b) => rank(a) - rank(b));
const searchText = launches.map((launch) =>
  [launch.kernel, launch.origin, launch.source, launch.verdict, launch.error,
    ...launch.findings.flatMap((f) => [f.check, f.buffer, f.message])].join(" ").toLowerCase());
const view = { verdict: "all", matches: [], shown: 0 };

function showMore() {
  byId("rows").append(...view.matches.slice(view.shown, view.shown + ROWS_AT_A_TIME).map(launchRow));
  view.shown = Math.min(view.matches.length, view.shown + ROWS_AT_A_TIME);
  byId("shown").textContent = view.shown > 0 ? `Showing ${view.shown} of ${view.matches.length}` : "No launch matches";
  byId("more").hidden = view.shown === view.matches.length;
}

function filter() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  view.matches = launches.filter((launch, i) =>
    ["all", launch.verdict].includes(view.verdict) && words.every((word) => searchText[i].includes(word)));
  view.shown = 0;
  for (const button of byId("verdicts").children)
    button.setAttribute("aria-pressed", button.value === view.verdict);
  byId("rows").replaceChildren();
  showMore();
}

for (const verdict of ["all", ...VERDICTS]) {
  const count = launches.filter((launch) => ["all", launch.verdict].includes(verdict)).length;
  const choose = () => {
    view.verdict = verdict;
    filter();
  };
  if (count > 0) byId("verdicts").append(html("button", { value: verdict, click: choose }, `${verdict} ${count}`));
}
byId("summary").textContent = run.summary;
const runWarnings = [...run.stale.map((entry) => `Stale baseline entry: ${entry}`), ...run.unchecked];
fill(byId("stale"), {}, runWarnings.map((warning) => html("li", {}, warning)));
byId("search").addEventListener("input", filter);
byId("more").addEventListener("click", showMore);
filter();
// With many failures the table is the better overview.
if (launches.length > 0 && launches.filter((launch) => launch.verdict !== "proved").length <= 5 &&
    (launches[0].verdict !== "proved" || launches.length === 1))
  toggleRow(byId("rows").firstChild, launches[0]);
