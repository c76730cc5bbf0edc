#include "init/steering.hpp"

#include "init/holds.hpp"

namespace wg {
namespace {

class Steerer {
public:
    explicit Steerer(const Fleet& fleet) : fleet_(fleet), machines_(fleet.machines), tool_(fleet.manifest.tool) {
        for (const char* tag : {"linux_x86_64", "linux_aarch64", "win_amd64", "macosx_arm64"})
            known_.emplace_back().set_from_tag(tag);
        for (const Machine& machine : machines_) {
            const Platform& platform = machine.host.platform;
            if (!has_family(known_, platform)) known_.push_back(platform);
            if (!has_family(targets_, platform)) targets_.push_back(platform);
            holds_.push_back(holds_of(fleet, machine));
            for (const Hold& hold : holds_.back()) learn_of(hold.package, machine);
        }
        list_channels();
        for (const Machine& machine : machines_) result_.wanted.push_back(parts_for_lead(fleet, machine));
        result_.parts.resize(machines_.size());
        for (const BuildPart& build : fleet.build_parts) result_.choices.push_back({build.part, {}, false, false, {}});
    }

    Steering steer() {
        if (std::ranges::all_of(holds_, &Holds::empty))
            return {.parts = result_.parts, .wanted = result_.wanted, .channels = result_.channels};
        for (size_t i = 0; i < machines_.size(); ++i) name_part(i);
        choose_usual_part();
        exclude_parts();
        find_python_floor();
        settle_other_platforms();
        for (size_t i = 0; i < machines_.size(); ++i) {
            for (const Hold& hold : holds_[i]) add(i, hold);
        }
        std::vector<Platform> served = targets_;
        for (Steer& steer : result_.steers) {
            steer.region.clauses = Region::of(steer.platforms, known_).clauses;
            append(served, steer.platforms);
        }
        result_.served = Region::of(served, known_);
        result_.served.python = result_.python_marker;
        note_other_platforms();
        return std::move(result_);
    }

private:
    void list_channels() {
        const IndexRules& rules = fleet_.manifest.installer.rules;
        result_.channels = rules.replaceable_pages;
        for (const NamedIndex& index : rules.indexes) {
            if (index.is_replaceable) result_.channels.push_back(index.url);
        }
        for (size_t i = 0; i < machines_.size(); ++i) {
            for (const Hold& hold : holds_[i]) {
                const auto is_own = [&](const NamedIndex& index) { return same_index(index.url, hold.supply.url); };
                const SourceKind source = machines_[i].resolution.find(hold.package)->source;
                if (source != SourceKind::general && source != SourceKind::publisher &&
                    hold.supply.kind == Supply::Kind::index && std::ranges::none_of(rules.indexes, is_own))
                    add_once(result_.channels, hold.supply.url);
            }
        }
    }

    void learn_of(const std::string& name, const Machine& machine) {
        const Resolution& resolution = machine.resolution;
        add_roots(result_.roots[name], name, resolution);
        for (const Source& source : machine.catalog->sources(name)) {
            if (source.kind == SourceKind::general && explicit_index_of(fleet_.manifest, source.url) == nullptr)
                result_.usual_pages.try_emplace(name, source.url);
        }
        const ResolvedPackage& package = *resolution.find(name);
        if (!package.needs_pin || !package.verified()) return;
        requires_python_.push_back(package.link.requires_python);
        if (!package.link.is_wheel()) return;
        const Metadata& metadata = fleet_.catalog.metadata(package.link);
        requires_python_.push_back(metadata.requires_python);
        const Version release = Version::parse(package.version).without_local();
        const auto is_wheel = [](const Source&, std::string_view, std::string_view tags) { return !tags.empty(); };
        if (package.source == SourceKind::publisher && result_.usual_pages.contains(name) &&
            !any_file(fleet_.catalog, name, release, is_wheel))
            result_.descriptions.push_back({name, release.text(), {}, metadata.requires_dist, metadata.extras});
    }

    [[nodiscard]] bool same_platform(size_t one, size_t other) const {
        return machines_[one].host.platform.family() == machines_[other].host.platform.family();
    }

    /// Whether some machine that no marker tells from this one `differs`.
    bool has_neighbour(size_t machine, const std::function<bool(size_t)>& differs) const {
        for (size_t other = 0; other < machines_.size(); ++other) {
            if (same_platform(machine, other) && differs(other)) return true;
        }
        return false;
    }

