#pragma once

#include <span>
#include <variant>

#include "base/code.hpp"
#include "identify/identify.hpp"
#include "identify/linkage.hpp"

// The one answer to "do these two go together?".
namespace wg {

/// It is compiled against a framework, and must agree with it. A framework has this tie to itself.
struct BuiltAgainst {
    /// With the releases that the file's tag allows.
    Requirement framework;
    std::optional<Stack> stack;
    Match match = Match::exact;
    std::optional<bool> cxx11_abi;
    /// If any, it loads the one of these that suits its framework.
    std::vector<Stack> alternatives;

    /// Whether a build of the framework for `other` will do.
    [[nodiscard]] bool accepts(const Stack& other) const;
};

/// It is, or brings, one of several packages that hold the same library for different stacks.
struct HoldsLibrary {
    /// `nvidia-nccl`.
    std::string library;
    /// `nvidia-nccl-cu12`.
    std::string package;
    /// Of CUDA, for a runtime library; 0 for any other.
    int major = 0;
};

/// A Requirement is a bound that metadata omits. It binds only a package that is there.
using Tie = std::variant<BuiltAgainst, HoldsLibrary, Requirement>;

/// A package that is chosen, locked or installed.
struct Pick {
    std::string name;
    /// Its text is empty for a project that only a build could describe.
    Version version;
    PackageRule rule;
    std::optional<Build> build;
    std::vector<Tie> ties;
    /// Its GPU code may lie unused: it runs on a CPU too, and nobody asked for more.
    bool is_optional = false;
    /// It is a source archive, which has yet to be compiled.
    bool is_source = false;
    /// The user named it.
    bool is_requested = false;
    /// With those of its extras.
    LazyRequirements requirements = [] { return nullptr; };
    /// Null if it has no native code, or nobody has asked.
    const Linkage* linkage = nullptr;
    /// It has native code, and that could not be looked at.
    bool is_unseen = false;
    /// Gives null where they cannot be had. Asking may cost a request.
    std::function<const WrittenFiles*()> files;
    /// For a framework whose own libraries can be read: those of the symbols that it is seen to lack.
    std::function<Strings(Strings)> lacks;
    /// For an installed framework: what its libraries show, which a row about its release cannot outrank.
    std::function<std::optional<bool>()> has_cxx11_abi;
    /// The entry of `sys.path` that holds it, if it is installed.
    std::string site;
    /// The top-level folders and modules that it has there. Empty where nobody has looked.
    Strings folders;
    /// An installer would write to that folder.
    bool is_in_own_site = true;

    /// Its `requirements`, or none where they cannot be had.
    [[nodiscard]] std::span<const Requirement> needs() const {
        const std::vector<Requirement>* all = requirements();
        return all == nullptr ? std::span<const Requirement>() : *all;
    }
    /// Null if it is compiled against no framework.
    [[nodiscard]] const BuiltAgainst* built_against() const;
    /// Null if it has no build, or that does not say.
    [[nodiscard]] const Stack* stack() const { return build && build->stack ? &*build->stack : nullptr; }
    [[nodiscard]] bool is_for(Runtime runtime) const { return stack() != nullptr && stack()->runtime == runtime; }
    [[nodiscard]] bool is_for_gpu() const { return stack() != nullptr && stack()->is_gpu(); }
    [[nodiscard]] bool has_libraries() const { return linkage != nullptr && !linkage->libraries.empty(); }
    [[nodiscard]] bool imports_framework() const { return linkage != nullptr && linkage->imports_framework(); }
    [[nodiscard]] std::string title() const { return wg::title(name, version.text(), build ? build->label : ""); }
};

/// `build` is what `identify` made of the evidence.
Pick make_pick(const Evidence& evidence, std::optional<Build> build, const Facts& facts, const Platform& platform);

/// Adds the ties of the libraries that data/ says the build needs, for a file whose own metadata cannot be read.
void assume_libraries(Pick& pick, const Facts& facts, const Platform& platform);

/// The framework that a tag such as `pt21cu118` or `cu12torch2.4` names, with the releases that it allows.
std::optional<Requirement> framework_in_tag(std::string_view tag, const PackageFacts& facts);

/// How `other` breaks the tie; empty if the two go together.
Code breach(const Tie& tie, const Pick& other);

}  // namespace wg
