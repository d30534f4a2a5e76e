#include "report/JsonReport.h"

#include "analyzer/support/InputError.h"
#include "report/Summary.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <concepts>

namespace kcheck::report {
namespace {

using json::Value;

/// How a field is written when it holds nothing.
enum class Empty { Omit, Keep, Null };

/// Marks a string that holds JSON text, which is embedded as a value.
template <typename String>
struct Embedded {
  String &text;
};

template <typename String>
Embedded(String &) -> Embedded<String>;

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

// Each struct lists its fields once, for both the writer and the reader.

void fields(auto &io, Is<SourceLocation> auto &location) {
  io("file", location.file, Empty::Keep);
  io("line", location.line, Empty::Keep);
  io("column", location.column, Empty::Keep);
}

void fields(auto &io, Is<Contents> auto &contents) {
  io("buffer", contents.buffer, Empty::Keep);
  io("byte_offset", contents.byteOffset, Empty::Keep);
  io("bytes", contents.bytes, Empty::Keep);
  io("value", contents.value, Empty::Keep);
  io("float", contents.real);
}

void fields(auto &io, Is<OtherThread> auto &other) {
  io("block", other.block);
  io("thread", other.thread);
  io("location", other.location);
  io("access", other.access);
}

void fields(auto &io, Is<Unwritten> auto &unwritten) {
  io("first", unwritten.first, Empty::Keep);
  io("last", unwritten.last, Empty::Keep);
  io("elements", unwritten.elements);
}

void fields(auto &io, Is<Witness> auto &witness) {
  io("dims", witness.dims, Empty::Keep);
  io("block", witness.block);
  io("thread", witness.thread);
  io("loops", witness.loops);
  io("scalars", witness.scalars);
  io("float_scalars", witness.realScalars);
  io("contents", witness.contents);
  io("fill", witness.fill);
  io("byte_offset", witness.byteOffset);
  io("access_bytes", witness.accessBytes);
  io("buffer_bytes", witness.bufferBytes);
  io("element_index", witness.elementIndex);
  io("element_bytes", witness.elementBytes);
  io("shape", witness.shape);
  io("strides", witness.strides);
  io("view_offset", witness.viewOffset);
  io("access", witness.access);
  io("other", witness.other);
  io("contested_byte", witness.contestedByte);
  io("unwritten", witness.unwritten);
  io("reach", witness.reach);
  io("value", witness.value);
  io("limit", witness.limit);
}

void fields(auto &io, Is<Cause> auto &cause) {
  io("kind", cause.kind, Empty::Keep);
  io("message", cause.message, Empty::Keep);
  io("location", cause.location);
}

void fields(auto &io, Is<ExpressionNode> auto &node) {
  io("label", node.label, Empty::Keep);
  io("value", node.value);
  io("float", node.real);
  io("culprit", node.culprit);
  io("operands", node.operands);
}

void fields(auto &io, Is<Finding> auto &finding) {
  io("check", finding.check, Empty::Keep);
  io("status", finding.status);
  io("reason", finding.reason);
  io("message", finding.message, Empty::Keep);
  io("buffer", finding.buffer, Empty::Null);
  io("location", finding.location);
  io("bug", finding.bug);
  io("witness", finding.witness, Empty::Null);
  io("confirmed", finding.confirmed, Empty::Null);
  io("depends_on", finding.dependsOn);
  io("operations", finding.operations);
  io("accepted", finding.accepted);
  io("hint", finding.hint);
  io("causes", finding.causes, Empty::Keep);
  io("expression", finding.expression);
  io("guards", finding.guards);
  Embedded manifest{finding.launchManifest};
  io("launch_manifest", manifest);
}

void fields(auto &io, Is<ObligationCounts> auto &counts) {
  io("total", counts.total, Empty::Keep);
  io("proved", counts.proved, Empty::Keep);
  io("refuted", counts.refuted, Empty::Keep);
  io("unknown", counts.unknown, Empty::Keep);
}

void fields(auto &io, Is<AccessSummary> auto &access) {
  io("location", access.location);
  io("kind", access.kind, Empty::Keep);
  io("buffer", access.buffer, Empty::Keep);
  io("verdict", access.verdict);
  io("least", access.least);
  io("greatest", access.greatest);
  io("stage", access.stage);
}

void fields(auto &io, Is<Stage> auto &stage) {
  io("name", stage.name, Empty::Keep);
  io("seconds", stage.seconds);
  io("decided", stage.decided, Empty::Keep);
}

void fields(auto &io, Is<SourceLine> auto &line) {
  io("file", line.file, Empty::Keep);
  io("line", line.line, Empty::Keep);
  io("text", line.text, Empty::Keep);
}

void fields(auto &io, Is<GuardedCode> auto &code) {
  io("ptx", code.ptx);
  io("entry", code.entry);
  io("gap", code.gap);
  io("parameters", code.parameters, Empty::Keep);
  io("checks", code.checks, Empty::Keep);
}

void fields(auto &io, Is<LaunchReport> auto &launch) {
  io("manifest", launch.manifest, Empty::Null);
  io("launch_index", launch.launchIndex);
  io("position", launch.position);
  io("source", launch.source, Empty::Keep);
  io("kernel", launch.kernel, Empty::Keep);
  io("verdict", launch.verdict);
  io("error", launch.error);
  io("internal_error", launch.internalError);
  io("seconds", launch.seconds);
  io("cached", launch.cached);
  io("obligations", launch.obligations);
  io("accesses", launch.accesses, Empty::Keep);
  io("findings", launch.findings, Empty::Keep);
  io("checks", launch.checks, Empty::Keep);
  io("not_decided", launch.notDecided);
  io("assumptions", launch.assumptions, Empty::Keep);
  io("warnings", launch.warnings);
  io("inferred_launch", launch.inferredLaunch);
  io("max_safe", launch.maxSafe);
  io("access_summaries", launch.accessSummaries);
  io("stages", launch.stages);
  io("unproved_sites", launch.unprovedSites);
  io("uses_values", launch.usesValues);
  io("exhaustive", launch.exhaustive);
  io("vacuous", launch.vacuous);
  io("guard", launch.guard);
  io("command", launch.command);
  io("kernel_launches", launch.kernelLaunches);
  Embedded returned{launch.returned}, manifest{launch.launchManifest};
  io("returned", returned);
  io("launch_manifest", manifest);
  io("source_lines", launch.sourceLines);
  io("inputs", launch.inputs);
  io("other_kernels", launch.otherKernels);
}

void fields(auto &io, Is<Unchecked> auto &unchecked) {
  io("kind", unchecked.kind);
  io("file", unchecked.file, Empty::Keep);
  io("kernel", unchecked.kernel);
}

void fields(auto &io, Is<Shard> auto &shard) {
  io("index", shard.index, Empty::Keep);
  io("count", shard.count, Empty::Keep);
  io("launches", shard.launches, Empty::Keep);
  io("run", shard.run, Empty::Keep);
  io("inputs", shard.inputs);
}

/// All but the launches, which are streamed.
void fields(auto &io, Is<Report> auto &report) {
  io("allow_unknown", report.allowUnknown);
  io("shard", report.shard);
  io("stale_baseline", report.staleBaseline);
  io("unchecked", report.unchecked);
}

using MaxSafe = std::pair<std::string, std::optional<Int>>;

/// In the order of Unchecked::Kind.
constexpr const char *uncheckedKinds[] = {"kernel", "source", "manifest"};

struct Writer {
  Value object = json::object();

