#include "installers/predict.hpp"

#include <set>

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "index/dated_catalog.hpp"
#include "installers/project_channels.hpp"
#include "os/process.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "resolve/solution.hpp"

namespace wg {
namespace {

/// Applies overrides to what every package requires. The user's own requirements are the caller's to replace.
class OverrideCatalog final : public CatalogOverlay {
public:
    OverrideCatalog(Catalog& base, Overrides overrides) : CatalogOverlay(base), overrides_(std::move(overrides)) {}

    const Metadata& metadata(const Link& link) override {
        const Metadata* restated = restated_for(link);
        const Metadata& stated = restated == nullptr ? CatalogOverlay::metadata(link) : *restated;
        if (overrides_.lines.empty() && overrides_.excluded.empty()) return stated;
        if (!metadata_.contains(&stated)) metadata_[&stated] = overridden(stated);
        return metadata_[&stated];
    }

    const DirectFile& direct(const std::string& url) override {
        const DirectFile& stated = CatalogOverlay::direct(url);
        if (!direct_files_.contains(url)) direct_files_[url] = {stated.link, overridden(stated.metadata)};
        return direct_files_[url];
    }

private:
    /// Null if the file speaks for itself.
    [[nodiscard]] const Metadata* restated_for(const Link& link) const {
        const Metadata* found = nullptr;
        for (const Metadata& entry : overrides_.metadata) {
            const auto file = Filename::parse(link.filename, entry.name);
            if (!file || normalize_name(file->project) != entry.name) continue;
            if (entry.version.empty()) found = &entry;
            if (!entry.version.empty() && Version::try_parse(entry.version) == Version::try_parse(file->version))
                return &entry;
        }
        return found;
    }

    [[nodiscard]] Metadata overridden(Metadata metadata) const {
        for (const std::string& text : std::exchange(metadata.requires_dist, {})) {
            if (!overrides_.covers(normalize_name(leading_name(trim(text))))) {
                metadata.requires_dist.push_back(text);
                continue;
            }
            for (const Requirement& other : overrides_.apply(Requirement::parse_leniently(text)))
                metadata.requires_dist.push_back(with_marker(other.text(), other.marker ? other.marker->text() : ""));
        }
        return metadata;
    }

    Overrides overrides_;
    std::map<const Metadata*, Metadata> metadata_;
    std::map<std::string, DirectFile> direct_files_;
};

/// uv's first-index rule keeps a private package from being replaced by a public one, so the publisher's index must not
/// get round it. At most it supplies other builds of the versions that the private index has.
class PrivateFirstCatalog final : public NarrowedCatalog {
public:
    PrivateFirstCatalog(Catalog& base, Strings indexes, bool adds_builds)
        : NarrowedCatalog(base), indexes_(std::move(indexes)), adds_builds_(adds_builds) {}

private:
    Test test_for(const std::string& name, const Sources& all) override {
        std::set<std::string> versions;
        for (const Source& source : all) {
            const auto holds_it = [&](const std::string& index) { return source.url == join_url(index, name + "/"); };
            if (std::ranges::none_of(indexes_, holds_it)) continue;
            for (const Listing::Release& release : source.listing->releases())
                versions.emplace(release.version.public_key());
        }
        if (versions.empty() || std::ranges::none_of(all, is_vendors, &Source::kind)) return {};
        if (!adds_builds_) versions.clear();
        return [versions](const Source& source, const Version& version, uint32_t /*file*/) {
            return !is_vendors(source.kind) || versions.contains(std::string(version.public_key()));
        };
    }

    Strings indexes_;
    bool adds_builds_;
};

/// From 26.3 pip ranks `linux_x86_64` above the manylinux tags (packaging's `sys_tags`). uv and the resolver do not.
class NativeFirstCatalog final : public NarrowedCatalog {
public:
    NativeFirstCatalog(Catalog& base, std::function<bool()> applies)
        : NarrowedCatalog(base), applies_(std::move(applies)) {}

private:
    static std::string_view tags_of(const Source& source, uint32_t file) {
        return source.listing->text(source.listing->kinds().at(source.listing->kind_of(file)).tags);
    }

