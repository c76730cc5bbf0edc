#include "doctor/examination.hpp"

#include <ranges>

#include "os/files.hpp"

namespace wg {

Examination::Examination(std::vector<const Target*> its_targets, const Variables& its_variables, std::string its_python,
                         SitePackages its_site)
    : targets(std::move(its_targets)),
      variables(its_variables),
      python(std::move(its_python)),
      site(std::move(its_site)),
      picks(*targets.front()),
      on_target(targets.size()) {
    environment = picks.environment_of(site, [this](const Distribution& distribution) {
        const auto [slot, is_new] = files.try_emplace(distribution.info);
        if (is_new || distribution.info.empty()) slot->second = files_that_matter(distribution);
        return slot->second;
    });
    environment.system_has = [this](const Pick& user, const std::string& soname, const std::string& version) {
        const Loader::Object* library = process_of(user).find(soname);
        return library != nullptr && (version.empty() || has(library->elf.defined_versions, version));
    };
    Strings folders;
    for (const Framework& row : target().facts().packages.frameworks()) {
        const std::optional<Distribution> copy = imported_copy(site, row.name);
        if (!copy) continue;
        frameworks.push_back({row, *environment.find(row.name), copy->folder});
        folders.push_back(frameworks.back().folder() + "/lib");
    }
    append(folders, site.nvidia_folders());
    for (const std::string& folder : folders) {
        for (const std::string& name : list_directory(folder))
            shared_libraries.try_emplace(name, fmt::format("{}/{}", folder, name));
    }
}

void Examination::on_each_target(const std::function<void()>& examine) {
    for (size_t index = 0; index < targets.size(); ++index) {
        turn = index;
        examine();
    }
    turn.reset();
}

void Examination::report(Finding finding) {
    // Two packages clash wherever they run.
    Findings& list = turn && finding.about != Finding::About::clash ? on_target[*turn] : common;
    const auto is_same = [&](const Finding& other) { return other.sentence() == finding.sentence(); };
    if (std::ranges::none_of(list, is_same)) list.push_back(std::move(finding));
}

const Finding* Examination::clash_between(const std::string& a, const std::string& b) const {
    const auto found = std::ranges::find_if(
        common, [&](const Finding& one) { return one.about == Finding::About::clash && one.is_between(a, b); });
    return found == common.end() ? nullptr : &*found;
}

PackageProcess& Examination::process_of(const Pick& pick) {
    return processes.try_emplace(pick.name, *this, pick).first->second;
}

std::string Examination::module_behind(const std::string& path, std::string_view software) const {
    Strings modules = target().hosts().front().modules;
    append(modules, to_strings(words(variables["LOADEDMODULES"], ":")));
    for (const bool by_path : {true, false}) {
        for (const std::string& module : modules | std::views::reverse) {
            const std::string name = lower(module);
            if (by_path ? contains(lower(path), name) || contains(lower(path), replace_all(name, "/", "-"))
                        : contains(name, software))
                return module;
        }
    }
    return {};
}

Fix Examination::restore(std::string_view filename) const {
    const auto is_it = [&](const auto& file) { return after_last(file.first, '/') == filename; };
    for (const Distribution& one : site.distributions) {
        if (std::ranges::any_of(files.at(one.info), is_it)) return reinstall_alone(one.name, one.version);
    }
    return {};
}

void examine_files(Examination& exam, const PythonLayout& layout, const BetterBuild& better_build,
                   HostFaults host_faults, const Strings& programs) {
    if (!layout.fault.empty()) {
        exam.report(codes::broken_environment, Severity::error, layout.fault,
                    {"Bring back the Python that it was made with, or make the environment anew", {}});
    }
    for (const std::string& file : exam.site.unrun_code) {
        exam.report(codes::startup_code, Severity::note,
                    file + " may change what Python imports, and was not run. --run would follow it", {});
    }
    examine_builds(exam, better_build, host_faults);
    examine_packages(exam);
    examine_libraries(exam, programs);
}

Strings gpu_packages(const Examination& exam) {
    Strings titles;
    for (const Pick& pick : exam.environment.picks) {
        if (pick.build) titles.push_back(pick.title());
    }
    return titles;
}

Fix reinstall_alone(const std::string& name, const Version& version) {
    return Fix::command({Install{{name + "==" + version.text()}, {"--force-reinstall", "--no-deps"}}});
}

Strings ImportedFramework::loaded_libraries() const {
    Strings paths;
    for (const std::string& pattern : row.loads) {
        const std::string whole = fmt::format("{}/{}", folder(), pattern);
        const std::string parent(before_last(whole, '/'));
        for (const std::string& name : list_directory(parent)) {
            if (matches_pattern(std::string(after_last(whole, '/')), name))
                paths.push_back(fmt::format("{}/{}", parent, name));
        }
    }
    return paths;
}

}  // namespace wg
