#pragma once

#include "facts/table.hpp"
#include "gpu/stack.hpp"
#include "packaging/platform.hpp"
#include "packaging/requirement.hpp"

namespace wg {

enum class Role {
    ordinary,
    /// Others are compiled against it: torch. Tables spell it `anchor`.
    framework,
    /// Is compiled against one build of a framework, and its untagged file against the framework's untagged one.
    companion,
    /// Has GPU code of its own, whose stack its tag, its name or its row states.
    extension,
    /// Runs on a CPU too, whatever GPU code it holds.
    neutral,
    /// A library of one CUDA major.
    runtime,
    /// Has no build of its own to judge, but a vendor index may supply it.
    support,
};

/// How closely a build's stack must agree with its framework's.
enum class Match {
    exact,
    /// Any CUDA of its major will do, but its own is the first choice. Nothing shows that the same holds for ROCm.
    loose,
    major,
};

struct PackageRule {
    Role role = Role::ordinary;
    /// The framework that it is, or that its row says it is compiled against.
    std::string framework;
    /// Its row says that it is compiled against none.
    bool stands_alone = false;
    /// The vendor index that has it.
    std::string index;
    /// A namesake on another index is not this package.
    bool only_on_index = false;
    std::optional<Stack> stack;
    Match match = Match::exact;
    /// Its publisher compiles it for the same GPUs as its framework.
    bool same_kernels = false;
    std::string oldest_gpu;
    std::string floor_gpu;
    /// The library that it compiles with at run time: `nvidia-cuda-nvrtc`.
    std::string compiler;
    /// It is neutral, but takes any GPU that the driver offers it, and then fails where it has no code.
    bool takes_gpu = false;
    /// The architectures on which its usual work needs none of the libraries that have only PTX for them.
    Strings spare_ptx;
    /// It is neutral only in that its Python code goes on where its libraries fail.
    bool catches_failure = false;
    /// Some release of it has a row in `builds`.
    bool has_rows = false;
    /// Names the projects that are the same software for other stacks.
    std::string siblings;

    [[nodiscard]] bool has_builds() const {
        return role == Role::framework || role == Role::companion || role == Role::extension ||
               (role == Role::neutral && has_rows);
    }
    /// Its version.py names its stack, as torch's does.
    [[nodiscard]] bool states_its_build() const { return role == Role::framework || role == Role::companion; }
    /// What a build brings along, in versions that follow from its stack.
    [[nodiscard]] bool is_gpu_library() const { return role == Role::runtime || role == Role::support; }
    /// The CUDA runtime itself, whose version is that of CUDA.
    [[nodiscard]] bool is_cuda_itself() const { return role == Role::runtime && match == Match::exact; }
};

/// A package that others are compiled against.
struct Framework {
    std::string name;
    /// What stands before its version in their tags: `torch` in `cu12torch2.4`.
    Strings tags;
    /// Shell patterns for the libraries that they link against.
    Strings libraries;
    /// Its C++ namespaces and its C functions. A final `*` stands for any ending.
    Strings symbols;
    /// Shell patterns for the libraries in its folder that its import loads, in that order.
    Strings loads;
    /// Whose Python interface it has; empty if that is not known.
    std::string api;
    /// Shell patterns for the libraries that are small enough to read where a release has no row of symbols.
    Strings small_libraries;

    [[nodiscard]] bool has_library(const std::string& filename) const;
    [[nodiscard]] bool has_symbol(std::string_view symbol) const;
};

/// Whether the URL has `{channel}` in it. No page then lists every channel.
inline bool is_channel_pattern(std::string_view url) {
    return contains(url, "{channel}");
}

/// A publisher's index, with a channel for each stack.
struct VendorIndex {
    std::string name;
    std::string url;
    /// The package by which its mirrors and channels are known.
    std::string framework;
    /// Folders that each hold another set of channels, such as `nightly`.
    Strings tracks;

