#pragma once

#include <map>

#include "hosts/target_finder.hpp"
#include "index/downloader.hpp"
#include "installers/index_client.hpp"
#include "os/files.hpp"
#include "resolve/resolution.hpp"

namespace wg {

// The files that make a folder of wheels installable. They name nothing outside it, so it can be moved.

struct WheelhousePin {
    std::string name;
    std::string version;
    std::string sha256;
    /// Written with `===`. `==` would also take a tagged build, which another target may need.
    bool is_exact = false;
    /// Of the wheel, relative to the folder; empty if it has gone.
    std::string path;
};
using WheelhousePins = std::vector<WheelhousePin>;

/// The paths of a wheelhouse's wheels, relative to it, by `name version`.
using WheelsByRelease = std::multimap<std::string, std::string>;
WheelsByRelease wheels_by_release(const std::string& folder);

/// What earlier downloads have pinned for one target. A later one adds to that.
class EarlierDownload {
public:
    EarlierDownload() = default;
    /// Throws if the file is one of the user's own.
    EarlierDownload(const std::string& path, InputFiles& files);

    /// As it was read; empty if there was no file.
    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const WheelhousePins& pins() const { return pins_; }

    /// The pins that the answer gives another file.
    [[nodiscard]] WheelhousePins replaced_by(const Resolution& answer) const;
    /// The pins of other packages, less those that only a replaced one brought, as torch brings its CUDA libraries.
    [[nodiscard]] WheelhousePins kept_beside(const Resolution& answer) const;
    /// Whether the pin's package requires one of the others.
    [[nodiscard]] bool needs_any(const WheelhousePin& pin, const WheelhousePins& others) const;

private:
    [[nodiscard]] const std::vector<Requirement>& requirements_of(const WheelhousePin& pin) const;

    std::string folder_;
    std::string text_;
    WheelhousePins pins_;
    /// By name, for those that have been asked for.
    mutable std::map<std::string, std::vector<Requirement>> requirements_;
};

/// A folder of wheels for several targets, each of which gets the builds that suit it alone.
class Wheelhouse {
public:
    struct Part {
        Host host;
        /// Of its requirements file.
        std::string path;
        Resolution resolution;
        /// A wheel names a dependency by URL, which an installer would fetch unless it is told `--no-deps`.
        bool needs_no_deps = false;
        EarlierDownload earlier;
        /// Those of its pins that stay beside the resolution's.
        WheelhousePins kept;

        [[nodiscard]] bool is_refused() const { return resolution.status == Status::refused; }
    };

    /// Resolves for each target. Throws if a requirements file would replace a file of the user's.
    Wheelhouse(IndexClient& client, TargetFinder& finder, const Strings& requirements, std::string folder);

    [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
    /// Whether no target was refused, other than a partition that nobody named, and one at least is served.
    [[nodiscard]] bool serves_all() const;
    [[nodiscard]] bool serves_any() const { return !std::ranges::all_of(parts_, &Part::is_refused); }

    /// Fetches the wheels of the targets that were not refused, and returns each file once.
    std::vector<DownloadedFile> fetch();
    /// After `fetch`.
    void write_requirements(const Part& part, Strings header) const;

private:
    void name_parts();
    void resolve_part(Part& part, const Strings& requirements);
    void resolve_with(Part& part, const Target& target, const Strings& requirements, const WheelhousePins& carried);
    bool has_other_wheel_named(const Link& link);

    IndexClient& client_;
    TargetFinder& finder_;
    std::string folder_;
    std::vector<Part> parts_;
    /// Holds the wheels that had to be fetched whole in order to resolve. `fetched_` has their paths, by URL.
    TemporaryDirectory scratch_;
    std::map<std::string, std::string> fetched_;
    /// The wheels that the folder turned out to hold already, by URL.
    std::map<std::string, DownloadedFile> present_;
    /// Relative to the folder, by SHA-256.
    std::map<std::string, std::string> paths_;
    /// After `fetch`.
    WheelsByRelease wheels_;
};

}  // namespace wg
