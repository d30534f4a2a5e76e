#include "analyzer/launch/ParameterKeys.h"

#include "analyzer/launch/Bind.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace kcheck::launch {
namespace {

/// What follows the parameter's own name in the name of a struct's leaf.
std::string fieldPath(const std::string &name) {
  return name.substr(std::min(name.find_first_of(".["), name.size()));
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

} // namespace

bool spellsNull(const std::string &value) {
  return llvm::is_contained({"null", "nullptr", "none"}, llvm::StringRef(value).lower());
}

unsigned findParameter(const Signature &signature, const std::string &key) {
  const std::vector<Parameter> &parameters = signature.parameters;
  std::vector<std::string> names;
  std::vector<unsigned> inside;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    if (parameters[i].isInTensorMap && parameters[i].kind != Parameter::Kind::Pointer)
      continue;
    const std::string &name = parameters[i].name;
    const std::string positional = std::to_string(parameters[i].position) + fieldPath(name);
    if (key == name || key == positional)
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
  throw InputError("the kernel has no parameter '" + key + "'" + spellingHint(key, names));
}

std::vector<std::string> resolveArguments(Launch &launch, const Signature &signature) {
  const std::vector<Parameter> &parameters = signature.parameters;
  std::map<unsigned, ArgumentSpec> placed;
  const auto place = [&](unsigned index, const ArgumentSpec &argument) {
    if (const auto [entry, isNew] = placed.try_emplace(index, argument); !isNew)
      merge(entry->second, argument);
  };
  for (const ArgumentSpec &argument : launch.arguments)
    if (!argument.key.starts_with('#'))
      place(findParameter(signature, argument.key), argument);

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
    argument.key = parameters[index].name;
    place(index, argument);
  }

  std::vector<std::string> notes;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    const std::string &name = parameters[i].name;
    if (parameters[i].kind != Parameter::Kind::Integer || placed.contains(i) ||
        std::ranges::find(launch.dims, name, &Dim::name) == launch.dims.end())
      continue;
    place(i, {.key = name, .value = name});
    notes.push_back("parameter '" + name + "' has the value of the dim of that name");
  }

  launch.arguments.clear();
  for (auto &[index, argument] : placed)
    launch.arguments.push_back(std::move(argument));
  return notes;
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
    ArgumentSpec argument{.key = parameter.name};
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
