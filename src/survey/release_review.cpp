#include "gpu/gpu_libraries.hpp"
#include "gpu/kernel_count.hpp"
#include "identify/contents.hpp"
#include "identify/identify.hpp"
#include "packaging/filename.hpp"
#include "survey/fact_review.hpp"

namespace wg {
namespace {

/// The files of a package that differ only in their release.
struct Series {
    /// Their tag, or the channel that holds them; empty for the default index's untagged files.
    std::string tag;
    std::string platform;

    friend auto operator<=>(const Series&, const Series&) = default;
};

/// The wheel that stands for a release.
struct Specimen {
    Link link;
    Platform platform;
    std::string build_number;

    /// The one for the oldest glibc, so that its row bars no system that another file serves.
    [[nodiscard]] bool is_better_than(const Specimen& other) const {
        if (platform.glibc != other.platform.glibc) return platform.glibc < other.platform.glibc;
        return build_number_less(other.build_number, build_number);
    }
};

using Specimens = std::map<Series, std::map<Version, Specimen>>;

void add_specimens(const Source& source, const SpecifierSet& versions, Specimens& specimens) {
    const Listing& listing = *source.listing;
    for (const Listing::Release& release : listing.releases()) {
        if (release.version.is_prerelease() || !versions.contains(release.version)) continue;
        for (uint32_t file = release.first_file; file < release.end_file; ++file) {
            const Listing::Kind& kind = listing.kinds()[listing.kind_of(file)];
            const std::string_view platform = before(after_last(listing.text(kind.tags), '-'), ".");
            // Only ELF libraries can be read.
            if (kind.yanked != 0 || !(platform.starts_with("manylinux") || platform.starts_with("linux"))) continue;
            Specimen specimen{listing.link(file), {}, std::string(listing.text(kind.build_number))};
            specimen.platform.set_from_tag(platform);
            Series series{std::string(release.version.local()), specimen.platform.family()};
            if (series.tag.empty() && source.has_channels && Stack::parse(listing.text(kind.folder)))
                series.tag = listing.text(kind.folder);
            const auto [slot, is_new] = specimens[series].try_emplace(release.version.without_local(), specimen);
            if (!is_new && specimen.is_better_than(slot->second)) slot->second = specimen;
        }
    }
}

void set_list(Value& row, const std::string& column, const Strings& items) {
    if (!items.empty()) row.set(column, items);
}

void set_kernels(Value& row, const Kernels& kernels, Runtime runtime) {
    if (!kernels.known()) return;
    set_list(row, "kernels", kernels.native);
    set_list(row, "incomplete", kernels.incomplete);
    set_list(row, "partly_ptx", kernels.partly_ptx);
    set_list(row, "ptx_libraries", kernels.ptx_libraries);
    set_list(row, "ptx", kernels.ptx);
    if (kernels.ptx_cuda) row.set("ptx_cuda", kernels.ptx_cuda->text());
    if (kernels.cudnn > 0) row.set("cudnn", std::to_string(kernels.cudnn));
    if (kernels.needs_no_cudnn && runtime == Runtime::cuda) row.set("cudnn", "none");
    set_list(row, "broken", kernels.broken);
    set_list(row, "doubtful", kernels.doubtful);
}

/// Only the libraries at `paths` count, since a package works without many of its others.
void set_needs(Value& row, const Contents& contents, const Strings& paths, bool all_are_loaded) {
    if (paths.empty()) return;
    const GpuNeeds needs = contents.gpu_needs(paths);
    if (all_are_loaded) set_list(row, "links", needs.linked);
    Contents part;
    for (const Library& library : contents.libraries) {
        if (has(paths, library.path)) part.libraries.push_back(library);
    }
    if (const auto glibc = part.newest_needed("GLIBC")) row.set("glibc", glibc->series().text());
    // No file shows which of these it can do without, so `opens` is left to someone who knows.
    Strings perhaps = all_are_loaded ? Strings() : needs.linked;
    append(perhaps, needs.opened);
    if (!perhaps.empty()) row.set("note", "may open " + join(perhaps, " "));
}

/// The cells of `builds` that a wheel's libraries fill: one row, or one for each alternative. There is none if it
/// shows no kernels. Of a package that compiles at run time, the kernels that it brings are left out, as they would
/// be taken for all that it serves.
std::vector<Value> wheel_rows(const Contents& contents, const PackageRule& rule) {
    const bool compiles = !rule.oldest_gpu.empty();
    std::vector<Value> rows;
    for (const Alternative& one : contents.alternatives()) {
        Value& row = rows.emplace_back(Value::object({{"build", one.stack.label()}, {"alternative", true}}));
        set_kernels(row, one.kernels, one.stack.runtime);
        set_needs(row, contents, one.libraries, true);
    }
    if (!rows.empty()) return rows;
    const std::optional<Build> build = contents.build(rule);
    if (!build || !build->stack || !build->kernels.known()) return {};
    Value row = Value::object({{"build", build->stack->label()}});
    if (!compiles) set_kernels(row, build->kernels, build->stack->runtime);
    Strings paths;
    for (const Library* library : contents.own_code()) paths.push_back(library->path);
    set_needs(row, contents, paths, !compiles);
    return {row};
}

/// Neighbouring releases whose wheels say the same.
struct Agreement {
    std::vector<Value> rows;
    std::vector<Version> releases;
    Strings filenames;
};

bool same_rows(const std::vector<Value>& a, const std::vector<Value>& b) {
    return std::ranges::equal(a, b, {}, &Value::to_json, &Value::to_json);
}

Stack with_minor(const Stack& stack, const GpuCode& code) {
    const auto cuda = cuda_of_code(code);
    const Stack compiler{Runtime::cuda, cuda.value_or(Dotted())};
    return cuda && compiler.overlaps(stack) ? compiler : stack;
}

class SeriesReviewer {
public:
    SeriesReviewer(const Facts& facts, const std::string& name, const Series& series, FactReview& review)
        : facts_(facts), name_(name), series_(series), review_(review) {}

