#pragma once

#include "judge/finding.hpp"
#include "judge/verdict.hpp"
#include "packaging/input.hpp"
#include "resolve/catalog.hpp"

namespace wg {

enum class Status { ok, rewritten, refused };

/// What it takes to make an installer pick one file.
enum class Pin {
    version,
    /// `===`: the installer sees tagged builds of this untagged version, and `==` would take one of those.
    identity,
    /// No specifier tells it from another untagged file.
    url,
};

struct ResolvedPackage {
    std::string name;
    /// Empty for a project that only a build could describe.
    std::string version;
    /// Empty for an ordinary package.
    std::string build;
    Fit fit = Fit::any;
    Basis basis = Basis::name;
    bool inferred = false;
    /// Some of its libraries will fail.
    bool runs_in_part = false;
    Certainty dependencies = Certainty::stated;
    Link link;
    SourceKind source = SourceKind::general;
    /// The page that lists the file, if any does.
    std::string page;
    /// The name of the publisher's source that it comes from, whoever named that; empty for any other.
    std::string publisher;
    /// Whether the user named it, and with which extras.
    bool requested = false;
    Strings extras;
    bool editable = false;
    /// Left to itself, an installer might take another file: this is a GPU package, or data/ bounds it.
    bool needs_pin = false;
    /// Another package needs it and does not say so, so an installer has to be asked for it.
    bool is_added = false;
    /// Its newer releases would not run, or another package would not load beside them.
    bool is_held = false;
    Pin pin = Pin::version;
    /// Whether it is a framework that has a vendor index, or one of its companions there.
    bool of_family = false;
    /// The packages that need it.
    Strings needed_by;

    /// One that selects this file: `torch==1.9.0+cu111`, or `torch @ URL` where no version does.
    [[nodiscard]] std::string requirement(bool with_extras = false) const;
    [[nodiscard]] std::string title() const { return wg::title(name, version, build); }
    [[nodiscard]] bool is_gpu_package() const { return of_family || !build.empty(); }
    [[nodiscard]] bool verified() const { return source != SourceKind::known_files; }
};

struct Rewrite {
    std::string from;
    std::string to;
    std::string reason;
    /// The package whose pin changed; empty where a channel did.
    std::string name;
    bool is_constraint = false;
};

struct RejectedBuild {
    std::string name;
    std::string version;
    std::string build;
    Code code;
    std::string reason;
    /// An installer that saw every build would take this one.
    bool sorts_first = false;
    bool of_chosen_release = true;
    /// For an installer's own pick: the `file:line` that causes it, if any does, and the one of the reasons that tells
    /// it.
    std::string place;
    std::string sentence;
};

/// A change to one of the user's lines.
struct PinMove {
    /// As it was written. A line that is added has only a name.
    InputLine line;
    /// Without a marker. Empty where the line goes.
    std::string to;
    /// Why, for a package that has nothing to do with the GPU; else empty.
    std::string reason;

    [[nodiscard]] bool is_added() const { return line.text.empty() && line.requirement.specifiers.clauses().empty(); }
};

/// The least change to an input with which the installer's own pick runs.
struct Repin {
    std::vector<PinMove> moves;
    std::vector<UseIndex> indexes;
    /// The series to use instead; empty if the target's will do.
    std::string python;
    /// The packages that cannot follow, each with the reason. The rest of the change is for the input without them.
    std::vector<PinMove> obstacles;
    /// The `Requires-Python` of the packages that move.
    Strings python_ranges;
    /// The input is a lock, whose hashes are those of the old files.
    bool has_hashes = false;
    /// The lines that the user may change. A new one goes beside them.
    std::vector<InputLine> lines;
};

struct Resolution {
    Status status = Status::ok;
    /// The build of the leading package, which is the framework if there is one; empty if there is no GPU package.
    std::string backend;
    /// The package whose build that is.
    std::string lead;
    /// Sorted by name.
    std::vector<ResolvedPackage> packages;
    std::vector<Rewrite> rewrites;
    std::vector<RejectedBuild> rejected;
    Notices notices;
    /// The errors that it would bring between its packages and the installed ones that it leaves alone.
    Findings breakage;
    /// A refusal's chain of causes. A line that starts with spaces belongs to the one above.
    Strings reasons;
    /// The `file:line` of the step at which a recipe would stop.
    std::string place;
    /// Whether a GPU package or the site's policy has a part in the refusal, so that an installer would not agree.
    bool concerns_builds = true;
    /// The smallest change first. Each that has actions has been solved for.
    Fixes suggestions;
    /// What one of the suggestions says, in the form that can be written to the user's files.
    std::optional<Repin> repin;
    /// Those of the site on which, each by itself, the refused request can be had as it stands.
    Strings serving_nodes;
    /// The requested packages whose wheels go by another name, each with that name.
    std::vector<Require> renames;
    /// The chain of reasons that `--why` asks for, in the form of `reasons`.
    Strings why;

    [[nodiscard]] const ResolvedPackage* find(std::string_view name) const {
        const auto found = std::ranges::find(packages, name, &ResolvedPackage::name);
        return found == packages.end() ? nullptr : &*found;
    }
    /// For a package from a vendor index or a channel: the index of that `channel`, or the one index of a mirror that
    /// has no channels.
    [[nodiscard]] std::string channel_index(const ResolvedPackage& package, std::string_view channel) const;
};

}  // namespace wg
