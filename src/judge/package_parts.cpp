#include "judge/package_parts.hpp"

#include <ranges>
#include <set>

#include "gpu/gpu_libraries.hpp"

namespace wg {
namespace {

using LibraryChain = std::vector<const LinkedLibrary*>;
using LibrariesByName = std::map<std::string_view, const LinkedLibrary*>;

LibraryChain with_needs(const LinkedLibrary& opened, const LibrariesByName& by_name) {
    LibraryChain chain = {&opened};
    std::set<const LinkedLibrary*> seen = {&opened};
    for (size_t i = 0; i < chain.size(); ++i) {
        for (const std::string& name : chain[i]->needed) {
            const auto found = by_name.find(name);
            if (found != by_name.end() && seen.insert(found->second).second) chain.push_back(found->second);
        }
    }
    return chain;
}

/// Alternatives differ only in numbers.
std::string without_digits(std::string path) {
    std::erase_if(path, is_digit);
    return path;
}

bool loads_beside(const Stack& own, const Pick& pick, const Stack& frameworks) {
    BuiltAgainst only_it = *pick.built_against();
    only_it.alternatives = {own};
    return only_it.accepts(frameworks);
}

}  // namespace

PackageParts::PackageParts(const Pick& pick, const Pick* framework) {
    const Stack* stack = framework == nullptr ? nullptr : framework->stack();
    follows_stack_ = stack != nullptr && pick.built_against() != nullptr && !pick.build->alternatives.empty();
    is_gpu_software_ = pick.build || pick.imports_framework();
    LibrariesByName by_name;
    std::set<std::string_view> needed;
    for (const LinkedLibrary& library : pick.linkage->libraries) {
        by_name.emplace(library.filename(), &library);
        by_name.emplace(library.soname, &library);
        needed.insert(library.needed.begin(), library.needed.end());
    }
    std::set<const LinkedLibrary*> seen;
    for (const LinkedLibrary& library : pick.linkage->libraries) {
        const bool is_needed = needed.contains(library.filename()) || needed.contains(library.soname);
        const bool is_a_copy = contains(library.path, ".libs/") || find_gpu_library(library.filename());
        const std::optional<Stack> own = follows_stack_ ? Library{library.path}.named_stack() : std::nullopt;
        if ((!library.is_module && is_a_copy) || (own && !loads_beside(*own, pick, *stack))) continue;
        Part& part = parts_[without_digits(library.path)];
        for (const LinkedLibrary* one : part.choices.emplace_back(with_needs(library, by_name))) {
            if (seen.insert(one).second) libraries_.push_back(one);
        }
        part.is_module |= library.is_module;
        part.is_opened |= library.is_module || !is_needed;
        // The library for the framework's stack is what the package is for, whatever else it falls back on.
        part.is_imported |= own || library.loading == LinkedLibrary::Loading::at_import;
        part.is_caught &= !own && library.loading == LinkedLibrary::Loading::failure_caught;
    }
}

std::optional<LoadFailure> PackageParts::failure(const LibraryTest& fails, bool is_shared) const {
    std::set<const LinkedLibrary*> failing;
    std::ranges::copy_if(libraries_, std::inserter(failing, failing.end()),
                         [&](const LinkedLibrary* library) { return fails(*library); });
    if (failing.empty()) return std::nullopt;
    const auto first_failing = [&](const LibraryChain& chain) -> const LinkedLibrary* {
        const auto found = std::ranges::find_if(chain, [&](const LinkedLibrary* one) { return failing.contains(one); });
        return found == chain.end() ? nullptr : *found;
    };
    const auto is_lost = [&](const Part& part) { return std::ranges::all_of(part.choices, first_failing); };
    const auto all_parts = parts_ | std::views::values;
    const bool has_modules = std::ranges::any_of(all_parts, &Part::is_module);
    const auto counts = [&](const Part& part) { return part.is_module || !has_modules; };
    const bool all_are_lost =
        std::ranges::all_of(all_parts, [&](const Part& part) { return !counts(part) || is_lost(part); });
    // A library that ctypes opens may be optional, where a module or the code of a GPU package is not.
    const bool is_essential = is_shared || has_modules || is_gpu_software_;
    std::optional<LoadFailure> worst;
    for (const Part& part : all_parts) {
        if (!part.is_opened || !is_lost(part)) continue;
        Loss loss = Loss::part;
        if (is_shared || (all_are_lost && counts(part)))
            loss = is_essential && !part.is_caught ? Loss::all : Loss::native_code;
        if (part.is_imported) loss = Loss::all;
        if (!worst || loss > worst->loss) worst = LoadFailure{first_failing(part.choices.back()), loss};
    }
    return worst;
}

}  // namespace wg
