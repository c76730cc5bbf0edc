#include "index/pages.hpp"

#include <unistd.h>

#include "base/digest.hpp"
#include "base/url.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

constexpr uint64_t largest_page = uint64_t{256} << 20;
/// Servers seldom say for how long a page will stay missing. This is as long as PyPI's pages stay fresh.
constexpr int64_t absence_lifetime = 600;
/// Behind a firewall that drops packets, each try costs seconds. For this long after one, the tries are short.
constexpr int64_t unreachable_lifetime = 300;
/// `cache prune` goes by the day on which a page was saved.
constexpr int64_t longest_unsaved_check = 3600;
constexpr std::string_view forbidden_stamp = "403";

std::string page_key(const std::string& url) {
    return "page:" + url;
}

std::string chunks_prefix(const std::string& url) {
    return "links:" + url + "\n";
}

/// What one user sees from one node says nothing of another's way out.
std::string unreachable_key(const std::string& url) {
    return fmt::format("unreachable:{} {} {}", ::getuid(), node_name(), url_origin(url));
}

/// `project` is empty for a page that lists many.
LinkSink sink_into(std::map<std::string, ListingWriter>& writers, const std::string& project) {
    if (!project.empty()) {
        return [&writer = writers.try_emplace(project, project).first->second](const RawLink& raw) { writer.add(raw); };
    }
    return [&writers](const RawLink& raw) {
        const std::string filename = raw.filename.empty() ? url_filename(raw.target) : std::string(raw.filename);
        auto parts = Filename::parse(filename);
        if (!parts) parts = Filename::parse_variant(filename);
        if (!parts) return;
        const std::string name = normalize_name(parts->project);
        writers.try_emplace(name, name).first->second.add(raw);
    };
}

}  // namespace

/// What a fetched page holds. It is made on any thread, so it touches nothing else.
struct Pages::Parsed {
    std::string stamp;
    std::map<std::string, ListingWriter::Parts> listings;
    std::optional<Error> error;
    /// It is the page that is cached, and was not parsed again. Many mirrors cannot answer 304.
    bool is_unchanged = false;

    static Parsed from(HttpResponse& response, const std::string& project, const std::string& cached_stamp) try {
        // Its links may be relative to where a redirect led.
        const uint64_t hash = quick_hash(response.body) ^ quick_hash(response.url);
        Parsed parsed{fmt::format("{:x}-{:x}", hash, response.body.size())};
        parsed.is_unchanged = parsed.stamp == cached_stamp;
        if (parsed.is_unchanged) return parsed;
        std::map<std::string, ListingWriter> writers;
        parse_page(response, sink_into(writers, project), project);
        response.body = std::string();
        for (auto& [name, writer] : writers) parsed.listings[name] = writer.finish();
        return parsed;
    } catch (const Error& error) {
        return {.error = error};
    }
};

void parse_page(HttpResponse& response, const LinkSink& take, std::string_view project) {
    const std::string type = lower(before(response.header("content-type"), ";"));
    const std::string& body = response.body;
    if (type.ends_with("json")) return parse_json_page(std::move(response.body), response.url, take);
    if (!type.empty() && !type.ends_with("html") && !contains(body, "<a "))
        throw bad_input(fmt::format("it is {}, not an index page", type));
    bool has_files = false;
    parse_html_page(body, response.url, [&](const RawLink& raw) {
        has_files = has_files || is_archive_name(url_filename(raw.target));
        take(raw);
    });
    if (!has_files) require_empty_index(body, project);
    if (!response.unbounded) return;
    const std::string page = lower(body);
    if (page.empty() || (contains(page, "<html") && !contains(page, "</html") && !contains(page, "</body")))
        throw bad_input("the page is cut short");
}

bool Page::is_forbidden() const {
    return stamp_ == forbidden_stamp;
}

