#include "recipes/pip_step.hpp"

#include <ranges>

#include "base/url.hpp"
#include "index/layout.hpp"
#include "installers/installer_settings.hpp"
#include "installers/pip/config.hpp"
#include "installers/predict.hpp"
#include "installers/read_installer.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "recipes/setup_script.hpp"
#include "recipes/shell_variables.hpp"
#include "resolve/wish.hpp"

namespace wg::recipe {
namespace {

/// The options by which a step chooses its files. A recipe has no say in any other of wheelguard's settings.
bool chooses_files(std::string_view option) {
    return is_one_of(option, {"requirement", "constraint", "no-deps", "pre", "index-url", "extra-index-url",
                              "find-links", "no-index", "only-binary", "no-binary", "prefer-binary", "trusted-host"});
}

Settings settings_for_step(IndexClient& outer, const Arguments& arguments, bool is_in_image) {
    return outer.index_settings().with(arguments, [&](const Setting& setting) {
        return !setting.is_one_of({"requirement", "extra", "group"}) &&
               (!is_in_image || setting.origin != Origin::pip_configuration || !chooses_files(setting.name) ||
                setting.is_one_of({"index-url", "trusted-host"}));
    });
}

/// For uv's `--torch-backend`.
std::string backend_url(const std::string& build, const Setup& setup) {
    const std::string mirror = setup.settings.text("torch-index-url");
    return channel_url(mirror.empty() || mirror == "none" ? setup.facts.packages.vendor_indexes().front().url : mirror,
                       build);
}

std::string short_place(const std::string& place) {
    return place.starts_with('/')
               ? fmt::format("{}:{}", short_path(std::string(before_last(place, ':'))), after_last(place, ':'))
               : place;
}

bool is_gpu_package(const Pick& pick) {
    return pick.build && !pick.rule.is_gpu_library();
}

/// The place of the user's line from which the shortest chain of needs leads to the package.
std::string place_behind(const Taking& taking, const std::vector<Taking>& all) {
    Strings names = {taking.pick.name};
    for (size_t i = 0; i < names.size(); ++i) {
        const auto found = std::ranges::find_if(all, [&](const Taking& one) { return one.pick.name == names[i]; });
        if (found == all.end()) continue;
        if (!found->place.empty()) return found->place + ": ";
        for (const std::string& user : found->package.needed_by) add_once(names, user);
    }
    return {};
}

/// A package that needs it, and if it replaces one, that does not accept that.
std::string cause_of(const Taking& taking, const Held* replaced, const std::vector<Taking>& all) {
    for (const Taking& user : all) {
        const std::vector<Requirement>* needs =
            has(taking.package.needed_by, user.pick.name) ? user.pick.requirements() : nullptr;
        for (const Requirement& need : needs == nullptr ? std::vector<Requirement>() : *needs) {
            const bool is_it = need.name == taking.pick.name && need.specifiers.contains(taking.pick.version);
            if (is_it && (replaced == nullptr || !need.specifiers.contains(replaced->pick.version)))
                return fmt::format("{}{} needs {}", place_behind(user, all), user.package.title(), need.text());
        }
    }
    return {};
}

}  // namespace

StepClient::StepClient(IndexClient& outer, const Arguments& arguments, Variables own, bool is_in_image)
    : variables(std::move(own)),
      settings(settings_for_step(outer, arguments, is_in_image)),
      finder({settings, variables, outer.setup.facts, outer.setup.cache, notices}),
      client(outer, finder.setup, settings) {}

InstallerLine PipStep::known_line(const IndexClient& outer) {
    const InstallerLine whole = parse_installer_line(install_.installer, texts_of(install_.words, &Word::text));
    Strings words;
    for (const InstallerLine::Piece& piece : whole.pieces) {
        const std::string_view name = known_start(piece.value).substr(0, piece.value.find_first_of("=<>~![@ "));
        const std::string shown = spelled(join(piece.words, " "));
        if (std::ranges::all_of(piece.words, is_known)) {
            append(words, piece.words);
        } else if (piece.option.empty() && name.size() < known_start(piece.value).size() && is_valid_name(name)) {
            words.emplace_back(name);
            unknown_versions_.push_back(normalize_name(name));
        } else if (is_one_of(piece.option, {"", "requirement", "editable", "unknown"})) {
            unknown_packages_.push_back(shown + " is known only at run time");
        } else if (chooses_files(as_own_argument(piece.option, "a").value_or(std::pair("", "")).first) &&
                   piece.option != "trusted-host") {
            unknown_sources_.push_back(shown + " is known only at run time");
        }
    }
    for (const auto& [option, path] : install_.missing) {
        const bool is_project = is_one_of(option, {"", "editable"}) && !is_archive_name(path) && !contains(path, "$");
        Strings& others = is_one_of(option, {"", "requirement", "editable"}) ? unknown_packages_ : unknown_sources_;
        (is_project ? unknown_projects_ : others)
            .push_back(path + " is not among the project's files, or is changed first");
    }
    const std::string backend = install_.installer == Installer::uv ? install_.variables["UV_TORCH_BACKEND"] : "";
    if (Stack::parse(backend)) {
        append(words, Strings{"--index", backend_url(backend, outer.setup)});
    } else if (!backend.empty()) {
        unknown_sources_.emplace_back("uv chooses the build by the machine on which it runs");
    }
    return parse_installer_line(install_.installer, words);
}

Variables PipStep::known_variables() {
    Variables variables;
    for (const auto& [name, value] : install_.variables.all()) {
        const bool is_source = (name.starts_with("PIP_") || name.starts_with("UV_")) &&
                               (contains(name, "INDEX") || contains(name, "LINKS") || contains(name, "CONSTRAINT") ||
                                contains(name, "BACKEND"));
        if (is_known(value)) variables.set(name, value);
        if (!is_known(value) && is_source)
            unknown_sources_.push_back(fmt::format("${} is known only at run time", name));
    }
    // This machine's own files of settings have been read already, where they count.
    variables.set("PIP_CONFIG_FILE", "/dev/null");
    variables.set("XDG_CONFIG_HOME", "/dev/null");
    variables.set("UV_NO_SYSTEM_CONFIG", "1");
    variables.unset("UV_CONFIG_FILE");
    variables.set(install_.folder.empty() ? "UV_NO_CONFIG" : "UV_PROJECT",
                  install_.folder.empty() ? "1" : install_.folder);
    return variables;
}

/// A project's setup.py is not run, but it may just list what it needs.
void PipStep::add_setup_scripts(Input& input) {
    for (const InputLine& project : std::vector(input.lines)) {
        const Requirement& asked = project.requirement;
        if (url_scheme(asked.url) != "file") continue;
        const std::string folder = file_url_path(without_fragment(asked.url));
        const auto script = try_read_file(folder + "/setup.py");
        const auto has_own = [&](const char* name, const char* key) {
            return contains(try_read_file(folder + name).value_or(""), key);
        };
        if (script) project_names_.push_back(literal_name(*script));
        const bool is_whole = script && asked.extras.empty() && !own_->settings.flag("no-deps");
        const auto listed = is_whole ? literal_requirements(*script) : std::nullopt;
        if (!listed || has_own("/setup.cfg", "install_requires") || has_own("/pyproject.toml", "dependencies"))
            continue;
        for (const auto& [text, number] : *listed) {
            const std::string place = fmt::format("{}:{}", short_path(folder + "/setup.py"), number);
            input.lines.push_back(
                {at_place(place, [&, own = text] { return Requirement::parse_leniently(own); }), text, place});
        }
        read_scripts_.push_back(asked.url);
    }
}

void PipStep::drop_unreachable_files(std::vector<InputLine>& lines) {
    std::erase_if(lines, [&](const InputLine& line) {
        const Requirement& asked = line.requirement;
        if (!url_scheme(asked.url).starts_with("http") || !own_->client.is_out_of_reach(asked.url)) return false;
        const bool is_of_family = !terms_.target.facts().packages.rule(asked.name).index.empty();
        (is_of_family ? unknown_packages_ : unknown_projects_)
            .push_back(fmt::format("{} cannot be reached from here", without_login(asked.url)));
        return true;
    });
}

/// The recipe may be meant for a machine that reaches more. A private index stays, as no other may stand in for it.
std::vector<ChannelRequest> PipStep::drop_unreachable(InstallInput& all) {
    IndexOptions& options = all.input.options;
    const PackageFacts& facts = terms_.target.facts().packages;
    const VendorIndex vendor = facts.vendor_indexes().front();
    std::vector<ChannelRequest> channels;
    const auto drops = [&](const Location& source, bool is_main, bool is_page) {
        if (source.origin != Origin::request || !url_scheme(source.url).starts_with("http")) return false;
        if (!own_->client.is_out_of_reach(source.url)) return false;
        const std::optional<Stack> stack = stack_in_url(source.url, facts);
        const bool is_channel =
            stack && (source.url.starts_with(vendor.url) || contains(source.url, vendor.framework)) &&
            std::ranges::none_of(vendor.tracks, [&](const std::string& track) { return contains(source.url, track); });
        const bool is_vendors = source.url.starts_with(vendor.url);
        if (is_main && !is_channel && !is_vendors)
            throw environment_error(fmt::format("its index {} cannot be reached from here", without_login(source.url)));
        has_stand_ins_ = true;
        const bool comes_first =
            is_main || (line_.installer == Installer::uv && !is_page && all.installer.rules.first_only);
        if (is_channel && own_->settings.text("torch-index-url") != "none") {
            const std::string url(source.url.ends_with('/') ? before_last(source.url, '/') : source.url);
            channels.push_back({*stack, url, vendor.framework, false, true, comes_first});
        } else if (!is_vendors || wishes_of({}, all.input.lines, facts).empty()) {
            unknown_sources_.push_back(fmt::format("{} cannot be reached from here", without_login(source.url)));
        }
        std::erase_if(all.installer.rules.indexes,
                      [&](const NamedIndex& index) { return same_index(index.url, source.url); });
        return true;
    };
    std::erase_if(options.extra_indexes, [&](const Location& source) { return drops(source, false, false); });
    std::erase_if(options.find_links, [&](const Location& source) { return drops(source, false, true); });
    if (options.index && drops(*options.index, true, false)) {
        options.index = default_index_;
        all.installer.rules.has_default = true;
    }
    return channels;
}

void PipStep::read(IndexClient& outer, Site& site) {
    default_index_ = index_options(outer.index_settings()).index;
    line_ = known_line(outer);
    const Variables variables = known_variables();
    add_installer_settings(line_, variables, {});
    Arguments arguments;
    for (const Setting& setting : implied_settings(line_, variables))
        arguments.emplace_back(setting.name, setting.value);
    append(arguments, line_.arguments);
    std::erase_if(arguments, [](const auto& argument) { return !chooses_files(argument.first); });
    // As in any requirements file, `${NAME}` may be one of the user's own.
    Variables for_files = without_installer_settings(outer.setup.variables);
    for (const auto& [name, value] : variables.all()) for_files.set(name, value);
    StepClient& own = own_.emplace(outer, arguments, std::move(for_files), terms_.is_in_image);
    own.client.files.folder = install_.folder.empty() ? "/dev/null" : install_.folder;

    InstallInput all = read_install_input(own.client, own.finder, line_, terms_.target, {});
    if (line_.opaque) unknown_packages_.emplace_back("one of its options brings packages that are not read");
    for (InputLine& line : all.input.lines) {
        const auto word = std::ranges::find(install_.words, line.text, &Word::text);
        const std::string_view file = before_last(step_.place, ':');
        line.place = short_place(line.place);
        if (line.place.empty())
            line.place = word == install_.words.end() ? step_.place : fmt::format("{}:{}", file, word->line);
    }
    add_setup_scripts(all.input);
    if (line_.installer == Installer::pip) {
        const auto pip = site.packages.find("pip");
        std::optional<Version> version =
            pip == site.packages.end() ? std::nullopt : std::optional(pip->second->pick.version);
        // pip 24.1, which is stricter, needs Python 3.8.
        const bool is_old =
            site.has_old_pip || has(site.others, "pip") || terms_.target.python().version < Dotted(3, 8);
        if (!version && is_old) version = Version::parse("23.0");
        all.installer = pip_model(line_, [version] { return version; });
        if (terms_.target.python().version < Dotted(3, 10)) all.installer.ranks_native_first = {};
    }
    drop_unreachable_files(all.input.lines);
    const std::vector<ChannelRequest> channels = drop_unreachable(all);
    Inquiry& inquiry = inquiry_.emplace(own.client, std::move(all.input), terms_.target.hosts());
    append(inquiry.request.channels, channels);
    inquiry.request.serve_every_gpu = outer.setup.settings.find("gpu") != nullptr;
    inquiry.request.system_has = {};
    site.notices.add(all.installer.notices);
    predict(own.client, all.installer, inquiry, VendorBuilds::all);
}

void PipStep::offer_installed(const Site& site) {
    Request& request = inquiry_->request;
    std::vector<InstalledPackage> visible;
    for (const auto& [name, held] : site.packages) {
        if (!is_visible(line_, name) || held->pick.version.text().empty()) continue;
        visible.push_back({name, held->pick.version, held->place, [] { return false; }, held->metadata});
        if (!is_upgraded(line_, request, name)) request.preferences.try_emplace(name, held->pick.version);
    }
    for (const std::string& name : site.others) {
        const auto replaces_it = [&](const InputLine& line) {
            return line.requirement.name == name &&
                   (!line.requirement.specifiers.clauses().empty() || !line.requirement.url.empty());
        };
        if (is_visible(line_, name) && !is_upgraded(line_, request, name) &&
            std::ranges::none_of(request.lines, replaces_it))
            request.ignored.push_back(name);
    }
    start_ = site.environment();
    request.installed = &start_;

    inquiry_->add_layer(installed_catalog(*inquiry_->seen, visible));
}

bool PipStep::names_framework() const {
    return !inquiry_ || std::ranges::any_of(inquiry_->request.lines, [&](const InputLine& line) {
        return !terms_.target.facts().packages.rule(line.requirement.name).index.empty();
    });
}

bool PipStep::names_build_of(const std::string& name) const {
    return std::ranges::any_of(inquiry_->request.lines, [&](const InputLine& line) {
        return line.requirement.name == name && stack_asked_by(line);
    });
}

bool PipStep::solve_the_rest() {
    constexpr size_t most_rounds = 12;
    Request& request = inquiry_->request;
    for (size_t round = 0; round < most_rounds && !solution_->solved(); ++round) {
        const size_t known = request.ignored.size();
        for (const Cause& cause : solution_->graph().proof()) {
            const bool may_go = cause.line != nullptr &&
                                terms_.target.facts().packages.rule(cause.requirement->name).role != Role::framework;
            if (may_go) add_once(request.ignored, cause.requirement->name);
        }
        if (request.ignored.size() == known) break;
        solution_.emplace(request, terms_.target, *inquiry_->seen, Readings(), Solution::Chooser::pip);
    }
    return solution_->solved();
}

void PipStep::fail(Site& site) {
    Resolution refusal = installers_failure(*solution_);
    // What is not known may supply what the step lacks.
    if (!site.doubts.empty() || site.is_python_unknown || !unknown_sources_.empty() || has_stand_ins_) {
        const std::string cause =
            unknown_sources_.empty() ? "as far as can be told," : unknown_sources_.front() + ", and without it";
        const bool is_solved = solve_the_rest();
        if (is_solved) take(site);
        return site.add_doubt({step_.place,
                               fmt::format("{} the installer would fail: {}", cause, last_cause(refusal.reasons)),
                               !is_solved && names_framework()});
    }
    refusal.reasons.front() = fmt::format("{}: {}", step_.place, refusal.reasons.front());
    refusal.place = step_.place;
    site.failure = std::move(refusal);
    site.is_failure_about_builds = false;
    site.failed_inquiry = &*inquiry_;
    site.failed_target = &terms_.target;
}

Held PipStep::held_of(const Taking& taking, const std::vector<Taking>& all, const Site& site) {
    Held held{taking, "the installer would take"};
    if (held.place.empty()) held.place = step_.place;
    const auto old = site.packages.find(taking.pick.name);
    if (old != site.packages.end() && is_gpu_package(taking.pick)) {
        held.replaced = old->second;
        held.lead_in =
            fmt::format("the installer would replace {} of {} with", old->second->pick.title(), old->second->place);
    }
    if (before_last(held.place, ':') != before_last(step_.place, ':'))
        held.cause = step_.place + ": this step reads that file";
    if (taking.pick.build && (taking.place.empty() || held.replaced)) {
        if (std::string cause = cause_of(taking, held.replaced.get(), all); !cause.empty())
            held.cause = std::move(cause);
    }
    held.step = terms_.number;
    held.metadata = [this, link = taking.package.link, source = taking.package.source] {
        return source == SourceKind::known_files ? Metadata() : inquiry_->seen->metadata(link);
    };
    held.inquiry = &*inquiry_;
    held.target = &terms_.target;
    return held;
}

void PipStep::take(Site& site) {
    const std::vector<Taking> all = takings_of(*solution_, site.notices);
    if (line_.job == "sync" || line_.has_option("exact"))
        std::erase_if(site.packages,
                      [&](const auto& entry) { return solution_->graph().chosen(entry.first) == nullptr; });

    for (const Taking& taking : all) {
        const Pick& pick = taking.pick;
        const auto old = site.packages.find(pick.name);
        const bool is_there =
            old != site.packages.end() && is_visible(line_, pick.name) && old->second->pick.version == pick.version;
        if (taking.package.source == SourceKind::installed || (is_there && taking.package.source != SourceKind::direct))
            continue;
        site.hold(held_of(taking, all, site));
        if (pick.rule.role != Role::framework) continue;
        // Whatever was there before, this is the framework now.
        const bool is_forced = !is_visible(line_, pick.name) || names_build_of(pick.name);
        if (is_forced) site.doubts.clear();
        if (site.is_failure_about_builds) site.failure.reset();
    }
    for (const std::string& name : project_names_) add_once(site.others, name);
    add_doubts(all, site);
}

void PipStep::add_doubts(const std::vector<Taking>& all, Site& site) const {
    const auto is_new_build = [](const Taking& one) {
        return is_gpu_package(one.pick) && one.package.source != SourceKind::installed;
    };
    const Held* framework = site.framework();
    const bool has_new_framework =
        framework != nullptr && framework->step == terms_.number && !names_build_of(framework->pick.name);
    for (const std::string& source : std::ranges::any_of(all, is_new_build) ? unknown_sources_ : Strings())
        site.add_doubt({step_.place, source, has_new_framework});
    for (const Taking& taking : all) {
        const ResolvedPackage& package = taking.package;
        const auto is_its_build = [&](const Taking& one) {
            return is_gpu_package(one.pick) && (&one == &taking || has(one.package.needed_by, package.name));
        };
        if (has(unknown_versions_, package.name) && std::ranges::any_of(all, is_its_build))
            site.add_doubt({step_.place, fmt::format("the version of {} is known only at run time", package.name)});
        if (package.source == SourceKind::direct && package.dependencies == Certainty::unreadable &&
            !inquiry_->request.no_deps && !has(read_scripts_, package.link.url)) {
            const std::string name = package.name.empty() ? without_login(package.link.url) : package.name;
            site.add_doubt({taking.place.empty() ? step_.place : taking.place,
                            fmt::format("only running its code would tell what {} needs", name), false});
        }
    }
}

void PipStep::apply(IndexClient& outer, Site& site) {
    try {
        read(outer, site);
        offer_installed(site);
        solution_.emplace(inquiry_->request, terms_.target, *inquiry_->seen, Readings(), Solution::Chooser::pip);
        solution_->solved() ? take(site) : fail(site);
    } catch (const Error& error) {
        const bool is_about_paths = own_ && !inquiry_ && own_->client.files.has_missed_path;
        if (!terms_.is_lenient && !is_about_paths) throw error.at(step_.place);
        site.add_doubt({step_.place, error.what(), names_framework()});
    }
    if (own_) {
        // That is about conda's own packages, which a recipe does judge.
        own_->notices.remove(codes::not_judged);
        site.notices.add(own_->notices);
    }
    for (const std::string& text : unknown_projects_) site.add_doubt({step_.place, text, false});
    for (const std::string& text : unknown_packages_) site.add_doubt({step_.place, text});
}

}  // namespace wg::recipe