    Test test_for(const std::string& /*name*/, const Sources& all) override {
        std::set<std::pair<std::string, std::string>> natives;
        for (const Source& source : all) {
            const auto is_native = [&](const Listing::Kind& kind) {
                return contains(source.listing->text(kind.tags), "-linux_");
            };
            if (is_vendors(source.kind) || std::ranges::none_of(source.listing->kinds(), is_native)) continue;
            for (const Listing::Release& release : source.listing->releases()) {
                for (uint32_t file = release.first_file; file < release.end_file; ++file)
                    natives.emplace(release.version.text(), tags_of(source, file));
            }
        }
        if (natives.empty()) return {};
        return [this, natives](const Source& source, const Version& version, uint32_t file) {
            const std::string_view tags = tags_of(source, file);
            if (!contains(tags, "-manylinux")) return true;
            const std::string_view machine = tags.ends_with("x86_64") ? "x86_64" : after_last(tags, '_');
            if (!natives.contains({version.text(), fmt::format("{}-linux_{}", before_last(tags, '-'), machine)}))
                return true;
            if (!is_applied_) is_applied_ = applies_();
            return !*is_applied_;
        };
    }

    std::function<bool()> applies_;
    std::optional<bool> is_applied_;
};

/// Bars the releases of GPU packages that do not allow a project's oldest Python.
class OldestPythonCatalog final : public CatalogOverlay {
public:
    OldestPythonCatalog(Catalog& base, Version oldest, const PackageFacts& facts)
        : CatalogOverlay(base), facts_(facts), oldest_(std::move(oldest)) {}

