#pragma once

#include "identify/contents.hpp"
#include "identify/linkage.hpp"
#include "identify/publishers.hpp"
#include "packaging/listing.hpp"
#include "packaging/metadata.hpp"

namespace wg {

enum class SourceKind {
    /// An index or find-links page that the installer is given too.
    general,
    /// A channel of a vendor index that the user named.
    channel,
    /// A vendor index, which the installer does not know of.
    vendor_index,
    /// data/, standing in for a vendor index that cannot be reached.
    known_files,
    /// A publisher's own source, which the installer does not know of.
    publisher,
    /// A URL or path that a requirement names.
    direct,
    /// Already in the environment.
    installed,
};

/// Whether it is a vendor index, or stands in for one.
constexpr bool is_vendors(SourceKind kind) {
    return kind == SourceKind::vendor_index || kind == SourceKind::known_files;
}

constexpr bool is_hidden_from_installer(SourceKind kind) {
    return is_vendors(kind) || kind == SourceKind::publisher;
}

/// One page's files for one package.
struct Source {
    const Listing* listing = nullptr;
    SourceKind kind = SourceKind::general;
    /// The page.
    std::string url;
    /// Whether a file's folder may name its channel. On a general index it is part of a hash, or the project's name.
    bool has_channels = false;
    /// For an installed package: conda or a local build made it.
    bool is_unpublished = false;
    Provenance provenance;
};

/// A place where a publisher may have files.
struct PublisherPage {
    PublisherSource source;
    /// Before any mirror is applied.
    std::string url;
    Provenance provenance;
};

using Sources = std::vector<Source>;

inline bool has_stack_tag(const Listing& listing) {
    return std::ranges::any_of(listing.releases(), [](const Listing::Release& release) {
        const std::string_view tag = release.version.local();
        return !tag.empty() && Stack::find_in(tag);
    });
}

/// What a URL or path holds.
struct DirectFile {
    Link link;
    /// For a project that only a build could describe, the version is empty, and perhaps the name.
    Metadata metadata;
};

/// Where the resolver's packages come from. Answers stay valid for the catalog's life.
class Catalog {
public:
    virtual ~Catalog() = default;

    /// These wait for their answer, and throw if it cannot be had.
    virtual const Sources& sources(const std::string& name) = 0;
    virtual const Metadata& metadata(const Link& link) = 0;
    virtual const DirectFile& direct(const std::string& url) = 0;
    /// The package's files on those of the pages that have any. One that cannot be had only costs a warning.
    virtual Sources published(const std::string& /*name*/, const std::vector<PublisherPage>& /*pages*/) { return {}; }

    /// What a wheel or an installed package holds; null for anything else.
    virtual const Contents* contents(const Link& link) = 0;
    /// Opens a wheel's libraries. Null if that cannot be done offline or, unless it `is_asked` for, within the budget.
    virtual const Contents* look_inside(const Link& link, Depth depth, bool is_asked) = 0;
    /// What the loader needs to know of a wheel, and the files that it writes. Null where that cannot be had.
    virtual const Linkage* linkage(const Link& link, const LinkageWish& wish) = 0;
    virtual const WrittenFiles* files(const Link& link) = 0;
    /// Lets many wheels be read side by side, before `linkage` waits for any.
    virtual void start_linkage(const Link& /*link*/, const LinkageWish& /*wish*/) {}
    /// The same for a prefix that `look_inside` will be asked for.
    virtual void start_looking_inside(const Link& /*link*/) {}

    /// These only start the work. `then` runs once the matching call above would not wait.
    virtual void when_listed(const std::string& name, std::function<void()> then) = 0;
    virtual void when_described(const Link& link, std::function<void()> then) = 0;
    /// `work` runs whenever a call is about to wait, which is the time to start guesses.
    virtual void before_waiting(std::function<void()> work) = 0;

    /// Where `name` was looked for, for messages.
    [[nodiscard]] virtual Strings places(const std::string& name) const = 0;
};

/// A catalog that changes some of another's answers.
class CatalogOverlay : public Catalog {
public:
    explicit CatalogOverlay(Catalog& base) : base_(base) {}

    const Sources& sources(const std::string& name) override { return base_.sources(name); }
    const Metadata& metadata(const Link& link) override { return base_.metadata(link); }
    const DirectFile& direct(const std::string& url) override { return base_.direct(url); }
    Sources published(const std::string& name, const std::vector<PublisherPage>& pages) override {
        return base_.published(name, pages);
    }
    const Contents* contents(const Link& link) override { return base_.contents(link); }
    const Contents* look_inside(const Link& link, Depth depth, bool is_asked) override {
        return base_.look_inside(link, depth, is_asked);
    }
    const Linkage* linkage(const Link& link, const LinkageWish& wish) override { return base_.linkage(link, wish); }
    const WrittenFiles* files(const Link& link) override { return base_.files(link); }
    void start_linkage(const Link& link, const LinkageWish& wish) override { base_.start_linkage(link, wish); }
    void start_looking_inside(const Link& link) override { base_.start_looking_inside(link); }
    void when_listed(const std::string& name, std::function<void()> then) override {
        base_.when_listed(name, std::move(then));
    }
    void when_described(const Link& link, std::function<void()> then) override {
        base_.when_described(link, std::move(then));
    }
    void before_waiting(std::function<void()> work) override { base_.before_waiting(std::move(work)); }
    [[nodiscard]] Strings places(const std::string& name) const override { return base_.places(name); }

private:
    Catalog& base_;
};

}  // namespace wg
