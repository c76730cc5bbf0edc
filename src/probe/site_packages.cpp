#include "probe/site_packages.hpp"

#include "os/files.hpp"
#include "packaging/name.hpp"

namespace wg {

std::string Distribution::metadata_file() const {
    if (info.ends_with(".dist-info")) return info + "/METADATA";
    return is_directory(info) ? info + "/PKG-INFO" : info;
}

std::string Distribution::installer() const {
    return std::string(trim(try_read_file(info + "/INSTALLER").value_or("")));
}

bool Distribution::is_condas() const {
    const std::string named = installer();
    // Some conda packages record no installer.
    return named == "conda" || (named.empty() && is_directory(folder + "/../../../conda-meta"));
}

const Distribution* SitePackages::find(std::string_view name) const {
    return find_by(distributions, name, &Distribution::name);
}

std::string SitePackages::importing_folder(const std::string& module) const {
    for (const std::string& folder : path) {
        if (exists(fmt::format("{}/{}/__init__.py", folder, module)) || exists(fmt::format("{}/{}.py", folder, module)))
            return folder;
    }
    return {};
}

void SitePackages::find_distributions() {
    for (const std::string& folder : path) {
        for (const std::string& entry : list_directory(folder)) {
            if (!entry.ends_with(".dist-info") && !entry.ends_with(".egg-info")) continue;
            const std::string_view stem = before_last(entry, '.');
            Distribution found{normalize_name(before(stem, "-")), {}, folder, fmt::format("{}/{}", folder, entry)};
            auto version = Version::try_parse(before(after(stem, "-"), "-"));
            if (!version)
                version = Version::try_parse(
                    trim(before(after(try_read_file(found.metadata_file()).value_or(""), "\nVersion:"), "\n")));
            if (!version) continue;
            found.version = std::move(*version);
            distributions.push_back(std::move(found));
        }
    }
}

Strings SitePackages::nvidia_folders() const {
    Strings folders;
    for (const std::string& root : path) {
        for (const std::string& package : list_directory(root + "/nvidia"))
            folders.push_back(fmt::format("{}/nvidia/{}/lib", root, package));
    }
    return folders;
}

}  // namespace wg
