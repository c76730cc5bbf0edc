#include "index/metadata_store.hpp"

#include "base/checksum.hpp"
#include "base/url.hpp"
#include "index/archive_metadata.hpp"
#include "os/files.hpp"

namespace wg {
namespace {

/// The URL is part of it, so that one index cannot speak for another's files by quoting their hashes.
std::string key_of(const Link& link) {
    return fmt::format("metadata:{} {}", link.url, link.sha256.empty() ? link.other_hash : link.sha256);
}

bool uses_metadata_file(const Link& link) {
    return link.has_metadata && link.is_wheel();
}

/// Whether a hash vouches for what was cached, so that asking again could not change it. Ranges of a wheel have none.
/// The first release checked only SHA-256.
bool is_beyond_doubt(const Link& link) {
    return !link.sha256.empty() && (!link.is_wheel() || !link.metadata_sha256.empty());
}

/// The fields end at a blank line. A file with no description lacks that, and is whole if it ends where a line and
/// its stated length both do.
bool seems_whole(const HttpResponse& response) {
    const std::string& text = response.body;
    return contains(text, "\n\n") || contains(text, "\n\r\n") || (text.ends_with('\n') && !response.unbounded);
}

}  // namespace

MetadataStore::MetadataStore(HttpClient& http, Cache& cache, Notices& notices, WheelReader& reader, bool refresh)
    : http_(http), cache_(cache), notices_(notices), reader_(reader), refresh_(refresh) {}

MetadataStore::Entry& MetadataStore::entry(const Link& link) {
    const auto [slot, is_new] = entries_.try_emplace(link.url);
    Entry& entry = slot->second;
    if (!is_new) return entry;
    if (url_scheme(link.url) == "file") {
        const std::string path = file_url_path(link.url);
        entry.settle_after([&] {
            entry.metadata = at_place(path, [&] {
                if (is_directory(path)) return read_folder_metadata(path);
                FileSource source(path);
                return read_archive_metadata(source, link.filename);
            });
        });
    } else if (!is_one_of(url_scheme(link.url), {"http", "https"})) {
        entry.metadata.certainty = Certainty::unreadable;
        entry.settle();
    } else if (const auto saved =
                   refresh_ && !is_beyond_doubt(link) ? cache_.get_unvouched(key_of(link)) : cache_.get(key_of(link))) {
        entry.metadata = Metadata::load(*saved);
        entry.settle();
    } else {
        entry.then([this, &entry, key = key_of(link)] {
            if (!entry.error()) cache_.put(key, entry.metadata.save());
        });
        uses_metadata_file(link) ? fetch_metadata_file(link, entry) : fetch_ranges(link, entry);
    }
    return entry;
}

void MetadataStore::fetch_metadata_file(const Link& link, Entry& entry) {
    const std::string_view query = after(link.url, "?");
    const std::string url = fmt::format("{}.metadata{}{}", before(link.url, "?"), query.empty() ? "" : "?", query);
    http_.start(
        {.url = url, .compressed = true, .limit = largest_metadata, .owner = this},
        [this, link, url, &entry](const HttpResponse& response) {
            const std::string hash = link.metadata_hash();
            // The wheel's own copy has a checksum.
            if (response.is(403) || response.is(404) || (response.is(200) && hash.empty() && !seems_whole(response))) {
                fetch_ranges(link, entry);
                return;
            }
            entry.settle_after([&] {
                if (!response.is(200)) throw response.error(url);
                if (!hash.empty() && !has_hash(response.body, hash))
                    throw environment_error(url + " does not match the hash that the index gives for it");
                entry.metadata = on_server(url, [&] { return Metadata::parse(response.body); });
            });
        });
}

void MetadataStore::fetch_ranges(const Link& link, Entry& entry) {
    entry.needs_whole_file = !link.is_wheel();
    if (entry.needs_whole_file) return;
    const auto read = [&entry, name = link.filename](ByteSource& wheel) {
        entry.metadata = read_archive_metadata(wheel, name);
    };
    read_by_ranges(http_, link, read, entry, this);
}

void MetadataStore::fetch_whole(const Link& link, Entry& entry) {
    if (link.is_wheel()) {
        notices_.note(codes::whole_download,
                      fmt::format("{} serves neither metadata files nor ranges, so wheels were downloaded "
                                  "to read their dependencies",
                                  url_origin(link.url)));
    }
    const auto file = reader_.download(link, WheelReader::unlimited);
    entry.metadata = on_server(link.url, [&] { return read_archive_metadata(*file, link.filename); });
}

void MetadataStore::start(const Link& link, std::function<void()> then) {
    entry(link).then(std::move(then));
}

const Metadata& MetadataStore::get(const Link& link) {
    Entry& found = entry(link);
    found.wait(http_);
    if (!found.ready()) found.settle_after([&] { fetch_whole(link, found); });
    found.throw_if_failed();
    return found.metadata;
}

}  // namespace wg