  template <typename T>
  void operator()(const char *key, const T &field, Empty empty = Empty::Omit) {
    Value value = write(field);
    const bool isEmpty = value.is(Value::Kind::Bool) ? value.text == "false"
                                                     : value.text.empty() && value.items.empty();
    if (!isEmpty || empty != Empty::Omit)
      object.add(key, isEmpty && empty == Empty::Null ? Value() : std::move(value));
  }

  static Value write(const std::string &text) { return json::string(text); }
  static Value write(bool flag) { return json::boolean(flag); }
  static Value write(Int number) { return json::integer(number); }
  static Value write(std::unsigned_integral auto number) { return json::integer(number); }
  static Value write(double number) { return json::real(number); }
  static Value write(Verdict verdict) { return json::string(name(verdict)); }
  static Value write(Unchecked::Kind kind) {
    return json::string(uncheckedKinds[static_cast<size_t>(kind)]);
  }
  static Value write(const FileContents &files) {
    Value result = json::object();
    for (const auto &[path, contents] : files)
      result.add(path, json::string(contents));
    return result;
  }
  static Value write(const MaxSafe &limit) {
    return json::object({{limit.first, write(limit.second)}});
  }
  static Value write(const Index3 &index) { return write(std::vector(index.begin(), index.end())); }

  static Value write(const Embedded<const std::string> &embedded) {
    return embedded.text.empty() ? Value() : json::parse(embedded.text);
  }

  /// Nested loops may share a counter's name; the later ones become "i#2", "i#3".
  static Value write(const NamedValues &values) {
    Value result = json::object();
    for (const auto &[name, value] : values) {
      std::string key = name;
      for (unsigned n = 2; result.find(key); ++n)
        key = name + "#" + std::to_string(n);
      result.add(key, json::integer(value));
    }
    return result;
  }

  template <typename T>
  static Value write(const std::optional<T> &optional) {
    return optional ? write(*optional) : Value();
  }

  template <typename T>
  static Value write(const std::vector<T> &items) {
    Value list = json::array();
    for (const T &item : items)
      list.push(write(item));
    return list;
  }

  template <typename Struct>
    requires std::is_class_v<Struct>
  static Value write(const Struct &value) {
    Writer writer;
    fields(writer, value);
    return std::move(writer.object);
  }
};

struct Reader {
  const Value &object;

  template <typename T>
  void operator()(const char *key, T &field, Empty = Empty::Omit) {
    if (const Value *value = object.find(key); value && !value->is(Value::Kind::Null))
      inContext(key, [&] { read(*value, field); });
  }