const Listing* Page::listing(const std::string& project) {
    auto found = listings_.find(project);
    if (found != listings_.end()) return &found->second;
    if (const auto writer = writers_.find(project); writer != writers_.end())
        return &listings_.try_emplace(project, writer->second.listing()).first->second;
    const auto head = heads_.find(project);
    if (head == heads_.end()) return nullptr;
    const auto load_chunk = [this, project](size_t chunk) {
        auto bytes = cache_->get(chunk_key(project, chunk));
        if (!bytes) throw CacheIncomplete();
        return std::move(*bytes);
    };
    return &listings_.emplace(project, Listing(record_, head->second, load_chunk)).first->second;
}

std::string Page::chunk_key(const std::string& project, size_t chunk) const {
    return fmt::format("{}{} {} {}", chunks_prefix(url_), stamp_, project, chunk);
}

std::string Page::save(std::map<std::string, ListingWriter::Parts> fresh) {
    ByteWriter out;
    out.write(fetched_).write(fresh_for_).write(exists_).text(etag_).text(modified_).text(stamp_);
    for (const auto& [project, head] : heads_) out.text(project).text(head);
    for (auto& [project, parts] : fresh) {
        out.text(project).text(parts.head);
        for (size_t i = 0; i < parts.chunks.size(); ++i) cache_->put(chunk_key(project, i), std::move(parts.chunks[i]));
    }
    return out.take();
}

void Page::load(std::string record) {
    if (ByteReader(record).read<int64_t>() < fetched_) return;
    record_ = std::make_shared<const std::string>(std::move(record));
    ByteReader in(*record_);
    fetched_ = in.read<int64_t>();
    fresh_for_ = in.read<int64_t>();
    exists_ = in.read<uint8_t>() != 0;
    for (std::string* field : {&etag_, &modified_, &stamp_}) *field = in.text();
    heads_.clear();
    while (!in.rest().empty()) {
        std::string_view& head = heads_[in.text()];
        head = in.text();
    }
}

Page& Pages::get(const PageRequest& request) {
    const auto [slot, is_new] = pages_.try_emplace(request.url);
    Page& page = slot->second;
    if (!is_new) return page;
    page.cache_ = &cache_;
    page.url_ = request.url;
    if (url_scheme(request.url) == "file") {
        page.settle_after([&] { at_place(file_url_path(request.url), [&] { read_local(request, page); }); });
        return page;
    }
    if (auto record = cache_.get(page_key(request.url))) page.load(std::move(*record));
    if (auto record = cache_.get_from_site(page_key(request.url))) page.load(std::move(*record));
    const bool cached = page.fetched_ != 0;
    const int64_t age = seconds_now() - page.fetched_;
    const bool is_fresh = (!refresh_ && age >= 0 && age < page.fresh_for_) || http_.checked_pages.contains(request.url);
    if (cached && (http_.options().offline || is_fresh)) {
        page.settle();
    } else {
        fetch(request, page);
    }
    return page;
}

void Pages::read_local(const PageRequest& request, Page& page) {
    const std::string path = file_url_path(request.url);
    const bool folder = is_directory(path);
    if (!folder && !exists(path)) return;
    page.exists_ = true;
    const LinkSink take = sink_into(page.writers_, request.project);
    if (!folder && is_archive_name(path)) {
        take({.target = request.url});
    } else if (!folder) {
        parse_html_page(read_file(path), request.url, take);
    } else if (!request.project.empty() && exists(path + "/index.html")) {
        parse_html_page(read_file(path + "/index.html"), join_url(request.url, "index.html"), take);
    } else {
        for (const std::string& name : list_directory(path)) {
            const std::string url = join_url(request.url, percent_encode(name));
            if (name.ends_with(".html")) parse_html_page(read_file(file_url_path(url)), url, take);
            if (is_archive_name(name)) take({.target = url, .filename = name});
        }
    }
}

