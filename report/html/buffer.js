// An access in its buffer.

// The buffer fills the middle. What lies outside is drawn on a logarithmic scale, since an overrun
// of four bytes and one of gigabytes must both be seen.
function bufferPicture(name, witness) {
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
  const bytes = (count) => counted(count, "byte");
  const verdict = start < 0n ? `, ${bytes(-start)} before the start`
    : end > size ? `, ${bytes(end - size)} past the end` : "";
  const caption = `bytes ${start}..${end - 1n}${verdict}`;
  const from = size === 0n && start === 0n ? right : x(start);
  return svg("svg", { class: "picture", viewBox: `0 0 600 ${witness.reach ? 104 : 74}`, role: "img", "aria-label": caption },
    start < 0n && box("overrun", from, left),
    end > size && box("overrun", right, x(end)),
    box("buffer", left, right),
    box("access", from, x(end)),
    label("", (left + right) / 2, 43, `${name.slice(0, 22)}: ${bytes(size)}`, "middle"),
    label("bad", from < 200 ? from : x(end), 16, caption),
    label("", left, 68, "0", "start"),
    label("", right, 68, String(size), "end"),
    witness.reach && [
      svg("path", { class: "reach", d: `M${x(reach[0])} 74v7H${x(reach[1])}v-7` }),
      label("reach", (x(reach[0]) + x(reach[1])) / 2, 97, `all threads stay within bytes ${reach[0]}..${reach[1] - 1n}`),
    ]);
}
