#include "hosts/target_finder.hpp"

#include "base/quoting.hpp"
#include "hosts/detection.hpp"
#include "machine/gpu_names.hpp"
#include "machine/modules.hpp"
#include "machine/profile.hpp"
#include "os/files.hpp"
#include "probe/python_layout.hpp"
#include "probe/software.hpp"

namespace wg {
namespace {

void override_gpus(const Setup& setup, bool from_profile, Host& host) {
    const std::vector<Setting> names = setup.settings.all({"gpu"});
    if (names.empty()) return;
    std::vector<Gpu> gpus = named_gpus(names, setup.facts.hardware);
    // A card that this machine does not have is in another machine, whose driver is unknown.
    const auto is_here = [&](const Gpu& own) {
        return std::ranges::any_of(gpus, [&](const Gpu& gpu) {
            return gpu.runtime == own.runtime && (own.arch.empty() || own.arch == gpu.arch);
        });
    };
    if (gpus.empty() || (!from_profile && std::ranges::none_of(host.gpus, is_here))) {
        host.driver = host.cuda_compat = host.l4t = host.amdgpu = std::nullopt;
        host.driver_problems.clear();
        host.sources.erase("driver");
        host.notices = {};
    }
    const std::string machine = gpus.empty() ? "" : setup.facts.hardware.machine_of(gpus.front());
    if (!machine.empty() && !from_profile) host.platform.machine = machine;
    host.notices.remove(codes::unknown_gpu);
    host.gpus = std::move(gpus);
    host.sources["gpus"] = names.front().place;
}

void override_facts(const Setup& setup, Host& host) {
    const Settings& settings = setup.settings;
    if (const Setting* driver = settings.find("driver")) {
        host.driver = at_place(driver->place, [&] { return parse_dotted(driver->value, "the driver", "535.183.01"); });
        if (host.driver < Dotted(100, 0)) {
            throw bad_input(quote(driver->value) + " looks like a CUDA version",
                            "A driver reads like 535.183.01; nvidia-smi shows it.")
                .at(driver->place);
        }
        host.sources["driver"] = driver->place;
        host.driver_problems.erase("nvidia");
        host.notices.remove(codes::no_driver);
        if (host.gpus.empty() && settings.find("gpu") == nullptr)
            host.gpus.push_back({Runtime::cuda, "an NVIDIA GPU", {}});
    }
    if (const Setting* platform = settings.find("platform")) {
        const auto own_glibc = host.platform.glibc;
        at_place(platform->place, [&] { host.platform.set_from_tag(platform->value); });
        if (host.platform.os == Os::gnu_linux && !host.platform.glibc && !host.platform.musl) {
            Host here;
            detect_platform(Root(), here);
            host.platform.glibc = here.platform.glibc;
        }
        host.sources["platform"] = platform->place;
        if (host.platform.glibc != own_glibc) host.sources["libc"] = platform->place;
    }
    if (const Setting* glibc = settings.find("glibc"); glibc != nullptr && host.platform.os == Os::gnu_linux) {
        host.platform.glibc = at_place(glibc->place, [&] { return parse_dotted(glibc->value, "glibc", "2.28"); });
        host.platform.musl.reset();
        host.sources["libc"] = glibc->place;
    }
    if (const auto glibc = host.platform.glibc; glibc && ((*glibc)[0] != 2 || glibc->size() < 2 || (*glibc)[1] > 99)) {
        throw bad_input(fmt::format("there is no glibc {}", glibc->text()), "It reads like 2.28.")
            .at(host.sources["libc"]);
    }
}

void choose_python(const Settings& settings, const AskInterpreter& interpreter, Host& host) {
    const Setting* python = settings.find("python");
    if (const auto version = python == nullptr ? std::nullopt : Python::parse(python->value)) {
        host.python = *version;
        host.sources["python"] = python->place;
    } else if (python != nullptr || host.python.version.size() == 0) {
        const Interpreter active = interpreter();
        host.python = active.python;
        host.sources["python"] = active.executable;
    }
}

void warn_of_early_driver(const HardwareFacts& facts, Host& host) {
    for (const Gpu& gpu : host.gpus) {
        const auto first = host.driver && gpu.runtime == Runtime::cuda ? facts.first_driver(gpu) : std::nullopt;
        if (!first || host.driver->reaches(*first)) continue;
        host.notices.warn(codes::driver_predates_gpu,
                          fmt::format("driver {} probably does not know {}, which came with {}", host.driver->text(),
                                      gpu.title(), first->text()));
    }
}

/// Those of `--host`, unless a higher layer names the target in another way.
std::vector<Setting> profile_files(const Settings& settings, Reach reach) {
    std::vector<Setting> files = settings.all({"host"});
    for (const Setting* rival : {settings.find("root"), settings.find("partition")}) {
        if (rival == nullptr || files.empty()) continue;
        if (rival->layer == files.front().layer)
            throw bad_input(fmt::format("{} and {} each name a target: choose one", files.front().place, rival->place));
        if (rival->layer > files.front().layer) files.clear();
    }
    if (reach == Reach::partitions) files.clear();
    return files;
}

}  // namespace

std::vector<Host> load_hosts(const Setup& setup, Reach reach, const AskInterpreter& interpreter,
                             const PythonLayout* environment) {
    const Settings& settings = setup.settings;
    const std::vector<Setting> files = profile_files(settings, reach);
    std::vector<Host> hosts;
    hosts.reserve(files.size() + 1);
    for (const Setting& file : files) hosts.push_back(read_host(setup, file, files.size() > 1));
    if (files.empty()) hosts = compute_nodes(setup, detect_host(setup, reach == Reach::instant), reach, environment);
    const bool names_gpus = settings.find("gpu") != nullptr;
    for (Host& host : hosts) {
        override_gpus(setup, !files.empty() || !host.name.empty(), host);
        const bool wants_none = names_gpus && host.gpus.empty();
        override_facts(setup, host);
        // The hook's guard holds for every Python, so any will do.
        if (reach == Reach::instant) host.python = {Dotted(3, 12)};
        if (reach != Reach::instant) choose_python(settings, interpreter, host);
        apply_modules(setup.facts, host);
        if (wants_none || (host.is_partition && host.gpus.empty())) {
            host.gpus.clear();
            host.toolkit.reset();
        }
        if (!files.empty() || names_gpus || settings.find("driver") != nullptr)
            warn_of_early_driver(setup.facts.hardware, host);
    }
    return hosts;
}

std::vector<Gpu> named_gpus(const std::vector<Setting>& values, const HardwareFacts& facts) {
    std::vector<Gpu> gpus;
    for (const Setting& value : values) {
        const Strings names = split_gpu_names(value.value);
        for (const std::string& name : names) {
            if (lower(name) != "none") {
                gpus.push_back(at_place(value.place, [&] { return parse_one_gpu(name, facts); }));
            } else if (names.size() > 1 || values.size() > 1) {
                throw bad_input("'none' contradicts the other GPUs").at(value.place);
            }
        }
    }
    return gpus;
}

std::vector<Host> TargetFinder::hosts(Reach reach) {
    return load_hosts(setup, reach, [this] { return interpreter(); }, environment_ ? &*environment_ : nullptr);
}

void TargetFinder::follow_environment(const std::string& python) try {
    if (!python.empty()) environment_ = read_python_layout(python, setup.variables);
} catch (const Error&) {
    return;  // Its files do not tell what it has.
}

Target TargetFinder::target(std::vector<Host> hosts) const {
    return {std::move(hosts), setup.facts, setup.settings.flag("match-toolkit")};
}

std::string TargetFinder::python_prefix() const {
    return interpreter_ ? interpreter_->prefix : prefix_of_program(python_path());
}

std::string TargetFinder::python_path() const {
    const Setting* named = setup.settings.find("python");
    if (named == nullptr || Python::parse(named->value))
        return python_.empty() ? find_active_python(setup.variables) : python_;
    return at_place(named->place, [&] { return find_python(named->value, setup.variables); });
}

const Interpreter& TargetFinder::interpreter() {
    if (interpreter_) return *interpreter_;
    const std::string path = python_path();
    if (path.empty()) throw environment_error("there is no Python on PATH", "Name the target's with --python 3.12.");
    const Setting* named = setup.settings.find("python");
    const bool is_projects = named != nullptr && named->is_from_folder() && exists(named->value);
    try {
        if (is_projects || spares_python_) {
            const PythonLayout layout = read_python_layout(path, setup.variables);
            return interpreter_.emplace(Interpreter{path, layout.python, layout.prefix});
        }
    } catch (const Error& error) {
        const char* hint = "A program that a project's file names is not started. Pass it as --python.";
        if (is_projects) throw Error(error.fault(), error.what(), hint).at(named->place);
    }
    return interpreter_.emplace(describe_interpreter(path, setup.variables, setup.cache));
}

}  // namespace wg
