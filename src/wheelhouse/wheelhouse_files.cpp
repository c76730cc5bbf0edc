#include "base/url.hpp"
#include "index/archive_metadata.hpp"
#include "index/wheel_reader.hpp"
#include "os/writing.hpp"
#include "packaging/filename.hpp"
#include "packaging/name.hpp"
#include "packaging/requirements_file.hpp"
#include "report/install_plan.hpp"
#include "wheelhouse/wheelhouse.hpp"

namespace wg {
namespace {

std::string wheel_of(const WheelhousePin& pin, const WheelsByRelease& wheels, const std::string& folder) {
    const auto [first, end] = wheels.equal_range(pin.name + " " + pin.version);
    for (auto wheel = first; wheel != end; ++wheel) {
        // Hashing takes seconds, and is needed only to tell several apart.
        if (std::next(wheel) == end) return wheel->second;
        FileSource file(join_url(folder, wheel->second));
        if (sha256_of(file) == pin.sha256) return wheel->second;
    }
    return {};
}

/// A find-links page of just these packages, for a subfolder.
std::string wheelhouse_page(const WheelhousePins& pins) {
    std::string text = "<!DOCTYPE html>\n<html><body>\n";
    for (const WheelhousePin& pin : pins) {
        if (pin.path.empty()) continue;
        text += fmt::format("<a href=\"../{}#sha256={}\">{}</a><br>\n", percent_encode(pin.path), pin.sha256,
                            percent_encode(after_last(pin.path, '/')));
    }
    return text + "</body></html>\n";
}

/// Pins each package with its hash. `links` is where they are, relative to the file: `.` or a page.
std::string wheelhouse_requirements(const WheelhousePins& pins, const Strings& header, const std::string& links) {
    std::string text = comments(header) + option_line({"--no-index", ""}) + option_line({"--find-links", links});
    for (const WheelhousePin& pin : pins) {
        text += fmt::format("{}{}{} \\\n    --hash=sha256:{}\n", pin.name, pin.is_exact ? "===" : "==", pin.version,
                            pin.sha256);
    }
    return text;
}

/// Whether that wrote the text, and not a user.
bool is_wheelhouse_file(std::string_view text) {
    return text.starts_with("# Written by wheelguard for ") && has(lines(text), "--no-index");
}

}  // namespace

WheelsByRelease wheels_by_release(const std::string& folder) {
    WheelsByRelease wheels;
    const auto add = [&](const std::string& path) {
        const auto wheel = Filename::parse_wheel(after_last(path, '/'));
        if (const auto version = wheel ? Version::try_parse(wheel->version) : std::nullopt)
            wheels.emplace(normalize_name(wheel->project) + " " + version->text(), path);
    };
    for (const std::string& name : list_directory(folder)) {
        add(name);
        if (name.ends_with(".whl")) continue;
        for (const std::string& inner : list_directory(join_url(folder, name))) add(join_url(name, inner));
    }
    return wheels;
}

EarlierDownload::EarlierDownload(const std::string& path, InputFiles& files) : folder_(before_last(path, '/')) {
    if (!exists(path)) return;
    text_ = read_file(path);
    if (!is_wheelhouse_file(text_))
        throw bad_input(path + " is not a wheelhouse's file, and would be lost", "Name another folder with -d.");
    Input input;
    read_requirements_file(path, false, {}, files, input);
    // Only if the request reads it too is it an input.
    count_as_read(path, false);
    const WheelsByRelease wheels = wheels_by_release(folder_);
    for (const InputLine& line : input.lines) {
        const Specifier* version = line.requirement.specifiers.pin();
        if (version == nullptr || line.hashes.size() != 1) {
            throw bad_input("wheelguard did not write this line, and it would be lost",
                            "Remove it, and name the package to `download` instead.")
                .at(line.place);
        }
        WheelhousePin& pin =
            pins_.emplace_back(WheelhousePin{line.requirement.name, std::string(version->operand()),
                                             std::string(after(line.hashes.front(), ":")), contains(line.text, "===")});
        pin.path = wheel_of(pin, wheels, folder_);
    }
}

WheelhousePins EarlierDownload::replaced_by(const Resolution& answer) const {
    WheelhousePins replaced = pins_;
    std::erase_if(replaced, [&](const WheelhousePin& pin) {
        const ResolvedPackage* now = answer.find(pin.name);
        return now == nullptr || (now->version == pin.version && is_one_of(now->link.sha256, {"", pin.sha256}));
    });
    return replaced;
}

WheelhousePins EarlierDownload::kept_beside(const Resolution& answer) const {
    WheelhousePins kept = pins_;
    std::erase_if(kept, [&](const WheelhousePin& pin) { return answer.find(pin.name) != nullptr; });
    WheelhousePins gone = replaced_by(answer);
    // The user may have asked for any other dependency too, so only one that was held to one version goes.
    const auto is_orphan = [&](const WheelhousePin& pin) {
        const auto pins_it = [&](const WheelhousePin& owner) {
            return std::ranges::any_of(requirements_of(owner), [&](const Requirement& requirement) {
                return requirement.name == pin.name && requirement.specifiers.text().starts_with("==");
            });
        };
        const auto needs_it = [&](const WheelhousePin& other) { return needs_any(other, {pin}); };
        return std::ranges::any_of(gone, pins_it) && std::ranges::none_of(kept, needs_it);
    };
    for (auto orphan = kept.begin(); (orphan = std::ranges::find_if(kept, is_orphan)) != kept.end();) {
        gone.push_back(*orphan);
        kept.erase(orphan);
    }
    return kept;
}

bool EarlierDownload::needs_any(const WheelhousePin& pin, const WheelhousePins& others) const {
    return std::ranges::any_of(others, [&](const WheelhousePin& other) {
        return other.name != pin.name && std::ranges::count(requirements_of(pin), other.name, &Requirement::name) > 0;
    });
}

const std::vector<Requirement>& EarlierDownload::requirements_of(const WheelhousePin& pin) const {
    const auto [slot, is_new] = requirements_.try_emplace(pin.name);
    if (!is_new || pin.path.empty()) return slot->second;
    const std::string path = join_url(folder_, pin.path);
    at_place(path, [&] {
        FileSource wheel(path);
        for (const std::string& line : read_archive_metadata(wheel, after_last(path, '/')).requires_dist)
            slot->second.push_back(Requirement::parse_leniently(line));
    });
    return slot->second;
}

void Wheelhouse::write_requirements(const Part& part, Strings header) const {
    WheelhousePins pins = part.kept;
    for (const ResolvedPackage& package : part.resolution.packages) {
        const bool is_exact = !contains(package.version, "+") && (package.needs_pin || !package.build.empty());
        pins.push_back({package.name, package.version, package.link.sha256, is_exact, paths_.at(package.link.sha256)});
    }
    std::ranges::sort(pins, {}, &WheelhousePin::name);
    if (!part.kept.empty()) header.emplace_back("It also has the pins of earlier downloads.");
    if (part.needs_no_deps) header.emplace_back("Install it with --no-deps.");

    // An installer that looked at the whole folder could take another wheel of the same version.
    const auto has_rival = [&](const WheelhousePin& pin) {
        return contains(pin.path, "/") || wheels_.count(pin.name + " " + pin.version) > 1;
    };
    // Beside the wheels, pip would read the page for the other targets too.
    const std::string links = std::ranges::any_of(pins, has_rival)
                                  ? fmt::format("links/{}.html", before_last(after_last(part.path, '/'), '.'))
                                  : ".";
    edit_file(part.path, [&](const std::string& old) {
        if (old != part.earlier.text())
            throw environment_error(part.path + " changed during the download", "Run this again.");
        if (links != ".") {
            make_directories(join_url(folder_, "links"));
            write_file(join_url(folder_, links), wheelhouse_page(pins));
        }
        return wheelhouse_requirements(pins, header, links);
    });
}

}  // namespace wg
