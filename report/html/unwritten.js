// The part of an output that no thread writes.

const MOST_LINES = 40n;
const LEAST_SHARE = 0.04;

// Where the unwritten range of an axis starts and how long it is, in percent. Where there are too
// many elements to draw each, whatever is not empty gets room to be seen.
function sharesOf({ size, first, last }) {
  const [before, within, after] = [first, last - first + 1n, size - last - 1n].map((count) =>
    count > 0n ? Math.max(Number(count) / Number(size), size > MOST_LINES ? LEAST_SHARE : 0) : 0);
  return [before, within].map((share) => (100 * share) / (before + within + after));
}

const axisEnds = ({ name, size }, direction) =>
  html("div", { class: `ends ${direction}` }, ["0", name, String(size - 1n)].map((text) => html("span", { class: "tick" }, text)));

// Without `down` it is a bar.
function plane(kind, across, down) {
  const [left, width] = sharesOf(across);
  const [top, height] = down ? sharesOf(down) : [0, 100];
  const step = (axis) => `${axis && axis.size <= MOST_LINES ? 100 / Number(axis.size) : 100}%`;
  return [
    down ? axisEnds(down, "down") : html("span", {}),
    html("div", { class: "cell area", style: `height: ${down ? Math.min(160, Math.max(64, 16 * Number(down.size))) : 22}px` },
      html("div", { class: `cell ${kind}`, style: `left: ${left}%; width: ${width}%; top: ${top}%; height: ${height}%` }),
      html("div", { class: "lines", style: `background-size: ${step(across)} ${step(down)}` })),
    html("span", {}), axisEnds(across, "across"),
  ];
}

// Two axes span a plane, first of all those that narrow the part down. Any further such one is a bar.
function unwrittenPicture({ shape = [], unwritten }) {
  const names = { 1: ["index"], 2: ["row", "column"] }[shape.length];
  const all = shape.map((size, axis) => ({
    name: names?.[axis] ?? `axis ${axis}`, size: BigInt(size),
    first: BigInt(unwritten.first[axis] ?? 0), last: BigInt(unwritten.last[axis] ?? 0),
  }));
  const axes = all.filter(({ size }) => size > 1n);
  if (axes.length === 0) return null;
  const isWhole = ({ size, first, last }) => last - first + 1n === size;
  const chosen = [...axes].sort((a, b) => isWhole(b) - isWhole(a)).slice(-2);
  const [across, down] = axes.filter((axis) => chosen.includes(axis)).reverse();
  const bars = axes.filter((axis) => !chosen.includes(axis) && !isWhole(axis));
  const volume = all.reduce((product, { first, last }) => product * (last - first + 1n), 1n);
  const total = all.reduce((product, { size }) => product * size, 1n);
  const elements = BigInt(unwritten.elements);
  const kind = elements === volume ? "bad" : "partly";
  const part = `[${all.map(({ first, last }) => span(first, last)).join(", ")}]`;
  return figure("unwritten",
    html("div", { class: "plane" }, plane(kind, across, down), bars.map((axis) => plane(kind, axis))),
    [[kind, kind === "bad" ? "never written" : "holds elements that are never written"], volume < total && ["", "not shown to be unwritten"]],
    (kind === "bad" ? `No thread writes ${part}: ${elements.toLocaleString("en")} of ${counted(total, "element")}.`
      : `No thread writes ${elements.toLocaleString("en")} of the ${counted(volume, "element")} in ${part}. The report does not say which.`) +
      (bars.length > 0 ? " The plane is that of the indices marked below it." : "") +
      (axes.some(({ size }) => size > MOST_LINES) ? " Thin parts are drawn wider." : ""));
}
