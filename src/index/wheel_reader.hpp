#pragma once

#include <deque>

#include "cache/cache.hpp"
#include "contents/readers.hpp"
#include "http/client.hpp"
#include "index/known_readings.hpp"
#include "packaging/link.hpp"

namespace wg {

/// How an attempt to open a wheel's libraries ended.
struct Reading {
    /// None if the budget does not reach, or offline if it is not in the cache.
    std::optional<Contents> contents;
    /// The bytes to take from the budget: what it downloads with an empty cache, whatever the cache holds. A prefix
    /// that outruns its budget has used it up. A local wheel is free.
    uint64_t cost = 0;
};

/// Looks inside wheels, here or on a server, and remembers what it saw by the file's hash. A wheel that is damaged or
/// does not match its hash is an Error, and is not remembered.
class WheelReader {
public:
    static constexpr uint64_t unlimited = UINT64_MAX;

    /// `scratch` takes a wheel only from a server that has no ranges.
    WheelReader(HttpClient& http, Cache& cache, std::string scratch);
    ~WheelReader();

    /// The directory and the small files, by range where the wheel is remote.
    Contents outline(const Link& link);
    /// A prefix may turn out to be all, and is then not `partial`.
    Reading read(const Link& link, Depth depth, uint64_t budget);
    /// The prefix if it is known. If not, reading it begins, for a later `read` that has no budget.
    std::optional<Contents> recall_or_start_prefix(const Link& link);
    /// The outline, or with `deep` the whole at any cost.
    Contents read(const Link& link, bool deep);

    /// The wheel's bytes, by range where it is remote and the server allows that.
    std::unique_ptr<ByteSource> open(const Link& link);
    /// The whole of a wheel or a source archive, with its hash checked. Null if it is larger than `limit`.
    std::unique_ptr<FileSource> download(const Link& link, uint64_t limit);
    /// From now on, a wheel that must be fetched whole is saved in `folder`, for an installer to take.
    void keep_downloads_in(std::string folder) { downloads_ = std::move(folder); }
    /// The path of such a wheel, whose hash has been checked; empty if it was not downloaded.
    [[nodiscard]] std::string downloaded(const Link& link) const;

private:
    class RangeReading;

    std::optional<Contents> outline_by_ranges(const Link& link);
    std::optional<Reading> recall(const ReadingKey& key, uint64_t budget);
    Reading remember(const ReadingKey& key, Contents contents, uint64_t cost, bool foreseen);
    Reading remember_excess(const ReadingKey& key, uint64_t budget, bool foreseen);
    /// What an earlier release saved. It found less, so it serves only offline.
    std::optional<Contents> recall_first_layout(const Link& link, bool deep);
    Contents read_local(const Link& link, Depth depth);
    void start_queued();
    std::unique_ptr<RangeReading> wait_for_ranges(const Link& link, Depth depth, uint64_t budget);
    Reading read_remote(const Link& link, Depth depth, uint64_t budget);
    /// For a file that turned out not to match its hash.
    void forget_ranges(const Link& link);
    Reading read_download(const Link& link, Depth depth, uint64_t budget);

    HttpClient& http_;
    Cache& cache_;
    std::string scratch_;
    std::string downloads_;
    /// By URL.
    std::map<std::string, std::string> downloaded_;
    std::map<std::string, std::unique_ptr<RangeReading>> started_;
    std::deque<Link> queued_;
};

std::string sha256_of(ByteSource& file);

}  // namespace wg
