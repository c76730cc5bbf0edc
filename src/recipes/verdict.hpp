#pragma once

#include "recipes/follow.hpp"

namespace wg::recipe {

/// One of a manual's ways to install.
struct JudgedWay {
    std::string place;
    Resolution resolution;
};

struct RecipeVerdict {
    /// What cannot be known is among its notices, with the code `unsure`.
    Resolution resolution;
    /// As the recipe's environment sees them.
    std::vector<Host> hosts;
    /// Empty unless there are several.
    std::vector<JudgedWay> ways;
};

/// Empty if it has none.
std::string place_of_failure(const Resolution& refusal);
/// Its first reason in one sentence, without that place.
std::string brief_failure(const Resolution& refusal);
/// Whether it takes builds for another vendor's GPUs.
bool is_for_other_machines(const Resolution& refusal);

RecipeVerdict judge_recipe(IndexClient& client, TargetFinder& finder, const Recipe& recipe, std::vector<Host> hosts,
                           const RecipeTerms& terms);

}  // namespace wg::recipe
