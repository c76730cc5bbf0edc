#pragma once

#include <deque>
#include <set>

#include "base/quoting.hpp"
#include "identify/tie.hpp"
#include "judge/target.hpp"
#include "resolve/offering.hpp"
#include "resolve/request.hpp"

namespace wg {

/// Stands for an extra, to get all the lines of the metadata that can ever apply.
constexpr std::string_view every_extra = "*";

/// What a candidate needs on the target, or what one of its extras adds to that.
struct Dependencies {
    /// Its own, or else that of another wheel of its release.
    const Metadata* metadata = &unreadable_metadata;
    Certainty certainty = Certainty::unreadable;
    std::vector<Requirement> requirements;
    /// Why the candidate cannot be installed after all. It follows the candidate's name in a sentence.
    std::string defect;
    /// A requirement that only a lenient installer reads, such as `torch>=1.9.*`.
    std::string invalid_line;

    /// What is wrong with `invalid_line`. It follows the candidate's name too.
    [[nodiscard]] std::string invalidity() const {
        return "has metadata that pip rejects from 24.1 on: " + quote(invalid_line);
    }
};

/// What looking inside files, and at the publishers' sources, has shown so far.
struct Readings {
    /// Whether a chosen wheel will be read, so that one in doubt is worth choosing.
    bool is_on = false;
    /// By `Offering::address`. Null for a file that could not be read.
    std::map<std::string, const Contents*> files;
    /// Unread files that lie between two releases which both lack the GPU, with the refusal for each.
    std::map<std::string, Verdict> presumed;
    /// The packages that were seen to have GPU code, or that show a sign of it and could not be read.
    Strings gpu_packages;
    /// Those of them that go on without their native code where it fails.
    Strings catching_packages;
    /// Those of them that only another package asks for, and that show no sign of a GPU. They may never be used on one.
    Strings incidental_packages;
    /// Those of which a release was seen to have no code for the GPU.
    Strings unfit_packages;
    /// Those of which a release is known not to run, and an older one could not be read.
    Strings exhausted_packages;
    /// The files that each package's publishers were found to have.
    std::map<std::string, Sources> published;
    /// The packages that are to come from a wheel that fits.
    Strings must_fit;
    /// Those whose tag or URL gives way, so that their framework need not.
    Strings freed;
    /// The packages that are to come from their unstable channels, as the installer would take them.
    Strings unstable;
};

/// What is known of how a file loads.
struct Sight {
    /// Null if it has no native code, if other rules judge that, or if it is unseen.
    const Linkage* linkage = nullptr;
    bool is_unseen = false;
};

/// Whether it is a wheel that may hold libraries.
bool may_be_native(const Offering& offering, const Candidate& candidate);

/// The catalog as one target sees it. It remembers all that it works out, for every solver run on that target.
class OfferingCache {
public:
    OfferingCache(Catalog& catalog, const Target& target, const Request& request, Readings readings = {});
    OfferingCache(const OfferingCache&) = delete;
    OfferingCache& operator=(const OfferingCache&) = delete;

    /// Takes in what reading has shown, and forgets what that may change. No solver run may be using the cache.
    void learn(Readings readings);

    /// With a `url`, the package comes from there alone.
    const Offering& get(const std::string& name, const std::string& url = {});
    /// Only the lines that can apply are parsed, as most are for extras that nobody asks for.
    const Dependencies& dependencies(const Offering& offering, const Candidate& candidate, std::string_view extra = {});
    /// The limits that only an extra states, and that a row says hold without it too.
    std::vector<const Requirement*> limits_in_extras(const Offering& offering, const Candidate& candidate);

    Evidence evidence(const Offering& offering, const Candidate& candidate);
    /// Null for a candidate that has no accelerator code.
    const Build* build(const Offering& offering, const Candidate& candidate);
    /// Whether `build` would have to wait for a request.
    [[nodiscard]] bool build_needs_request(const Offering& offering, const Candidate& candidate) const;
    /// With its ties, which may take its metadata.
    const Pick& pick(const Offering& offering, const Candidate& candidate);
    /// The same with all that the loader needs to know of it, for a file that is taken. That may take requests.
    Pick taken_pick(const Offering& offering, const Candidate& candidate);
    /// Lets the wheel be read beside others, if `taken_pick` will need that.
    void start_linkage(const Offering& offering, const Candidate& candidate);
    const Sight& look(const Offering& offering, const Candidate& candidate);
    /// What the candidate holds, or null if it was not opened.
    const Contents* contents(const Offering& offering, const Candidate& candidate);
    /// Whether it is a wheel that can be had, and that nobody has tried to read.
    [[nodiscard]] bool may_read(const Offering& offering, const Candidate& candidate) const;
    /// The build that it would be with these contents.
    std::optional<Build> build_with(const Offering& offering, const Candidate& candidate, const Contents& contents);
    /// Whether its GPU code may lie unused, unless a dependent asks for it by an extra.
    [[nodiscard]] bool is_optional(const Offering& offering) const;

    [[nodiscard]] bool is_requested(const Offering& offering) const { return requested_.contains(offering.name()); }
    [[nodiscard]] Catalog& catalog() const { return catalog_; }
    [[nodiscard]] const Target& target() const { return target_; }
    [[nodiscard]] const PackageFacts& facts() const { return target_.facts().packages; }
    [[nodiscard]] const MarkerEnvironment& environment() const { return environment_; }
    [[nodiscard]] const Readings& readings() const { return readings_; }

private:
    Dependencies find_metadata(const Offering& offering, const Candidate& candidate);
    const std::vector<Requirement>* plain_requirements(const Offering& offering, const Candidate& candidate);
    std::optional<FrameworkRelease> find_framework(const Requirement& wanted);

    /// None for a file that need not be read, whose look is then settled.
    std::optional<LinkageWish> linkage_wish(const Offering& offering, const Candidate& candidate);
    [[nodiscard]] const Pick* installed_pick(const Offering& offering, const Candidate& candidate) const;

    Catalog& catalog_;
    const Target& target_;
    FileFilter filter_;
    MarkerEnvironment environment_;
    Readings readings_;
    std::map<std::string, Strings> hashes_;
    std::set<std::string> requested_;
    /// Those that the user asks for with an extra that names a GPU.
    Strings gpu_requested_;
    std::unordered_map<std::string, Offering> offerings_;
    /// By the extra.
    std::unordered_map<const Candidate*, std::map<std::string, Dependencies, std::less<>>> dependencies_;
    std::unordered_map<const Candidate*, std::optional<Build>> builds_;
    std::unordered_map<const Candidate*, Pick> picks_;
    /// By `Offering::address`, as for the readings.
    std::unordered_map<std::string, Sight> looks_;
    std::deque<Linkage> linkages_by_row_;
    const Environment* installed_;
    /// A guard is about every Python, and takes no file itself.
    bool takes_files_;
    bool reads_freely_;
};

/// Whether the contents make a package that nothing else marks a GPU package.
bool shows_gpu_code(const Contents* contents);

}  // namespace wg
