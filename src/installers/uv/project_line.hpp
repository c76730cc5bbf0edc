#pragma once

#include "base/variables.hpp"
#include "installers/installer_line.hpp"
#include "installers/manifest.hpp"

namespace wg {

/// The words after `uv`, for `sync`, `run`, `add` or `lock`.
struct UvProjectLine {
    /// Its job is the subcommand. For `run`, the command and all after it are one piece, `rest`.
    InstallerLine line;

    /// The `variables` that stand for options count too.
    static UvProjectLine of(InstallerLine parsed, const Variables& variables);

    /// The extras and groups that are named, as opposed to defaults.
    [[nodiscard]] PartList asked() const;
    /// All that uv would install, whether or not they conflict.
    [[nodiscard]] PartList selected(const Offer& offer) const;
    [[nodiscard]] bool bars(const Part& part) const;
    /// Whether the project's own dependencies are locked, but not installed.
    [[nodiscard]] bool takes_only_groups() const;
    /// Whether the project's own dependencies are neither locked nor installed.
    [[nodiscard]] bool leaves_project_alone() const;
    /// The folder that uv installs into, which may not exist yet. `root` is the workspace's, or else the project's.
    [[nodiscard]] std::string environment(const std::string& root, const Variables& variables) const;

    /// The words for uv, with `more` after the subcommand.
    [[nodiscard]] Strings words_with(const Strings& more) const;
    enum class Adding { without_lock, without_sync };
    /// For `add`: the same, but it stops before that step.
    [[nodiscard]] Strings add_words(Adding adding) const;
    /// For `add`: the `sync` that does the installing, with `more`.
    [[nodiscard]] Strings sync_words(const Strings& more) const;
};

}  // namespace wg
