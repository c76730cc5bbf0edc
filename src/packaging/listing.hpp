#pragma once

#include <functional>
#include <map>
#include <span>

#include "base/text.hpp"
#include "packaging/version.hpp"

namespace wg {

/// One file on an index page.
struct Link {
    std::string filename;
    /// Absolute, with no fragment and no login.
    std::string url;
    std::string sha256;
    std::string requires_python;
    std::string yank_reason;
    std::string metadata_sha256;
    /// 0 if the page does not say.
    uint64_t size = 0;
    bool yanked = false;
    /// Whether the index serves the file's metadata at `url + ".metadata"` (PEP 658).
    bool has_metadata = false;
};

/// The files that one page offers for one project, grouped by version.
///
/// Choosing needs a few bytes per file, and only the chosen files need their URLs and hashes. So a listing is
/// saved as a small head and separate chunks of links, and a loaded one fetches a chunk when it is first used.
class Listing {
public:
    /// The numbers index `text()`.
    struct File {
        uint32_t tags = 0;  // empty for a source archive
        uint32_t requires_python = 0;
        uint32_t build_number = 0;
        uint32_t folder = 0;  // the URL's last folder, where that may name a channel
        uint32_t yanked = 0;
    };

    struct Release {
        Version version;
        uint32_t first_file = 0;
        uint32_t end_file = 0;
    };

    using ChunkLoader = std::function<std::string(size_t)>;

    Listing() = default;
    /// Keeps the links that are wheels or source archives of `project`.
    Listing(std::string_view project, std::vector<Link> links);

    [[nodiscard]] std::string save_head() const;
    /// Leaves the listing without its links.
    std::map<size_t, std::string> take_chunks() { return std::move(chunks_); }
    static Listing load(std::string_view head, ChunkLoader loader);

    /// Oldest first. Each local version is its own release.
    [[nodiscard]] const std::vector<Release>& releases() const { return releases_; }
    [[nodiscard]] const File& file(uint32_t index) const { return files_.at(index); }
    [[nodiscard]] Link link(uint32_t index) const;
    [[nodiscard]] const std::string& text(uint32_t index) const { return texts_.at(index); }
    [[nodiscard]] size_t text_count() const { return texts_.size(); }

private:
    static constexpr size_t links_per_chunk = 32;

    [[nodiscard]] size_t chunk_count() const { return (files_.size() + links_per_chunk - 1) / links_per_chunk; }
    [[nodiscard]] const std::string& chunk(size_t index) const;

    std::vector<Release> releases_;
    std::vector<File> files_;
    Strings texts_;
    ChunkLoader loader_;
    mutable std::map<size_t, std::string> chunks_;
};

}  // namespace wg
