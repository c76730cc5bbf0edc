#include "resolve/offering.hpp"

#include "packaging/filename.hpp"

namespace wg {
namespace {

constexpr uint32_t source_rank = UINT32_MAX;

bool has_tagged_builds(const Sources& sources) {
    return std::ranges::any_of(sources, [](const Source& source) { return has_stack_tag(*source.listing); });
}

bool is_better_file(const Candidate& a, const Candidate& b) {
    const auto order = [](const Candidate& c) {
        return std::tuple(c.obstacle, c.yanked, c.source() != SourceKind::installed,
                          c.source() == SourceKind::known_files, c.source() == SourceKind::publisher, c.rank);
    };
    if (order(a) != order(b)) return order(a) < order(b);
    const auto number = [](const FileRef& ref) -> std::string_view {
        return ref.source->listing->text(ref.file().build_number);
    };
    return a.file.file().build_number != 0 && build_number_less(number(b.file), number(a.file));
}

/// What tells the builds of one version apart.
auto identity(const Candidate& candidate) {
    return std::tuple(candidate.from_wheel, candidate.channel.empty(), candidate.channel);
}

/// `folder` is the channel that the file lies in, if any. A tag says more.
std::string_view channel_of(const Source& source, std::string_view folder, bool is_wheel, bool is_tagged) {
    if (is_wheel && source.kind == SourceKind::installed) return installed_channel;
    if (is_wheel && !source.provenance.tag.empty()) return source.provenance.tag;
    if (is_tagged) return {};
    // A publisher's untagged file is not the default index's.
    return is_wheel && folder.empty() && source.kind == SourceKind::publisher ? "publisher" : folder;
}

/// Makes `ask` take the number of a listing's text, and run once for each.
template <class Answer, class Ask>
auto by_text(const Listing& listing, Ask ask) {
    return [&listing, ask, answers = std::vector<std::optional<Answer>>(listing.text_count())](uint32_t text) mutable {
        std::optional<Answer>& answer = answers.at(text);
        if (!answer) answer = ask(listing.text(text));
        return *answer;
    };
}

bool may_have_hash(const FileRef& ref, const Strings& hashes) {
    const std::string& own = ref.link().sha256;
    const auto comparable = [](const std::string& hash) { return hash.starts_with("sha256:"); };
    return own.empty() || has(hashes, "sha256:" + own) || !std::ranges::all_of(hashes, comparable);
}

}  // namespace

/// What a kind of file is to the target.
struct Offering::KindFit {
    Obstacle obstacle;
    bool yanked;
    bool is_wheel;
    bool has_build_number;
    uint32_t rank;
    /// The number of the folder's text, where that names a channel.
    uint32_t channel;

