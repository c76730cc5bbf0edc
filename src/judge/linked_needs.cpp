#include "gpu/gpu_libraries.hpp"
#include "judge/needs.hpp"
#include "judge/package_parts.hpp"
#include "judge/rules.hpp"

namespace wg {
namespace {

const WrittenFile* file_named(const Pick& pick, std::string_view name) {
    const WrittenFiles* files = pick.files ? pick.files() : nullptr;
    if (files == nullptr) return nullptr;
    const auto found =
        std::ranges::find(*files, name, [](const WrittenFile& file) { return after_last(file.path, '/'); });
    return found == files->end() || found->is_gone ? nullptr : &*found;
}

class NeedCheck {
public:
    /// Unless it `is_thorough`, a directory is fetched only for a package whose name suggests the library.
    NeedCheck(const Pick& pick, const Environment& environment, const Target& target, bool is_installed,
              bool is_thorough)
        : pick_(pick),
          environment_(environment),
          target_(target),
          is_installed_(is_installed),
          is_thorough_(is_thorough),
          parts_(pick, environment.framework_of(pick)),
          cuda_major_(find_cuda_major()) {}

    std::optional<Finding> run() {
        const auto failure =
            parts_.failure([&](const LinkedLibrary& library) { return !missing_for(library).empty(); });
        // Many an ordinary package has plug-ins that nobody misses.
        const bool tells_of_parts = is_installed_ && (pick_.build || pick_.imports_framework());
        if (failure && (failure->loss != Loss::part || tells_of_parts)) return missing(*failure);
        return out_of_reach();
    }

private:
    /// Where a library comes from.
    struct Supply {
        bool exists = true;
        /// The first part of its path, where it is another package's and not one that a framework loads.
        std::string folder;
    };

    /// By its build, or else by the libraries that it names; 0 if they do not tell.
    [[nodiscard]] int find_cuda_major() const {
        if (cuda_major(pick_) != 0) return cuda_major(pick_);
        std::vector<int> majors;
        for (const LinkedLibrary* library : parts_.libraries()) {
            for (const Strings* names : {&library->needed, &library->opened}) {
                for (const std::string& name : *names) {
                    const auto stack = stack_of_library(soname_of_dll(name));
                    if (stack && stack->runtime == Runtime::cuda) add_once(majors, stack->version[0]);
                }
            }
        }
        return majors.size() == 1 ? majors.front() : 0;
    }

    [[nodiscard]] const Framework* framework_with(const std::string& name) const {
        const std::vector<Framework>& frameworks = target_.facts().packages.frameworks();
        const auto found =
            std::ranges::find_if(frameworks, [&](const Framework& one) { return one.has_library(name); });
        return found == frameworks.end() ? nullptr : &*found;
    }

    [[nodiscard]] std::optional<Supply> supply_from(const Pick& other, const std::string& name) const {
        if (other.linkage != nullptr && other.linkage->basis == Basis::contents && other.rule.role != Role::framework) {
            const auto is_it = [&](const LinkedLibrary& library) { return library.answers_to(name); };
            const auto found = std::ranges::find_if(other.linkage->libraries, is_it);
            if (found == other.linkage->libraries.end()) return std::nullopt;
            return Supply{true, std::string(before(found->path, "/"))};
        }
        // The directory of a wheel costs a request.
        const bool is_framework = other.rule.role == Role::framework;
        const bool is_native = other.linkage != nullptr || other.is_unseen || other.rule.is_gpu_library();
        if (other.site.empty() && !is_framework &&
            (!is_native || find_by(pick_.needs(), other.name, &Requirement::name) == nullptr))
            return std::nullopt;
        const std::string stem = lower(before(name.starts_with("lib") ? name.substr(3) : name, "."));
        if (other.site.empty() && !is_thorough_ && !contains(other.name, before(stem, "_"))) return std::nullopt;
        if (other.site.empty() && (!other.files || other.files() == nullptr)) return Supply();
        const WrittenFile* file = file_named(other, name);
        if (file == nullptr) return std::nullopt;
        return Supply{true, std::string(is_framework ? "" : before(file->path, "/"))};
    }

