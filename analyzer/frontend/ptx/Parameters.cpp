#include "analyzer/frontend/ptx/Parameters.h"

#include "analyzer/frontend/Prepare.h"
#include "analyzer/frontend/TensorMaps.h"
#include "analyzer/frontend/ptx/Pointers.h"
#include "analyzer/launch/TensorMap.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace kcheck::frontend::ptx {
namespace {

using launch::Parameter;

uint64_t bytesOf(const Argument &argument) {
  return argument.getParent()->getDataLayout().getTypeAllocSize(
      argument.hasByValAttr() ? argument.getParamByValType() : argument.getType());
}

/// What follows a parameter's name or position in that of a part of it.
std::string suffixOf(const Argument &argument, uint64_t offset, uint64_t bytes) {
  return bytes == bytesOf(argument) ? "" : "[" + utostr(offset) + "]";
}

/// The parameter that a value is, or is a field of, and the field's offset. Else null.
std::pair<Argument *, int64_t> placeOf(Value &base) {
  int64_t offset = 0;
  auto *load = dyn_cast<LoadInst>(&base);
  auto *argument =
      dyn_cast<Argument>(load ? GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset,
                                                                 load->getDataLayout())
                              : &base);
  return {argument && argument->hasByValAttr() == (load != nullptr) ? argument : nullptr, offset};
}

std::string guessAttribute(uint64_t offset) { return "kcheck.guessed-pointer." + utostr(offset); }

void markGuesses(llvm::Function &kernel, const SetVector<Value *> &bases) {
  const SetVector<Value *> certain = findCertainBases(kernel);
  for (Value *base : bases)
    if (const auto [argument, offset] = placeOf(*base); argument && !certain.contains(base))
      argument->addAttr(Attribute::get(kernel.getContext(), guessAttribute(offset)));
}

std::optional<bool> isStatedAsPointer(Value &base, const PointerKeys &stated) {
  const auto [argument, offset] = placeOf(base);
  if (!argument)
    return std::nullopt;
  for (const std::string &name : {argument->getName().str(), utostr(argument->getArgNo())})
    if (const auto found = stated.find(name + suffixOf(*argument, offset, 8));
        found != stated.end())
      return found->second;
  return std::nullopt;
}

llvm::Function &withPointers(llvm::Function &kernel, const SetVector<Value *> &bases) {
  IRBuilder<> builder(&kernel.front(), kernel.front().begin());
  SmallVector<Type *> types;
  for (Argument &argument : kernel.args())
    types.push_back(bases.contains(&argument) ? builder.getPtrTy() : argument.getType());
  for (Value *base : bases)
    if (auto *load = dyn_cast<LoadInst>(base))
      loadAsPointer(*load);
  if (equal(types, kernel.getFunctionType()->params()))
    return kernel;
  llvm::Function *typed =
      llvm::Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                             kernel.getLinkage(), "", kernel.getParent());
  typed->copyAttributesFrom(&kernel);
  typed->copyMetadata(&kernel, 0);
  typed->takeName(&kernel);
  typed->splice(typed->end(), &kernel);
  builder.SetInsertPoint(&typed->front(), typed->front().begin());
  for (const auto [old, own] : zip_equal(kernel.args(), typed->args())) {
    own.takeName(&old);
    old.replaceAllUsesWith(builder.CreateBitOrPointerCast(&own, old.getType()));
  }
  kernel.replaceAllUsesWith(typed);
  kernel.eraseFromParent();
  return *typed;
}

Parameter::Kind kindOf(const Value &value) {
  const auto isFloat = [](const Value *each) { return each->getType()->isFloatingPointTy(); };
  if (value.getType()->isPointerTy())
    return Parameter::Kind::Pointer;
  return isFloat(&value) ||
                 (!value.use_empty() &&
                  all_of(value.users(),
                         [&](const User *user) { return isa<BitCastInst>(user) && isFloat(user); }))
             ? Parameter::Kind::Float
             : Parameter::Kind::Integer;
}

