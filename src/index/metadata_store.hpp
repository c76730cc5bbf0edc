#pragma once

#include <unordered_map>

#include "cache/cache.hpp"
#include "http/client.hpp"
#include "index/remote_file.hpp"
#include "index/wheel_reader.hpp"
#include "packaging/listing.hpp"
#include "packaging/metadata.hpp"

namespace wg {

/// Gets a file's metadata the cheapest way: the cache, the index's `.metadata` file, ranges, the whole file.
class MetadataStore {
public:
    /// With `refresh`, cached metadata that no hash vouches for is read again.
    MetadataStore(HttpClient& http, Cache& cache, Notices& notices, WheelReader& reader, bool refresh);
    MetadataStore(const MetadataStore&) = delete;
    MetadataStore& operator=(const MetadataStore&) = delete;
    ~MetadataStore() { http_.cancel(this); }

    /// Does not wait. `then` runs only if the metadata can be had without fetching the whole file.
    void start(const Link& link, std::function<void()> then);
    const Metadata& get(const Link& link);

private:
    struct Entry : RangedAnswer {
        Metadata metadata;
    };

    Entry& entry(const Link& link);
    void fetch_metadata_file(const Link& link, Entry& entry);
    void fetch_ranges(const Link& link, Entry& entry);
    void fetch_whole(const Link& link, Entry& entry);

    HttpClient& http_;
    Cache& cache_;
    Notices& notices_;
    WheelReader& reader_;
    bool refresh_;
    std::unordered_map<std::string, Entry> entries_;
};

}  // namespace wg
