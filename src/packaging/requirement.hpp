#pragma once

#include "packaging/marker.hpp"
#include "packaging/specifier.hpp"

namespace wg {

/// A dependency specifier (PEP 508). The name and extras are normalised.
struct Requirement {
    std::string name;
    Strings extras;
    SpecifierSet specifiers;
    std::string url;
    std::optional<Marker> marker;
    /// It was invalid as written, and was read leniently.
    bool is_repaired = false;

    /// The error quotes the text and, where it can, shows the valid spelling.
    static Requirement parse(std::string_view text);
    /// For a package's metadata, where slips such as `>=1.7.*` are read as their authors meant.
    static Requirement parse_leniently(std::string_view text);

    [[nodiscard]] bool applies(const MarkerEnvironment& environment, std::string_view extra = {}) const {
        return !marker || marker->evaluate(environment, extra);
    }
    /// The one that it names, by a pin or by a wheel's URL.
    [[nodiscard]] std::optional<Version> named_version() const;
    /// `name[a,b]`.
    [[nodiscard]] std::string name_with_extras() const;
    /// Everything but the marker.
    [[nodiscard]] std::string text() const;
};

}  // namespace wg
