// A strided view in its storage, which is wrapped into rows. All counts are elements, as BigInts.

const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

// The view's lowest element, and the axes that lead on from it, the longest stride first.
function layoutOf(witness, unit) {
  let lowest = BigInt(witness.view_offset ?? 0) / unit;
  const axes = witness.shape.map((size, axis) => ({ size: BigInt(size), stride: BigInt(witness.strides[axis] ?? 0) }));
  const isEmpty = axes.some(({ size }) => size <= 0n);
  for (const axis of axes.filter(({ stride }) => stride < 0n)) {
    lowest += axis.stride * (axis.size - 1n);
    axis.stride = -axis.stride;
  }
  const moving = axes.filter(({ size, stride }) => size > 1n && stride > 0n).sort((a, b) => compare(b.stride, a.stride));
  let reach = 0n;
  for (const axis of [...moving].reverse()) {
    axis.reachBelow = reach;
    reach += axis.stride * (axis.size - 1n);
  }
  return { lowest, highest: lowest + reach, axes: moving, isEmpty };
}

// Axes that overlap leave a choice of indices. Undefined if there are too many to try.
function isInView({ lowest, axes, isEmpty }, element) {
  let triesLeft = 2000;
  const reaches = (rest, depth) => {
    if (depth === axes.length) return rest === 0n;
    const { size, stride, reachBelow } = axes[depth];
    let index = rest / stride < size ? rest / stride : size - 1n;
    for (; index >= 0n && rest - index * stride <= reachBelow && --triesLeft > 0; --index)
      if (reaches(rest - index * stride, depth + 1)) return true;
    return false;
  };
  return (!isEmpty && element >= lowest && reaches(element - lowest, 0)) || (triesLeft > 0 ? false : undefined);
}

// How long a row should be, so that the view's gaps line up, and how much of one the view spans.
function rowsOf({ axes }) {
  const outer = axes.slice(0, -1).reverse();
  const axis = outer.find(({ stride, reachBelow }) => stride > reachBelow + 1n) ?? outer[0];
  return axis ? { pitch: axis.stride, width: axis.reachBelow } : { pitch: 16n, width: 15n };
}

// All of least..greatest if they are few, or else runs around the marks, as [first, last].
function runsAround(marks, least, greatest, most) {
  if (greatest - least < most) return [[least, greatest]];
  const runs = [];
  for (const mark of [least, greatest, ...marks].sort(compare)) {
    const [first, last] = [mark - 1n < least ? least : mark - 1n, mark + 1n > greatest ? greatest : mark + 1n];
    if (runs.length > 0 && first <= runs.at(-1)[1] + 2n) runs.at(-1)[1] = last;
    else runs.push([first, last]);
  }
  return runs;
}

// The numbers of the runs, with null for each gap between two.
const listRuns = (runs) => runs.flatMap(([first, last], i) =>
  [...(i > 0 ? [null] : []), ...Array.from({ length: Number(last - first) + 1 }, (_, at) => first + BigInt(at))]);

const MOST_COLUMNS = 32n;
const MOST_ROWS = 12n;

function viewPicture(witness) {
  const { unit, first, last, count } = touchedElements(witness);
  const layout = layoutOf(witness, unit);
  const { pitch, width } = rowsOf(layout);
  const rowOf = (element) => floorDiv(element, pitch);
  const columnOf = (element) => element - rowOf(element) * pitch;
  const marks = layout.isEmpty ? [first, last] : [first, last, layout.lowest, layout.highest];
  const extent = [0n, count > 0n ? count - 1n : 0n, ...marks].map(rowOf).sort(compare);
  const columnRuns = runsAround([...marks, layout.lowest + width].map(columnOf), 0n, pitch - 1n, MOST_COLUMNS);
  const columns = listRuns(columnRuns);
  const rows = listRuns(runsAround(extent, extent[0], extent.at(-1), MOST_ROWS));

  let isKnown = true;
  const gap = (dots) => html("span", { class: "tick gap" }, dots);
  const cell = (element) => {
    const isStored = 0n <= element && element < count;
    const inside = isStored && isInView(layout, element);
    isKnown &&= inside !== undefined;
    const kind = first <= element && element <= last ? (inside ? "touched" : "bad") : inside ? "inside" : isStored ? "" : "beyond";
    return html("span", { class: `cell ${kind}`, title: `element ${element} of the storage` });
  };
  const grid = html("div", { class: "storage", style: `grid-template-columns: max-content repeat(${columns.length}, minmax(0, 22px))` },
    html("span", {}),
    columnRuns.map(([from, to], i) =>
      html("span", { class: "tick", title: from, style: `grid-column: span ${Number(to - from) + (i + 1 < columnRuns.length ? 2 : 1)}` }, `+${from}`)),
    rows.map((row) => row === null
      ? [html("span", {}), columns.map((column) => gap(column !== null && "⋮"))]
      : [html("span", { class: "tick row" }, String(row * pitch)),
        columns.map((column) => (column === null ? gap("⋯") : cell(row * pitch + column)))]));
  const has = (kind) => grid.querySelector(`.${kind}`);
  return isKnown && figure("view", grid,
    [["inside", "the view"], ["", "the rest of its storage"], has("bad") && ["bad", "accessed, outside the view"],
      has("touched") && ["touched", "accessed, in the view"]],
    `The storage has ${counted(count, "element")}, in rows of ${pitch} here. The view starts at ` +
      `${BigInt(witness.view_offset ?? 0) / unit}, with shape [${witness.shape.join(", ")}] and strides ` +
      `[${witness.strides.join(", ")}]. The access is at ${span(first, last)}.`);
}
