#include "resolve/publisher_pages.hpp"

#include "base/url.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"

namespace wg {
namespace {

/// A release of the framework that could be installed, with the stacks of its builds that run.
struct FrameworkChoice {
    const Version* version;
    std::vector<Stack> stacks;
};

class PageLister {
public:
    PageLister(const Graph& graph, const std::string& package, Breadth breadth)
        : graph_(graph),
          selector_(graph.selector()),
          offerings_(selector_.offerings()),
          target_(offerings_.target()),
          name_(package),
          breadth_(breadth) {}

    std::vector<PublisherPage> list() {
        for (const PublisherSource& source : publisher_sources(offerings_.facts(), name_)) {
            if (!source.kind() || !serves_host(source.row())) continue;
            for (const Version& version : source.has_blank("version") ? versions() : std::vector<Version>(1)) {
                if (version.text().empty() || source.row().covers(version)) add_release(source, version);
            }
        }
        return std::move(pages_);
    }

private:
    [[nodiscard]] bool serves_host(const Row& row) const {
        const std::optional<Dotted>& l4t = target_.hosts().front().l4t;
        const auto is_its = [&](std::string_view release) {
            return Dotted::parse(release).value_or(Dotted()).reaches(*l4t) && l4t->reaches(*Dotted::parse(release));
        };
        return row.is_for(target_.platform().family()) &&
               (!l4t || row["l4t"].empty() || std::ranges::any_of(row.list("l4t"), is_its));
    }

    /// The version that a line of the user's names, by a pin or a wheel's URL.
    [[nodiscard]] std::optional<Version> named_version() const {
        for (const InputLine& line : selector_.request().lines) {
            if (line.requirement.name != name_ && !line.requirement.name.empty()) continue;
            const Specifier* pin = line.requirement.specifiers.pin();
            const std::string filename = url_filename(line.requirement.url);
            const auto wheel = Filename::parse_wheel(filename);
            if (wheel && normalize_name(wheel->project) == name_) return Version::try_parse(wheel->version);
            if (pin != nullptr) return Version::try_parse(pin->operand());
        }
        return std::nullopt;
    }

    /// Newest first, but the one that other packages call for is always among them.
    std::vector<Version> versions() {
        if (const auto named = named_version()) return {named->without_local()};
        const Offering& offering = offerings_.get(name_);
        std::vector<Version> found;
        for (const Release& release : offering.releases() | std::views::reverse) {
            const bool is_hidden = release.version->is_prerelease() && !selector_.request().prereleases;
            if (found.size() < breadth_.releases && !is_hidden && offering.is_allowed(release, lines()) &&
                is_wanted_by_dependents(offering, release))
                found.push_back(release.version->without_local());
        }
        if (const Candidate* taken = graph_.chosen(name_)) add_once(found, taken->version->without_local());
        return found;
    }

    [[nodiscard]] bool is_wanted_by_dependents(const Offering& offering, const Release& release) const {
        if (graph_.is_solved()) return true;
        std::optional<bool> is_wanted;
        for (const Cause& cause : graph_.proof()) {
            if (cause.kind == Cause::Kind::dependency && cause.requirement->name == name_)
                is_wanted = is_wanted.value_or(false) || offering.matches(release, cause.requirement->specifiers);
        }
        return is_wanted.value_or(true);
    }

    [[nodiscard]] const std::vector<InputLine>& lines() const { return selector_.run_terms().lines; }

    FrameworkChoice choice_of(const Offering& offering, const Release& release) {
        FrameworkChoice choice{release.version, {}};
        for (const uint32_t index : release.candidates()) {
            const Candidate& candidate = offering[index];
            if (!candidate.usable() || !offering.is_allowed(candidate, lines())) continue;
            const Assessment& assessment = selector_.assess(offering, candidate);
            if (!assessment.admitted || assessment.build == nullptr || !assessment.build->stack) continue;
            if (candidate.source() == SourceKind::installed) return {release.version, {*assessment.build->stack}};
            add_once(choice.stacks, *assessment.build->stack);
        }
        return choice;
    }

