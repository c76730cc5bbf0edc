#include "installers/requests.hpp"

#include "base/quoting.hpp"
#include "base/url.hpp"
#include "config.hpp"
#include "hosts/system_libraries.hpp"
#include "index/cutoff.hpp"
#include "index/dated_catalog.hpp"
#include "installers/project_input.hpp"
#include "os/process.hpp"
#include "os/terminal.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "packaging/requirements_file.hpp"

namespace wg {
namespace {

std::optional<Stack> accelerator(const Settings& settings) {
    const Setting* setting = settings.find("accelerator");
    if (setting == nullptr || lower(setting->value) == "auto") return std::nullopt;
    if (auto stack = Stack::parse(lower(after_last(setting->value, '+')))) return stack;
    throw bad_input(quote(setting->value) + " is not a build",
                    "Use auto, cpu, cuda, rocm, xpu, or one build such as cu118 or rocm6.2.")
        .at(setting->place);
}

/// Normalising would spoil a range in a shell pattern.
std::string denied_names(const std::string& pattern) {
    return contains(pattern, "[") ? replace_all(lower(pattern), "_", "-") : normalize_name(pattern);
}

/// The channels that could serve the hosts, or that the user asks for.
Strings likely_channels(const Setup& setup, const Input& input, const std::vector<Host>& hosts) {
    std::vector<Stack> wanted = {Stack()};
    for (const Host& host : hosts) {
        for (const Gpu& gpu : host.gpus) wanted.push_back({gpu.runtime, {}});
        if (host.toolkit) wanted.push_back({host.toolkit->runtime, {}});
    }
    std::vector<Stack> stacks;
    for (const VendorIndex& index : setup.facts.packages.vendor_indexes())
        append(stacks, setup.facts.builds.known_stacks(index.framework));
    std::vector<std::optional<Stack>> asked = {accelerator(setup.settings)};
    for (const InputLine& line : input.lines)
        asked.push_back(Stack::find_in(after(line.requirement.specifiers.text(), "+")));
    for (const std::optional<Stack>& stack : asked) {
        if (stack) wanted.push_back(*stack);
        if (stack && stack->version.size() > 1) stacks.push_back(*stack);
    }
    std::erase_if(stacks, [&](const Stack& stack) { return !overlaps_any(stack, wanted); });
    return labels_of(stacks);
}

std::vector<Mirror> named_mirrors(const Settings& settings) {
    std::vector<Mirror> mirrors;
    for (const Setting& setting : settings.all({"mirror"})) {
        Mirror& mirror = mirrors.emplace_back(
            Mirror{std::string(before(setting.value, "=")), std::string(after(setting.value, "="))});
        for (std::string* url : {&mirror.from, &mirror.to}) url->erase(url->find_last_not_of('/') + 1);
        if (url_scheme(mirror.from).empty() || mirror.to.empty()) {
            throw bad_input(quote(mask_logins(setting.value)) + " is not FROM=TO",
                            "Write two URLs, as in https://data.pyg.org=https://mirror.example.org/pyg.")
                .at(setting.place);
        }
    }
    return mirrors;
}

/// A publisher's page or wheel is out of reach whoever names it.
void apply_mirrors(const std::vector<Mirror>& mirrors, Input& input) {
    for (auto* places : {&input.options.find_links, &input.options.extra_indexes}) {
        for (Location& place : *places) place.url = mirrored(place.url, mirrors);
    }
    for (InputLine& line : input.lines) {
        if (version_of_wheel_url(line.requirement.url)) line.requirement.url = mirrored(line.requirement.url, mirrors);
    }
}

PublisherPolicy publisher_policy(const Setup& setup, const IndexOptions& options, const Layout& layout) {
    const Settings& settings = setup.settings;
    PublisherPolicy policy{.mirrors = layout.mirrors};
    for (const Setting& name : settings.all({"allow-source"})) {
        const Strings known = setup.facts.packages.community_sources();
        if (!has(known, name.value))
            throw bad_input(quote(name.value) + " is not a community source", "There are " + in_words(known) + ".")
                .at(name.place);
        policy.allowed.push_back(name.value);
    }
    if (!options.no_index && !settings.flag("no-vendor-sources"))
        policy.reach = layout.reaches_publishers ? PublisherPolicy::Reach::all : PublisherPolicy::Reach::mirrored;
    return policy;
}

CatalogOptions catalog_options(IndexClient& client, const Input& input, const std::vector<Host>& hosts,
                               bool from_data) {
    const Settings& settings = client.setup.settings;
    client.http().trust(input.options.trusted_hosts);
    return {input.options,
            settings.text("torch-index-url"),
            likely_channels(client.setup, input, hosts),
            temporary_directory(client.setup.variables),
            settings.flag("refresh"),
            from_data,
            &client.read_budget(),
            named_mirrors(settings)};
}

}  // namespace

std::vector<Denial> denials(const Settings& settings) {
    const Strings keys = {"package", "versions", "build", "reason"};
    std::vector<Denial> all;
    for (const auto& entry : settings.tables()) {
        for (const Value& row : entry.second["deny"].items()) {
            for (const auto& [key, value] : row.members()) {
                if (!has(keys, key))
                    throw bad_input("unknown key " + quote(key), did_you_mean(key, keys))
                        .at(place_of(value, entry.first));
            }
            all.push_back(at_place(place_of(row, entry.first), [&] {
                const auto text = [&](std::string_view key) { return row[key].as_text(key); };
                if (text("reason").empty() || (text("package") + text("build")).empty())
                    throw bad_input("a denial needs a reason, and a package or a build");
                const std::string versions = !text("versions").empty() && is_digit(text("versions").front())
                                                 ? "==" + text("versions")
                                                 : text("versions");
                return Denial{text("package").empty() ? "*" : denied_names(text("package")),
                              SpecifierSet::parse(versions), lower(after_last(text("build"), '+')), text("reason")};
            }));
        }
    }
    return all;
}

std::string built_in_index() {
    return WG_DEFAULT_INDEX;
}

IndexOptions index_options(const Settings& settings) {
    IndexOptions options;
    const Setting* main = settings.find("index-url");
    options.index =
        main == nullptr ? Location{built_in_index(), Origin::pip_configuration} : Location{main->value, main->origin};
    for (const Setting& extra : settings.all({"extra-index-url"}))
        options.extra_indexes.push_back({extra.value, extra.origin});
    for (const Setting& page : settings.all({"find-links"})) options.find_links.push_back({page.value, page.origin});
    for (const Setting& host : settings.all({"trusted-host"})) {
        if (host.origin != Origin::pip_configuration) options.trusted_hosts.push_back(host.value);
    }
    for (const Setting& names : settings.all({"only-binary", "no-binary"})) {
        at_place(names.place, [&] {
            names.is("only-binary") ? options.formats.only_binary(names.value) : options.formats.no_binary(names.value);
        });
    }
    options.no_index = settings.flag("no-index");
    options.prereleases = settings.flag("pre");
    options.prefer_binary = settings.flag("prefer-binary");
    return options;
}

Strings requirement_files(const Setup& setup) {
    return texts_of(setup.settings.all({"requirement"}), &Setting::value);
}

Input read_input(IndexClient& client, TargetFinder& finder, const Strings& requirements,
                 const Strings& requirement_files) {
    const Settings& settings = client.index_settings();
    Input input;
    input.options = index_options(settings);
    for (const std::string& text : requirements) input.lines.push_back(parse_input_line(text, client.files));
    // Constraints come first, as in pip, so that a requirements file has the last word on the index.
    for (const Setting& file : settings.all({"constraint"})) {
        IndexOptions& options = input.options;
        const size_t lines = input.lines.size();
        const size_t pages = options.find_links.size();
        const size_t indexes = options.extra_indexes.size();
        at_place(file.origin == Origin::request ? "" : file.place,
                 [&] { read_requirements_file(file.value, true, client.setup.variables, client.files, input); });
        for (size_t i = lines; i < input.lines.size(); ++i) input.lines[i].is_preset = file.origin != Origin::request;
        // A source in a preset file is preset too: it asks for no build.
        for (size_t i = pages; i < options.find_links.size(); ++i) options.find_links[i].origin = file.origin;
        for (size_t i = indexes; i < options.extra_indexes.size(); ++i) options.extra_indexes[i].origin = file.origin;
    }
    for (const std::string& file : requirement_files) read_input_file(finder, file, client.files, input);
    for (Location& page : input.options.find_links) {
        // Only as a URL can such a path be written into a command or a requirements file.
        if (escaped(page.url) != page.url || contains(page.url, "${") || contains(page.url, " #"))
            page.url = as_url(page.url);
    }
    apply_mirrors(named_mirrors(settings), input);
    client.setup.notices.add(input.notices);
    return input;
}

Inquiry::Inquiry(IndexClient& client, Input user_input, const std::vector<Host>& hosts, bool from_data)
    : input(std::move(user_input)),
      catalog(catalog_options(client, input, hosts, from_data), client.setup.facts.packages, client.http(),
              client.setup.cache, client.setup.notices) {
    const Settings& settings = client.setup.settings;
    const std::string mode = settings.choice("on-mismatch", {"rewrite", "refuse", "warn"});
    request.lines = input.lines;
    request.formats = input.options.formats;
    request.channels = catalog.layout().requested_channels;
    if (!from_data) request.publishers = publisher_policy(client.setup, input.options, catalog.layout());
    request.accelerator = accelerator(settings);
    if (mode != "rewrite") request.on_mismatch = mode == "refuse" ? OnMismatch::refuse : OnMismatch::warn;
    request.prereleases = input.options.prereleases;
    request.prefer_binary = input.options.prefer_binary;
    request.no_deps = settings.flag("no-deps");
    request.denials = denials(settings);
    for (const Setting& tag : settings.all({"site-tags"}))
        request.site_tags.push_back(lower(after_last(tag.value, '+')));
    request.system_has = system_libraries(settings, client.setup.variables, hosts, client.python_prefix);
    request.site_nodes = [setup = client.setup, like = hosts.front()] { return site_nodes(setup, like); };
    request.verify = settings.flag("verify");
    request.reads_answer_freely = settings.find("read-budget") == nullptr;
    request.explain = settings.flag("explain");
    request.on_trial = [line = std::make_shared<Progress>("")](const std::string& text) { line->say(text); };
    if (!from_data) hide_later_uploads(client);
}

void Inquiry::hide_later_uploads(IndexClient& client) {
    const Setting* date = client.setup.settings.find("exclude-newer");
    if (date == nullptr) return;
    const auto cutoff = parse_cutoff(date->value, DateMeans::its_end, seconds_now());
    if (!cutoff) throw bad_input(quote(date->value) + " is not a date", "Write it like 2023-06-30.").at(date->place);
    request.is_dated = true;
    const auto for_all = [cutoff](const std::string& /*name*/, const Source& /*source*/) { return cutoff; };
    add_layer(dated_catalog(*seen, for_all, client.http(), client.setup.cache));
}

}  // namespace wg
