#pragma once

#include "host/launcher/Follow.h"

namespace kcheck::host {

/// Follows, along one path, the memory that starts uninitialised. A launch can say of a buffer only
/// that none of it has been written, or that it must write all of it.
class Outputs {
public:
  /// What a launch gets in one argument.
  struct Use {
    std::string key;
    unsigned object = 0;
    bool mayWrite = false;
    /// Whether the argument alone points into the object, and has all of it in its view.
    bool isWhole = false;
    bool isUntouched = false, isPartlyWritten = false;
  };

  /// `index` is the launch's place in the list that finish() gets, if it is there.
  void note(const Use &use, std::optional<size_t> index);
  /// The caller expects every element to be written. `writes` is as in Object.
  void expect(unsigned object, unsigned writes, bool isWhole, bool isUninitialized);

  /// Gives the launches their outputs. Returns the indices of those that got one.
  std::set<size_t> finish(std::vector<MadeLaunch> &launches, std::set<std::string> &openChecks);

private:
  struct FirstWrite {
    /// Absent if no launch can answer for it.
    std::optional<std::pair<size_t, std::string>> argument;
    std::set<std::string> reliedOnBy;
    bool isOutput = false;
  };
  std::map<unsigned, FirstWrite> firstWrites;
};

} // namespace kcheck::host
