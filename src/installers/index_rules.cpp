#include "installers/index_rules.hpp"

#include "base/url.hpp"
#include "packaging/name.hpp"

namespace wg {

const NamedIndex* IndexRules::find(std::string_view name) const {
    const auto found =
        std::ranges::find_if(indexes, [&](const NamedIndex& index) { return lower(index.name) == lower(name); });
    return found == indexes.end() ? nullptr : &*found;
}

std::vector<std::vector<NamedIndex>> IndexRules::steps(const std::string& package) const {
    if (const NamedIndex* own = pinned.contains(package) ? find(pinned.at(package)) : nullptr) return {{*own}};
    const auto covers = [&](const Strings& patterns) {
        return std::ranges::any_of(
            patterns, [&](const std::string& pattern) { return matches_pattern(normalize_name(pattern), package); });
    };
    const bool is_bound = std::ranges::any_of(indexes, covers, &NamedIndex::includes);
    std::vector<std::vector<NamedIndex>> order;
    const auto add = [&](const NamedIndex& index) {
        if (order.empty() || first_only || index.use == NamedIndex::Use::supplemental) order.emplace_back();
        order.back().push_back(index);
    };
    for (const auto use : {NamedIndex::Use::ordinary, NamedIndex::Use::last, NamedIndex::Use::supplemental}) {
        if (use == NamedIndex::Use::last && has_default && !is_bound) add({});
        for (const NamedIndex& index : indexes) {
            if (index.use == use && (is_bound ? covers(index.includes) : !covers(index.excludes))) add(index);
        }
    }
    return order;
}

std::vector<NamedIndex> IndexRules::first_step(const std::string& package) const {
    const auto order = steps(package);
    return order.empty() ? std::vector<NamedIndex>() : order.front();
}

bool same_index(std::string_view one, std::string_view other) {
    return join_url(without_login(one), "") == join_url(without_login(other), "");
}

std::string in_variable_name(std::string_view name) {
    std::string spelt = upper(name);
    for (char& c : spelt) c = is_alnum(c) ? c : '_';
    return spelt;
}

std::string with_login_from(const std::string& prefix, const std::string& name, const std::string& url,
                            const Variables& variables) {
    const std::string stem = prefix + in_variable_name(name);
    return name.empty() ? url : with_login(url, variables[stem + "_USERNAME"], variables[stem + "_PASSWORD"]);
}

std::string with_login(const std::string& url, const std::string& user, const std::string& password) {
    if ((user.empty() && password.empty()) || !url_scheme(url).starts_with("http")) return url;
    const auto encoded = [](const std::string& text) { return replace_all(percent_encode(text), "/", "%2F"); };
    return fmt::format("{}://{}{}{}@{}", url_scheme(url), encoded(user), password.empty() ? "" : ":", encoded(password),
                       after(without_login(url), "://"));
}

}  // namespace wg