    [[nodiscard]] Supply find_supply(const std::string& name) const {
        if (is_on_every_system(name) || pick_.linkage->has_library(name)) return {};
        if (const Framework* row = framework_with(name)) {
            const Pick* framework = environment_.find(row->name);
            const bool is_for_cpu = framework != nullptr && framework->build && framework->build->stack == Stack();
            if (framework != nullptr) return {!(is_for_cpu && contains(name, "cuda"))};
        }
        const std::string soname = soname_of_dll(name);
        const bool is_gpu_library = find_gpu_library(soname).has_value();
        // Windows has thousands of its own, and code that runs on no card here needs nothing here.
        if (is_gpu_library ? !uses_gpu(name != soname) : !is_library_name(name)) return {};
        if (is_gpu_library && !is_installed_ && is_gpu_library_supplied(soname, cuda_major_, environment_, target_))
            return {};
        for (const Pick& other : environment_.picks) {
            if (auto supply = &other == &pick_ ? std::nullopt : supply_from(other, name)) return std::move(*supply);
        }
        return {is_on_system(name)};
    }

    [[nodiscard]] bool uses_gpu(bool is_dll) const {
        if (is_dll && pick_.built_against() == nullptr)
            return cuda_major_ != 0 && target_.hosts().front().has_gpu(Runtime::cuda);
        return pick_.built_against() != nullptr || pick_.imports_framework() || serves_a_card(pick_, target_);
    }

    [[nodiscard]] bool is_on_system(const std::string& name) const {
        return environment_.system_has && environment_.system_has(pick_, name, {});
    }

    const Supply& supply_of(const std::string& name) {
        const auto found = supplies_.find(name);
        return found != supplies_.end() ? found->second : supplies_[name] = find_supply(name);
    }

    Strings missing_for(const LinkedLibrary& library) {
        Strings missing;
        for (const Strings* names : {&library.needed, &library.opened}) {
            for (const std::string& name : *names) {
                if (!supply_of(name).exists) add_once(missing, name);
            }
        }
        return missing;
    }

    [[nodiscard]] Fix fix_for(const Strings& names) const {
        Fix fix;
        Strings requirements;
        for (const std::string& name : names) {
            std::optional<Require> require = supplier_of(soname_of_dll(name), cuda_major_, target_.facts());
            const Framework* framework = framework_with(name);
            if (framework != nullptr && environment_.find(framework->name) == nullptr)
                require = Require{framework->name, framework->name};
            if (!require || has(requirements, require->requirement)) continue;
            requirements.push_back(require->requirement);
            fix.actions.emplace_back(std::move(*require));
        }
        fix.text = requirements.empty()
                       ? fmt::format("Install the system package, or load the module, that has {}.", in_words(names))
                       : fmt::format("Add {}.", in_words(requirements));
        return fix;
    }

    [[nodiscard]] Severity severity_of(const LoadFailure& failure, const Strings& names) const {
        if (failure.loss == Loss::part) return Severity::note;
        const auto is_linked = [&](const std::string& name) { return has(failure.library->needed, name); };
        const auto is_a_packages = [&](const std::string& name) {
            return framework_with(name) != nullptr || find_gpu_library(soname_of_dll(name));
        };
        // Most systems have what a wheel expects of them, and this one is not in sight.
        if (!environment_.system_has)
            return std::ranges::any_of(names, is_a_packages) ? Severity::warning : Severity::note;
        // Many a list of requirements leaves the framework to an install of its own.
        const auto comes_later = [&](const std::string& name) {
            return !is_installed_ && framework_with(name) != nullptr;
        };
        const bool is_certain = failure.loss == Loss::all && !pick_.is_optional &&
                                std::ranges::any_of(names, is_linked) && std::ranges::none_of(names, comes_later);
        return is_certain ? Severity::error : Severity::warning;
    }

    Finding missing(const LoadFailure& failure) {
        const Strings names = missing_for(*failure.library);
        const bool is_cudas = cuda_major_ != 0 && std::ranges::all_of(names, [](const std::string& name) {
                                  return find_gpu_library(soname_of_dll(name)).has_value();
                              });
        std::string_view outcome = failure.loss == Loss::part ? "cannot load one of its parts" : "cannot load";
        if (!environment_.system_has) outcome = "counts on the system";
        Finding finding =
            lack_of(pick_, codes::missing_library, severity_of(failure, names),
                    fmt::format("{}: {} needs {}{}, which {}", outcome, failure.library->filename(), in_words(names),
                                is_cudas ? fmt::format(" of CUDA {}", cuda_major_) : "",
                                environment_.system_has ? "the loader would not find" : "no package here supplies"),
                    failure.loss == Loss::all || !is_installed_ || is_cudas ? fix_for(names) : Fix());
        if (finding.severity == Severity::note) finding.fix.text.clear();
        finding.libraries = names;
        finding.stops_import = failure.loss == Loss::all;
        return finding;
    }

