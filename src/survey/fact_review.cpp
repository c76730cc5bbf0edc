#include "survey/fact_review.hpp"

#include <set>

#include "base/url.hpp"
#include "packaging/filename.hpp"

namespace wg {
namespace {

/// A wheel on an index, in the catalogue's terms.
struct OfferedFile {
    Version release;
    std::string channel;
    bool untagged = false;
    std::string platform;
    std::string python;
    Link link;
};

/// `cp311` of `cp311-cp311`, as data/ writes it.
std::string short_python(std::string_view tags) {
    const std::string_view both = before_last(tags, '-');
    return std::string(after(both, "-").starts_with(before(both, "-")) ? after(both, "-") : both);
}

std::vector<OfferedFile> offers_of(const Source& source, const SpecifierSet& versions) {
    std::vector<OfferedFile> offers;
    const Listing& listing = *source.listing;
    for (const Listing::Release& release : listing.releases()) {
        if (release.version.is_prerelease() || !versions.contains(release.version)) continue;
        const std::string_view tag = release.version.local();
        for (uint32_t file = release.first_file; file < release.end_file; ++file) {
            const Listing::Kind& kind = listing.kinds()[listing.kind_of(file)];
            const std::string_view tags = listing.text(kind.tags);
            std::string channel(tag.empty() ? listing.text(kind.folder) : tag);
            if (tag.empty() && !source.has_channels) channel = "default";
            // A Mac has one build, so there is nothing to choose.
            if (tags.empty() || kind.yanked != 0 || contains(tags, "macosx") ||
                (channel != "default" && !Stack::parse(channel)))
                continue;
            offers.push_back({release.version.without_local(), std::move(channel), tag.empty(),
                              std::string(after_last(tags, '-')), short_python(tags), listing.link(file)});
        }
    }
    return offers;
}

/// Tells files apart as the catalogue does: not by their build numbers.
std::string file_key(std::string_view channel, std::string_view filename) {
    const auto name = Filename::parse_wheel(filename);
    return name ? fmt::format("{} {} {}", channel, name->version, name->tags) : "";
}

Requirement from_newest_known(const PackageFacts& facts, const std::string& name) {
    Version newest = Version::parse("0");
    for (const KnownFile& file : facts.known_files(name))
        newest = std::max(newest, version_of_wheel_url(file.filename).value_or(newest).without_local());
    return Requirement::parse(name + ">=" + newest.text());
}

class FactReviewer {
public:
    FactReviewer(const Facts& facts, Catalog& catalog,
                 const std::function<std::optional<Build>(const Link&)>& look_inside)
        : facts_(facts), catalog_(catalog), look_inside_(look_inside) {}

    void review(const Requirement& wanted) {
        std::vector<OfferedFile> offers;
        bool is_whole = true;
        for (const Source& source : catalog_.sources(wanted.name)) {
            is_whole &= source.kind != SourceKind::known_files;
            if (source.kind != SourceKind::known_files) append(offers, offers_of(source, wanted.specifiers));
        }
        compare_files(wanted, offers, is_whole);
        const Role role = facts_.packages.rule(wanted.name).role;
        for (const OfferedFile& offer : offers) {
            if (role == Role::framework) propose_build(wanted.name, offer);
            if (role == Role::companion) propose_pair(wanted.name, offer);
        }
    }

    FactReview result;

private:
    void add_row(const std::string& table, Value row, const std::string& source) {
        result.rows[table].push_back(row.set("source", source));
    }
    void leave(std::string message) { result.notices.warn(codes::fact_unread, std::move(message)); }

    void compare_files(const Requirement& wanted, const std::vector<OfferedFile>& offers, bool is_whole) {
        std::set<std::string> known;
        std::set<std::pair<Version, std::string>> unseen;
        for (const KnownFile& file : facts_.packages.known_files(wanted.name)) {
            known.insert(file_key(file.channel, file.filename));
            const auto version = version_of_wheel_url(file.filename);
            if (version && wanted.specifiers.contains(*version) && file.channel != "root")
                unseen.emplace(version->without_local(), file.channel);
        }
        std::map<std::tuple<Version, std::string, bool, std::string>, Strings> pythons;
        for (const OfferedFile& offer : offers) {
            unseen.erase({offer.release, offer.channel});
            if (!known.contains(file_key(offer.channel, offer.link.filename)))
                add_once(pythons[{offer.release, offer.channel, offer.untagged, offer.platform}], offer.python);
        }
        for (const auto& [key, names] : pythons) {
            const auto& [release, channel, untagged, platform] = key;
            add_row("files",
                    Value::object({{"package", wanted.name},
                                   {"versions", release.text()},
                                   {"channels", channel},
                                   {"untagged", untagged},
                                   {"platform", platform},
                                   {"pythons", names}}),
                    "the index's page");
        }
        for (const auto& [release, channel] : unseen) {
            if (is_whole || channel == "default")
                result.notices.warn(codes::fact_gone,
                                    fmt::format("the catalogue has {} {} in {}, and the index does not", wanted.name,
                                                release.text(), channel));
        }
    }

