#pragma once

#include <unordered_map>

#include "cache/cache.hpp"
#include "http/client.hpp"
#include "index/page_parser.hpp"
#include "index/pending.hpp"
#include "packaging/listing.hpp"

namespace wg {

struct PageRequest {
    /// With no login.
    std::string url;
    /// Empty for a find-links page, which lists many.
    std::string project;
    /// The torch index answers 403 for a page that it lacks. As a 403 may also pass, it is asked again in each run.
    bool forbidden_means_absent = false;
    /// The server is optional. It gets under 3 s to connect, and where it fails, a stale page from the cache will do.
    bool impatient = false;
};

constexpr const char* accept_index_pages =
    "Accept: application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

/// Throws if the response is no index page, or only part of one. `project` is empty for a find-links page.
void parse_page(HttpResponse& response, const LinkSink& take, std::string_view project = {});

/// An index page or a folder of files.
class Page : public Pending {
public:
    /// Null if the page has no file of the project.
    const Listing* listing(const std::string& project);
    [[nodiscard]] const std::string& url() const { return url_; }
    [[nodiscard]] bool exists() const { return exists_; }
    /// It is absent only by the word of a 403.
    [[nodiscard]] bool is_forbidden() const;
    /// Why the server gave no page; empty if it did. With no `error()`, a stale page stands in.
    [[nodiscard]] const std::string& trouble() const { return trouble_; }
    /// The trouble is that the server accepted no connection. Otherwise it is slow or failing.
    [[nodiscard]] bool is_unreachable() const { return is_unreachable_; }

private:
    friend class Pages;

    /// Puts the chunks of links in the cache, and returns the rest.
    std::string save(std::map<std::string, ListingWriter::Parts> fresh);
    void load(std::string record);
    [[nodiscard]] std::string chunk_key(const std::string& project, size_t chunk) const;

    Cache* cache_ = nullptr;
    std::string url_;
    bool exists_ = false;
    std::string trouble_;
    bool is_unreachable_ = false;
    int64_t fetched_ = 0;
    int64_t fresh_for_ = 0;
    std::string etag_;
    std::string modified_;
    /// Tells one version of the page from another.
    std::string stamp_;
    std::shared_ptr<const std::string> record_;
    std::map<std::string_view, std::string_view> heads_;
    /// Of a local folder, which is not cached: its links, by project, until each is asked for.
    std::map<std::string, ListingWriter> writers_;
    std::map<std::string, Listing> listings_;
};

/// Fetches pages, through the cache, each once.
class Pages {
public:
    /// With `refresh`, a cached page is checked with its server however fresh it is.
    Pages(HttpClient& http, Cache& cache, bool refresh) : http_(http), cache_(cache), refresh_(refresh) {}
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;
    ~Pages() { http_.cancel(this); }

    /// Starts the work and does not wait.
    Page& get(const PageRequest& request);

private:
    struct Parsed;

    static void read_local(const PageRequest& request, Page& page);
    void fetch(const PageRequest& request, Page& page);
    void answer(const PageRequest& request, const HttpResponse& response, Parsed parsed, Page& page);
    void receive(const PageRequest& request, const HttpResponse& response, Parsed parsed, Page& page);

    HttpClient& http_;
    Cache& cache_;
    bool refresh_;
    std::unordered_map<std::string, Page> pages_;
};

}  // namespace wg
