#pragma once

#include "packaging/listing.hpp"
#include "packaging/metadata.hpp"

namespace wg {

enum class SourceKind {
    /// An index or find-links page that the installer is given too.
    general,
    /// A channel of the torch index that the user named.
    channel,
    /// The torch index, which the installer does not know of.
    torch_index,
    /// data/, standing in for a torch index that cannot be reached.
    catalogue,
    /// A URL or path that a requirement names.
    direct,
};

/// One page's files for one package.
struct Source {
    const Listing* listing = nullptr;
    SourceKind kind = SourceKind::general;
    /// The page.
    std::string url;
    /// Whether a file's folder may name its channel. On a general index it is part of a hash, or the project's name.
    bool has_channels = false;
};

using Sources = std::vector<Source>;

/// What a URL or path holds.
struct DirectFile {
    Link link;
    /// For a project that only a build could describe, the version is empty, and perhaps the name.
    Metadata metadata;
};

/// Where the resolver's packages come from. Answers stay valid for the catalog's life.
class Catalog {
public:
    virtual ~Catalog() = default;

    /// These wait for their answer, and throw if it cannot be had.
    virtual const Sources& sources(const std::string& name) = 0;
    virtual const Metadata& metadata(const Link& link) = 0;
    virtual const DirectFile& direct(const std::string& url) = 0;

    /// These only start the work. `then` runs once the matching call above would not wait.
    virtual void when_listed(const std::string& name, std::function<void()> then) = 0;
    virtual void when_described(const Link& link, std::function<void()> then) = 0;
    /// `work` runs whenever a call is about to wait, which is the time to start guesses.
    virtual void before_waiting(std::function<void()> work) = 0;

    /// Where `name` was looked for, for messages.
    [[nodiscard]] virtual Strings places(const std::string& name) const = 0;
};

}  // namespace wg
