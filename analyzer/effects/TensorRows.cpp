// Copies through a tensor map that is a parameter of the kernel.

#include "analyzer/effects/Table.h"
#include "analyzer/frontend/TensorMaps.h"
#include "analyzer/launch/TensorMap.h"
#include "analyzer/support/Assert.h"

using namespace llvm;

namespace kcheck::effects {
namespace {

namespace layout = launch::tensor_map;

/// A copy moves whole pieces of this many bytes.
constexpr uint64_t piece = 16;

class MappedBox {
public:
  MappedBox(Emitter &ir, Value *map, ArrayRef<Value *> corner)
      : ir(ir), map(map), corner(corner), rank(field(layout::rankAt, 32)) {}

  Value *bytes() { return field(layout::boxBytesAt, 32); }

  void requireOperands(bool writesTensor) {
    ir.require(
        {.condition = ir.CreateOr(isUndescribed(), ir.CreateICmpEQ(rank, number(corner.size()))),
         .operand = rank,
         .need = "a tensor map of rank " + std::to_string(corner.size())});
    Value *start = ir.CreateMul(corner.front(), field(layout::strideAt(0), 64));
    ir.require({.condition = isWholePieces(start),
                .operand = start,
                .kind = FaultKind::Misaligned,
                .need = "a box that starts at a multiple of 16 bytes in its row"});
    for (unsigned axis = 1; axis < corner.size(); ++axis) {
      Value *stride = field(layout::strideAt(axis), 64);
      ir.require({.condition = ir.CreateAnd(isWholePieces(stride), ir.CreateIsNotNeg(stride)),
                  .operand = stride,
                  .kind = FaultKind::Misaligned,
                  .need = "strides that are multiples of 16 bytes, and not negative"});
    }
    for (Value *coordinate : writesTensor ? corner : ArrayRef<Value *>())
      ir.require({.condition = ir.CreateIsNotNeg(coordinate),
                  .operand = coordinate,
                  .need = "coordinates that are not negative"});
  }

  /// The hardware clips the box to the tensor's extents. The access spans what is left of it.
  Value *touchTensor(unsigned flags, ArrayRef<Value *> data) {
    Value *first = number(0), *end = number(0), *isEmpty = ir.getFalse();
    for (const auto [axis, coordinate] : enumerate(corner)) {
      Value *stride = field(layout::strideAt(axis), 64);
      Value *from = ir.CreateBinaryIntrinsic(Intrinsic::smax, coordinate, number(0));
      Value *to = ir.CreateBinaryIntrinsic(Intrinsic::smin,
                                           ir.CreateAdd(coordinate, field(layout::boxAt(axis), 32)),
                                           field(layout::extentAt(axis), 64));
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
    return ir.touch(flags | marker::Asynchronous | marker::Collective, ir.advance(address(), first),
                    span, piece, data);
  }

private:
  Value *number(uint64_t value) { return ir.getInt64(value); }
  Value *isUndescribed() { return ir.CreateIsNull(rank); }
  Value *isWholePieces(Value *bytes) { return ir.CreateIsNull(ir.CreateAnd(bytes, piece - 1)); }

  /// The parameter itself, not its copy, so that the access plainly goes to this view.
  Value *address() const {
    for (User *user : map->users())
      if (auto *fill = dyn_cast<StoreInst>(user); fill && fill->getPointerOperand() == map)
        return fill->getValueOperand();
    KCHECK_UNREACHABLE("a map's copy starts with its address");
  }

  /// As an i64.
  Value *field(uint64_t offset, unsigned bits) {
    Value *&value = fields[offset];
    if (!value)
      value = ir.CreateSExt(ir.CreateAlignedLoad(ir.getIntNTy(bits),
                                                 ir.advance(map, number(offset)), Align(bits / 8)),
                            ir.getInt64Ty());
    return value;
  }

  Emitter &ir;
  Value *map;
  /// The coordinates of the box's first element, the innermost first.
  ArrayRef<Value *> corner;
  DenseMap<uint64_t, Value *> fields;
  Value *rank;
};

void copyThroughMap(Operation &op) {
  Emitter &ir = op.ir;
  const StringRef dimensions = op.takeAny({"1d", "2d", "3d", "4d", "5d"});
  const Space to = op.takeSpace(), from = op.takeSpace();
  const bool loads = from == Global, reduces = op.name.starts_with("cp.reduce");
  op.take("tile");
  op.require(!dimensions.empty() &&
             (loads ? to == Shared && !reduces && op.take("mbarrier::complete_tx::bytes")
                    : to == Global && from == Shared && op.take("bulk_group")));
  op.require(!reduces ||
             !op.takeAny({"add", "min", "max", "inc", "dec", "and", "or", "xor"}).empty());
  const bool multicasts = loads && op.take("multicast::cluster");
  op.require(op.size() == 2U + loads + multicasts + op.take("L2::cache_hint"));
  if (!op.understood())
    return op.fail();
  const ptx::Operand &tensor = op[loads ? 1 : 0];
  if (tensor.kind != ptx::Operand::Coordinates || tensor.parts.size() != 2 ||
      tensor.parts[1].parts.size() != size_t(dimensions.front() - '0'))
    return op.fail();
  Value *map = frontend::tensorMapAt(op.pointerIn(tensor.parts.front()));
  if (!map)
    return op.fail();

  SmallVector<Value *, layout::highestRank> corner;
  for (const ptx::Operand &coordinate : tensor.parts[1].parts)
    corner.push_back(ir.CreateSExt(op.read(coordinate, ptx::b32), ir.getInt64Ty()));
  MappedBox box(ir, map, corner);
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

constexpr Row rows[] = {
    {"cp.async.bulk.tensor", copyThroughMap, Row::Acts},
    {"cp.reduce.async.bulk.tensor", copyThroughMap, Row::Acts},
};

} // namespace

ArrayRef<Row> tensorRows() { return rows; }

} // namespace kcheck::effects
