#include <set>

#include "identify/signs.hpp"
#include "judge/rules.hpp"

namespace wg {
namespace {

bool has_same_contents(const WrittenFile& a, const WrittenFile& b) {
    if (!a.hash.empty() && !b.hash.empty()) return a.hash == b.hash;
    return a.crc() == b.crc();
}

const WrittenFiles* files_of(const Pick& pick) {
    return pick.files ? pick.files() : nullptr;
}

/// Stray top-level folders and build scripts that many wheels ship by mistake, and that nobody imports.
bool is_litter(std::string_view path) {
    return is_one_of(before(path, "/"), {"tests", "test", "docs", "doc", "examples", "example", "benchmarks", "scripts",
                                         "tools", "build", "setup.py", "__init__.py", "conftest.py", "..",
                                         "build_backend.py", "hatch_build.py", "pdm_build.py", "noxfile.py"});
}

/// The paths that both write with different contents, libraries first.
Strings contested_files(const WrittenFiles& ours, const WrittenFiles& theirs) {
    std::unordered_map<std::string_view, const WrittenFile*> by_path;
    for (const WrittenFile& file : ours) by_path.emplace(file.path, &file);
    Strings contested;
    for (const WrittenFile& file : theirs) {
        const auto same = by_path.find(file.path);
        if (same != by_path.end() && !is_litter(file.path) && !has_same_contents(*same->second, file))
            contested.push_back(file.path);
    }
    std::ranges::stable_partition(contested, is_native_name);
    return contested;
}

bool share_a_site(const Pick& a, const Pick& b) {
    return a.site.empty() || b.site.empty() ? a.is_in_own_site && b.is_in_own_site : a.site == b.site;
}

/// Of a wheel whose directory was not read, its name tells.
Strings folders_of(const Pick& pick) {
    if (!pick.folders.empty()) return pick.folders;
    if (pick.linkage != nullptr && !pick.linkage->folders.empty()) return pick.linkage->folders;
    const WrittenFiles* files = pick.site.empty() ? nullptr : files_of(pick);
    if (files == nullptr) return {replace_all(pick.name, "-", "_")};
    std::set<std::string> folders;
    for (const WrittenFile& file : *files) folders.emplace(before(file.path, "/"));
    return {folders.begin(), folders.end()};
}

bool is_interchangeable(const Pick& pick, const Facts& facts) {
    const auto says_so = [](const Row* row) { return !(*row)["interchangeable"].empty(); };
    return std::ranges::any_of(facts.tables.about("sound", pick.name), says_so);
}

std::optional<Finding> compare(const Pick& a, const Pick& b, const Facts& facts) {
    const WrittenFiles* ours = files_of(a);
    const WrittenFiles* theirs = ours == nullptr ? nullptr : files_of(b);
    if (theirs == nullptr) return std::nullopt;
    Strings contested = contested_files(*ours, *theirs);
    // The parts of a namespace, such as google's, each bring a file that only declares it.
    const bool are_kin = a.name.starts_with(b.name) || b.name.starts_with(a.name);
    std::erase_if(contested, [&](const std::string& path) { return !are_kin && path.ends_with("/__init__.py"); });
    if (contested.empty()) return std::nullopt;
    const bool has_gpu_code = a.build || b.build || names_gpu(a.name) || names_gpu(b.name);
    const bool breaks = (is_native_name(contested.front()) || (are_kin && has_gpu_code)) &&
                        !(is_interchangeable(a, facts) && is_interchangeable(b, facts));
    return clash_of(a, b, codes::files_overwritten, breaks ? Severity::error : Severity::warning,
                    fmt::format("and {} overwrite each other's files, such as {}", b.title(), contested.front()),
                    {fmt::format("Keep only one of {} and {}.", a.name, b.name), {}});
}

}  // namespace

Findings find_overwrites(const Environment& environment, const Target& target, bool compares_all) {
    const auto is_native = [](const Pick& pick) { return pick.linkage != nullptr; };
    if (!compares_all && std::ranges::none_of(environment.picks, is_native)) return {};
    std::map<std::string, std::vector<const Pick*>> writers;
    for (const Pick& pick : environment.picks) {
        for (std::string& folder : folders_of(pick)) {
            if (!is_litter(folder)) writers[std::move(folder)].push_back(&pick);
        }
    }
    std::set<std::pair<const Pick*, const Pick*>> pairs;
    for (const auto& [folder, picks] : writers) {
        for (auto a = picks.begin(); a != picks.end(); ++a) {
            for (auto b = a + 1; b != picks.end(); ++b) {
                if ((compares_all || is_native(**a) || is_native(**b)) && share_a_site(**a, **b)) pairs.emplace(*a, *b);
            }
        }
    }
    Findings findings;
    for (const auto& [a, b] : pairs) {
        if (auto finding = compare(*a, *b, target.facts())) findings.push_back(std::move(*finding));
    }
    return findings;
}

bool are_seen_apart(const Pick& a, const Pick& b) {
    const auto has_libraries = [](const WrittenFiles* files) {
        return files != nullptr && std::ranges::any_of(*files, is_native_name, &WrittenFile::path);
    };
    if (!has_libraries(files_of(a)) || !has_libraries(files_of(b))) return false;
    const Strings contested = contested_files(*files_of(a), *files_of(b));
    return std::ranges::all_of(contested, [](const std::string& path) { return path.ends_with("/__init__.py"); });
}

}  // namespace wg
