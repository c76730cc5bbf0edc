#include "index/wheel_reader.hpp"

#include <fcntl.h>

#include <atomic>

#include "base/bytes.hpp"
#include "base/quoting.hpp"
#include "base/url.hpp"
#include "index/file_check.hpp"
#include "index/range_source.hpp"
#include "index/remote_file.hpp"
#include "index/watched_sources.hpp"
#include "os/background_work.hpp"
#include "os/terminal.hpp"

namespace wg {
namespace {

/// Each depth is kept apart, so that one never changes the answer to another. What ranges showed is kept for that URL
/// alone, since another server could have sent other bytes under the same hash. Empty if there is no hash.
ReadingKey record_key(std::string_view depth, const std::string& hash, const Link& link, bool by_ranges) {
    if (hash.empty()) return {};
    return {fmt::format("metadata:contents2 {} {} {} {}", depth, hash, link.filename, by_ranges ? link.url : ""),
            known_key(link.filename, link.sha256, fmt::format("contents2 {}", depth)), depth == "whole"};
}

ReadingKey depth_key(Depth depth, const Link& link) {
    return record_key(depth == Depth::whole ? "whole" : "prefix", link.sha256, link, true);
}

/// Empty if the server's file is not of the size that the index gives, and so perhaps another than the hash names.
ReadingKey prefix_key(const Link& link, uint64_t size) {
    return link.size == 0 || link.size == size ? depth_key(Depth::prefix, link) : ReadingKey();
}

void check_hash(const Link& link, const std::string& hash) {
    if (!link.sha256.empty() && hash != link.sha256) throw environment_error(link.url + " does not match its hash");
}

/// The outline and the libraries, with the hash that the index gives.
Contents read_to_depth(ByteSource& wheel, const Link& link, Depth depth) {
    Contents contents = read_wheel_contents(wheel, link.filename);
    open_wheel_libraries(wheel, depth, contents);
    contents.sha256 = link.sha256;
    return contents;
}

Contents read_from_disk(FileSource& file, const Link& link, Depth depth) {
    Progress progress("reading " + link.filename);
    MeteredSource source(file,
                         [&](uint64_t bytes) { progress.update(bytes, depth == Depth::whole ? file.size() : 0); });
    return read_to_depth(source, link, depth);
}

/// Returns false, having fetched next to nothing, if the file is larger than `limit`.
bool fetch_up_to(HttpClient& http, const Link& link, uint64_t limit,
                 const std::function<void(std::string_view)>& sink) {
    Progress progress(link.filename);
    uint64_t done = 0;
    const HttpResponse response =
        http.fetch({.url = link.url, .limit = limit, .sink = [&](std::string_view piece, uint64_t total) {
                        sink(piece);
                        progress.update(done += piece.size(), total);
                    }});
    if (response.status == 200 && response.too_large) return false;
    if (!response.is(200)) throw response.error(without_login(link.url));
    return true;
}

bool is_local(const Link& link) {
    return url_scheme(link.url) == "file";
}

}  // namespace

/// Reads a remote wheel by ranges on a thread of its own, so that wheels are fetched and unpacked side by side. That
/// thread touches nothing else. Destroying this gives the reading up.
class WheelReader::RangeReading {
public:
    struct Result {
        /// None if the server takes no ranges.
        std::optional<uint64_t> size;
        /// None if the budget does not reach. Those of a whole wheel have the hash of the bytes that came.
        std::optional<Contents> contents;
        uint64_t cost = 0;
    };

    RangeReading(HttpClient& http, Link link, Depth depth, uint64_t budget)
        : line_(std::make_shared<HttpLine>(http)),
          link_(std::move(link)),
          depth_(depth),
          budget_(budget),
          work_([this] { return read(); }, [this] { line_->wake(); }) {}
    ~RangeReading() { line_->close(); }
    RangeReading(const RangeReading&) = delete;
    RangeReading& operator=(const RangeReading&) = delete;

