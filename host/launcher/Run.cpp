#include "host/launcher/Run.h"

#include "host/interpreter/Arithmetic.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

namespace kcheck::host {
namespace {

Model findModel(llvm::StringRef name) {
  for (const auto find : {findInStandIn, findInCudaRuntime, findInCLibrary})
    if (const Model model = find(name))
      return model;
  return nullptr;
}

} // namespace

Model findRow(llvm::ArrayRef<Row> rows, llvm::StringRef name) {
  for (const auto &[names, model] : rows)
    for (llvm::StringRef pattern : llvm::split(names, ' '))
      if (pattern.consume_back("*") ? name.starts_with(pattern) : name == pattern)
        return model;
  return nullptr;
}

bool isHarmless(const llvm::Function &function) {
  const llvm::StringRef name = function.getName();
  return findModel(name) && !name.contains("Launch") && name != "__cudaPushCallConfiguration" &&
         name != "__kcheck_launch";
}

const Value &Native::operator[](size_t index) const {
  if (index >= arguments.size())
    throw Stuck{reason::unmodelledHostCode,
                "the host code calls " + function.getName().str() + " with too few arguments"};
  return arguments[index];
}

Int Native::number(size_t index) const {
  const Value &value = (*this)[index];
  const unsigned width =
      index < function.arg_size() ? widthOf(function.getArg(index)->getType()) : 0;
  std::optional<Int> fixed;
  if (value.isExact() && value.object == 0 && width != 0)
    fixed =
        run.paths.fix(width == 1 ? run.paths.number(value.bits) : run.paths.asSigned(value, width));
  if (!fixed)
    throw Stuck{reason::unknownHostValue, "the host code calls " + function.getName().str() +
                                              " with a value that is not known"};
  return *fixed;
}

std::string Native::text(size_t index) const {
  if (std::optional<std::string> known = run.memory.text((*this)[index]))
    return std::move(*known);
  throw Stuck{reason::unknownHostValue, "the host code uses a string that is not known"};
}

void Session::assume(const std::string &fact) {
  if (!llvm::is_contained(result.assumptions, fact))
    result.assumptions.push_back(fact);
}

void Session::add(report::Finding finding) {
  if (llvm::none_of(result.findings, [&](const report::Finding &known) {
        return known.check == finding.check && known.location == finding.location &&
               known.status == finding.status;
      }))
    result.findings.push_back(std::move(finding));
}

Value Run::call(const llvm::Function &function, Values arguments) {
  const auto [entry, isNew] = session.models.try_emplace(&function);
  if (isNew)
    entry->second = findModel(function.getName());
  if (const Model model = entry->second)
    return model({*this, function, arguments});
  throw Stuck{reason::unmodelledHostCode, "the host code calls " +
                                              llvm::demangle(function.getName()) +
                                              ", whose code kcheck does not have"};
}

SourceLocation Run::here() const {
  return interpreter.here() ? frontend::locate(*interpreter.here()) : SourceLocation();
}

Value Run::allocate(Object::Space space, const Value &bytes) {
  const bool isExact = bytes.isExact() && bytes.object == 0;
  if (isExact && !paths.decide(inRange(paths.asSigned(bytes), {0, Cells::everything - 1})))
    return Value::of(0);
  Value size = isExact ? Value::of(paths.asSigned(bytes)) : unknownFrom(bytes);
  size.overflow = bytes.overflow;
  return memory.allocate(space, size, interpreter.here());
}

void Run::release(const Value &address) {
  if (address.isNull())
    return;
  if (address.object == 0) {
    for (unsigned each = 1; each < memory.size(); ++each)
      memory[each].mayBeFreed = true;
    return;
  }
  Object &object = memory[address.object];
  const bool isSure = address.object >= memory.doubtfulBelow && address.offset().isNull();
  if (!isSure && !object.mayBeFreed)
    memory.leastChanged = std::min(memory.leastChanged, address.object);
  // A variable lives as long as its function, whatever is done with its address.
  (isSure && object.space != Object::Space::Stack ? object.isFreed : object.mayBeFreed) = true;
  object.freedAt = interpreter.here();
}

Value Run::stringConstant(const std::string &text) {
  const Value address = memory.allocate(Object::Space::Host, Value::of(text.size() + 1), nullptr);
  for (size_t i = 0; i <= text.size(); ++i)
    memory[address.object].cells.write(i, 1, Value::of(text[i], 8));
  return address;
}

void Run::raise(const std::string &why) const {
  if (interpreter.isInTryBlock())
    throw Stuck{reason::unmodelledHostCode,
                "kcheck does not follow an exception to its handler: " + why};
  throw Refusal{why};
}

void Run::fault(const std::string &check, llvm::function_ref<std::string()> describe,
                const llvm::Instruction *place) {
  report::Finding finding{.check = check, .location = place ? frontend::locate(*place) : here()};
  if (place)
    finding.causes.push_back({"launch", "it is used here", here()});
  const auto dims = paths.example();
  const bool dependsOnGpu = dims && llvm::any_of(*dims, [&](const auto &dim) {
                              return realValues.contains(dim.first) &&
                                     !llvm::is_contained(realValues[dim.first], dim.second);
                            });
  if (!dims) {
    finding.message = "the host code may have a fault here";
    finding.reason = reason::solverGaveUp.code;
  } else if (!interpreter.isCertain() || dependsOnGpu) {
    finding.message = describe() + ", if the host code can get here";
    finding.reason = reason::unknownHostValue.code;
  } else {
    finding.status = report::Verdict::Refuted;
    finding.message = describe();
    finding.witness = {.dims = *dims};
    finding.confirmed = "launch";
  }
  session.add(std::move(finding));
}

void Run::doubt(Reason why, const std::string &message, const llvm::Instruction *place) {
  session.add({.check = why.code,
               .message = message,
               .location = place ? frontend::locate(*place) : here(),
               .reason = why.code});
}

bool Run::forgetIfReused(unsigned object) {
  const bool isReused = object != 0 && memory[object].handles.value_or(1) <= 0 &&
                        memory[object].droppedAfter < storagesMade;
  if (isReused)
    memory.forget(object);
  return isReused;
}

void Run::forgetDeviceMemory() {
  for (unsigned each = 1; each < memory.size(); ++each)
    if (llvm::is_contained({Object::Space::Device, Object::Space::Mapped}, memory[each].space))
      memory.forget(each);
    else
      forgetShadow(each);
  variablesAreLost = true;
}

Value Run::viewed(const Value &storage, View view) {
  Value address = advanced(paths, storage, Value::of(view.start()));
  if (storage.object == 0 || !storage.offset().isNull())
    return address;
  auto known = llvm::find(views, view);
  if (known == views.end())
    known = views.insert(known, std::move(view));
  address.view = known - views.begin() + 1;
  return address;
}

bool Run::covers(const View &view, unsigned object) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < view.sizes.size(); ++axis)
    if (!view.sizes[axis].isNumber(1))
      axes.push_back(axis);
  Term count = paths.number(1);
  while (!axes.empty()) {
    const auto next = llvm::find_if(axes, [&](size_t axis) { return view.strides[axis] == count; });
    if (next == axes.end())
      return false;
    count = count * view.sizes[*next];
    axes.erase(next);
  }
  const Value &bytes = memory[object].bytes;
  return view.offset.isNumber(0) && bytes.isExact() &&
         count * view.element.bytes == paths.lowBits(bytes);
}

bool Run::hasGaps(unsigned object) {
  uint64_t end = 0;
  for (const auto &[start, run] : memory[object].cells.runs())
    if (start == end)
      end += run.bytes();
  const Value &bytes = memory[object].bytes;
  return end < Cells::everything &&
         (!bytes.isExact() || end < paths.range(paths.lowBits(bytes)).hi);
}

const View *Run::viewOf(const Value &address) const {
  return address.view == 0 ? nullptr : &views[address.view - 1];
}

} // namespace kcheck::host
