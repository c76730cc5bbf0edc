#include "probe/stray_libraries.hpp"

#include <set>

#include "base/error.hpp"
#include "contents/elf.hpp"
#include "contents/readers.hpp"
#include "identify/identify.hpp"
#include "judge/needs.hpp"
#include "os/files.hpp"
#include "probe/installed.hpp"

namespace wg {
namespace {

/// A package, and one of its extras or none.
using PackagePart = std::pair<std::string, std::string>;

std::vector<Requirement> needs_under(const Metadata& metadata, const std::string& extra,
                                     const MarkerEnvironment& environment) {
    std::vector<Requirement> needs = all_requirements(metadata);
    std::erase_if(needs, [&](const Requirement& need) {
        try {
            return !need.applies(environment, extra);
        } catch (const Error&) {
            return false;
        }
    });
    return needs;
}

/// No record says with which extras a package was installed, so one counts as chosen if all that it asks for is there.
std::vector<Requirement> installed_needs(const Distribution& distribution, const SitePackages& site,
                                         const MarkerEnvironment& environment) {
    const Metadata metadata = metadata_of(distribution);
    const std::vector<Requirement> plain = needs_under(metadata, {}, environment);
    std::vector<Requirement> needs = plain;
    const auto is_met = [&](const Requirement& need) {
        return std::ranges::count(plain, need.name, &Requirement::name) > 0 || site.find(need.name) != nullptr;
    };
    for (const std::string& extra : metadata.extras) {
        if (const auto more = needs_under(metadata, extra, environment); std::ranges::all_of(more, is_met))
            append(needs, more);
    }
    return needs;
}

/// The CUDA major that a package's row, name or tag states.
std::optional<Stack> stated_major(const Distribution& distribution, const PackageRule& rule) {
    if (rule.is_cuda_itself()) return Stack::parse(fmt::format("cu{}", before(distribution.version.text(), ".")));
    for (const auto& stack :
         {Stack::find_in(distribution.version.local()), rule.stack, Stack::find_in(distribution.name)}) {
        if (stack && stack->runtime == Runtime::cuda && stack->version.size() > 0) return stack->major();
    }
    return std::nullopt;
}

/// CuPy and its like load the libraries of their major from wherever they lie, and declare none of them.
std::vector<Stack> majors_used_unasked(const SitePackages& site, const PackageFacts& facts) {
    std::vector<Stack> majors;
    for (const Distribution& distribution : site.distributions) {
        const PackageRule rule = facts.rule(distribution.name, &distribution.version);
        const auto major = rule.has_builds() && rule.stands_alone ? stated_major(distribution, rule) : std::nullopt;
        if (major) majors.push_back(*major);
    }
    return majors;
}

bool may_be_leftover(const Distribution& distribution, const PackageFacts& facts,
                     const std::vector<Stack>& majors_in_use) {
    if (is_unpublished(distribution) || was_named_by_user(distribution, facts)) return false;
    const PackageRule& rule = facts.rule(distribution.name);
    const auto major = rule.role == Role::runtime ? stated_major(distribution, rule) : std::nullopt;
    return !major || !overlaps_any(*major, majors_in_use);
}

using Sonames = std::set<std::string, std::less<>>;

Sonames libraries_in(const Distribution& distribution) {
    Sonames names;
    for (const auto& [path, hash] : files_that_matter(distribution)) {
        if (is_library_name(path)) names.emplace(after_last(path, '/'));
    }
    return names;
}

Strings linked_by(const std::string& path) try {
    FileSource file(path);
    return read_elf(file, ElfDepth::linkage).needed;
} catch (const Error&) {
    return {};  // What cannot be read cannot be loaded either.
}

Strings libraries_needed_by(const std::optional<Build>& build) {
    if (!build) return {};
    Strings needs = build->needs.linked;
    append(needs, build->needs.opened);
    if (build->kernels.cudnn != 0) needs.push_back(fmt::format("libcudnn.so.{}", build->kernels.cudnn));
    return needs;
}

/// What a package links or opens, and neither it nor what it asks for has.
struct UndeclaredNeeds {
    Sonames libraries;
    /// Those that have them, as the facts say.
    Strings packages;
};

UndeclaredNeeds undeclared_needs(const Distribution& user, const SitePackages& site, const Target& target) {
    const ClaimedFiles files = files_that_matter(user);
    InstalledPicks picks(target);
    picks.add(user, files);
    Pick pick = picks.all().front();
    // Its files may show less than the facts about its release do.
    if (!pick.build) pick.build = identify({user.name, user.version}, target.facts(), target.platform());
    Strings needs = libraries_needed_by(pick.build);
    for (const auto& [path, hash] : files) {
        if (is_library_name(path)) append(needs, linked_by(user.folder + "/" + path));
    }
    Sonames lacking(needs.begin(), needs.end());
    if (lacking.empty()) return {};
    Strings suppliers = {user.name};
    if (pick.built_against() != nullptr) suppliers.push_back(pick.built_against()->framework.name);
    append(suppliers, libraries_brought_by(site, target, suppliers));
    for (const Distribution& supplier : site.distributions) {
        if (!has(suppliers, supplier.name)) continue;
        for (const std::string& name : libraries_in(supplier)) lacking.erase(name);
    }
    Strings packages;
    for (const std::string& name : lacking) {
        if (const auto supplier = supplier_of(name, cuda_major(pick), target.facts()))
            add_once(packages, supplier->package);
    }
    return {std::move(lacking), std::move(packages)};
}

}  // namespace

Strings libraries_brought_by(const SitePackages& site, const Target& target, const Strings& names) {
    const MarkerEnvironment environment = target.markers();
    std::vector<Requirement> open;
    for (const std::string& name : names) {
        if (const Distribution* root = site.find(name)) append(open, installed_needs(*root, site, environment));
    }
    Strings libraries;
    std::set<PackagePart> seen;
    while (!open.empty()) {
        Requirement need = std::move(open.back());
        open.pop_back();
        const Distribution* library = site.find(need.name);
        if (library == nullptr || !target.facts().packages.is_gpu_library(need.name)) continue;
        add_once(libraries, need.name);
        // Of cuda-toolkit's many extras, only those that were asked for count.
        need.extras.emplace_back();
        for (const std::string& extra : need.extras) {
            if (seen.emplace(need.name, extra).second)
                append(open, needs_under(metadata_of(*library), extra, environment));
        }
    }
    return libraries;
}

bool was_named_by_user(const Distribution& distribution, const PackageFacts& facts) {
    const bool is_uvs = distribution.installer() == "uv";
    return exists(distribution.info + "/REQUESTED") && !(is_uvs && facts.is_gpu_library(distribution.name));
}

std::vector<Distribution> find_removable(const SitePackages& site, const Target& target, const RemovalWish& wish) {
    if (wish.leftovers.empty() && wish.replaced.empty()) return {};
    const PackageFacts& facts = target.facts().packages;
    const MarkerEnvironment environment = target.markers();
    SitePackages users = site;
    std::erase_if(users.distributions, [&](const Distribution& one) { return has(wish.replaced, one.name); });
    const std::vector<Stack> majors = majors_used_unasked(users, facts);

    std::vector<Distribution> leaving;
    std::vector<Distribution> staying;
    std::map<std::string, Sonames> held;
    for (const Distribution& one : site.distributions) {
        const bool may_leave =
            (has(wish.replaced, one.name) || (has(wish.leftovers, one.name) && may_be_leftover(one, facts, majors))) &&
            has(site.own, one.folder) && !one.is_condas();
        (may_leave ? leaving : staying).push_back(one);
        if (may_leave) held[one.info] = libraries_in(one);
    }
    // What is needed stays, and then its own needs count too.
    for (size_t next = 0; next < staying.size() && !leaving.empty(); ++next) {
        const std::vector<Requirement> required = installed_needs(staying[next], site, environment);
        const UndeclaredNeeds undeclared = undeclared_needs(staying[next], site, target);
        std::erase_if(leaving, [&](const Distribution& one) {
            const auto is_its = [&](const std::string& name) { return held[one.info].contains(name); };
            const bool is_needed = std::ranges::count(required, one.name, &Requirement::name) > 0 ||
                                   has(undeclared.packages, one.name) ||
                                   (!has(wish.replaced, one.name) && std::ranges::any_of(undeclared.libraries, is_its));
            if (is_needed) staying.push_back(one);
            return is_needed;
        });
    }
    return leaving;
}

}  // namespace wg
