#include "analyzer/launch/Manifest.h"

#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/launch/PastedForms.h"
#include "analyzer/launch/Toolchain.h"
#include "analyzer/support/FileKinds.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/FileSystem.h>

namespace kcheck::launch {
namespace {

using json::Value;
using Kind = Value::Kind;

/// Reads the value of `key`, if it is there and not null, naming the key in any error.
template <typename Target, typename Read>
void read(const Value &object, const std::string &key, Target &target, Read reader) {
  if (const Value *value = object.find(key); value && !value->is(Kind::Null))
    target = inContext(key, [&] { return reader(*value); });
}

/// Reads a list, or one value in place of a list.
template <typename Read>
auto oneOrMany(const Value &value, Read reader) {
  std::vector<decltype(reader(value))> results;
  for (const Value &item : value.is(Kind::Array) ? llvm::ArrayRef(value.items) : value)
    results.push_back(reader(item));
  return results;
}

bool isScalar(const Value &value) {
  return value.is(Kind::Number) || value.is(Kind::String) || value.is(Kind::Bool);
}

std::string readText(const Value &value) { return json::asString(value, "the value"); }
std::string readWord(const Value &value) { return llvm::StringRef(readText(value)).trim().str(); }

std::string readScalar(const Value &value) {
  if (!isScalar(value))
    json::mismatch(value, "the value", "a number or an expression");
  return llvm::StringRef(value.text).trim().str();
}

Expr readExpr(const Value &value) { return parseExpr(readScalar(value)); }

/// A list that is written as text, bare or as the one item of a list. Else null.
const std::string *listAsText(const Value &value) {
  if (value.is(Kind::String))
    return &value.text;
  const bool isOne = value.is(Kind::Array) && value.items.size() == 1;
  // Alone in a list, 0x400 is one size.
  return isOne && value.items[0].is(Kind::String) &&
                 !llvm::StringRef(value.items[0].text).trim().starts_with_insensitive("0x")
             ? &value.items[0].text
             : nullptr;
}

std::vector<Expr> readList(const Value &value) {
  const std::string *text = listAsText(value);
  return text ? parseList(*text) : oneOrMany(value, readExpr);
}

Extent readExtent(const Value &value) { return toExtent(readList(value)); }

void readGeometry(const Value &object, Launch &launch) {
  StatedGeometry stated;
  read(object, "shared_mem", stated.sharedBytes, readExpr);
  for (const auto &[key, part] :
       {std::pair("grid", &StatedGeometry::grid), std::pair("block", &StatedGeometry::block)})
    if (const Value *value = object.find(key); value && !value->is(Kind::Null))
      inContext(key, [&] {
        const std::string *text = listAsText(*value);
        return text ? stated.take(part, *text) : stated.take(part, readExtent(*value));
      });
  stated.applyTo(launch);
  read(object, "cluster", launch.cluster, readExtent);
}

Range readRange(const Value &value) {
  if (isScalar(value))
    return parseRange(value.text);
  if (!value.is(Kind::Object))
    json::mismatch(value, "a range", R"({"min": LO, "max": HI} or one value)");
  json::asObject(value, "a range", {"min", "max"});
  return {readExpr(json::required(value, "min")), readExpr(json::required(value, "max"))};
}

std::vector<Range> readValues(const Value &value) {
  if (value.is(Kind::String))
    return parseRanges(value.text);
  // Read as two values, what was meant as a range would give a false proof.
  if (value.items.size() == 2 && value.is(Kind::Array) &&
      llvm::all_of(value.items, [](const Value &item) {
        return isScalar(item) && item.text.find("..") == std::string::npos;
      }))
    throw InputError(R"(a list of two numbers is ambiguous; write {"min": LO, "max": HI})");
  return oneOrMany(value, readRange);
}

void addItems(const Value &value, size_t depth, Listing &listing) {
  const bool isList = value.is(Kind::Array);
  if (isList && listing.items.empty() && depth == listing.nesting.size())
    listing.nesting.push_back(value.items.size());
  if (isList ? depth == listing.nesting.size() || listing.nesting[depth] != Int(value.items.size())
             : depth != listing.nesting.size())
    throw InputError("the lists are of different lengths or depths");
  if (!isList)
    listing.items.push_back(readScalar(value));
  for (const Value &item : value.items)
    addItems(item, depth + 1, listing);
}

Listing readListing(const Value &value) {
  Listing listing;
  addItems(value, 0, listing);
  return listing;
}

std::vector<ArgumentSpec> readVariables(const Value &all) {
  std::vector<ArgumentSpec> variables;
  for (const auto &[name, value] : llvm::zip(json::asObject(all, "the value").keys, all.items))
    inContext(name, [&] {
      ArgumentSpec &variable = variables.emplace_back(ArgumentSpec{.key = name});
      if (!value.is(Kind::Object)) {
        variable.contents = readListing(value);
        return;
      }
      json::asObject(value, "a variable", {"contents", "values"});
      read(value, "contents", variable.contents, readListing);
      read(value, "values", variable.values, readValues);
    });
  return variables;
}

std::vector<Dim> readDims(const Value &value) {
  std::vector<Dim> dims;
  for (const auto &[name, range] : llvm::zip(json::asObject(value, "the value").keys, value.items))
    dims.push_back({name, inContext(name, [&] { return readRange(range); })});
  return dims;
}

TensorMap readTensorMap(const Value &value) {
  json::asObject(value, "a tensor map", {"box", "swizzle"});
  const auto readInteger = [](const Value &number) { return json::asInteger(number, "the value"); };
  TensorMap map{
      inContext("box", [&] { return oneOrMany(json::required(value, "box"), readInteger); })};
  read(value, "swizzle", map.swizzle, readInteger);
  return map;
}

ArgumentSpec readArgument(const std::string &key, const Value &value);

std::vector<ArgumentSpec> readPointers(const Value &value) {
  if (json::asArray(value, "the value").empty())
    throw InputError("the list is empty");
  std::vector<ArgumentSpec> pointers;
  pointers.reserve(value.items.size());
  for (const Value &item : value.items)
    pointers.push_back(
        inContext(std::to_string(pointers.size()), [&] { return readArgument("", item); }));
  return pointers;
}

ArgumentSpec readArgument(const std::string &key, const Value &value) {
  ArgumentSpec argument{.key = key};
  if (value.is(Kind::Array))
    throw InputError(R"(a buffer is written {"shape": [...]}, not as a bare list)");
  if (!value.is(Kind::Object)) {
    argument.value = value.is(Kind::Null) ? "null" : readScalar(value);
    return argument;
  }
  json::asObject(value, "an argument",
                 {"shape", "strides", "dtype", "offset", "bytes", "alias", "values", "contents",
                  "sorted", "pointers", "role", "tensor_map", "name", "value"});
  read(value, "name", argument.name, readText);
  if (const Value *scalar = value.find("value"))
    argument.value = scalar->is(Kind::Null) ? "null" : readScalar(*scalar);
  read(value, "strides", argument.strides, readList);
  read(value, "dtype", argument.dtype, [](const Value &v) { return parseDtype(readText(v)); });
  if (const Value *shape = value.find("shape"); shape && listAsText(*shape))
    inContext("shape", [&] { takeShape(*listAsText(*shape), argument); });
  else
    read(value, "shape", argument.shape, readList);
  read(value, "offset", argument.offset, readExpr);
  read(value, "bytes", argument.bytes, readExpr);
  read(value, "alias", argument.alias, readScalar);
  read(value, "values", argument.values, readValues);
  read(value, "contents", argument.contents, readListing);
  read(value, "sorted", argument.sorted,
       [](const Value &v) { return json::asBool(v, "the value"); });
  read(value, "pointers", argument.pointers, readPointers);
  read(value, "role", argument.role, [](const Value &v) { return parseRole(readWord(v)); });
  read(value, "tensor_map", argument.tensorMap, readTensorMap);
  return argument;
}

/// A list stands for the arguments by position. Those of a host function may be lists themselves.
std::vector<ArgumentSpec> readArguments(const Value &value, bool takesLists) {
  if (!value.is(Kind::Array))
    json::asObject(value, "the value");
  std::vector<ArgumentSpec> arguments;
  for (size_t i = 0; i < value.items.size(); ++i) {
    const std::string key = value.is(Kind::Array) ? std::to_string(i) : value.keys[i];
    const Value &argument = value.items[i];
    const auto add = [&](const std::string &name, const Value &item) {
      arguments.push_back(inContext(name, [&] { return readArgument(name, item); }));
    };
    if (!takesLists || !argument.is(Kind::Array))
      add(key, argument);
    else if (argument.items.empty())
      add(key, json::string("[]"));
    else
      for (const auto &[index, item] : llvm::enumerate(argument.items))
        add(key + "[" + std::to_string(index) + "]", item);
  }
  return arguments;
}

/// The keys that a launch shares with the top level.
void readCompilation(const Value &object, const std::string &folder, Launch &launch) {
  const auto toPath = [&](const Value &value) {
    std::string path = readText(value);
    if (!llvm::sys::fs::exists(resolvePath(folder, path)))
      std::ranges::replace(path, '\\', '/');
    return path.empty() ? path : resolvePath(folder, path);
  };
  read(object, "source", launch.source, toPath);
  CompilerFlags compiler;
  read(object, "flags", compiler, [&](const Value &value) {
    return normalizeCompilerFlags(json::asStrings(value, "the value"), folder);
  });
  llvm::append_range(launch.flags, compiler.flags);
  if (!compiler.arch.empty())
    launch.arch = compiler.arch;
  read(object, "arch", launch.arch, [](const Value &value) {
    return llvm::StringRef(llvm::join(oneOrMany(value, readWord), ",")).lower();
  });
  for (const std::string &name : namedArchitectures(launch.arch)) {
    if (!compiler.arch.empty() && !llvm::is_contained(namedArchitectures(compiler.arch), name))
      throw InputError("'arch' is " + launch.arch + ", but the flags say " + compiler.arch);
    architecture(name);
  }
}

void checkVersion(const Value &root) {
  const Value *version = root.find("version");
  if (!version)
    throw InputError(R"('version' is missing; add "version": 1)");
  const Int number = inContext("version", [&] { return evaluate(readExpr(*version), {}); });
  if (number != 1)
    throw InputError("the manifest has version " + kcheck::toString(number) +
                     ", but this kcheck reads version 1" + (number > 1 ? "; upgrade kcheck" : ""));
}

} // namespace

Manifest::Manifest(std::string_view text, std::string folder, Geometry geometry)
    : folder(std::move(folder)), geometry(geometry) {
  const Value root = json::parseStreaming(
      text, "launches", [&](const Value &launch) { launches.push_back(json::compact(launch)); });
  // A newer version explains unknown keys, but a misspelt key explains a missing version.
  if (json::asObject(root, "a manifest").find("version"))
    checkVersion(root);
  json::asObject(root, "the manifest",
                 {"version", "source", "flags", "arch", "launches", "$schema", "comment"});
  checkVersion(root);
  json::asArray(json::required(root, "launches"), "'launches'");
  if (launches.empty())
    throw InputError("'launches' is empty, so there is nothing to check");
  readCompilation(root, this->folder, common);
}

void requireNoGeometryInCall(const Launch &launch) {
  if (!launch.call.empty() && (!launch.kernel.empty() || launch.grid || launch.block ||
                               launch.cluster || launch.sharedBytes != Expr::of(0)))
    throw InputError("a call takes no kernel, grid, block, cluster or shared memory: '" +
                     launch.call + "' decides those");
}

Manifest Manifest::fromFile(const std::string &path) {
  const std::string text = decodeText(readFile(path));
  try {
    return {text, folderOf(path)};
  } catch (const InputError &) {
    explainWrongKind(path, text, GivenAs::Manifest);
    throw;
  }
}

Launch Manifest::launch(size_t index) const {
  const Value object = json::parse(launches[index]);
  json::asObject(object, "a launch",
                 {"kernel", "call", "dims", "assume", "grid", "block", "cluster", "shared_mem",
                  "args", "variables", "checks", "source", "flags", "arch", "comment"});
  Launch launch = common;
  readCompilation(object, folder, launch);
  read(object, "kernel", launch.kernel, readWord);
  read(object, "call", launch.call, readWord);
  read(object, "checks", launch.checks, [](const Value &v) { return oneOrMany(v, readWord); });
  read(object, "dims", launch.dims, readDims);
  read(object, "assume", launch.assumptions, [](const Value &v) { return oneOrMany(v, readExpr); });
  readGeometry(object, launch);
  read(object, "args", launch.arguments,
       [&](const Value &value) { return readArguments(value, !launch.call.empty()); });
  read(object, "variables", launch.variables, readVariables);
  if (launch.source.empty())
    throw InputError("'source' is missing");
  requireNoGeometryInCall(launch);
  if (geometry == Geometry::Required && launch.call.empty() && !(launch.grid && launch.block))
    throw InputError(std::string(launch.grid ? "'block'" : "'grid'") +
                     " is missing; a manifest states its launch");
  return launch;
}

} // namespace kcheck::launch