    /// Whether `finish` would wait for the thread.
    [[nodiscard]] bool is_running() const { return work_.is_running(); }
    [[nodiscard]] uint64_t bytes_read() const { return bytes_read_; }
    /// 0 if that is not known.
    [[nodiscard]] uint64_t bytes_to_read() const { return bytes_to_read_; }
    /// Once it is no longer running. Throws what the reading threw.
    Result finish() { return work_.finish(); }

private:
    Result read() {
        const auto remote = RangeSource::open(line_, link_.url);
        try {
            return remote ? on_server(link_.url, [&] { return read_from(*remote); }) : Result();
        } catch (const OverBudget&) {
            return {remote->size()};
        }
    }

    Result read_from(ByteSource& remote) {
        const auto tell = [this](uint64_t bytes) { bytes_read_ = bytes; };
        if (depth_ == Depth::prefix) {
            MeteredSource source(remote, tell, budget_);
            Contents contents = read_to_depth(source, link_, depth_);
            return {remote.size(), std::move(contents), source.spent()};
        }
        if (remote.size() > budget_) throw OverBudget();
        bytes_to_read_ = remote.size();
        MeteredSource metered(remote, tell);
        HashedSource source(metered);
        Contents contents = read_to_depth(source, link_, depth_);
        contents.sha256 = source.finish();
        return {remote.size(), std::move(contents), remote.size()};
    }

