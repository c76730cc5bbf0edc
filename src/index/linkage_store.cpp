#include "index/linkage_store.hpp"

#include <set>

#include "base/bytes.hpp"
#include "base/url.hpp"
#include "contents/wheel_linkage.hpp"

namespace wg {
namespace {

/// Asks leave for each range that a reader announces, once, however often the reader is run again.
class AnnouncedRanges : public ByteSource {
public:
    using Known = std::set<std::pair<uint64_t, uint64_t>>;

    AnnouncedRanges(ByteSource& source, Known& known, std::function<void(uint64_t)> charge)
        : source_(source), known_(known), charge_(std::move(charge)) {}

    [[nodiscard]] uint64_t size() const override { return source_.size(); }
    void will_read(uint64_t offset, uint64_t length) override { source_.will_read(offset, length); }
    void will_read_all(const std::vector<ByteRange>& ranges) override {
        uint64_t bytes = 0;
        for (const ByteRange& range : ranges) {
            if (known_.emplace(range.offset, range.length).second) bytes += std::min(range.length, size());
        }
        charge_(std::min(bytes, size()));
        source_.will_read_all(ranges);
    }

private:
    std::string read_inside(uint64_t offset, uint64_t length) override { return source_.read(offset, length); }

    ByteSource& source_;
    Known& known_;
    std::function<void(uint64_t)> charge_;
};

/// Changes with all that decides what a reading notes.
std::string question_of(const LinkageWish& wish) {
    Strings parts = {join(wish.interfaces, ","), join(wish.undeclared, ",")};
    for (const Framework& framework : wish.facts->packages.frameworks()) {
        for (const Strings* words : {&framework.symbols, &framework.libraries, &framework.small_libraries})
            append(parts, *words);
    }
    for (const Row& row : wish.facts->tables["interfaces"])
        append(parts, Views{row["package"], row["marks"], row["unless"]});
    return fmt::format("linkage{} {:x}", static_cast<int>(wish.exports), symbol_hash(join(parts, " ")));
}

std::string saved_files(ByteSource& wheel) {
    ByteWriter out;
    for (const WrittenFile& file : read_written_files(wheel)) out.text(file.path).write(file.crc());
    return out.take();
}

WrittenFiles loaded_files(std::string_view bytes) {
    WrittenFiles files;
    for (ByteReader in(bytes); !in.rest().empty();)
        files.push_back({std::string(in.text()), {}, [crc = in.u32()] { return crc; }});
    return files;
}

}  // namespace

bool LinkageStore::spend(const Entry& entry, uint64_t bytes) {
    if (entry.is_free) return true;
    if (!budget_ || bytes > *budget_) return false;
    *budget_ -= bytes;
    return true;
}

/// A record costs what it did to read, so that the cache never changes an answer.
bool LinkageStore::recall(Entry& entry) {
    const auto saved = recall_reading(cache_, entry.key);
    if (!saved) return false;
    ByteReader in(*saved);
    if (spend(entry, in.u64())) entry.bytes = in.rest();
    return true;
}

void LinkageStore::keep(Entry& entry, std::string bytes) {
    keep_reading(cache_, entry.key, ByteWriter().write(entry.cost).take() + bytes);
    entry.bytes = std::move(bytes);
}

void LinkageStore::fetch_ranges(const Link& link, Entry& entry) {
    const auto charge = [this, &entry](uint64_t bytes) {
        if (!spend(entry, bytes)) throw environment_error("the budget is spent");
        entry.cost += bytes;
    };
    auto read = [this, &entry, charge, size = link.size, known = AnnouncedRanges::Known()](ByteSource& remote) mutable {
        // It may be another file than the hash names.
        if (size != 0 && size != remote.size()) entry.key = {};
        AnnouncedRanges source(remote, known, charge);
        keep(entry, entry.read(source));
    };
    read_by_ranges(http_, link, std::move(read), entry, this);
}

LinkageStore::Entry& LinkageStore::entry(const Link& link, const std::string& question, bool is_free, Read read) {
    const auto [slot, is_new] = entries_.try_emplace(question + " " + link.url);
    Entry& entry = slot->second;
    if (!is_new) return entry;
    const bool is_local = url_scheme(link.url) == "file";
    // What ranges showed holds for that URL alone, since no hash vouches for it.
    const std::string stamp = is_local ? content_stamp(file_url_path(link.url)) : link.hash();
    if (!stamp.empty()) entry.key.cached = fmt::format("metadata:{} {}", slot->first, stamp);
    if (!is_local) entry.key.known = known_key(link.filename, link.sha256, question);
    entry.read = std::move(read);
    entry.is_free = is_free;
    if ((!budget_ && !is_free) || link.url.empty() || recall(entry) || (!is_local && http_.options().offline)) {
        entry.settle();
    } else if (is_local) {
        entry.settle_after([&] {
            FileSource file(file_url_path(link.url));
            keep(entry, entry.read(file));
        });
    } else {
        fetch_ranges(link, entry);
    }
    return entry;
}

void LinkageStore::wait_for(const Link& link, Entry& entry) try {
    entry.wait(http_);
    if (entry.ready()) return;
    entry.settle();
    const auto file = reader_.download(link, entry.is_free ? WheelReader::unlimited : budget_.value_or(0));
    if (!file || !spend(entry, file->size())) return;
    entry.cost += file->size();
    keep(entry, entry.read(*file));
} catch (const Error&) {
    return;  // If the installer meets the same fault, it says so.
}

LinkageStore::Entry& LinkageStore::linkage_entry(const Link& link, const LinkageWish& wish) {
    return entry(link, question_of(wish), wish.is_free,
                 [reader = WheelLinkageReader(wish)](ByteSource& wheel) mutable { return reader.read(wheel).save(); });
}

const Linkage* LinkageStore::linkage(const Link& link, const LinkageWish& wish) {
    Entry& found = linkage_entry(link, wish);
    wait_for(link, found);
    found.read = nullptr;
    if (found.bytes) found.linkage = Linkage::load(*std::exchange(found.bytes, std::nullopt));
    return found.linkage ? &*found.linkage : nullptr;
}

const WrittenFiles* LinkageStore::files(const Link& link) {
    Entry& found = entry(link, "files", false, saved_files);
    wait_for(link, found);
    if (found.bytes) found.files = loaded_files(*std::exchange(found.bytes, std::nullopt));
    return found.files ? &*found.files : nullptr;
}

}  // namespace wg
