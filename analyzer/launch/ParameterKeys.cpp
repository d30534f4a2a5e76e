#include "analyzer/launch/ParameterKeys.h"

#include "analyzer/launch/Bind.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace kcheck::launch {
namespace {

/// What follows the parameter's own name in the name of a struct's leaf.
std::string fieldPath(const std::string &name) {
  return name.substr(std::min(name.find_first_of(".["), name.size()));
}

bool hasMadeUpName(const Parameter &parameter) {
  return !parameter.pointee && parameter.sign == Parameter::Sign::Unknown &&
         parameter.name == "arg" + std::to_string(parameter.position);
}

void merge(ArgumentSpec &into, const ArgumentSpec &from) {
  const auto clash = [&] {
    return InputError("'" + into.key + "' and '" + from.key + "' describe the same parameter");
  };
  const auto take = [&](auto field) {
    if (into.*field && from.*field)
      throw clash();
    if (from.*field)
      into.*field = from.*field;
  };
  take(&ArgumentSpec::value);
  take(&ArgumentSpec::shape);
  take(&ArgumentSpec::strides);
  take(&ArgumentSpec::dtype);
  take(&ArgumentSpec::offset);
  take(&ArgumentSpec::bytes);
  take(&ArgumentSpec::alias);
  take(&ArgumentSpec::values);
  take(&ArgumentSpec::contents);
  take(&ArgumentSpec::sorted);
  take(&ArgumentSpec::role);
  take(&ArgumentSpec::tensorMap);
  if (!into.pointers.empty() && !from.pointers.empty())
    throw clash();
  if (into.pointers.empty())
    into.pointers = from.pointers;
  if (into.name.empty())
    into.name = from.name;
}

/// Replaces names in all the expressions of a part of a launch.
struct Renaming {
  std::map<std::string, Expr, std::less<>> names;

  void all(auto &...parts) const { (apply(parts), ...); }
  void apply(Expr &expr) const { expr = substitute(expr, names); }
  void apply(Range &range) const { all(range.min, range.max); }
  void apply(std::string &value) const {
    if (llvm::any_of(names, [&](auto &entry) { return value.find(entry.first) != value.npos; }))
      value = toString(substitute(parseExpr(value), names));
  }
  void apply(Listing &listing) const { apply(listing.items); }
  void apply(ArgumentSpec &spec) const {
    all(spec.value, spec.shape, spec.strides, spec.offset, spec.bytes, spec.values, spec.contents,
        spec.pointers);
  }
  template <typename Part>
  void apply(std::optional<Part> &part) const {
    if (part)
      apply(*part);
  }
  void apply(std::ranges::range auto &parts) const {
    for (auto &part : parts)
      apply(part);
  }
};

} // namespace

bool spellsNull(const std::string &value) {
  return llvm::is_contained({"null", "nullptr", "none"}, llvm::StringRef(value).lower());
}

const std::string &defaultKey(const Signature &signature, const CompiledNames &compiled,
                              unsigned index) {
  return compiled.empty() ? signature.parameters[index].name : compiled[index];
}

unsigned findParameter(const Signature &signature, const std::string &key,
                       const CompiledNames &compiled) {
  const std::vector<Parameter> &parameters = signature.parameters;
  std::vector<std::string> names;
  std::vector<unsigned> inside;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    if (parameters[i].isInTensorMap && parameters[i].kind != Parameter::Kind::Pointer)
      continue;
    const std::string &name = parameters[i].name, &own = defaultKey(signature, compiled, i);
    const std::string positional = std::to_string(parameters[i].position) + fieldPath(own);
    if (key == name || key == own || key == positional)
      return i;
    for (const std::string &spelling : {name, positional})
      if (spelling.starts_with(key + ".") || spelling.starts_with(key + "["))
        inside.push_back(i);
    names.push_back(name);
  }
  if (!inside.empty())
    throw InputError("'" + key + "' has parts; describe each one, such as '" +
                     parameters[inside.front()].name + "'");
  if (parseInt(key))
    throw InputError("the kernel has no parameter at position " + key + "; it has " +
                     std::to_string(signature.parameterBytes.size()) + ", counted from 0");
  throw InputError("the kernel has no parameter '" + key + "'" + spellingHint(key, names) +
                   (llvm::any_of(parameters, hasMadeUpName)
                        ? " (the IR lacks names: use positions, or keep Triton's .ttgir beside it)"
                        : ""));
}

