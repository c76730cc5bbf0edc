#pragma once

#include <functional>

#include "packaging/link.hpp"

// The Simple repository API. Both parsers throw on a page that is not one, perhaps after passing on some links.
namespace wg {

/// The link's text lasts only for the call.
using LinkSink = std::function<void(const RawLink&)>;

void parse_html_page(std::string_view html, const std::string& url, const LinkSink& take);
/// For HTML from a server that links to no file. Throws unless it is an index's way to say that there are none, since
/// a gateway answers with status 200 too. `project` is empty for a find-links page, which may say anything.
void require_empty_index(std::string_view html, std::string_view project);
/// Takes the text to pad it in place.
void parse_json_page(std::string json, const std::string& url, const LinkSink& take);

/// Throws unless `version`, of the API, is one that can be read.
void check_api_version(std::string_view version);

}  // namespace wg
