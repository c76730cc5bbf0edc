#include <simdjson.h>

#include "base/error.hpp"
#include "index/page_parser.hpp"

namespace wg {
namespace {

using Element = simdjson::dom::element;

std::string_view text_of(simdjson::simdjson_result<Element> value) {
    std::string_view text;
    return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

bool is_true(Element value) {
    bool flag = false;
    return value.get(flag) == simdjson::SUCCESS && flag;
}

Link read_file_entry(Element entry, const std::string& url) {
    simdjson::dom::object fields;
    if (entry.get(fields) != simdjson::SUCCESS || text_of(entry["url"]).empty() || text_of(entry["filename"]).empty()) {
        throw bad_input("a file on the page has no url or no filename");
    }
    Link link = link_to(text_of(entry["url"]), url);
    bool has_core_metadata = false;
    for (const auto [key, value] : fields) {
        if (key == "filename") {
            link.filename = text_of(Element(value));
        } else if (key == "hashes" && !text_of(value["sha256"]).empty()) {
            link.sha256 = valid_sha256(text_of(value["sha256"]));
        } else if (key == "requires-python") {
            link.requires_python = text_of(Element(value));
        } else if (key == "size" && value.get(link.size) != simdjson::SUCCESS) {
            link.size = 0;
        } else if (key == "yanked") {
            link.yank_reason = text_of(Element(value));
            link.yanked = value.is_string() || is_true(value);
        } else if (key == "core-metadata" || (key == "dist-info-metadata" && !has_core_metadata)) {
            has_core_metadata = key == "core-metadata";
            link.has_metadata = value.is_object() || is_true(value);
            link.metadata_sha256 = valid_sha256(text_of(value["sha256"]));
        }
    }
    return link;
}

}  // namespace

std::vector<Link> parse_json_page(std::string json, const std::string& url) {
    const size_t size = json.size();
    json.resize(size + simdjson::SIMDJSON_PADDING);
    simdjson::dom::parser parser;
    Element page;
    if (const auto error = parser.parse(json.data(), size, false).get(page)) {
        throw bad_input(fmt::format("the page is not valid JSON: {}", simdjson::error_message(error)));
    }
    check_api_version(text_of(page["meta"]["api-version"]));
    simdjson::dom::array files;
    if (page["files"].get(files) != simdjson::SUCCESS) throw bad_input("the page has no list of files");
    std::vector<Link> links;
    links.reserve(files.size());
    for (const Element entry : files) links.push_back(read_file_entry(entry, url));
    return links;
}

}  // namespace wg