    std::shared_ptr<HttpLine> line_;
    Link link_;
    Depth depth_;
    uint64_t budget_;
    std::atomic<uint64_t> bytes_read_ = 0;
    std::atomic<uint64_t> bytes_to_read_ = 0;
    /// Last, since destroying it waits for the thread.
    BackgroundWork<Result> work_;
};

WheelReader::WheelReader(HttpClient& http, Cache& cache, std::string scratch)
    : http_(http), cache_(cache), scratch_(std::move(scratch)) {}

WheelReader::~WheelReader() = default;

std::string sha256_of(ByteSource& file) {
    return HashedSource(file).finish();
}

std::string WheelReader::downloaded(const Link& link) const {
    const auto found = downloaded_.find(link.url);
    return found == downloaded_.end() ? "" : found->second;
}

std::unique_ptr<ByteSource> WheelReader::open(const Link& link) {
    if (is_local(link)) return std::make_unique<FileSource>(file_url_path(link.url));
    if (auto remote = RangeSource::open(std::make_shared<HttpLine>(http_), link.url)) return remote;
    return download(link, unlimited);
}

std::unique_ptr<FileSource> WheelReader::download(const Link& link, uint64_t limit) {
    if (downloads_.empty() || !link.is_wheel()) {
        auto file = FileSource::temporary(scratch_);
        if (!fetch_up_to(http_, link, limit, [&](std::string_view piece) { file->append(piece); })) return nullptr;
        checked_sha256(link, *file);
        return file;
    }
    if (const std::string path = downloaded(link); !path.empty())
        return file_size(path) > limit ? nullptr : std::make_unique<FileSource>(path);
    if (contains(link.filename, "/")) throw bad_input(quote(link.filename) + " is not the name of a wheel");
    make_directories(downloads_);
    // It gets its name only once it has been checked.
    const TemporaryDirectory drafts(downloads_);
    const std::string draft = drafts.path() + "/draft";
    const std::string path = fmt::format("{}/{}", downloads_, link.filename);
    const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (!file.is_open()) throw cannot_write(path);
    const auto write = [&](std::string_view piece) {
        if (!file.write(piece)) throw cannot_write(path);
    };
    if (!fetch_up_to(http_, link, limit, write)) return nullptr;
    FileSource written(draft);
    checked_sha256(link, written);
    if (std::rename(draft.c_str(), path.c_str()) != 0) throw cannot_write(path);
    // Two indexes can have different files of one name.
    std::erase_if(downloaded_, [&](const auto& entry) { return entry.second == path; });
    return std::make_unique<FileSource>(downloaded_[link.url] = path);
}

/// A record is a cost, whether that is known before it is spent, and the contents. One without contents tells of a
/// reading that outran a budget of that cost.
std::optional<Reading> WheelReader::recall(const ReadingKey& key, uint64_t budget) {
    const auto saved = recall_reading(cache_, key);
    if (!saved) return std::nullopt;
    ByteReader in(*saved);
    const uint64_t cost = in.u64();
    const bool foreseen = in.read<uint8_t>() != 0;
    const Reading over{std::nullopt, foreseen ? 0 : budget};
    if (in.rest().empty()) return budget <= cost ? std::optional(over) : std::nullopt;
    return cost > budget ? over : Reading{Contents::load(in.rest()), cost};
}

Reading WheelReader::remember(const ReadingKey& key, Contents contents, uint64_t cost, bool foreseen) {
    keep_reading(cache_, key, ByteWriter().write(cost).write(foreseen).take() + contents.save());
    return {std::move(contents), cost};
}

Reading WheelReader::remember_excess(const ReadingKey& key, uint64_t budget, bool foreseen) {
    if (!key.cached.empty()) cache_.put(key.cached, ByteWriter().write(budget).write(foreseen).take());
    return {std::nullopt, foreseen ? 0 : budget};
}

std::optional<Contents> WheelReader::outline_by_ranges(const Link& link) {
    struct Outline : RangedAnswer {
        std::optional<Contents> contents;
    };
    // Shared, since requests may still be out when this returns.
    const auto answer = std::make_shared<Outline>();
    const auto read = [answer, name = link.filename](ByteSource& wheel) {
        answer->contents = read_wheel_contents(wheel, name);
    };
    read_by_ranges(http_, link, read, *answer);
    answer->wait(http_);
    answer->throw_if_failed();
    return std::move(answer->contents);
}

std::optional<Contents> WheelReader::recall_first_layout(const Link& link, bool deep) {
    if (!http_.options().offline || link.sha256.empty()) return std::nullopt;
    const auto saved =
        cache_.get(fmt::format("metadata:contents {} {} {}", link.sha256, link.filename, deep ? "deep" : link.url));
    return saved ? std::optional(Contents::load(*saved)) : std::nullopt;
}

Contents WheelReader::outline(const Link& link) {
    if (is_local(link)) {
        const std::string path = file_url_path(link.url);
        return at_place(path, [&] {
            FileSource file(path);
            return read_wheel_contents(file, link.filename);
        });
    }
    const ReadingKey key = record_key("outline", link.sha256, link, true);
    if (auto saved = recall(key, unlimited); saved && saved->contents) return std::move(*saved->contents);
    if (auto saved = recall_first_layout(link, false)) return std::move(*saved);
    std::optional<Contents> contents = outline_by_ranges(link);
    if (!contents) {
        const auto file = download(link, unlimited);
        contents = on_server(link.url, [&] { return read_wheel_contents(*file, link.filename); });
    }
    contents->sha256 = link.sha256;
    return remember(key, std::move(*contents), 0, true).contents.value();
}

Contents WheelReader::read_local(const Link& link, Depth depth) {
    const std::string path = file_url_path(link.url);
    const auto file = at_place(path, [&] { return std::make_unique<FileSource>(path); });
    // Hashing it would cost more than its prefix.
    const std::string hash = depth == Depth::whole ? sha256_of(*file) : "";
    if (depth == Depth::whole) check_hash(link, hash);
    const ReadingKey key = depth == Depth::whole ? record_key("whole", hash, link, false)
                                                 : record_key("prefix", content_stamp(path), link, true);
    if (auto saved = recall(key, unlimited); saved && saved->contents) return std::move(*saved->contents);
    Contents contents = at_place(path, [&] { return read_from_disk(*file, link, depth); });
    contents.sha256 = hash;
    return remember(key, std::move(contents), file->size(), true).contents.value();
}

void WheelReader::forget_ranges(const Link& link) {
    for (const char* depth : {"outline", "prefix"}) cache_.forget(record_key(depth, link.sha256, link, true).cached);
}

void WheelReader::start_queued() {
    // Each holds some tens of megabytes of a large library.
    constexpr std::ptrdiff_t most_at_once = 4;
    const auto is_running = [](const auto& entry) { return entry.second->is_running(); };
    while (!queued_.empty() && std::ranges::count_if(started_, is_running) < most_at_once) {
        started_[queued_.front().url] =
            std::make_unique<RangeReading>(http_, queued_.front(), Depth::prefix, unlimited);
        queued_.pop_front();
    }
}

std::unique_ptr<WheelReader::RangeReading> WheelReader::wait_for_ranges(const Link& link, Depth depth,
                                                                        uint64_t budget) {
    std::unique_ptr<RangeReading> reading;
    if (depth == Depth::prefix && budget == unlimited) {
        std::erase_if(queued_, [&](const Link& other) { return other.url == link.url; });
        if (const auto started = started_.extract(link.url)) reading = std::move(started.mapped());
    }
    if (!reading) reading = std::make_unique<RangeReading>(http_, link, depth, budget);
    Progress progress("reading " + link.filename);
    http_.wait_until([&] {
        start_queued();
        progress.update(reading->bytes_read(), reading->bytes_to_read());
        return !reading->is_running();
    });
    return reading;
}

Reading WheelReader::read_remote(const Link& link, Depth depth, uint64_t budget) {
    auto [size, contents, cost] = wait_for_ranges(link, depth, budget)->finish();
    if (!size) return read_download(link, depth, budget);
    const bool whole = depth == Depth::whole;
    const ReadingKey key = whole ? depth_key(depth, link) : prefix_key(link, *size);
    if (!contents) return remember_excess(key, whole ? *size - 1 : budget, whole);
    if (!link.sha256.empty() && contents->sha256 != link.sha256) forget_ranges(link);
    check_hash(link, contents->sha256);
    return remember(key, std::move(*contents), cost, whole);
}

Reading WheelReader::read_download(const Link& link, Depth depth, uint64_t budget) {
    const auto file = download(link, budget);
    if (!file) return remember_excess(depth_key(depth, link), budget, true);
    try {
        Contents contents = on_server(link.url, [&] { return read_from_disk(*file, link, Depth::whole); });
        if (depth == Depth::prefix) remember(depth_key(depth, link), contents, file->size(), true);
        return remember(record_key("whole", link.sha256, link, false), std::move(contents), file->size(), true);
    } catch (const Error&) {
        if (const auto kept = downloaded_.extract(link.url)) remove_tree(kept.mapped());
        throw;
    }
}

Reading WheelReader::read(const Link& link, Depth depth, uint64_t budget) {
    if (is_local(link)) return {read_local(link, depth), 0};
    if (budget == 0) return {};
    const bool whole = depth == Depth::whole;
    if (auto saved = recall(whole ? record_key("whole", link.sha256, link, false) : ReadingKey(), budget))
        return std::move(*saved);
    if (auto saved = recall(depth_key(depth, link), budget)) return std::move(*saved);
    if (http_.options().offline) return {};
    return whole && !downloads_.empty() ? read_download(link, depth, budget) : read_remote(link, depth, budget);
}

std::optional<Contents> WheelReader::recall_or_start_prefix(const Link& link) {
    if (is_local(link) || started_.contains(link.url)) return std::nullopt;
    if (auto saved = recall(depth_key(Depth::prefix, link), unlimited)) return std::move(saved->contents);
    if (!http_.options().offline) queued_.push_back(link);
    start_queued();
    return std::nullopt;
}

Contents WheelReader::read(const Link& link, bool deep) {
    if (!deep) return outline(link);
    std::optional<Contents> contents = read(link, Depth::whole, unlimited).contents;
    if (!contents) contents = recall_first_layout(link, true);
    if (!contents) throw environment_error(link.url + ": it is not in the cache, and --offline is set");
    return std::move(*contents);
}

}  // namespace wg
