// What a framework's import would load, and then the other GPU packages.
#include "base/quoting.hpp"
#include "contents/elf.hpp"
#include "contents/readers.hpp"
#include "doctor/examination.hpp"
#include "judge/needs.hpp"
#include "probe/loader.hpp"

namespace wg {
namespace {

using Object = Loader::Object;

/// `cudnn` of `libcudnn_ops.so.9`.
std::string software_of(std::string_view filename) {
    const std::string name = lower(Library{std::string(filename)}.original_name());
    return std::string(before(name.starts_with("lib") ? std::string_view(name).substr(3) : name, "_"));
}

/// A real driver is tens of megabytes and talks to the kernel. A stub's `cuInit` just returns error 34.
bool is_stub(const Object& object) {
    if (contains(real_path(object.path), "/stubs/")) return true;
    FileSource file(object.path);
    if (file.size() > (1 << 20) || has(read_imports(file), "ioctl")) return false;
    const std::string code = file.read(0, file.size());
    return contains(code, std::string_view("\xB8\x22\0\0\0", 5)) || contains(code, "\x40\x04\x80\x52");
}

/// Detection tells a forward-compatible libcuda from a stray one. Where the driver was only named, a newer one may be.
bool may_be_compat(const Dotted& version, const Host& host) {
    return version == host.cuda_compat ||
           (version > host.driver && !host.notices.contains(codes::driver_library_mismatch));
}

class LibraryExam {
public:
    /// With no `framework`, only the other packages are loaded.
    LibraryExam(Examination& exam, const ImportedFramework* framework)
        : exam_(exam),
          framework_(framework),
          loader_(exam.python, exam.variables),
          own_copies_(exam.shared_libraries) {}

    void run(const Strings& programs) {
        first_of_framework_ = loader_.objects().size();
        if (framework_ != nullptr) import_framework();
        for (const std::string& path : programs) loader_.open(absolute_path(path));
        examine_missing();
        load_extensions();
        for (const auto& [path, cause] : loader_.broken())
            exam_.report(codes::broken_package, Severity::error, fmt::format("{}: {}", path, cause),
                         fix_for_file(path));
        exam_.on_each_target([this] { examine_glibc(); });
        examine_openmp();
        const size_t first_of_others = loader_.objects().size();
        for (const Pick& pick : exam_.environment.picks) {
            if (pick.rule.role == Role::framework) continue;
            for (const std::string& path : exam_.picks.gpu_libraries(pick)) loader_.open(path);
        }
        examine_substitutes(first_of_others);
        examine_libstdcxx();
        exam_.on_each_target([this] { examine_driver(); });
    }

private:
    void import_framework() {
        const Strings paths = framework_->loaded_libraries();
        if (!paths.empty()) loader_.open(paths.front());
        preload_as_torch_does(try_read_file(framework_->folder() + "/__init__.py").value_or(""));
        for (const std::string& path : paths) loader_.open(path);
        // cuDNN is a small library that opens its parts by name when they are first used.
        for (size_t i = 0; i < loader_.objects().size(); ++i) {
            const Object& object = loader_.objects()[i];
            if (!object.name.starts_with("libcudnn.")) continue;
            for (const auto& [name, path] : own_copies_) {
                if (name.starts_with("libcudnn_")) loader_.open(name, &object);
            }
        }
    }

    void load_extensions() {
        for (const Pick& pick : exam_.environment.picks) {
            if (!pick.has_libraries()) continue;
            for (const LinkedLibrary& library : pick.linkage->libraries) {
                if (!library.imports.empty()) loader_.open(pick.site + "/" + library.path);
            }
        }
    }

    /// A torch that looks at what it has mapped then opens nvidia's libraries by their paths, in the order in which
    /// it lists their patterns. Those that were not loaded before are then safe from LD_LIBRARY_PATH.
    void preload_as_torch_does(std::string_view source) {
        if (!contains(source, "/proc/self/maps")) return;
        for (const std::string_view text : split(source, '"')) {
            if (!text.starts_with("lib") || !text.ends_with(".so.*[0-9]")) continue;
            for (const auto& [name, path] : own_copies_) {
                if (contains(path, "/nvidia/") && matches_pattern(std::string(text), name)) loader_.open(path);
            }
        }
    }

