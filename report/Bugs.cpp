#include "report/Bugs.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace kcheck::report {

std::vector<Cause> Bug::causes() const {
  std::vector<Cause> all = first.causes;
  for (const Finding *site : others)
    for (const Cause &cause : site->causes)
      if (llvm::none_of(all, [&](const Cause &known) { return known.message == cause.message; }))
        all.push_back(cause);
  return all;
}

std::vector<const Finding *> Bug::fewOthers() const {
  constexpr size_t few = 5;
  // A line that counts one more site might as well show it.
  if (others.size() <= few + 1)
    return others;
  std::set<std::pair<std::string, std::string>> kinds{{first.check, first.buffer}};
  std::set<const Finding *> shown;
  for (const Finding *site : others)
    if (kinds.emplace(site->check, site->buffer).second)
      shown.insert(site);
  for (const Finding *site : others)
    if (shown.size() < few)
      shown.insert(site);
  return {shown.begin(), shown.end()};
}

std::vector<Bug> bugsOf(std::span<const Finding> findings) {
  std::vector<Bug> bugs;
  std::map<std::tuple<std::string, Verdict, bool>, size_t> places;
  for (const Finding &finding : findings) {
    const auto [place, isNew] =
        places.try_emplace({finding.bug, finding.status, finding.accepted}, bugs.size());
    if (isNew || finding.bug.empty())
      bugs.push_back({finding});
    else
      bugs[place->second].others.push_back(&finding);
  }
  return bugs;
}

} // namespace kcheck::report
