// Tensor maps, and the copies through them.

#include "analyzer/effects/MapFields.h"
#include "analyzer/effects/Protocols.h"
#include "analyzer/effects/Table.h"
#include "analyzer/launch/TensorMap.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

namespace layout = launch::tensor_map;

/// A copy moves whole pieces of this many bytes.
constexpr uint64_t piece = 16;

class MappedBox {
public:
  MappedBox(Emitter &ir, const MapFields &map, ArrayRef<Value *> corner)
      : ir(ir), map(map), corner(corner) {}

  /// In shared memory, where each row takes the whole width of a swizzle.
  Value *bytes() {
    Value *total = ir.CreateBinaryIntrinsic(Intrinsic::smax, rowBytes(), map.swizzle);
    for (Value *side : drop_begin(map.sides))
      total = ir.CreateMul(total, side);
    return total;
  }

  void requireRank() {
    Value *fits = ir.CreateICmpEQ(map.rank, number(corner.size()));
    ir.require({.condition = ir.CreateOr(isUndescribed(), fits),
                .operand = map.rank,
                .need = "a tensor map of rank " + std::to_string(corner.size())});
  }

  /// What the driver would have asked. Nothing validates a map that a kernel makes.
  void requireDriversRules() {
    for (const auto [extent, side] : zip_equal(map.extents, map.sides)) {
      ir.require({.condition = ir.CreateICmpSGT(extent, number(0)),
                  .operand = extent,
                  .need = "a tensor map whose extents are at least 1"});
      ir.require({.condition = ir.CreateICmpULT(ir.CreateSub(side, number(1)), number(256)),
                  .operand = side,
                  .need = "a box whose sides are from 1 to 256"});
    }
    Value *row = rowBytes();
    ir.require({.condition = isWholePieces(row),
                .operand = row,
                .need = "a box whose rows are multiples of 16 bytes"});
    if (map.swizzle != number(0))
      ir.require({.condition = ir.CreateICmpULE(row, map.swizzle),
                  .operand = row,
                  .need = "a box whose rows are no wider than the swizzle"});
  }

  void requireOperands(bool writesTensor) {
    Value *start = ir.CreateMul(corner.front(), map.strides.front());
    ir.require({.condition = isWholePieces(start),
                .operand = start,
                .kind = FaultKind::Misaligned,
                .need = "a box that starts at a multiple of 16 bytes in its row"});
    for (Value *stride : drop_begin(map.strides))
      ir.require({.condition = ir.CreateAnd(isWholePieces(stride), ir.CreateIsNotNeg(stride)),
                  .operand = stride,
                  .kind = FaultKind::Misaligned,
                  .need = "strides that are multiples of 16 bytes, and not negative"});
    for (Value *coordinate : writesTensor ? corner : ArrayRef<Value *>())
      ir.require({.condition = ir.CreateIsNotNeg(coordinate),
                  .operand = coordinate,
                  .need = "coordinates that are not negative"});
  }

  /// The hardware clips the box to the tensor's extents. The access spans what is left of it.
  Value *touchTensor(unsigned flags, ArrayRef<Value *> data) {
    Value *first = number(0), *end = number(0), *isEmpty = ir.getFalse();
    for (const auto [axis, coordinate] : enumerate(corner)) {
      Value *stride = map.strides[axis];
      Value *from = ir.CreateBinaryIntrinsic(Intrinsic::smax, coordinate, number(0));
      Value *to = ir.CreateBinaryIntrinsic(
          Intrinsic::smin, ir.CreateAdd(coordinate, map.sides[axis]), map.extents[axis]);
      isEmpty = ir.CreateOr(isEmpty, ir.CreateICmpSGE(from, to));
      first = ir.CreateAdd(first, ir.CreateMul(from, stride));
      Value *last = ir.CreateMul(axis == 0 ? to : ir.CreateSub(to, number(1)), stride);
      if (axis == 0 && (flags & marker::Writes) != 0)
        last = ir.CreateAnd(ir.CreateAdd(last, number(piece - 1)), ~(piece - 1));
      end = ir.CreateAdd(end, last);
    }
    // A map that is not described has a pointer of unknown size, which is reported if it is used.
    Value *span = ir.choose(isEmpty, ir.CreateZExt(isUndescribed(), ir.getInt64Ty()),
                            ir.CreateSub(end, first));
    Value *access = ir.touch(flags | marker::Asynchronous | marker::Collective,
                             ir.advance(map.address, first), span, piece, data);
    if (!map.makers.empty())
      linkToMakers(*cast<Instruction>(access), map.makers);
    return access;
  }

private:
  Value *number(uint64_t value) { return ir.getInt64(value); }
  Value *isUndescribed() { return ir.CreateIsNull(map.rank); }
  Value *isWholePieces(Value *bytes) { return ir.CreateIsNull(ir.CreateAnd(bytes, piece - 1)); }
  Value *rowBytes() { return ir.CreateMul(map.sides.front(), map.strides.front()); }

  Emitter &ir;
  const MapFields &map;
  /// The coordinates of the box's first element, the innermost first.
  ArrayRef<Value *> corner;
};

