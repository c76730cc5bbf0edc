#include "resolve/offering_cache.hpp"

#include "base/error.hpp"
#include "identify/signs.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

/// A wheel of the same release on a page that could be reached, for a file whose own metadata cannot be read.
std::optional<FileRef> sibling_wheel(const Offering& offering, const Candidate& candidate) {
    std::optional<FileRef> fallback;
    for (const uint32_t index : offering.releases()[candidate.release].candidates()) {
        const Candidate& other = offering[index];
        if (other.usable() && other.file.is_wheel() && other.source() != SourceKind::known_files) return other.file;
        for (const FileRef& file : offering.files_of(other)) {
            if (!fallback && file.is_wheel() && file.source->kind != SourceKind::known_files) fallback = file;
        }
    }
    return fallback;
}

/// Whether that sibling is the default index's file of the very same build.
bool has_default_twin(const Offering& offering, const Candidate& candidate, const Target& target) {
    if (offering.rule().role != Role::framework) return false;
    const Candidate* untagged = offering.untagged_wheel(offering.releases()[candidate.release]);
    if (untagged == nullptr || untagged->source() == SourceKind::known_files) return false;
    const auto stack = target.facts().builds.default_stack(offering.name(), *candidate.version, target.platform());
    return stack && stack == Stack::find_in(candidate.version->local());
}

/// Whether a marker may have an `or` that no parentheses enclose.
bool has_outer_or(std::string_view marker) {
    int depth = 0;
    for (size_t i = 0; i < marker.size(); ++i) {
        const char c = marker[i];
        if (c == '"' || c == '\'') i = std::min(marker.find(c, i + 1), marker.size());
        if (c == '(') ++depth;
        if (c == ')') --depth;
        if (depth == 0 && marker.substr(i).starts_with("or") && (i == 0 || !is_letter(marker[i - 1]))) return true;
    }
    return false;
}

/// pip rejects a wheel for any line such as `torch>=1.9.*` or `torch>=1.9+cpu`, under whichever extra.
bool may_be_invalid(std::string_view requirement) {
    const std::string_view versions = before(requirement, ";");
    return (contains(versions, "*") || contains(versions, "+")) &&
           versions.find_first_of("<>~") != std::string_view::npos;
}

/// The name in a marker that is `extra == "name"`, alone or as the last of a conjunction; else empty.
std::string_view only_extra_of(std::string_view requirement) {
    const std::string_view marker = trim(after_last(requirement, ';'));
    const std::string_view name = after(marker, "extra == ");
    const std::string_view others = before(marker, "extra == ");
    const bool is_plain = name.size() > 2 && !is_alnum(name.front()) && name.find(name.front(), 1) == name.size() - 1 &&
                          (others.empty() || (others.ends_with(" and ") && !has_outer_or(others)));
    return is_plain ? name.substr(1, name.size() - 2) : "";
}

void add_if_it_applies(const std::string& text, std::string_view extra, const MarkerEnvironment& environment,
                       Dependencies& result) {
    const std::string_view own = only_extra_of(text);
    const bool may_apply =
        own.empty() ? extra.empty() || contains(text, "extra") : !extra.empty() && normalize_name(own) == extra;
    if (!may_apply && extra != every_extra && !(extra.empty() && may_be_invalid(text))) return;
    Requirement requirement = Requirement::parse_leniently(text);
    if (requirement.is_repaired) result.invalid_line = text;
    bool applies = own.empty() && requirement.applies(environment);
    if (extra == every_extra) {
        applies |= contains(text, "extra");
    } else if (!extra.empty()) {
        applies = !applies && requirement.applies(environment, extra);
    }
    if (applies) result.requirements.push_back(std::move(requirement));
}

bool has_foreign_tag(const Sources& sources, const HardwareFacts& facts) {
    // A few tags recur in hundreds of releases.
    std::set<std::string_view> tags;
    for (const Source& source : sources) {
        for (const Listing::Release& release : source.listing->releases()) {
            if (!release.version.local().empty()) tags.insert(release.version.local());
        }
    }
    return std::ranges::any_of(tags, [&](std::string_view tag) { return !facts.foreign_vendor(tag).empty(); });
}

std::string find_defect(const Dependencies& found, const Offering& offering, const Candidate& candidate,
                        const FileFilter& filter) {
    const Metadata& metadata = *found.metadata;
    if (!filter.allows_python(metadata.requires_python)) return "needs Python " + metadata.requires_python;
    if (found.certainty != Certainty::stated || metadata.version.empty()) return {};
    const auto version = Version::try_parse(metadata.version);
    if (metadata.name == offering.name() && version && version->public_key() == candidate.version->public_key())
        return {};
    return fmt::format("holds the metadata of {} {}", metadata.name, metadata.version);
}

}  // namespace

