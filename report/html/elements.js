// A few elements around an access, for races and uninitialised reads. Sizes are BigInts.

const floorDiv = (a, b) => (a - (((a % b) + b) % b)) / b;
const span = (first, last) => (first == last ? `${first}` : `${first}..${last}`);

// `legend` lists the classes of cells with their meanings.
const figure = (kind, body, legend, caption) =>
  html("figure", { class: kind }, body,
    html("div", { class: "legend" }, legend.filter(Boolean).map(([cell, text]) =>
      html("span", {}, html("span", { class: `cell ${cell}` }), text))),
    html("figcaption", {}, caption));

// The elements of the storage that an access touches, and how many it has.
function touchedElements(witness) {
  const [start, unit] = [BigInt(witness.byte_offset), BigInt(witness.element_bytes ?? 1) || 1n];
  const end = start + BigInt(witness.access_bytes);
  return {
    start, end, unit, first: floorDiv(start, unit), last: floorDiv(end - 1n, unit),
    count: floorDiv(BigInt(witness.buffer_bytes) + unit - 1n, unit),
  };
}

// Cells bear their indices from the pointer, as messages count. Long ones leave room for few.
function elementRow(witness, centre, classOf, hasArrows) {
  const { first, count } = touchedElements(witness);
  const indexOf = (element) => element - first + BigInt(witness.element_index ?? first);
  const around = String(indexOf(centre)).length > 5 ? 1n : 3n;
  const elements = [];
  for (let element = centre - around; element <= centre + around; ++element) elements.push(element);
  const arrows = (arrow) => hasArrows && elements.map((element) => html("span", { class: "arrow" }, element === centre && arrow));
  return html("div", { class: "elements", style: `grid-template-columns: repeat(${elements.length}, minmax(0, 1fr))` },
    arrows("↓"),
    elements.map((element) => element < 0n || element >= count
      ? html("span", { class: "cell beyond" })
      : html("span", { class: `tick cell ${classOf(element)}`, title: indexOf(element) }, String(indexOf(element)))),
    arrows("↑"));
}

const VERBS = new Map([["read", "reads"], ["write", "writes"], ["atomic", "updates atomically"]]);

const threadCard = ({ block, thread, access }, { line }) =>
  html("p", { class: "thread" }, `block (${block?.join(", ")}), thread (${thread?.join(", ")}) `,
    html("b", {}, VERBS.get(access) ?? "accesses"), line > 0 && ` in line ${line}`);

// Of the second thread's access, a replay tells at most one byte.
function racePicture(witness, location) {
  const { start, end, unit, first, last } = touchedElements(witness);
  const byte = witness.contested_byte;
  const contested = byte !== undefined ? floorDiv(BigInt(byte), unit) : first === last ? first : null;
  const classOf = (element) => (element === contested ? "bad" : first <= element && element <= last ? "touched" : "");
  return figure("race",
    [threadCard(witness, location), elementRow(witness, contested ?? first, classOf, contested !== null),
      threadCard(witness.other, witness.other.location)],
    [contested !== null && ["bad", "both touch it"], first !== last && ["touched", "the first thread's access"]],
    `The first thread touches bytes ${span(start, end - 1n)}, and the second ` +
      (byte === undefined ? "at least one of them." : `at least byte ${byte}.`));
}

function unsetPicture(witness) {
  const { start, end, first, last } = touchedElements(witness);
  const classOf = (element) => (first <= element && element <= last ? "bad" : "");
  return figure("unset", elementRow(witness, first, classOf, false),
    [["bad", "read before any write"], ["", "not examined"]], `The read is of bytes ${span(start, end - 1n)}.`);
}