    void review(const std::map<Version, Specimen>& specimens, const ReadWhole& read_whole) {
        Agreement run;
        for (const auto& entry : specimens) {
            const Version& release = entry.first;
            const Specimen& specimen = entry.second;
            std::vector<Value> rows;
            if (!has_row([&](const Row& row) { return row.covers(release); }))
                rows = rows_of(release, specimen, read_whole(specimen.link));
            if (!same_rows(rows, run.rows)) propose(std::exchange(run, {std::move(rows), {}, {}}));
            run.releases.push_back(release);
            run.filenames.push_back(specimen.link.filename);
        }
        propose(run);
    }

private:
    /// A row that only says what is broken describes no build.
    template <class Test>
    [[nodiscard]] bool has_row(Test test) const {
        return std::ranges::any_of(facts_.tables.about("builds", name_), [&](const Row* row) {
            const bool is_untagged = !(*row)["default"].empty() || !(*row)["alternative"].empty();
            const bool describes = !(*row)["kernels"].empty() || (*row)["broken"].empty();
            return describes && row->is_for(series_.platform) &&
                   (series_.tag.empty() ? is_untagged : (*row)["build"] == series_.tag) && test(*row);
        });
    }

    std::vector<Value> leave(const Specimen& specimen, std::string_view reason) {
        review_.notices.warn(codes::fact_unread, fmt::format("{} {}", specimen.link.filename, reason));
        return {};
    }

