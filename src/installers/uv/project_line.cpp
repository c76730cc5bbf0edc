#include "installers/uv/project_line.hpp"

#include "os/files.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

// From the help of uv 0.13. Those of `uv pip install` are known already, but some of them take no value here.
constexpr std::string_view project_options_with_values =
    "no-extra no-group only-group no-install-package package env-file with with-editable with-requirements marker "
    "optional bounds rev tag branch no-build-package no-binary-package only-install-package max-recursion-depth "
    "from with-executables-from";
constexpr std::string_view project_switches =
    "no-binary binary editable dev no-dev only-dev no-default-groups all-groups all-packages active no-active module "
    "no-env-file gui-script no-project show-resolution no-sync locked no-locked frozen no-frozen raw raw-sources lfs "
    "workspace no-workspace no-install-project only-install-project no-install-workspace only-install-workspace "
    "no-install-local only-install-local no-check check-exists force";
constexpr std::string_view options_of_add_alone =
    "requirement constraint marker optional editable no-editable raw raw-sources bounds rev tag branch lfs extra "
    "workspace no-workspace locked upgrade upgrade-package upgrade-group no-frozen no-sources";

}  // namespace

std::optional<KnownOption> find_project_option(std::string_view spelling, bool is_long, const std::string& job) {
    if (!is_long && spelling == "w") return KnownOption{"with", true};
    if (!is_long && spelling == "e" && job == "tool install") return KnownOption{"editable"};
    if (!is_long && spelling == "s") return KnownOption{"script"};
    if (!is_long && spelling == "m") return KnownOption{job == "add" ? "marker" : "module", job == "add"};
    const std::string name(spelling);
    if (is_long && has(words(project_options_with_values), spelling)) return KnownOption{name, true};
    if (is_long && has(words(project_switches), spelling)) return KnownOption{name};
    if (spelling == "script") return KnownOption{name, job != "run"};
    return find_installer_option(Installer::uv, spelling, is_long);
}

UvProjectLine UvProjectLine::of(InstallerLine parsed, const Variables& variables) {
    for (const auto& [variable, option] : {std::pair("UV_FROZEN", "frozen"),
                                           {"UV_LOCKED", "locked"},
                                           {"UV_NO_SYNC", "no-sync"},
                                           {"UV_NO_DEV", "no-dev"},
                                           {"UV_NO_DEFAULT_GROUPS", "no-default-groups"},
                                           {"UV_NO_PROJECT", "no-project"}}) {
        if (reads_as_true(variables[variable]) && !parsed.has_option(fmt::format("no-{}", option)))
            parsed.pieces.push_back({option, "true", {}, variable});
    }
    for (const auto& [variable, option] : {std::pair("UV_PROJECT", "project"), {"UV_PYTHON", "python"}}) {
        if (!variables[variable].empty() && !parsed.has_option(option))
            parsed.pieces.push_back({option, variables[variable], {}, variable});
    }
    // A --no-group that we add would hide the variable, so its groups are written out.
    if (!parsed.has_option("no-group") && is_one_of(parsed.job, {"sync", "run"})) {
        for (const std::string_view group : wg::words(variables["UV_NO_GROUP"]))
            parsed.pieces.push_back({"no-group", std::string(group), {}, "UV_NO_GROUP"});
    }
    return UvProjectLine{std::move(parsed)};
}

PartList UvProjectLine::asked() const {
    PartList parts;
    for (const InstallerLine::Piece& piece : line.pieces) {
        const bool is_extra = piece.option == (line.job == "add" ? "optional" : "extra");
        if (!is_extra && !is_one_of(piece.option, {"group", "only-group"})) continue;
        for (const std::string_view name : words(piece.value, ","))
            add_once(parts, Part{is_extra ? Part::Kind::extra : Part::Kind::group, normalize_name(name)});
    }
    if (line.has_option("only-dev")) add_once(parts, Part{Part::Kind::group, "dev"});
    return parts;
}

bool UvProjectLine::takes_only_groups() const {
    return line.has_option("only-group") || line.has_option("only-dev");
}

bool UvProjectLine::bars(const Part& part) const {
    if (part == Part{Part::Kind::group, "dev"} && line.has_option("no-dev")) return true;
    return std::ranges::any_of(line.values("no-" + part.kind_name()),
                               [&](const std::string& name) { return normalize_name(name) == part.name; });
}

PartList UvProjectLine::selected(const Offer& offer) const {
    const PartList named = asked();
    PartList parts;
    for (const Part& part : offer.parts) {
        const bool is_default =
            has(offer.defaults, part) && !line.has_option("no-default-groups") && !takes_only_groups();
        if ((is_default || has(named, part) || line.has_option("all-" + part.kind_name() + "s")) && !bars(part))
            parts.push_back(part);
    }
    return parts;
}

bool UvProjectLine::leaves_project_alone() const {
    return line.job.starts_with("tool") || line.has_any_option({"help", "script", "gui-script", "no-project"}) ||
           (line.job == "run" && line.has_option("no-sync")) || (line.job == "add" && line.has_option("frozen"));
}

std::string UvProjectLine::environment(const std::string& root, const Variables& variables) const {
    if (line.has_option("active") && !variables["VIRTUAL_ENV"].empty()) return absolute_path(variables["VIRTUAL_ENV"]);
    const std::string& named = variables["UV_PROJECT_ENVIRONMENT"];
    return named.starts_with('/') ? named : root + "/" + (named.empty() ? ".venv" : named);
}

Strings UvProjectLine::words_with(const Strings& more) const {
    Strings all;
    for (const InstallerLine::Piece& piece : line.pieces) {
        append(all, piece.words);
        if (piece.option != "subcommand" || piece.value == "tool") continue;
        append(all, more);
        for (const InstallerLine::Piece& other : line.pieces) {
            if (other.place == "UV_NO_GROUP" && !more.empty()) append(all, Strings{"--no-group", other.value});
        }
    }
    return all;
}

Strings UvProjectLine::add_words(Adding adding) const {
    const bool is_frozen = adding == Adding::without_lock;
    UvProjectLine add = *this;
    // uv rejects the options of a step that is left out.
    std::erase_if(add.line.pieces, [&](const InstallerLine::Piece& piece) {
        return piece.option == "no-sync" || piece.option.starts_with("no-install-") ||
               piece.option.starts_with("only-install-") ||
               (is_frozen && is_one_of(piece.option, {"locked", "no-frozen", "upgrade", "no-sources"}));
    });
    return add.words_with({is_frozen ? "--frozen" : "--no-sync"});
}

Strings UvProjectLine::sync_words(const Strings& more) const {
    Strings all = {"sync", "--inexact", "--frozen"};
    append(all, more);
    for (const InstallerLine::Piece& piece : line.pieces) {
        if (piece.option == "optional") append(all, Strings{"--extra", piece.value});
        if (!is_one_of(piece.option, {"", "--", "subcommand"}) && !has(words(options_of_add_alone), piece.option))
            append(all, piece.words);
    }
    return all;
}

}  // namespace wg
