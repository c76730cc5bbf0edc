#pragma once

#include "judge/verdict.hpp"

namespace wg {

/// One distinct GPU of one host.
struct Card {
    const Host* host;
    const Gpu* gpu;

    [[nodiscard]] std::string title() const {
        return host->name.empty() ? gpu->title() : gpu->title() + " of " + host->name;
    }
    friend bool operator==(const Card&, const Card&) = default;
};

using Cards = std::vector<Card>;

/// The hosts that one install must serve.
class Target {
public:
    /// Throws if the hosts differ so much that they cannot share files.
    Target(std::vector<Host> hosts, const Facts& facts, bool match_toolkit);
    Target(const Target&) = delete;
    Target& operator=(const Target&) = delete;

    [[nodiscard]] const std::vector<Host>& hosts() const { return hosts_; }
    [[nodiscard]] const Facts& facts() const { return facts_; }
    /// With the oldest glibc of all hosts.
    [[nodiscard]] const Platform& platform() const { return platform_; }
    [[nodiscard]] const Python& python() const { return hosts_.front().python; }
    [[nodiscard]] MarkerEnvironment markers() const { return marker_environment(platform_, python()); }
    [[nodiscard]] bool matches_toolkit() const { return match_toolkit_; }
    /// The loaded toolkit, or else the installed ROCm.
    [[nodiscard]] std::optional<Stack> toolkit() const;

    /// The cards that count, the most capable first.
    [[nodiscard]] const Cards& cards() const { return cards_; }
    /// The sets of cards to try to serve, in order. The first is all of them.
    [[nodiscard]] std::vector<Cards> service_groups() const;
    [[nodiscard]] bool only_integrated() const;
    [[nodiscard]] bool has_discrete_card() const { return !cards_.empty() && !only_integrated(); }
    /// Whether a CPU build would waste something: there is a card, or a toolkit marks a login node.
    [[nodiscard]] bool wants_gpu() const { return !cards_.empty() || hosts_.front().toolkit.has_value(); }

    /// The worst verdict over `cards`. With no card, the verdict for a login node or a CPU machine.
    [[nodiscard]] Verdict judge(const Build& build, const Cards& cards) const;
    [[nodiscard]] Verdict judge(const Build& build) const { return judge(build, cards_); }

    /// A refusal if a CUDA major's runtime cannot serve the cards, whatever is compiled for it; else a good verdict.
    [[nodiscard]] Verdict judge_runtime(const Stack& stack, const Cards& cards) const;

private:
    [[nodiscard]] Verdict judge_without_card(const Build& build) const;
    [[nodiscard]] Verdict judge_on_cards(const Build& build, const Cards& cards) const;
    [[nodiscard]] Verdict judge_alternatives(const Build& build, const Cards& cards) const;

    std::vector<Host> hosts_;
    const Facts& facts_;
    bool match_toolkit_;
    Platform platform_;
    Cards cards_;
};

Verdict glibc_too_old(const Dotted& needed, const Platform& platform);
/// What the fit of a verdict on `build` rests on.
Basis basis_of(const Verdict& verdict, const Build& build);

}  // namespace wg
