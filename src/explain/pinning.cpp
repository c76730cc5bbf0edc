#include "explain/pinning.hpp"

#include <fmt/format.h>

#include "explain/audit.hpp"

namespace wg {
namespace {

/// The package's page in the channel of its build, which suits both pip and uv. As an extra index, the channel would
/// hide from uv the newer releases of each ordinary package that it also has.
std::string page_in_channel(const ResolvedPackage& package, const Resolution& answer) {
    return fmt::format("{}/{}/", answer.channel_index(package, package.build.empty() ? answer.backend : package.build),
                       package.name);
}

bool satisfies(const ResolvedPackage& package, const Requirement& asked) {
    if (!asked.url.empty()) return package.source == SourceKind::direct;
    return package.version.empty() || asked.specifiers.contains(Version::parse(package.version));
}

class Pinner {
public:
    Pinner(const Scenario& written, const Resolution& answer, const Loosening& start, const OfferingCache& offerings)
        : written_(written),
          answer_(answer),
          start_(start),
          catalog_(offerings.catalog()),
          target_(written.hosts, offerings.target().facts(), written.match_toolkit),
          repin_(start) {}

    std::optional<Repin> run() {
        OfferingCache offerings(catalog_, target_, written_.request);
        repin_.lines = applicable_lines(written_.request, offerings);
        std::erase_if(repin_.lines, [](const InputLine& line) { return line.is_preset; });
        for (const InputLine& line : repin_.lines) move_if_unmet(line);
        change_indexes();
        const size_t needed = repin_.moves.size();
        while (!passes(repin_)) {
            if (!pin_next_stray()) return std::nullopt;
        }
        // The last one was needed, but it may have made earlier ones needless.
        for (size_t i = repin_.moves.size(); i-- > needed + 1;) {
            Repin fewer = repin_;
            fewer.moves.erase(fewer.moves.begin() + static_cast<std::ptrdiff_t>(i) - 1);
            if (passes(fewer)) repin_ = std::move(fewer);
        }
        for (const PinMove& move : repin_.moves) {
            if (const ResolvedPackage* given = answer_.find(move.line.requirement.name))
                add_once(repin_.python_ranges, given->link.requires_python);
        }
        return std::move(repin_);
    }

private:
    [[nodiscard]] bool is_settled(const std::string& name) const {
        const auto is_about_it = [&](const PinMove& move) { return move.line.requirement.name == name; };
        return std::ranges::any_of(start_.moves, is_about_it) || std::ranges::any_of(start_.obstacles, is_about_it);
    }

    /// Whether it is a library of a CUDA major that the framework has left, and that nothing else is built for.
    [[nodiscard]] bool is_left_behind(const std::string& name) const {
        const PackageFacts& facts = target_.facts().packages;
        const auto major = facts.rule(name).role == Role::runtime ? Stack::find_in(name) : std::nullopt;
        const auto is_for_it = [&](const ResolvedPackage& package) {
            const auto stack = Stack::find_in(package.build);
            return !facts.is_gpu_library(package.name) && stack && stack->overlaps(*major);
        };
        const ResolvedPackage* lead = answer_.find(answer_.lead);
        return major && lead != nullptr && !satisfies(*lead, line_about(lead->name, written_.request).requirement) &&
               std::ranges::none_of(answer_.packages, is_for_it);
    }

    static std::string pin_of(const ResolvedPackage& given, const Requirement& asked) {
        if (given.source == SourceKind::publisher) return given.requirement(true);
        return asked.name_with_extras() + "==" + given.version;
    }

    void move_if_unmet(const InputLine& line) {
        const Requirement& asked = line.requirement;
        const ResolvedPackage* given = answer_.find(asked.name);
        if (given == nullptr || is_settled(asked.name)) return;
        if (is_left_behind(asked.name)) return repin_.moves.push_back({line, {}});
        // With its tag, a pin fails where the index is missing, and does not take another build.
        const bool lacks_tag = is_vendors(given->source) && contains(given->version, "+") &&
                               asked.specifiers.pin() != nullptr && !contains(asked.specifiers.text(), "+");
        if (satisfies(*given, asked) && !lacks_tag) return;
        const auto reason = start_.reasons.find(asked.name);
        repin_.moves.push_back({line, pin_of(*given, asked), reason == start_.reasons.end() ? "" : reason->second});
    }

    void change_indexes() {
        bool has_channel = false;
        for (const Rewrite& rewrite : answer_.rewrites) {
            if (!rewrite.name.empty()) continue;
            const bool is_channel =
                std::ranges::count(written_.request.channels, rewrite.from, &ChannelRequest::url) > 0;
            // The later channels have no such page of all their files.
            const bool is_gone = is_channel && rewrite.from.ends_with(".html");
            repin_.indexes.push_back({rewrite.from, is_gone ? "" : rewrite.to});
            has_channel |= is_channel && !is_gone;
        }
        for (const ResolvedPackage& package : answer_.packages) {
            if (!has_channel && is_vendors(package.source) &&
                (contains(package.version, "+") || package.pin == Pin::url ||
                 target_.facts().packages.rule(package.name).only_on_index))
                repin_.indexes.push_back({{}, page_in_channel(package, answer_)});
        }
    }