    /// How to stop `object` from being picked.
    [[nodiscard]] Fix way_out(const Object& object, const std::string& module) const {
        if (object.found_by == "LD_PRELOAD") return Fix::command({SetVariable{"LD_PRELOAD", {}}});
        if (!module.empty()) return Fix::command({UnloadModule{module}});
        const std::string folder(before_last(object.path, '/'));
        if (object.found_by != "LD_LIBRARY_PATH")
            return {fmt::format("Remove {}, or take its folder out of the {}", object.path, object.found_by), {}};
        Strings rest = to_strings(words(exam_.variables["LD_LIBRARY_PATH"], ":"));
        std::erase_if(rest, [&](const std::string& entry) { return absolute_path(entry) == folder; });
        return Fix::command(
            {SetVariable{"LD_LIBRARY_PATH", rest.empty() ? std::nullopt : std::optional(join(rest, ":"))}});
    }

    [[nodiscard]] bool is_asked_for(const std::string& package) const {
        return std::ranges::any_of(framework_->pick.needs(), [&](const Requirement& need) {
            return need.name == package || !need.extras.empty();
        });
    }

    /// For a library that is missing or spoiled.
    [[nodiscard]] Fix fix_for_file(const std::string& path) const {
        const std::string name(after_last(path, '/'));
        if (Fix fix = exam_.restore(name); !fix.empty()) return fix;
        const std::string software = software_of(name);
        if (framework_ != nullptr && (framework_->row.has_library(name) || path.starts_with(framework_->folder())))
            return reinstall_alone(framework_->row.name, framework_->pick.version);
        // An install brings the packages that the framework asks for, and leaves the rest as it is.
        if (framework_ != nullptr && (software.starts_with("cu") || software.starts_with("nv") || software == "nccl")) {
            Install install{{framework_->pin()}};
            // A Jetson's torch links cuDSS, and does not ask for it.
            const auto supplier = supplier_of(name, cuda_major(framework_->pick), exam_.target().facts());
            if (supplier && !is_asked_for(supplier->package)) install.requirements = {supplier->requirement};
            return Fix::command({install});
        }
        return {fmt::format("Install the system package that has {}{}", name,
                            software == "gomp" ? ": apt-get install libgomp1" : ""),
                {}};
    }

    void examine_missing() {
        Strings seen;
        for (const auto& [name, needed_by] : loader_.missing()) {
            const auto own = own_copies_.find(name);
            // The driver is the host's matter, and torch itself falls back on the copies in nvidia's packages.
            if (name.starts_with("libcuda.") || name.starts_with("libnvidia-") || has(seen, name) ||
                (own != own_copies_.end() &&
                 (contains(own->second, "/nvidia/") || loader_.broken().contains(own->second))))
                continue;
            seen.push_back(name);
            exam_.report(codes::missing_library, Severity::error,
                         fmt::format("{} needs {}, which the loader would not find", needed_by->path, name),
                         fix_for_file(name));
        }
    }

    /// A symbol that the process needs, that the wheel's copy has and the substitute lacks.
    [[nodiscard]] std::string lost_symbol(const Object& substitute, const std::string& own) const {
        for (const Object& user : loader_.objects()) {
            if (!has(user.elf.needed, substitute.name) && !has(user.elf.needed, substitute.elf.soname)) continue;
            FileSource user_file(user.path);
            FileSource substitute_file(substitute.path);
            FileSource own_file(own);
            Strings lacking = read_imports(user_file);
            remove_exported(substitute_file, lacking);
            Strings elsewhere = lacking;
            remove_exported(own_file, elsewhere);
            const auto lost = std::ranges::find_if(
                lacking, [&](const std::string& symbol) { return !std::ranges::binary_search(elsewhere, symbol); });
            if (lost != lacking.end())
                return fmt::format(", and lacks {}, which {} needs", *lost, after_last(user.path, '/'));
        }
        return {};
    }

