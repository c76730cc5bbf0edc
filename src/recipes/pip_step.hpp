#pragma once

#include "installers/uv/pip_input.hpp"
#include "recipes/site.hpp"
#include "recipes/steps.hpp"
#include "resolve/solution.hpp"

namespace wg::recipe {

/// The settings and the way to the indexes for one step, which has options and variables of its own.
struct StepClient {
    /// `arguments` outrank the settings of `outer`. An image knows nothing of this machine's pip but its mirror.
    StepClient(IndexClient& outer, const Arguments& arguments, Variables own, bool is_in_image);

    Variables variables;
    Settings settings;
    Notices notices;
    TargetFinder finder;
    IndexClient client;
};

/// One `pip install` or `uv pip install`, predicted. The packages that it takes refer to it, so it must outlive them.
class PipStep {
public:
    struct Terms {
        const Target& target;

        size_t number = 0;
        bool is_in_image = false;
        /// Its commands may be examples, so one that cannot be read is no bad input.
        bool is_lenient = false;
    };

    PipStep(const Step& step, const Terms& terms)
        : step_(step), install_(std::get<PipInstall>(step.action)), terms_(terms) {}

    void apply(IndexClient& outer, Site& site);

private:
    /// Without what is not known.
    InstallerLine known_line(const IndexClient& outer);
    Variables known_variables();
    void read(IndexClient& outer, Site& site);
    void add_setup_scripts(Input& input);
    void drop_unreachable_files(std::vector<InputLine>& lines);
    std::vector<ChannelRequest> drop_unreachable(InstallInput& all);

    void offer_installed(const Site& site);
    void fail(Site& site);
    /// Solves again without the lines that cannot be met, as long as no framework is among them.
    bool solve_the_rest();
    void take(Site& site);
    [[nodiscard]] Held held_of(const Taking& taking, const std::vector<Taking>& all, const Site& site);
    [[nodiscard]] bool names_framework() const;
    /// By a tag or a URL, which no other build would meet.
    [[nodiscard]] bool names_build_of(const std::string& name) const;
    void add_doubts(const std::vector<Taking>& all, Site& site) const;

    const Step& step_;
    const PipInstall& install_;
    Terms terms_;
    InstallerLine line_;
    /// What may be any package; what may move any that the step takes; and the packages whose versions are not known.
    Strings unknown_packages_;
    Strings unknown_sources_;
    Strings unknown_versions_;
    /// The URLs of the projects whose setup.py has been read.
    Strings read_scripts_;
    /// The names that those scripts give their projects.
    Strings project_names_;

    /// Projects that cannot be read here. They may need anything, but seldom another framework.
    Strings unknown_projects_;
    /// The catalogue in data/ speaks for a source that is out of reach.
    bool has_stand_ins_ = false;
    std::optional<Location> default_index_;
    std::optional<StepClient> own_;
    std::optional<Inquiry> inquiry_;
    Environment start_;
    std::optional<Solution> solution_;
};

}  // namespace wg::recipe
