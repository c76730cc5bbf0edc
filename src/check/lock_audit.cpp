#include "check/lock_audit.hpp"

#include <ranges>

#include "base/error.hpp"
#include "packaging/filename.hpp"
#include "resolve/reading.hpp"

namespace wg {
namespace {

class LockCatalog final : public CatalogOverlay {
public:
    LockCatalog(Catalog& base, const Lock& lock) : CatalogOverlay(base) {
        for (const LockedPackage& package : lock.packages) {
            append(links_[package.name], package.files);
            for (const Link& link : package.files) {
                if (link.url.empty()) owners_[link.filename] = package.name;
            }
        }
    }

    const Sources& sources(const std::string& name) override {
        const auto [slot, is_new] = sources_.try_emplace(name);
        if (is_new)
            slot->second = {{&listings_.emplace_back(name, links_[name]), SourceKind::general, "the lock", true}};
        return slot->second;
    }

    /// A file that is out of reach has no say, so that the rest is still judged.
    const Metadata& metadata(const Link& link) override try {
        return CatalogOverlay::metadata(located(link));
    } catch (const Error&) {
        return unreadable_metadata;
    }

    void when_described(const Link& link, std::function<void()> then) override {
        if (link.url.empty()) return CatalogOverlay::when_listed(owners_.at(link.filename), std::move(then));
        return CatalogOverlay::when_described(link, std::move(then));
    }
    const Contents* look_inside(const Link& link, Depth depth, bool is_asked) override {
        return CatalogOverlay::look_inside(located(link), depth, is_asked);
    }

    const Linkage* linkage(const Link& link, const LinkageWish& wish) override {
        return CatalogOverlay::linkage(located_if_possible(link), wish);
    }
    void start_looking_inside(const Link& link) override {
        CatalogOverlay::start_looking_inside(located_if_possible(link));
    }
    void start_linkage(const Link& link, const LinkageWish& wish) override {
        CatalogOverlay::start_linkage(located_if_possible(link), wish);
    }
    const WrittenFiles* files(const Link& link) override { return CatalogOverlay::files(located_if_possible(link)); }

private:
    Link located_if_possible(const Link& link) try { return located(link); } catch (const Error&) {
        return link;
    }

    /// Poetry gives a file's name but not its URL, so the indexes are searched for it.
    Link located(const Link& link) {
        if (!link.url.empty()) return link;
        const std::string& owner = owners_.at(link.filename);
        const auto name = Filename::parse(link.filename, owner);
        const auto version = name ? Version::try_parse(name->version) : std::nullopt;
        const auto is_its = [&](const Listing::Release& release) { return release.version == version; };
        for (const Source& source : CatalogOverlay::sources(owner)) {
            const Listing& listing = *source.listing;
            const auto release = std::ranges::find_if(listing.releases(), is_its);
            if (source.has_channels || release == listing.releases().end()) continue;
            for (uint32_t index = release->end_file; index-- > release->first_file;) {
                if (listing.link(index).filename == link.filename) return listing.link(index);
            }
        }
        throw environment_error(link.filename + " is on none of the indexes, so its build cannot be told");
    }