    void report_substitute(const Object& object, const std::string& own, const std::string& lost) {
        const std::string software = software_of(after_last(own, '/'));
        std::string module = exam_.module_behind(object.path, software);
        if (module.empty()) module = exam_.module_behind(object.path, "cuda");
        // torch refuses a cuDNN older than its own, which shows in no symbol.
        exam_.report(codes::library_shadowed,
                     !lost.empty() || software == "cudnn" ? Severity::error : Severity::warning,
                     fmt::format("{}{} would be loaded through {} in place of the environment's own {}{}",
                                 real_path(object.path), module.empty() ? "" : ", of module " + module + ",",
                                 object.found_by, own, lost),
                     way_out(object, module));
    }

    /// Other packages than torch may be meant to take the system's libraries, so only a lost symbol counts for them.
    void examine_substitutes(size_t first_of_others) {
        Strings reported;
        for (size_t i = 0; i < loader_.objects().size(); ++i) {
            const Object& object = loader_.objects()[i];
            const auto own = own_copies_.find(object.found_by == "LD_PRELOAD" ? object.elf.soname : object.name);
            if (own == own_copies_.end() || !object.found_by.starts_with("LD_") ||
                real_path(own->second) == real_path(object.path))
                continue;
            const std::string software = software_of(own->first);
            const std::string key = software + std::string(before_last(object.path, '/'));
            if (has(reported, key)) continue;
            const std::string lost = loader_.broken().contains(own->second) ? "" : lost_symbol(object, own->second);
            if (lost.empty() && (i >= first_of_others || framework_ == nullptr)) continue;
            reported.push_back(key);
            report_substitute(object, own->second, lost);
        }
    }

    /// The first version of a family, such as `GLIBC`, that `user` needs and that `is_met` denies.
    static std::string unmet_version(const Object& user, std::initializer_list<std::string_view> families,
                                     const std::function<bool(const std::string&, const Dotted&)>& is_met) {
        for (const std::string& version : user.elf.needed_versions) {
            const auto number = Dotted::parse(after(version, "_"));
            if (number && is_one_of(before(version, "_"), families) && !is_met(version, *number)) return version;
        }
        return {};
    }

    void examine_glibc() {
        const auto glibc = exam_.target().platform().glibc;
        if (!glibc || framework_ == nullptr) return;
        for (const Object& user : loader_.objects()) {
            const std::string version = unmet_version(
                user, {"GLIBC"}, [&](const auto&, const Dotted& number) { return number.series() <= glibc; });
            if (version.empty() || !user.path.starts_with(framework_->site)) continue;
            return exam_.report(
                codes::glibc_too_old, Severity::error,
                fmt::format("{} needs {}, and the target has glibc {}", user.path, version, glibc->text()),
                Fix::command({Install{{framework_->row.name}, {"--force-reinstall"}}}));
        }
    }

    void examine_libstdcxx() {
        const auto provider = std::ranges::find(loader_.objects(), "libstdc++.so.6",
                                                [](const Object& object) { return object.elf.soname; });
        const auto is_told = [](const Finding& one) { return one.code == codes::libstdcxx_too_old; };
        if (provider == loader_.objects().end() || std::ranges::any_of(exam_.on_target.front(), is_told)) return;
        for (const Object& user : loader_.objects()) {
            const std::string version = unmet_version(
                user, {"GLIBCXX", "CXXABI"},
                [&](const std::string& name, const auto&) { return has(provider->elf.defined_versions, name); });
            if (version.empty()) continue;
            return exam_.report(codes::libstdcxx_too_old, Severity::error,
                                fmt::format("{} needs {}, which {} does not have", user.path, version, provider->path),
                                provider->found_by.starts_with("LD_")
                                    ? way_out(*provider, exam_.module_behind(provider->path, "gcc"))
                                    : Fix{"Load a newer gcc module, or install a newer libstdc++", {}});
        }
    }