/// Cuts a struct into leaves. Any way to do so gives the code the same bytes, provided that all
/// which it may read lie in some leaf; the best one lets a launch state what the code reads.
class Fields {
public:
  explicit Fields(Argument &argument)
      : argument(argument), layout(argument.getParent()->getDataLayout()),
        taken(bytesOf(argument)) {
    findReads();
  }

  void addTo(launch::Signature &signature, const PointerKeys &stated) {
    sort(reads, [](const Read &a, const Read &b) {
      return std::tuple(a.kind != Parameter::Kind::Pointer, a.stride != 0, a.bytes, a.offset,
                        a.stride, a.kind) < std::tuple(b.kind != Parameter::Kind::Pointer,
                                                       b.stride != 0, b.bytes, b.offset, b.stride,
                                                       b.kind);
    });
    for (const Read &read : reads)
      for (uint64_t at = read.offset; at < endOf(read); at += std::max(read.stride, read.bytes))
        place(at, read.bytes, read.kind);
    placeUnread(stated);
    for (uint64_t at = 0; mayReadAnything && at < taken.size(); at += 4)
      place(at, 4, Parameter::Kind::Integer);
    for (const Read &read : reads)
      takeFromPointer(read);
    append_range(signature.parameters, make_second_range(leaves));
  }

private:
  struct Read {
    LoadInst *load;
    uint64_t offset, bytes;
    /// Of an array with an index that is not constant; else 0.
    uint64_t stride;
    Parameter::Kind kind;
  };

  static uint64_t strideOf(Value *step) {
    using namespace PatternMatch;
    uint64_t factor = 0;
    if (match(step, m_Mul(m_Value(), m_ConstantInt(factor))))
      return std::clamp<uint64_t>(factor, 1, UINT32_MAX);
    return match(step, m_Shl(m_Value(), m_ConstantInt(factor))) && factor < 32 ? 1U << factor : 1;
  }

  void findReads() {
    SmallPtrSet<const Value *, 16> seen;
    SmallVector<std::tuple<Value *, uint64_t, uint64_t>> pending{{&argument, 0, 0}};
    while (!pending.empty()) {
      const auto [pointer, offset, stride] = pending.pop_back_val();
      for (User *user : pointer->users()) {
        if (!seen.insert(user).second)
          continue;
        auto *step = dyn_cast<GetElementPtrInst>(user);
        const auto *fixed = step ? dyn_cast<ConstantInt>(step->getOperand(1)) : nullptr;
        auto *load = dyn_cast<LoadInst>(user);
        const uint64_t bytes = load ? layout.getTypeStoreSize(load->getType()) : 0;
        if (fixed || isa<AddrSpaceCastInst>(user))
          pending.emplace_back(user, offset + (fixed ? fixed->getSExtValue() : 0), stride);
        else if (step || isa<PHINode, SelectInst>(user))
          pending.emplace_back(user, offset, step ? strideOf(step->getOperand(1)) : 1);
        else if (load && bytes <= 8 && !load->getType()->isVectorTy() && offset < taken.size())
          reads.push_back({load, offset, bytes, stride, kindOf(*load)});
        else
          mayReadAnything = true;
        mayReadAnything |= stride != 0;
      }
    }
  }

  /// An array is taken to end where the next one starts.
  uint64_t endOf(const Read &read) const {
    uint64_t end = read.stride == 0 ? read.offset + 1 : taken.size();
    for (const Read &other : reads)
      if (read.stride != 0 && other.stride != 0 &&
          other.offset >= read.offset + std::max(read.stride, read.bytes))
        end = std::min(end, other.offset);
    return end;
  }

  bool isFree(uint64_t offset, uint64_t bytes) const {
    return offset + bytes <= taken.size() &&
           std::none_of(taken.begin() + offset, taken.begin() + offset + bytes, std::identity());
  }

  void place(uint64_t offset, uint64_t bytes, Parameter::Kind kind) {
    if (isFree(offset, bytes)) {
      std::fill_n(taken.begin() + offset, bytes, true);
      leaves[offset] = {.name = argument.getName().str() + suffixOf(argument, offset, bytes),
                        .position = argument.getArgNo(),
                        .byteOffset = offset,
                        .kind = kind,
                        .bits = static_cast<unsigned>(8 * bytes)};
    } else if (bytes > 1) {
      place(offset, bytes / 2, Parameter::Kind::Integer);
      place(offset + bytes / 2, bytes / 2, Parameter::Kind::Integer);
    }
  }

