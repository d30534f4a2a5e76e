#include "verify/Trace.h"

#include "analyzer/model/Machine.h"
#include "analyzer/support/Assert.h"
#include "verify/Findings.h"
#include "verify/FloatText.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace kcheck::verify {
namespace {

using llvm::Instruction;
using report::ExpressionNode;

std::string operatorOf(const Instruction &instruction) {
  if (const auto *compare = llvm::dyn_cast<llvm::CmpInst>(&instruction)) {
    const llvm::StringRef name =
        llvm::CmpInst::getPredicateName(compare->getPredicate()).take_back(2);
    const std::pair<const char *, const char *> symbols[] = {
        {"eq", "=="}, {"ne", "!="}, {"lt", "<"}, {"le", "<="}, {"gt", ">"}, {"ge", ">="}};
    for (const auto &[suffix, symbol] : symbols)
      if (name == suffix)
        return symbol;
  }
  switch (instruction.getOpcode()) {
  case Instruction::Add:
  case Instruction::FAdd: return "+";
  case Instruction::Sub:
  case Instruction::FSub: return "-";
  case Instruction::Mul:
  case Instruction::FMul: return "*";
  case Instruction::SDiv:
  case Instruction::UDiv:
  case Instruction::FDiv: return "/";
  case Instruction::SRem:
  case Instruction::URem: return "%";
  case Instruction::Shl: return "<<";
  case Instruction::LShr:
  case Instruction::AShr: return ">>";
  case Instruction::And: return "&";
  case Instruction::Or: return "|";
  case Instruction::Xor: return "^";
  case Instruction::Select: return "?:";
  case Instruction::GetElementPtr: return "[]";
  case Instruction::Trunc:
    return "narrow to " + std::to_string(instruction.getType()->getScalarSizeInBits()) + " bits";
  default: return instruction.getOpcodeName();
  }
}

std::string variableOf(const effects::Register &read) {
  using Kind = effects::Register::Kind;
  const std::string axis{'.', "xyz"[read.axis]};
  switch (read.kind) {
  case Kind::ThreadIndex: return "threadIdx" + axis;
  case Kind::BlockSize: return "blockDim" + axis;
  case Kind::BlockIndex: return "blockIdx" + axis;
  case Kind::GridSize: return "gridDim" + axis;
  case Kind::ClusterSize: return "clusterDim" + axis;
  case Kind::HasCluster: return "is a cluster launch";
  case Kind::DynamicSharedBytes: return "dynamic shared bytes";
  case Kind::TotalSharedBytes: return "total shared bytes";
  }
  KCHECK_UNREACHABLE("every register has a name");
}

std::string nameOfCall(const llvm::CallBase &call) {
  if (const std::optional<effects::Register> read = effects::registerOf(call))
    return variableOf(*read);
  llvm::StringRef name = call.getCalledOperand()->getName();
  const std::string described = effects::describe(call);
  return !described.empty() ? described
                            : (name.consume_front("llvm.") ? name.split('.').first : name).str();
}

/// The 16 bits of a half or a bfloat, which kernels hold as integers; null for any other value.
const llvm::Value *integerBehind(const llvm::Value &value) {
  using namespace llvm::PatternMatch;
  const llvm::Value *bits = nullptr;
  const bool isCast =
      value.getType()->isFloatTy()
          ? match(&value, m_BitCast(m_Shl(m_ZExt(m_Value(bits)), m_SpecificInt(16))))
          : value.getType()->is16bitFPTy() && match(&value, m_BitCast(m_Value(bits)));
  return isCast && bits->getType()->isIntegerTy(16) ? bits : nullptr;
}

class TreeBuilder {
public:
  TreeBuilder(const Analysis &analysis, Trace &trace, const Instruction *culprit)
      : analysis(analysis), trace(trace), culprit(culprit) {}

  ExpressionNode build(const llvm::Value &value, unsigned depth = 0) {
    const auto *instruction = llvm::dyn_cast<Instruction>(&value);
    ExpressionNode node{.value = trace.signedValue(value),
                        .culprit = &value == culprit,
                        .real = trace.realValue(value)};
    if (const llvm::Value *half = integerBehind(value); half && trace.signedValue(*half)) {
      ExpressionNode inner = build(*half, depth);
      inner.real = floatText(*trace.signedValue(*half), value.getType()->isHalfTy()
                                                            ? term::FloatFormat::Half
                                                            : term::FloatFormat::BFloat);
      inner.value.reset();
      return inner;
    }
    if (instruction && isTransparent(*instruction) && !node.culprit) {
      ExpressionNode inner = build(*instruction->getOperand(0), depth);
      if (node.value)
        std::tie(inner.value, inner.real) = std::pair(node.value, "");
      return inner;
    }
    if (node.label = leafName(value); !node.label.empty())
      return node;
    const auto *call = llvm::dyn_cast<llvm::CallBase>(instruction);
    node.label = call ? nameOfCall(*call) : operatorOf(*instruction);
    // As a tree, a graph of shared values can be exponentially large.
    constexpr unsigned deepest = 48;
    for (const llvm::Value *operand : call ? call->args() : instruction->operands()) {
      if (nodesLeft == 0 || depth == deepest) {
        node.operands.push_back({.label = "..."});
        break;
      }
      --nodesLeft;
      node.operands.push_back(build(*operand, depth + 1));
    }
    return node;
  }

private:
  static bool isTransparent(const Instruction &instruction) {
    return llvm::isa<llvm::SExtInst, llvm::ZExtInst, llvm::AddrSpaceCastInst, llvm::FreezeInst>(
               instruction) ||
           (llvm::isa<llvm::BitCastInst>(instruction) && instruction.getType()->isIntegerTy(16)) ||
           (llvm::isa<llvm::PHINode>(instruction) && instruction.getNumOperands() == 1);
  }