OfferingCache::OfferingCache(Catalog& catalog, const Target& target, const Request& request, Readings readings)
    : catalog_(catalog),
      target_(target),
      filter_(target.platform(), target.python(), request.formats, request.any_python),
      environment_(marker_environment(target.platform(), target.python())),
      readings_(std::move(readings)),
      installed_(request.installed),
      takes_files_(!request.any_python),
      reads_freely_(request.reads_answer_freely || request.verify) {
    for (const InputLine& line : request.lines) {
        if (!line.is_constraint) requested_.insert(line.requirement.name);
        if (std::ranges::any_of(line.requirement.extras, names_gpu)) gpu_requested_.push_back(line.requirement.name);
        if (!line.hashes.empty() && line.requirement.applies(environment_))
            append(hashes_[line.requirement.name], line.hashes);
    }
}

void OfferingCache::learn(Readings readings) {
    readings_ = std::move(readings);
    builds_.clear();
    picks_.clear();

    std::erase_if(offerings_, [&](const auto& entry) {
        const Offering& offering = entry.second;
        if (offering.has_builds() || !has(readings_.gpu_packages, offering.name())) return false;
        for (const Candidate& candidate : offering.candidates()) dependencies_.erase(&candidate);
        return true;
    });
}

const Offering& OfferingCache::get(const std::string& name, const std::string& url) {
    const std::string key = url.empty() ? name : name + " " + url;
    if (const auto found = offerings_.find(key); found != offerings_.end()) return found->second;
    // Waiting runs guesses, which may add this very package, so the insertion comes after it.
    if (!url.empty()) {
        const DirectFile& file = catalog_.direct(url);
        if (!target_.facts().hardware.foreign_vendor(after(file.metadata.version, "+")).empty())
            add_once(readings_.gpu_packages, name);
        if (!facts().is_gpu_library(name) && !file.link.filename.ends_with("-any.whl") &&
            shows_gpu_code(catalog_.contents(file.link)))
            add_once(readings_.gpu_packages, name);
        return offerings_
            .try_emplace(key, name, facts().rule(name), has(readings_.gpu_packages, name), file,
                         recognise(facts(), name, file.link.url), filter_)
            .first->second;
    }
    Sources sources = catalog_.sources(name);
    for (Source& source : sources) {
        if (source.kind != SourceKind::installed) source.provenance = recognise(facts(), name, source.url);
    }
    if (const auto more = readings_.published.find(name); more != readings_.published.end())
        append(sources, more->second);
    if (has_foreign_tag(sources, target_.facts().hardware)) add_once(readings_.gpu_packages, name);
    const auto hashes = hashes_.find(name);
    return offerings_
        .try_emplace(key, name, facts().rule(name), has(readings_.gpu_packages, name), std::move(sources), filter_,
                     hashes == hashes_.end() ? Strings() : hashes->second)
        .first->second;
}

Dependencies OfferingCache::find_metadata(const Offering& offering, const Candidate& candidate) {
    if (const DirectFile* file = offering.direct()) return {&file->metadata, file->metadata.certainty};
    const bool is_reachable = candidate.source() != SourceKind::known_files;
    const Metadata& own = is_reachable ? catalog_.metadata(candidate.file.link()) : unreadable_metadata;
    const auto sibling = own.certainty == Certainty::stated ? std::nullopt : sibling_wheel(offering, candidate);
    if (sibling) return {&catalog_.metadata(sibling->link()), Certainty::assumed};
    return {&own, own.certainty};
}

const Dependencies& OfferingCache::dependencies(const Offering& offering, const Candidate& candidate,
                                                std::string_view extra) {
    auto& by_extra = dependencies_[&candidate];
    if (const auto found = by_extra.find(extra); found != by_extra.end()) return found->second;
    Dependencies result;
    try {
        result = find_metadata(offering, candidate);
        result.defect = find_defect(result, offering, candidate, filter_);
    } catch (const Error& error) {
        // Nobody named that source, so its fault must not end the run.
        if (candidate.source() != SourceKind::publisher) throw;
        result = {.certainty = Certainty::stated,
                  .defect = fmt::format("cannot be fetched from its publisher: {}", error.what())};
    }
    try {
        for (const std::string& text : result.metadata->requires_dist)
            add_if_it_applies(text, extra, environment_, result);
    } catch (const Error& error) {
        result.defect = fmt::format("has broken metadata: {}", error.what());
    }
    if (candidate.source() == SourceKind::known_files && !has_default_twin(offering, candidate, target_)) {
        // The sibling's GPU libraries are another stack's.
        std::erase_if(result.requirements,
                      [&](const Requirement& requirement) { return facts().is_gpu_library(requirement.name); });
    }
    return by_extra.try_emplace(std::string(extra), std::move(result)).first->second;
}

std::vector<const Requirement*> OfferingCache::limits_in_extras(const Offering& offering, const Candidate& candidate) {
    std::vector<const Requirement*> limits;
    for (const Row* row : target_.facts().tables.about("bounds", offering.name())) {
        if ((*row)["as_in_extra"].empty() || !row->covers(*candidate.version) || !candidate.usable()) continue;
        for (const Requirement& need : dependencies(offering, candidate, (*row)["as_in_extra"]).requirements) {
            if (row->lists("limit", need.name)) limits.push_back(&need);
        }
    }
    return limits;
}

}  // namespace wg
