#pragma once

#include "identify/linkage.hpp"
#include "index/remote_file.hpp"
#include "index/wheel_reader.hpp"

namespace wg {

/// Gets what the loader needs to know of wheels, many side by side, and remembers it. Whatever goes wrong, a wheel
/// is then only unseen.
class LinkageStore {
public:
    /// `budget` is the bytes that the run may still download for this; none if reading is switched off.
    LinkageStore(HttpClient& http, Cache& cache, WheelReader& reader, std::optional<uint64_t>& budget)
        : http_(http), cache_(cache), reader_(reader), budget_(budget) {}
    LinkageStore(const LinkageStore&) = delete;
    LinkageStore& operator=(const LinkageStore&) = delete;
    ~LinkageStore() { http_.cancel(this); }

    /// Does not wait.
    void start(const Link& link, const LinkageWish& wish) { linkage_entry(link, wish); }
    /// These give null for a wheel that cannot be read.
    const Linkage* linkage(const Link& link, const LinkageWish& wish);
    const WrittenFiles* files(const Link& link);

private:
    /// Gives the bytes to remember.
    using Read = std::function<std::string(ByteSource&)>;

    struct Entry : RangedAnswer {
        ReadingKey key;
        Read read;
        std::optional<std::string> bytes;
        uint64_t cost = 0;
        bool is_free = false;
        std::optional<Linkage> linkage;
        std::optional<WrittenFiles> files;
    };

    Entry& linkage_entry(const Link& link, const LinkageWish& wish);
    Entry& entry(const Link& link, const std::string& question, bool is_free, Read read);
    bool recall(Entry& entry);
    void fetch_ranges(const Link& link, Entry& entry);
    bool spend(const Entry& entry, uint64_t bytes);
    void keep(Entry& entry, std::string bytes);
    void wait_for(const Link& link, Entry& entry);

    HttpClient& http_;
    Cache& cache_;
    WheelReader& reader_;
    std::optional<uint64_t>& budget_;
    std::unordered_map<std::string, Entry> entries_;
};

}  // namespace wg
