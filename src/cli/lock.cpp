#include "answer/resolved_input.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "os/files.hpp"
#include "os/writing.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "packaging/requirements_file.hpp"
#include "report/install_plan.hpp"

namespace wg {
namespace {

std::map<std::string, Version> earlier_pins(Invocation& invocation, const std::string& path) try {
    std::map<std::string, Version> pins;
    if (path.ends_with(".txt")) {
        Input input;
        read_requirements_file(path, false, invocation.variables(), invocation.client().files, input);
        for (const InputLine& line : input.lines) {
            if (const auto version = line.requirement.named_version()) pins[line.requirement.name] = *version;
        }
        return pins;
    }
    const Value lock = read_toml_file(path);
    if (lock["lock-version"].is_null() && !lock.members().empty()) throw bad_input("it is not a pylock.toml").at(path);
    for (const Value& package : lock["packages"].items()) {
        if (const auto version = Version::try_parse(package["version"].text()))
            pins[normalize_name(package["name"].text())] = *version;
    }
    return pins;
} catch (const Error& error) {
    throw Error(error.fault(), error.what(), "Its pins would be kept. To replace the file instead, pass --upgrade.");
}

}  // namespace

int run_lock(Invocation& invocation, const Strings& operands) {
    const Settings& settings = invocation.settings();
    const Strings files = requirement_files(invocation.setup());
    if (operands.empty() && files.empty())
        throw bad_input("there is nothing to lock", "Name a requirement, or a file with -r.");
    const std::string output = output_file(invocation, "pylock.toml");
    const bool as_requirements = output.ends_with(".txt");
    ResolvedInput resolved(invocation.client(), invocation.finder(), operands, [&](Request& request) {
        if (settings.flag("upgrade") || is_stream(output) || file_size(output) == 0) return;
        const bool is_input = was_read(output);
        request.preferences = earlier_pins(invocation, output);
        // The lock is about to be replaced, so reading its pins does not make it an input.
        count_as_read(output, is_input);
        for (const Setting& name : settings.all({"upgrade-package"}))
            request.preferences.erase(normalize_name(name.value));
    });
    Resolution& resolution = resolved.resolution;
    complete_for_lock(invocation.client(), resolution, !as_requirements);
    if (resolution.status == Status::refused) return deliver_refusal(invocation, resolution, resolved.target.hosts());

    const std::string_view name = after_last(output, '/');
    if (!as_requirements && !output.empty() && !is_stream(output) &&
        !(name.starts_with("pylock.") && name.ends_with(".toml"))) {
        resolution.notices.warn(codes::lock_name,
                                "installers know a lock by its name: pylock.toml or pylock.NAME.toml");
    }
    const Strings header = file_header(invocation, resolved.target.hosts(), "lock", operands);
    const std::string folder(output.empty() ? "" : before_last(absolute_path(output), '/'));
    const std::string text = as_requirements
                                 ? requirements_text(resolution, resolved.inquiry.input.options, header, true)
                                 : pylock_text(resolution, resolved.target, header, folder);
    require_no_secret(text, as_requirements);
    deliver(invocation, output, text, resolution, resolved.target.hosts());
    return 0;
}

}  // namespace wg