std::vector<std::string> resolveArguments(Launch &launch, const Signature &signature,
                                          const CompiledNames &compiled) {
  const std::vector<Parameter> &parameters = signature.parameters;
  std::map<unsigned, ArgumentSpec> placed;
  const auto place = [&](unsigned index, const ArgumentSpec &argument) {
    if (const auto [entry, isNew] = placed.try_emplace(index, argument); !isNew)
      merge(entry->second, argument);
  };
  for (const ArgumentSpec &argument : launch.arguments)
    if (!argument.key.starts_with('#'))
      place(findParameter(signature, argument.key, compiled), argument);

  std::vector<unsigned> open;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    const auto found = placed.find(i);
    if (parameters[i].kind == Parameter::Kind::Pointer && !parameters[i].isInTensorMap &&
        (found == placed.end() ||
         !(found->second.shape || found->second.value || !found->second.pointers.empty())))
      open.push_back(i);
  }
  for (ArgumentSpec &argument : launch.arguments) {
    if (!argument.key.starts_with('#'))
      continue;
    const Int ordinal = parseInt(argument.key.substr(1)).value_or(-1);
    if (ordinal < 0 || ordinal >= Int(open.size()))
      throw InputError("too many options without NAME=: the kernel has " +
                       std::to_string(open.size()) + " pointer parameter" +
                       (open.size() == 1 ? "" : "s") + " left to describe");
    const unsigned index = open[static_cast<size_t>(ordinal)];
    argument.key = defaultKey(signature, compiled, index);
    place(index, argument);
  }

  std::vector<std::string> notes;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    const std::string &name = parameters[i].name;
    if (parameters[i].kind != Parameter::Kind::Integer || placed.contains(i) ||
        std::ranges::find(launch.dims, name, &Dim::name) == launch.dims.end())
      continue;
    place(i, {.key = defaultKey(signature, compiled, i), .value = name});
    notes.push_back("parameter '" + name + "' has the value of the dim of that name");
  }

  launch.arguments.clear();
  for (auto &[index, argument] : placed)
    launch.arguments.push_back(std::move(argument));
  return notes;
}

void useOwnNames(Launch &launch, const Signature &signature, const CompiledNames &compiled) {
  Renaming renaming;
  for (const auto [parameter, name] : llvm::zip(signature.parameters, compiled))
    if (parameter.kind == Parameter::Kind::Integer && name != parameter.name &&
        !llvm::isDigit(name.front()) &&
        std::ranges::find(launch.dims, name, &Dim::name) == launch.dims.end())
      renaming.names.emplace(name, Expr::named(parameter.name));
  if (!renaming.names.empty())
    renaming.all(launch.assumptions, launch.grid, launch.block, launch.cluster, launch.sharedBytes,
                 launch.arguments, launch.variables);
}

Launch starterLaunch(const Signature &signature) {
  const Expr size = Expr::named("N");
  const auto required = signature.requiredBlock;
  const std::array<uint64_t, 3> block = required.value_or(
      std::array<uint64_t, 3>{std::min<uint64_t>(256, signature.maxThreads.value_or(256)), 1, 1});
  Launch launch;
  launch.dims = {{"N", {Expr::of(1), Expr::of(65536)}}};
  launch.grid = toExtent({Expr::binary(Expr::Op::CeilDiv, size, Expr::of(block[0]))});
  if (const auto &cluster = signature.requiredCluster) {
    const Expr clusters = Expr::binary(Expr::Op::CeilDiv, size, Expr::of(block[0] * (*cluster)[0]));
    launch.grid = signature.gridCountsClusters
                      ? toExtent({clusters})
                      : toExtent({Expr::binary(Expr::Op::Mul, clusters, Expr::of((*cluster)[0])),
                                  Expr::of((*cluster)[1]), Expr::of((*cluster)[2])});
  }
  launch.block = toExtent({Expr::of(block[0]), Expr::of(block[1]), Expr::of(block[2])});
  for (const Parameter &parameter : signature.parameters) {
    if (parameter.isInTensorMap)
      continue;
    // A made-up name goes once the real one is known.
    ArgumentSpec argument{.key = hasMadeUpName(parameter) ? std::to_string(parameter.position)
                                                          : parameter.name};
    if (parameter.kind == Parameter::Kind::Pointer) {
      argument.shape = {size};
      if (!parameter.pointee)
        argument.dtype = parseDtype("f32");
    } else if (parameter.kind == Parameter::Kind::Integer && parameter.bits >= 32) {
      argument.value = "N";
    }
    launch.arguments.push_back(std::move(argument));
  }
  return launch;
}

} // namespace kcheck::launch
