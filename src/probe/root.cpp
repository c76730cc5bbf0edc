#include "probe/root.hpp"

#include "os/files.hpp"

namespace wg {

std::string Root::resolve(const std::string& path) const {
    constexpr int most_links = 40;
    std::string done;
    std::string rest = path;
    for (int links = 0; !rest.empty() && links < most_links;) {
        const std::string part(before(rest, "/"));
        rest = after(rest, "/");
        if (part == "..") done = before_last(done, '/');
        if (part.empty() || part == "." || part == "..") continue;
        const std::string target = read_link(fmt::format("{}{}/{}", directory_, done, part));
        if (target.empty()) {
            done += "/" + part;
            continue;
        }
        ++links;
        if (target.starts_with('/')) done.clear();
        rest = fmt::format("{}/{}", target, rest);
    }
    return rest.empty() ? done : "/a-loop-of-links";
}

std::string Root::outside(const std::string& path) const {
    return is_live() ? path : directory_ + resolve(path);
}

std::string Root::read(const std::string& path) const {
    return try_read_file(outside(path)).value_or("");
}

std::string Root::first_line(const std::string& path) const {
    return std::string(trim(before(read(path), "\n")));
}

bool Root::exists(const std::string& path) const {
    return wg::exists(outside(path));
}

Strings Root::list(const std::string& path) const {
    return list_directory(outside(path));
}

std::string Root::link_name(const std::string& path) const {
    const std::string link = fmt::format("{}/{}", outside(std::string(before_last(path, '/'))), after_last(path, '/'));
    return std::string(after_last(read_link(link), '/'));
}

std::string Root::find_library(const std::string& soname, const Variables& variables) const {
    Strings folders = to_strings(words(variables["LD_LIBRARY_PATH"], ":;"));
    for (const std::string& name : list("/etc/ld.so.conf.d")) {
        const std::string text = name.ends_with(".conf") ? read("/etc/ld.so.conf.d/" + name) : "";
        for (const std::string_view line : lines(text)) folders.emplace_back(trim(before(line, "#")));
    }
    append(folders, Strings{"/usr/lib/x86_64-linux-gnu", "/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
                            "/lib/aarch64-linux-gnu", "/usr/lib/powerpc64le-linux-gnu", "/usr/lib64", "/lib64",
                            "/usr/lib", "/lib", "/usr/lib/aarch64-linux-gnu/nvidia", "/usr/lib/wsl/lib",
                            "/run/opengl-driver/lib", "/.singularity.d/libs"});
    for (const std::string& folder : folders) {
        const std::string path = fmt::format("{}/{}", folder, soname);
        if (folder.starts_with('/') && exists(path)) return resolve(path);
    }
    return {};
}

}  // namespace wg
