#pragma once

#include "resolve/passed_over.hpp"
#include "resolve/resolution.hpp"

// Says why the builds and releases that are not in an answer lost.
namespace wg {

/// For a solved graph: the other builds of each chosen release, and those of the newer release that was held back.
void add_rejections(const Graph& graph, Resolution& resolution);
/// For a failed one: the builds of the newest release that the proof rules out.
void add_refused_builds(const Graph& graph, Resolution& resolution);

/// The build of a release that comes nearest to running.
const Candidate& nearest_miss(Selector& selector, const Offering& offering,
                              const std::vector<const Candidate*>& candidates);

/// `torch 2.8.0 (cu128)`.
std::string candidate_title(Selector& selector, const Offering& offering, const Candidate& candidate);

}  // namespace wg