    [[nodiscard]] Request request_after(const Repin& repin) const {
        Scenario scenario = written_;
        scenario.apply(actions_of(repin));
        return scenario.request;
    }

    [[nodiscard]] bool passes(const Repin& repin) const {
        return audit_request(request_after(repin), target_, catalog_).status != Status::refused;
    }

    /// `numpy>=1.17,<2` for an ordinary package, so that it stays as free as it can.
    static std::string bound_of(const ResolvedPackage& given, const Requirement& asked, const Graph& blind) {
        const Candidate* taken = blind.chosen(given.name);
        const Version own = Version::parse(given.version);
        if (taken == nullptr && given.is_added) return given.name;
        if (!given.build.empty() || taken == nullptr || *taken->version < own || own.is_prerelease())
            return given.pin == Pin::version || is_vendors(given.source) ? pin_of(given, asked)
                                                                         : given.requirement(true);
        const std::vector<Release>& releases = blind.packages().at(given.name).offering->releases();
        const auto next = std::ranges::find_if(releases, [&](const Release& release) {
            return *release.version > own && !release.version->is_prerelease();
        });
        std::string limit = (next == releases.end() ? taken->version : next->version)->without_local().text();
        while (limit.ends_with(".0")) limit.resize(limit.size() - 2);
        Strings clauses;
        for (const Specifier& clause : asked.specifiers.clauses()) {
            if (!clause.op().starts_with('<')) clauses.push_back(clause.op() + clause.operand());
        }
        clauses.push_back("<" + limit);
        return asked.name_with_extras() + join(clauses, ",");
    }

    /// Of the packages of which the installer takes another file than the answer has, pins the one that decides most.
    bool pin_next_stray() {
        const Solution blind(request_after(repin_), target_, catalog_, {}, Solution::Chooser::pip);
        const ResolvedPackage* next = nullptr;
        const auto weight = [&](const ResolvedPackage& package) {
            return std::tuple(package.name == answer_.lead, !package.build.empty(), package.is_held || package.is_added,
                              target_.facts().packages.is_compiled_against(package.name));
        };
        for (const ResolvedPackage& package : answer_.packages) {
            const Candidate* taken = blind.graph().chosen(package.name);
            const bool is_stray = taken == nullptr ? package.is_added || (!blind.solved() && !package.build.empty())
                                                   : taken->file.link().filename != package.link.filename;
            if (is_stray && package.needs_pin && !package.version.empty() && package.source != SourceKind::direct &&
                !has(pinned_, package.name) && (next == nullptr || weight(package) > weight(*next)))
                next = &package;
        }
        if (next == nullptr) return false;
        pinned_.push_back(next->name);
        InputLine line = line_about(next->name, written_.request);
        if (line.is_preset || (line.is_constraint && next->is_added)) line = {.requirement = {.name = next->name}};
        const std::string to = bound_of(*next, line.requirement, blind.graph());
        const auto moved = std::ranges::find_if(repin_.moves, [&](const PinMove& move) {
            return move.line.requirement.name == next->name && move.line.is_constraint == line.is_constraint;
        });
        if (moved == repin_.moves.end()) {
            repin_.moves.push_back({line, to});
        } else if (!next->build.empty()) {
            moved->to = to;
        }
        return true;
    }

    const Scenario& written_;
    const Resolution& answer_;
    const Loosening& start_;
    Catalog& catalog_;
    Target target_;
    Repin repin_;
    Strings pinned_;
};

}  // namespace

InputLine line_about(const std::string& name, const Request& request) {
    const InputLine* found = nullptr;
    for (const InputLine& line : request.lines) {
        if (line.requirement.name == name && (found == nullptr || (found->is_constraint && !line.is_constraint)))
            found = &line;
    }
    return found == nullptr ? InputLine{.requirement = {.name = name}} : *found;
}

std::vector<Action> actions_of(const Repin& repin) {
    std::vector<Action> actions;
    for (const std::vector<PinMove>* moves : {&repin.moves, &repin.obstacles}) {
        for (const PinMove& move : *moves)
            actions.emplace_back(Require{move.line.requirement.name, move.to, move.line.is_constraint});
    }
    append(actions, repin.indexes);
    if (repin.has_hashes) actions.emplace_back(Relock{});
    if (!repin.python.empty()) actions.emplace_back(ChangeHost{ChangeHost::Fact::python, repin.python});
    return actions;
}

std::optional<Repin> pin_answer(const Scenario& written, const Resolution& answer, const Loosening& start,
                                const OfferingCache& offerings) {
    return Pinner(written, answer, start, offerings).run();
}

}  // namespace wg
