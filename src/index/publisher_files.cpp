#include "index/publisher_files.hpp"

#include "base/url.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace wg {
namespace {

/// Wheels are added to a release long after it is made, and hardly ever taken away.
constexpr int64_t seconds_to_trust_presence = int64_t{24} * 3600;
constexpr int64_t seconds_to_trust_absence = 600;

/// Whether the answer to a request for a file's first bytes shows a zip archive. A server may ignore the range.
bool shows_wheel(const HttpResponse& response, const std::string& url) {
    if (response.is(403) || response.is(404) || response.is(410)) return false;
    const bool is_web_page = contains(response.header("content-type"), "html");
    if (response.too_large && response.status == 200 && !is_web_page) return true;
    if (!response.is(200) && !response.is(206) && !response.too_large) throw response.error(url);
    if (!response.body.starts_with("PK")) throw environment_error(url + " gives something other than a wheel");
    return true;
}

}  // namespace

PublisherFiles::PublisherFiles(std::vector<Mirror> mirrors, const PackageFacts& facts, Pages& pages, HttpClient& http,
                               Cache& cache, Notices& notices, bool refresh)
    : mirrors_(std::move(mirrors)),
      facts_(facts),
      pages_(pages),
      http_(http),
      cache_(cache),
      notices_(notices),
      refresh_(refresh) {}

std::string PublisherFiles::address(const std::string& name, const PublisherPage& page) const {
    const std::string url = mirrored(page.url, mirrors_);
    return page.source.kind() == PageKind::index ? join_url(url, name) + "/" : url;
}

PublisherFiles::Probe& PublisherFiles::probe(const std::string& url) {
    const auto [slot, is_new] = probes_.try_emplace(url);
    Probe& found = slot->second;
    if (!is_new) return found;
    const std::string key = "metadata:presence " + url;
    const std::string saved = cache_.get(key).value_or("");
    const int64_t age = seconds_now() - static_cast<int64_t>(parse_number(after(saved, " ")).value_or(0));
    const bool is_local = url_scheme(url) == "file";
    found.exists = is_local ? exists(file_url_path(url)) : saved.starts_with("yes");
    const bool is_fresh = age >= 0 && age < (found.exists ? seconds_to_trust_presence : seconds_to_trust_absence);
    if (is_local || (is_fresh && !refresh_) || (!saved.empty() && http_.options().offline)) {
        found.settle();
        return found;
    }
    http_.start({.url = url, .range = "0-3", .limit = uint64_t{1} << 20, .impatient = true, .owner = this},
                [this, &found, url, key](const HttpResponse& response) {
                    found.is_unreachable = response.unreachable;
                    found.settle_after([&] {
                        found.exists = shows_wheel(response, url);
                        cache_.put(key, fmt::format("{} {}", found.exists ? "yes" : "no", seconds_now()));
                    });
                });
    return found;
}

Page& PublisherFiles::fetch(const std::string& name, const PublisherPage& page) {
    const std::string project = page.source.kind() == PageKind::index ? name : "";
    return pages_.get(
        {.url = address(name, page), .project = project, .forbidden_means_absent = true, .impatient = true});
}

Pending& PublisherFiles::start(const std::string& name, const PublisherPage& page) {
    if (page.source.kind() == PageKind::file) return probe(address(name, page));
    return fetch(name, page);
}

void PublisherFiles::report_failure(const std::string& name, const PublisherPage& page, const Error& error) {
    if (!unreachable_.insert(page.source.name()).second) return;
    notices_.warn(codes::source_unreachable,
                  fmt::format("the source {} could not be asked for a wheel of {}: {}. Name a mirror with --mirror, or "
                              "pass --no-vendor-sources",
                              page.source.name(), name, error.what()));
    const bool is_out_of_reach = page.source.kind() == PageKind::file ? probe(address(name, page)).is_unreachable
                                                                      : fetch(name, page).is_unreachable();
    if (is_out_of_reach || http_.options().offline) return;
    notices_.note(codes::index_failing,
                  fmt::format("the source {} is slow or failing, and the choice of {} may owe to that",
                              page.source.name(), name));
}

void PublisherFiles::warn_of_layout(const PublisherPage& page, const std::string& fault) {
    if (!changed_.insert(page.source.name()).second) return;
    notices_.warn(
        codes::source_layout,
        fmt::format("the source {} may have changed its layout: {}. Nothing is taken that does not fit its row of "
                    "[[sources]]",
                    page.source.name(), fault));
}

std::vector<Link> PublisherFiles::links_on(const std::string& name, const PublisherPage& page) {
    const std::string url = address(name, page);
    if (page.source.kind() == PageKind::file)
        return probe(url).exists ? std::vector{RawLink{url}.link()} : std::vector<Link>();
    Page& fetched = fetch(name, page);
    if (!fetched.trouble().empty() && !notices_.contains(codes::stale_page))
        notices_.warn(codes::stale_page,
                      fmt::format("{} is taken from the cache, and may be out of date: {}", url, fetched.trouble()));
    const Listing* listing = fetched.listing(name);
    const auto is_listed = [&](std::string_view other) { return fetched.listing(std::string(other)) != nullptr; };
    const bool is_empty = listing == nullptr ? std::ranges::none_of(page.source.row().list("packages"), is_listed)
                                             : listing->releases().empty();
    if (fetched.exists() && is_empty) warn_of_layout(page, url + " lists none of its files");
    std::vector<Link> links;
    for (size_t i = 0; listing != nullptr && i < listing->releases().size(); ++i) {
        const Listing::Release& release = listing->releases()[i];
        const std::string_view tag = release.version.local();
        for (uint32_t file = release.first_file; file < release.end_file; ++file) {
            Link link = listing->link(file);
            // Only a library that merely names others is worth taking as source.
            if (!link.is_wheel() && !facts_.is_gpu_library(name)) continue;
            const bool is_plain = link.filename.ends_with("-any.whl") || !link.is_wheel();
            if ((!is_plain && !page.source.expects_tag(tag)) || contradicts(tag, page.provenance, facts_) ||
                contradicts(recognise(facts_, name, link.url).tag, page.provenance, facts_)) {
                warn_of_layout(page, fmt::format("{} lists {}", url, link.url));
                continue;
            }
            link.url = mirrored(link.url, mirrors_);
            links.push_back(std::move(link));
        }
    }
    return links;
}

Sources PublisherFiles::find(const std::string& name, const std::vector<PublisherPage>& wanted) {
    std::vector<std::pair<const PublisherPage*, const Pending*>> asked;
    for (const PublisherPage& page : wanted) {
        if (!unreachable_.contains(page.source.name())) asked.emplace_back(&page, &start(name, page));
    }
    http_.wait_until([&] { return std::ranges::all_of(asked, [](const auto& one) { return one.second->ready(); }); });
    Sources sources;
    for (const auto& [page, answer] : asked) {
        if (answer->error()) report_failure(name, *page, *answer->error());
        const std::vector<Link> links = answer->error() ? std::vector<Link>() : links_on(name, *page);
        if (links.empty()) continue;
        sources.push_back({.listing = &listings_.emplace_back(name, links),
                           .kind = SourceKind::publisher,
                           .url = page->source.kind() == PageKind::file ? "" : address(name, *page),
                           .provenance = page->provenance});
    }
    return sources;
}

}  // namespace wg