  static constexpr const char *what = "the value";

  static void read(const Value &value, std::string &text) {
    if (!value.is(Value::Kind::String))
      json::mismatch(value, what, "a string");
    text = value.text;
  }
  static void read(const Value &value, bool &flag) { flag = json::asBool(value, what); }
  static void read(const Value &value, Int &number) { number = json::asInteger(value, what); }
  static void read(const Value &value, double &number) { number = json::asReal(value, what); }
  static void read(const Value &value, Embedded<std::string> &embedded) {
    embedded.text = json::compact(value);
  }

  template <std::unsigned_integral T>
  static void read(const Value &value, T &number) {
    if (!llvm::to_integer(value.text, number, 10))
      json::mismatch(value, what, "a count");
  }

  static void read(const Value &value, Verdict &verdict) {
    for (const Verdict known :
         {Verdict::Proved, Verdict::Refuted, Verdict::Unknown, Verdict::Error})
      if (value.text == name(known)) {
        verdict = known;
        return;
      }
    json::mismatch(value, what, "proved, refuted, unknown or error");
  }

  static void read(const Value &value, Unchecked::Kind &kind) {
    const auto *found = llvm::find(uncheckedKinds, value.text);
    if (found == std::end(uncheckedKinds))
      json::mismatch(value, what, "kernel, source or manifest");
    kind = static_cast<Unchecked::Kind>(found - std::begin(uncheckedKinds));
  }

  static void read(const Value &value, FileContents &files) {
    for (const auto &[path, item] : llvm::zip(json::asObject(value, what).keys, value.items))
      read(item, files[path]);
  }

  static void read(const Value &value, Index3 &index) {
    if (json::asArray(value, what).size() != index.size())
      json::mismatch(value, what, "three numbers");
    for (size_t axis = 0; axis < index.size(); ++axis)
      read(value.items[axis], index[axis]);
  }

  static void read(const Value &value, NamedValues &values) {
    for (const auto &[key, item] : llvm::zip(json::asObject(value, what).keys, value.items))
      values.emplace_back(key, json::asInteger(item, key));
  }

  static void read(const Value &value, MaxSafe &limit) {
    if (json::asObject(value, what).keys.size() != 1)
      json::mismatch(value, what, "one dim with its limit");
    limit.first = value.keys[0];
    Reader{value}(limit.first.c_str(), limit.second);
  }

  template <typename T>
  static void read(const Value &value, std::optional<T> &optional) {
    read(value, optional.emplace());
  }

  template <typename T>
  static void read(const Value &value, std::vector<T> &items) {
    items.reserve(value.items.size());
    for (const Value &item : json::asArray(value, what))
      read(item, items.emplace_back());
  }

  template <typename Struct>
    requires std::is_class_v<Struct>
  static void read(const Value &value, Struct &result) {
    Reader reader{json::asObject(value, what)};
    fields(reader, result);
  }
};

/// Moves indented JSON text two levels further in.
std::string nested(llvm::StringRef block) {
  std::string text;
  for (const llvm::StringRef line : llvm::split(block.rtrim(), '\n'))
    text += "\n    " + line.str();
  return text;
}

} // namespace

Value toJson(const LaunchReport &launch) { return Writer::write(launch); }

LaunchReport launchFromJson(const Value &value) {
  if (!json::asObject(value, "a launch").find("verdict"))
    throw InputError("this is not a kcheck report: a launch has no 'verdict'");
  LaunchReport launch;
  Reader::read(value, launch);
  return launch;
}

std::string renderJson(const Report &report, Layout layout) {
  std::string text;
  streamJson(report, layout, [&](std::string_view piece) { text += piece; });
  return text;
}

void streamJson(const Report &report, Layout layout, const TextSink &sink) {
  Writer head;
  head("version", 1U);
  head("verdict", verdictOf(report));
  head("exit_status", static_cast<unsigned>(exitStatus(report)));
  fields(head, report);
  head.object.add("launches", json::array());

  const bool indents = layout == Layout::Indented;
  const std::string frame = indents ? json::pretty(head.object) : json::compact(head.object);
  sink(frame.substr(0, frame.rfind(']')));
  for (const LaunchReport &launch : report.launches) {
    if (&launch != &report.launches.front())
      sink(",");
    sink(indents ? nested(json::pretty(toJson(launch))) : json::compact(toJson(launch)));
  }
  sink(indents ? "\n  ]\n}\n" : "]}");
}

Report parseReport(std::string_view text) {
  Report report;
  const Value root = json::parseStreaming(text, "launches", [&](const Value &value) {
    report.launches.push_back(launchFromJson(value));
  });
  if (!root.find("verdict") || !root.find("launches"))
    throw InputError("this is not a kcheck report; write one with --format json");
  if (const Int version = json::asInteger(json::required(root, "version"), "'version'");
      version != 1)
    throw InputError("the report has version " + toString(version) +
                     ", but this kcheck reads version 1");
  Reader::read(root, report);
  return report;
}

} // namespace kcheck::report
