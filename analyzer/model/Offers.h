#pragma once

#include "analyzer/model/Footprints.h"
#include "analyzer/model/Memory.h"
#include "analyzer/model/ValueBounds.h"

namespace kcheck::model {

/// The words that a load or an atomic operation can find in memory, by the writes recorded so far.
/// A cell holds a word that it started with or that was put there, plus what has been added since.
/// Accesses are given by their index.
class Offers {
public:
  Offers(Machine &machine, Memory &memory, Footprints &footprints)
      : machine(machine), model(machine.model), memory(memory), footprints(footprints) {}

  /// The words that a load asks about.
  struct Words {
    unsigned width;
    /// Of their offsets. It tells a struct's fields apart.
    term::Congruence place;

    bool operator==(const Words &other) const {
      return width == other.width && place.modulus == other.place.modulus &&
             place.residue == other.place.residue;
    }
  };
  struct Found {
    std::vector<Offer> list;
    /// Whether the list leaves out additions of which no limit is known, upwards or downwards.
    bool rises = false, falls = false;
  };

  /// Nothing if a word is not modelled, or a cell of shared memory may be unwritten. For a local
  /// array, it leaves that question to Memory.
  std::optional<Found> to(size_t load, const Words &wanted);
  /// A guess for a load that is not recorded: what all writes to an object have put there.
  std::optional<Found> toAnyLoadOf(unsigned object, const Words &wanted);

  /// What the cell of a load from a buffer holds when the kernel starts.
  void noteInitial(size_t load, unsigned width, Term word);
  /// A write copies from a buffer.
  void noteCopy(size_t write, const Cell &source) { sourcesOfCopies[write] = source; }
  void noteOperand(size_t atomic, Term operand) { operands[atomic] = operand; }
  void noteResult(size_t atomic, Term result) { results[atomic] = result; }

  /// What an atomic operation adds, as a signed integer; null if it does something else.
  Term stepOf(const llvm::Instruction &atomic, Term operand);
  /// Whether it has met a write whose value the model does not compute.
  bool missesValues() const { return missedValue; }

private:
  /// These return whether the words are known.
  bool addWrite(size_t write, const Words &wanted, Found &found, std::vector<size_t> &additions);
  bool addCopied(size_t write, unsigned width, Found &found);
  void grow(llvm::ArrayRef<size_t> additions, const Point *since, unsigned width, Found &found);

  Machine &machine;
  KernelModel &model;
  Memory &memory;
  Footprints &footprints;
  std::map<std::pair<size_t, unsigned>, Terms> initialWords;
  llvm::DenseMap<size_t, Cell> sourcesOfCopies;
  llvm::DenseMap<size_t, Term> operands, results;
  bool missedValue = false;
};

} // namespace kcheck::model
