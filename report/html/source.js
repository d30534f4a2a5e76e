// Source lines, with the place of a finding marked.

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
  const toggle = () => line.replaceWith(markedText(text, column, !isWhole));
  const line = html("span", { class: "text" },
    cutsHead ? "… " + before.slice(-head) : before,
    html("mark", {}, token),
    html("span", { class: "subscript" }, subscript.slice(0, tail)),
    rest.slice(0, Math.max(0, tail - subscript.length)),
    cutsTail && " …",
    (isWhole || cutsHead || cutsTail) && [" ", html("button", { class: "small", click: toggle },
      isWhole ? "show less" : `show all ${text.length.toLocaleString("en")} columns`)]);
  return line;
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