    std::map<std::string, std::vector<Link>> links_;
    /// The package of each file that has no URL, by its name.
    std::map<std::string, std::string> owners_;
    std::deque<Listing> listings_;
    std::map<std::string, Sources> sources_;
};

/// A refusal, unless the lock makes one install for the target.
Resolution check_lock_is_for(const Lock& lock, const Target& target) {
    Resolution result;
    const auto check_python = [&](const std::string& subject, const std::string& required) {
        if (allows_python(required, target.python().version)) return;
        result.reasons.push_back(fmt::format("{} is for Python {}, and the target has {}", subject, required,
                                             target.python().version.text()));
        add_once(result.suggestions, Fix{"Use a Python that it allows, and name that with --python.", {}});
    };
    check_python("the lock", lock.requires_python);
    for (const LockedPackage& package : lock.packages)
        check_python(package.place + ": " + package.name, package.requires_python);
    std::map<std::string, Strings> builds;
    for (const LockedPackage& package : lock.packages) {
        if (!package.may_not_apply && target.facts().packages.rule(package.name).has_builds())
            add_once(builds[package.name], package.version.text());
    }
    for (const auto& [name, versions] : builds) {
        if (versions.size() == 1) continue;
        result.reasons.push_back(
            fmt::format("the lock's markers select {} {} at once, so which is installed is left to chance", name,
                        in_words(versions)));
        add_once(result.suggestions, Fix{"For tables that keep the builds apart, use: wheelguard init", {}});
    }
    if (!lock.covers_platform) {
        result.reasons.push_back("the lock is not for " + target.platform().family());
        result.suggestions.push_back({"Lock again, with this platform among those that the lock is for.", {}});
    }
    if (!result.reasons.empty()) result.status = Status::refused;
    return result;
}

/// A lock may state a version with its tag and its files without, or the other way round.
const Candidate& file_taken_from(const LockedPackage& package, const Offering& offering) {
    const Candidate* best = nullptr;
    for (const Candidate& candidate : offering.candidates()) {
        const bool same_release = candidate.version->public_key() == package.version.public_key();
        const bool untagged =
            package.version.local().empty() || (candidate.version->local().empty() && best == nullptr);
        const bool is_it = *candidate.version == package.version || (same_release && untagged);
        if (is_it && (best == nullptr || candidate.obstacle <= best->obstacle)) best = &candidate;
    }
    if (best != nullptr) return *best;
    throw bad_input(fmt::format("no file of {} is one of version {}", package.name, package.version.text()))
        .at(package.place);
}

/// In the order of their names.
std::vector<Taken> files_taken(const Lock& lock, OfferingCache& offerings) {
    std::map<std::string, Taken> files;
    for (const LockedPackage& package : lock.packages) {
        const Offering& offering = offerings.get(package.name);
        const Candidate& file = file_taken_from(package, offering);
        const bool counts = !files.contains(package.name) && (!package.may_not_apply || offering.has_builds());
        if (file.usable() || counts) files[package.name] = {&offering, &file, package.place, true};
    }
    const auto taken = files | std::views::values;
    return {taken.begin(), taken.end()};
}

/// A lock's GPU tag is somebody's choice. Its CPU tag is as often an accident.
Wishes wishes_in(const Lock& lock, const PackageFacts& facts) {
    Wishes asked;
    for (const LockedPackage& package : lock.packages) {
        const std::string_view tag = package.version.local();
        if (const auto stack = Stack::find_in(tag); stack && stack->is_gpu())
            add_once(asked, wish_for(package.name, tag, *stack, facts));
    }
    return asked;
}

/// A lock is often checked where its files are out of reach. Those are then unread, and the rest is still judged.
Readings read_locked_wheels(const Lock& lock, const Request& request, const Target& target, Catalog& catalog) {
    Readings readings{.is_on = true};
    OfferingCache offerings(catalog, target, request, readings);
    Selector selector(offerings, request, {.cards = target.cards()});
    const std::vector<Taken> files = files_taken(lock, offerings);
    for (const Taken& file : files) {
        // Its metadata may hold the only sign of GPU code, and says what to look for in its libraries.
        const Offering& offering = *file.offering;
        if (may_be_native(offering, *file.candidate) && !offering.has_builds() && !offering.rule().is_gpu_library() &&
            (target.wants_gpu() ||
             !linkage_by_row(offering.name(), *file.candidate->version, target.facts(), target.platform())))
            catalog.when_described(offering.link(*file.candidate), [] {});
    }
    for (const Taken& file : files) offerings.start_linkage(*file.offering, *file.candidate);
    read_due_wheels(selector, files, readings, true);
    readings.is_on = false;
    return readings;
}

/// A lock does not say who needs what, and it is not worth a request to learn that of pure Python.
Pick pick_of(const Taken& file, OfferingCache& offerings) {
    Pick pick = offerings.taken_pick(*file.offering, *file.candidate);
    if (file.candidate->file.tags().ends_with("-any")) pick.requirements = [] { return nullptr; };
    return pick;
}

}  // namespace

Resolution audit_lock(const Lock& lock, Request request, const Target& target, Catalog& catalog) {
    request.is_locked = true;
    if (Resolution scope = check_lock_is_for(lock, target); scope.status == Status::refused) return scope;

    LockCatalog locked(catalog, lock);
    OfferingCache offerings(locked, target, request, read_locked_wheels(lock, request, target, locked));
    const std::vector<Taken> files = files_taken(lock, offerings);
    std::vector<Pick> picks;
    picks.reserve(files.size());
    for (const Taken& file : files) picks.push_back(pick_of(file, offerings));
    Wishes asked = wishes_in(lock, offerings.facts());
    for (const Wish& wish : wishes_of(request.channels, request.lines, offerings.facts())) add_once(asked, wish);
    Resolution result = audit_files(files, std::move(picks), asked, request, offerings, catalog);
    const auto is_unchecked = [&](const std::string& name) {
        return offerings.facts().rule(name).has_builds() &&
               find_by(lock.packages, name, &LockedPackage::name) == nullptr;
    };
    for (const auto& [part, names] : lock.optional) {
        if (std::ranges::none_of(names, is_unchecked)) continue;
        result.notices.warn(codes::extra_unchecked,
                            fmt::format("the {} '{}' brings GPU packages, which were not checked. Pass --{}",
                                        part.kind_name(), part.name, part.title()));
    }
    return result;
}

}  // namespace wg
