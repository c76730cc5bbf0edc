#pragma once

#include "base/notice.hpp"
#include "base/variables.hpp"
#include "packaging/requirement.hpp"

namespace wg {

/// One requirement or constraint of the user's.
struct InputLine {
    /// The name is empty for a path or URL that states none.
    Requirement requirement;
    /// As written, without options.
    std::string text;
    /// `file:line`; empty on the command line.
    std::string place;
    /// `sha256:…`
    Strings hashes;
    /// The values of its `--config-settings`.
    Strings build_settings;
    bool is_constraint = false;
    bool editable = false;
    /// It comes from a file that a setting names, which may be a site's.
    bool is_preset = false;
};

inline bool has_hashes(const std::vector<InputLine>& lines) {
    return !std::ranges::all_of(lines, &Strings::empty, &InputLine::hashes);
}

/// Which packages may come from wheels and which from source: `--only-binary` and `--no-binary`.
class FormatControl {
public:
    /// Each takes a comma-separated list of names, `:all:` or `:none:`. A later call overrides an earlier one.
    void only_binary(std::string_view names) { apply(names, only_binary_, no_binary_); }
    void no_binary(std::string_view names) { apply(names, no_binary_, only_binary_); }

    [[nodiscard]] bool allows_wheels(const std::string& name) const { return !forces(name, no_binary_, only_binary_); }
    [[nodiscard]] bool allows_source(const std::string& name) const { return !forces(name, only_binary_, no_binary_); }
    [[nodiscard]] const Strings& only_binary_names() const { return only_binary_; }
    [[nodiscard]] const Strings& no_binary_names() const { return no_binary_; }

    friend bool operator==(const FormatControl&, const FormatControl&) = default;

private:
    static void apply(std::string_view names, Strings& chosen, Strings& other);
    static bool forces(const std::string& name, const Strings& chosen, const Strings& other);

    Strings only_binary_;
    Strings no_binary_;
};

/// Where an index or find-links page was named. That decides whether it asks for a build and whether pip knows it.
enum class Origin { pip_configuration, settings, request };

struct Location {
    std::string url;
    Origin origin = Origin::request;

    friend bool operator==(const Location&, const Location&) = default;
};

/// pip's options that say where packages come from.
struct IndexOptions {
    std::optional<Location> index;
    std::vector<Location> extra_indexes;
    std::vector<Location> find_links;
    Strings trusted_hosts;
    FormatControl formats;
    bool no_index = false;
    bool prereleases = false;
    bool prefer_binary = false;

    /// The main index, then the extra ones; none under `no_index`.
    [[nodiscard]] std::vector<Location> indexes() const;
    friend bool operator==(const IndexOptions&, const IndexOptions&) = default;
};

/// All that the user's arguments and files ask for.
struct Input {
    std::vector<InputLine> lines;
    IndexOptions options;
    Notices notices;
};

/// The files that reading an input may touch. Paths are absolute or relative to the working directory.
class InputFiles {
public:
    virtual ~InputFiles() = default;
    /// Takes a path or a URL. Throws if it cannot be read.
    virtual std::string read(const std::string& location) = 0;
    virtual bool exists(const std::string& path) = 0;
    virtual bool is_directory(const std::string& path) = 0;
    virtual std::string absolute(const std::string& path) = 0;
};

/// A requirement as pip takes it: PEP 508, or a path or URL.
InputLine parse_input_line(std::string_view text, InputFiles& files);
/// The argument of `-e`.
InputLine parse_editable(std::string_view text, InputFiles& files);

}  // namespace wg