    void propose_build(const std::string& name, const OfferedFile& offer) {
        Platform platform;
        platform.set_from_tag(before(offer.platform, "."));
        const bool is_default = offer.channel == "default";
        const auto describes_it = [&](const Row& row) {
            return row["package"] == name && row.covers(offer.release) && row.is_for(platform.family()) &&
                   (is_default ? !row["default"].empty() : row["build"] == offer.channel);
        };
        const std::string title =
            fmt::format("{} {} in {} for {}", name, offer.release.text(), offer.channel, platform.family());
        if (!done_.insert(title).second || std::ranges::any_of(facts_.tables["builds"], describes_it)) return;
        const auto has_kernels = [](const Stack& stack) {
            return stack.runtime == Runtime::cuda || stack.runtime == Runtime::rocm;
        };
        std::optional<Stack> stack = Stack::parse(offer.channel);
        Kernels kernels;
        if (!stack || has_kernels(*stack)) {
            const std::optional<Build> build = look_inside_(offer.link);
            if (!build || !build->stack) return leave(title + " does not state its build");
            if (stack && !stack->major().overlaps(*build->stack))
                return leave(fmt::format("{} holds {}", title, build->stack->title()));
            if (!stack) stack = build->stack;
            kernels = build->kernels;
        }
        // A row without them would hide the neighbours from which they are inferred.
        if (has_kernels(*stack) && !kernels.known())
            return leave(title + " does not list its architectures. --deep reads them from its libraries");
        if (stack->runtime == Runtime::cuda) check_driver_row(stack->version);
        Value row = Value::object({{"package", name},
                                   {"versions", offer.release.text()},
                                   {"build", stack->label()},
                                   {"platform", platform.family()},
                                   {"default", is_default},
                                   {"kernels", kernels.native},
                                   {"ptx", kernels.ptx},
                                   {"doubtful", kernels.doubtful}});
        if (kernels.cudnn > 0) row.set("cudnn", std::to_string(kernels.cudnn));
        // The default index's file and its channel's twin are one row, and the default index is read first.
        if (done_.insert(fmt::format("{} {} {}", offer.release.text(), stack->label(), platform.family())).second ||
            is_default)
            add_row("builds", std::move(row), offer.link.filename);
    }

    void check_driver_row(const Dotted& cuda) {
        if (std::ranges::none_of(facts_.tables["cuda"], [&](const Row& row) { return row["version"] == cuda.text(); }))
            leave(fmt::format("CUDA {} has no row. Take its drivers from NVIDIA's release notes", cuda.text()));
    }

    void propose_pair(const std::string& name, const OfferedFile& offer) {
        const std::string title = name + " " + offer.release.text();
        const std::string framework = facts_.packages.rule(name).framework;
        const bool has_builds = facts_.packages.rule(name, &offer.release).has_builds();
        if (!done_.insert(title).second || !has_builds || facts_.packages.pairing(name, offer.release)) return;
        for (const std::string& text : catalog_.metadata(offer.link).requires_dist) {
            const Requirement needed = Requirement::parse_leniently(text);
            const Specifier* pin = needed.name == framework ? needed.specifiers.pin() : nullptr;
            if (pin == nullptr || !pin->version()) continue;
            return add_row("pairs",
                           Value::object({{"package", name},
                                          {"versions", offer.release.text()},
                                          {"built_for", pin->version()->without_local().text()}}),
                           "Requires-Dist of " + offer.link.filename);
        }
        leave(fmt::format("{} pins no {}, so its row in pairs must come from its release notes", title, framework));
    }

    const Facts& facts_;
    Catalog& catalog_;
    const std::function<std::optional<Build>(const Link&)>& look_inside_;
    std::set<std::string> done_;
};

}  // namespace

FactReview review_facts(const Facts& facts, Catalog& catalog, std::vector<Requirement> wanted,
                        const std::function<std::optional<Build>(const Link&)>& look_inside,
                        const ReadWhole& read_whole) {
    const bool are_named = !wanted.empty();
    if (!are_named) {
        for (const std::string& name : facts.packages.families())
            wanted.push_back(from_newest_known(facts.packages, name));
    }
    FactReviewer reviewer(facts, catalog, look_inside);
    for (const Requirement& requirement : wanted) {
        const PackageRule rule = facts.packages.rule(requirement.name);
        if (rule.index.empty() && !read_whole)
            throw bad_input(fmt::format("the rows of {} take a reading of each whole wheel", requirement.name),
                            "Pass --deep, and name the releases that you need.");
        if (!rule.index.empty()) reviewer.review(requirement);
        const bool described_by_framework = !rule.index.empty() && (rule.role == Role::framework || rule.same_kernels);
        if (are_named && read_whole && !described_by_framework)
            review_releases(facts, catalog, requirement, read_whole, reviewer.result);
    }
    return std::move(reviewer.result);
}

}  // namespace wg