/// A pointer stays one.
Value *addressIn(Operation &op, const ptx::Operand &operand) {
  Value *pointer = op.pointerIn(operand);
  return pointer ? pointer : op.read(operand, ptx::b64);
}

void copyThroughMap(Operation &op) {
  Emitter &ir = op.ir;
  const StringRef dimensions = op.takeAny({"1d", "2d", "3d", "4d", "5d"});
  const Space to = op.takeSpace(), from = op.takeSpace();
  const bool loads = from == Global, reduces = op.name.starts_with("cp.reduce");
  op.take("tile");
  op.takePrefixed("cta_group::");
  op.require(!dimensions.empty() &&
             (loads ? to == Shared && !reduces && op.take("mbarrier::complete_tx::bytes")
                    : to == Global && from == Shared && op.take("bulk_group")));
  op.require(!reduces ||
             !op.takeAny({"add", "min", "max", "inc", "dec", "and", "or", "xor"}).empty());
  const bool multicasts = loads && op.take("multicast::cluster");
  op.require(op.size() == 2U + loads + multicasts + op.take("L2::cache_hint"));
  // On a GPU a map holds the hardware's bytes, and not these fields.
  if (!op.understood() || ir.isFlat())
    return op.fail();
  const ptx::Operand &tensor = op[loads ? 1 : 0];
  if (tensor.kind != ptx::Operand::Coordinates || tensor.parts.size() != 2 ||
      tensor.parts[1].parts.size() != size_t(dimensions.front() - '0'))
    return op.fail();
  Value *address = addressIn(op, tensor.parts.front());
  const unsigned axes = tensor.parts[1].parts.size();
  const std::optional<MapFields> stated = readParameterMap(ir, address, axes);
  const std::optional<MapFields> map = stated ? stated : readMadeMap(ir, address, axes);
  if (!map)
    return op.fail();

  SmallVector<Value *, layout::highestRank> corner;
  for (const ptx::Operand &coordinate : tensor.parts[1].parts)
    corner.push_back(ir.CreateSExt(op.read(coordinate, ptx::b32), ir.getInt64Ty()));
  MappedBox box(ir, *map, corner);
  box.requireRank();
  if (!stated)
    box.requireDriversRules();
  box.requireOperands(!loads);
  if (multicasts)
    requireBlocksOfCluster(ir, op.read(3, {ptx::Type::Bits, 16}));
  constexpr uint64_t tileAlignment = 128;
  Value *tile = op.address(loads ? 0 : 1, Shared);
  if (loads) {
    Value *data = box.touchTensor(marker::Reads, {});
    ir.touch(marker::Writes | marker::Asynchronous, tile, box.bytes(), tileAlignment, data);
    ir.touch(marker::Reads | marker::Writes | marker::Asynchronous, op.address(2, Shared),
             ir.getInt64(8), 8);
  } else {
    Value *data = ir.touch(marker::Reads | marker::Asynchronous, tile, box.bytes(), tileAlignment);
    box.touchTensor(marker::Writes | (reduces ? marker::Reads : 0U), data);
  }
}

/// The rows that write a map leave their operands for readMadeMap().
void replaceField(Operation &op) {
  Emitter &ir = op.ir;
  const Space space = op.takeSpace();
  const StringRef field = op.takeAny(
      {"global_address", "rank", "box_dim", "global_dim", "global_stride", "element_stride",
       "elemtype", "interleave_layout", "swizzle_mode", "swizzle_atomicity", "fill_mode"});
  const bool hasAxis = field.ends_with("_dim") || field.ends_with("_stride");
  op.require(!field.empty() && op.take("b1024") && op.size() == 2U + hasAxis);
  const ptx::Type type = op.takeType();
  Value *value = field == "global_address" ? addressIn(op, op[1]) : op.read(hasAxis ? 2 : 1, type);
  Value *axis = ir.getInt32(hasAxis ? op.immediate(1) : 0);
  ir.touch(marker::Writes | marker::Collective, op.address(0, space), ir.getInt64(layout::bytes),
           layout::alignment, {value, axis});
  ir.allowOnly({Global, Shared});
}

void publish(Operation &op) {
  Emitter &ir = op.ir;
  op.require(op.takeSpace() == Global && op.takeSpace() == Shared && op.size() == 3 &&
             op.immediate(2) == layout::bytes);
  op.takeRest();
  ir.converge(launch::warpSize);
  Value *bytes = ir.getInt64(layout::bytes);
  Value *draft =
      ir.touch(marker::Reads | marker::Collective, op.address(1, Shared), bytes, layout::alignment);
  ir.touch(marker::Writes | marker::Collective, op.address(0, Global), bytes, layout::alignment,
           draft);
}

constexpr Row rows[] = {
    {"tensormap.replace.tile", replaceField, Row::Acts},
    {"tensormap.cp_fenceproxy", publish, Row::Acts},
    {"cp.async.bulk.tensor", copyThroughMap, Row::Acts},
    {"cp.reduce.async.bulk.tensor", copyThroughMap, Row::Acts},
};

} // namespace

ArrayRef<Row> tensorRows() { return rows; }

} // namespace kcheck::effects
