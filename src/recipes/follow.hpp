#pragma once

#include <deque>

#include "probe/installed.hpp"
#include "recipes/images.hpp"
#include "recipes/pip_step.hpp"

namespace wg::recipe {

/// Where one way through a recipe has got to.
struct Route {
    /// By their names. The system's is always there.
    std::map<std::string, std::shared_ptr<const Site>> sites = {{"", std::make_shared<Site>()}};
    /// Null on this machine.
    std::shared_ptr<const Image> image;
    std::string image_name;
    std::string image_place;
    bool checks_driver = false;
    /// Something besides the image may supply CUDA's libraries.
    bool has_other_toolkit = false;
    std::optional<ModuleChange> modules;
    /// The number of the block whose end comes next; 0 for none.
    size_t leaving = 0;
    /// The place of the `Optional` step that it ends with, if any.
    std::string option;

    [[nodiscard]] bool has_failed() const;
};

using Routes = std::vector<Route>;

struct RecipeTerms {
    /// A series to take in the place of any that the recipe names.
    std::optional<Dotted> python;
    /// Its commands may be examples, so one that cannot be read is no bad input.
    bool is_lenient = false;
    /// The verdict on a project's own install, with the settings of that step.
    std::function<Resolution(StepClient& step, const ProjectSync& sync, const Target& target)> judge_project;
    /// Adds to a refusal what would run in the place of that problem's request. Not set where no advice is wanted.
    std::function<void(Inquiry&, const Target&, Resolution&)> advise;
};

/// Predicts what steps do on some hosts. The routes refer to it, so it must outlive them.
class Follower {
public:
    Follower(IndexClient& client, std::vector<Host> hosts, const RecipeTerms& terms)
        : client_(client), hosts_(std::move(hosts)), terms_(terms) {}

    /// Routes that end with the same GPU builds count as one.
    Routes follow(const Steps& steps);
    /// The hosts as that environment sees them.
    const Target& target_of(const Route& route, const Site& site);

private:
    Routes follow(const Steps& steps, Routes routes);
    Routes follow(const Step& step, Route route);
    /// For the steps that do not part ways.
    void apply(const Step& step, Route& route);
    Routes merged(Routes routes, const std::string& place);
    void start_image(const Step& step, const BaseImage& base, Route& route);
    static void make(const Step& step, const NewEnvironment& environment, Route& route);
    void activate(const Step& step, const Activation& activation, Route& route);
    void load_modules(const Step& step, const ModuleChange& change, Route& route) const;
    void adopt(const Adoption& adoption, Route& route);
    void change_site(const Step& step, Route& route);
    void install_with_conda(const CondaInstall& install, const Target& target, Site& site) const;
    void sync_project(const Step& step, const Route& route, Site& site);

    IndexClient& client_;
    std::vector<Host> hosts_;
    const RecipeTerms& terms_;
    std::map<std::string, std::unique_ptr<const Target>> targets_;
    std::deque<InstalledPicks> installed_;
    std::deque<PipStep> pip_steps_;
    std::map<const Steps*, Routes> stages_;
    /// The routes that have ended with an `Optional` step.
    Routes options_;

    size_t count_ = 0;
};

}  // namespace wg::recipe