    /// Whether it is sure to be the same build as an earlier file of its release, and no better.
    [[nodiscard]] bool loses_to(const KindFit& earlier, bool has_builds) const {
        if (has_builds && (is_wheel != earlier.is_wheel || channel != earlier.channel)) return false;
        if (obstacle != earlier.obstacle) return obstacle > earlier.obstacle;
        return yanked == earlier.yanked && rank >= earlier.rank && !has_build_number;
    }
};

FileFilter::FileFilter(const Platform& platform, const Python& python, FormatControl formats, bool any_python)
    : tags_(platform, python),
      platform_(platform),
      python_(Version::parse(python.full_version())),
      formats_(std::move(formats)),
      any_python_(any_python) {}

FileFilter::TagFit FileFilter::fit(std::string_view tags) const {
    if (tags.empty()) return {Obstacle::none, source_rank};
    const std::string_view platform = after_last(tags, '-');
    const auto [known, is_new_platform] = platforms_.try_emplace(platform, Obstacle::none);
    if (is_new_platform && !tags_.accepts_platform(lower(tags))) {
        const bool only_glibc =
            platform_.glibc && platform.ends_with(platform_.machine) && glibc_of_tag(before(platform, "."));
        known->second = only_glibc ? Obstacle::glibc : Obstacle::platform;
    }
    if (known->second == Obstacle::platform) return {Obstacle::platform};
    const auto [slot, is_new] = fits_.try_emplace(tags);
    if (!is_new) return slot->second;
    if (const auto rank = tags_.rank(tags)) return slot->second = {Obstacle::none, *rank};
    if (any_python_ && tags_.accepts_platform(tags)) return slot->second = {Obstacle::none, source_rank - 1};
    const bool only_glibc = known->second == Obstacle::glibc && tags_.accepts_python(tags);
    return slot->second = {only_glibc ? Obstacle::glibc : Obstacle::python_tag};
}

bool FileFilter::allows_python(std::string_view requires_python) const {
    if (requires_python.empty() || any_python_) return true;
    if (const auto found = pythons_.find(requires_python); found != pythons_.end()) return found->second;
    const auto specifiers = SpecifierSet::parse_leniently(requires_python);
    return pythons_[std::string(requires_python)] = !specifiers || specifiers->contains(python_);
}

Offering::Offering(std::string name, PackageRule rule, bool has_gpu_code, Sources sources, const FileFilter& filter,
                   const Strings& hashes)
    : name_(std::move(name)),
      rule_(std::move(rule)),
      sources_(std::move(sources)),
      has_builds_(has_gpu_code || rule_.has_builds() || has_tagged_builds(sources_)) {
    for (const Source& source : sources_) {
        const size_t earlier = candidates_.size();
        add_candidates(source, filter, hashes);
        if (earlier > 0) merge_candidates(earlier);
    }
    // A file that is known to have the hash shows that those without a stated one do not.
    const auto unstated = [](const Candidate& candidate) { return candidate.file.link().sha256.empty(); };
    if (!hashes.empty() &&
        std::ranges::any_of(candidates_, [&](const Candidate& c) { return c.usable() && !unstated(c); })) {
        for (Candidate& candidate : candidates_) {
            if (candidate.usable() && unstated(candidate)) candidate.obstacle = Obstacle::hash;
        }
    }
    group_releases();
}

Offering::Offering(std::string name, PackageRule rule, bool has_gpu_code, const DirectFile& file, Provenance provenance,
                   const FileFilter& filter)
    : name_(std::move(name)), rule_(std::move(rule)), direct_(&file), direct_listing_(name_, {file.link}) {
    sources_.push_back({&direct_listing_, SourceKind::direct, file.link.url, !file.link.url.starts_with("file:"), false,
                        std::move(provenance)});
    if (file.link.is_wheel() && !direct_listing_.releases().empty()) {
        has_builds_ = has_gpu_code || rule_.has_builds() || has_tagged_builds(sources_);
        add_candidates(sources_.front(), filter, {});
    } else {
        has_builds_ = rule_.has_builds();
        own_versions_.push_back(Version::try_parse(file.metadata.version).value_or(Version::parse("0")));
        candidates_.push_back(
            {&own_versions_.back(), {&sources_.front(), 0}, 0, source_rank, Obstacle::none, false, false, {}});
    }
    group_releases();
}

std::vector<Offering::KindFit> Offering::fit_kinds(const Source& source, const FileFilter& filter) const {
    const Listing& listing = *source.listing;
    const bool chosen = source.kind == SourceKind::direct || source.kind == SourceKind::installed;
    const bool wheels = chosen || filter.formats().allows_wheels(name_);
    // A framework's only source archives are placeholders that refuse to build.
    const bool archives = filter.formats().allows_source(name_) && rule_.role != Role::framework;
    auto fit_of_tags = by_text<FileFilter::TagFit>(listing, [&](std::string_view tags) { return filter.fit(tags); });
    auto allows_python = by_text<bool>(listing, [&](std::string_view range) { return filter.allows_python(range); });
    auto is_channel =
        by_text<bool>(listing, [](std::string_view folder) { return Stack::find_in(folder).has_value(); });
    std::vector<KindFit> fits;
    fits.reserve(listing.kinds().size());
    for (const Listing::Kind& kind : listing.kinds()) {
        auto [obstacle, rank] = fit_of_tags(kind.tags);
        if (obstacle == Obstacle::none && !allows_python(kind.requires_python)) obstacle = Obstacle::requires_python;
        if (obstacle == Obstacle::none && !(kind.tags != 0 ? wheels : archives)) obstacle = Obstacle::format;
        const bool in_channel = has_builds_ && source.has_channels && is_channel(kind.folder);
        fits.push_back(
            {obstacle, kind.yanked != 0, kind.tags != 0, kind.build_number != 0, rank, in_channel ? kind.folder : 0});
    }
    return fits;
}

/// Keeps the better file of each build. The release's candidates start at `first`.
void Offering::offer(const Candidate& next, size_t first) {
    const auto same = std::find_if(
        candidates_.begin() + static_cast<std::ptrdiff_t>(first), candidates_.end(), [&](const Candidate& other) {
            return !has_builds_ || (other.channel == next.channel && other.from_wheel == next.from_wheel);
        });
    if (same == candidates_.end()) {
        candidates_.push_back(next);
    } else if (next.obstacle <= same->obstacle && is_better_file(next, *same)) {
        *same = next;
    }
}

void Offering::add_candidates(const Source& source, const FileFilter& filter, const Strings& hashes) {
    const Listing& listing = *source.listing;
    const std::vector<KindFit> fits = fit_kinds(source, filter);
    candidates_.reserve(candidates_.size() + listing.releases().size());
    for (const Listing::Release& release : listing.releases()) {
        const size_t first = candidates_.size();
        const bool is_tagged = has_builds_ && !release.version.local().empty();
        const KindFit* last = nullptr;
        for (uint32_t index = release.first_file; index < release.end_file; ++index) {
            const KindFit& fit = fits.at(listing.kind_of(index));
            // Most files are for other machines, and lose to the one before them.
            if (last != nullptr && hashes.empty() && fit.loses_to(*last, has_builds_)) continue;
            last = &fit;
            Candidate next{&release.version, {&source, index}, 0, fit.rank, fit.obstacle, fit.yanked, fit.is_wheel, {}};
            if (next.usable() && !hashes.empty() && !may_have_hash(next.file, hashes)) next.obstacle = Obstacle::hash;
            if (has_builds_) next.channel = channel_of(source, listing.text(fit.channel), fit.is_wheel, is_tagged);
            offer(next, first);
        }
        if (has_builds_) std::ranges::sort(candidates_ | std::views::drop(first), {}, identity);
    }
}

/// Merges one source's candidates, which start at `middle`, into those of the earlier sources.
void Offering::merge_candidates(size_t middle) {
    const auto is_before = [&](const Candidate& a, const Candidate& b) {
        if (const auto order = *a.version <=> *b.version; std::is_neq(order)) return std::is_lt(order);
        return has_builds_ && identity(a) < identity(b);
    };
    std::ranges::inplace_merge(candidates_, candidates_.begin() + static_cast<std::ptrdiff_t>(middle), is_before);
    size_t kept = 0;
    for (const Candidate& candidate : candidates_) {
        if (kept == 0 || is_before(candidates_[kept - 1], candidate)) {
            candidates_[kept++] = candidate;
        } else if (is_better_file(candidate, candidates_[kept - 1])) {
            candidates_[kept - 1] = candidate;
        }
    }
    candidates_.resize(kept);
}

void Offering::group_releases() {
    releases_.reserve(candidates_.size());
    for (uint32_t index = 0; index < candidates_.size(); ++index) {
        const Version* version = candidates_[index].version;
        if (!has_builds_ || releases_.empty() || releases_.back().version->public_key() != version->public_key()) {
            if (has_builds_ && !version->local().empty())
                version = &own_versions_.emplace_back(version->without_local());
            releases_.push_back({version, index, index});
        }
        ++releases_.back().end;
        candidates_[index].release = static_cast<uint32_t>(releases_.size() - 1);
    }
}

bool Offering::is_wheel(const Candidate& candidate) const {
    return direct_ != nullptr ? direct_->link.is_wheel() : candidate.file.is_wheel();
}

const Candidate* Offering::untagged_wheel(const Release& release) const {
    for (const uint32_t index : release.candidates()) {
        const Candidate& candidate = candidates_[index];
        if (candidate.usable() && candidate.version->local().empty() && candidate.channel.empty() &&
            is_wheel(candidate))
            return &candidate;
    }
    return nullptr;
}

bool Offering::matches(const Candidate& candidate, const SpecifierSet& specifiers) const {
    return (direct_ != nullptr && direct_->metadata.version.empty()) || specifiers.contains(*candidate.version);
}

bool Offering::matches(const Release& release, const SpecifierSet& specifiers) const {
    return std::ranges::any_of(release.candidates(),
                               [&](uint32_t index) { return matches(candidates_[index], specifiers); });
}

std::vector<uint32_t> Offering::matching(const SpecifierSet& specifiers) const {
    auto first = candidates_.begin();
    auto end = candidates_.end();
    bool has_gaps = direct_ != nullptr;
    for (const Specifier& clause : specifiers.clauses()) {
        has_gaps |= !clause.is_range();
        if (direct_ != nullptr || !clause.is_range()) continue;
        first = std::partition_point(first, end, [&](const Candidate& c) { return clause.starts_after(*c.version); });
        end = std::partition_point(first, end, [&](const Candidate& c) { return clause.contains(*c.version); });
    }
    std::vector<uint32_t> numbers;
    numbers.reserve(static_cast<size_t>(end - first));
    for (; first != end; ++first) {
        if (!has_gaps || matches(*first, specifiers))
            numbers.push_back(static_cast<uint32_t>(first - candidates_.begin()));
    }
    return numbers;
}

std::vector<FileRef> Offering::files_of(const Candidate& candidate) const {
    std::vector<FileRef> files;
    for (const Source& source : sources_) {
        const auto& releases = source.listing->releases();
        const auto found = std::ranges::lower_bound(releases, *candidate.version, {}, &Listing::Release::version);
        if (found == releases.end() || found->version != *candidate.version) continue;
        for (uint32_t index = found->first_file; index < found->end_file; ++index) files.push_back({&source, index});
    }
    return files;
}

}  // namespace wg
