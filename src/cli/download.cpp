#include "base/quoting.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "installers/requests.hpp"
#include "machine/profile.hpp"
#include "wheelhouse/wheelhouse.hpp"

namespace wg {
namespace {

Strings offline_install_command(const Wheelhouse::Part& part) {
    Strings command = {"pip", "install", "--no-index", "-r", part.path};
    if (part.needs_no_deps) command.emplace_back("--no-deps");
    return command;
}

/// Each target's notices, rewrites and refusal. What all have in common is said once.
void print_part_outcomes(const Wheelhouse& house, const Variables& variables) {
    Notices said;
    for (const Wheelhouse::Part& part : house.parts()) {
        Resolution news = part.resolution;
        news.notices = {};
        for (const Notice& notice : part.resolution.notices) {
            const auto has_it = [&](const Wheelhouse::Part& other) { return has(other.resolution.notices, notice); };
            if (!has(said, notice) || !std::ranges::all_of(house.parts(), has_it)) news.notices.add(notice);
        }
        said.add(news.notices);
        if (house.parts().size() > 1 && (!news.notices.empty() || news.status != Status::ok))
            print_line({{part.host.name + ":", Colour::bold}}, variables);
        print_outcome(news, variables);
    }
}

Value wheelhouse_json(const Wheelhouse& house, const std::vector<DownloadedFile>& files, const Notices& own) {
    Value targets = Value::array();
    for (const Wheelhouse::Part& part : house.parts()) {
        const bool written = !part.is_refused();
        targets.push(resolution_json(part.resolution, {part.host}, written ? offline_install_command(part) : Strings())
                         .set("name", before_last(after_last(part.path, '/'), '.'))
                         .set("output", Value::text_or_null(written ? part.path : "")));
    }
    Value listed = Value::array();
    for (const DownloadedFile& file : files) {
        listed.push(Value::object(
            {{"path", file.path}, {"sha256", file.sha256}, {"size", file.size}, {"fetched", !file.was_there}}));
    }
    return Value::object({{"schema", 1},
                          {"status", house.serves_all() ? "ok" : "refused"},
                          {"targets", std::move(targets)},
                          {"files", std::move(listed)},
                          {"warnings", notices_to_json(own)}});
}

void write_wheelhouse(TextPage& page, const Wheelhouse& house, const std::vector<DownloadedFile>& files) {
    uint64_t bytes = 0;
    for (const DownloadedFile& file : files) bytes += file.size;
    const auto kept = std::ranges::count(files, true, &DownloadedFile::was_there);
    page.line({fmt::format("{} wheel{}, {}{}. To install with no network:", files.size(), files.size() == 1 ? "" : "s",
                           in_megabytes(bytes), kept == 0 ? "" : fmt::format(" ({} there already)", kept))});
    for (const Wheelhouse::Part& part : house.parts()) {
        if (part.is_refused()) continue;
        page.line();
        write_target(page, {part.host});
        if (const ResolvedPackage* lead = part.resolution.find(part.resolution.lead))
            page.line({"  ", lead->title(), ", ", fit_cell(lead->fit)});
        page.line({"  ", {shell_join(offline_install_command(part)), Colour::bold}});
    }
}

}  // namespace

int run_download(Invocation& invocation, const Strings& operands) {
    const Settings& settings = invocation.settings();
    if (operands.empty() && requirement_files(invocation.setup()).empty())
        throw bad_input("there is nothing to download", "Name a requirement, or a file with -r.");
    const std::string folder = settings.text("dest");
    if (folder.empty()) throw bad_input("there is no folder to fill", "Name one with -d.");
    if (exists(folder) && !is_directory(folder)) throw bad_input(folder + " is not a folder").at("--dest");

    Wheelhouse house(invocation.client(), invocation.finder(), operands, folder);
    print_part_outcomes(house, invocation.variables());
    const bool fills = house.serves_any();
    const std::vector<DownloadedFile> files = fills ? house.fetch() : std::vector<DownloadedFile>();
    Notices own;
    for (const Wheelhouse::Part& part : house.parts()) {
        if (!fills) break;
        if (part.is_refused()) {
            own.warn(codes::target_left_out, fmt::format("{} is left out, as nothing serves it", part.host.name));
            continue;
        }
        house.write_requirements(part, file_header(invocation, {part.host}, "download", operands, "-d DIR"));
    }
    print_notices(own, invocation.variables());
    TextPage page = page_for(Stream::out, invocation.variables());
    if (fills) write_wheelhouse(page, house, files);
    print(Stream::out, settings.flag("json") ? wheelhouse_json(house, files, own).to_json() : page.text());
    return house.serves_all() ? 0 : 1;
}

}  // namespace wg