    [[nodiscard]] bool is_pattern() const { return is_channel_pattern(url); }
};

/// Of the vendor index at `index`, which may be a pattern.
std::string channel_url(const std::string& index, std::string_view channel);

/// The release of its framework that a companion's release goes with.
struct Pairing {
    Version built_for;
    Requirement accepts;
    /// The metadata does not ask for the framework, so installers do not fetch it.
    bool undeclared = false;
};

/// A file that an index is known to hold.
struct KnownFile {
    /// A channel of a vendor index, `root` for that index's own folder, or `default` for the default index.
    std::string channel;
    std::string filename;
};

/// What data/ says about packages: the part that each plays, and what it goes with.
class PackageFacts {
public:
    explicit PackageFacts(const Tables& tables) : tables_(tables) {}

    /// For the package as a whole.
    [[nodiscard]] const PackageRule& rule(const std::string& name) const;
    /// For one release, or with none for the whole.
    [[nodiscard]] PackageRule rule(const std::string& name, const Version* version) const;
    /// The built-in ones first. A row that names no framework is about the very first.
    [[nodiscard]] const std::vector<Framework>& frameworks() const;
    [[nodiscard]] bool is_framework(const std::string& name) const { return rule(name).role == Role::framework; }
    [[nodiscard]] bool is_gpu_library(const std::string& name) const { return rule(name).is_gpu_library(); }
    /// Whether any package may be compiled against it, as against a framework or NumPy.
    [[nodiscard]] bool is_compiled_against(const std::string& name) const {
        return is_framework(name) || !tables_.about("interfaces", name).empty();
    }
    [[nodiscard]] std::vector<VendorIndex> vendor_indexes() const;
    /// What it can be compiled beside.
    [[nodiscard]] std::vector<Requirement> build_limits(const std::string& name, const Version& version) const;
    /// Whether its source seldom compiles for a Python that came after its wheels.
    [[nodiscard]] bool is_hard_to_compile(const std::string& name) const {
        return std::ranges::any_of(tables_.about("cautions", name),
                                   [](const Row* row) { return !(*row)["hard_to_compile"].empty(); });
    }
    /// Those of data/sources.tsv that have the package.
    [[nodiscard]] const std::vector<const Row*>& source_rows(const std::string& name) const {
        return tables_.about("sources", name);
    }
    [[nodiscard]] Strings packages_with_sources() const;
    [[nodiscard]] Strings community_sources() const;
    /// A framework, and those of its companions that a vendor index has.
    [[nodiscard]] Strings family(const std::string& framework) const;
    /// The families of all frameworks that have a vendor index.
    [[nodiscard]] Strings families() const;

    /// Packages worth fetching early: those that every build needs, or with a `stack` those of that build alone.
    /// With no version, those of the newest.
    [[nodiscard]] Strings usual_needs(const std::string& name, const Version* version, const Stack* stack,
                                      const Platform& platform) const;
    /// The other projects that are the same software for another stack.
    [[nodiscard]] Strings siblings(const std::string& name) const;
    /// What to do about a package that uses no GPU unless one of certain others is `installed`; empty if all is well.
    [[nodiscard]] std::string cpu_only_advice(const std::string& name, const Strings& installed, bool is_needed) const;
    [[nodiscard]] std::optional<Pairing> pairing(const std::string& name, const Version& version) const;
    /// Limits that the release's metadata omits.
    [[nodiscard]] std::vector<Requirement> bounds(const std::string& name, const Version& version,
                                                  const Platform& platform) const;

    /// The stack that a file's dependencies pin.
    [[nodiscard]] std::optional<Stack> stack_of_dependencies(const std::vector<Requirement>& requirements) const;
    /// Requirements that bar the runtime libraries of one CUDA version, and so every build that needs them.
    [[nodiscard]] Strings runtime_bans(const Stack& stack) const;
    /// The packages with known files that builds for `runtime` need from a vendor index.
    [[nodiscard]] Strings support_packages(const std::string& index, Runtime runtime) const;
    [[nodiscard]] std::vector<KnownFile> known_files(
        const std::string& name, const std::function<bool(std::string_view channel)>& is_wanted = {}) const;
    /// Those that hold any of them.
    [[nodiscard]] Strings known_channels(const std::string& name) const;

private:
    [[nodiscard]] PackageRule rule_of(const Row& row, const std::string& name) const;

    const Tables& tables_;
    mutable std::vector<Framework> frameworks_;
    mutable std::unordered_map<std::string, PackageRule> rules_;
};

}  // namespace wg