  /// A launch may state all of a struct. A number there gets as much room as is free.
  void placeUnread(const PointerKeys &stated) {
    std::map<uint64_t, bool, std::greater<>> fields;
    for (const auto &[key, isPointer] : stated) {
      const auto [name, rest] = StringRef(key).split('[');
      if (uint64_t offset = 0;
          (name == argument.getName() || name == utostr(argument.getArgNo())) &&
          !rest.rtrim(']').getAsInteger(10, offset) && offset < taken.size())
        fields[offset] = isPointer;
    }
    for (const auto &[offset, isPointer] : fields) {
      uint64_t bytes = mayReadAnything && !isPointer ? MinAlign(offset, 4) : MinAlign(offset, 8);
      while (bytes != 0 && !isFree(offset, bytes))
        bytes /= 2;
      if (bytes != 0)
        place(offset, bytes,
              isPointer && bytes == 8 ? Parameter::Kind::Pointer : Parameter::Kind::Integer);
    }
  }

  /// A read of a pointer's low bits, as to test its alignment, would cut it into pieces.
  void takeFromPointer(const Read &read) {
    const auto leaf = leaves.find(read.offset);
    if (read.stride != 0 || !read.load->getType()->isIntegerTy() || leaf == leaves.end() ||
        leaf->second.kind != Parameter::Kind::Pointer)
      return;
    IRBuilder<> builder(read.load);
    Value *whole = builder.CreateAlignedLoad(builder.getPtrTy(), read.load->getPointerOperand(),
                                             read.load->getAlign());
    read.load->replaceAllUsesWith(builder.CreatePtrToInt(whole, read.load->getType()));
    read.load->eraseFromParent();
  }

  Argument &argument;
  const DataLayout &layout;
  std::vector<Read> reads;
  bool mayReadAnything = false;
  std::vector<bool> taken;
  std::map<uint64_t, Parameter> leaves;
};

} // namespace

llvm::Function &typeParameters(llvm::Function &lifted, const Function &kernel,
                               const PointerKeys &stated) {
  SetVector<Value *> bases;
  for (const auto [declared, argument] : zip_equal(kernel.parameters, lifted.args()))
    if (argument.getType()->isIntegerTy(64) &&
        (declared.isPointer || isStatedAsPointer(argument, stated) == true))
      bases.insert(&argument);
  for (llvm::Instruction &instruction : instructions(lifted))
    if (isa<LoadInst>(instruction) && instruction.getType()->isIntegerTy(64) &&
        isStatedAsPointer(instruction, stated) == true)
      bases.insert(&instruction);
  llvm::Function *typed = &lifted;
  do {
    typed = &withPointers(*typed, bases);
    while (recoverPointers(*typed)) {
    }
    foldDefinedOperations(*typed);
    bases = findBases(*typed);
    bases.remove_if([&](Value *base) { return isStatedAsPointer(*base, stated) == false; });
    markGuesses(*typed, bases);
  } while (!bases.empty());
  return *typed;
}

bool isGuessedPointer(const llvm::Function &typed, const Parameter &leaf) {
  return typed.getAttributes().hasParamAttr(leaf.position, guessAttribute(leaf.byteOffset));
}

launch::Signature signatureOf(llvm::Function &typed, const PointerKeys &stated) {
  launch::Signature signature;
  for (Argument &argument : typed.args()) {
    signature.parameterBytes.push_back(bytesOf(argument));
    const Parameter whole{.name = argument.getName().str(), .position = argument.getArgNo()};
    if (isTensorMap(argument)) {
      llvm::append_range(signature.parameters, launch::tensor_map::leavesOf(whole));
    } else if (argument.hasByValAttr()) {
      Fields(argument).addTo(signature, stated);
    } else {
      Parameter &scalar = signature.parameters.emplace_back(whole);
      scalar.kind = kindOf(argument);
      scalar.bits = 8 * bytesOf(argument);
    }
  }
  return signature;
}

} // namespace kcheck::frontend::ptx
