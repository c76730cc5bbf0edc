#include "packaging/listing.hpp"

#include <unordered_map>

#include "base/bytes.hpp"
#include "base/url.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

struct Entry {
    Filename name;
    const Link* link;
};

/// PyPI's folders are hashes, and keeping them would double the head.
std::string_view short_folder(std::string_view url) {
    const std::string_view folder = after_last(before_last(url_path(url), '/'), '/');
    return folder.size() <= 24 ? folder : std::string_view();
}

std::map<Version, std::vector<Entry>> group_by_version(std::string_view project, const std::vector<Link>& links) {
    std::map<Version, std::vector<Entry>> groups;
    std::unordered_map<std::string_view, std::vector<Entry>*> by_spelling;
    std::string_view known_spelling;
    for (const Link& link : links) {
        const auto name = Filename::parse(link.filename, project);
        if (!name || (name->project != known_spelling && normalize_name(name->project) != project)) continue;
        known_spelling = name->project;
        const auto [slot, is_new] = by_spelling.try_emplace(name->version);
        if (is_new) {
            if (auto version = Version::try_parse(name->version)) slot->second = &groups[std::move(*version)];
        }
        if (slot->second != nullptr) slot->second->push_back({*name, &link});
    }
    return groups;
}

}  // namespace

Listing::Listing(std::string_view project, std::vector<Link> links) {  // NOLINT(performance-unnecessary-value-param)
    std::unordered_map<std::string_view, uint32_t> numbers;
    const auto intern = [&](std::string_view text) {
        const auto [slot, is_new] = numbers.try_emplace(text, static_cast<uint32_t>(texts_.size()));
        if (is_new) texts_.emplace_back(text);
        return slot->second;
    };
    intern({});
    ByteWriter out;
    for (const auto& [version, entries] : group_by_version(project, links)) {
        const auto first = static_cast<uint32_t>(files_.size());
        for (const auto& [name, link] : entries) {
            files_.push_back({intern(name.tags), intern(link->requires_python), intern(name.build_number),
                              intern(short_folder(link->url)), link->yanked ? 1U : 0U});
            out.text(link->filename).text(link->url).text(link->sha256).text(link->yank_reason);
            out.text(link->metadata_sha256).write(link->size).write(link->has_metadata);
            if (files_.size() % links_per_chunk == 0) chunks_[chunk_count() - 1] = std::exchange(out, {}).take();
        }
        releases_.push_back({version, first, static_cast<uint32_t>(files_.size())});
    }
    if (files_.size() % links_per_chunk != 0) chunks_[chunk_count() - 1] = out.take();
}

std::string Listing::save_head() const {
    ByteWriter out;
    out.count(texts_.size());
    for (const std::string& text : texts_) out.text(text);
    out.count(releases_.size());
    for (const Release& release : releases_) {
        release.version.save(out);
        out.write(release.first_file).write(release.end_file);
    }
    return out.text({reinterpret_cast<const char*>(files_.data()), files_.size() * sizeof(File)}).take();
}

Listing Listing::load(std::string_view head, ChunkLoader loader) {
    ByteReader in(head);
    Listing listing;
    listing.loader_ = std::move(loader);
    listing.texts_.resize(std::min<size_t>(in.u32(), head.size()));
    for (std::string& text : listing.texts_) text = in.text();
    listing.releases_.resize(std::min<size_t>(in.u32(), head.size()));
    for (Release& release : listing.releases_) release = {Version::load(in), in.u32(), in.u32()};
    const std::string_view files = in.text();
    listing.files_.resize(files.size() / sizeof(File));
    if (!listing.files_.empty()) std::memcpy(listing.files_.data(), files.data(), listing.files_.size() * sizeof(File));
    return listing;
}

const std::string& Listing::chunk(size_t index) const {
    const auto found = chunks_.find(index);
    return found != chunks_.end() ? found->second : chunks_.emplace(index, loader_(index)).first->second;
}

Link Listing::link(uint32_t index) const {
    ByteReader in(chunk(index / links_per_chunk));
    Link link;
    const std::array fields = {&link.filename, &link.url, &link.sha256, &link.yank_reason, &link.metadata_sha256};
    for (size_t skipped = 0; skipped < index % links_per_chunk; ++skipped) {
        for (size_t field = 0; field < fields.size(); ++field) in.text();
        in.take(sizeof link.size + sizeof link.has_metadata);
    }
    for (std::string* field : fields) *field = in.text();
    link.size = in.u64();
    link.has_metadata = in.read<uint8_t>() != 0;
    link.requires_python = text(file(index).requires_python);
    link.yanked = file(index).yanked != 0;
    return link;
}

}  // namespace wg
