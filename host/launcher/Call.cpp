#include "host/launcher/Call.h"

#include "analyzer/launch/Bind.h"
#include "analyzer/launch/Facts.h"
#include "analyzer/launch/ParameterKeys.h"
#include "analyzer/model/LaunchTerms.h"
#include "analyzer/support/Assert.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kcheck::host {
namespace {

using launch::ArgumentSpec;
using launch::Expr;
using launch::Parameter;

std::string subscript(Int item) { return item < 0 ? "" : "[" + toString(item) + "]"; }

bool isNone(const ArgumentSpec &spec) {
  return spec.value &&
         llvm::is_contained({"null", "nullptr", "none"}, llvm::StringRef(*spec.value).lower());
}

/// The binder speaks of a kernel.
template <typename Work>
void asFunction(const std::string &name, Work work) try {
  work();
} catch (const InputError &error) {
  const auto [before, after] = llvm::StringRef(error.what()).split("the kernel ");
  throw InputError(after.empty() ? before.str() : (before + "'" + name + "' " + after).str());
}

} // namespace

Call::Call(launch::Launch given, std::vector<HostParameter> described)
    : stated(std::move(given)), parameters(std::move(described)), counts(parameters.size(), 1),
      texts(parameters.size()) {
  std::vector<ArgumentSpec> variables = std::exchange(stated.variables, {});
  for (unsigned position = 0; position < parameters.size(); ++position)
    applyKeyword(position);
  for (unsigned position = 0; position < parameters.size(); ++position)
    inContext("argument '" + parameters[position].name + "'", [&] { addParameter(position); });
  signature.parameterBytes.resize(parameters.size());
  asFunction(stated.call, [&] {
    assumptions = launch::resolveArguments(stated, signature);
    addDims();
    launch::resolveArguments(stated, signature);
    bound = launch::bind(stated, signature);
  });
  stated.variables = std::move(variables);
  for (const auto &[key, leaf] : leaves) {
    const HostParameter &parameter = parameters[key.first];
    const launch::Argument::Kind kind = bound.arguments[leaf].kind;
    if (parameter.kind != "buffer" || kind == launch::Argument::Kind::Buffer)
      continue;
    const std::string &name = signature.parameters[leaf].name;
    if (kind == launch::Argument::Kind::Undescribed)
      throw InputError("'" + stated.call + "' needs the shape of '" + name + "', as in --shape " +
                       name + "=128,4096" +
                       (parameter.isOptional ? ", or --arg " + name + "=none" : ""));
  }
}

ArgumentSpec *Call::find(unsigned position, const std::string &suffix) {
  const auto found = llvm::find_if(stated.arguments, [&](const ArgumentSpec &spec) {
    return spec.key == parameters[position].name + suffix ||
           spec.key == std::to_string(position) + suffix;
  });
  return found == stated.arguments.end() ? nullptr : &*found;
}

void Call::applyKeyword(unsigned position) {
  const HostParameter &parameter = parameters[position];
  const auto &[name, value] = parameter.keyword;
  bool hasUnnamed = false;
  for (ArgumentSpec &spec : stated.arguments) {
    hasUnnamed |= spec.key.starts_with('#');
    if (!name.empty() && llvm::StringRef(spec.key).split('[').first == name &&
        std::ranges::count(parameters, name, &HostParameter::name) == 0)
      spec.key.replace(0, name.size(), parameter.name);
  }
  const bool isStated = find(position, "") || find(position, "[0]") ||
                        (hasUnnamed && parameter.kind == "buffer") ||
                        std::ranges::count(stated.dims, parameter.name, &launch::Dim::name) != 0;
  if (!value.empty() && !isStated)
    stated.arguments.push_back({.key = parameter.name, .value = value});
}