void Pages::fetch(const PageRequest& request, Page& page) {
    Strings headers = {accept_index_pages};
    if (refresh_) headers.emplace_back("Cache-Control: max-age=0");
    if (!page.etag_.empty()) headers.push_back("If-None-Match: " + page.etag_);
    if (page.etag_.empty() && !page.modified_.empty()) headers.push_back("If-Modified-Since: " + page.modified_);
    const std::string mark = unreachable_key(request.url);
    const auto marked_at = request.impatient ? parse_number(cache_.get(mark).value_or("")) : std::nullopt;
    const bool hurry =
        marked_at && !refresh_ && std::abs(seconds_now() - static_cast<int64_t>(*marked_at)) < unreachable_lifetime;
    const auto parsed = std::make_shared<Parsed>();
    http_.start({.url = request.url,
                 .headers = std::move(headers),
                 .compressed = true,
                 .limit = largest_page,
                 .parse = [parsed, project = request.project, stamp = refresh_ ? "" : page.stamp_](
                              HttpResponse& response) { *parsed = Parsed::from(response, project, stamp); },
                 .impatient = request.impatient,
                 .was_unreachable = hurry,
                 .doubts_403 = request.forbidden_means_absent,
                 .owner = this},
                [=, this, &page](const HttpResponse& response) {
                    if (marked_at && !response.unreachable) cache_.put(mark, {});
                    if (request.impatient && response.unreachable && response.timed_out && !hurry)
                        cache_.put(mark, std::to_string(seconds_now()));
                    page.settle_after([&] { answer(request, response, std::move(*parsed), page); });
                    if (page.trouble_.empty() && !page.error()) http_.checked_pages.insert(request.url);
                });
}

void Pages::answer(const PageRequest& request, const HttpResponse& response, Parsed parsed, Page& page) {
    const std::shared_ptr<const std::string> cached = page.record_;
    page.is_unreachable_ = response.unreachable;
    try {
        receive(request, response, std::move(parsed), page);
    } catch (const Error& error) {
        page.trouble_ = after(error.what(), request.url + ": ");
        if (!request.impatient || !cached) throw;
        page.fetched_ = 0;
        page.load(*cached);
    }
}

void Pages::receive(const PageRequest& request, const HttpResponse& response, Parsed parsed, Page& page) {
    // A page that was there is more likely barred for the moment than gone.
    const bool forbidden = response.is(403) && request.forbidden_means_absent && (!page.exists_ || refresh_);
    const bool ignored = http_.ignores(request.url, response);
    const bool absent = response.is(404) || response.is(410) || forbidden || ignored;
    const bool unchanged = (response.is(304) && page.exists_) || parsed.is_unchanged;
    if (!absent && !unchanged && !response.is(200)) throw response.error(request.url);
    // Where the next run has to ask again anyway, this one need not write.
    const bool has_same_validators = response.is(304) || (page.etag_ == response.header("etag") &&
                                                          page.modified_ == response.header("last-modified"));
    if (unchanged && has_same_validators && response.freshness() == 0 && page.fresh_for_ == 0 &&
        std::abs(seconds_now() - page.fetched_) < longest_unsaved_check)
        return;
    page.fetched_ = seconds_now();
    page.fresh_for_ = absent && request.forbidden_means_absent ? absence_lifetime : response.freshness();
    if (forbidden || ignored) page.fresh_for_ = 0;
    if (!response.is(304)) {
        page.etag_ = absent ? "" : response.header("etag");
        page.modified_ = absent ? "" : response.header("last-modified");
    }
    if (!unchanged) {
        if (parsed.error) throw parsed.error->at(request.url).as(Fault::environment);
        page.exists_ = !absent;
        page.heads_.clear();
        page.stamp_ = forbidden ? forbidden_stamp : parsed.stamp;
        cache_.erase_prefix(chunks_prefix(request.url));
    }
    // It is loaded back from what is saved, so that a cold run and a warm one read the same bytes.
    std::string record = page.save(std::move(parsed.listings));
    cache_.put(page_key(request.url), record);
    page.load(std::move(record));
}

}  // namespace wg