    void examine_openmp() {
        Strings runtimes;
        for (const Object& object : loader_.objects()) {
            if (is_one_of(software_of(after_last(object.path, '/')), {"gomp", "omp", "iomp5"}))
                add_once(runtimes, object.path);
        }
        const bool pinned = !exam_.variables.first_of({"GOMP_CPU_AFFINITY", "OMP_PROC_BIND"}).empty();
        // A renamed copy cannot stand in for the system's, so a program built with -fopenmp gets both.
        const bool renamed = runtimes.size() == 1 && contains(after_last(runtimes.front(), '/'), "libgomp-");
        const Object* system = pinned && renamed ? loader_.open("libgomp.so.1") : nullptr;
        if (system != nullptr) add_once(runtimes, system->path);
        if (runtimes.size() < 2) return;
        exam_.report(
            codes::two_openmp, Severity::warning,
            fmt::format("{} OpenMP runtimes would be loaded{}: {}{}", runtimes.size(),
                        system == nullptr ? "" : " by a program that also uses OpenMP itself", in_words(runtimes),
                        pinned ? ". With GOMP_CPU_AFFINITY or OMP_PROC_BIND set, that can leave one thread" : ""),
            pinned ? Fix::command({SetVariable{"GOMP_CPU_AFFINITY", {}}, SetVariable{"OMP_PROC_BIND", {}}})
                   : Fix{"Link against torch's copy, or build torch against the system's", {}});
    }

    void examine_driver() {
        const auto uses_cuda = [](const Pick& pick) { return pick.is_for(Runtime::cuda); };
        const bool is_known = framework_ != nullptr && framework_->pick.stack() != nullptr;
        if (is_known && std::ranges::none_of(exam_.environment.picks, uses_cuda)) return;
        const Object* library = loader_.open("libcuda.so.1", loader_.objects().size() > first_of_framework_
                                                                 ? &loader_.objects()[first_of_framework_]
                                                                 : nullptr);
        if (library == nullptr) return;
        const Host& host = exam_.target().hosts().front();
        const std::string path = real_path(library->path);
        const auto version = Dotted::parse(after(after_last(path, '/'), "libcuda.so."));
        if (is_stub(*library)) {
            exam_.report(codes::stub_libcuda, Severity::error,
                         fmt::format("{}, found through {}, is a stub for linking, not the driver: {}", library->path,
                                     library->found_by,
                                     framework_ != nullptr ? framework_->row.name + " will fall back to the CPU"
                                                           : "no GPU will be found"),
                         way_out(*library, {}));
        } else if (version && (*version)[0] > 1 && host.driver && version != host.driver &&
                   library->found_by.starts_with("LD_") && !may_be_compat(*version, host) && !host.wsl) {
            exam_.report(codes::driver_library_mismatch, Severity::error,
                         fmt::format("{}, found through {}, is not of the kernel's driver, {}", path, library->found_by,
                                     host.driver->text()),
                         way_out(*library, {}));
        }
    }

    Examination& exam_;
    const ImportedFramework* framework_;
    Loader loader_;
    size_t first_of_framework_ = 0;
    const std::map<std::string, std::string>& own_copies_;
};

}  // namespace

void examine_libraries(Examination& exam, const Strings& programs) {
    try {
        for (const ImportedFramework& framework : exam.frameworks) LibraryExam(exam, &framework).run(programs);
        if (exam.frameworks.empty()) LibraryExam(exam, nullptr).run(programs);
        exam.on_each_target([&] { examine_preloads(exam); });
    } catch (const Error& error) {
        exam.turn.reset();
        exam.report(codes::broken_package, Severity::error, fmt::format("a library cannot be read: {}", error.what()),
                    {"Install the package that has it anew", {}});
    }
}

}  // namespace wg
