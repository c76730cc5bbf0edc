#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/dotted.hpp"

namespace wg {

class ByteReader;
class ByteWriter;

/// A PEP 440 version. It holds a key whose byte order is the version order, so comparing is a `memcmp`.
class Version {
public:
    Version() = default;

    static std::optional<Version> try_parse(std::string_view text);
    static Version parse(std::string_view text);

    void save(ByteWriter& out) const;
    static Version load(ByteReader& in);

    /// The normal form.
    [[nodiscard]] const std::string& text() const { return text_; }
    /// `cu111` of `1.9.0+cu111`.
    [[nodiscard]] std::string_view local() const;
    [[nodiscard]] Version without_local() const;
    /// `2.9.0` of `2.9.0.dev20250801+cu128`; empty if it has more parts, or larger ones, than a Dotted holds.
    [[nodiscard]] Dotted numbers() const { return Dotted::parse_prefix(text_).value_or(Dotted()); }

    /// Development releases count as pre-releases.
    [[nodiscard]] bool is_prerelease() const { return marks_.pre || marks_.dev; }
    [[nodiscard]] bool is_postrelease() const { return marks_.post; }
    [[nodiscard]] bool is_devrelease() const { return marks_.dev; }

    [[nodiscard]] const std::string& key() const { return key_; }
    /// What the keys of this version and of all its local builds start with.
    [[nodiscard]] std::string_view public_key() const { return std::string_view(key_).substr(0, marks_.public_end); }
    /// What the keys of this version and of all its post-releases start with.
    [[nodiscard]] std::string_view stem_key() const { return std::string_view(key_).substr(0, marks_.stem_end); }
    /// What the keys of the versions matching `==RELEASE.*` start with, if they state as many parts.
    static std::string prefix_key(std::string_view release);

    friend bool operator==(const Version& a, const Version& b) { return a.key_ == b.key_; }
    friend std::strong_ordering operator<=>(const Version& a, const Version& b) { return a.key_ <=> b.key_; }

private:
    struct Marks {
        uint16_t stem_end = 0;
        uint16_t public_end = 0;
        bool pre = false;
        bool post = false;
        bool dev = false;
        bool unused = false;  // Leaves no padding, so that saved bytes are the same each time.
    };

    Version(std::string_view key, std::string_view text, Marks marks) : key_(key), text_(text), marks_(marks) {}

    std::string key_;
    std::string text_;
    Marks marks_;
};

}  // namespace wg