    const Metadata& metadata(const Link& link) override {
        const Metadata& stated = CatalogOverlay::metadata(link);
        const auto pythons = facts_.rule(stated.name).has_builds()
                                 ? SpecifierSet::parse_leniently(stated.requires_python)
                                 : std::nullopt;
        if (!pythons || pythons->contains(oldest_)) return stated;
        Metadata& barred = barred_.try_emplace(&stated, stated).first->second;
        barred.requires_python = fmt::format("{},=={}", stated.requires_python, oldest_.text());
        return barred;
    }

private:
    const PackageFacts& facts_;
    Version oldest_;
    std::map<const Metadata*, Metadata> barred_;
};

/// Not set if the model has none.
Cutoffs cutoffs_of(const InstallerModel& model, Notices& notices) {
    using Cutoff = std::optional<int64_t>;
    const auto read = [&, now = seconds_now()](std::string_view text) {
        const Cutoff cutoff = parse_cutoff(text, model.date_means, now);
        if (!cutoff && !is_one_of(text, {"", "false"})) {
            notices.warn(
                codes::unsupported_option,
                fmt::format("wheelguard cannot read the cutoff {}, and chooses builds without it. Write a date "
                            "such as 2025-12-01, or a span such as P7D",
                            quote(text)));
        }
        return cutoff;
    };
    const Cutoff general = read(model.cutoff);
    // A vendor index stands in for the default one.
    Cutoff of_vendors = general;
    std::map<std::string, Cutoff> by_package;
    std::map<std::string, Cutoff> by_index;
    for (const auto& [package, text] : model.package_cutoffs) by_package[package] = read(text);
    for (const NamedIndex& index : model.rules.indexes) {
        const Cutoff own = index.cutoff.empty() ? general : read(index.cutoff);
        // Of two indexes with one URL, uv goes by the one that is named first.
        by_index.try_emplace(join_url(without_login(index.address()), ""), own);
        if (index.use == NamedIndex::Use::last) of_vendors = own;
    }
    if (!general && by_package.empty() &&
        std::ranges::all_of(model.rules.indexes, &std::string::empty, &NamedIndex::cutoff))
        return {};
    return [=](const std::string& name, const Source& source) {
        if (by_package.contains(name)) return by_package.at(name);
        for (const auto& [index, cutoff] : by_index) {
            if (source.url == index + name + "/" || join_url(source.url, "") == index) return cutoff;
        }
        return is_vendors(source.kind) ? of_vendors : general;
    };
}

void add_policies(const InstallerModel& model, const PackageFacts& facts, Request& request) {
    ask_for_channels(model.rules, facts, request);
    request.rejects_old_metadata = model.rejects_old_metadata;
    request.repins_framework = model.repins_framework;
    for (const std::string& name : model.prereleases_of) {
        if (is_valid_name(name))
            request.lines.push_back({.requirement = Requirement::parse(name + ">=0.dev0"), .is_constraint = true});
    }
    if (model.versions == InstallerModel::Versions::highest) return;
    Strings direct;
    for (const InputLine& own : request.lines) {
        if (!own.is_constraint) direct.push_back(own.requirement.name);
    }
    request.takes_oldest = [direct, of_all = model.versions == InstallerModel::Versions::lowest](
                               const std::string& name) { return of_all || has(direct, name); };
}

/// Whether the rules come to the problem's own catalog, which pools the indexes of its input.
bool adds_no_order(const IndexRules& rules, const Inquiry& inquiry) {
    const IndexOptions& options = inquiry.input.options;
    // A project may have put its own default index in the place of the one that the catalog was made for.
    if (options.index != inquiry.catalog_index) return false;
    const auto is_among = [](const std::string& url, const std::vector<Location>& given) {
        return std::ranges::any_of(given, [&](const Location& other) { return same_index(other.url, url); });
    };
    const auto is_given = [&](const NamedIndex& index) {
        return !index.serves_unnamed() || index.url.empty() || is_among(index.address(), options.indexes());
    };
    const auto is_given_page = [&](const std::string& url) { return is_among(url, options.find_links); };
    const auto binds = [](const NamedIndex& index) { return !index.includes.empty() || !index.excludes.empty(); };
    return rules.pinned.empty() && rules.steps({}).size() == 1 && std::ranges::all_of(rules.indexes, is_given) &&
           std::ranges::none_of(rules.indexes, binds) && std::ranges::all_of(rules.find_links, is_given_page) &&
           (rules.has_default || rules.steps({}).front().size() == options.indexes().size());
}

/// The indexes that uv asks before its default. A channel that was typed asks for a build, and the resolver weighs
/// that.
Strings private_indexes(const IndexRules& rules, const Request& request) {
    Strings urls;
    for (const NamedIndex& index : rules.indexes) {
        const std::string url = without_login(as_url(index.address()));
        const auto is_it = [&](const ChannelRequest& channel) { return same_index(channel.url, url); };
        if (index.use == NamedIndex::Use::ordinary && std::ranges::none_of(request.channels, is_it))
            urls.push_back(url);
    }
    return urls;
}

void order_indexes(IndexClient& client, IndexRules rules, Inquiry& inquiry, VendorBuilds vendor_builds) {
    const bool is_last_try = vendor_builds == VendorBuilds::of_private_versions;
    rules.first_only &= !(rules.goes_on && is_last_try);
    if (vendor_builds != VendorBuilds::none && adds_no_order(rules, inquiry)) return;
    for (const InputLine& line : inquiry.request.lines) {
        if (rules.goes_on) rules.wanted.push_back(line.requirement);
    }
    inquiry.add_layer(ordered_catalog(client, inquiry, rules, vendor_builds != VendorBuilds::none));
    if (rules.first_only && (is_last_try || vendor_builds == VendorBuilds::unless_private))
        inquiry.add_layer(
            std::make_unique<PrivateFirstCatalog>(*inquiry.seen, private_indexes(rules, inquiry.request), is_last_try));
}

}  // namespace

Catalog& predict(IndexClient& client, const InstallerModel& model, Inquiry& inquiry, VendorBuilds vendor_builds) {
    const Setup& setup = client.setup;
    add_policies(model, setup.facts.packages, inquiry.request);
    inquiry.seen = &inquiry.catalog;

    order_indexes(client, model.rules, inquiry, vendor_builds);
    if (Cutoffs cutoffs = cutoffs_of(model, setup.notices))
        inquiry.add_layer(dated_catalog(*inquiry.seen, std::move(cutoffs), client.http(), setup.cache));
    inquiry.hide_later_uploads(client);
    if (model.ranks_native_first)
        inquiry.add_layer(std::make_unique<NativeFirstCatalog>(*inquiry.seen, model.ranks_native_first));
    if (!model.overrides.empty()) inquiry.add_layer(std::make_unique<OverrideCatalog>(*inquiry.seen, model.overrides));
    if (model.oldest_python && vendor_builds == VendorBuilds::none)
        inquiry.add_layer(
            std::make_unique<OldestPythonCatalog>(*inquiry.seen, *model.oldest_python, setup.facts.packages));
    return *inquiry.seen;
}

Strings predicted_files(Inquiry& inquiry, const Target& target) {
    const Solution solution(inquiry.request, target, *inquiry.seen, {}, Solution::Chooser::pip);
    Strings urls;
    if (!solution.solved()) return urls;
    for (const auto& [name, package] : solution.graph().packages()) {
        if (const Candidate* chosen = solution.graph().chosen(package)) urls.push_back(chosen->file.link().url);
    }
    return urls;
}

}  // namespace wg
