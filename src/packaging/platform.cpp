#include "packaging/platform.hpp"

#include <ranges>

#include "base/error.hpp"
#include "base/quoting.hpp"
#include "packaging/specifier.hpp"

namespace wg {
namespace {

/// The glibc minors that had names before PEP 600.
constexpr std::array<std::pair<std::string_view, int>, 3> legacy_manylinux = {
    {{"manylinux1_", 5}, {"manylinux2010_", 12}, {"manylinux2014_", 17}}};

const Dotted& default_macos() {
    static const Dotted version(14, 0);
    return version;
}

/// `2.28` of `manylinux_2_28_x86_64`.
std::optional<Dotted> version_in_tag(std::string_view tag) {
    const Views parts = split(tag, '_');
    return parts.size() < 4 ? std::nullopt : Dotted::parse(fmt::format("{}.{}", parts[1], parts[2]));
}

Strings linux_tags(const Platform& platform) {
    Strings tags;
    const std::string& machine = platform.machine;
    if (platform.musl) {
        for (int minor = (*platform.musl)[1]; minor >= 0; --minor) {
            tags.push_back(fmt::format("musllinux_{}_{}_{}", (*platform.musl)[0], minor, machine));
        }
    } else if (platform.glibc) {
        const int oldest = machine == "x86_64" || machine == "i686" ? 5 : 17;
        for (int minor = (*platform.glibc)[1]; minor >= oldest; --minor) {
            tags.push_back(fmt::format("manylinux_2_{}_{}", minor, machine));
            for (const auto& [name, its_minor] : legacy_manylinux) {
                if (minor == its_minor) tags.push_back(std::string(name) + machine);
            }
        }
    }
    tags.push_back("linux_" + machine);
    return tags;
}

Strings macos_tags(const Platform& platform) {
    const Dotted version = platform.macos_version.value_or(default_macos());
    const bool intel = platform.machine == "x86_64";
    const Views formats =
        intel ? Views{"x86_64", "intel", "fat64", "fat3", "universal2", "universal"} : Views{"arm64", "universal2"};
    Strings tags;
    for (int major = version[0]; major >= 11; --major) {
        for (const std::string_view format : formats) tags.push_back(fmt::format("macosx_{}_0_{}", major, format));
    }
    for (int minor = version[0] > 10 ? 16 : version[1]; minor >= 4; --minor) {
        for (const std::string_view format : intel ? formats : Views{"universal2"}) {
            tags.push_back(fmt::format("macosx_10_{}_{}", minor, format));
        }
    }
    return tags;
}

std::string machine_as_python_says(const Platform& platform) {
    const bool arm = platform.machine == "aarch64";
    if (platform.os == Os::macos && arm) return "arm64";
    if (platform.os != Os::windows) return platform.machine;
    if (platform.machine == "i686") return "x86";
    return arm ? "ARM64" : "AMD64";
}

}  // namespace

std::string_view os_name(Os os) {
    constexpr std::array<std::string_view, 3> names = {"linux", "windows", "macos"};
    return names.at(static_cast<size_t>(os));
}

std::string normalize_machine(std::string_view machine) {
    static const Strings known = {"x86_64", "aarch64", "i686",    "ppc64le",    "ppc64",
                                  "s390x",  "armv7l",  "riscv64", "loongarch64"};
    std::string name = lower(machine);
    if (is_one_of(name, {"amd64", "x64", "x86-64"})) return "x86_64";
    if (name == "arm64") return "aarch64";
    if (is_one_of(name, {"x86", "i386"})) return "i686";
    if (!has(known, name)) throw bad_input("unknown machine " + quote(machine), "Use one of: " + join(known, ", "));
    return name;
}

std::optional<Dotted> glibc_of_tag(std::string_view tag) {
    for (const auto& [name, minor] : legacy_manylinux) {
        if (tag.starts_with(name)) return Dotted(2, minor);
    }
    return tag.starts_with("manylinux_") ? version_in_tag(tag) : std::nullopt;
}

void Platform::set_from_tag(std::string_view tag) {
    const std::string normal = replace_all(replace_all(lower(tag), "-", "_"), ".", "_");
    const std::string_view kind = before(normal, "_");
    const auto version = version_in_tag(normal);
    std::string_view rest = after(normal, "_");
    if (version) rest = after(after(rest, "_"), "_");

    if (is_one_of(kind, {"win", "win32", "windows"})) {
        os = Os::windows;
    } else if (is_one_of(kind, {"macosx", "macos"})) {
        os = Os::macos;
        if (version) macos_version = version;
    } else if (kind == "linux" || (kind == "musllinux" && version) || glibc_of_tag(normal)) {
        os = Os::gnu_linux;
        if (kind != "linux") glibc = glibc_of_tag(normal);
        if (kind != "linux") musl = glibc ? std::nullopt : version;
    } else {
        throw bad_input("unknown platform " + quote(tag),
                        "Use a wheel's tag: linux_x86_64, manylinux_2_28_aarch64, win_amd64, macosx_14_0_arm64.");
    }
    machine = normalize_machine(kind == "win32" ? "i686" : rest);
    if (os == Os::gnu_linux) return;
    glibc.reset();
    musl.reset();
    kernel.clear();
}

std::string Platform::family() const {
    if (os == Os::gnu_linux) return "linux_" + machine;
    if (os == Os::macos) return "macosx_" + machine_as_python_says(*this);
    return machine == "i686" ? "win32" : "win_" + lower(machine_as_python_says(*this));
}

Strings Platform::tags() const {
    if (os == Os::windows) return {family()};
    return os == Os::macos ? macos_tags(*this) : linux_tags(*this);
}

std::optional<Python> Python::parse(std::string_view text) {
    const bool free_threaded = text.ends_with('t');
    const auto version = Dotted::parse(free_threaded ? text.substr(0, text.size() - 1) : text);
    if (!version || version->size() < 2 || version->size() > 3) return std::nullopt;
    if ((*version)[0] < 2 || (*version)[0] > 3 || (*version)[1] > 99) return std::nullopt;
    return Python{*version, free_threaded};
}

std::string Python::full_version() const {
    return fmt::format("{}.{}.{}", version[0], version[1], version[2]);
}

std::string Python::abi() const {
    std::string_view flags = free_threaded ? "t" : "";
    if (version < Dotted(3, 8)) flags = version < Dotted(3, 3) ? "mu" : "m";
    return fmt::format("cp{}{}{}", version[0], version[1], flags);
}

MarkerEnvironment marker_environment(const Platform& platform, const Python& python) {
    const auto by_os = [&](const char* on_linux, const char* on_windows, const char* on_macos) {
        return std::array{on_linux, on_windows, on_macos}.at(static_cast<size_t>(platform.os));
    };
    std::string release = platform.kernel;
    if (release.empty() && platform.os == Os::macos) {
        // Darwin's number is 9 above macOS 11 to 15, and 1 below macOS 26 and later.
        const Dotted version = platform.macos_version.value_or(default_macos());
        const int darwin = version[0] >= 26 ? version[0] - 1 : version[0] + 9;
        release = fmt::format("{}.0.0", version[0] == 10 ? version[1] + 4 : darwin);
    }
    return {{{"implementation_name", "cpython"},
             {"implementation_version", python.full_version()},
             {"os_name", by_os("posix", "nt", "posix")},
             {"platform_machine", machine_as_python_says(platform)},
             {"platform_python_implementation", "CPython"},
             {"platform_release", release},
             {"platform_system", by_os("Linux", "Windows", "Darwin")},
             {"platform_version", ""},
             {"python_full_version", python.full_version()},
             {"python_version", python.version.series().text()},
             {"sys_platform", by_os("linux", "win32", "darwin")}},
            {}};
}

std::vector<MarkerEnvironment> conceivable_environments() {
    std::vector<MarkerEnvironment> all;
    for (const char* tag : {"linux_x86_64", "win_amd64", "macosx_arm64"}) {
        Platform platform;
        platform.set_from_tag(tag);
        for (const std::string_view machine : words("x86_64 aarch64 arm64 AMD64 ARM64 ppc64le s390x riscv64")) {
            for (int minor = 7; minor < 20; ++minor)
                all.emplace_back(marker_environment(platform, {Dotted(3, minor)})).values["platform_machine"] = machine;
        }
    }
    return all;
}

bool allows_python(const std::string& requires_python, const Dotted& version) {
    const auto pythons = SpecifierSet::parse_leniently(requires_python);
    if (!pythons || version.size() > 2) return !pythons || pythons->contains(Version::parse(version.text()));
    // A target that is just `3.12` may have any release of that series.
    constexpr int most_releases = 40;
    return std::ranges::any_of(std::views::iota(0, most_releases), [&](int patch) {
        return pythons->contains(Version::parse(fmt::format("{}.{}", version.text(), patch)));
    });
}

}  // namespace wg
