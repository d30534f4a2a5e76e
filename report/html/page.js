// Findings, launches and their table.

const [run, ...launches] = JSON.parse(document.getElementById("data").textContent);

function command(text) {
  const block = html("pre", {}, text);
  const copy = () => {
    getSelection().selectAllChildren(block);
    document.execCommand("copy");
  };
  return html("div", { class: "command" }, block, html("button", { class: "small", click: copy }, "copy"));
}

// Some faults, such as an endless loop, have nothing to draw.
function pictures({ check, buffer, witness, location }) {
  if (!witness) return null;
  if (witness.unwritten) return section("Output", unwrittenPicture(witness));
  if ([witness.byte_offset, witness.access_bytes, witness.buffer_bytes].includes(undefined)) return null;
  if (check === "data-race" && witness.other) return section("The two threads", racePicture(witness, location));
  if (check === "uninitialized-read") return section("Buffer", unsetPicture(witness));
  const view = witness.strides && section("The view in its storage", viewPicture(witness));
  return html("div", {},
    !(view && check === "outside-view") && section("Buffer (not to scale)", bufferPicture(buffer ?? "buffer", witness)), view);
}

function siteView(launch, index, causes) {
  const finding = launch.findings[index];
  const { witness, location, expression, guards } = finding;
  return [
    section(place(location), source(launch, location, 2)),
    witness?.other && section(`The other thread: ${place(witness.other.location)}`, source(launch, witness.other.location, 0)),
    section("Cause", causes.length > 0 && causes.map((cause) =>
      [html("p", { class: "cause" }, cause.message), cause.location && source(launch, cause.location, 0)])),
    html("div", { class: "columns" },
      section(witness ? "Counterexample" : "Details", definitions(launch.finding_details[index])),
      pictures(finding)),
    html("div", { class: "columns" },
      section("Index, with the counterexample's values", expression && html("div", { class: "tree" }, tree(expression, true))),
      section("Guards that let it through", (guards || expression) && html("div", { class: "tree" },
        guards?.map((guard) => tree(guard, guards.length < 3)) ?? html("span", { class: "dim" }, "none")))),
  ];
}

// The first few, and a button for the rest.
function someOf(items, atFirst, noun, view) {
  const rest = items.slice(atFirst);
  const more = html("button", { class: "more", click: () => more.replaceWith(...rest.map(view)) },
    `Show ${counted(rest.length, `more ${noun}`)}`);
  return [items.slice(0, atFirst).map(view), rest.length > 0 && more];
}

function otherSite(launch, index) {
  const { status, check, location, message } = launch.findings[index];
  const expand = () => site.children.length === 1 && fill(site, {}, siteView(launch, index, []));
  const site = html("details", { class: "site", toggle: expand },
    html("summary", {}, badge(status, check), " ",
      html("span", { class: "dim mono" }, place({ ...location, file: location.file.split("/").at(-1) })), " ", message));
  return site;
}

const FINDINGS_AT_FIRST = 10;
const SITES_AT_FIRST = 5;

function bugView(launch, sites) {
  const [first, ...others] = sites;
  const { status, check, accepted, message, witness, confirmed } = launch.findings[first];
  const causes = new Map(sites.flatMap((site) => launch.findings[site].causes).map((cause) => [cause.message, cause]));
  const replay = witness && launch.command && confirmed !== "launch" &&
    `${launch.command.replace(/^kcheck/, "kcheck -o witness.json")}; kcheck replay witness.json`;
  return html("article", {},
    html("h2", {}, badge(status, check), " ", accepted && [badge("accepted"), " "], message),
    siteView(launch, first, [...causes.values()]),
    section(`The same bug at ${counted(others.length, "more site")}`,
      others.length > 0 && someOf(others, SITES_AT_FIRST, "site", (site) => otherSite(launch, site))),
    section("Replay", replay && command(replay)));
}

function launchView(launch) {
  const facts = [
    ["kernel", launch.kernel], ["source", launch.source], ["result", !launch.error && launch.outcome],
    ["checks", launch.checks.join(", ")], ...launch.details,
    ...(launch.warnings ?? []).map((warning) => ["warning", warning]),
    ["command", launch.command && html("code", {}, launch.command)],
  ];
  return html("tr", { class: "body" }, html("td", { colspan: 5 },
    launch.error && html("article", {}, html("pre", {}, launch.error)),
    someOf(launch.bugs, FINDINGS_AT_FIRST, "finding", (sites) => bugView(launch, sites)),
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
  const { kernel, origin, findings, bugs } = launch;
  const result = findings.length > 0 ? findings[0].message : launch.outcome.split("\n")[0];
  const row = html("tr", {
    class: "launch", tabindex: 0, "aria-expanded": false,
    click: () => toggleRow(row, launch),
    keydown: (event) => event.key === "Enter" && toggleRow(row, launch),
  },
    html("td", {}, isAccepted(launch) ? badge("accepted") : badge(launch.verdict)),
    html("td", { class: "mono", title: kernel }, kernel),
    html("td", { class: "mono path", title: origin }, html("bdi", {}, origin)),
    html("td", { title: result }, bugs.length > 1 && `${bugs.length} findings: `, result),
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