    /// The release that the user's tag names comes first, then the one in use or chosen, then the newest.
    std::vector<FrameworkChoice> framework_choices(const std::string& framework) {
        const auto in_graph = graph_.packages().find(framework);
        const Offering& offering =
            in_graph == graph_.packages().end() ? offerings_.get(framework) : *in_graph->second.offering;
        const auto tagged = framework_in_tag(named_version().value_or(Version()).local(), offerings_.facts());
        const auto kept = selector_.request().preferences.find(framework);
        const Version* in_use = kept == selector_.request().preferences.end() ? nullptr : &kept->second;
        if (const Candidate* taken = graph_.chosen(framework)) in_use = taken->version;

        std::vector<const Release*> releases;
        for (const Release& release : offering.releases() | std::views::reverse) releases.push_back(&release);
        std::ranges::stable_sort(releases, std::greater(), [&](const Release* release) {
            return std::pair(tagged && tagged->specifiers.contains(*release->version),
                             in_use != nullptr && in_use->public_key() == release->version->public_key());
        });
        std::vector<FrameworkChoice> choices;
        for (const Release* release : releases) {
            if (choices.size() == breadth_.framework_releases) break;
            // A nightly's wheels are not those of the release that it leads to.
            FrameworkChoice choice =
                release->version->is_prerelease() ? FrameworkChoice() : choice_of(offering, *release);
            if (!choice.stacks.empty()) choices.push_back(std::move(choice));
        }
        return choices;
    }

    [[nodiscard]] bool could_serve(const Stack& stack) const {
        const auto asks_for_it = [&](const Wish& wish) { return wish.stack.overlaps(stack); };
        if (std::ranges::any_of(selector_.run_terms().kept, asks_for_it)) return true;
        if (!stack.is_gpu()) return !target_.wants_gpu();
        if (target_.cards().empty()) return target_.toolkit() && target_.toolkit()->major().overlaps(stack);
        return target_.judge_runtime(stack, {target_.cards().front()}).fit != Fit::incompatible;
    }

    /// As the source spells them: those that it lists, and for the word `framework` those of the framework's builds.
    [[nodiscard]] Strings stacks_of(const PublisherSource& source, const FrameworkChoice& framework) const {
        Strings stacks;
        for (const std::string_view word : source.row().list("stacks")) {
            if (word == "framework") {
                for (const Stack& stack : framework.stacks) add_once(stacks, stack.label());
            } else if (const auto stack = Stack::find_in(word); stack && could_serve(*stack)) {
                if (!source.follows_framework() || overlaps_any(stack->major(), framework.stacks))
                    add_once(stacks, word);
            }
        }
        return stacks;
    }

    void add_release(const PublisherSource& source, const Version& version) {
        const std::string gpus = target_.cards().empty() ? "" : source.word_for_gpu(target_.cards().front().gpu->arch);
        if (gpus.empty() && !source.row()["gpus"].empty()) return;
        Blanks values = {{"name", replace_all(name_, "-", "_")},
                         {"version", version.text()},
                         {"python", "cp" + replace_all(target_.python().series(), ".", "")},
                         {"machine", target_.platform().machine},
                         {"gpus", gpus}};
        const bool needs_framework = source.follows_framework() || source.row().lists("stacks", "framework");
        for (const FrameworkChoice& framework :
             needs_framework ? framework_choices(source.framework()) : std::vector<FrameworkChoice>(1)) {
            if (needs_framework) {
                const Dotted release = framework.version->numbers();
                values["release"] = release.text();
                values["series"] = release.series().text();
            }
            for (const std::string& word : stacks_of(source, framework)) add_stack(source, word, values);
        }
    }

    void add_stack(const PublisherSource& source, const std::string& word, Blanks values) {
        const Stack stack = Stack::find_in(word).value_or(Stack());
        values["stack"] = word;
        values["number"] = stack.version.text();
        if (stack.is_gpu()) values["major"] = stack.major().label();
        std::erase_if(values, [&](const auto& entry) { return !source.has_blank(entry.first); });
        // A wheel's own name says all that its URL does.
        const Provenance place =
            source.kind() == PageKind::file ? Provenance{source.name()} : source.provenance(values);
        for (std::string& url : fill_blanks(source.row()["url"], values)) {
            if (std::ranges::count(pages_, url, &PublisherPage::url) == 0)
                pages_.push_back({source, std::move(url), place});
        }
    }

    const Graph& graph_;
    Selector& selector_;
    OfferingCache& offerings_;
    const Target& target_;
    const std::string& name_;
    Breadth breadth_;
    std::vector<PublisherPage> pages_;
};

}  // namespace

std::vector<PublisherPage> publisher_pages(const Graph& graph, const std::string& package, Breadth breadth) {
    return PageLister(graph, package, breadth).list();
}

}  // namespace wg
