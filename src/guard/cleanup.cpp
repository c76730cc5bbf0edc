#include "guard/cleanup.hpp"

#include <set>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "contents/readers.hpp"
#include "index/wheel_reader.hpp"
#include "installers/installer_settings.hpp"
#include "os/process.hpp"
#include "os/writing.hpp"
#include "probe/stray_libraries.hpp"

namespace wg {
namespace {

/// A RECORD's `sha256=…` in hex. It is written in base64 for URLs, without padding.
std::string recorded_sha256(std::string_view hash) {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    std::string bytes;
    uint32_t bits = 0;
    int count = 0;
    for (const char digit : after(hash, "sha256=")) {
        bits = bits << 6 | static_cast<uint32_t>(digits.find(digit) & 63);
        count += 6;
        if (count >= 8) bytes.push_back(static_cast<char>(bits >> (count -= 8)));
    }
    return to_hex(bytes);
}

/// Losing a cached or an empty file, such as the `__init__.py` that all of NVIDIA's libraries claim, breaks nothing.
bool can_be_spared(const std::string& path, const std::string& hash) {
    return path.ends_with(".pyc") || recorded_sha256(hash) == sha256({});
}

bool holds_recorded(const std::string& path, const std::string& hash) {
    FileSource file(path);
    return sha256_of(file) == recorded_sha256(hash);
}

bool is_whole(const Distribution& library, const std::set<std::string>& doubtful) {
    return std::ranges::all_of(read_record(library.info), [&](const auto& entry) {
        const std::string path = library.folder + "/" + entry.first;
        return can_be_spared(path, entry.second) ||
               (exists(path) && (!doubtful.contains(path) || holds_recorded(path, entry.second)));
    });
}

/// An installer removes what a RECORD lists, so the files that stay are taken off it. Returns those.
std::set<std::string> disown_shared_files(const Distribution& stray, const std::set<std::string>& claimed) {
    std::set<std::string> shared;
    std::string record;
    for (const auto& [name, hash] : read_record(stray.info)) {
        if (const std::string path = stray.folder + "/" + name; claimed.contains(path)) {
            shared.insert(path);
        } else {
            record += fmt::format("{},{},\n", contains(name, ",") ? '"' + name + '"' : name, hash);
        }
    }
    // Not edited in place: an environment that was cloned with hard links shares the file.
    if (!shared.empty()) write_own_file(stray.info + "/RECORD", record);
    return shared;
}

void append_options(Strings& words, const InstallerLine& line, std::initializer_list<std::string_view> options) {
    for (const InstallerLine::Piece& piece : line.pieces) {
        if (is_one_of(piece.option, options)) append(words, piece.words);
    }
}

Strings uninstall_command(const InstallerLine& line, const RealInstaller& installer) {
    Strings command = installer.command;
    if (line.installer == Installer::pip) {
        if (line.has_option("python")) append(command, Strings{"--python", installer.python});
        append(command, Strings{"uninstall", "--yes"});
    } else {
        append(command, Strings{"pip", "uninstall", "--python", installer.python});
    }
    append_options(command, line, {"quiet"});
    if (line.has_option("break-system-packages")) command.emplace_back("--break-system-packages");
    return command;
}

}  // namespace

std::vector<Distribution> remove_strays(const std::vector<Distribution>& strays, const Strings& fresh,
                                        const SitePackages& site, const PackageFacts& facts, const InstallerLine& line,
                                        const RealInstaller& installer, const Variables& variables) {
    std::vector<Distribution> staying = site.distributions;
    std::erase_if(staying, [&](const Distribution& one) {
        return !has(site.own, one.folder) || std::ranges::count(strays, one.info, &Distribution::info) > 0;
    });
    std::set<std::string> shared;
    if (!strays.empty()) {
        std::set<std::string> claimed;
        for (const Distribution& one : staying) {
            for (const auto& entry : read_record(one.info)) claimed.insert(one.folder + "/" + entry.first);
        }
        Strings command = uninstall_command(line, installer);
        for (const Distribution& stray : strays) {
            shared.merge(disown_shared_files(stray, claimed));
            command.push_back(stray.name);
        }
        if (run_attached(command, without_installer_settings(variables)) != 0)
            throw environment_error("the installer could not uninstall them");
    }
    const std::set<std::string> none;
    std::erase_if(staying, [&](const Distribution& one) {
        return !facts.is_gpu_library(one.name) || one.is_condas() ||
               is_whole(one, has(fresh, one.name) ? none : shared);
    });
    return staying;
}

Strings named_packages(const SitePackages& site, const PackageFacts& facts) {
    Strings names;
    for (const Distribution& one : site.distributions) {
        if (was_named_by_user(one, facts)) names.push_back(one.name);
    }
    return names;
}

void unmark_libraries(const Strings& names, const Strings& named, const SitePackages& site, const PackageFacts& facts) {
    for (const Distribution& one : site.distributions) {
        if (has(names, one.name) && !has(named, one.name) && has(site.own, one.folder) &&
            facts.is_gpu_library(one.name) && was_named_by_user(one, facts))
            remove_tree(one.info + "/REQUESTED");
    }
}

Strings reinstall_words(const InstallerLine& line, const std::vector<Distribution>& packages) {
    Strings words = line.installer == Installer::pip ? Strings{"pip"} : Strings{"uv", "pip"};
    if (line.installer == Installer::pip) append_options(words, line, {"python"});
    append(words, Strings{"install", "--force-reinstall", "--no-deps"});
    if (line.installer == Installer::uv) append_options(words, line, {"python", "system", "no-config", "config-file"});
    append_options(words, line,
                   {"index-url", "default-index", "index", "extra-index-url", "index-strategy", "find-links",
                    "no-index", "offline", "trusted-host", "cert", "client-cert", "proxy", "keyring-provider",
                    "cache-dir", "isolated", "user", "break-system-packages", "quiet"});
    for (const InstallerLine::Piece& piece : line.own_pieces) append(words, piece.words);
    for (const Distribution& package : packages) words.push_back(package.name + "==" + package.version.text());
    return words;
}

}  // namespace wg