void Call::addParameter(unsigned position) {
  const HostParameter &parameter = parameters[position];
  std::optional<ArgumentSpec> whole;
  if (const ArgumentSpec *spec = find(position, ""))
    whole = *spec;
  const auto takeAway = [&] {
    if (whole)
      std::erase_if(stated.arguments,
                    [&](const ArgumentSpec &spec) { return spec.key == whole->key; });
  };
  if (parameter.kind == "other" && !parameter.isOptional)
    throw InputError("kcheck cannot pass a value of its type");
  if (parameter.kind == "other" || (parameter.isOptional && whole && isNone(*whole))) {
    counts[position] = -1;
    return takeAway();
  }
  if (parameter.kind == "text") {
    if (!whole || !whole->value)
      throw InputError("it is a string; give it with --arg " + parameter.name + "=TEXT");
    texts[position] = *whole->value;
    return takeAway();
  }
  if (!parameter.isList) {
    if (parameter.isOptional && parameter.kind != "buffer" && !whole)
      throw InputError("it is optional; give it a value, or --arg " + parameter.name + "=none");
    return addLeaf(position, parameter.name, -1);
  }

  if (whole && whole->value) {
    takeAway();
    for (const auto &[item, text] : llvm::enumerate(launch::parseListing(*whole->value).items))
      stated.arguments.push_back({.key = parameter.name + subscript(item), .value = text});
  } else if (!find(position, "[0]")) {
    throw InputError("it is a list; give its items, as in " +
                     (parameter.kind == "buffer" ? "--shape '" + parameter.name + "[0]=128'"
                                                 : "--arg " + parameter.name + "=1,2"));
  }
  for (Int &count = counts[position] = 0; find(position, subscript(count)); ++count)
    addLeaf(position, parameter.name + subscript(count), count);
}

void Call::addLeaf(unsigned position, const std::string &name, Int item) {
  const HostParameter &parameter = parameters[position];
  Parameter leaf{.name = name, .position = position, .bits = 64};
  if (!parameter.dtype.empty())
    leaf.pointee = launch::parseDtype(parameter.dtype);
  if (parameter.kind == "buffer") {
    leaf.kind = Parameter::Kind::Pointer;
  } else if (parameter.kind == "real") {
    leaf.kind = Parameter::Kind::Float;
  } else {
    using Kind = launch::ElementType::Kind;
    leaf.bits = leaf.pointee->kind == Kind::Bool ? 1 : 8 * leaf.pointee->bytes;
    leaf.sign =
        leaf.pointee->kind == Kind::Signed ? Parameter::Sign::Signed : Parameter::Sign::Unsigned;
  }
  leaves[{position, item}] = signature.parameters.size();
  signature.parameters.push_back(std::move(leaf));
}

/// The kernels' launches know dims, but not the host function's parameters.
void Call::addDims() {
  std::map<unsigned, ArgumentSpec *> specs;
  stated.arguments.reserve(signature.parameters.size());
  for (ArgumentSpec &spec : stated.arguments)
    specs[launch::findParameter(signature, spec.key)] = &spec;
  std::vector<std::string> named;
  for (const Expr &assumption : stated.assumptions)
    llvm::append_range(named, namesIn(assumption));
  for (const auto &[index, leaf] : llvm::enumerate(signature.parameters)) {
    if (leaf.kind != Parameter::Kind::Integer)
      continue;
    ArgumentSpec *spec = specs[index]
                             ? specs[index]
                             : &stated.arguments.emplace_back(ArgumentSpec{.key = leaf.name});
    const auto isDim = [&](const std::string &name) {
      return std::ranges::count(stated.dims, name, &launch::Dim::name) != 0;
    };
    if (spec->value) {
      if (const Expr value = launch::parseExpr(*spec->value);
          llvm::is_contained(named, leaf.name) && !isDim(leaf.name))
        stated.dims.push_back({leaf.name, {value, value}});
      continue;
    }
    std::string name = llvm::isDigit(leaf.name.front()) ? "arg" + leaf.name : leaf.name;
    while (isDim(name))
      name += '_';
    const term::Interval all = model::rangeOf(leaf);
    stated.dims.push_back({name, {Expr::of(all.lo), Expr::of(all.hi)}});
    spec->value = name;
  }
}

std::optional<unsigned> Call::leafAt(unsigned position, Int item) const {
  const auto found = leaves.find({position, item});
  return found == leaves.end() ? std::nullopt : std::optional(found->second);
}

const ArgumentSpec &Call::specOf(unsigned leaf) const {
  const auto found = llvm::find_if(stated.arguments, [&](const ArgumentSpec &spec) {
    return launch::findParameter(signature, spec.key) == leaf;
  });
  KCHECK_ASSERT(found != stated.arguments.end());
  return *found;
}

} // namespace kcheck::host
