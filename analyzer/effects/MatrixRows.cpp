// Tensor cores. Their footprints are modelled, their data is not.

#include "analyzer/effects/Descriptor.h"
#include "analyzer/effects/Table.h"

#include <llvm/ADT/StringSwitch.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

using ptx::Operand;

struct Shape {
  unsigned m = 0, n = 0, k = 0;
};

/// Takes a modifier such as m16n8k16.
std::optional<Shape> takeShape(Operation &op) {
  StringRef text = op.takePrefixed("m").value_or("");
  Shape shape;
  if (text.consumeInteger(10, shape.m) || !text.consume_front("n") ||
      text.consumeInteger(10, shape.n) || !text.consume_front("k") ||
      text.getAsInteger(10, shape.k))
    return std::nullopt;
  for (unsigned size : {shape.m, shape.n, shape.k})
    if (size < 4 || size > 256 || size % 4 != 0)
      return std::nullopt;
  return shape;
}

/// ldmatrix and stmatrix: each of the first lanes names one row of 16 bytes.
void matrixOfRows(Operation &op) {
  constexpr uint64_t rowBytes = 16;
  Emitter &ir = op.ir;
  bool loads = op.name == "ldmatrix";
  Space space = op.takeSpace();
  StringRef shape = op.takeAny({"m8n8", "m8n16", "m16n8", "m16n16"}),
            count = op.takeAny({"x1", "x2", "x4"});
  op.takeRest();
  if (shape.empty() || count.empty() || op.size() != 2)
    return op.fail();
  unsigned lanes = (shape == "m16n16" ? 16 : 8) * (count.back() - '0');
  // Up to sm_75 the other lanes need valid addresses too.
  bool allLanes = lanes >= launch::warpSize || (ir.architecture() != 0 && ir.architecture() <= 75);
  Value *bytes = ir.getInt32(rowBytes);
  if (!allLanes)
    bytes = ir.choose(ir.CreateICmpULT(laneId(ir), ir.getInt32(lanes)), bytes, ir.getInt32(0));
  ir.converge(launch::warpSize);
  Value *pointer = op.address(loads ? 1 : 0, space);
  Value *data = loads ? ir.touch(marker::Reads, pointer, bytes, rowBytes)
                      : ir.touch(marker::Writes, pointer, bytes, rowBytes, op.inputs(1));
  ir.allowOnly({Shared});
  if (loads)
    op.writeOpaque(0, data);
}

unsigned takeElementBits(Operation &op) {
  return StringSwitch<unsigned>(
             op.takeAny({"b1", "s4", "u4", "s8", "u8", "f16", "bf16", "tf32", "f32", "s32", "f64"}))
      .Case("b1", 1)
      .Cases({"s4", "u4"}, 4)
      .Cases({"s8", "u8"}, 8)
      .Cases({"f16", "bf16"}, 16)
      .Cases({"tf32", "f32", "s32"}, 32)
      .Case("f64", 64)
      .Default(0);
}