  /// Empty for what has operands to show.
  std::string leafName(const llvm::Value &value) {
    if (const auto index = frontend::parameterOf(analysis.session.kernel.source.signature, value))
      return analysis.launch.arguments[*index].displayName;
    if (llvm::isa<llvm::ConstantInt>(value) && trace.signedValue(value))
      return toString(*trace.signedValue(value));
    if (llvm::isa<llvm::ConstantFP>(value) && !trace.realValue(value).empty())
      return trace.realValue(value);
    if (llvm::isa<Instruction>(value) && !llvm::isa<llvm::PHINode, llvm::AllocaInst>(value))
      return "";
    const std::string name = frontend::variableName(value);
    return !name.empty() ? name : llvm::isa<llvm::PHINode>(value) ? "(by path)" : "(constant)";
  }

  const Analysis &analysis;
  Trace &trace;
  const Instruction *culprit;
  unsigned nodesLeft = 600;
};

} // namespace

Trace::Trace(const Analysis &analysis, const Item &item) : model(*analysis.model) {
  const Assignment *point = exactPoint(analysis, item);
  const model::Point &place = item.obligation.point;
  if (!place.site)
    return;
  if (const model::Access *access = item.obligation.access)
    root = effects::accessesOf(*place.site)[access->index].pointer;
  else if (place.site->isBinaryOp())
    root = place.site;
  if (root)
    addToSlice(*root);
  // Also those that all threads pass, which the model leaves out.
  for (const llvm::BasicBlock *block = place.site->getParent()->getUniquePredecessor(); block;
       block = block->getUniquePredecessor())
    if (const auto *branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
        branch && branch->isConditional())
      addToSlice(*branch->getCondition());
  // Of an unrolled loop only the last iteration's values are kept.
  hasValues = point != nullptr;
  for (unsigned at = place.iteration; at != 0; at = model.iterations[at].parent)
    hasValues &= !model.iterations[at].count.isNumber();
  if (!hasValues)
    return;
  evaluate.reset(*point);

  const term::Terms passed = conjuncts(place.guard);
  for (const auto &[where, condition] : model.branches) {
    const auto *branch = llvm::dyn_cast<llvm::BranchInst>(where.site);
    if (!branch || !std::ranges::includes(passed, conjuncts(where.guard), term::olderThan))
      continue;
    const bool taken = evaluate.holds(condition);
    if (std::ranges::includes(passed, conjuncts(taken ? condition : ~condition), term::olderThan) &&
        encloses(model, where.iteration, place.iteration)) {
      guards.emplace_back(branch->getCondition(), taken);
      addToSlice(*branch->getCondition());
    }
  }
}

void Trace::addToSlice(const llvm::Value &value) {
  const auto *instruction = llvm::dyn_cast<Instruction>(&value);
  if (!instruction || !visited.insert(instruction).second)
    return;
  for (const llvm::Value *operand : instruction->operands())
    addToSlice(*operand);
  slice.insert(instruction);
}

Term Trace::termOf(const llvm::Value &value) const {
  if (!value.getType()->isIntegerTy() || value.getType()->getIntegerBitWidth() > 64)
    return {};
  if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(&value))
    return model.store.number(constant->getBitWidth() == 1 ? Int(constant->isOne())
                                                           : Int(constant->getSExtValue()));
  return bitsOf(value);
}

Term Trace::bitsOf(const llvm::Value &value) const {
  if (const auto found = model.values.find(&value); found != model.values.end())
    return found->second.front().bits;
  const auto index = frontend::parameterOf(model.launch.signature, value);
  return index ? model.launch.scalars[*index] : Term();
}

std::optional<Int> Trace::exactValue(const llvm::Value &value) {
  const Term term = termOf(value);
  try {
    return term && hasValues ? std::optional(evaluate(term)) : std::nullopt;
  } catch (const IntOverflow &) {
    return std::nullopt;
  }
}

std::optional<Int> Trace::signedValue(const llvm::Value &value) {
  const std::optional<Int> exact = exactValue(value);
  if (!exact || value.getType()->isIntegerTy(1))
    return exact;
  const Int half = pow2(value.getType()->getIntegerBitWidth() - 1);
  return floorMod(*exact + half, 2 * half) - half;
}

std::string Trace::realValue(const llvm::Value &value) try {
  const std::optional<term::FloatFormat> format = model::floatFormatOf(value.getType());
  if (!format || value.getType()->isVectorTy())
    return "";
  if (const auto *constant = llvm::dyn_cast<llvm::ConstantFP>(&value))
    return floatText(constant->getValue().bitcastToAPInt().getZExtValue(), *format);
  const Term bits = bitsOf(value);
  return bits ? floatText(evaluate(bits), *format) : "";
} catch (const IntOverflow &) {
  return "";
}

void addExpressions(const Analysis &analysis, Trace &trace, const Instruction *culprit,
                    report::Finding &finding) {
  if (trace.root && trace.hasValues) {
    finding.expression = TreeBuilder(analysis, trace, culprit).build(*trace.root);
    if (finding.witness->elementIndex)
      finding.expression->value = finding.witness->elementIndex;
    finding.expression->culprit |= !culprit;
  }
  constexpr size_t mostGuards = 16;
  TreeBuilder builder(analysis, trace, culprit);
  for (const auto &[condition, taken] : llvm::ArrayRef(trace.guards).take_back(mostGuards)) {
    ExpressionNode tree = builder.build(*condition);
    finding.guards.push_back(taken ? std::move(tree)
                                   : ExpressionNode{"!", 1, false, {std::move(tree)}});
  }
}

} // namespace kcheck::verify