    /// Whether the hold would be wrong for the other machine. It is not if that one leaves out the package's extra.
    [[nodiscard]] bool objects_to(size_t other, size_t holder, const Hold& hold) const {
        const Machine& machine = machines_[other];
        return !has(holds_[other], hold) &&
               (machine.left_out.empty() || machine.resolution.find(hold.package) != nullptr ||
                fleet_.facts.packages.is_gpu_library(hold.package) ||
                !is_optional_on(fleet_, machines_[holder], hold.package));
    }

    [[nodiscard]] bool disagree(size_t left, size_t right) const {
        return std::ranges::any_of(holds_[left], [&](const Hold& hold) { return objects_to(right, left, hold); }) ||
               std::ranges::any_of(holds_[right], [&](const Hold& hold) { return objects_to(left, right, hold); });
    }

    /// PDM has no constraints, so a pin installs its package. One that all agree on can stand in the extra that
    /// brings it.
    [[nodiscard]] bool stays_in_its_extra(size_t index, const Hold& hold) const {
        for (size_t other = 0; other < machines_.size(); ++other) {
            if (objects_to(other, index, hold)) return false;
        }
        const Strings& roots = result_.roots.at(hold.package);
        return is_optional_on(fleet_, machines_[index], hold.package) &&
               std::ranges::any_of(fleet_.manifest.parts,
                                   [&](const PartDependencies& part) { return part.names_any(roots); });
    }

    [[nodiscard]] bool pdm_needs_part(size_t index) const {
        return tool_ == Tool::pdm &&
               !std::ranges::all_of(holds_[index], [&](const Hold& hold) { return stays_in_its_extra(index, hold); });
    }

    /// A default build would install a framework that the project only offers.
    [[nodiscard]] bool may_have_default_build() const {
        return fleet_.has_default_build || std::ranges::any_of(result_.wanted, &PartList::empty);
    }

    void choose_usual_part() {
        const Offer& offer = fleet_.manifest.offer;
        if (tool_ == Tool::uv && !fleet_.build_parts.empty()) {
            // Which of its own groups is the default is the project's affair.
            for (const BuildPart& build : fleet_.build_parts) {
                if (has(offer.defaults, build.part)) result_.usual_part = build.part;
            }
            return;
        }
        for (size_t i = 0; i < machines_.size() && !result_.usual_part; ++i) {
            const std::optional<Part>& part = result_.parts[i];
            const bool is_group =
                part && part->kind == Part::Kind::group && (tool_ != Tool::uv || may_have_default_build());
            if (is_group || (tool_ == Tool::poetry && !machines_[i].model)) result_.usual_part = part;
        }
        if (tool_ == Tool::uv && !result_.choices.empty() && !result_.usual_part) {
            result_.notices.warn(codes::install_fails,
                                 "no build is the default, so that the plain install stays as it is. Give `uv run` the "
                                 "machine's options too, or it takes the default index's build");
        }
    }

    void name_part(size_t index) {
        const Machine& machine = machines_[index];
        std::optional<Part>& part = result_.parts[index];
        const auto differs = [&](size_t other) {
            return machines_[other].set != machine.set && disagree(index, other);
        };
        if (!machine.model && !pdm_needs_part(index) && !has_neighbour(index, differs)) return;
        for (size_t other = 0; other < index && !part; ++other) {
            const bool is_alike = machines_[other].model == machine.model && !disagree(index, other);
            if (same_platform(index, other) && (machines_[other].set == machine.set || is_alike))
                part = result_.parts[other];
        }
        if (machine.is_served_by_model) part = machine.model;
        if (!part) part = new_part(index);
        const auto known = std::ranges::find(result_.choices, *part, &Steering::Choice::part);
        if (known == result_.choices.end()) {
            result_.choices.push_back({*part, machine.model, true, true, {}});
        } else {
            known->is_used = true;
        }
    }

    [[nodiscard]] Part new_part(size_t index) const {
        const Machine& machine = machines_[index];
        const bool is_mac = machine.host.platform.os == Os::macos;
        const std::string build =
            is_mac ? "macos" : plain_name(machine.resolution.backend.empty() ? "cpu" : machine.resolution.backend);
        // Where every group is installed unasked, as in PDM, only one build can be a group, and in uv none.
        const bool is_group = tool_ == Tool::uv
                                  ? !fleet_.manifest.offer.defaults_to_all_groups
                                  : tool_ == Tool::pdm && result_.choices.empty() && may_have_default_build();
        Part part{is_group ? Part::Kind::group : Part::Kind::extra, build};
        if (machine.model) part.kind = machine.model->kind;
        const auto is_taken = [&](size_t other) {
            return (tool_ == Tool::pdm || same_platform(index, other)) && result_.parts[other] &&
                   result_.parts[other]->name == part.name;
        };
        for (size_t turn = 1;; ++turn) {
            bool is_free = std::ranges::count(fleet_.manifest.offer.parts, part.name, &Part::name) == 0;
            for (size_t other = 0; other < index; ++other) is_free &= !is_taken(other);
            if (is_free) return part;
            part.name = plain_name(fmt::format("{} build {}", build, turn == 1 ? "" : std::to_string(turn)));
        }
    }

