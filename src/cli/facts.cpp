#include "answer/resolved_input.hpp"
#include "base/date.hpp"
#include "base/encoding.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "config/arguments.hpp"
#include "contents/wheel_linkage.hpp"
#include "index/known_readings.hpp"
#include "installers/requests.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/writing.hpp"
#include "survey/fact_report.hpp"
#include "survey/symbol_rows.hpp"

namespace wg {
namespace {

void add_to_tables(const std::string& folder, const FactReview& review, bool is_whole) {
    for (const auto& table : review.rows) {
        const std::string path = fmt::format("{}/{}.tsv", folder, table.first);
        edit_file(path, [&](const std::string& old) {
            return at_place(path, [&] { return with_rows(decode_text(old), table.second); });
        });
    }
    if (is_whole) write_file(folder + "/DATE", date_text(seconds_now()) + "\n");
}

/// Read only now, so that an edit made while the indexes answered is kept.
void update_file(const std::string& path, const FactReview& review, const std::string& date) {
    edit_file(path, [&](const std::string& old) {
        std::string text = at_place(path, [&] { return merged_facts(decode_text(old), review, date); });
        // Every user of a site reads this file, so it must load.
        Tables().extend(at_place(path, [&] { return parse_toml(text); }), path);
        return text;
    });
}

std::string summary_of_update(const std::string& file, const FactReview& review, const std::string& date) {
    size_t count = 0;
    for (const auto& table : review.rows) count += table.second.size();
    return fmt::format("{}: {} new row{}{}", file, count, count == 1 ? "" : "s", date.empty() ? "" : ", as of " + date);
}

bool has_seen_indexes(const Settings& settings, const Notices& notices) {
    return settings.text("torch-index-url") != "none" && !settings.flag("offline") && !settings.flag("no-index") &&
           std::ranges::none_of(notices, [](const Notice& notice) {
               return notice.code.is_one_of(
                   {codes::torch_index_unreachable, codes::torch_index_empty, codes::stale_page});
           });
}

int propose_facts(Invocation& invocation, const Strings& operands) {
    const Settings& settings = invocation.settings();
    const std::string folder = settings.text("into");
    if (!folder.empty() && !exists(folder + "/DATE"))
        throw bad_input(folder + " is not wheelguard's data/ folder").at("--into");
    std::vector<Requirement> wanted;
    for (const std::string& text : operands) wanted.push_back(Requirement::parse(text));

    // A mirror that lists by channel is asked for those that could serve the target, so this one has every vendor.
    Host everything;
    for (const Runtime runtime : {Runtime::cuda, Runtime::rocm, Runtime::xpu})
        everything.gpus.push_back({runtime, {}, {}});
    Inquiry inquiry(invocation.client(), read_input(invocation.client(), invocation.finder(), {}, {}), {everything});
    WheelReader reader(invocation.client().http(), invocation.cache(), temporary_directory(invocation.variables()));
    const auto look_inside = [&](const Link& link) {
        const Contents small = reader.read(link, false);
        const PackageRule& rule = invocation.facts().packages.rule(small.metadata.name);
        const auto build = small.build(rule);
        return settings.flag("deep") && !(build && build->kernels.known()) ? reader.read(link, true).build(rule)
                                                                           : build;
    };
    ReadWhole read_whole;
    if (settings.flag("deep")) read_whole = [&](const Link& link) { return reader.read(link, true); };
    FactReview review = review_facts(invocation.facts(), inquiry.catalog, wanted, look_inside, read_whole);
    const auto read_exports = [&](const Link& link, LinkageWish::Exports extent) {
        const auto wheel = reader.open(link);
        return at_place(link.filename, [&] {
            return WheelLinkageReader({.facts = &invocation.facts(), .exports = extent}).read(*wheel);
        });
    };
    for (const Requirement& requirement : wanted) {
        if (settings.flag("deep") && invocation.facts().packages.is_framework(requirement.name))
            review_symbols(invocation.facts(), inquiry.catalog, requirement, read_exports, review);
    }

    Notices notices = gather_notices(invocation.setup(), {}, review.notices);
    // A folder of wheels is no witness that the others have gone.
    if (settings.flag("no-index")) notices.remove(codes::fact_gone);
    const bool is_whole = operands.empty() && has_seen_indexes(settings, notices);
    const std::string date = is_whole ? date_text(seconds_now()) : "";
    const std::string file = settings.text("update");
    if (!file.empty()) update_file(file, review, date);
    if (!folder.empty()) add_to_tables(folder, review, is_whole);
    if (review.rows.empty()) notices.note(codes::no_new_facts, "there is no row to add");
    if (settings.flag("json")) {
        print(Stream::out, facts_json(review, notices).to_json());
    } else if (!file.empty()) {
        const std::string summary = summary_of_update(file, review, date);
        print(Stream::out, page_for(Stream::out, invocation.variables()).line({summary}).text());
    } else if (!review.rows.empty()) {
        print(Stream::out, merged_facts({}, review, date));
    }
    print_notices(notices, invocation.variables());
    return 0;
}

int write_readings(Invocation& invocation, const Strings& operands, const std::string& path) {
    if (operands.empty()) throw bad_input("--readings needs the packages to resolve");
    const std::map<std::string, std::string>& records = invocation.cache().gathered_readings.emplace();
    const ResolvedInput resolved(invocation.client(), invocation.finder(), operands);
    edit_file(path,
              [&](const std::string& old) { return at_place(path, [&] { return with_readings(old, records); }); });
    print(Stream::out, page_for(Stream::out, invocation.variables())
                           .line({fmt::format("{}: {} readings", path, records.size())})
                           .text());
    return 0;
}

}  // namespace

int run_facts(Invocation& invocation, const Strings& operands) {
    if (const std::string path = invocation.settings().text("readings"); !path.empty())
        return write_readings(invocation, operands, path);
    const std::string file = invocation.settings().text("update");
    const auto is_it = [&](const Setting& setting) { return real_path(setting.value) == real_path(file); };
    if (!exists(file) || std::ranges::any_of(invocation.settings().all({"facts"}), is_it))
        return propose_facts(invocation, operands);
    // With its rows in force, no wheel is read for them again.
    Arguments arguments = arguments_without(invocation.settings(), {});
    arguments.emplace_back("facts", file);
    return Invocation::run(arguments, invocation.variables(),
                           [&](Invocation& with_file) { return propose_facts(with_file, operands); });
}

}  // namespace wg