/// wmma.load and wmma.store: lines (rows or columns) at a stride that counts elements.
void stridedMatrix(Operation &op) {
  Emitter &ir = op.ir;
  bool loads = op.name == "wmma.load";
  op.take("sync");
  op.take("aligned");
  Space space = op.takeSpace();
  unsigned elementBits = takeElementBits(op);
  StringRef matrix = op.takeAny({"a", "b", "c", "d"}), layout = op.takeAny({"row", "col"});
  std::optional<Shape> shape = takeShape(op);
  if (!shape || !elementBits || matrix.empty() || layout.empty() || op.size() < 2 || op.size() > 3)
    return op.fail();
  unsigned lines = matrix == "b" ? shape->k : shape->m,
           length = matrix == "a" ? shape->k : shape->n;
  if (layout == "col")
    std::swap(lines, length);
  uint64_t lineBytes = divideCeil(length * elementBits, 8);

  Value *stride = op.size() == 3 ? op.read(2, ptx::b32) : ir.getInt32(length);
  Value *pointer = op.address(loads ? 1 : 0, space);
  ir.converge(launch::warpSize, {pointer, stride});
  // A load with a stride of 0 is the usual way to repeat one line.
  Value *isLongEnough = ir.CreateICmpUGE(stride, ir.getInt32(length));
  ir.require(
      {.condition = loads ? ir.CreateOr(isLongEnough, ir.CreateIsNull(stride)) : isLongEnough,
       .operand = stride,
       .need = "a stride of at least " + std::to_string(length)});
  stride = ir.CreateZExt(stride, ir.getInt64Ty());
  stride = elementBits >= 8 ? ir.CreateMul(stride, ir.getInt64(elementBits / 8))
                            : ir.CreateUDiv(stride, ir.getInt64(8 / elementBits));
  Value *bytes = ir.CreateAdd(ir.CreateMul(stride, ir.getInt64(lines - 1)), ir.getInt64(lineBytes));

  // The start is aligned as one thread's fragment is, but tiles may lie side by side.
  uint64_t fragmentBytes = op.elements(loads ? 0 : 1).size() * (elementBits == 64 ? 8 : 4);
  uint64_t alignment = bit_floor(std::min({fragmentBytes, lineBytes, uint64_t{32}}));
  unsigned flags = (loads ? marker::Reads : marker::Writes) | marker::Collective;
  Value *data = loads ? ir.touch(flags, pointer, bytes, alignment)
                      : ir.touch(flags, pointer, bytes, alignment, op.inputs(1));
  ir.allowOnly({Global, Shared});
  if (loads)
    op.writeOpaque(0, data);

  // The second line stands for the alignment of the stride.
  uint64_t strideAlignment = std::min(alignment, uint64_t{16});
  auto *fixed = dyn_cast<ConstantInt>(stride);
  if (!fixed || fixed->getZExtValue() % strideAlignment != 0)
    ir.touch(flags, ir.advance(pointer, stride), ir.getInt64(lineBytes), strideAlignment);
}

/// d, a or its descriptor, b's descriptor, scale-d, and for 16-bit types scale-a, scale-b,
/// transpose-a (with a descriptor only) and transpose-b.
void warpgroupMultiply(Operation &op) {
  std::optional<Shape> shape = takeShape(op);
  bool sparse = op.take("sp");
  op.takeRest();
  if (!shape || shape->m != 64 || shape->n % 8 != 0 || sparse || op.size() < 4)
    return op.fail();
  bool aInRegisters = op[1].kind == Operand::Vector, mayTranspose = shape->k == 16;
  if (mayTranspose && op.size() != (aInRegisters ? 7 : 8))
    return op.fail();
  SmallVector<Value *, 2> descriptors{op.read(2, ptx::b64)};
  if (!aInRegisters)
    descriptors.push_back(op.read(1, ptx::b64));
  op.ir.converge(warpgroupSize, descriptors);
  SmallVector<Value *, 8> inputs = op.inputs(0);
  auto readTile = [&](size_t index, unsigned rows, size_t transposeIndex) {
    Tile tile{rows, mayTranspose && op.immediate(transposeIndex) != 0};
    Value *data = readThroughDescriptor(op.ir, op.read(index, ptx::b64), tile);
    op.require(data != nullptr);
    if (data)
      inputs.push_back(data);
  };
  if (!aInRegisters)
    readTile(1, shape->m, 6);
  readTile(2, shape->n, op.size() - 1);
  op.writeOpaque(0, inputs);
}

void inRegisters(Operation &op) {
  op.takeRest();
  op.ir.converge(launch::warpSize);
  op.writeOpaque(0, op.inputs(1));
}

constexpr Row rows[] = {
    {"ldmatrix", matrixOfRows, Row::Acts},
    {"stmatrix", matrixOfRows, Row::Acts},
    {"wmma.load", stridedMatrix, Row::Acts},
    {"wmma.store", stridedMatrix, Row::Acts},
    {"wgmma.mma_async", warpgroupMultiply, Row::Acts},
    {"wmma.mma", inRegisters, Row::Acts},
    {"mma", inRegisters, Row::Acts},
    {"movmatrix", inRegisters, Row::Acts},
};

} // namespace

ArrayRef<Row> matrixRows() { return rows; }

} // namespace kcheck::effects