    void exclude_parts() {
        for (Steering::Choice& choice : result_.choices) {
            if (choice.is_used) choice.excludes = fleet_.manifest.offer.parts;
            for (size_t i = 0; i < machines_.size(); ++i) {
                // A default part cannot conflict, or no plain install would be left.
                const auto may_stay = [&](const Part& part) {
                    return !has(machines_[i].left_out, part) || has(fleet_.manifest.offer.defaults, part);
                };
                if (result_.parts[i] == choice.part) std::erase_if(choice.excludes, may_stay);
            }
        }
    }

    /// A lock is for every Python that the project allows, and fails if a pin rules one out.
    void find_python_floor() {
        const auto allows = [](const std::string& range, int minor) {
            const auto versions = SpecifierSet::parse_leniently(range);
            return !versions || versions->contains(Version::parse(fmt::format("3.{}.99", minor)));
        };
        int oldest = machines_.front().host.python.version[1];
        for (const Machine& machine : machines_) oldest = std::min<int>(oldest, machine.host.python.version[1]);
        const std::string& range = fleet_.manifest.requires_python;
        for (int minor = oldest - 1; minor >= 0 && !range.empty() && allows(range, minor); --minor) {
            if (std::ranges::all_of(requires_python_, [&](const std::string& own) { return allows(own, minor); }))
                continue;
            result_.python_marker = fmt::format("python_version >= '3.{}'", minor + 1);
            result_.notices.note(
                codes::other_machines,
                fmt::format(
                    "these builds need Python 3.{}, so the older ones that the project allows take the default index's",
                    minor + 1));
            return;
        }
    }

    void settle_other_platforms() {
        result_.environments = environments_of(machines_);
        Strings builds;
        for (const auto& [package, roots] : result_.roots) {
            if (fleet_.facts.packages.rule(package).has_builds()) builds.push_back(package);
        }
        for (const Platform& platform : known_) {
            if (!has_family(targets_, platform) && has_own_supply(fleet_, builds, platform))
                left_alone_.push_back(platform);
        }
        result_.left_alone = Region::of(left_alone_, known_);
        if (left_alone_.empty()) {
            if (!limits_elsewhere(fleet_, builds)) share_versions();
            return;
        }
        for (const std::string& package : builds) {
            if (const NamedIndex* channel = implied_channel(fleet_, package))
                result_.implied[package] = {Supply::Kind::index, channel->url,
                                            "pytorch-" + plain_name(channel->channel->label())};
        }
    }

    /// Platforms that are no target take the same release of a framework's family, if the usual index has it.
    void share_versions() {
        if (tool_ == Tool::pdm || !std::ranges::all_of(result_.choices, &Steering::Choice::is_used)) return;
        std::map<std::string, Strings> releases;
        for (const Holds& holds : holds_) {
            for (const Hold& hold : holds)
                add_once(releases[hold.package], before(replace_all(hold.versions, "===", "=="), "+"));
        }
        const auto is_usual = [&](const Source& source, std::string_view, std::string_view) {
            return source.kind == SourceKind::general && explicit_index_of(fleet_.manifest, source.url) == nullptr;
        };
        for (const auto& [package, all] : releases) {
            const auto version = pinned_version(all.front());
            if (!has(fleet_.facts.packages.families(), package)) continue;
            if (all.size() == 1 && version && any_file(fleet_.catalog, package, *version, is_usual))
                result_.shared[package] = all.front();
        }
    }

    /// A platform that is no target takes the builds of the first that is, if their channels have them all for it.
    [[nodiscard]] bool can_borrow(const Platform& platform, size_t lender) const {
        const auto first = std::ranges::find_if(
            machines_, [](const Machine& machine) { return machine.host.platform.os != Os::macos; });
        if (platform.os == Os::macos || has_family(targets_, platform) || has_family(left_alone_, platform) ||
            first == machines_.end() || !same_platform(lender, static_cast<size_t>(first - machines_.begin())) ||
            machines_[lender].model)
            return false;
        const std::string ending = tag_ending(platform);
        return std::ranges::all_of(holds_[lender], [&](const Hold& hold) {
            const auto version = pinned_version(hold.versions);
            const auto is_there = [&](const Source&, std::string_view folder, std::string_view tags) {
                return tags.ends_with(ending) && folder == after_last(hold.supply.url, '/');
            };
            return hold.supply.kind == Supply::Kind::usual ||
                   (version && any_file(fleet_.catalog, hold.package, *version, is_there));
        });
    }

