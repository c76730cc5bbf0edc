#pragma once

#include "resolve/graph.hpp"
#include "resolve/resolution.hpp"
#include "resolve/solution.hpp"

namespace wg {

/// The packages of a solved graph, with all that the user should know about them.
Resolution read_answer(const Graph& graph);
/// The same, without what `review` makes of them.
Resolution read_packages(const Graph& graph);

/// The GPU package that speaks for the graph: a framework if there is one in the solution. Null if there is none.
const Package* lead_package(const Graph& graph);
/// The package in the solution that a chosen one is compiled against, or null.
const Package* framework_of(const Graph& graph, const Package& package);

/// Says of each GPU package which newer release was passed over, why, and what would lift that.
void add_held_back(const Solution& solution, Resolution& resolution);

/// Adds each pin, URL and channel of the user's that the solution did not follow, with the reason.
void add_rewrites(const Solution& solution, Resolution& resolution);

/// What brings a package into the answer, what limits it, and why its newest release lost. A line that starts with
/// spaces belongs to the one above.
Strings chain_of_reasons(const Graph& graph, const Resolution& answer, const std::string& name);

}  // namespace wg
