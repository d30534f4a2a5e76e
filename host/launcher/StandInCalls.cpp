// What the headers in analyzer/frontend/stand-in declare.

#include "host/interpreter/Arithmetic.h"
#include "host/launcher/Contents.h"
#include "host/launcher/Run.h"

namespace kcheck::host {
namespace {

Value itemAt(Run &run, const Value &array, Int index, uint64_t size) {
  return run.memory.load(advanced(run.paths, array, Value::of(index * size)), size);
}

std::array<Value, 3> extentAt(Run &run, const Value &address) {
  return {itemAt(run, address, 0, 4), itemAt(run, address, 1, 4), itemAt(run, address, 2, 4)};
}

Value launchKernel(const Native &call) {
  Geometry geometry{extentAt(call.run, call[1]), extentAt(call.run, call[2]), std::nullopt,
                    call[4]};
  if (!call[3].isNull())
    geometry.cluster = extentAt(call.run, call[3]);
  call.run.launch(call[0], geometry, call[5]);
  return {};
}

Value makeView(const Native &call) {
  Run &run = call.run;
  bool isKnown = true;
  const auto termOf = [&](const Value &value) {
    isKnown &= value.isExact() && value.object == 0;
    return isKnown ? run.paths.asSigned(value) : Term();
  };
  View view{launch::parseDtype(call.text(1)), termOf(call[2])};
  for (Int axis = 0; axis < call.number(3); ++axis) {
    view.sizes.push_back(termOf(itemAt(run, call[4], axis, 8)));
    view.strides.push_back(termOf(itemAt(run, call[5], axis, 8)));
  }
  return isKnown ? run.viewed(call[0], std::move(view)) : run.unknown().in(call[0].object);
}

Value readLayout(const Native &call) {
  Run &run = call.run;
  const View *view = run.viewOf(call[0]);
  if (!view || Int(view->sizes.size()) > call.number(6))
    throw Stuck{reason::unmodelledHostCode, "a tensor needs a shape of at most 16 sizes"};
  run.memory.store(call[1], 8, run.stringConstant(view->element.name));
  run.memory.store(call[2], 8, Value::of(view->offset));
  run.memory.store(call[3], 8, Value::of(view->sizes.size()));
  for (size_t axis = 0; axis < view->sizes.size(); ++axis) {
    const Value offset = Value::of(8 * Int(axis));
    run.memory.store(advanced(run.paths, call[4], offset), 8, Value::of(view->sizes[axis]));
    run.memory.store(advanced(run.paths, call[5], offset), 8, Value::of(view->strides[axis]));
  }
  return Value::addressOf(call[0].object);
}

void fillWhole(Run &run, const Value &storage, const Value &element, uint64_t size) {
  run.memory.fill(storage, run.memory[storage.object].bytes, element, size);
}

Value fillRange(const Native &call) {
  Run &run = call.run;
  const auto size = static_cast<uint64_t>(call.number(1));
  Interval range{0, -1};
  if (call[2].isExact() && call[3].isExact())
    range = {run.paths.range(run.paths.asSigned(call[2])).lo,
             run.paths.range(run.paths.asSigned(call[3])).hi};
  const bool fits = !range.empty() && range.within(Interval::ofSigned(8 * size));
  fillWhole(run, call[0], fits ? Value::within(range, 8 * size) : run.unknown(), size);
  return {};
}

Value fillFrom(const Native &call) {
  const launch::ElementType element = launch::parseDtype(call.text(1));
  fillWhole(call.run, call[0], anyElementOf(call.run, call[2], element), element.bytes);
  return {};
}

/// A tensor's body starts with the address of its storage.
Value countHandle(const Native &call) {
  Run &run = call.run;
  const unsigned number = call[0].object == 0 ? 0 : run.memory.load(call[0], 8).object;
  if (number == 0)
    return {};
  Object &storage = run.memory[number];
  if (!storage.handles)
    return {};
  *storage.handles += static_cast<int>(call.number(1));
  storage.droppedAfter = run.storagesMade;
  // The host's allocator writes to what it gets back.
  if (*storage.handles <= 0 && storage.space == Object::Space::Host)
    run.memory.forget(number);
  return {};
}

const Call &callOf(const Native &call) {
  if (!call.run.session.call)
    throw Stuck{reason::unmodelledHostCode, "the host code asks for an argument outside a call"};
  return *call.run.session.call;
}

unsigned positionOf(const Native &call) {
  if (call.number(0) < 0 || call.number(0) >= Int(callOf(call).parameters.size()))
    throw Stuck{reason::unmodelledHostCode, "the host code asks for an argument that is not there"};
  return static_cast<unsigned>(call.number(0));
}

/// Null for None.
const launch::Argument *argumentOf(const Native &call) {
  const std::optional<unsigned> leaf = callOf(call).leafAt(positionOf(call), call.number(1));
  return leaf ? &callOf(call).bound.arguments[*leaf] : nullptr;
}

Value returnPart(const Native &call) {
  Run &run = call.run;
  const std::string kind = call.text(0);
  if (kind == "list" || kind == "tuple") {
    run.results.push_back(json::object({{kind, json::array()}}));
  } else if (kind == "end" && run.results.size() > 1) {
    json::Value whole = std::move(run.results.back());
    run.results.pop_back();
    run.addResult(std::move(whole));
  } else {
    run.addResult(json::object({{kind == "none" ? "none" : "unknown", json::boolean(true)}}));
  }
  return {};
}

Value returnNumber(const Native &call, const char *kind, std::optional<std::string> text) {
  call.run.addResult(text ? json::object({{kind, json::string(*text)}})
                          : json::object({{"unknown", json::boolean(true)}}));
  return {};
}

constexpr Row rows[] = {
    {"__kcheck_refuse", [](const Native &call) -> Value { call.run.raise(call.text(0)); }},
    {"__kcheck_unmodelled",
     [](const Native &call) -> Value {
       throw Stuck{reason::unmodelledHostCode, "kcheck does not model " + call.text(0)};
     }},
    {"__kcheck_launch", launchKernel},
    {"__kcheck_device_property",
     [](const Native &call) { return call.run.deviceProperty(call.text(0)); }},
    {"__kcheck_suggested_block",
     [](const Native &call) { return call.run.suggestedBlock(call[0]); }},

    {"__kcheck_allocate",
     [](const Native &call) {
       const auto space = static_cast<Object::Space>(std::clamp<Int>(call.number(1), 0, 2));
       const Value storage = call.run.allocate(space, call[0]);
       if (storage.isNull())
         call.run.raise("a tensor is too large");
       call.run.memory[storage.object].handles = 0;
       ++call.run.storagesMade;
       return storage;
     }},
    {"__kcheck_count_handle", countHandle},
    {"__kcheck_storage_bytes",
     [](const Native &call) { return call.run.memory[call[0].object].bytes; }},
    {"__kcheck_view", makeView},
    {"__kcheck_layout", readLayout},
    {"__kcheck_forget",
     [](const Native &call) {
       call.run.memory.fill(call[0], call[1], call.run.unknown());
       return Value();
     }},
    {"__kcheck_fill",
     [](const Native &call) {
       const auto size = static_cast<uint64_t>(call.number(3));
       call.run.memory.fill(call[0], call[1], call.run.memory.load(call[2], size), size);
       return Value();
     }},
    {"__kcheck_fill_range", fillRange},
    {"__kcheck_fill_from", fillFrom},
    {"__kcheck_copy",
     [](const Native &call) {
       call.run.memory.copy(call[0], call[1], call[2]);
       if (call[0].object != 0 && call.run.memory[call[0].object].space != Object::Space::Device)
         call.run.memory.endLoans();
       return Value();
     }},

    {"__kcheck_offer",
     [](const Native &call) {
       Interpreter &interpreter = call.run.interpreter;
       // A schema may follow the name.
       const std::string name = call.text(0);
       const Offer offer{name.substr(0, name.find('(')), interpreter.functionAt(call[1]),
                         interpreter.functionAt(call[2]), interpreter.functionAt(call[3])};
       call.run.offers.push_back(offer.describe && offer.call ? offer : Offer{offer.name});
       return Value();
     }},
    {"__kcheck_prefer",
     [](const Native &call) {
       if (!call.run.offers.empty())
         call.run.offers.back().rank = Offer::Rank::Cuda;
       return Value();
     }},
    {"__kcheck_keyword",
     [](const Native &call) {
       const std::string kind = call.text(1);
       if (!call.run.offers.empty())
         call.run.offers.back().keywords.push_back(
             {call.text(0), kind == "integer"                      ? toString(call.number(2))
                            : kind == "real" && call[3].isNumber() ? realAsText(call[3].bits, 8)
                            : kind == "none"                       ? kind
                                                                   : ""});
       return Value();
     }},
    {"__kcheck_parameter",
     [](const Native &call) {
       call.run.parameters.push_back({.kind = call.text(0),
                                      .dtype = call[1].isNull() ? "" : call.text(1),
                                      .isList = call.number(2) != 0,
                                      .isOptional = call.number(3) != 0});
       return Value();
     }},
    {"__kcheck_count",
     [](const Native &call) { return Value::of(callOf(call).countAt(positionOf(call))); }},
    {"__kcheck_text",
     [](const Native &call) {
       return call.run.stringConstant(callOf(call).textAt(positionOf(call)));
     }},
    {"__kcheck_integer",
     [](const Native &call) {
       const launch::Argument *argument = argumentOf(call);
       return argument ? Value::of(call.run.paths.termOf(argument->integer)) : call.run.unknown();
     }},
    {"__kcheck_real",
     [](const Native &call) {
       const launch::Argument *argument = argumentOf(call);
       return argument && argument->kind == launch::Argument::Kind::Float
                  ? ofReal(argument->real, call.function.getReturnType())
                  : call.run.unknown();
     }},
    {"__kcheck_pointer",
     [](const Native &call) {
       const launch::Argument *argument = argumentOf(call);
       return argument && argument->kind == launch::Argument::Kind::Buffer
                  ? call.run.argumentPointer(argument - callOf(call).bound.arguments.data())
                  : Value::of(0);
     }},

    {"__kcheck_return", returnPart},
    {"__kcheck_return_tensor",
     [](const Native &call) {
       call.run.returnTensor(call[0], call.number(1) != 0);
       return Value();
     }},
    {"__kcheck_return_integer",
     [](const Native &call) {
       return returnNumber(call, call.number(1) != 0 ? "bool" : "int",
                           call[0].isNumber() ? std::optional(toString(Int(call[0].signedBits())))
                                              : std::nullopt);
     }},
    {"__kcheck_return_real",
     [](const Native &call) {
       return returnNumber(call, "float",
                           call[0].isNumber() ? std::optional(realAsText(call[0].bits, 8))
                                              : std::nullopt);
     }},
};

} // namespace

Model findInStandIn(llvm::StringRef name) { return findRow(rows, name); }

} // namespace kcheck::host