    std::vector<Value> rows_of(const Version& release, const Specimen& specimen, const Contents& contents) {
        if (contents.gpu_code() == Presence::none) return {};
        if (contents.code().unread > 0) return leave(specimen, "has GPU code of a kind that wheelguard does not know");
        const PackageRule rule = facts_.packages.rule(name_, &release);
        std::vector<Value> rows = wheel_rows(contents, rule);
        if (rows.empty()) return leave(specimen, "does not show which GPUs it serves");
        check_framework(release, specimen, contents);
        if (rows.size() > 1)
            return series_.tag.empty() ? rows : leave(specimen, "holds several builds, but is named as one");
        Value& row = rows.front();
        const Stack seen = Stack::parse(row["build"].text()).value();
        if (series_.tag.empty()) {
            // A channel may have an untagged namesake for another minor, which a row for the major would take in.
            if (!rule.index.empty()) row.set("build", with_minor(seen, contents.code()).label());
            row.set("default", true);
            return rows;
        }
        const auto named = Stack::find_in(series_.tag);
        if (named && !named->overlaps(seen)) return leave(specimen, "holds " + seen.title());
        row.set("build", series_.tag);
        if (!named) row.set("stack", seen.label());
        return rows;
    }

    /// A library does not state the release of the framework that it links.
    void check_framework(const Version& release, const Specimen& specimen, const Contents& contents) {
        std::vector<Requirement> limits = all_requirements(contents.metadata);
        std::erase_if(limits, [](const Requirement& need) { return need.specifiers.pin() == nullptr; });
        append(limits, facts_.packages.bounds(name_, release, specimen.platform));
        if (facts_.packages.pairing(name_, release)) return;
        const Strings linked = contents.outside_needs();
        for (const Framework& framework : facts_.packages.frameworks()) {
            const auto is_its = [&](const std::string& library) { return framework.has_library(library); };
            if (std::ranges::none_of(linked, is_its) ||
                std::ranges::count(limits, framework.name, &Requirement::name) > 0)
                continue;
            leave(specimen, fmt::format("links {} and pins no release of it, so its row in pairs or bounds must come "
                                        "from its release notes",
                                        framework.name));
        }
    }

    /// The wheels that were offered may skip a release that is on record as different.
    [[nodiscard]] bool has_row_between(const Version& first, const Version& last) const {
        return has_row([&](const Row& row) {
            return std::ranges::any_of(words(row["versions"], " ,<=>"), [&](std::string_view word) {
                const auto version = Version::try_parse(word);
                return version && *version > first && *version < last;
            });
        });
    }

    void add_rows(const Agreement& run, const Strings& versions, const char* basis, const std::string& source) {
        for (const Value& cells : run.rows) {
            Value row = Value::object({{"package", name_}, {"versions", versions}, {"platform", series_.platform}});
            for (const auto& [column, cell] : cells.members()) row.set(column, cell);
            review_.rows["builds"].push_back(row.set("basis", basis).set("source", source));
        }
    }

    void propose(const Agreement& run) {
        const Strings versions = texts_of(run.releases, &Version::text);
        add_rows(run, versions, "read", join(run.filenames, "; "));
        if (versions.size() < 2 || has_row_between(run.releases.front(), run.releases.back())) return;
        add_rows(run, {fmt::format(">={},<={}", versions.front(), versions.back())}, "inferred",
                 fmt::format("the wheels of {} agree", in_words(versions)));
    }

    const Facts& facts_;
    const std::string& name_;
    const Series& series_;
    FactReview& review_;
};

}  // namespace

void review_releases(const Facts& facts, Catalog& catalog, const Requirement& wanted, const ReadWhole& read_whole,
                     FactReview& review) {
    Specimens specimens;
    for (const Source& source : catalog.sources(wanted.name)) {
        if (source.kind != SourceKind::known_files) add_specimens(source, wanted.specifiers, specimens);
    }
    if (specimens.empty())
        review.notices.warn(codes::fact_unread, "there is no wheel of " + wanted.text() + " for Linux to read");
    for (const auto& [series, releases] : specimens)
        SeriesReviewer(facts, wanted.name, series, review).review(releases, read_whole);
}

}  // namespace wg
