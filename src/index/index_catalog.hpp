#pragma once

#include "index/layout.hpp"
#include "index/linkage_store.hpp"
#include "index/metadata_store.hpp"
#include "index/publisher_files.hpp"
#include "index/vendor_source.hpp"
#include "index/wheel_reader.hpp"

namespace wg {

struct CatalogOptions {
    IndexOptions indexes;
    /// As the user set it: empty, `none` or a URL.
    std::string torch_index;
    /// The channels that could serve the target.
    Strings channels;
    std::string temporary_directory;
    bool refresh = false;
    /// Use no server and no cached page: data/ speaks for the default index and the vendor indexes.
    bool from_data = false;
    /// The bytes that the run may still download to look inside wheels unasked; none if that is switched off.
    std::optional<uint64_t>* read_budget = nullptr;
    std::vector<Mirror> mirrors;
};

/// Serves the resolver from real indexes. As in pip, all indexes are pooled, and none outranks another's versions.
class IndexCatalog final : public Catalog {
public:
    IndexCatalog(CatalogOptions options, const PackageFacts& facts, HttpClient& http, Cache& cache, Notices& notices);

    const Sources& sources(const std::string& name) override;
    const Metadata& metadata(const Link& link) override { return metadata_.get(link); }
    const DirectFile& direct(const std::string& url) override;
    Sources published(const std::string& name, const std::vector<PublisherPage>& pages) override {
        return publishers_.find(name, pages);
    }
    const Contents* contents(const Link& link) override;
    const Contents* look_inside(const Link& link, Depth depth, bool is_asked) override;
    void start_looking_inside(const Link& link) override;
    const Linkage* linkage(const Link& link, const LinkageWish& wish) override {
        return is_in_reach(link) ? linkages_.linkage(link, wish) : nullptr;
    }
    void start_linkage(const Link& link, const LinkageWish& wish) override {
        if (is_in_reach(link)) linkages_.start(link, wish);
    }
    const WrittenFiles* files(const Link& link) override { return is_in_reach(link) ? linkages_.files(link) : nullptr; }
    void when_listed(const std::string& name, std::function<void()> then) override {
        lookup(name).then(std::move(then));
    }
    void when_described(const Link& link, std::function<void()> then) override {
        metadata_.start(link, std::move(then));
    }
    void before_waiting(std::function<void()> work) override { http_.before_waiting(std::move(work)); }
    [[nodiscard]] Strings places(const std::string& name) const override;

    [[nodiscard]] const Layout& layout() const { return layout_; }
    WheelReader& reader() { return reader_; }

private:
    /// A page to ask, and the source that it will be.
    struct Question {
        Page* page;
        Source source;
        bool is_flat;
        /// Its files count only if some are tagged builds.
        bool only_for_builds = false;
    };

    struct Lookup : Pending {
        PackageRule rule;
        std::vector<Question> questions;
        Sources from_vendor;
        Listing recalled;
        Sources sources;
        bool last_resort = false;
    };

    [[nodiscard]] bool is_in_reach(const Link& link) const { return !from_data_ || link.url.starts_with("file:"); }
    Lookup& lookup(const std::string& name);
    void ask(const std::string& name, Lookup& lookup, const std::string& url, SourceKind kind, bool is_flat);
    void ask_index(const std::string& name, Lookup& lookup, const Layout::Index& index);
    void ask_channels(const std::string& name, Lookup& lookup);
    bool lists(const std::string& url, bool is_flat, const std::string& package);
    void note_failure(const Page& page, const std::string& name);
    VendorSource* vendor_source(const PackageRule& rule);
    void gather(const std::string& name, Lookup& lookup);

    bool from_data_;
    std::optional<uint64_t>& read_budget_;
    const PackageFacts& facts_;
    HttpClient& http_;
    Notices& notices_;
    Pages pages_;
    WheelReader reader_;
    MetadataStore metadata_;
    LinkageStore linkages_;
    Layout layout_;
    PublisherFiles publishers_;
    std::map<std::string, Contents> contents_;
    std::map<std::pair<std::string, Depth>, std::optional<Contents>> readings_;
    std::map<std::string, VendorSource> vendor_sources_;
    std::unordered_map<std::string, Lookup> lookups_;
    std::map<std::string, DirectFile> direct_files_;
};

}  // namespace wg
