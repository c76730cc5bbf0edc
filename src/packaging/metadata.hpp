#pragma once

#include "base/text.hpp"

namespace wg {

/// How far a list of dependencies can be trusted.
enum class Certainty { stated, assumed, unreadable };

/// The fields of a METADATA or PKG-INFO file that resolving needs.
struct Metadata {
    std::string name;
    std::string version;
    std::string requires_python;
    Strings requires_dist;
    Strings extras;
    Certainty certainty = Certainty::stated;
    /// It has the classifier `Environment :: GPU`, or one below it.
    bool names_gpu = false;

    /// Throws if `text` is not core metadata.
    static Metadata parse(std::string_view text);
    /// A source archive's PKG-INFO, whose dependencies are binding only from format 2.2 and unless marked dynamic.
    static Metadata parse_pkg_info(std::string_view text);
    /// Takes dependencies from setuptools' `requires.txt`, as an assumption.
    void assume_egg_requirements(std::string_view text);

    [[nodiscard]] std::string save() const;
    static Metadata load(std::string_view bytes);
};

inline const Metadata unreadable_metadata{.certainty = Certainty::unreadable};

/// `requirement`, made conditional on `marker` as well as on any marker that it has.
std::string with_marker(std::string_view requirement, std::string_view marker);

}  // namespace wg
