#include "guard/guard.hpp"

#include <set>

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "packaging/name.hpp"
#include "report/install_plan.hpp"

namespace wg {
namespace {

/// A clause that bars nothing, and that spells `text` where pip quotes the constraint in a refusal.
std::string remark_clause(std::string_view text) {
    std::string plain = lower(text);
    std::ranges::replace_if(plain, [](char c) { return !is_alnum(c); }, ' ');
    return "!=0+" + join(to_strings(words(plain)), ".");
}

/// How many numbers past a range's lower end are barred, where nothing says at which number that series ends.
constexpr int open_end = 30;

Dotted release_named(const Specifier& clause) {
    return Dotted::parse_prefix(clause.operand()).value_or(Dotted());
}

/// No clause says "below or above", so the series inside a range are barred one by one, from `prefix` down.
void bar_series(const SpecifierSet& denied, const std::string& prefix, size_t depth, Strings& clauses) {
    std::vector<int> named;
    for (const Specifier& clause : denied.clauses()) {
        const Dotted release = release_named(clause);
        if (release.size() > depth && release.text().starts_with(prefix)) named.push_back(release[depth]);
    }
    if (named.empty()) named.push_back(0);
    const auto [least, most] = std::ranges::minmax(named);
    constexpr int widest = 1000;
    for (int number = std::max(0, least - open_end); number - most <= open_end && number - least <= widest; ++number) {
        const std::string series = prefix + std::to_string(number);
        const bool has_first = denied.contains(Version::parse(series));
        const auto ends_inside = [&](const Specifier& clause) {
            return release_named(clause).text().starts_with(series + ".");
        };
        const bool starts_inside = !has_first && depth < 2 && denied.contains(Version::parse(series + ".1"));
        if (starts_inside || std::ranges::any_of(denied.clauses(), ends_inside)) {
            bar_series(denied, series + ".", depth + 1, clauses);
        } else if (has_first) {
            clauses.push_back("!=" + series + (denied.contains(Version::parse(series + ".999999")) ? ".*" : ""));
        }
    }
}

/// Clauses that allow what `denied` does not.
Strings all_but(const SpecifierSet& denied) {
    if (denied.clauses().empty()) return {"<0"};
    if (const Specifier* pin = denied.pin()) return pin->version() ? Strings{"!=" + pin->operand()} : Strings();
    const Specifier& first = denied.clauses().front();
    for (const auto& [op, opposite] :
         {std::pair("<", ">="), {"<=", ">"}, {">", "<="}, {">=", "<"}, {"==", "!="}, {"!=", "=="}}) {
        if (denied.clauses().size() == 1 && first.op() == op) return {opposite + first.operand()};
    }
    Strings clauses;
    bar_series(denied, {}, 0, clauses);
    return clauses;
}

}  // namespace

void Guard::add(const Guard& other) {
    append(constraints, other.constraints);
    std::set<std::string> known;
    for (const Link& link : links) known.insert(link.filename);
    std::ranges::copy_if(other.links, std::back_inserter(links),
                         [&](const Link& link) { return !known.contains(link.filename); });
    notices.add(other.notices);
}

Guard guard_resolution(const Resolution& resolution, const Target& target) {
    const PackageFacts& facts = target.facts().packages;
    Guard guard;
    for (ResolvedPackage package : resolution.packages) {
        if (package.version.empty()) continue;
        for (const Requirement& bound :
             facts.bounds(package.name, Version::parse(package.version), target.platform())) {
            add_once(guard.constraints, bound.text());
        }
        if (!package.is_gpu_package() && !package.is_held && !is_hidden_from_installer(package.source) &&
            package.source != SourceKind::channel)
            continue;
        if (package.source == SourceKind::direct) continue;
        // The installer may be given pages that we were not, and on those a tagged build would win over an untagged
        // one.
        if (package.is_gpu_package() && package.pin == Pin::version && !contains(package.version, "+"))
            package.pin = Pin::identity;
        guard.constraints.push_back(package.requirement());
        if (package.pin == Pin::version && package.source != SourceKind::installed) guard.links.push_back(package.link);
    }
    return guard;
}

Guard guard_with_family(Resolution resolution, Request request, const Target& target, Catalog& catalog,
                        const Strings* pinned) {
    Strings except = pinned == nullptr ? Strings() : *pinned;
    for (const ResolvedPackage& package : resolution.packages) {
        if (package.of_family && !package.version.empty())
            request.preferences[package.name] = Version::parse(package.version);
        if (pinned == nullptr) except.push_back(package.name);
    }

    // A build that the target would not get by itself was asked for, and the rest of the family must go with it.
    for (const Framework& framework : target.facts().packages.frameworks()) {
        const ResolvedPackage* given = resolution.find(framework.name);
        if (given == nullptr || (!has(except, given->name) && given->fit != Fit::cpu)) continue;
        request.accelerator.reset();
        std::erase_if(request.channels,
                      [&](const ChannelRequest& channel) { return channel.framework == framework.name; });
        if (const auto stack = Stack::parse(given->build)) request.channels.push_back({*stack, {}, framework.name});
    }
    std::erase_if(resolution.packages, [&](const ResolvedPackage& package) { return !has(except, package.name); });

    Guard guard = guard_resolution(resolution, target);
    guard.add(guard_target(std::move(request), target, catalog, except));
    return guard;
}

std::string links_page(const Guard& guard) {
    std::string text = "# <!DOCTYPE html><title>Builds that wheelguard allows</title>\n";
    for (const Link& link : guard.links) {
        const std::string python = link.requires_python.empty()
                                       ? ""
                                       : fmt::format(" data-requires-python=\"{}\"", html_text(link.requires_python));
        text += fmt::format("# <a href=\"{}{}{}\"{}>{}</a>\n", html_text(link.url),
                            link.sha256.empty() ? "" : "#sha256=", link.sha256, python, html_text(link.filename));
    }
    return text;
}

std::string constraints_text(const Guard& guard, const Strings& header, const std::string& page) {
    std::string text = comments(header);
    if (!guard.links.empty()) text += option_line({"--find-links", page}) + option_line({"--constraint", page});
    for (const std::string& constraint : guard.constraints) text += constraint + "\n";
    return text;
}

Strings denial_constraints(const std::vector<Denial>& denials, const Strings& names) {
    Strings constraints;
    for (const Denial& denial : denials) {
        Strings clauses = denial.build.empty() ? all_but(denial.versions) : Strings();
        if (clauses.empty()) continue;
        clauses.push_back(remark_clause("denied by this site: " + denial.reason));
        for (const std::string& name : is_valid_name(denial.package) ? Strings{denial.package} : names) {
            if (matches_pattern(denial.package, name)) add_once(constraints, name + join(clauses, ","));
        }
    }
    return constraints;
}

}  // namespace wg
