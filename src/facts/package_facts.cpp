#include "facts/package_facts.hpp"

#include "base/url.hpp"

namespace wg {
namespace {

Role role_named(std::string_view name) {
    if (name == "anchor") return Role::framework;
    if (name == "companion") return Role::companion;
    if (name == "extension") return Role::extension;
    if (name == "neutral") return Role::neutral;
    return name == "runtime" ? Role::runtime : Role::support;
}

std::vector<Requirement> limits_of(const Row& row, const Version& version) {
    std::vector<Requirement> limits;
    for (const std::string_view limit : row.list("limit"))
        limits.push_back(Requirement::parse(replace_all(limit, "{version}", version.without_local().text())));
    return limits;
}

/// `cp37-cp37m` of `cp37m`; a tag with both parts stays.
std::string python_and_abi(std::string_view word) {
    if (contains(word, "-")) return std::string(word);
    return fmt::format("{}-{}", word.substr(0, word.find_last_of("0123456789") + 1), word);
}

}  // namespace

bool Framework::has_library(const std::string& filename) const {
    return std::ranges::any_of(libraries,
                               [&](const std::string& pattern) { return matches_pattern(pattern, filename); });
}

bool Framework::has_symbol(std::string_view symbol) const {
    const auto is_it = [](std::string_view word, std::string_view name) {
        return word.ends_with('*') ? name.starts_with(before(word, "*")) : name == word;
    };
    const auto names = [&](std::string_view name) {
        return std::ranges::any_of(symbols, [&](const std::string& word) { return is_it(word, name); });
    };
    if (!symbol.starts_with("_Z")) return names(symbol);
    // The outermost name counts, which follows its length: a template from elsewhere may merely take a tensor.
    const auto* digit = std::ranges::find_if(symbol, is_digit);
    const std::string_view kind(symbol.begin(), digit);
    const std::string_view rest(digit, symbol.end());
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const std::string_view name = rest.substr(digits, parse_number(rest.substr(0, digits)).value_or(0));
    if (contains(kind, "S")) return kind.starts_with("_ZTS") && !contains(kind.substr(4), "S") && has(symbols, name);
    if (!contains(kind, "N")) return names(name);
    // The framework compiles pybind11's casters for its own types.
    const auto is_argument = [&](const std::string& word) {
        return contains(rest, fmt::format("IN{}{}", word.size(), word));
    };
    return name == "pybind11" ? std::ranges::any_of(symbols, is_argument) : has(symbols, name);
}

PackageRule PackageFacts::rule_of(const Row& row, const std::string& name) const {
    PackageRule rule;
    rule.role = role_named(row["role"]);
    rule.stands_alone = row["framework"] == "none";
    if (!rule.stands_alone) rule.framework = row["framework"];
    if (rule.role == Role::framework) rule.framework = name;
    if (rule.role == Role::companion && rule.framework.empty()) rule.framework = frameworks().front().name;
    // `both` stands for the first built-in index and the default one.
    const std::string_view index = row["index"];
    rule.index = index == "both" ? tables_.built_in("indexes").front()["name"] : before(index, " ");
    rule.only_on_index = !index.empty() && index == rule.index;
    rule.stack = Stack::parse(row["stack"]);
    if (!row["agrees"].empty()) rule.match = row["agrees"] == "loosely" ? Match::loose : Match::major;
    rule.same_kernels = !row["same_kernels"].empty();
    rule.oldest_gpu = row["oldest_gpu"];
    rule.floor_gpu = row["floor_gpu"];
    rule.compiler = row["compiler"];
    rule.siblings = row["siblings"];
    rule.takes_gpu = !row["takes_gpu"].empty();
    rule.spare_ptx = to_strings(row.list("spare_ptx"));
    return rule;
}

const PackageRule& PackageFacts::rule(const std::string& name) const {
    const auto found = rules_.find(name);
    return found != rules_.end() ? found->second : rules_[name] = rule(name, nullptr);
}

PackageRule PackageFacts::rule(const std::string& name, const Version* version) const {
    const auto is_for_it = [&](const Row* row) {
        return version == nullptr ? (*row)["versions"].empty() : row->covers(*version);
    };
    const std::vector<const Row*>& rows = tables_.about("packages", name);
    const auto row = std::ranges::find_if(rows, is_for_it);
    PackageRule rule = row == rows.end() ? PackageRule() : rule_of(**row, name);
    rule.has_rows =
        std::ranges::any_of(tables_.about("builds", name), [&](const Row* build) { return build->subject() == name; });
    // A row about one of its builds, its source or some of its releases is enough to have a package judged.
    const auto marks_builds = [&](const Row* other) { return rule_of(*other, name).has_builds(); };
    if (row == rows.end() && (rule.has_rows || !source_rows(name).empty() ||
                              (version == nullptr && std::ranges::any_of(rows, marks_builds))))
        rule.role = Role::extension;
    if (rule.role == Role::ordinary && !tables_.about("compilers", name).empty()) rule.role = Role::support;
    return rule;
}

const std::vector<Framework>& PackageFacts::frameworks() const {
    if (!frameworks_.empty()) return frameworks_;
    for (const std::span<const Row> rows : {tables_.built_in("packages"), std::span(tables_["packages"])}) {
        for (const Row& row : rows) {
            if (row["role"] != "anchor") continue;
            for (const std::string_view name : row.list("names")) {
                if (std::ranges::count(frameworks_, name, &Framework::name) > 0) continue;
                frameworks_.push_back({std::string(name), to_strings(row.list("tags")),
                                       to_strings(row.list("libraries")), to_strings(row.list("symbols")),
                                       to_strings(row.list("loads")), std::string(row["api"]),
                                       to_strings(row.list("small_libraries"))});
            }
        }
    }
    return frameworks_;
}

std::string channel_url(const std::string& index, std::string_view channel) {
    return is_channel_pattern(index) ? replace_all(index, "{channel}", channel) : join_url(index, channel);
}

std::vector<VendorIndex> PackageFacts::vendor_indexes() const {
    std::vector<VendorIndex> indexes;
    for (const Row& row : tables_["indexes"]) {
        if (std::ranges::count(indexes, row["name"], &VendorIndex::name) == 0)
            indexes.push_back({std::string(row["name"]), std::string(row["url"]), std::string(row["framework"]),
                               to_strings(row.list("tracks"))});
    }
    return indexes;
}

Strings PackageFacts::packages_with_sources() const {
    Strings names;
    for (const Row& row : tables_["sources"]) {
        for (const std::string_view name : row.list("packages")) add_once(names, name);
    }
    return names;
}

Strings PackageFacts::community_sources() const {
    Strings names;
    for (const Row& row : tables_["sources"]) {
        if (!row["community"].empty()) add_once(names, row["name"]);
    }
    return names;
}

Strings PackageFacts::usual_needs(const std::string& name, const Version* version, const Stack* stack,
                                  const Platform& platform) const {
    Strings needs;
    for (const Row* row : tables_.about("needs", name)) {
        const auto its = Stack::parse((*row)["stack"]);
        const bool for_build = stack == nullptr ? !its : its && its->overlaps(*stack);
        if (for_build && row->is_for(platform.family()) && (version == nullptr || row->covers(*version)))
            append(needs, to_strings(row->list("usually")));
    }
    return needs;
}

Strings PackageFacts::siblings(const std::string& name) const {
    const std::string group = rule(name).siblings;
    Strings names;
    for (const Row& row : tables_["packages"]) {
        if (!group.empty() && row["siblings"] == group) append(names, to_strings(row.list("names")));
    }
    std::erase_if(names, [&](const std::string& other) { return other == name || contains(other, "*"); });
    return names;
}

std::string PackageFacts::cpu_only_advice(const std::string& name, const Strings& installed, bool is_needed) const {
    for (const Row& row : tables_["hints"]) {
        const auto helps = [&](const std::string& other) { return row.matches("unless", other); };
        if (is_needed && !row["only_if_named"].empty()) continue;
        if (row["package"] == name && std::ranges::none_of(installed, helps)) return std::string(row["advice"]);
    }
    return {};
}

Strings PackageFacts::family(const std::string& framework) const {
    Strings names = {framework};
    for (const Row& row : tables_["packages"]) {
        if (row["role"] != "companion" || row["index"].empty() || rule_of(row, {}).framework != framework) continue;
        for (const std::string_view name : row.list("names")) add_once(names, name);
    }
    return names;
}

Strings PackageFacts::families() const {
    Strings names;
    for (const Framework& framework : frameworks()) {
        if (!rule(framework.name).index.empty()) append(names, family(framework.name));
    }
    return names;
}

std::optional<Pairing> PackageFacts::pairing(const std::string& name, const Version& version) const {
    for (const Row* found : tables_.about("pairs", name)) {
        const Row& row = *found;
        if (!row.covers(version)) continue;
        Requirement accepts;
        accepts.name = rule(name).framework;
        if (accepts.name.empty()) accepts.name = frameworks().front().name;
        const std::string pin = fmt::format("=={}", row["built_for"]);
        accepts.specifiers =
            SpecifierSet::parse_leniently(row["accepts"].empty() ? pin : row["accepts"]).value_or(SpecifierSet());
        return Pairing{Version::parse(row["built_for"]), std::move(accepts), !row["undeclared"].empty()};
    }
    return std::nullopt;
}

std::vector<Requirement> PackageFacts::bounds(const std::string& name, const Version& version,
                                              const Platform& platform) const {
    std::vector<Requirement> limits;
    for (const Row* row : tables_.about("bounds", name)) {
        if (!row->is_for(platform.family()) || !row->covers(version) || !(*row)["as_in_extra"].empty()) continue;
        append(limits, limits_of(*row, version));
    }
    return limits;
}

std::vector<Requirement> PackageFacts::build_limits(const std::string& name, const Version& version) const {
    const std::vector<const Row*>& rows = tables_.about("recipes", name);
    const auto row = std::ranges::find_if(rows, [&](const Row* one) { return one->covers(version); });
    return row == rows.end() ? std::vector<Requirement>() : limits_of(**row, version);
}

std::optional<Stack> PackageFacts::stack_of_dependencies(const std::vector<Requirement>& requirements) const {
    std::optional<Stack> by_major;
    for (const Requirement& requirement : requirements) {
        const PackageRule& found = rule(requirement.name);
        if (found.role != Role::runtime) continue;
        const Specifier* pin = requirement.specifiers.pin();
        const auto version = pin == nullptr ? std::nullopt : Dotted::parse_prefix(pin->operand());
        if (found.is_cuda_itself() && version) return Stack{Runtime::cuda, version->series()};
        if (const auto named = Stack::find_in(requirement.name); found.stack || named)
            by_major = found.stack ? found.stack : named;
    }
    return by_major;
}

Strings PackageFacts::runtime_bans(const Stack& stack) const {
    Strings bans;
    for (const Row& row : tables_["packages"]) {
        if (row["role"] != "runtime" || !row["agrees"].empty() || stack.runtime != Runtime::cuda) continue;
        for (const std::string_view name : row.list("names")) {
            bans.push_back(fmt::format("{}!={}.*", replace_all(name, "*", std::to_string(stack.version[0])),
                                       stack.version.text()));
        }
    }
    return bans;
}

Strings PackageFacts::support_packages(const std::string& index, Runtime runtime) const {
    Strings names;
    for (const Row& row : tables_["files"]) add_once(names, row["package"]);
    std::erase_if(names, [&](const std::string& name) {
        const PackageRule& found = rule(name);
        return found.role != Role::support || found.index != index || !found.stack || found.stack->runtime != runtime;
    });
    return names;
}

Strings PackageFacts::known_channels(const std::string& name) const {
    Strings channels;
    for (const Row* row : tables_.about("files", name)) {
        for (const std::string_view channel : row->list("channels")) add_once(channels, channel);
    }
    return channels;
}

std::vector<KnownFile> PackageFacts::known_files(const std::string& name,
                                                 const std::function<bool(std::string_view)>& is_wanted) const {
    std::vector<KnownFile> files;
    const std::string project = replace_all(name, "-", "_");
    for (const Row& row : tables_["files"]) {
        if (row["package"] != name) continue;
        Views channels = row.list("channels");
        std::erase_if(channels, [&](std::string_view channel) { return is_wanted && !is_wanted(channel); });
        if (channels.empty()) continue;
        Strings endings;
        for (const std::string_view python : row.list("pythons"))
            endings.push_back(fmt::format("-{}-{}.whl", python_and_abi(python), row["platform"]));
        for (const std::string_view version : row.list("versions")) {
            for (const std::string_view channel : channels) {
                if (row["platform"] == "source") {
                    files.push_back({std::string(channel), fmt::format("{}-{}.tar.gz", name, version)});
                    continue;
                }
                const std::string tag = row["untagged"].empty() ? fmt::format("+{}", channel) : "";
                const std::string start = fmt::format("{}-{}{}", project, version, tag);
                for (const std::string& ending : endings) files.push_back({std::string(channel), start + ending});
            }
        }
    }
    return files;
}

}  // namespace wg
