#pragma once

#include "report/Report.h"

#include <map>
#include <set>

namespace kcheck::report {

/// Identifies a finding within its kernel by its check, buffer and source text. It survives moved
/// lines, changed spacing and changed comments. Baselines store it, so it must never change.
std::string fingerprint(const LaunchReport &launch, const Finding &finding);

/// The findings that a team has accepted.
class Baseline {
public:
  enum class Mode {
    /// The file must exist.
    Read,
    /// Accept every finding, to be saved afterwards.
    Update
  };

  /// Throws InputError.
  Baseline(std::string path, Mode mode);

  /// Sets `accepted` on each finding. Adds one if the launch has open sites that no finding lists.
  void apply(LaunchReport &launch);

  /// Removes and describes the entries that matched nothing although their input was checked, or
  /// is gone. Only for a run that left out none of its inputs' launches.
  std::vector<std::string> takeStale();

  /// Throws InputError.
  void save() const;
  size_t size() const;

private:
  struct Key {
    /// The manifest or source, relative to the baseline's folder.
    std::string input;
    std::string kernel, check, status, fingerprint;

    auto operator<=>(const Key &) const = default;
  };
  struct Entry {
    /// For people; `comment` is theirs to write.
    std::string buffer, code, comment;
    unsigned count = 0;
    /// The most that one finding may stand for; 0 for any number.
    unsigned operations = 0;
    unsigned matched = 0;
  };

  std::string path;
  Mode mode;
  std::map<Key, Entry> entries;
  /// By input, the checks that ran; and the inputs of which some launch has no result.
  std::map<std::string, std::set<std::string>> checksRun;
  std::set<std::string> incomplete;

  void read();
};

} // namespace kcheck::report
