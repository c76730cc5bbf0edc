#pragma once

#include <set>

#include "index/pages.hpp"
#include "resolve/catalog.hpp"
#include "resolve/publisher_policy.hpp"

namespace wg {

/// Fetches the publishers' own pages. They are optional: one that fails costs a warning, and is not asked again.
class PublisherFiles {
public:
    PublisherFiles(std::vector<Mirror> mirrors, const PackageFacts& facts, Pages& pages, HttpClient& http, Cache& cache,
                   Notices& notices, bool refresh);
    ~PublisherFiles() { http_.cancel(this); }

    /// The package's files on those of the pages that have any. It waits for all of them at once.
    Sources find(const std::string& name, const std::vector<PublisherPage>& wanted);

private:
    /// Whether a wheel lies at a guessed URL.
    struct Probe : Pending {
        bool exists = false;
        bool is_unreachable = false;
    };

    Pending& start(const std::string& name, const PublisherPage& page);
    Page& fetch(const std::string& name, const PublisherPage& page);
    Probe& probe(const std::string& url);
    std::vector<Link> links_on(const std::string& name, const PublisherPage& page);
    [[nodiscard]] std::string address(const std::string& name, const PublisherPage& page) const;
    void report_failure(const std::string& name, const PublisherPage& page, const Error& error);
    void warn_of_layout(const PublisherPage& page, const std::string& fault);

    std::vector<Mirror> mirrors_;
    const PackageFacts& facts_;
    Pages& pages_;
    HttpClient& http_;
    Cache& cache_;
    Notices& notices_;
    bool refresh_;
    std::map<std::string, Probe> probes_;
    std::deque<Listing> listings_;
    /// By name.
    std::set<std::string> unreachable_;
    std::set<std::string> changed_;
};

}  // namespace wg
