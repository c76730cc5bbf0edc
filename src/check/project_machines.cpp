#include "base/toml_edit.hpp"
#include "check/check.hpp"
#include "check/lock_audit.hpp"
#include "config/arguments.hpp"
#include "installers/project_files.hpp"
#include "os/files.hpp"

namespace wg {
namespace {

std::vector<Host> hosts_with_gpu(TargetFinder& finder, const std::string& gpu) {
    return hosts_with(finder, {{"gpu", gpu}}, {"gpu", "host", "partition"});
}

/// Those that are named apart from `--gpu`. Beside it on the command line, a profile is a machine of its own.
std::vector<Host> hosts_besides_gpus(TargetFinder& finder) {
    if (finder.setup.settings.find("gpu") == nullptr) return finder.hosts();
    const std::vector<Setting> given = finder.setup.settings.given();
    const auto names_machine = [](const Setting& setting) { return setting.is("host") || setting.is("partition"); };
    return std::ranges::any_of(given, names_machine) ? hosts_with(finder, {}, {"gpu"}) : std::vector<Host>();
}

std::vector<Host> host_for_each_gpu(TargetFinder& finder) {
    std::vector<Host> all;
    for (const Setting& setting : finder.setup.settings.all({"gpu"})) {
        // Elsewhere the list is of one machine's cards, and `none` cannot be among them.
        Strings cards;
        for (const std::string_view name : split(setting.value, ',')) {
            if (lower(trim(name)) != "none") cards.emplace_back(name);
        }
        if (!cards.empty()) {
            for (const Host& host : hosts_with_gpu(finder, join(cards, ","))) {
                for (const Gpu& gpu : host.gpus) all.emplace_back(host).gpus = {gpu};
            }
        }
        if (cards.size() < split(setting.value, ',').size()) append(all, hosts_with_gpu(finder, "none"));
    }
    return all;
}

std::string likely_name(const Host& host) {
    if (host.platform.os == Os::macos) return "mac";
    const std::string system = host.platform.os == Os::windows ? "Windows " : "";
    if (host.gpus.empty()) return system + "no GPU";
    const Gpu& gpu = host.gpus.front();
    return system + (gpu.name.empty() ? gpu.title() : gpu.name);
}

/// A name that the user gave stands for one machine, whatever has changed about it.
void add_host(std::vector<Host>& hosts, Host host, size_t recorded) {
    const bool is_named = !host.name.empty();
    const std::string name = is_named ? host.name : likely_name(host);
    host.name = name;
    for (int number = 2;; ++number) {
        const auto known = std::ranges::find(hosts, host.name, &Host::name);
        if (known == hosts.end()) return hosts.push_back(std::move(host));
        if ((is_named && std::cmp_less(known - hosts.begin(), recorded)) ||
            same_content(short_profile(*known), short_profile(host))) {
            *known = std::move(host);
            return;
        }
        host.name = fmt::format("{} ({})", name, number);
    }
}

}  // namespace

std::vector<Host> hosts_with(TargetFinder& finder, Arguments arguments, std::initializer_list<Key> replaced) {
    append(arguments, arguments_without(finder.setup.settings, replaced));
    const Settings settings(arguments, finder.setup.variables);
    return load_hosts({settings, finder.setup.variables, finder.setup.facts, finder.setup.cache, finder.setup.notices},
                      Reach::cluster, [&] { return finder.interpreter(); });
}

bool names_target(const Settings& settings) {
    return std::ranges::any_of(
        std::initializer_list<Key>{"host", "gpu", "root", "partition", "driver", "platform", "glibc"},
        [&](Key key) { return settings.find(key) != nullptr; });
}

std::vector<Host> project_hosts(TargetFinder& finder, const std::vector<RecordedTarget>& recorded) {
    const Settings& settings = finder.setup.settings;
    std::vector<Host> hosts;
    if (settings.flag("add") || !names_target(settings)) {
        for (const RecordedTarget& target : recorded) hosts.push_back(target.host);
        const auto python = settings.flag("add") ? std::nullopt : Python::parse(settings.text("python"));
        for (Host& host : hosts) host.python = python.value_or(host.python);
        if (!settings.flag("add") && !hosts.empty()) return hosts;
    }
    const size_t kept = hosts.size();
    const std::vector<Setting> profiles = settings.all({"host"});
    for (Host& host : hosts_besides_gpus(finder)) {
        const bool is_from_file = profiles.size() == 1 && !profiles.front().value.starts_with("/dev/");
        if (host.name.empty() && is_from_file) host.name = before(after_last(profiles.front().value, '/'), ".json");
        add_host(hosts, std::move(host), kept);
    }
    for (Host& host : host_for_each_gpu(finder)) add_host(hosts, std::move(host), kept);
    return hosts;
}

void use_project_python(const Setup& setup, const Manifest& manifest, Host& host) {
    const Setting* named = setup.settings.find("python");
    const auto pinned = named != nullptr || manifest.tool == Tool::poetry
                            ? std::nullopt
                            : Python::parse(python_of_version_file(manifest.folder, manifest.root));
    if (pinned) host.python = *pinned;
    const auto allows = [&](int minor) { return allows_python(manifest.requires_python, Dotted(3, minor)); };
    const int own = host.python.version[1];
    if (allows(own)) return;
    for (int step = 1; step < 16 && named == nullptr; ++step) {
        const int minor = allows(own + step) ? own + step : std::max(0, own - step);
        if (!allows(minor)) continue;
        setup.notices.note(codes::project_python,
                           fmt::format("the project needs Python {}, so 3.{} is assumed in place of {}",
                                       manifest.requires_python, minor, host.python.series()));
        host.python = {Dotted(3, minor)};
        return;
    }
    throw bad_input(fmt::format("the project needs Python {}, and the target's is {}", manifest.requires_python,
                                host.python.series()))
        .at(named == nullptr ? manifest.path : named->place);
}

}  // namespace wg
