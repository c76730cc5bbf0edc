#include "installers/installed_catalog.hpp"

#include <deque>

#include "packaging/name.hpp"

namespace wg {
namespace {

constexpr std::string_view installed_scheme = "installed:";

class InstalledCatalog final : public CatalogOverlay {
public:
    InstalledCatalog(Catalog& base, const std::vector<InstalledPackage>& packages) : CatalogOverlay(base) {
        for (const InstalledPackage& package : packages) by_name_.try_emplace(package.name, package);
    }

    const Sources& sources(const std::string& name) override {
        const Sources& others = CatalogOverlay::sources(name);
        const auto installed = by_name_.find(name);
        if (installed == by_name_.end()) return others;
        const auto [slot, is_new] = sources_.try_emplace(name, others);
        if (is_new) {
            const Link link{.filename = fmt::format("{}-{}-py2.py3-none-any.whl", replace_all(name, "-", "_"),
                                                    installed->second.version.text()),
                            .url = std::string(installed_scheme) + name};
            slot->second.push_back({&listings_.emplace_back(name, std::vector{link}), SourceKind::installed,
                                    installed->second.place, false, installed->second.is_unpublished()});
        }
        return slot->second;
    }

    const Metadata& metadata(const Link& link) override {
        const InstalledPackage* package = behind(link);
        if (package == nullptr) return CatalogOverlay::metadata(link);
        const auto [slot, is_new] = metadata_.try_emplace(package->name);
        if (is_new) slot->second = package->metadata();
        return slot->second;
    }

    const Contents* contents(const Link& link) override {
        const InstalledPackage* package = behind(link);
        if (package == nullptr) return CatalogOverlay::contents(link);
        if (!package->contents) return nullptr;
        const auto [slot, is_new] = contents_.try_emplace(package->name);
        if (is_new) slot->second = package->contents();
        return &slot->second;
    }

    void when_described(const Link& link, std::function<void()> then) override {
        if (behind(link) == nullptr) return CatalogOverlay::when_described(link, std::move(then));
        return then();
    }

private:
    /// Null for a link that is not an installed package's.
    [[nodiscard]] const InstalledPackage* behind(const Link& link) const {
        return link.url.starts_with(installed_scheme) ? &by_name_.at(link.url.substr(installed_scheme.size()))
                                                      : nullptr;
    }

    std::map<std::string, InstalledPackage> by_name_;
    std::deque<Listing> listings_;
    std::map<std::string, Sources> sources_;
    std::map<std::string, Metadata> metadata_;
    std::map<std::string, Contents> contents_;
};

}  // namespace

std::unique_ptr<Catalog> installed_catalog(Catalog& base, const std::vector<InstalledPackage>& packages) {
    return std::make_unique<InstalledCatalog>(base, packages);
}

bool is_visible(const InstallerLine& line, const std::string& name) {
    return line.installs() && !line.has_any_option({"ignore-installed", "force-reinstall", "target"}) &&
           std::ranges::none_of(line.values("reinstall-package"),
                                [&](const std::string& other) { return normalize_name(other) == name; });
}

bool is_upgraded(const InstallerLine& line, const Request& request, const std::string& name) {
    const auto names_it = [&](const std::string& text) { return normalize_name(leading_name(text)) == name; };
    if (std::ranges::any_of(line.values("upgrade-package"), names_it)) return true;
    const bool requested = std::ranges::any_of(
        request.lines, [&](const InputLine& own) { return !own.is_constraint && own.requirement.name == name; });
    return line.has_option("upgrade") &&
           (requested || line.installer == Installer::uv || has(line.values("upgrade-strategy"), "eager"));
}

}  // namespace wg