    void add(size_t index, const Hold& hold) {
        const Host& host = machines_[index].host;
        const auto objects = [&](size_t other) { return objects_to(other, index, hold); };
        const bool is_common = !machines_[index].model &&
                               (tool_ == Tool::pdm ? stays_in_its_extra(index, hold) : !has_neighbour(index, objects));
        const std::optional<Part> part = is_common ? std::nullopt : result_.parts[index];
        const auto shared = result_.shared.find(hold.package);
        if (!part && hold.supply == Supply() && shared != result_.shared.end() && shared->second == hold.versions)
            return;
        const bool is_for_one_python =
            hold.supply.kind == Supply::Kind::file || has_neighbour(index, [&](size_t other) {
                return result_.parts[other] == result_.parts[index] && objects(other);
            });
        const std::string python = is_for_one_python
                                       ? fmt::format("python_version == '{}'", host.python.version.series().text())
                                       : result_.python_marker;
        // A part of the project's own may have sources for some platforms already, so each is dealt with alone.
        const auto same = std::ranges::find_if(result_.steers, [&](const Steer& steer) {
            return steer == hold && steer.part == part && steer.region.python == python &&
                   (!machines_[index].is_served_by_model || steer.platforms.front().family() == host.platform.family());
        });
        Steer& steer = same == result_.steers.end() ? new_steer(hold, part, python) : *same;
        steer.environments.push_back(machines_[index].environment());
        steer.platforms.push_back(host.platform);
        for (const Platform& platform : known_) {
            if (hold.supply.kind != Supply::Kind::usual && can_borrow(platform, index))
                steer.platforms.push_back(platform);
        }
    }

    Steer& new_steer(const Hold& hold, const std::optional<Part>& part, const std::string& python) {
        const PackageRule rule = fleet_.facts.packages.rule(hold.package);
        const bool follows = rule.is_gpu_library() && !has(result_.roots[hold.package], hold.package);
        const auto is_it = [&](const InputLine& line) { return line.requirement.name == hold.package; };
        const bool is_indirect =
            rule.role == Role::framework && std::ranges::none_of(fleet_.manifest.dependencies, is_it);
        return result_.steers.emplace_back(Steer{hold, part, {{}, python}, {}, {}, follows, is_indirect});
    }

    /// The usual index has only CPU builds for Windows.
    void note_other_platforms() {
        if (has_family(targets_, known_[2]) || has_family(left_alone_, known_[2])) return;
        Strings builds;
        for (size_t i = 0; i < machines_.size(); ++i) {
            const Resolution& resolution = machines_[i].resolution;
            const ResolvedPackage* lead = resolution.find(resolution.lead);
            if (lead == nullptr || !lead->of_family || lead->fit == Fit::cpu) continue;
            if (lead->source == SourceKind::general || !can_borrow(known_[2], i)) add_once(builds, resolution.backend);
        }
        if (!builds.empty())
            result_.notices.note(
                codes::other_machines,
                fmt::format("in place of {}, Windows may take a CPU build. For a GPU there, make that machine a target",
                            in_words(builds)));
    }

    const Fleet& fleet_;
    const std::vector<Machine>& machines_;
    Tool tool_;
    Steering result_;
    Strings requires_python_;
    std::vector<Platform> known_;
    std::vector<Platform> targets_;
    std::vector<Platform> left_alone_;
    /// For each machine.
    std::vector<Holds> holds_;
};

}  // namespace

const Steering::Choice* Steering::choice(const Part& part) const {
    return find_by(choices, part, &Choice::part);
}

bool Steering::is_channel(std::string_view url) const {
    return std::ranges::any_of(channels, [&](const std::string& channel) { return same_index(channel, url); });
}

Strings Steering::packages() const {
    Strings names;
    for (const Steer& steer : steers) add_once(names, steer.package);
    for (const auto& [name, versions] : shared) add_once(names, name);
    return names;
}

Steering steer(const Fleet& fleet) {
    return Steerer(fleet).steer();
}

}  // namespace wg
