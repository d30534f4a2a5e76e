// Indices and guards as folding trees.

const PRECEDENCE = {
  "*": 9, "/": 9, "//": 9, "%": 9, "+": 8, "-": 8, "<<": 7, ">>": 7, "<": 6, "<=": 6, ">": 6,
  ">=": 6, "==": 5, "!=": 5, "&": 4, "^": 3, "|": 2, "&&": 1, "||": 0,
};
const isInfix = (node) => Object.hasOwn(PRECEDENCE, node.label) && node.operands?.length > 1;

// What lies below `depth` is shown as its value.
function formula(node, depth, least = 0) {
  if (!node.operands) return node.label.replace(/^(.{11}).{4,}(.{9})$/, "$1…$2");
  if (depth === 0) return `‹${node.float ?? node.value ?? "…"}›`;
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
    node = { ...node.operands[0], value: node.value, float: node.float, culprit: node.culprit };
  const text = shortFormula(node);
  const value = String(isCondition(node) && node.value !== undefined ? node.value != 0 : node.float ?? node.value ?? text);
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
