#pragma once

#include "resolve/graph.hpp"
#include "resolve/resolution.hpp"

namespace wg {

/// The packages of a solved graph, with all that the user should know about them.
Resolution read_answer(const Graph& graph);

/// The GPU package that speaks for the graph: the anchor if it is in the solution. Null if there is none.
const Package* lead_package(const Graph& graph);

}  // namespace wg
