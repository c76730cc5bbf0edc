// Reading on demand: which wheels are looked into, how far, and in which order.
#include "resolve/reading.hpp"

#include "base/error.hpp"
#include "base/url.hpp"
#include "identify/signs.hpp"

namespace wg {
namespace {

class OnDemandReader {
public:
    OnDemandReader(Selector& selector, const Offering& offering, Readings& readings)
        : selector_(selector), offerings_(selector.offerings()), offering_(offering), readings_(readings) {}

    bool is_due(const Candidate& chosen, bool is_needed) {
        if (!offering_.is_wheel(chosen)) return false;
        const Build* build = offerings_.build(offering_, chosen);
        if ((build == nullptr && !may_be_native(offering_, chosen)) || !offerings_.may_read(offering_, chosen))
            return false;
        linkage_ = offerings_.look(offering_, chosen).linkage;
        // That is told as it is, and reading on would only end the run.
        if (linkage_ != nullptr && !linkage_->damage.empty()) return false;
        const Contents* known = offerings_.contents(offering_, chosen);
        if (known != nullptr && known->deep && !known->partial) return false;
        if (selector_.request().verify) return true;
        // A library follows the build that brings it.
        if (offering_.rule().is_gpu_library() && (is_needed || offering_.rule().role == Role::support)) return false;
        if (build != nullptr ? !build->lacks_evidence() : !has_sign(chosen) && !may_hide_code()) return false;
        return could_matter(chosen);
    }

    /// One that has a budget waits its turn, since what those before it spend decides how far it gets.
    void start(const Candidate& chosen) {
        if (is_free(!has(readings_.unfit_packages, offering_.name())))
            offerings_.catalog().start_looking_inside(offering_.link(chosen));
    }

    void read(const Candidate& chosen) {
        const Link& link = offering_.link(chosen);
        const bool is_first_choice = !has(readings_.unfit_packages, offering_.name());
        const Contents* contents = look(link, Depth::prefix, is_first_choice);
        // A prefix is enough to accept on, and never to refuse on.
        const bool is_suspected = has_sign(chosen) || shows_gpu_code(contents) || selector_.request().verify;
        if (contents != nullptr && contents->partial && is_suspected && is_in_doubt(chosen, *contents)) {
            if (const Contents* whole = look(link, Depth::whole, is_first_choice)) contents = whole;
        }
        readings_.files[offering_.address(chosen)] = contents;
        const bool is_plain = contents != nullptr && contents->gpu_code() == Presence::none && !names_stack();
        if (!offering_.rule().is_gpu_library() && (shows_gpu_code(contents) || (!is_plain && has_sign(chosen))))
            add_once(readings_.gpu_packages, offering_.name());
        if (contents == nullptr && may_hide_code()) add_once(readings_.gpu_packages, offering_.name());
        if (catches_failure()) add_once(readings_.catching_packages, offering_.name());
        const bool is_incidental = !has_sign(chosen) && !offerings_.is_requested(offering_);
        if (is_incidental) add_once(readings_.incidental_packages, offering_.name());
        if (offerings_.is_optional(offering_) || catches_failure() || is_incidental ||
            offering_.rule().role == Role::framework)
            return;
        note_fit(chosen, contents, is_first_choice);
    }

private:
    void note_fit(const Candidate& chosen, const Contents* contents, bool is_first_choice) {
        const bool is_unread = contents == nullptr || (contents->partial && is_in_doubt(chosen, *contents));
        if (is_unread && (!is_first_choice || has_unfit_successor(chosen)))
            add_once(readings_.exhausted_packages, offering_.name());
        if (contents == nullptr) return;
        const std::optional<Verdict> verdict = judge(chosen, *contents);
        if (!verdict || verdict->fit != Fit::incompatible) return;
        if (has(readings_.unfit_packages, offering_.name())) return;
        readings_.unfit_packages.push_back(offering_.name());
        skip_to_a_release_that_runs(chosen, *verdict);
    }

    [[nodiscard]] bool is_free(bool is_first_choice) const {
        return selector_.request().verify || (is_first_choice && selector_.request().reads_answer_freely);
    }

    const Contents* look(const Link& link, Depth depth, bool is_first_choice) {
        return offerings_.catalog().look_inside(link, depth, is_free(is_first_choice));
    }

    [[nodiscard]] bool names_stack() const { return Stack::find_in(offering_.name()).value_or(Stack()).is_gpu(); }

    [[nodiscard]] bool may_hide_code() const { return linkage_ != nullptr && linkage_->may_have_gpu_code; }

    [[nodiscard]] bool catches_failure() const {
        return offering_.rule().role == Role::ordinary && !names_gpu(offering_.name()) && linkage_ != nullptr &&
               linkage_->catches_failure();
    }

    bool has_sign(const Candidate& candidate) {
        const bool in_gpu_folder =
            candidate.file.source->has_channels &&
            names_gpu(after_last(before_last(url_path(offering_.link(candidate).url), '/'), '/'));
        return offering_.has_builds() || in_gpu_folder ||
               has_gpu_sign(offerings_.evidence(offering_, candidate), offerings_.facts()) ||
               offerings_.dependencies(offering_, candidate).metadata->names_gpu;
    }

