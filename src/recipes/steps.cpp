#include "recipes/steps.hpp"

namespace wg::recipe {
namespace {

/// `left` are the blocks that may have been left.
void walk_steps(const Steps& steps, bool is_certain, std::set<size_t>& left,
                const std::function<void(const Step&, bool)>& visit) {
    for (const Step& step : steps) {
        if (const auto* branches = std::get_if<Branches>(&step.action)) {
            for (const Steps& way : branches->ways) walk_steps(way, false, left, visit);
        } else if (const auto* optional = std::get_if<Optional>(&step.action)) {
            walk_steps(optional->steps, false, left, visit);
        } else if (const auto* fallback = std::get_if<Fallback>(&step.action)) {
            walk_steps(fallback->tried, is_certain, left, visit);
            walk_steps(fallback->otherwise, false, left, visit);
        } else if (const auto* block = std::get_if<Block>(&step.action)) {
            walk_steps(*block->steps, is_certain, left, visit);
            left.erase(block->number);
        } else if (const auto* leave = std::get_if<Leave>(&step.action)) {
            left.insert(leave->block);
        } else {
            visit(step, is_certain && left.empty());
        }
    }
}

}  // namespace

void for_each_step(const Steps& steps, const std::function<void(const Step&, bool)>& visit) {
    std::set<size_t> left;
    walk_steps(steps, true, left, visit);
}

}  // namespace wg::recipe
