#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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
    /// Where the index gives no SHA-256 but another hash that can be checked: `sha512=…`.
    std::string other_hash;
    std::string other_metadata_hash;
    /// As the page states it (PEP 700). A listing does not keep it.
    std::string upload_time;

    [[nodiscard]] bool is_wheel() const { return filename.ends_with(".whl"); }
    /// The hash to check, as `name=digest`; empty if there is none.
    [[nodiscard]] std::string hash() const { return sha256.empty() ? other_hash : "sha256=" + sha256; }
    [[nodiscard]] std::string metadata_hash() const {
        return metadata_sha256.empty() ? other_metadata_hash : "sha256=" + metadata_sha256;
    }
};

/// A link as a page writes it. Few are ever chosen, so the work of making a `Link` of it waits until then.
struct RawLink {
    /// Perhaps relative to `base`, and with the hash in its fragment.
    std::string_view target;
    std::string_view base;
    /// Empty if only the target tells.
    std::string_view filename;
    /// A SHA-256, or any hash as `name=digest`. So is the metadata's.
    std::string_view sha256;
    std::string_view requires_python;
    std::string_view yank_reason;
    std::string_view metadata_sha256;
    uint64_t size = 0;
    bool yanked = false;
    bool has_metadata = false;
    std::string_view upload_time;

    [[nodiscard]] Link link() const;
};

}  // namespace wg
