#include "analyzer/model/Contents.h"

#include "analyzer/model/LoweredKernel.h"
#include "analyzer/model/SortedViews.h"
#include "analyzer/model/ViewElements.h"
#include "analyzer/term/Evaluator.h"
#include "analyzer/term/Rewrite.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

namespace kcheck::model {
namespace {

/// Values by byte offset, in ascending order.
using Cellwise = std::vector<std::pair<Int, Term>>;

constexpr unsigned addressBytes = 8;
constexpr size_t mostListed = 1024;

void addView(KernelModel &model, unsigned object, const std::string &name,
             const launch::Buffer &buffer) {
  if (buffer.values.empty() && buffer.contents.empty() && buffer.pointers.empty() &&
      !buffer.isSorted)
    return;
  if (buffer.isSorted)
    model.store.relateLoads = [&model](Term a, Term b) { return orderOfLoads(model, a, b); };
  const Int size = buffer.element.bytes;
  View view{object, name, &buffer, model.launch.integer(buffer.offset) * size};
  for (const auto &[extent, stride] : llvm::zip_equal(buffer.shape, buffer.strides)) {
    view.shape.push_back(model.launch.integer(extent));
    view.strides.push_back(model.launch.integer(stride));
  }
  for (const auto &[least, greatest] : buffer.values)
    view.values.emplace_back(model.launch.integer(least), model.launch.integer(greatest));
  for (const auto &[index, value] : buffer.contents)
    view.contents.emplace_back(index * size, model.launch.integer(value));
  model.views.push_back(std::move(view));
}

/// The value itself where it is one of `values`, and else one that is.
Term moveInto(Term raw, const std::vector<std::pair<Term, Term>> &values) {
  if (values.empty())
    return raw;
  // A range that is empty for some dims only adds a value, and loses none.
  Term result = minimum(maximum(raw, values[0].first), values[0].second);
  for (const auto &[lo, hi] : llvm::drop_begin(values))
    result = select(both(lessEqual(lo, raw), lessEqual(raw, hi)), raw, result);
  return result;
}

/// Whether some indices into the axes, widest first, lead `distance` elements from the view's
/// first. A search that runs out of steps says yes.
bool mayReach(llvm::ArrayRef<std::pair<Int, Int>> axes, Int distance, int &steps) {
  if (axes.empty())
    return distance == 0;
  Int inner = 0;
  for (const auto &[stride, extent] : axes.drop_front())
    inner += stride * (extent - 1);
  const auto [stride, extent] = axes.front();
  for (Int index = std::min(kcheck::floorDiv(distance, stride), extent - 1);
       index >= 0 && distance - index * stride <= inner; --index)
    if (steps -= 1; steps < 0 || mayReach(axes.drop_front(), distance - index * stride, steps))
      return true;
  return false;
}

Term choose(Term offset, llvm::ArrayRef<std::pair<Int, Term>> cells) {
  if (cells.size() == 1)
    return cells.front().second;
  const size_t half = cells.size() / 2;
  return select(nonNegative(offset - cells[half].first), choose(offset, cells.drop_front(half)),
                choose(offset, cells.take_front(half)));
}

/// The value of the cell at an offset, if there is one. A long table gives only its range.
Term lookUp(Machine &machine, Term offset, Cellwise cells, const std::string &name) {
  const auto repeats = std::ranges::unique(cells, {}, &Cellwise::value_type::second);
  cells.erase(repeats.begin(), repeats.end());
  if (cells.size() <= mostListed)
    return choose(offset, cells);
  Interval values{1, 0};
  for (const auto &[at, value] : cells)
    values = hull(values, value->range);
  return machine.approximate(values, "an element of the table '" + name + "'", reason::tooLarge);
}

/// A load from a table of fixed contents, which lie in the view's `values` if there is a view.
Term readTable(KernelModel &model, unsigned index, const View *view, Term offset, unsigned bytes,
               bool isFloat) {
  const auto table = std::ranges::find_if(model.tables, [&](const Table &t) {
    return t.object == index && t.bytes == bytes && t.view == view;
  });
  const size_t number = table - model.tables.begin();
  if (table == model.tables.end()) {
    const Object &object = model.objects[index];
    using Kind = launch::ElementType::Kind;
    const Kind kind = object.argument
                          ? model.launch.launch.arguments[*object.argument].buffer.element.kind
                          : Kind::Aggregate;
    const bool isUnsigned = isFloat || kind == Kind::Unsigned || kind == Kind::Bool;
    Interval range = isUnsigned ? Interval::ofUnsigned(8 * bytes) : Interval::ofSigned(8 * bytes);
    if (view) {
      Interval stated{1, 0};
      for (const auto &[lo, hi] : view->values)
        stated = hull(stated, {lo->range.lo, hi->range.hi});
      range = stated.empty() ? range : stated;
    }
    const Term raw = model.store.variable("element", term::Contents, range);
    model.tables.push_back({index, bytes, view, raw, view ? moveInto(raw, view->values) : raw});
  }
  const Table &found = model.tables[number];
  term::Substitution substitute;
  substitute.set(found.raw, model.store.load(number, offset, found.raw->range));
  return substitute(found.value);
}

/// Of a table of addresses: `part` of what the element at an offset points at.
Term lookUpTarget(Machine &machine, const View &view, Term offset,
                  llvm::function_ref<Term(const Cell &)> part) {
  Objects &objects = machine.model.objects;
  const Term place = placeOf(machine, offset) - view.start;
  const Interval reach = machine.range(place);
  Cellwise cells;
  for (const auto &[number, target] : llvm::enumerate(view.stated->pointers))
    if (const Int at = number * addressBytes; reach.contains(at))
      if (const Term value = part(objects.pointerTo(objects.ofArgument(target)));
          cells.empty() || cells.back().second != value)
        cells.emplace_back(at, value);
  return cells.empty() ? part(objects.pointerTo(Objects::untraced)) : choose(place, cells);
}

Term readElement(Machine &machine, const View &view, Term offset) {
  const launch::Buffer &buffer = *view.stated;
  if (!buffer.pointers.empty())
    return lookUpTarget(machine, view, offset, [&](const Cell &pointer) {
      return machine.model.objects.toInteger(pointer, effects::Generic);
    });
  // The order of two loads is that of their places.
  if (view.contents.empty())
    return readTable(machine.model, view.object, &view,
                     buffer.isSorted ? placeOf(machine, offset) : offset, buffer.element.bytes,
                     buffer.element.kind == launch::ElementType::Kind::Float);
  offset = placeOf(machine, offset);
  const Interval reach = machine.range(offset);
  const term::Congruence &step = offset->congruence;
  Cellwise cells;
  llvm::copy_if(view.contents, std::back_inserter(cells), [&](const auto &cell) {
    return reach.contains(cell.first) &&
           kcheck::floorMod(cell.first - step.residue, std::max<Int>(step.modulus, 1)) == 0;
  });
  // A load that reaches no element is beside the view, where its value is not used.
  return cells.empty() ? offset.number(0) : lookUp(machine, offset, std::move(cells), view.name);
}

/// A load that lies in a view and straddles no element.
Term readView(Machine &machine, const View &view, Term offset, unsigned bytes) {
  const unsigned size = view.stated->element.bytes;
  if (bytes < size) {
    const Term within = floorMod(offset - view.start, size);
    return floorDiv(readElement(machine, view, offset - within), powerOfTwo(within * 8));
  }
  Term value = offset.number(0);
  for (unsigned at = 0; at < bytes; at += size) {
    const Term element = readElement(machine, view, offset + at);
    const bool isLast = at + size >= bytes;
    value = value + (isLast ? element : machine.asUnsigned(element, 8 * size)) * pow2(8 * at);
  }
  return value;
}

Term readStated(Machine &machine, unsigned index, Term offset, unsigned bytes, bool isFloat) {
  KernelModel &model = machine.model;
  const Object &object = model.objects[index];
  llvm::SmallVector<std::pair<Term, Term>, 1> candidates;
  Term result;
  for (View &view : model.views) {
    const unsigned size = view.stated->element.bytes;
    if (view.object != index || size > 8 || result)
      continue;
    Terms conditions{isZero(floorMod(offset - view.start, std::min(size, bytes)))};
    for (unsigned at = 0; at < bytes; at += size)
      if (const Term place = placeOf(machine, offset) + at; !spellsIndices(machine, view, place))
        conditions.push_back(belongsTo(view, object.bytes, place));
    const Term inside = allOf(model.store, conditions);
    if (inside.isFalse())
      continue;
    view.isRead = true;
    const Term value = readView(machine, view, offset, bytes);
    if (machine.surely(inside))
      result = value;
    else
      candidates.emplace_back(inside, value);
  }
  if (!result && candidates.empty())
    return readTable(model, index, nullptr, offset, bytes, isFloat);
  if (!result) {
    result = machine.approximate(Interval::ofSigned(8 * bytes),
                                 "bytes of '" + object.displayName +
                                     "' that are no element of the view that the launch describes");
    Approximation &origin = model.approximations[result];
    origin = {origin.site, origin.what, origin.reason, index, bytes, offset};
  }
  for (const auto &[inside, value] : llvm::reverse(candidates))
    result = select(inside, value, result);
  return result;
}

/// A load of a pointer, which is traced where it is a whole element of a table of addresses.
Cell readPointer(Machine &machine, unsigned index, Term offset, llvm::Type *type) {
  KernelModel &model = machine.model;
  const unsigned bytes = machine.layout.getTypeStoreSize(type);
  const auto untraced = [&] {
    return Cell{readStated(machine, index, offset, bytes, false),
                model.store.number(Objects::untraced)};
  };
  const auto view = std::ranges::find(model.views, index, &View::object);
  const effects::Space space = effects::spaceOf(type);
  if (view == model.views.end() || view->stated->pointers.empty() || bytes != addressBytes ||
      (space != effects::Generic && space != effects::Global))
    return untraced();
  view->isRead = true;
  const Cell target{
      lookUpTarget(machine, *view, offset, [](const Cell &pointer) { return pointer.bits; }),
      lookUpTarget(machine, *view, offset, [](const Cell &pointer) { return pointer.object; })};
  const Term isElement =
      both(isZero(floorMod(offset - view->start, addressBytes)),
           belongsTo(*view, model.objects[index].bytes, placeOf(machine, offset)));
  return machine.surely(isElement) ? target : machine.choose(isElement, target, untraced());
}

/// Null unless it is null, a function, or points into a variable that all threads share.
Cell pointerIn(Objects &objects, const llvm::Constant &address, const llvm::DataLayout &layout) {
  if (effects::spaceOf(address.getType()) != effects::Generic)
    return {};
  if (address.isNullValue())
    return objects.pointerTo(Objects::literalNull);
  llvm::APInt offset(64, 0);
  const llvm::Value &target = *address.stripAndAccumulateConstantOffsets(layout, offset, true);
  if (llvm::isa<llvm::Function>(target) && offset.isZero())
    return objects.pointerTo(objects.ofFunction(target));
  if (!llvm::isa<llvm::GlobalVariable>(target) ||
      effects::spaceOf(target.getType()) == effects::Shared)
    return {};
  const Cell start = objects.pointerTo(objects.ofVariable(target));
  return {start.bits + Int(offset.getSExtValue()), start.object};
}

Cell readInitializer(Machine &machine, const Object &object, Term offset, llvm::Type *type) {
  const auto unknown = [&] {
    return machine.approximate(type, "an element of the table '" + object.displayName + "'");
  };
  const auto &global = llvm::cast<llvm::GlobalVariable>(*object.variable);
  if (!global.hasInitializer() || !object.bytes)
    return unknown();
  const Int bytes = machine.layout.getTypeStoreSize(type).getFixedValue();
  const Interval reach = intersect(machine.range(offset), {0, object.bytes->constant - bytes});
  const Int step = std::max<Int>(offset->congruence.modulus, 1);
  constexpr Int mostRead = 1 << 16;
  if (reach.empty() || (reach.hi - reach.lo) / step > mostRead)
    return unknown();

  llvm::Type *word =
      type->isPointerTy() ? type : llvm::IntegerType::get(type->getContext(), 8 * bytes);
  Cellwise cells, targets;
  for (Int at = reach.lo + kcheck::floorMod(offset->congruence.residue - reach.lo, step);
       at <= reach.hi; at += step) {
    const llvm::Constant *element =
        llvm::ConstantFoldLoadFromConst(const_cast<llvm::Constant *>(global.getInitializer()), word,
                                        llvm::APInt(64, static_cast<uint64_t>(at)), machine.layout);
    Cell cell;
    if (const auto *number = llvm::dyn_cast_or_null<llvm::ConstantInt>(element))
      cell.bits = offset.number(number->getSExtValue());
    else if (element && type->isPointerTy() && targets.size() < mostListed)
      cell = pointerIn(machine.model.objects, *element, machine.layout);
    if (!cell.bits)
      return unknown();
    cells.emplace_back(at, cell.bits);
    if (cell.object)
      targets.emplace_back(at, cell.object);
  }
  if (cells.empty())
    return unknown();
  return {lookUp(machine, offset, std::move(cells), object.displayName),
          targets.empty() ? Term() : choose(offset, targets)};
}

} // namespace

void addStatedViews(KernelModel &model) {
  const launch::BoundLaunch &launch = model.launch.launch;
  for (const auto &[index, argument] : llvm::enumerate(launch.arguments))
    if (argument.kind == launch::Argument::Kind::Buffer)
      addView(model, model.objects.ofArgument(index), argument.displayName, argument.buffer);
  for (const auto &[name, symbol, view] : launch.variables)
    if (const llvm::GlobalVariable *global = model.kernel.source.module->getNamedGlobal(symbol))
      addView(model, model.objects.ofVariable(*global), name, view);
}

bool holdsInitializer(const KernelModel &model, const Object &object) {
  return object.kind == Object::Kind::Global &&
         (frontend::isTrueConstant(*object.variable) ||
          llvm::is_contained(model.launch.launch.initialized, object.variable->getName()));
}

Cell readInitial(Machine &machine, unsigned index, Term offset, llvm::Type *type) {
  KernelModel &model = machine.model;
  const Object &object = model.objects[index];
  if (holdsInitializer(model, object)) {
    model.initializersRead.insert(index);
    return readInitializer(machine, object, placeOf(machine, offset), type);
  }
  if (type->isPointerTy())
    return readPointer(machine, index, offset, type);
  return {readStated(machine, index, offset, machine.layout.getTypeStoreSize(type),
                     type->isFloatingPointTy())};
}

bool mayBelongTo(const View &view, Int offset, term::Evaluator &evaluate) {
  if (!view.stated->hasShape)
    return true;
  const Int size = view.stated->element.bytes;
  llvm::SmallVector<std::pair<Int, Int>> axes;
  for (const auto &[extent, stride] : llvm::zip_equal(view.shape, view.strides)) {
    if (evaluate(extent) <= 0)
      return false;
    if (evaluate(stride) != 0)
      axes.emplace_back(magnitude(evaluate(stride)), evaluate(extent));
  }
  llvm::sort(axes, std::greater());
  const Int begin = evaluate(spanOf(view).first);
  int steps = 4096;
  return mayReach(axes, kcheck::floorDiv(offset - begin, size), steps);
}

bool allows(const KernelModel &model, unsigned index, Int offset, unsigned bytes, Int value,
            term::Evaluator &evaluate) {
  const Object &object = model.objects[index];
  if (!object.bytes || offset < 0 || offset + bytes > evaluate(object.bytes) ||
      holdsInitializer(model, object))
    return false;
  const auto obeys = [&](const View &view) {
    const auto holds = [&](const std::pair<Term, Term> &range) {
      return evaluate(range.first) <= value && value <= evaluate(range.second);
    };
    if (bytes == view.stated->element.bytes &&
        kcheck::floorMod(offset - evaluate(view.start), bytes) == 0 &&
        (view.values.empty() ? view.stated->isSorted : llvm::any_of(view.values, holds)))
      return true;
    return llvm::none_of(llvm::seq(bytes),
                         [&](unsigned at) { return mayBelongTo(view, offset + at, evaluate); });
  };
  return llvm::all_of(model.views, [&](const View &view) {
    return model.objects[view.object].storage != object.storage || obeys(view);
  });
}

} // namespace kcheck::model
