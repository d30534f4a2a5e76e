#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/launch/Toolchain.h"
#include "analyzer/support/Files.h"

#include <filesystem>
#include <span>

namespace kcheck::launch {
namespace {

using json::Value;

Value toJson(const Expr &expr) {
  return expr.op == Expr::Op::Number ? json::integer(expr.number) : json::string(toString(expr));
}

Value toJson(const Range &range) {
  return json::object({{"min", toJson(range.min)}, {"max", toJson(range.max)}});
}

template <typename List>
Value listToJson(const List &items) {
  Value list = json::array();
  for (const auto &item : items)
    list.push(toJson(item));
  return list;
}

Value toJson(const Extent &extent) {
  size_t used = extent.size();
  while (used > 1 && extent[used - 1] == Expr::of(1))
    --used;
  return listToJson(std::span(extent).first(used));
}

Value scalarToJson(const std::string &text) {
  if (text == "null")
    return {};
  const std::optional<Int> number = parseInt(text);
  return number ? json::integer(*number) : json::string(text);
}

Value toJson(const ArgumentSpec &argument) {
  if (argument.value && argument.name.empty() && !argument.describesBuffer())
    return scalarToJson(*argument.value);
  Value object = json::object();
  if (!argument.name.empty())
    object.add("name", json::string(argument.name));
  if (argument.value)
    object.add("value", scalarToJson(*argument.value));
  if (argument.alias)
    object.add("alias", json::string(*argument.alias));
  if (argument.shape)
    object.add("shape", listToJson(*argument.shape));
  if (argument.strides)
    object.add("strides", listToJson(*argument.strides));
  if (argument.dtype)
    object.add("dtype", json::string(argument.dtype->name));
  if (argument.offset)
    object.add("offset", toJson(*argument.offset));
  if (argument.bytes)
    object.add("bytes", toJson(*argument.bytes));
  if (argument.role)
    object.add("role", json::string(nameOf(*argument.role)));
  if (const auto &values = argument.values)
    object.add("values", values->size() == 1 ? toJson(values->front()) : listToJson(*values));
  if (argument.contents) {
    Value items = json::array();
    for (const std::string &item : argument.contents->items)
      items.push(scalarToJson(item));
    object.add("contents", std::move(items));
  }
  if (argument.sorted)
    object.add("sorted", json::boolean(*argument.sorted));
  if (!argument.pointers.empty()) {
    Value targets = json::array();
    for (const ArgumentSpec &target : argument.pointers)
      targets.push(toJson(target));
    object.add("pointers", std::move(targets));
  }
  if (const auto &map = argument.tensorMap) {
    Value box = json::array();
    for (const Int side : map->box)
      box.push(json::integer(side));
    object.add("tensor_map",
               json::object({{"box", std::move(box)}, {"swizzle", json::integer(map->swizzle)}}));
  }
  return object;
}

Value toJson(const Launch &launch) {
  Value object = json::object();
  if (!launch.kernel.empty())
    object.add("kernel", json::string(launch.kernel));
  if (!launch.call.empty())
    object.add("call", json::string(launch.call));
  if (!launch.checks.empty())
    object.add("checks", json::strings(launch.checks));
  Value dims = json::object(), arguments = json::object();
  for (const auto &[name, range] : launch.dims)
    dims.add(name, range.min == range.max ? toJson(range.min) : toJson(range));
  if (!launch.dims.empty())
    object.add("dims", std::move(dims));
  if (!launch.assumptions.empty())
    object.add("assume", listToJson(launch.assumptions));
  if (launch.grid)
    object.add("grid", toJson(*launch.grid));
  if (launch.block)
    object.add("block", toJson(*launch.block));
  if (launch.cluster)
    object.add("cluster", toJson(*launch.cluster));
  if (launch.sharedBytes != Expr::of(0))
    object.add("shared_mem", toJson(launch.sharedBytes));
  for (const ArgumentSpec &argument : launch.arguments)
    arguments.add(argument.key, toJson(argument));
  object.add("args", std::move(arguments));
  Value variables = json::object();
  for (const ArgumentSpec &variable : launch.variables)
    variables.add(variable.key, toJson(variable));
  if (!launch.variables.empty())
    object.add("variables", std::move(variables));
  return object;
}

} // namespace

Value toManifest(const Launch &launch) {
  Value root =
      json::object({{"version", json::integer(1)}, {"source", json::string(launch.source)}});
  if (const std::vector<std::string> names = namedArchitectures(launch.arch); !names.empty())
    root.add("arch", names.size() == 1 ? json::string(names.front()) : json::strings(names));
  if (!launch.flags.empty())
    root.add("flags", json::strings(launch.flags));
  root.add("launches", json::array({toJson(launch)}));
  return root;
}

Launch relocated(Launch launch, const std::string &folder) {
  launch.source = relativePath(folder, launch.source);
  for (std::string &flag : launch.flags) {
    const std::string path(pathInFlag(flag));
    std::error_code error;
    if (!path.starts_with('/') && std::filesystem::exists(path, error))
      flag.replace(flag.size() - path.size(), path.size(), relativePath(folder, path));
  }
  return launch;
}

} // namespace kcheck::launch
