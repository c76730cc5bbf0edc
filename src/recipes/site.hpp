// What a recipe has made of one environment, at one point on one way through it.
#pragma once

#include "explain/audit.hpp"
#include "installers/conda_spec.hpp"
#include "installers/installed_catalog.hpp"
#include "installers/requests.hpp"

namespace wg::recipe {

/// Something that cannot be known and could change a GPU build.
struct Doubt {
    std::string place;
    std::string text;
    /// It may stand in for what is there, so that a fault of that is not sure either.
    bool hides_builds = true;

    friend bool operator==(const Doubt&, const Doubt&) = default;
};

/// A package that is there. Its place is that of the line that brought it.
struct Held : Taking {
    /// The start of a sentence on how it came: `conda would take`.
    std::string lead_in;
    /// Why a step that does not name it took it; empty if the place tells.
    std::string cause;
    /// The GPU package whose place it took; null if there was none.
    std::shared_ptr<const Held> replaced;
    /// A later step has a higher one.
    size_t step = 0;
    /// It is a project's, and has been reviewed with its lock.
    bool is_reviewed = false;
    std::function<Metadata()> metadata = [] { return Metadata(); };
    /// The installer's problem and its target, for advice. Null where no pip or uv took it.
    Inquiry* inquiry = nullptr;
    const Target* target = nullptr;
};

/// `conda would take`, say.
Held held_as(Pick pick, const std::string& place, std::string lead_in, const Target& target);

/// The last link of a chain of reasons, in one line.
std::string last_cause(const Strings& reasons);

struct Site {
    /// None for the target's.
    std::optional<Dotted> python;
    /// Something that cannot be read chooses the Python.
    bool is_python_unknown = false;
    /// Its pip came with an image.
    bool has_old_pip = false;
    /// The recipe installs into it, or activates it.
    bool is_used = false;
    std::map<std::string, std::shared_ptr<const Held>> packages;
    /// They are there, in a release that is not known.
    Strings others;
    std::vector<CondaSpec> conda_pins;
    std::vector<Doubt> doubts;
    Notices notices;
    /// Why a step would fail, or what is wrong with the project that it installs.
    std::optional<Resolution> failure;
    /// The install itself works, so a later one may mend that.
    bool is_failure_about_builds = false;
    /// As those of a `Held`, for the step that fails.
    Inquiry* failed_inquiry = nullptr;
    const Target* failed_target = nullptr;

    void hold(Held held);
    void add_doubt(Doubt doubt) { add_once(doubts, std::move(doubt)); }
    [[nodiscard]] bool has_hidden_builds() const { return std::ranges::any_of(doubts, &Doubt::hides_builds); }
    /// Null if it has none.
    [[nodiscard]] const Held* framework() const;
    [[nodiscard]] Environment environment() const;
    /// The same for two that differ only in ordinary packages.
    [[nodiscard]] std::string signature(const PackageFacts& facts) const;
};

}  // namespace wg::recipe
