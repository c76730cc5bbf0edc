#include "init/holds.hpp"
#include "installers/predict.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

/// Whether `init` chooses the build of the package, or of those that a pattern stands for.
bool has_chosen_build(const PackageFacts& facts, const std::string& package) {
    const PackageRule rule = facts.rule(normalize_name(package));
    return !rule.index.empty() || rule.has_builds() || contains(package, "*");
}

void set_channels_aside(IndexRules& rules, const PackageFacts& facts) {
    std::erase_if(rules.find_links, [&](const std::string& url) { return has(rules.replaceable_pages, url); });
    bool had_channel = false;
    for (NamedIndex& index : rules.indexes) {
        if (!index.is_replaceable) continue;
        had_channel = true;
        rules.has_default |= index.use == NamedIndex::Use::last;
        std::erase_if(index.includes, [&](const std::string& package) { return has_chosen_build(facts, package); });
        index.excludes = {"*"};
        if (index.includes.empty()) index.use = NamedIndex::Use::when_named;
    }
    rules.has_default |= had_channel && std::ranges::none_of(rules.indexes, &NamedIndex::serves_unnamed);
}

/// The project's indexes, with the channels left to those packages for which `init` does not choose among them all.
IndexRules indexes_besides_channels(const Manifest& manifest, const MarkerEnvironment& target,
                                    const PackageFacts& facts) {
    IndexRules rules = manifest.installer.rules;
    set_channels_aside(rules, facts);
    for (const PackageSource& source : manifest.sources) {
        const NamedIndex* index = source.index.empty() ? nullptr : rules.find(source.index);
        if (index == nullptr || (index->is_replaceable && has_chosen_build(facts, source.package)) ||
            !holds_in_any(source.marker, {target}))
            continue;
        // Beside entries for builds, one for an ordinary index only says where the rest come from.
        const auto names_channel = [&](const PackageSource& other) {
            const NamedIndex* named = other.index.empty() ? nullptr : rules.find(other.index);
            return other.package == source.package && named != nullptr && named->is_replaceable;
        };
        if (index->serves_unnamed() && (index->url.empty() || std::ranges::any_of(manifest.sources, names_channel)))
            continue;
        // A project may name a page for each build, and all are to choose from.
        if (index->is_flat && has_chosen_build(facts, source.package)) {
            add_once(rules.find_links, index->url);
        } else {
            rules.pinned.try_emplace(source.package, source.index);
        }
    }
    return rules;
}

}  // namespace

void give_catalogs(IndexClient& client, Inquiry& inquiry, const Manifest& manifest, std::vector<Machine>& machines) {
    std::map<std::pair<std::map<std::string, std::string>, Strings>, Catalog*> by_pins;
    for (Machine& machine : machines) {
        InstallerModel model = manifest.installer;
        model.rules = indexes_besides_channels(manifest, machine.environment(), client.setup.facts.packages);
        Catalog*& catalog = by_pins[{model.rules.pinned, model.rules.find_links}];
        if (catalog == nullptr) catalog = &predict(client, model, inquiry, VendorBuilds::all);
        machine.catalog = catalog;
        // The targets choose the builds, and not the channels that the project names.
        inquiry.request.channels.clear();
    }
}

}  // namespace wg