    /// With no GPU in sight, only the stack of something that is compiled against a framework can.
    bool could_matter(const Candidate& candidate) {
        if (offerings_.target().wants_gpu()) return true;
        const Build* build = offerings_.build(offering_, candidate);
        if (build != nullptr && build->basis.stack >= Basis::name) return false;
        if (offerings_.is_optional(offering_) || catches_failure()) return false;
        if (linkage_ != nullptr && linkage_->imports_framework()) return true;
        const auto is_framework = [&](const Requirement& need) { return offerings_.facts().is_framework(need.name); };
        return std::ranges::any_of(offerings_.dependencies(offering_, candidate).requirements, is_framework);
    }

    /// None if the contents make it an ordinary package.
    std::optional<Verdict> judge(const Candidate& candidate, const Contents& contents) {
        const std::optional<Build> build = offerings_.build_with(offering_, candidate, contents);
        return build ? std::optional(offerings_.target().judge(*build, selector_.run_terms().cards)) : std::nullopt;
    }

    /// By what is known without a request.
    bool has_unfit_successor(const Candidate& chosen) {
        return std::ranges::any_of(offering_.candidates(), [&](const Candidate& other) {
            if (other.release <= chosen.release || !other.usable() || !offering_.is_wheel(other) ||
                offerings_.build_needs_request(offering_, other))
                return false;
            const Assessment& newer = selector_.assess(offering_, other);
            return !newer.admitted && newer.verdict.code.is_one_of({codes::no_kernels, codes::unknown_kernels});
        });
    }

    bool is_in_doubt(const Candidate& candidate, const Contents& prefix) {
        const std::optional<Verdict> verdict = judge(candidate, prefix);
        return !verdict || verdict->code.is_one_of({codes::unknown_kernels, codes::unknown_build, codes::jit});
    }

    /// The best unread wheel of each older release that the user's lines allow, newest first.
    std::vector<const Candidate*> older_wheels(const Candidate& chosen) {
        std::vector<const Candidate*> wheels;
        for (const Candidate& candidate : offering_.candidates() | std::views::reverse) {
            const bool is_like_it =
                candidate.version->local() == chosen.version->local() && candidate.channel == chosen.channel;
            if (candidate.release >= chosen.release || !is_like_it || candidate.yanked ||
                candidate.version->is_prerelease() || !offerings_.may_read(offering_, candidate) ||
                !offering_.is_allowed(candidate, selector_.run_terms().lines))
                continue;
            // A release that has a row, or that was read, needs no search. Nor does any beyond it.
            const Build* build =
                offerings_.build_needs_request(offering_, candidate) ? nullptr : offerings_.build(offering_, candidate);
            if (build != nullptr && !build->lacks_evidence()) break;
            wheels.push_back(&candidate);
        }
        return wheels;
    }

    /// Whether the start of the wheel shows code that will not do. One that cannot be read shows nothing.
    bool seems_unfit(const Candidate& candidate) {
        const Contents* contents = look(offering_.link(candidate), Depth::prefix, false);
        const std::optional<Verdict> verdict = shows_gpu_code(contents) ? judge(candidate, *contents) : std::nullopt;
        return verdict && (verdict->fit == Fit::incompatible || (contents->partial && verdict->fit == Fit::unknown));
    }

    /// Support for a GPU is dropped once, so the last release that lacks it is found by doubling and then halving.
    /// Those in between are presumed to lack it too. The solver goes on from there, and reads what it takes.
    void skip_to_a_release_that_runs(const Candidate& chosen, const Verdict& verdict) {
        const std::vector<const Candidate*> wheels = older_wheels(chosen);
        size_t unfit = 0;
        size_t end = wheels.size();
        for (size_t step = 1; unfit < end; step *= 2) {
            const bool is_bracketed = end < wheels.size();
            const size_t probe = is_bracketed ? (unfit + end) / 2 : std::min(unfit + step, end) - 1;
            if (seems_unfit(*wheels[probe])) {
                unfit = probe + 1;
            } else {
                end = probe;
            }
        }
        for (size_t i = 0; i + 1 < unfit; ++i) {
            Verdict& presumed = readings_.presumed[offering_.address(*wheels[i])] = verdict;
            presumed.reason = fmt::format("is inferred not to run, as it lies between {} and {}, which do not",
                                          wheels[unfit - 1]->version->text(), chosen.version->text());
        }
    }

    Selector& selector_;
    OfferingCache& offerings_;
    const Offering& offering_;
    Readings& readings_;
    /// Of the chosen wheel.
    const Linkage* linkage_ = nullptr;
};

}  // namespace

bool read_due_wheels(Selector& selector, const std::vector<Taken>& files, Readings& readings, bool spares_unreachable) {
    const auto attempt = [&](const Taken& file, const std::function<void()>& work) {
        try {
            work();
        } catch (const Error&) {
            if (!spares_unreachable) throw;
            readings.files[file.offering->address(*file.candidate)] = nullptr;
            add_once(readings.gpu_packages, file.offering->name());
        }
    };
    // All are begun before any is waited for.
    std::vector<std::pair<const Taken*, OnDemandReader>> due;
    for (const Taken& file : files) {
        attempt(file, [&] {
            OnDemandReader reader(selector, *file.offering, readings);
            if (!reader.is_due(*file.candidate, file.is_needed)) return;
            reader.start(*file.candidate);
            due.emplace_back(&file, reader);
        });
    }
    for (auto& entry : due) attempt(*entry.first, [&] { entry.second.read(*entry.first->candidate); });
    return !due.empty();
}

}  // namespace wg