    /// Another package has the library, but neither the search path nor any sign in Python leads there.
    std::optional<Finding> out_of_reach() {
        if (pick_.linkage->opens_libraries || pick_.built_against() != nullptr) return std::nullopt;
        for (const LinkedLibrary* library : parts_.libraries()) {
            if (library->loading != LinkedLibrary::Loading::at_import || !library->imports.empty()) continue;
            for (const std::string& name : library->needed) {
                const std::string& folder = supply_of(name).folder;
                // What a wheel installs as data lies in the environment's lib/.
                if (folder.empty() || folder == ".." || folder.ends_with(".data") ||
                    contains(library->search_path, folder) || has(pick_.linkage->python_imports, folder) ||
                    is_on_system(name))
                    continue;
                return lack_of(
                    pick_, codes::library_out_of_reach, Severity::warning,
                    fmt::format(
                        "may not find {}: that lies under site-packages/{}, where the RUNPATH of {} does not lead",
                        name, folder, library->filename()),
                    {"If its import fails, put that library's folder on LD_LIBRARY_PATH.", {}});
            }
        }
        return std::nullopt;
    }

    const Pick& pick_;
    const Environment& environment_;
    const Target& target_;
    bool is_installed_;
    bool is_thorough_;
    PackageParts parts_;
    int cuda_major_;
    std::map<std::string, Supply> supplies_;
};

/// Whether it asks for a later release than this one, by a lower bound. A pin under an extra is only what was tested.
bool asks_for_later(const Requirement& need, const Version& version) {
    return std::ranges::any_of(need.specifiers.clauses(), [&](const Specifier& clause) {
        return clause.op() == ">=" && !clause.contains(version);
    });
}

}  // namespace

std::optional<Finding> find_unmet_need(const Pick& pick, const Environment& environment, const Target& target,
                                       bool is_installed) {
    if (!pick.has_libraries()) return std::nullopt;
    std::optional<Finding> lack = NeedCheck(pick, environment, target, is_installed, false).run();
    if (!lack || lack->severity == Severity::note || is_installed) return lack;
    return NeedCheck(pick, environment, target, is_installed, true).run();
}

Findings find_old_libraries(const Environment& environment) {
    Findings findings;
    for (const Pick& user : environment.picks) {
        const bool uses_libraries = cuda_major(user) != 0 && user.rule.role != Role::framework &&
                                    !user.rule.is_gpu_library() && user.built_against() == nullptr;
        if (!uses_libraries) continue;
        for (const Pick& library : environment.picks) {
            if (library.rule.role != Role::runtime) continue;
            const Requirement* unmet = nullptr;
            bool is_met = false;
            for (const Requirement& need : user.needs()) {
                if (need.name != library.name) continue;
                is_met |= !asks_for_later(need, library.version);
                unmet = &need;
            }
            if (unmet == nullptr || is_met) continue;
            findings.push_back(
                lack_of(user, codes::library_too_old, Severity::warning,
                        fmt::format("asks for {}, and may stop when it finds {}", unmet->text(), library.title()),
                        {fmt::format("Add {}, if the other packages allow that, or give {} an environment of its own.",
                                     unmet->text(), user.name),
                         {}}));
            findings.back().other = library.name;
        }
    }
    return findings;
}

Findings find_old_providers(const Environment& environment, const Target& target) {
    Findings findings;
    for (const Row& row : target.facts().tables["interfaces"]) {
        const Pick* provider = environment.find(row["package"]);
        const auto last = Version::try_parse(row["last"]);
        if (provider == nullptr || provider->version.text().empty() || !last || provider->version > *last) continue;
        const auto rules_it_out = [&](const Requirement& need) {
            return need.name == provider->name && !need.marker && asks_for_later(need, *last);
        };
        for (const Pick& user : environment.picks) {
            if (!user.rule.has_builds()) continue;
            const auto need = std::ranges::find_if(user.needs(), rules_it_out);
            if (need == user.needs().end()) continue;
            findings.push_back(
                clash_of(user, *provider, codes::old_interface, user.is_optional ? Severity::warning : Severity::error,
                         fmt::format("does not work with {}: it needs {}", provider->title(), need->text()),
                         {fmt::format("Ask for {}.", need->text()), {Require{provider->name, need->text()}}}));
        }
    }
    return findings;
}

}  // namespace wg
