#pragma once

#include "base/dotted.hpp"
#include "packaging/marker.hpp"

namespace wg {

enum class Os { gnu_linux, windows, macos };

std::string_view os_name(Os os);

/// An operating system and processor, as far as wheels care.
struct Platform {
    Os os = Os::gnu_linux;
    /// `x86_64`, `aarch64`…, whatever the system itself calls it.
    std::string machine = "x86_64";
    std::optional<Dotted> glibc;
    std::optional<Dotted> musl;
    std::optional<Dotted> macos_version;
    std::string kernel;

    /// Takes a wheel's platform tag (`manylinux_2_28_x86_64`, `win_amd64`), keeping what that does not state.
    void set_from_tag(std::string_view tag);
    /// `linux_x86_64`, `win_amd64` or `macosx_arm64`.
    [[nodiscard]] std::string family() const;
    /// Platform tags, best first, in pip's order.
    [[nodiscard]] Strings tags() const;
};

/// Maps `amd64` and `arm64` to the names in `Platform::machine`. Throws on an unknown one.
std::string normalize_machine(std::string_view machine);
/// The glibc that a manylinux tag needs.
std::optional<Dotted> glibc_of_tag(std::string_view tag);

/// A CPython version and its ABI.
struct Python {
    Dotted version;
    bool free_threaded = false;

    /// `3.7`, `3.11.7` or `3.13t`.
    static std::optional<Python> parse(std::string_view text);
    /// `3.13t`.
    [[nodiscard]] std::string series() const { return version.series().text() + (free_threaded ? "t" : ""); }
    /// With three parts; a missing one is 0, as it is to pip.
    [[nodiscard]] std::string full_version() const;
    /// `cp37m`, `cp313t`.
    [[nodiscard]] std::string abi() const;
};

/// An invalid range allows every Python, as it does in pip.
bool allows_python(const std::string& requires_python, const Dotted& version);

MarkerEnvironment marker_environment(const Platform& platform, const Python& python);

/// Each mix of a system, a processor and a Python: uv takes markers to overlap on machines that nobody has, too.
std::vector<MarkerEnvironment> conceivable_environments();

}  // namespace wg
