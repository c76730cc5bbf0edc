// https://apptainer.org/docs/user/main/definition_files.html
#include "recipes/image_build.hpp"

namespace wg::recipe {
namespace {

/// One stage. Each word is a whole line.
struct Definition {
    /// By the key in lower case.
    std::map<std::string, Word> header;
    /// By their names in lower case. Each has its heading first.
    std::map<std::string, std::vector<Words>> sections;
};

std::vector<Definition> split_stages(const std::string& path, std::string_view text) {
    std::vector<Definition> stages;
    Words* section = nullptr;
    size_t number = 0;
    for (const std::string_view raw : lines(text)) {
        ++number;
        const std::string_view plain = trim(raw);
        const std::string key = lower(trim(before(plain, ":")));
        if (key == "bootstrap" && contains(plain, ":")) {
            stages.emplace_back();
            section = nullptr;
        }
        if (section == nullptr && (plain.empty() || plain.starts_with('#'))) continue;
        if (stages.empty())
            throw bad_input("an Apptainer definition starts with `Bootstrap:`").at(fmt::format("{}:{}", path, number));
        if (plain.size() > 1 && plain.front() == '%' && is_letter(plain[1]))
            section = &stages.back().sections[lower(words(raw).front())].emplace_back();
        if (section != nullptr) {
            section->push_back({std::string(raw), number});
        } else {
            stages.back().header[key] = {std::string(trim(before(after(plain, ":"), "#"))), number};
        }
    }
    if (stages.empty()) throw bad_input("an Apptainer definition starts with `Bootstrap:`").at(path);
    return stages;
}

class DefinitionReader {
public:
    DefinitionReader(const std::string& path, const ImageTerms& terms, Reading& reading)
        : path_(path), arguments_(terms.arguments), reading_(reading), build_(path, reading) {}

    Steps read() {
        for (auto& [header, sections] : split_stages(path_, reading_.read(path_))) {
            for (const Words& section : sections["%arguments"]) read_arguments(section);
            const size_t line = header.at(header.contains("from") ? "from" : "bootstrap").line;
            const std::string image = filled(header["from"].text);
            const std::string& bootstrap = header["bootstrap"].text;
            const bool is_image = is_one_of(lower(bootstrap), {"docker", "docker-daemon"});
            const std::string registry = header["registry"].text.empty() ? "" : header["registry"].text + "/";
            build_.begin(fmt::format("{}:{}", path_, line), header["stage"].text,
                         {is_image ? registry + image : fmt::format("{}://{}", bootstrap, image), false});
            // The files come first, wherever their section stands.
            for (const Words& section : sections["%files"]) read_files(section);
            for (const Words& section : sections["%post"]) read_post(section);
        }
        return *build_.stage().steps;
    }

private:
    /// With the value of each `{{ NAME }}`.
    std::string filled(std::string_view text) {
        std::string result;
        while (contains(after(text, "{{"), "}}")) {
            const std::string name(trim(before(after(text, "{{"), "}}")));
            result.append(before(text, "{{")).append(arguments_.is_set(name) ? arguments_[name] : unknown_text(name));
            reading_.budget.spend(arguments_[name].size());
            text = after(after(text, "{{"), "}}");
        }
        return result.append(text);
    }

    void read_arguments(const Words& section) {
        for (const Word& line : section) {
            const std::string name(trim(before(line.text, "=")));
            std::string value(trim(after(line.text, "=")));
            std::erase(value, '"');
            if (contains(line.text, "=") && !arguments_.is_set(name)) arguments_.set(name, value);
        }
    }

    void read_files(const Words& section) {
        const Views heading = words(section.front().text);
        const std::string origin(heading.size() > 2 && heading[1] == "from" ? heading[2] : "");
        for (size_t i = 1; i < section.size(); ++i) {
            const Strings paths = to_strings(words(before(filled(section[i].text), "#")));
            if (paths.empty()) continue;
            const std::string place = fmt::format("{}:{}", path_, section[i].line);
            const std::string to = path_from("/", paths.back());
            build_.copy(place, {paths.front()}, to, origin);
            // As with `cp`, a folder goes into one that exists.
            if (paths.size() > 1 && origin.empty())
                build_.copy(place, {paths.front()},
                            path_from(to, std::string(after_last(path_from("/", paths.front()), '/'))), {});
        }
    }

    void read_post(const Words& section) {
        ShellText code(path_);
        for (size_t i = 1; i < section.size(); ++i) code.add(filled(section[i].text) + "\n", section[i].line);
        build_.stage().workplace.variables.set("PWD", {"/"});
        build_.shell().run_apart(std::move(code), {});
    }

    const std::string& path_;
    Variables arguments_;
    Reading& reading_;
    ImageBuild build_;
};

}  // namespace

Steps read_apptainer_definition(const std::string& path, const ImageTerms& terms, Reading& reading) {
    return DefinitionReader(path, terms, reading).read();
}

}  // namespace wg::recipe
