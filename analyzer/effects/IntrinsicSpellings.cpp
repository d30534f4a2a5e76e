#include "analyzer/effects/Space.h"
#include "analyzer/effects/Spellings.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/DerivedTypes.h>

using namespace llvm;

namespace kcheck::effects {
namespace {

using Spelling = std::optional<std::string>;

/// Intrinsics with a fixed spelling. An opcode alone takes the result and the arguments in order.
StringRef fixedSpelling(StringRef name) {
  static const StringMap<StringRef> spellings = {
      {"mulhi.s", "mul.hi.s16"},
      {"mulhi.us", "mul.hi.u16"},
      {"mulhi.i", "mul.hi.s32"},
      {"mulhi.ui", "mul.hi.u32"},
      {"mulhi.ll", "mul.hi.s64"},
      {"mulhi.ull", "mul.hi.u64"},
      {"mul24.i", "mul24.lo.s32"},
      {"mul24.ui", "mul24.lo.u32"},
      {"sad.s", "sad.s16"},
      {"sad.us", "sad.u16"},
      {"sad.i", "sad.s32"},
      {"sad.ui", "sad.u32"},
      {"sad.ll", "sad.s64"},
      {"sad.ull", "sad.u64"},
      {"idp4a.s.s", "dp4a.s32.s32"},
      {"idp4a.s.u", "dp4a.s32.u32"},
      {"idp4a.u.s", "dp4a.u32.s32"},
      {"idp4a.u.u", "dp4a.u32.u32"},
      {"bmsk.clamp", "bmsk.clamp.b32"},
      {"bmsk.wrap", "bmsk.wrap.b32"},
      {"sext.clamp", "szext.clamp.s32"},
      {"sext.wrap", "szext.wrap.s32"},
      {"zext.clamp", "szext.clamp.u32"},
      {"zext.wrap", "szext.wrap.u32"},
      {"fshl.clamp", "shf.l.clamp.b32 $0, $2, $1, $3;"},
      {"fshr.clamp", "shf.r.clamp.b32 $0, $2, $1, $3;"},
      {"lohi.i2d", "mov.b64 $0, {$1, $2};"},
      {"d2i.lo", "mov.b64 {$0, _}, $1;"},
      {"d2i.hi", "mov.b64 {_, $0}, $1;"},
      {"div.full", "div.full.f32"},
      {"div.full.ftz", "div.full.ftz.f32"},
      {"sqrt.f", "sqrt.approx.f32"},
      {"read.ptx.sreg.warpsize", "mov.u32 $0, WARP_SZ;"},
      {"is_explicit_cluster", "mov.pred $0, %is_explicit_cluster;"},
      {"exit", "exit;"},
      {"cp.async.commit.group", "cp.async.commit_group;"},
      {"cp.async.wait.group", "cp.async.wait_group"},
      {"cp.async.wait.all", "cp.async.wait_all;"},
      {"cp.async.bulk.commit.group", "cp.async.bulk.commit_group;"},
      {"cp.async.bulk.wait.group", "cp.async.bulk.wait_group"},
      {"cp.async.bulk.wait.group.read", "cp.async.bulk.wait_group.read"},
      {"cp.async.bulk.global.to.shared.cta",
       "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [$0], [$2], $3, [$1];"},
      {"cp.async.bulk.global.to.shared.cluster",
       "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$2], $3, [$1];"},
      {"cp.async.bulk.shared.cta.to.cluster",
       "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
       " [$0], [$2], $3, [$1];"},
      {"cp.async.bulk.shared.cta.to.global",
       "cp.async.bulk.global.shared::cta.bulk_group [$0], [$1], $2;"},
      {"cp.async.bulk.prefetch.L2", "cp.async.bulk.prefetch.L2.global [$0], $1;"},
      {"discard.L2", "discard.L2 [$0], $1;"},
      {"discard.global.L2", "discard.global.L2 [$0], $1;"},
      {"applypriority.L2.evict.normal", "applypriority.L2::evict_normal [$0], $1;"},
      {"applypriority.global.L2.evict.normal", "applypriority.global.L2::evict_normal [$0], $1;"},
      {"mbarrier.pending.count", "mbarrier.pending_count.b64"},
      {"mapa", "mapa.u64"},
      {"mapa.shared.cluster", "mapa.shared::cluster.u32"},
      {"tcgen05.wait.ld", "tcgen05.wait::ld.sync.aligned;"},
      {"tcgen05.wait.st", "tcgen05.wait::st.sync.aligned;"},
      {"tcgen05.fence.before.thread.sync", "tcgen05.fence::before_thread_sync;"},
      {"tcgen05.fence.after.thread.sync", "tcgen05.fence::after_thread_sync;"},
      {"pm.event.mask", "pmevent.mask"},
  };
  return spellings.lookup(name);
}

unsigned resultCount(const FunctionType &type) {
  Type *result = type.getReturnType();
  return result->isVoidTy() ? 0 : result->isStructTy() ? result->getStructNumElements() : 1;
}

/// "$first, ..., $(end - 1)"
std::string operandRange(unsigned first, unsigned end) {
  std::string text;
  for (unsigned i = first; i < end; ++i)
    text += (i == first ? "$" : ", $") + std::to_string(i);
  return text;
}

/// The PTX name of a type, an integer being of the given kind.
std::string typeName(Type *type, StringRef kind) {
  Type *lane = type->getScalarType();
  if (lane->isPointerTy())
    return "b64";
  StringRef prefix = lane->isBFloatTy() ? "bf" : lane->isFloatingPointTy() ? "f" : kind;
  auto *vector = dyn_cast<FixedVectorType>(type);
  return prefix.str() + std::to_string(lane->getScalarSizeInBits()) +
         (vector ? "x" + std::to_string(vector->getNumElements()) : "");
}

StringRef spaceModifier(Type *pointer) {
  switch (pointer->isPointerTy() ? spaceOf(pointer) : Generic) {
  case Global: return ".global";
  case Shared: return ".shared";
  case SharedCluster: return ".shared::cluster";
  case ConstantBank: return ".const";
  case Local: return ".local";
  case Generic: break;
  }
  return "";
}

/// "OPCODE.SPACE {results}, [first argument], other arguments;". The first `grouped` of the other
/// arguments form a vector.
Spelling spellAccess(const Twine &opcode, const FunctionType &type, unsigned grouped = 0) {
  unsigned results = resultCount(type), end = results + type.getNumParams();
  if (type.getNumParams() <= grouped)
    return std::nullopt;
  std::string text = (opcode + spaceModifier(type.getParamType(0)) + " ").str();
  if (results)
    text += "{" + operandRange(0, results) + "}, ";
  text += "[$" + std::to_string(results) + "]";
  unsigned next = results + 1 + grouped;
  if (grouped)
    text += ", {" + operandRange(results + 1, next) + "}";
  if (next < end)
    text += ", " + operandRange(next, end);
  return text + ";";
}

/// add.rn.ftz.f, fmin.nan.f16x2, floor.d and the like.
Spelling spellFloat(StringRef name, const FunctionType &type) {
  if (!type.getReturnType()->isFPOrFPVectorTy())
    return std::nullopt;
  auto [head, rest] = name.split('.');
  StringRef opcode = StringSwitch<StringRef>(head)
                         .Cases({"add", "mul", "div", "fma", "rcp", "sqrt", "neg"}, head)
                         .Cases({"fmin", "fmax", "fabs"}, head.drop_front())
                         .Case("floor", "cvt.rmi")
                         .Case("ceil", "cvt.rpi")
                         .Case("trunc", "cvt.rzi")
                         .Case("round", "cvt.rni")
                         .Case("saturate", "cvt.sat")
                         .Default("");
  if (opcode.empty())
    return std::nullopt;
  std::string text = opcode.str(), suffix = "." + typeName(type.getReturnType(), "f");
  for (StringRef modifier : split(rest, '.'))
    if (!modifier.empty() && modifier != "f" && modifier != "d" && modifier != suffix.substr(1))
      text += modifier == "nan" ? ".NaN" : "." + modifier.str();
  return spellPlainly(text + suffix + (opcode.starts_with("cvt") ? suffix : ""), type);
}

/// f2i.rn.ftz, ull2d.rz, ff2bf16x2.rn and the like.
Spelling spellCast(StringRef name, const FunctionType &type) {
  auto ptxType = [](StringRef letters) {
    return StringSwitch<StringRef>(letters)
        .Case("i", "s32")
        .Case("ui", "u32")
        .Case("ll", "s64")
        .Case("ull", "u64")
        .Cases({"f", "ff"}, "f32")
        .Case("d", "f64")
        .Case("h", "f16")
        .Cases({"f16", "bf16", "f16x2", "bf16x2"}, letters)
        .Default("");
  };
  auto [head, rest] = name.split('.');
  StringRef from = ptxType(head.split('2').first), to = ptxType(head.split('2').second);
  if (from.empty() || to.empty() || rest.size() < 2)
    return std::nullopt;
  return spellPlainly(spellConversion(to, from, rest.take_front(2), rest.drop_front(2)), type);
}

/// shfl.sync.MODE.{i32,f32}[p](mask, value, lane, clamp)
std::string spellShuffle(StringRef mode, const FunctionType &type) {
  unsigned mask = resultCount(type);
  return ("shfl.sync." + mode + ".b32 " + (mask == 2 ? "$0|$1, " : "$0, ") +
          operandRange(mask + 1, mask + 4) + ", $" + Twine(mask) + ";")
      .str();
}

/// wmma.SHAPE.{load,store}.MATRIX.LAYOUT[.stride].TYPE
Spelling spellWmma(StringRef name, const FunctionType &type) {
  auto [shape, rest] = name.split('.');
  auto [action, modifiers] = rest.split('.');
  if (action != "load" && action != "store")
    return "wmma.mma {" + operandRange(0, resultCount(type)) + "};";
  bool strided = modifiers.contains(".stride");
  std::string opcode = ("wmma." + action + "." + shape).str();
  for (StringRef modifier : split(modifiers, '.'))
    if (modifier != "stride")
      opcode += "." + modifier.str();
  return spellAccess(opcode, type, action == "store" ? type.getNumParams() - 1 - strided : 0);
}

/// atomic.OP.gen.{i,f}.SCOPE
Spelling spellAtomic(StringRef name, const FunctionType &type) {
  StringRef operation = name.split('.').first;
  std::string opcode = ("atom." + operation + "." + name.rsplit('.').second).str();
  // The name does not tell signed from unsigned, so the data of min and max is not modelled.
  bool ordered = operation == "min" || operation == "max";
  return spellAccess(opcode + "." + typeName(type.getReturnType(), ordered ? "b" : "u"), type);
}

/// cp.async.{ca,cg}.shared.global.SIZE[.s]
std::string spellCopy(StringRef name) {
  bool hasSourceSize = name.consume_back(".s");
  auto [opcode, size] = name.rsplit('.');
  return (opcode + " [$0], [$1], " + size + (hasSourceSize ? ", $2;" : ";")).str();
}

bool startsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

} // namespace

std::string spellPlainly(StringRef opcode, const FunctionType &type) {
  return opcode.str() + " " + operandRange(0, resultCount(type) + type.getNumParams()) + ";";
}

std::string spellConversion(StringRef to, StringRef from, StringRef rounding, StringRef modifiers) {
  bool toInteger = to.starts_with("s") || to.starts_with("u");
  return ("cvt." + rounding + (toInteger ? "i" : "") + modifiers + "." + to + "." + from).str();
}

Spelling spellIntrinsic(StringRef name, const FunctionType &type) {
  if (StringRef fixed = fixedSpelling(name); !fixed.empty())
    return fixed.ends_with(";") ? fixed.str() : spellPlainly(fixed, type);
  if (name.consume_front("read.ptx.sreg.")) {
    std::string special = name.str();
    if (startsWithAny(name, {"lanemask.", "globaltimer."}))
      replace(special, '.', '_');
    if (name.starts_with("cluster."))
      special[special.find('.')] = '_';
    return "mov." + typeName(type.getReturnType(), "u") + " $0, %" + special + ";";
  }
  if (name.consume_front("shfl.sync."))
    return spellShuffle(name.split('.').first, type);
  if (name.consume_front("prmt"))
    return spellPlainly("prmt.b32" + name.str(), type);
  if (name == "flo.s" || name == "flo.u")
    return "bfind." + typeName(type.getParamType(0), name.take_back()) +
           " $0, $1; @$2 bfind.shiftamt." + typeName(type.getParamType(0), name.take_back()) +
           " $0, $1;";
  if (name.starts_with("isspacep."))
    return spellPlainly(name, type);
  if (name.starts_with("move."))
    return spellPlainly("mov." + typeName(type.getReturnType(), "b"), type);
  if (name.consume_front("wmma."))
    return spellWmma(name, type);
  if (name.consume_front("atomic."))
    return spellAtomic(name, type);
  if (name.starts_with("ldmatrix."))
    return spellAccess(name, type);
  if (name.starts_with("stmatrix."))
    return spellAccess(name, type, type.getNumParams() - 1);
  if (startsWithAny(name, {"cp.async.ca.", "cp.async.cg."}))
    return spellCopy(name);
  if (startsWithAny(name, {"mbarrier.", "cp.async.mbarrier."})) {
    name.consume_back(".shared");
    return spellAccess(name, type);
  }
  if (startsWithAny(name, {"mma.", "tex.", "tld4.", "txq.", "suq."}))
    return name.str() + " {" + operandRange(0, resultCount(type)) + "};";
  if (startsWithAny(name, {"membar.", "fence.", "barrier.cluster.", "wgmma.", "griddepcontrol.",
                           "nanosleep", "setmaxnreg.", "prefetch", "cp.async.bulk.prefetch."}))
    return name.str() + ";";
  if (Spelling text = spellFloat(name, type))
    return text;
  return spellCast(name, type);
}

} // namespace kcheck::effects
