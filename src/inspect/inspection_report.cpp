#include "inspect/inspection_report.hpp"

#include "base/url.hpp"
#include "machine/profile.hpp"
#include "report/resolution_report.hpp"

namespace wg {
namespace {

std::string needed_version(const Contents& contents, std::string_view family) {
    return contents.newest_needed(family).value_or(Dotted()).text();
}

/// Long lists of compiler flags differ in a few words, so only those are shown.
std::string words_not_in(const std::string& text, const std::string& other) {
    constexpr size_t short_enough = 48;
    if (text.empty()) return "-";
    if (text.size() <= short_enough && other.size() <= short_enough) return text;
    Strings own = to_strings(words(text));
    const size_t count = own.size();
    std::erase_if(own, [theirs = words(other)](const std::string& word) { return has(theirs, word); });
    if (own.size() < count) own.emplace_back("...");
    return join(own, " ");
}

Value component(const Library& library) {
    Value entry = Value::object({{"type", "library"}, {"bom-ref", library.path}, {"name", library.original_name()}});
    if (!library.version().empty()) entry.set("version", library.version());
    return entry.set("properties",
                     Value::array().push(Value::object({{"name", "wheelguard:path"}, {"value", library.path}})));
}

/// What the build is and needs, each fact with where it came from.
std::vector<Cells> summary_rows(const Inspection& inspection) {
    const Contents& contents = inspection.contents;
    static const std::map<std::string, std::string> origins = {
        {"read", ""}, {"name", "  (from its name)"}, {"data", "  (from wheelguard's facts)"}};
    std::vector<Cells> rows;
    const auto add = [&](const char* label, const std::string& value, const char* fact) {
        const std::string& basis = inspection.basis.at(fact);
        rows.push_back({{label, Colour::bold},
                        basis == "unknown" ? Cell("unknown", Colour::dim)
                                           : Cell((value.empty() ? "none" : value) + origins.at(basis))});
    };
    add("build", inspection.stack() ? inspection.stack()->title() : "", "build");
    if (!inspection.sass.empty() || inspection.gfx.empty())
        add("machine code", join(inspection.sass, " "), "architectures");
    if (!inspection.sass.empty() || !inspection.ptx.empty()) add("PTX", join(inspection.ptx, " "), "architectures");
    if (!inspection.gfx.empty()) add("AMD targets", join(inspection.gfx, " "), "architectures");
    if (!inspection.partial.empty()) add("a few kernels only", join(inspection.partial, " "), "architectures");
    Cell fit = fit_cell(inspection.verdict.fit);
    if (!inspection.verdict.reason.empty()) fit.text += ": it " + inspection.verdict.reason;
    rows.push_back({{"on the target", Colour::bold}, fit});
    add("glibc", needed_version(contents, "GLIBC"), "glibc");
    if (inspection.claimed_glibc) rows.back().back().text += "; its tag claims " + inspection.claimed_glibc->text();
    add("libstdc++", needed_version(contents, "GLIBCXX"), "glibc");
    add("C++ ABI", contents.cxx_abi(), "cxx_abi");
    return rows;
}

Value counts_json(const std::map<std::string, uint32_t>& counts) {
    Value object = Value::object();
    for (const std::string& arch : arches_of(counts)) object.set(arch, counts.at(arch));
    return object;
}

Value libraries_json(const Contents& contents) {
    Value list = Value::array();
    for (const Library& library : contents.libraries) {
        if (!library.elf || library.elf->code.containers == 0) continue;
        const GpuCode& code = library.elf->code;
        list.push(Value::object({{"file", library.path},
                                 {"foreign", contents.is_foreign(library)},
                                 {"containers", code.containers},
                                 {"sass", counts_json(code.sass)},
                                 {"ptx", counts_json(code.ptx)},
                                 {"gfx", counts_json(code.gfx)},
                                 {"ptx_isa", Value::text_or_null(code.ptx_isa.value_or(Dotted()).text())},
                                 {"toolkit", Value::text_or_null(code.toolkit.value_or(Dotted()).text())}}));
    }
    return list;
}

Value alternatives_json(const Contents& contents) {
    Value list = Value::array();
    for (const Alternative& one : contents.alternatives()) {
        list.push(Value::object({{"build", one.stack.label()},
                                 {"kernels", one.kernels.native},
                                 {"ptx", one.kernels.ptx},
                                 {"files", one.libraries}}));
    }
    return list;
}

std::string_view presence_name(Presence presence) {
    constexpr std::array<std::string_view, 3> names = {"unread", "none", "found"};
    return names.at(static_cast<size_t>(presence));
}

void write_alternatives(TextPage& page, const Contents& contents) {
    std::vector<Cells> rows;
    for (const Alternative& one : contents.alternatives())
        rows.push_back({one.stack.title(), join(one.kernels.native, " ")});
    if (!rows.empty()) page.heading("Loads one of").table(rows);
}

}  // namespace

Value inspection_json(const Inspection& inspection) {
    const Contents& contents = inspection.contents;
    const GpuNeeds gpu_needs = contents.gpu_needs();
    Value bundled = Value::array();
    Value needs = Value::array();
    for (const Library& library : contents.libraries) {
        if (!library.is_bundled() || contents.metadata.name == library.original_name()) continue;
        bundled.push(Value::object({{"name", library.original_name()},
                                    {"version", Value::text_or_null(library.version())},
                                    {"file", library.path},
                                    {"size", library.size},
                                    {"duplicate", inspection.duplicates.contains(library.original_name())}}));
    }
    for (const auto& [name, path] : inspection.needs)
        needs.push(Value::object({{"name", name}, {"found", !path.empty()}, {"path", Value::text_or_null(path)}}));
    return Value::object({{"schema", 1},
                          {"name", contents.metadata.name},
                          {"version", Value::text_or_null(contents.metadata.version)},
                          {"build", inspection.stack() ? Value(inspection.stack()->label()) : Value()},
                          {"fit", fit_name(inspection.verdict.fit)},
                          {"reason", Value::text_or_null(inspection.verdict.reason)},
                          {"sass", inspection.sass},
                          {"ptx", inspection.ptx},
                          {"gfx", inspection.gfx},
                          {"partial", inspection.partial},
                          {"gpu_code", presence_name(contents.gpu_code())},
                          {"libraries", libraries_json(contents)},
                          {"alternatives", alternatives_json(contents)},
                          {"gpu_needs", Value::object({{"linked", gpu_needs.linked}, {"opened", gpu_needs.opened}})},
                          {"glibc", Value::text_or_null(needed_version(contents, "GLIBC"))},
                          {"glibc_claimed", Value::text_or_null(inspection.claimed_glibc.value_or(Dotted()).text())},
                          {"glibcxx", Value::text_or_null(needed_version(contents, "GLIBCXX"))},
                          {"cxx_abi", Value::text_or_null(contents.cxx_abi())},
                          {"bundled", bundled},
                          {"needs", needs},
                          {"flags", object_of(contents.flags())},
                          {"requires", contents.metadata.requires_dist},
                          {"size", contents.size},
                          {"sha256", Value::text_or_null(contents.sha256)},
                          {"basis", object_of(inspection.basis)},
                          {"warnings", notices_to_json(inspection.notices)}});
}

Value inspection_sbom(const Inspection& inspection) {
    const Contents& contents = inspection.contents;
    const Metadata& metadata = contents.metadata;
    Value main = Value::object({{"type", "library"}, {"bom-ref", "subject"}, {"name", metadata.name}});
    if (!metadata.version.empty()) main.set("version", metadata.version);
    if (!contents.platform.empty())
        main.set("purl", fmt::format("pkg:pypi/{}@{}", metadata.name, percent_encode(metadata.version)));
    if (!contents.sha256.empty())
        main.set("hashes", Value::array().push(Value::object({{"alg", "SHA-256"}, {"content", contents.sha256}})));
    Value components = Value::array();
    Strings references;
    for (const Library& library : contents.libraries) {
        if (!library.is_bundled() || has(references, library.path)) continue;
        components.push(component(library));
        references.push_back(library.path);
    }
    return Value::object(
        {{"bomFormat", "CycloneDX"},
         {"specVersion", "1.5"},
         {"version", 1},
         {"metadata", Value::object({{"component", main}})},
         {"components", components},
         {"dependencies", Value::array().push(Value::object({{"ref", "subject"}, {"dependsOn", references}}))}});
}

void write_inspection(TextPage& page, const Inspection& inspection) {
    const Contents& contents = inspection.contents;
    page.line()
        .line({{contents.metadata.name + " " + contents.metadata.version, Colour::bold},
               contents.size == 0 ? "" : "  " + in_megabytes(contents.size)})
        .table(summary_rows(inspection));
    write_alternatives(page, contents);

    std::vector<Cells> bundled;
    std::vector<Cells> needs;
    std::vector<Cells> flags;
    for (const Library& library : contents.libraries) {
        if (library.is_bundled() && contents.metadata.name != library.original_name())
            bundled.push_back(
                {library.original_name(), library.version(), in_megabytes(library.size), {library.path, Colour::dim}});
    }
    const char* absent = contents.metadata.requires_dist.empty()
                             ? "not on the loader's path"
                             : "not on the loader's path; a dependency may bring it";
    needs.reserve(inspection.needs.size());
    for (const auto& [name, path] : inspection.needs)
        needs.push_back({name, path.empty() ? Cell(absent, Colour::yellow) : Cell(path, Colour::dim)});
    for (const auto& [name, value] : contents.flags()) flags.push_back({name, value});
    for (const auto& [title, table] : {std::pair("Bundles", &bundled), {"Needs", &needs}, {"Built with", &flags}}) {
        if (!table->empty()) page.heading(title).table(*table);
    }
    if (!contents.deep && !contents.libraries.empty())
        page.line().line({{"Its libraries were not opened. Pass --deep for that.", Colour::dim}});
}

Value differences_json(const Inspection& left, const Inspection& right, const std::vector<Difference>& differences,
                       const Strings& skipped) {
    Value list = Value::array();
    for (const Difference& entry : differences) {
        list.push(Value::object({{"section", entry.section},
                                 {"key", entry.key},
                                 {"a", Value::text_or_null(entry.left)},
                                 {"b", Value::text_or_null(entry.right)}}));
    }
    return Value::object({{"schema", 1},
                          {"differences", list},
                          {"not_compared", skipped},
                          {"a", inspection_json(left)},
                          {"b", inspection_json(right)}});
}

void write_differences(TextPage& page, const Inspection& left, const Inspection& right,
                       const std::vector<Difference>& differences, const Strings& skipped) {
    page.line({{"A  ", Colour::bold}, left.subject}).line({{"B  ", Colour::bold}, right.subject});
    std::string section;
    for (const Difference& entry : differences) {
        if (std::exchange(section, entry.section) != entry.section) page.heading(entry.section);
        page.line({fmt::format("  {:<24}  ", entry.key),
                   {words_not_in(entry.left, entry.right), Colour::red},
                   "  ->  ",
                   {words_not_in(entry.right, entry.left), Colour::green}});
    }
    if (differences.empty()) page.line().line({"No differences."});
    if (!skipped.empty())
        page.line().line({{"Unknown on one side, and so not compared: " + join(skipped, ", "), Colour::dim}});
}

}  // namespace wg
